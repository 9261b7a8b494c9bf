// What a traced tensor's type says about each axis.
#pragma once

#include <cstddef>

#include "dimguard/policy/axes.hpp"
#include "dimguard/trace/impl/formula_axes.hpp"

namespace dimguard {

/// A number that types keep track of, wherever a size is expected: `fixed<4>` where a plain `4` would be `Computed`.
template <std::int64_t Number>
inline constexpr Static<Number> fixed{};

/// In the target of `reshape`: the size that the others leave.
inline constexpr Static<-1> rest{};

template <class T, class... Axes>
class Traced;

namespace detail {

template <class Axis>
inline constexpr bool is_numeric_axis = false;
template <std::int64_t Number>
inline constexpr bool is_numeric_axis<Static<Number>> = true;

/// 1 for an axis that is no number, so that products skip it.
template <class Axis>
inline constexpr std::int64_t number_of = 1;
template <std::int64_t Number>
inline constexpr std::int64_t number_of<Static<Number>> = Number;

template <class Axis>
inline constexpr bool is_computed = false;
template <Hint Strongest>
inline constexpr bool is_computed<Computed<Strongest>> = true;

template <class Axis>
inline constexpr bool is_named = !is_numeric_axis<Axis> && !is_computed<Axis>;

template <class Axis>
inline constexpr bool is_one = std::is_same_v<Axis, Static<1>>;

template <class... Axes>
using ComputedFrom = Computed<strongest_hint<Axes...>()>;

/// The axis of a size that an operation computes: `Number` if all operands are numbers, and the formula `Text` if they
/// have formulas.
template <FixedString Text, std::int64_t Number, class... Operands>
using SizeFrom =
    FormulaOr<Text, std::conditional_t<(is_numeric_axis<Operands> && ...), Static<Number>, ComputedFrom<Operands...>>,
              Operands...>;

template <class A, class B>
using Plus = SizeFrom<"{0} + {1}", number_of<A> + number_of<B>, A, B>;
template <class A, class B>
using Times = SizeFrom<"{0} * {1}", number_of<A> * number_of<B>, A, B>;

template <template <class, class> class Rule, class None, class... Axes>
struct Folded {
  using type = None;
};
template <template <class, class> class Rule, class None, class Axis>
struct Folded<Rule, None, Axis> {
  using type = Axis;
};
template <template <class, class> class Rule, class None, class A, class B, class... Axes>
struct Folded<Rule, None, A, B, Axes...> : Folded<Rule, None, Rule<A, B>, Axes...> {};

template <class... Axes>
using SumOf = typename Folded<Plus, Static<0>, Axes...>::type;
template <class... Axes>
using ProductOf = typename Folded<Times, Static<1>, Axes...>::type;

template <class A, class B>
inline constexpr bool may_be_equal = !is_numeric_axis<A> || !is_numeric_axis<B> || std::is_same_v<A, B>;

template <class A, class B>
inline constexpr bool may_broadcast = may_be_equal<A, B> || is_one<A> || is_one<B>;

template <class A, class B>
inline constexpr bool stays_dynamic =
    !(A::hint == Hint::Dynamic && B::hint == Hint::Static) && !(A::hint == Hint::Static && B::hint == Hint::Dynamic);

template <class A, class B>
struct SameWithoutFormulas {
  static_assert(may_be_equal<A, B>,
                "dimguard: these static sizes must be equal and are not; correct one of the shapes");
  static_assert(stays_dynamic<A, B>,
                "dimguard: a DYNAMIC axis must equal a static size here, which would fix it; declare it Static or "
                "Auto, or state a computed axis's size with as<...>(x)");
  using type = std::conditional_t<is_numeric_axis<A> || (is_named<A> && !is_numeric_axis<B>) || is_computed<B>, A, B>;
};

/// Two axes that an operation needs to be equal. `type` is the more telling one.
template <class A, class B>
using SameSize = std::conditional_t<HaveFormulas<A, B>, MustEqual<A, B>, SameWithoutFormulas<A, B>>;

template <class A, class B, bool Trivial = std::is_same_v<A, B> || is_one<A> || is_one<B>>
using BroadcastSize =
    std::conditional_t<!Trivial && HaveFormulas<A, B>, JointSize<Relation::Broadcasts, A, B>,
                       std::conditional<std::is_same_v<A, B> || is_one<B> || (is_numeric_axis<A> && !is_one<A>), A,
                                        std::conditional_t<is_one<A> || is_numeric_axis<B>, B, ComputedFrom<A, B>>>>;

/// `From` is stretched to `To`, and not the other way.
template <class From, class To>
using StretchedSize =
    std::conditional_t<is_numeric_axis<From> && !is_one<From>, SameSize<From, To>, Must<Relation::Stretches, From, To>>;

/// How many numbers there are from 0 up to but not including `Stop`.
template <class Stop>
using CountUpTo = FormulaOr<"max({0}, 0)", std::conditional_t<(number_of<Stop> < 0), Static<0>, Stop>, Stop>;

template <std::int64_t Axis, std::size_t Rank>
inline constexpr bool is_in_range = Axis >= -static_cast<std::int64_t>(Rank) && Axis < static_cast<std::int64_t>(Rank);

/// Counts `Axis` from the front. After the error it is 0, so that no other follows.
template <std::int64_t Axis, std::size_t Rank>
struct AxisIndex {
  static_assert(is_in_range<Axis, Rank>,
                "dimguard: this axis is out of range for the tensor's rank; count from 0, or from -1 at the back");
  static constexpr std::size_t value =
      is_in_range<Axis, Rank> ? static_cast<std::size_t>(Axis < 0 ? Axis + static_cast<std::int64_t>(Rank) : Axis) : 0;
};

template <std::size_t Rank, std::size_t Least, std::size_t Most>
inline constexpr bool is_rank_within = Least <= Rank && Rank <= Most;

inline constexpr std::size_t any_rank = 64;

template <class X, std::size_t Least, std::size_t Most = Least>
struct RankIs {
  static_assert(is_rank_within<X::rank, Least, Most>,
                "dimguard: this tensor has the wrong rank for the operation; reshape, squeeze or unsqueeze it");
  static constexpr bool value = is_rank_within<X::rank, Least, Most>;
};

template <class T, class U>
struct SameElement {
  static_assert(std::is_same_v<T, U>, "dimguard: the element types differ; convert one tensor with cast<T>(x)");
  using type = T;
};

/// Instantiates the checks, so that their errors come before any other. A bare `sizeof` does the same with one note
/// less.
template <class... Checks>
inline constexpr bool checked = ((sizeof(Checks) > 0) && ... && true);

}  // namespace detail
}  // namespace dimguard
