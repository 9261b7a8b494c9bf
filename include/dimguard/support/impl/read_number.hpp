// `std::from_chars` for every number type: libc++ has none for floats before version 20.
#pragma once

#include <locale.h>  // NOLINT(modernize-deprecated-headers): POSIX's newlocale

#include <cerrno>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdlib>
#include <string>
#include <string_view>

namespace dimguard::detail {

template <std::integral Number>
std::from_chars_result read_number(std::string_view text, Number& number) {
  return std::from_chars(text.data(), text.data() + text.size(), number);
}

template <std::floating_point Number>
std::from_chars_result read_number(std::string_view text, Number& number) {
  static const locale_t plain = ::newlocale(LC_ALL_MASK, "C", nullptr);
  const char* const start = text.data();
  // strtod would also take leading space, a plus sign and hexadecimal digits.
  if (text.empty() || text[0] <= ' ' || text[0] == '+') return {start, std::errc::invalid_argument};
  const std::string word(text.substr(0, text.find_first_of("xX")));
  char* end = nullptr;
  errno = 0;
  Number read{};
  if constexpr (std::same_as<Number, float>) {
    read = ::strtof_l(word.c_str(), &end, plain);
  } else {
    read = ::strtod_l(word.c_str(), &end, plain);
  }
  const char* const stop = start + (end - word.c_str());
  if (stop == start) return {stop, std::errc::invalid_argument};
  if (errno == ERANGE && (read == 0 || std::isinf(read))) return {stop, std::errc::result_out_of_range};
  number = read;
  return {stop, std::errc()};
}

}  // namespace dimguard::detail
