// Traced operations that read or write parts of a tensor. Writing gives a new tensor, and leaves the old one as it is.
#pragma once

#include "dimguard/trace/traced.hpp"

namespace dimguard {

/// As the stop of a slice: the end of the axis.
inline constexpr Static<detail::no_bound> to_end{};

/// The order that `sort` gives.
enum class SortOrder : std::uint8_t {
  Ascending,   ///< The smallest first.
  Descending,  ///< The largest first.
};

namespace detail {

DIMGUARD_INLINE Handle slice_of(const Here& here, const Handle& x, std::size_t axis, const AnySizes& start_stop_step);
DIMGUARD_INLINE Handle reversed(const Here& here, const Handle& x, std::size_t axis);
DIMGUARD_INLINE Handle rolled(const Here& here, const Handle& x, std::size_t axis, const AnySize& shift);
/// `positions` is a scalar or a vector, and `values` broadcasts to what gathering them would give.
DIMGUARD_INLINE Handle with_positions(const Here& here, const Handle& x, std::size_t axis, const Handle& positions,
                                      const Handle& values);
DIMGUARD_INLINE Handle with_slice(const Here& here, const Handle& x, std::size_t axis, const AnySizes& start_stop_step,
                                  const Handle& values);
DIMGUARD_INLINE Handle with_masked(const Here& here, const Handle& x, const Handle& mask, const Handle& values);
DIMGUARD_INLINE Handle selected(const Here& here, const Handle& x, const Handle& mask);
DIMGUARD_INLINE Handle nonzero_of(const Here& here, const Handle& x);
DIMGUARD_INLINE Handles largest(const Here& here, const Handle& x, std::size_t axis, const AnySize& count);
DIMGUARD_INLINE Handles sorted_along(const Here& here, const Handle& x, std::size_t axis, SortOrder order);
/// `indices` is a vector, or has the rank of `x`.
DIMGUARD_INLINE Handle with_added(const Here& here, const Handle& x, std::size_t axis, const Handle& indices,
                                  const Handle& values);
DIMGUARD_INLINE Handle one_hot_of(const Here& here, const Handle& indices, const AnySize& classes, ElementType type);
DIMGUARD_INLINE Handle triangle(const Here& here, const Handle& x, const AnySize& diagonal, bool upper);

constexpr std::int64_t slice_count(std::int64_t size, std::int64_t start, std::int64_t stop, std::int64_t step) {
  const auto place = [size](std::int64_t bound) {
    return bound < -size ? 0 : bound < 0 ? bound + size : bound < size ? bound : size;
  };
  return place(stop) <= place(start) || step < 1 ? 0 : ((place(stop) - place(start) - 1) / step) + 1;
}

template <class Axis, class Start, class Stop, class Step>
struct SlicedSize {
  static_assert(number_of<Step> >= 1, "dimguard: a slice's step must be positive; reverse the axis with flip");
  // A start past the end, or a stop before the beginning, needs no clamping: the count is 0 either way.
  // The last operand says that the stop is `to_end`.
  using type = SizeFrom<
      "max(0, -((select({1} >= 0, {1}, max({1} + {0}, 0)) - "
      "select({4}, {0}, select({2} >= 0, min({2}, {0}), {2} + {0}))) // {3}))",
      slice_count(number_of<Axis>, number_of<Start>, number_of<Stop>, number_of<Step>), Axis, Start, Stop, Step,
      Static<(number_of<Stop> == no_bound ? 1 : 0)>>;
};

template <class X, std::size_t Axis, class Start, class Stop, class Step>
using Sliced = WithAxis<X, Axis, typename SlicedSize<AxisAt<X, Axis>, AxisOf<Start>, AxisOf<Stop>, AxisOf<Step>>::type>;

template <class Axis, class Index>
struct StaticIndexWithin {
  static_assert(!is_numeric_axis<Axis> || !is_numeric_axis<Index> ||
                    (number_of<Index> >= -number_of<Axis> && number_of<Index> < number_of<Axis>),
                "dimguard: this index is out of range for the static size; count from 0, or from -1 at the back");
};

/// An index from the front needs one element more than it says, and one from the back as many.
template <class Axis, class Index,
          bool FromBack = (number_of<Index> < 0) || verdict<Relation::AtMost, Index, Static<-1>> == Verdict::Holds>
using IndexWithin = std::conditional_t<
    HaveFormulas<Axis, Index>,
    MustNotExceed<SizeFrom<"select({1}, -{0}, {0} + 1)", (FromBack ? -number_of<Index> : number_of<Index> + 1), Index,
                           Static<FromBack ? 1 : 0>>,
                  Axis>,
    StaticIndexWithin<Axis, Index>>;

/// Two numbers show no formula, so a tensor that has one elsewhere asks for this check.
template <class Count, class Axis>
struct CountWithin {
  static constexpr bool fits = !is_numeric_axis<Count> || !is_numeric_axis<Axis> ||
                               (0 <= number_of<Count> && number_of<Count> <= number_of<Axis>);
  static_assert(fits, "dimguard: the count is negative or exceeds the static size of the axis; ask for fewer elements");
};

template <class X, class Mask, std::size_t... Index>
Spliced<X, 0, Mask::rank, Computed<Hint::Dynamic>> masked_rows(std::index_sequence<Index...> /*axes*/) {
  static_assert(checked<RankIs<Mask, 1, X::rank>, SameSize<AxisAt<X, Index>, AxisAt<Mask, Index>>...>);
  return {};
}

}  // namespace detail

/// The elements from `start` up to `stop` along `Axis`. As in Python, a negative bound counts from the back, and bounds
/// are clamped to the axis.
template <std::int64_t Axis, detail::AnyTraced X, detail::SizeLike Start,
          detail::SizeLike Stop = Static<detail::no_bound>, detail::SizeLike Step = Static<1>>
auto slice(const X& x, const Start& start, const Stop& stop = {}, const Step& step = {},
           const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  return make_traced<Sliced<X, axis, Start, Stop, Step>>(
      slice_of(here, handle_of(x), axis, {any_size_of(start), any_size_of(stop), any_size_of(step)}));
}

/// The part at one position of `Axis`, without that axis. A negative index counts from the back.
template <std::int64_t Axis, detail::AnyTraced X, detail::SizeLike Index>
auto at(const X& x, const Index& index, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  static_assert(checked<IndexWithin<AxisAt<X, axis>, AxisOf<Index>>>);
  return make_traced<Spliced<X, axis, 1>>(
      apply_op(here, op::Gather, {handle_of(x), operand_of<std::int64_t>(index, here)}, {{"axis", axis}}));
}

/// The parts at `indices` along `Axis`, which the axes of `indices` replace.
template <std::int64_t Axis, detail::AnyTraced X, class I, class... Axes>
auto gather(const X& x, const Traced<I, Axes...>& indices, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  static_assert(checked<IndexElement<I>>);
  return make_traced<Spliced<X, axis, 1, Axes...>>(
      apply_op(here, op::Gather, {handle_of(x), handle_of(indices)}, {{"axis", axis}}));
}

/// For each element of `indices`, that of `x` at the same place but with that index along `Axis`.
template <std::int64_t Axis, detail::AnyTraced X, class I, class... Axes>
auto take_along(const X& x, const Traced<I, Axes...>& indices, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  static_assert(checked<IndexElement<I>, RankIs<Traced<I, Axes...>, X::rank>>);
  return make_traced<Traced<typename X::element, Axes...>>(
      apply_op(here, op::GatherElements, {handle_of(x), handle_of(indices)}, {{"axis", axis}}));
}

/// Python's `x[mask]`: the parts of `x` where a mask over its leading axes is true, along one axis.
template <detail::AnyTraced X, detail::AnyTraced Mask>
auto masked_select(const X& x, const Mask& mask, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<BooleanElement<typename Mask::element>>);
  auto result = masked_rows<X, Mask>(std::make_index_sequence<Mask::rank>{});
  TraceAccess::handle(result) = selected(here, handle_of(x), handle_of(mask));
  return result;
}

/// The positions of the elements that are not zero, one in each row.
template <detail::AnyTraced X>
auto nonzero(const X& x, const detail::Here& here = detail::Here::current()) {
  static_assert(detail::checked<detail::RankIs<X, 1, detail::any_rank>>);
  return detail::make_traced<Traced<std::int64_t, Computed<Hint::Dynamic>, Static<X::rank>>>(
      detail::nonzero_of(here, detail::handle_of(x)));
}

/// The `count` largest elements along `Axis` in descending order, and their positions.
template <std::int64_t Axis = -1, class T, class... Axes, detail::SizeLike Count>
auto topk(const Traced<T, Axes...>& x, const Count& count, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, sizeof...(Axes)>::value;
  using Along = Nth<axis, Axes...>;
  static_assert(checked<NumericElement<T>, NotNegative<AxisOf<Count>>, MustNotExceed<AxisOf<Count>, Along>>);
  if constexpr (shows_formula<Traced<T, Axes...>>) static_assert(sizeof(CountWithin<AxisOf<Count>, Along>) > 0);
  const Handles both = largest(here, handle_of(x), axis, any_size_of(count));
  return std::pair(make_traced<WithAxis<Traced<T, Axes...>, axis, AxisOf<Count>>>(both[0]),
                   make_traced<WithAxis<Traced<std::int64_t, Axes...>, axis, AxisOf<Count>>>(both[1]));
}

/// The elements in order along `Axis`, and the positions that they had. Equal ones keep their order.
template <std::int64_t Axis = -1, class T, class... Axes>
auto sort(const Traced<T, Axes...>& x, SortOrder order = SortOrder::Ascending,
          const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<NumericElement<T>>);
  const Handles both = sorted_along(here, handle_of(x), AxisIndex<Axis, sizeof...(Axes)>::value, order);
  return std::pair(make_traced<Traced<T, Axes...>>(both[0]), make_traced<Traced<std::int64_t, Axes...>>(both[1]));
}

/// Adds a last axis of `classes` elements, which are 1 at the index and else 0. An index that is negative or too large
/// gives only zeros.
template <class T = std::int64_t, class I, class... Axes, detail::SizeLike Classes>
auto one_hot(const Traced<I, Axes...>& indices, const Classes& classes,
             const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<IndexElement<I>>);
  return make_traced<Traced<T, Axes..., CountUpTo<AxisOf<Classes>>>>(
      one_hot_of(here, handle_of(indices), any_size_of(classes), element_type_of<T>));
}

/// `Axis` in reverse order.
template <std::int64_t Axis, detail::AnyTraced X>
auto flip(const X& x, const detail::Here& here = detail::Here::current()) {
  return detail::make_traced<X>(detail::reversed(here, detail::handle_of(x), detail::AxisIndex<Axis, X::rank>::value));
}

/// Moves the elements `shift` places along `Axis`; those that leave at one end come in at the other.
template <std::int64_t Axis, detail::AnyTraced X, detail::SizeLike Shift>
auto roll(const X& x, const Shift& shift, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  return make_traced<X>(rolled(here, handle_of(x), AxisIndex<Axis, X::rank>::value, any_size_of(shift)));
}

/// Zeros above a diagonal of the last two axes.
template <detail::AnyTraced X, detail::SizeLike Diagonal = Static<0>>
auto tril(const X& x, const Diagonal& diagonal = {}, const detail::Here& here = detail::Here::current()) {
  static_assert(detail::checked<detail::RankIs<X, 2, detail::any_rank>>);
  return detail::make_traced<X>(detail::triangle(here, detail::handle_of(x), detail::any_size_of(diagonal), false));
}

/// Zeros below a diagonal of the last two axes.
template <detail::AnyTraced X, detail::SizeLike Diagonal = Static<0>>
auto triu(const X& x, const Diagonal& diagonal = {}, const detail::Here& here = detail::Here::current()) {
  static_assert(detail::checked<detail::RankIs<X, 2, detail::any_rank>>);
  return detail::make_traced<X>(detail::triangle(here, detail::handle_of(x), detail::any_size_of(diagonal), true));
}

/// `x` with `values` in place of `slice<Axis>(x, start, stop, step)`. They are a scalar, or broadcast to that slice.
template <std::int64_t Axis, detail::AnyTraced X, detail::SizeLike Start, detail::SizeLike Stop, detail::TensorLike V,
          detail::SizeLike Step = Static<1>>
auto assign_slice(const X& x, const Start& start, const Stop& stop, const V& values, const Step& step = {},
                  const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  const Update<Sliced<X, axis, Start, Stop, Step>> written(values, here);
  return make_traced<X>(
      with_slice(here, handle_of(x), axis, {any_size_of(start), any_size_of(stop), any_size_of(step)}, written.handle));
}

/// `x` with `values` in place of `at<Axis>(x, index)`.
template <std::int64_t Axis, detail::AnyTraced X, detail::SizeLike Index, detail::TensorLike V>
auto assign_at(const X& x, const Index& index, const V& values, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  static_assert(checked<IndexWithin<AxisAt<X, axis>, AxisOf<Index>>>);
  const Update<Spliced<X, axis, 1>> written(values, here);
  return make_traced<X>(
      with_positions(here, handle_of(x), axis, operand_of<std::int64_t>(index, here), written.handle));
}

/// `x` with `values` in place of `gather<Axis>(x, indices)`. No index may be there twice.
template <std::int64_t Axis, detail::AnyTraced X, class I, class Count, detail::TensorLike V>
auto assign_at(const X& x, const Traced<I, Count>& indices, const V& values,
               const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  static_assert(checked<IndexElement<I>>);
  const Update<WithAxis<X, axis, Count>> written(values, here);
  return make_traced<X>(with_positions(here, handle_of(x), axis, handle_of(indices), written.handle));
}

/// `x` with `values` added to `take_along<Axis>(x, indices)`, or to `gather<Axis>(x, indices)` if `indices` is a
/// vector. They broadcast to that. An index may be there many times, and each adds.
template <std::int64_t Axis, detail::AnyTraced X, class I, class... Axes, detail::TensorLike V>
auto scatter_add(const X& x, const Traced<I, Axes...>& indices, const V& values,
                 const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  using Part =
      std::conditional_t<sizeof...(Axes) == 1, Spliced<X, axis, 1, Axes...>, Traced<typename X::element, Axes...>>;
  static_assert(checked<NumericElement<typename X::element>, IndexElement<I>, RankIs<Part, X::rank>>);
  const Update<Part> added(values, here);
  return make_traced<X>(with_added(here, handle_of(x), axis, handle_of(indices), added.handle));
}

/// `x` with `values` where `mask` is true. Both broadcast to `x`.
template <class T, class... Axes, detail::AnyTraced Mask, detail::TensorLike V>
auto assign_mask(const Traced<T, Axes...>& x, const Mask& mask, const V& values,
                 const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  const Update<Traced<bool, Axes...>> chosen(mask, here);
  const Update<Traced<T, Axes...>> written(values, here);
  return make_traced<Traced<T, Axes...>>(with_masked(here, handle_of(x), chosen.handle, written.handle));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/indexing.ipp"
#endif
