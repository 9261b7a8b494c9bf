// Building messages. The core avoids {fmt}, which alone would use up the compile-time budget of `pass.hpp`.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "dimguard/support/config.hpp"

namespace dimguard::detail {

/// Appends text, a character, an integer, or anything that has a `to_string`.
template <class Part>
void append_text(std::string& out, const Part& part) {
  if constexpr (std::is_convertible_v<const Part&, std::string_view> || std::is_same_v<Part, char>) {
    out += part;
  } else {
    using std::to_string;
    out += to_string(part);
  }
}

/// A part of a message, with its type erased: there are hundreds of messages, and each would inline its own appending.
class TextPart {
 public:
  explicit TextPart(const char* text)
      : part_(text), append_([](std::string& out, const void* part) { out += static_cast<const char*>(part); }) {}
  template <class Part>
  explicit TextPart(const Part& part) : part_(static_cast<const void*>(&part)), append_(append_erased<Part>) {}

  void append_to(std::string& out) const { append_(out, part_); }

 private:
  template <class Part>
  static void append_erased(std::string& out, const void* part) {
    append_text(out, *static_cast<const Part*>(part));
  }
  const void* part_;
  void (*append_)(std::string&, const void*);
};

DIMGUARD_INLINE std::string concat_parts(std::initializer_list<TextPart> parts);

template <class... Parts>
std::string concat(const Parts&... parts) {
  return concat_parts({TextPart(parts)...});
}

template <class Range>
std::string join(const Range& parts, std::string_view separator = ", ") {
  std::string out;
  std::string_view gap;
  for (const auto& part : parts) {
    out += gap;
    append_text(out, part);
    gap = separator;
  }
  return out;
}

/// `text` with control characters and invalid UTF-8 written as `\xNN`, so that it can't steer a terminal.
DIMGUARD_INLINE std::string printable(std::string_view text);

/// A name from a model, printable and in single quotes.
DIMGUARD_INLINE std::string quote(std::string_view name);

/// "; did you mean 'x'?" for the candidate nearest to `typed`, or nothing if there are no candidates.
DIMGUARD_INLINE std::string suggestion(std::string_view typed, std::span<const std::string> candidates);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/support/impl/text.ipp"
#endif
