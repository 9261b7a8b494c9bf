// Sizes as formulas, and conditions on them. Neither converts to a C++ number or truth value.
// Their operations are in dim.hpp.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "dimguard/support/config.hpp"

namespace dimguard {

namespace detail {
struct Expr;
struct DimAccess;
}  // namespace detail

/// An integer formula over a program's symbols, in normal form. It is as cheap to copy as two words, and valid while
/// its program lives. Arithmetic is that of the mathematical integers; a result that overflows 64 bits or passes
/// `limits::formula_size` is a fresh unknown, which `is_given_up` tells (between two numbers, a `LimitError`).
class Dim {
 public:
  /// The number 0.
  constexpr Dim() = default;
  /// A plain number.
  template <std::integral Integer>
  constexpr Dim(Integer number) : offset_(static_cast<std::int64_t>(number)) {}

  /// Whether the formula is this very number. False says nothing: `n.is(1)` is false, yet `n` may be 1.
  constexpr bool is(std::int64_t number) const { return expr_ == nullptr && offset_ == number; }

  /// Does not compile. Of the real types only `double` is implicit, or `std::sqrt(dim)` would be merely ambiguous.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  explicit(std::floating_point<Number> && !std::same_as<Number, double>) operator Number() const {
    static_assert(detail::always_false<Number>,
                  "dimguard: a symbolic size is not an integer; test it with constant(dim), compute it at run time "
                  "with size_value(dim), or declare Needs<Examples> and call specialize(dim)");
    return {};
  }

 private:
  friend struct detail::DimAccess;
  const detail::Expr* expr_ = nullptr;  // the interned part that is not constant, if any
  std::int64_t offset_ = 0;
};

/// A list of sizes.
using Dims = std::vector<Dim>;

/// A statement about sizes, which may hold at some sizes and not at others.
class Cond {
 public:
  /// The condition that always, or never, holds.
  constexpr explicit Cond(bool holds) : indicator_(holds) {}

  /// Does not compile.
  template <std::same_as<bool> Bool>
  operator Bool() const {
    static_assert(detail::always_false<Bool>,
                  "dimguard: a comparison of sizes is not a bool; ask proven(cond), branch in the graph with cond(), "
                  "or declare Needs<Examples> and call guard(cond)");
    return {};
  }

 private:
  friend struct detail::DimAccess;
  Dim indicator_;  // 1 where the condition holds, else 0
};

/// The answer to a question about sizes: at all of them, at none, or no proof either way.
enum class Truth : std::uint8_t { False, True, Unknown };

namespace detail {

struct DimAccess {
  static constexpr const Expr* expr(Dim dim) { return dim.expr_; }
  static constexpr std::int64_t offset(Dim dim) { return dim.offset_; }
  static constexpr Dim make(const Expr* expr, std::int64_t offset) {
    Dim dim(offset);
    dim.expr_ = expr;
    return dim;
  }
  static constexpr Dim indicator(Cond cond) { return cond.indicator_; }
  static constexpr Cond make_cond(Dim indicator) {
    Cond cond(false);
    cond.indicator_ = indicator;
    return cond;
  }
};

}  // namespace detail

/// Whether two formulas are spelled alike. That implies that they are equal; the converse needs `proven`.
constexpr bool identical(Dim a, Dim b) {
  using Access = detail::DimAccess;
  return Access::expr(a) == Access::expr(b) && Access::offset(a) == Access::offset(b);
}
/// Whether two conditions are spelled alike.
constexpr bool identical(Cond a, Cond b) {
  return identical(detail::DimAccess::indicator(a), detail::DimAccess::indicator(b));
}

}  // namespace dimguard
