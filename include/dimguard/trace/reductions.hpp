// Traced operations along axes.
#pragma once

#include "dimguard/trace/traced.hpp"

namespace dimguard {
namespace detail {

template <bool Drops>
struct ReducedAxes {};

/// `op` is a Reduce operator, ArgMax or ArgMin; or And or Or, for `all` and `any`.
DIMGUARD_INLINE Handle reduce_over(const Here& here, Op op, const Handle& x, Ints axes, bool keeps);
DIMGUARD_INLINE Handle running_sum(const Here& here, const Handle& x, std::size_t axis);

template <class T, class X, bool Drops, std::size_t... Reduced>
struct Reduction {
  static constexpr bool is_reduced(std::size_t axis) { return sizeof...(Reduced) == 0 || ((axis == Reduced) || ...); }

  static constexpr std::size_t count_reduced() {
    std::size_t count = 0;
    for (std::size_t axis = 0; axis < X::rank; ++axis) count += is_reduced(axis) ? 1U : 0U;
    return count;
  }

  static_assert(count_reduced() >= sizeof...(Reduced) || X::rank == 0,
                "dimguard: an axis is listed twice; list it once");

  static constexpr bool keeps = !Drops && sizeof...(Reduced) > 0;

  /// The axis that result `index` comes from; the rank for one that has become 1.
  static constexpr std::size_t source(std::size_t index) {
    if (keeps) return is_reduced(index) ? X::rank : index;
    std::size_t axis = 0;
    for (; is_reduced(axis) || index > 0; ++axis) index -= is_reduced(axis) ? 0U : 1U;
    return axis;
  }

  template <std::size_t... Index>
  static Traced<T, AxisAt<X, source(Index)>...> result(std::index_sequence<Index...>);

  static auto apply(const Here& here, Op op, const X& x) {
    using Result = decltype(result(std::make_index_sequence<X::rank - (keeps ? 0 : count_reduced())>{}));
    return make_traced<Result>(reduce_over(here, op, handle_of(x), {static_cast<std::int64_t>(Reduced)...}, keeps));
  }
};

}  // namespace detail

/// Makes a reduction leave out the axes that it reduces: `sum<0>(x, drop)`.
inline constexpr detail::ReducedAxes<true> drop{};

#define DIMGUARD_REDUCTION(name, code, Elements)                                                                 \
  template <std::int64_t... Axes, detail::AnyTraced X, bool Drops = false>                                       \
  auto name(const X& x, detail::ReducedAxes<Drops> = {}, const detail::Here& here = detail::Here::current()) {   \
    using T = typename X::element;                                                                               \
    static_assert(detail::checked<detail::Elements<T>>);                                                         \
    return detail::Reduction<T, X, Drops, detail::AxisIndex<Axes, X::rank>::value...>::apply(here, op::code, x); \
  }

/// @{
/// Reductions over `Axes`, which stay with size 1 so that the result broadcasts against `x`, unless `drop` is given.
/// Without axes they reduce everything to a scalar.
DIMGUARD_REDUCTION(sum, ReduceSum, NumericElement)
DIMGUARD_REDUCTION(mean, ReduceMean, FloatingElement)
DIMGUARD_REDUCTION(prod, ReduceProd, NumericElement)
DIMGUARD_REDUCTION(amax, ReduceMax, NumericElement)
DIMGUARD_REDUCTION(amin, ReduceMin, NumericElement)
DIMGUARD_REDUCTION(l2_norm, ReduceL2, FloatingElement)
DIMGUARD_REDUCTION(any, Or, BooleanElement)
DIMGUARD_REDUCTION(all, And, BooleanElement)
/// @}

#undef DIMGUARD_REDUCTION

/// The position of the first largest element along `Axis`.
template <std::int64_t Axis, detail::AnyTraced X, bool Drops = false>
auto argmax(const X& x, detail::ReducedAxes<Drops> = {}, const detail::Here& here = detail::Here::current()) {
  static_assert(detail::checked<detail::NumericElement<typename X::element>>);
  return detail::Reduction<std::int64_t, X, Drops, detail::AxisIndex<Axis, X::rank>::value>::apply(here, op::ArgMax, x);
}

/// The position of the first smallest element along `Axis`.
template <std::int64_t Axis, detail::AnyTraced X, bool Drops = false>
auto argmin(const X& x, detail::ReducedAxes<Drops> = {}, const detail::Here& here = detail::Here::current()) {
  static_assert(detail::checked<detail::NumericElement<typename X::element>>);
  return detail::Reduction<std::int64_t, X, Drops, detail::AxisIndex<Axis, X::rank>::value>::apply(here, op::ArgMin, x);
}

/// The running sums along `Axis`.
template <std::int64_t Axis, detail::AnyTraced X>
auto cumsum(const X& x, const detail::Here& here = detail::Here::current()) {
  static_assert(detail::checked<detail::NumericElement<typename X::element>>);
  return detail::make_traced<X>(
      detail::running_sum(here, detail::handle_of(x), detail::AxisIndex<Axis, X::rank>::value));
}

/// `exp(x)`, scaled to sum to 1 along `Axis`.
template <std::int64_t Axis = -1, detail::AnyTraced X>
auto softmax(const X& x, const detail::Here& here = detail::Here::current()) {
  static_assert(detail::checked<detail::FloatingElement<typename X::element>>);
  constexpr std::size_t axis = detail::AxisIndex<Axis, X::rank>::value;
  return detail::make_traced<X>(detail::apply_op(here, op::Softmax, {detail::handle_of(x)}, {{"axis", axis}}));
}

/// The logarithm of `softmax`.
template <std::int64_t Axis = -1, detail::AnyTraced X>
auto log_softmax(const X& x, const detail::Here& here = detail::Here::current()) {
  static_assert(detail::checked<detail::FloatingElement<typename X::element>>);
  constexpr std::size_t axis = detail::AxisIndex<Axis, X::rank>::value;
  return detail::make_traced<X>(detail::apply_op(here, op::LogSoftmax, {detail::handle_of(x)}, {{"axis", axis}}));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/reductions.ipp"
#endif
