// Traced operations that arrange the same elements otherwise.
#pragma once

#include "dimguard/trace/traced.hpp"

namespace dimguard {
namespace detail {

DIMGUARD_INLINE Handle reshape_to(const Here& here, const Handle& x, const AnySizes& sizes);
DIMGUARD_INLINE Handle merge_axes(const Here& here, const Handle& x, std::size_t first, std::size_t last);
DIMGUARD_INLINE Handle expand_to(const Here& here, const Handle& x, const AnySizes& sizes);
DIMGUARD_INLINE Handle repeat_by(const Here& here, const Handle& x, const AnySizes& counts);
DIMGUARD_INLINE Handle drop_unit_axes(const Here& here, const Handle& x, Ints axes);
DIMGUARD_INLINE Handle add_unit_axis(const Here& here, const Handle& x, std::size_t axis);
DIMGUARD_INLINE Handle strided_view(const Here& here, const Handle& x, const AnySizes& sizes, const AnySizes& strides,
                                    const AnySize& offset);

template <class Axis, class... List>
inline constexpr int occurrences = (0 + ... + int{std::is_same_v<Axis, List>});

/// `Sizes<Passed..., Axes...>` without the first `Gone` among `Axes`.
template <class Gone, class Passed, class... Axes>
struct WithoutOne {
  using type = Passed;
};
template <class Gone, class... Passed, class Axis, class... Axes>
struct WithoutOne<Gone, Sizes<Passed...>, Axis, Axes...>
    : std::conditional_t<std::is_same_v<Axis, Gone>, std::type_identity<Sizes<Passed..., Axes...>>,
                         WithoutOne<Gone, Sizes<Passed..., Axis>, Axes...>> {};

/// The formula of `rest`, worked out as the tracer does: a size that both sides have cancels, and the others divide.
template <class From, class Divisor, class... To>
struct Remaining;
template <class... From, class Divisor>
struct Remaining<Sizes<From...>, Divisor> {
  using type = Formula<"{0} // {1}", ProductOf<From...>, Divisor>;
};
template <class... From, class Divisor, class Axis, class... To>
struct Remaining<Sizes<From...>, Divisor, Axis, To...>
    : Remaining<typename WithoutOne<Axis, Sizes<>, From...>::type,
                std::conditional_t<(occurrences<Axis, Static<-1>, From...> > 0), Divisor, Times<Divisor, Axis>>,
                To...> {};

/// What formulas add to a reshape: the axis of `rest`, and a check.
template <bool Applies, class Otherwise, class From, class... To>
struct ReshapeFormulas {
  using Rest = Otherwise;
  using Check = std::true_type;
};
template <class Otherwise, class... From, class... To>
struct ReshapeFormulas<true, Otherwise, Sizes<From...>, To...> {
  static constexpr bool has_rest = occurrences<Static<-1>, To...> > 0;
  using Found = typename std::conditional_t<has_rest, Remaining<Sizes<Exact<From>...>, Static<1>, Exact<To>...>,
                                            std::type_identity<Otherwise>>::type;
  using Rest = std::conditional_t<has_formula<Found>, Found, Otherwise>;
  using Check = Must<Relation::SameCount, ProductOf<Exact<From>...>,
                     ProductOf<std::conditional_t<std::is_same_v<To, Static<-1>>, Rest, Exact<To>>...>>;
};

template <class From, class To>
struct Reshaped;

template <class T, class... From, class... To>
struct Reshaped<Traced<T, From...>, Sizes<To...>> {
  static constexpr int rests = occurrences<Static<-1>, To...>;
  static_assert(rests <= 1 && ((number_of<To> >= -1) && ...),
                "dimguard: a reshape's target may hold 'rest' once, and no other negative size");

  /// Whether both sides have the same symbols, so that their numbers alone decide.
  template <class Axis>
  static constexpr bool cancels =
      is_numeric_axis<Axis> || (is_named<Axis> && occurrences<Axis, From...> == occurrences<Axis, To...>);
  static constexpr bool is_decided = (cancels<From> && ...) && (cancels<To> && ...);
  static constexpr std::int64_t before = (std::int64_t{1} * ... * number_of<From>);
  static constexpr std::int64_t after = (std::int64_t{1} * ... * number_of<To>)*(rests == 1 ? -1 : 1);
  static constexpr bool counts_agree =
      !is_decided || (rests == 1 ? after != 0 && before % after == 0 : before == after);
  static_assert(counts_agree,
                "dimguard: these static sizes do not hold the same number of elements; correct the target");

  // A remainder may be any kind of size, and a plain integer may be a -1 that stands for one.
  using Open = std::conditional_t<is_static<From..., To...>, Computed<Hint::Static>, Computed<Hint::Auto>>;
  using Plain = std::conditional_t<is_decided, Static<(after == 0 ? 0 : before / after)>,
                                   std::conditional_t<(is_numeric_axis<To> && ...), ComputedFrom<From...>, Open>>;
  using Formulas = ReshapeFormulas<!is_decided && HaveFormulas<From..., To...>, Plain, Sizes<From...>, To...>;
  using Rest = typename Formulas::Rest;
  static_assert((sizeof(typename Formulas::Check) + ... + sizeof(NotNegative<To>)) > 0);
  using type =
      Traced<T, std::conditional_t<std::is_same_v<To, Static<-1>>, Rest,
                                   std::conditional_t<std::is_same_v<To, Computed<Hint::Static>>, Open, To>>...>;
};

template <class Axis>
struct Squeezable {
  static constexpr Verdict found = verdict<Relation::Equal, Axis, Static<1>>;
  static constexpr bool keeps_axes_dynamic =
      is_normal_form<Axis> ? found != Verdict::Narrows : Axis::hint != Hint::Dynamic;
  static_assert(keeps_axes_dynamic,
                "dimguard: squeezing a DYNAMIC axis would fix it to 1; declare it Static<1>, or use with_squeezed to "
                "squeeze it only when it is 1");
  static_assert(!is_never_one<Axis>, "dimguard: only an axis of size 1 can be squeezed; choose another axis");
};

template <class Result, class... Axes>
struct WithoutOnes {
  using type = Result;
};
template <class T, class... Kept, class Axis, class... Axes>
struct WithoutOnes<Traced<T, Kept...>, Axis, Axes...>
    : WithoutOnes<std::conditional_t<is_one<Axis>, Traced<T, Kept...>, Traced<T, Kept..., Axis>>, Axes...> {};

template <class X, std::size_t... Order>
auto permuted(const Here& here, const X& x, std::index_sequence<Order...> /*order*/) {
  static_assert(checked<RankIs<X, sizeof...(Order)>>);
  static_assert(((occurrences<std::index_sequence<Order>, std::index_sequence<Order>...> == 1) && ...),
                "dimguard: an axis is listed twice; list it once");
  return make_traced<Traced<typename X::element, AxisAt<X, Order>...>>(
      apply_op(here, op::Transpose, {handle_of(x)}, {{"perm", Ints{static_cast<std::int64_t>(Order)...}}}));
}

template <std::size_t A, std::size_t B, std::size_t... Index>
std::index_sequence<(Index == A   ? B
                     : Index == B ? A
                                  : Index)...>
swapped(std::index_sequence<Index...> /*all*/) {
  return {};
}

template <class X, std::size_t First, std::size_t... Index>
ProductOf<AxisAt<X, First + Index>...> merged_axis(std::index_sequence<Index...>);

}  // namespace detail

/// The same elements under other sizes. One may be `rest` or -1; a 0 means 0.
template <detail::AnyTraced X, class... Axes>
auto reshape(const X& x, const Sizes<Axes...>& sizes, const detail::Here& here = detail::Here::current()) {
  return detail::make_traced<typename detail::Reshaped<X, Sizes<Axes...>>::type>(
      detail::reshape_to(here, detail::handle_of(x), detail::TraceAccess::sizes(sizes)));
}

/// Makes one axis of those from `First` to `Last`.
template <std::int64_t First = 0, std::int64_t Last = -1, detail::AnyTraced X>
auto flatten(const X& x, const detail::Here& here = detail::Here::current()) {
  constexpr std::size_t first = detail::AxisIndex<First, X::rank>::value;
  constexpr std::size_t last = detail::AxisIndex<Last, X::rank>::value;
  static_assert(first <= last, "dimguard: the first axis to flatten comes after the last; swap them");
  constexpr std::size_t count = first <= last ? last - first + 1 : 1;
  using Merged = decltype(detail::merged_axis<X, first>(std::make_index_sequence<count>{}));
  return detail::make_traced<detail::Spliced<X, first, count, Merged>>(
      detail::merge_axes(here, detail::handle_of(x), first, last));
}

/// Swaps two axes; the last two by default.
template <std::int64_t A = -2, std::int64_t B = -1, detail::AnyTraced X>
auto transpose(const X& x, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  return permuted(
      here, x,
      swapped<AxisIndex<A, X::rank>::value, AxisIndex<B, X::rank>::value>(std::make_index_sequence<X::rank>{}));
}

/// Puts the axes in this order.
template <std::int64_t... Order, detail::AnyTraced X>
auto permute(const X& x, const detail::Here& here = detail::Here::current()) {
  return detail::permuted(here, x, std::index_sequence<detail::AxisIndex<Order, X::rank>::value...>{});
}

/// Repeats the axes of size 1, and adds leading ones, to reach `sizes`.
template <class T, class... From, class... To>
auto expand(const Traced<T, From...>& x, const Sizes<To...>& sizes,
            const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<RankIs<Traced<T, From...>, 0, sizeof...(To)>,
                        Aligned<StretchedSize, T, Traced<T, From...>, Traced<T, To...>>, NotNegative<To>...>);
  static_assert(((number_of<To> >= 0) && ...), "dimguard: expand takes no negative size; give the axis's own size");
  return make_traced<Traced<T, To...>>(expand_to(here, handle_of(x), TraceAccess::sizes(sizes)));
}

/// Repeats the whole tensor along each axis so many times.
template <class T, class... Axes, class... Counts>
auto tile(const Traced<T, Axes...>& x, const Sizes<Counts...>& counts,
          const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<NotNegative<Counts>...>);
  if constexpr (RankIs<Traced<T, Axes...>, sizeof...(Counts)>::value) {
    return make_traced<Traced<T, std::conditional_t<is_one<Counts>, Axes, ProductOf<Axes, Counts>>...>>(
        repeat_by(here, handle_of(x), TraceAccess::sizes(counts)));
  } else {
    return x;
  }
}

/// Removes an axis of size 1. That fixes an AUTO one, with a warning.
template <std::int64_t Axis, detail::AnyTraced X>
auto squeeze(const X& x, const detail::Here& here = detail::Here::current()) {
  constexpr std::size_t axis = detail::AxisIndex<Axis, X::rank>::value;
  static_assert(sizeof(detail::Squeezable<detail::AxisAt<X, axis>>) > 0);
  return detail::make_traced<detail::Spliced<X, axis, 1>>(detail::drop_unit_axes(here, detail::handle_of(x), {axis}));
}

/// Removes all axes of size 1. Every axis must be `Static`, since the result's rank depends on each.
template <class T, class... Axes>
auto squeeze(const Traced<T, Axes...>& x, const detail::Here& here = detail::Here::current()) {
  static_assert((detail::is_numeric_axis<Axes> && ...),
                "dimguard: squeezing all axes would make the rank depend on sizes that are not static; name the axis "
                "as in squeeze<0>(x), or use with_squeezed");
  return detail::make_traced<typename detail::WithoutOnes<Traced<T>, Axes...>::type>(
      detail::drop_unit_axes(here, detail::handle_of(x), {}));
}

/// Adds an axis of size 1, which is `Axis` of the result.
template <std::int64_t Axis, detail::AnyTraced X>
auto unsqueeze(const X& x, const detail::Here& here = detail::Here::current()) {
  constexpr std::size_t axis = detail::AxisIndex<Axis, X::rank + 1>::value;
  return detail::make_traced<detail::Spliced<X, axis, 0, Static<1>>>(
      detail::add_unit_axis(here, detail::handle_of(x), axis));
}

/// The tensor whose element `(i, j, ...)` is number `offset + i * strides[0] + j * strides[1] + ...` of `x`, counted in
/// row-major order.
template <detail::AnyTraced X, class... Axes, class... Strides, detail::SizeLike Offset = Static<0>>
auto as_strided(const X& x, const Sizes<Axes...>& sizes, const Sizes<Strides...>& strides, const Offset& offset = {},
                const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<RankIs<Sizes<Strides...>, sizeof...(Axes)>>);
  return make_traced<Traced<typename X::element, FormulaOr<"max({0}, 0)", Axes, Axes>...>>(
      strided_view(here, handle_of(x), TraceAccess::sizes(sizes), TraceAccess::sizes(strides), any_size_of(offset)));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/layout.ipp"
#endif
