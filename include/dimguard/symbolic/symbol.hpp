// The named unknowns of formulas.
#pragma once

#include <limits>
#include <string>

#include "dimguard/symbolic/dim_type.hpp"

namespace dimguard {

/// Inclusive bounds. The extremes of `int64_t` stand for no bound.
struct Interval {
  /// The `min` of an interval without a lower end.
  static constexpr std::int64_t unbounded_below = std::numeric_limits<std::int64_t>::min();
  /// The `max` of an interval without an upper end.
  static constexpr std::int64_t unbounded_above = std::numeric_limits<std::int64_t>::max();
  std::int64_t min = unbounded_below;  ///< Its least member.
  std::int64_t max = unbounded_above;  ///< Its greatest member.

  /// Whether both ends are the same.
  constexpr bool operator==(const Interval&) const = default;
};

/// Where a symbol's value comes from.
enum class SymbolKind : std::uint8_t {
  Input,          ///< a dimension of an input
  DataDependent,  ///< decided by a tensor's contents, as NonZero's count is
  Unknown,        ///< a gap in what we know
};

/// A variable of formulas. It belongs to its program, in which no other has its name.
struct Symbol {
  std::string name;                     ///< As formulas print it.
  SymbolKind kind = SymbolKind::Input;  ///< Where its value comes from.
  Interval bounds;                      ///< hold in every scope; facts may give narrower ones
  std::uint32_t index{};                ///< counts up from 0 in order of creation
  Dim dim;                              ///< the formula that is this symbol alone
};

namespace detail {

using dimguard::Interval;
using dimguard::Symbol;
using dimguard::SymbolKind;

inline constexpr Interval any_size{0, Interval::unbounded_above};

}  // namespace detail
}  // namespace dimguard
