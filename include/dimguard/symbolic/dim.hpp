// Arithmetic on sizes, and logic on conditions.
#pragma once

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <string>

#include "dimguard/support/impl/printable.hpp"
#include "dimguard/symbolic/dim_type.hpp"

namespace dimguard {

/// A size's number, if it has one. Unlike `std::optional` it has no comparisons, with which two unknown sizes would
/// be equal to each other and different from 1.
class MaybeConstant {
 public:
  constexpr MaybeConstant() = default;
  /// Holds this number.
  constexpr explicit MaybeConstant(std::int64_t number) : number_(number), known_(true) {}

  /// Whether there is a number.
  constexpr explicit operator bool() const { return known_; }
  /// The number. Throws `UsageError` if there is none.
  std::int64_t value() const {
    if (!known_) throw_not_constant();
    return number_;
  }

  /// Does not compile.
  template <class Other>
  bool operator==(const Other& /*other*/) const {
    static_assert(detail::always_false<Other>,
                  "dimguard: constant(dim) may hold no number, so it can't be compared; ask proven(dim == 1), or test "
                  "it and read value()");
    return false;
  }

 private:
  [[noreturn]] static DIMGUARD_INLINE void throw_not_constant();
  std::int64_t number_ = 0;
  bool known_ = false;
};

namespace detail {

DIMGUARD_INLINE Dim add(Dim a, Dim b);
DIMGUARD_INLINE Dim subtract(Dim a, Dim b);
DIMGUARD_INLINE Dim multiply(Dim a, Dim b);
DIMGUARD_INLINE Dim floor_remainder(Dim a, Dim b);
DIMGUARD_INLINE Cond equal(Dim a, Dim b);
DIMGUARD_INLINE Cond less(Dim a, Dim b);
DIMGUARD_INLINE Cond less_equal(Dim a, Dim b);
DIMGUARD_INLINE std::size_t spelling_hash(Dim dim);
DIMGUARD_INLINE bool is_spelled_before(Dim a, Dim b);

// The operators are templates so that they match exactly, and win against the built-in ones that the poisoned
// conversion would otherwise make ambiguous.
template <class A, class B>
concept DimOperands =
    (std::same_as<A, Dim> && (std::same_as<B, Dim> || std::integral<B>)) || (std::integral<A> && std::same_as<B, Dim>);

template <class A, class B>
concept DimWithReal =
    (std::same_as<A, Dim> && std::floating_point<B>) || (std::floating_point<A> && std::same_as<B, Dim>);

template <class T>
Dim no_real_sizes() {
  static_assert(always_false<T>,
                "dimguard: a size is a formula of integers; use floor_div or ceil_div, or compute with real numbers "
                "in the graph, from size_value(dim)");
  return {};
}

}  // namespace detail

/// The number of a formula that is a plain number.
constexpr MaybeConstant constant(Dim dim) {
  return detail::DimAccess::expr(dim) == nullptr ? MaybeConstant(detail::DimAccess::offset(dim)) : MaybeConstant();
}

/// Both hold.
DIMGUARD_INLINE Cond operator&&(Cond a, Cond b);
/// At least one holds.
DIMGUARD_INLINE Cond operator||(Cond a, Cond b);
/// The opposite.
DIMGUARD_INLINE Cond operator!(Cond cond);

// clang-format off
/// @{
/// The same with a `bool` on one side. Unlike the built-in operators, these evaluate both sides.
template <std::same_as<bool> Bool> Cond operator&&(Bool a, Cond b) { return Cond(a) && b; }
template <std::same_as<bool> Bool> Cond operator&&(Cond a, Bool b) { return a && Cond(b); }
template <std::same_as<bool> Bool> Cond operator||(Bool a, Cond b) { return Cond(a) || b; }
template <std::same_as<bool> Bool> Cond operator||(Cond a, Bool b) { return a || Cond(b); }
/// @}

/// @{
/// Arithmetic and comparison, between sizes and with integers. `%` is Python's: it has the divisor's sign. There is no
/// `/`: choose `floor_div`, `ceil_div` or `trunc_div`.
template <class A, class B> requires detail::DimOperands<A, B> Dim operator+(A a, B b) { return detail::add(a, b); }
template <class A, class B> requires detail::DimOperands<A, B> Dim operator-(A a, B b) { return detail::subtract(a, b); }
template <class A, class B> requires detail::DimOperands<A, B> Dim operator*(A a, B b) { return detail::multiply(a, b); }
template <class A, class B> requires detail::DimOperands<A, B> Dim operator%(A a, B b) { return detail::floor_remainder(a, b); }
template <class A, class B> requires detail::DimOperands<A, B> Cond operator==(A a, B b) { return detail::equal(a, b); }
template <class A, class B> requires detail::DimOperands<A, B> Cond operator!=(A a, B b) { return !detail::equal(a, b); }
template <class A, class B> requires detail::DimOperands<A, B> Cond operator<(A a, B b) { return detail::less(a, b); }
template <class A, class B> requires detail::DimOperands<A, B> Cond operator>(A a, B b) { return detail::less(b, a); }
template <class A, class B> requires detail::DimOperands<A, B> Cond operator<=(A a, B b) { return detail::less_equal(a, b); }
template <class A, class B> requires detail::DimOperands<A, B> Cond operator>=(A a, B b) { return detail::less_equal(b, a); }
inline Dim operator-(Dim a) { return detail::subtract(0, a); }
inline Dim& operator+=(Dim& a, Dim b) { return a = detail::add(a, b); }
inline Dim& operator-=(Dim& a, Dim b) { return a = detail::subtract(a, b); }
inline Dim& operator*=(Dim& a, Dim b) { return a = detail::multiply(a, b); }
/// @}
// clang-format on

/// Does not compile.
template <class A, class B>
  requires detail::DimOperands<A, B> || detail::DimWithReal<A, B>
Dim operator/(A /*a*/, B /*b*/) {
  static_assert(detail::always_false<A>,
                "dimguard: sizes have no '/', since it does not say how to round; use floor_div, ceil_div or "
                "trunc_div, or compute in the graph with size_value(dim)");
  return {};
}
// clang-format off
/// Does not compile.
template <class A, class B> requires detail::DimWithReal<A, B> Dim operator*(A /*a*/, B /*b*/) { return detail::no_real_sizes<A>(); }
/// Does not compile.
template <class A, class B> requires detail::DimWithReal<A, B> Dim operator+(A /*a*/, B /*b*/) { return detail::no_real_sizes<A>(); }
/// Does not compile.
template <class A, class B> requires detail::DimWithReal<A, B> Dim operator-(A /*a*/, B /*b*/) { return detail::no_real_sizes<A>(); }
// clang-format on

/// `a // b`, rounded down. So that every formula has a value, `a // 0` is 0 and `a % 0` is `a`.
DIMGUARD_INLINE Dim floor_div(Dim a, Dim b);
/// The quotient rounded up.
DIMGUARD_INLINE Dim ceil_div(Dim a, Dim b);
/// The quotient rounded toward zero, as ONNX's `Div` does.
DIMGUARD_INLINE Dim trunc_div(Dim a, Dim b);
/// The smaller size.
DIMGUARD_INLINE Dim min(Dim a, Dim b);
/// The larger size.
DIMGUARD_INLINE Dim max(Dim a, Dim b);
/// The size that `a` and `b` broadcast to, where they do: `b` if `a` is 1, else `a`. Not the larger: 0 with 1 is 0.
DIMGUARD_INLINE Dim broadcast(Dim a, Dim b);
/// Whether `a` and `b` broadcast: they are equal, or one of them is 1.
DIMGUARD_INLINE Cond broadcastable(Dim a, Dim b);
/// `yes` where `cond` holds, else `no`.
DIMGUARD_INLINE Dim select(Cond cond, Dim yes, Dim no);

/// The formula as a Python expression. A lone symbol is its bare name; within a formula, a name that is no identifier
/// is `dim("the name")`.
DIMGUARD_INLINE std::string to_string(Dim dim);
/// The condition as a Python expression.
DIMGUARD_INLINE std::string to_string(Cond cond);

/// Writes `to_string(dim)`.
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, Dim dim) {
  return out << to_string(dim);
}
/// Writes `to_string(cond)`.
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, Cond cond) {
  return out << to_string(cond);
}

namespace detail {

using DimHash = std::hash<Dim>;
using DimIdentical = std::equal_to<Dim>;

constexpr Dim key_of(Dim dim) { return dim; }
constexpr Dim key_of(Cond cond) { return DimAccess::indicator(cond); }

template <class Key>
struct SpellingHash {
  std::size_t operator()(Key key) const { return spelling_hash(key_of(key)); }
};
template <class Key>
struct SpellingEqual {
  constexpr bool operator()(Key a, Key b) const { return identical(a, b); }
};
template <class Key>
struct SpellingLess {
  bool operator()(Key a, Key b) const { return is_spelled_before(key_of(a), key_of(b)); }
};

}  // namespace detail
}  // namespace dimguard

// clang-format off
/// The formulas of one program are keys of the standard containers, by their spelling: see `identical`. Hash and order
/// are the same in every run. The order has numbers first, ascending; of other formulas it does not tell the larger.
template <> struct std::hash<dimguard::Dim> : dimguard::detail::SpellingHash<dimguard::Dim> {};
template <> struct std::hash<dimguard::Cond> : dimguard::detail::SpellingHash<dimguard::Cond> {};
template <> struct std::equal_to<dimguard::Dim> : dimguard::detail::SpellingEqual<dimguard::Dim> {};
template <> struct std::equal_to<dimguard::Cond> : dimguard::detail::SpellingEqual<dimguard::Cond> {};
template <> struct std::less<dimguard::Dim> : dimguard::detail::SpellingLess<dimguard::Dim> {};
template <> struct std::less<dimguard::Cond> : dimguard::detail::SpellingLess<dimguard::Cond> {};
// clang-format on

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/symbolic/impl/dim.ipp"
#endif
