// Text as a template argument.
#pragma once

#include <cstddef>
#include <string_view>

namespace dimguard::detail {

template <std::size_t Size>
struct FixedString {
  char text[Size] = {};
  constexpr FixedString(const char (&literal)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) text[i] = literal[i];
  }
  constexpr std::string_view view() const { return {text, Size - 1}; }
};

}  // namespace dimguard::detail
