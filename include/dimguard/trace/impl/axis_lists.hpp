// Computing the type of a traced tensor from those of others.
#pragma once

#include <utility>

#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>

#include "dimguard/trace/axes.hpp"

namespace dimguard::detail {

/// Past the end it is `Static<1>`, as an axis that broadcasting adds is.
template <std::size_t Index, class... Axes>
using Nth = std::remove_cvref_t<decltype(boost::hana::at_c<(Index < sizeof...(Axes) ? Index : sizeof...(Axes))>(
    std::declval<boost::hana::basic_tuple<Axes..., Static<1>>&>()))>;

template <class X>
struct AxesOf;

template <class T, class... Axes>
struct AxesOf<Traced<T, Axes...>> {
  static constexpr std::size_t rank = sizeof...(Axes);

  template <std::size_t Index>
  using At = Nth<Index, Axes...>;

  template <std::size_t Start, std::size_t Erased, class... New, std::size_t... Index>
  static Traced<T, Nth<(Index < Start                    ? Index
                        : Index < Start + sizeof...(New) ? rank + Index - Start
                                                         : Index - sizeof...(New) + Erased),
                       Axes..., New...>...>* splice(std::index_sequence<Index...>);
};

/// Whether the tensor is traced with formulas. One whose sizes are all numbers does not show it.
template <class X>
inline constexpr bool shows_formula = false;
template <class T, class... Axes>
inline constexpr bool shows_formula<Traced<T, Axes...>> = (is_normal_form<Axes> || ...);

template <class T, class... Axes, std::int64_t Index>
struct AxisWithin<Traced<T, Axes...>, Index> {
  using type = Nth<AxisIndex<Index, sizeof...(Axes)>::value, Axes...>;
};

template <class X, std::size_t Index>
using AxisAt = typename AxesOf<X>::template At<Index>;

/// The last axis is 1.
template <class X, std::size_t Place>
using AxisFromBack = AxisAt<X, AxesOf<X>::rank - Place>;

/// `X` with `New` in place of `Erased` axes from `Start` on.
template <class X, std::size_t Start, std::size_t Erased, class... New>
using Spliced = std::remove_pointer_t<decltype(AxesOf<X>::template splice<Start, Erased, New...>(
    std::make_index_sequence<(AxesOf<X>::rank > Erased ? AxesOf<X>::rank - Erased : 0) + sizeof...(New)>{}))>;

template <class X, std::size_t Index, class New>
using WithAxis = Spliced<X, Index, 1, New>;

constexpr std::size_t larger(std::size_t a, std::size_t b) { return a < b ? b : a; }

/// Combines two tensors' axes by `Rule`, aligned at the back, into a tensor of `T`.
template <template <class, class> class Rule, class T, class X, class Y,
          class = std::make_index_sequence<larger(AxesOf<X>::rank, AxesOf<Y>::rank)>>
struct Aligned;

template <template <class, class> class Rule, class T, class X, class Y, std::size_t... Index>
struct Aligned<Rule, T, X, Y, std::index_sequence<Index...>> {
  using type = Traced<
      T, typename Rule<AxisFromBack<X, sizeof...(Index) - Index>, AxisFromBack<Y, sizeof...(Index) - Index>>::type...>;
};

template <class T, class X, class Y, class = std::make_index_sequence<larger(AxesOf<X>::rank, AxesOf<Y>::rank)>>
struct Broadcasting;

template <class T, class X, class Y, std::size_t... Index>
struct Broadcasting<T, X, Y, std::index_sequence<Index...>> {
  static constexpr std::size_t rank = sizeof...(Index);
  static_assert((may_broadcast<AxisFromBack<X, rank - Index>, AxisFromBack<Y, rank - Index>> && ...),
                "dimguard: these static sizes do not broadcast; they must be equal, or one of them must be 1");
  // Not left to `Must`: an operator's error is long enough without one more template.
  template <Verdict Found>
  static constexpr bool no_axis_is =
      ((verdict<Relation::Broadcasts, AxisFromBack<X, rank - Index>, AxisFromBack<Y, rank - Index>> != Found) && ...);
  static_assert(no_axis_is<Verdict::Ambiguous>, DIMGUARD_ONE_NAME_ONE_DIMENSION);
  static_assert(no_axis_is<Verdict::Fails>,
                "dimguard: two of these sizes never broadcast; they must be equal, or one of them must be 1");
  static_assert(no_axis_is<Verdict::Narrows>,
                "dimguard: two of these sizes broadcast only if a DYNAMIC axis is fixed or tied; correct a shape or a "
                "declaration, or, if a check or a branch makes them fit, say so with as<...>(x)");
  using type = Traced<T, typename BroadcastSize<AxisFromBack<X, rank - Index>, AxisFromBack<Y, rank - Index>>::type...>;
};

// After a failed check Clang makes a local alias of such a type `int`, and further errors follow. So functions spell
// these types where they use them.
template <class T, class X, class Y>
using Broadcast = typename Broadcasting<T, X, Y>::type;

}  // namespace dimguard::detail
