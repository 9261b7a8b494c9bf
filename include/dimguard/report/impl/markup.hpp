// Text, and sizes by their kind, for HTML and for Graphviz's labels.
#pragma once

#include "dimguard/support/impl/text.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

/// `text` as character data of XML or HTML, also inside an attribute.
inline std::string escape_markup(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    switch (c) {
      case '&':
        out += "&amp;";
        break;
      case '<':
        out += "&lt;";
        break;
      case '>':
        out += "&gt;";
        break;
      case '"':
        out += "&quot;";
        break;
      default:
        out += c;
    }
    // U+FFFE and U+FFFF are valid UTF-8 but not XML; U+FFFD stands in.
    if (out.ends_with("\xEF\xBF\xBE") || out.ends_with("\xEF\xBF\xBF")) out.back() = '\xBD';
  }
  return out;
}

/// From best known to least.
enum class SizeKind : std::uint8_t { Static, Dynamic, Open };

inline SizeKind kind_of_size(Dim size) {
  if (constant(size)) return SizeKind::Static;
  return is_exact(size) ? SizeKind::Dynamic : SizeKind::Open;
}

}  // namespace dimguard::detail
