// Division of plain integers as formulas define it.
#pragma once

namespace dimguard::detail {

/// `a // b`: rounded down, and 0 if `b` is.
template <class A, class B>
constexpr auto floor_quotient(A a, B b) -> decltype(a / b) {
  return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

}  // namespace dimguard::detail
