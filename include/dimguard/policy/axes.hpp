// Dimensions as types, each with its hint.
#pragma once

#include <limits>

#include "dimguard/policy/hint.hpp"
#include "dimguard/support/impl/fixed_string.hpp"

namespace dimguard {
namespace detail {

inline constexpr std::int64_t no_bound = std::numeric_limits<std::int64_t>::max();

template <class... Axes>
constexpr Hint strongest_hint() {
  Hint strongest = Hint::Static;
  ((strongest = Axes::hint > strongest ? Axes::hint : strongest), ...);
  return strongest;
}

}  // namespace detail

/// An axis of this size.
template <std::int64_t Number>
struct Static {
  static constexpr Hint hint = Hint::Static;  ///< Its hint.
};

/// An axis whose size is a symbol that nothing may narrow, within inclusive bounds. One name is one size.
template <detail::FixedString Text, std::int64_t Min = 0, std::int64_t Max = detail::no_bound>
struct Dynamic {
  static constexpr Hint hint = Hint::Dynamic;  ///< Its hint.
};

/// An axis whose size is a symbol that the program's operators, or code that has `Examples`, may narrow or fix.
template <detail::FixedString Text, std::int64_t Min = 0, std::int64_t Max = detail::no_bound>
struct Auto {
  static constexpr Hint hint = Hint::Auto;  ///< Its hint.
};

/// An axis whose size is a formula of named ones, as in `Derived<"2*n + 1", Dynamic<"n">>`.
template <detail::FixedString Text, class... Roots>
struct Derived {
  static constexpr Hint hint = detail::strongest_hint<Roots...>();  ///< The strongest hint of its roots.
};

/// An axis whose size an operation computes, from sizes whose strongest hint is `Strongest`. A STATIC one is a number
/// by the time it is traced. One that depends on data is DYNAMIC.
template <Hint Strongest>
struct Computed {
  static constexpr Hint hint = Strongest;  ///< The strongest hint of what it was computed from.
};

}  // namespace dimguard
