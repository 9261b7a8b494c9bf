#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE std::string concat_parts(std::initializer_list<TextPart> parts) {
  std::string out;
  for (const TextPart& part : parts) part.append_to(out);
  return out;
}

/// The length of the harmless UTF-8 character that starts `text`, or 0.
inline std::size_t printable_prefix(std::string_view text) {
  const auto byte = [&](std::size_t i) -> unsigned { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return byte(0) >= 0x20 && byte(0) != 0x7F ? 1 : 0;
  if (byte(0) < 0xC2 || byte(0) > 0xF4) return 0;
  const std::size_t length = byte(0) >= 0xF0 ? 4 : byte(0) >= 0xE0 ? 3 : 2;
  if (text.size() < length) return 0;
  unsigned code = byte(0) & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0U) != 0x80) return 0;
    code = code << 6U | (byte(i) & 0x3FU);
  }
  const unsigned smallest = length == 2 ? 0xA0 : length == 3 ? 0x800 : 0x10000;  // also excludes the C1 controls
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  const bool reorders_text = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < smallest || code > 0x10FFFF || surrogate || reorders_text ? 0 : length;
}

DIMGUARD_INLINE std::string printable(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string out;
  while (!text.empty()) {
    const std::size_t length = printable_prefix(text);
    const auto byte = static_cast<unsigned char>(text[0]);
    if (length == 0) out += {'\\', 'x', digits[byte / 16U], digits[byte % 16U]};
    out += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

DIMGUARD_INLINE std::string quote(std::string_view name) { return concat('\'', printable(name), '\''); }

inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  for (std::size_t j = 0; j < row.size(); ++j) row[j] = j;
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

DIMGUARD_INLINE std::string suggestion(std::string_view typed, std::span<const std::string> candidates) {
  const std::string* nearest = nullptr;
  std::size_t least = 0;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(typed, candidate);
    if (nearest == nullptr || distance < least) {
      nearest = &candidate;
      least = distance;
    }
  }
  return nearest == nullptr ? "" : concat("; did you mean ", quote(*nearest), '?');
}

}  // namespace dimguard::detail
