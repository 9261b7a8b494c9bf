// Sizes and conditions whose types hold the names of their dimensions, so that a guard is checked by the compiler.
#pragma once

#include "dimguard/policy/needs.hpp"
#include "dimguard/symbolic/dim.hpp"

namespace dimguard {

/// A `Dim` that was computed from the dimensions `Names`, and perhaps from plain `Dim`s too. `dim<"name">()` gives one.
template <detail::FixedString... Names>
class DimOf : public Dim {
 public:
  /// The type only makes the compiler stricter: each guard is checked again when it is taken.
  constexpr explicit DimOf(Dim dim) : Dim(dim) {}
};

/// A `Cond` on the dimensions `Names`, and perhaps on plain `Dim`s too.
template <detail::FixedString... Names>
class CondOf : public Cond {
 public:
  /// The type only makes the compiler stricter: each guard is checked again when it is taken.
  constexpr explicit CondOf(Cond cond) : Cond(cond) {}
};

namespace detail {

template <FixedString Text>
struct Name {
  static constexpr auto text = Text;
};

template <class... Names>
struct NameSet {
  using dim = DimOf<Names::text...>;
  using cond = CondOf<Names::text...>;
};

template <class T>
struct NamesIn {
  using type = NameSet<>;
};
template <FixedString... Names>
struct NamesIn<DimOf<Names...>> {
  using type = NameSet<Name<Names>...>;
};
template <FixedString... Names>
struct NamesIn<CondOf<Names...>> : NamesIn<DimOf<Names...>> {};

template <class... Operands>
using NamesInAll = UnionOf<NameSet, typename NamesIn<Operands>::type...>;

template <class T>
concept HasNames = !std::same_as<typename NamesIn<T>::type, NameSet<>>;
template <class T>
concept DimOperand = std::derived_from<T, Dim> || std::integral<T>;
template <class T>
concept CondOperand = std::derived_from<T, Cond> || std::same_as<T, bool>;

template <class A, class B>
concept NamedDims = DimOperand<A> && DimOperand<B> && (HasNames<A> || HasNames<B>);
template <class A, class B>
concept NamedConds = CondOperand<A> && CondOperand<B> && (HasNames<A> || HasNames<B>);

template <class... Operands>
using DimFrom = typename NamesInAll<Operands...>::dim;
template <class... Operands>
using CondFrom = typename NamesInAll<Operands...>::cond;

/// Whether the needs `N` give the example of every dimension that the type `T` shows.
template <class N, class T>
inline constexpr bool covers = true;
template <class N, FixedString... Names>
inline constexpr bool covers<N, DimOf<Names...>> = (reaches(needs_value<N>, Names.view()) && ...);
template <class N, FixedString... Names>
inline constexpr bool covers<N, CondOf<Names...>> = covers<N, DimOf<Names...>>;

/// Stops the compiler if `T` shows a dimension beyond `N`. Having no need for examples at all is the caller's to say.
template <class N, class T>
struct CoverCheck {
  static constexpr bool value = !reads_examples<N> || covers<N, T>;
  static_assert(value,
                "dimguard: this guard involves a dimension whose example the code did not ask for; decide with "
                "proven(cond) instead, or name that dimension in ExamplesOf<...> if it is AUTO");
};

}  // namespace detail

/// `access.guard(cond)` compiles for a condition of type `C`. A bare `requires` can't tell, since the call is refused
/// within its body, by a sentence.
template <class Access, class C = Cond>
concept CanGuard = detail::reads_examples<NeedsOf<std::remove_cvref_t<Access>>> &&
                   detail::covers<NeedsOf<std::remove_cvref_t<Access>>, std::remove_cvref_t<C>>;

/// `access.specialize(size)` compiles for a size of type `S`.
template <class Access, class S = Dim>
concept CanSpecialize = CanGuard<Access, S>;

// clang-format off
/// @{
/// The operations of `Dim` and `Cond`. The result has the names of both operands.
template <class A, class B> requires detail::NamedDims<A, B> auto operator+(A a, B b) { return detail::DimFrom<A, B>(Dim(a) + Dim(b)); }
template <class A, class B> requires detail::NamedDims<A, B> auto operator-(A a, B b) { return detail::DimFrom<A, B>(Dim(a) - Dim(b)); }
template <class A, class B> requires detail::NamedDims<A, B> auto operator*(A a, B b) { return detail::DimFrom<A, B>(Dim(a) * Dim(b)); }
template <class A, class B> requires detail::NamedDims<A, B> auto operator%(A a, B b) { return detail::DimFrom<A, B>(Dim(a) % Dim(b)); }
template <class A, class B> requires detail::NamedDims<A, B> auto floor_div(A a, B b) { return detail::DimFrom<A, B>(floor_div(Dim(a), Dim(b))); }
template <class A, class B> requires detail::NamedDims<A, B> auto ceil_div(A a, B b) { return detail::DimFrom<A, B>(ceil_div(Dim(a), Dim(b))); }
template <class A, class B> requires detail::NamedDims<A, B> auto trunc_div(A a, B b) { return detail::DimFrom<A, B>(trunc_div(Dim(a), Dim(b))); }
template <class A, class B> requires detail::NamedDims<A, B> auto min(A a, B b) { return detail::DimFrom<A, B>(min(Dim(a), Dim(b))); }
template <class A, class B> requires detail::NamedDims<A, B> auto max(A a, B b) { return detail::DimFrom<A, B>(max(Dim(a), Dim(b))); }
template <class A, class B> requires detail::NamedDims<A, B> auto operator==(A a, B b) { return detail::CondFrom<A, B>(Dim(a) == Dim(b)); }
template <class A, class B> requires detail::NamedDims<A, B> auto operator!=(A a, B b) { return detail::CondFrom<A, B>(Dim(a) != Dim(b)); }
template <class A, class B> requires detail::NamedDims<A, B> auto operator<(A a, B b) { return detail::CondFrom<A, B>(Dim(a) < Dim(b)); }
template <class A, class B> requires detail::NamedDims<A, B> auto operator>(A a, B b) { return detail::CondFrom<A, B>(Dim(a) > Dim(b)); }
template <class A, class B> requires detail::NamedDims<A, B> auto operator<=(A a, B b) { return detail::CondFrom<A, B>(Dim(a) <= Dim(b)); }
template <class A, class B> requires detail::NamedDims<A, B> auto operator>=(A a, B b) { return detail::CondFrom<A, B>(Dim(a) >= Dim(b)); }
template <class A, class B> requires detail::NamedConds<A, B> auto operator&&(A a, B b) { return detail::CondFrom<A, B>(Cond(a) && Cond(b)); }
template <class A, class B> requires detail::NamedConds<A, B> auto operator||(A a, B b) { return detail::CondFrom<A, B>(Cond(a) || Cond(b)); }
template <detail::FixedString... Names> DimOf<Names...> operator-(DimOf<Names...> a) { return DimOf<Names...>(-Dim(a)); }
template <detail::FixedString... Names> CondOf<Names...> operator!(CondOf<Names...> a) { return CondOf<Names...>(!Cond(a)); }
/// @}
// clang-format on

}  // namespace dimguard
