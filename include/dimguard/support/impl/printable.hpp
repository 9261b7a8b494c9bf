// `out << x` for the types that have a `to_string`, without <ostream>.
#pragma once

#include <iosfwd>

namespace dimguard {

namespace detail {
/// Set beside each type's `to_string`. A test for that function would also match the types that convert to one of ours.
template <class T>
inline constexpr bool is_printable = false;
}  // namespace detail

/// Writes `to_string(printed)`.
template <class Traits, class T>
  requires detail::is_printable<T>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const T& printed) {
  return out << to_string(printed);
}

}  // namespace dimguard
