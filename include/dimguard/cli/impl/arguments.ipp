#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/cli/impl/command.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/read_number.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::cli {

template <class Number>
bool parse_whole(std::string_view text, Number& number) {
  const char* const end = text.data() + text.size();
  const auto [stop, error] = read_number(text, number);
  return error == std::errc() && stop == end && number >= 0;
}

DIMGUARD_INLINE std::int64_t parse_count(std::string_view text, std::string_view place) {
  std::int64_t number = 0;
  if (parse_whole(text, number)) return number;
  throw UsageError(concat(printable(place), ": ", quote(text), " is not a whole number from 0 up"));
}

DIMGUARD_INLINE std::vector<std::string> Option::spellings() const {
  const std::size_t comma = names.find(',');
  if (comma == std::string::npos) return {names};
  return {names.substr(0, comma), names.substr(comma + 1)};
}

DIMGUARD_INLINE std::string Arguments::text(std::string_view key, std::string_view fallback) const {
  const std::vector<std::string> values = all(key);
  return values.empty() ? std::string(fallback) : values.back();
}

DIMGUARD_INLINE std::vector<std::string> Arguments::all(std::string_view key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::vector<std::string>() : found->second;
}

DIMGUARD_INLINE std::vector<std::string> Arguments::list(std::string_view key) const {
  std::vector<std::string> items;
  for (const std::string& value : all(key)) {
    for (std::size_t start = 0; start < value.size();) {
      const std::size_t end = std::min(value.find(',', start), value.size());
      if (end > start) items.push_back(value.substr(start, end - start));
      start = end + 1;
    }
  }
  return items;
}

DIMGUARD_INLINE std::int64_t Arguments::integer(std::string_view key, std::int64_t fallback) const {
  return has(key) ? parse_count(text(key), key) : fallback;
}

DIMGUARD_INLINE double Arguments::real(std::string_view key, double fallback) const {
  double number = fallback;
  if (!has(key) || (parse_whole(text(key), number) && std::isfinite(number))) return number;
  throw UsageError(concat(key, ": ", quote(text(key)), " is not a number from 0 up"));
}

DIMGUARD_INLINE std::string Arguments::choice(std::string_view key, const std::vector<std::string>& choices) const {
  std::string chosen = text(key, choices.front());
  if (std::find(choices.begin(), choices.end(), chosen) != choices.end()) return chosen;
  throw UsageError(concat(key, ": ", quote(chosen), " is not one of ", join(choices), suggestion(chosen, choices)));
}

}  // namespace dimguard::detail::cli
