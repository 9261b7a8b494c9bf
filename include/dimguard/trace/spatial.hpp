// Traced operations on signals, images and volumes. The axes are batch, channel, and one to three spatial ones.
#pragma once

#include "dimguard/trace/layers.hpp"

namespace dimguard {

/// One number for all spatial axes, or one for each.
struct PerAxis {
  /// The same for all axes.
  constexpr PerAxis(std::int64_t every) : numbers{every, every, every} {}
  /// For two or three axes.
  constexpr PerAxis(std::int64_t first, std::int64_t second, std::int64_t third = 1) : numbers{first, second, third} {}

  std::int64_t numbers[3];  ///< By axis; those past the last are ignored.
};

/// How a convolution or pooling moves over its input, as in `conv<Window{.stride = 2, .padding = 1}>(x, weight)`.
struct Window {
  PerAxis size = 0;            ///< For pooling. A convolution has the size of its weight.
  PerAxis stride = 0;          ///< If 0: 1 for a convolution, and `size` for pooling.
  PerAxis padding = 0;         ///< On both sides.
  PerAxis dilation = 1;        ///< The distance between the window's elements.
  std::int64_t groups = 1;     ///< For a convolution.
  PerAxis output_padding = 0;  ///< For `conv_transpose`: more elements at the end. Less than the stride.
};

/// How `interpolate` finds the values between elements.
enum class Interpolation : std::uint8_t {
  Nearest,       ///< PyTorch's "nearest": the element at or before.
  Linear,        ///< Elements are cells, whose centres are the sample points.
  AlignCorners,  ///< Linear, with the first and last elements kept in place.
};

namespace detail {

/// `operands` are the input, then for a convolution the weight and any bias.
DIMGUARD_INLINE Handle windowed(const Here& here, Op op, Handles operands, const Window& window);
DIMGUARD_INLINE Handle resampled(const Here& here, const Handle& x, const AnySizes& sizes, Interpolation mode);

constexpr std::int64_t stride_of(const Window& window, std::size_t axis) {
  const std::int64_t stated = window.stride.numbers[axis];
  return stated != 0 ? stated : window.size.numbers[axis] != 0 ? window.size.numbers[axis] : 1;
}

/// A convolution needs `Least` = 1 position of its window, and pooling none.
template <Window Moves, std::size_t Index, class Axis, class Kernel, std::int64_t Least>
struct WindowedSize {
  static constexpr std::size_t index = Index < 3 ? Index : 2;
  static constexpr std::int64_t growth =
      (2 * Moves.padding.numbers[index]) - (Moves.dilation.numbers[index] * (number_of<Kernel> - 1));
  static constexpr bool window_fits =
      !is_numeric_axis<Axis> || !is_numeric_axis<Kernel> || number_of<Axis> + growth >= 1;
  static_assert(window_fits, "dimguard: the window is larger than this static size; pad more, or use a smaller one");
  static_assert(Moves.output_padding.numbers[index] == 0, "dimguard: only conv_transpose takes .output_padding");
  static constexpr bool keeps = is_numeric_axis<Kernel> && growth == 0 && stride_of(Moves, index) == 1;
  using Positions = SizeFrom<"({0} + {2} - {3} * ({1} - 1) - 1) // {4} + 1",
                             ((number_of<Axis> + growth - 1) / stride_of(Moves, index)) + 1, Axis, Kernel,
                             Static<2 * Moves.padding.numbers[index]>, Static<Moves.dilation.numbers[index]>,
                             Static<stride_of(Moves, index)>>;
  static_assert(sizeof(MustNotExceed<Static<Least>, Positions>) > 0);
  using type = std::conditional_t<keeps, Axis, Positions>;
};

template <Window Moves, class X, class W, class = std::make_index_sequence<larger(X::rank, 2) - 2>>
struct Convolved;

template <Window Moves, class X, class W, std::size_t... Index>
struct Convolved<Moves, X, W, std::index_sequence<Index...>> {
  static_assert(Moves.size.numbers[0] == 0, "dimguard: a convolution has the size of its weight; leave out .size");
  static_assert(checked<FloatingOperands<X, W>, RankIs<X, 3, 5>, RankIs<W, X::rank>,
                        SameSize<AxisAt<X, 1>, ProductOf<AxisAt<W, 1>, Static<Moves.groups>>>>);
  using type = Traced<typename X::element, AxisAt<X, 0>, AxisAt<W, 0>,
                      typename WindowedSize<Moves, Index, AxisAt<X, Index + 2>, AxisAt<W, Index + 2>, 1>::type...>;
};

template <Window Moves, std::size_t Index, class Axis, class Kernel>
struct SpreadSize {
  static constexpr std::size_t index = Index < 3 ? Index : 2;
  static constexpr std::int64_t stride = stride_of(Moves, index);
  static constexpr std::int64_t dilation = Moves.dilation.numbers[index];
  static constexpr std::int64_t extra = Moves.output_padding.numbers[index];
  static_assert(0 <= extra && extra < stride,
                "dimguard: .output_padding must be less than the stride, and not negative");
  static constexpr std::int64_t offset = extra + 1 - stride - dilation - (2 * Moves.padding.numbers[index]);
  using type = SumOf<Times<Axis, Static<stride>>, Times<Kernel, Static<dilation>>, Static<offset>>;
  static_assert(number_of<type> >= 0, "dimguard: the padding is larger than this static size; pad less");
  static_assert(sizeof(NotNegative<type>) > 0);
};

template <Window Moves, class X, class W, class = std::make_index_sequence<larger(X::rank, 2) - 2>>
struct Spread;

template <Window Moves, class X, class W, std::size_t... Index>
struct Spread<Moves, X, W, std::index_sequence<Index...>> {
  static_assert(Moves.size.numbers[0] == 0, "dimguard: a convolution has the size of its weight; leave out .size");
  static_assert(
      checked<FloatingOperands<X, W>, RankIs<X, 3, 5>, RankIs<W, X::rank>, SameSize<AxisAt<X, 1>, AxisAt<W, 0>>>);
  using Channels = Times<AxisAt<W, 1>, Static<Moves.groups>>;
  using type = Traced<typename X::element, AxisAt<X, 0>, Channels,
                      typename SpreadSize<Moves, Index, AxisAt<X, Index + 2>, AxisAt<W, Index + 2>>::type...>;
};

template <Window Moves, class X, std::size_t... Index>
auto pooled(const Here& here, Op op, const X& x, std::index_sequence<Index...> /*spatial*/) {
  static_assert(Moves.size.numbers[0] > 0, "dimguard: pooling needs the size of its window, as in Window{.size = 2}");
  static_assert(checked<FloatingElement<typename X::element>, RankIs<X, 3, 5>>);
  return make_traced<Traced<
      typename X::element, AxisAt<X, 0>, AxisAt<X, 1>,
      typename WindowedSize<Moves, Index, AxisAt<X, Index + 2>, Static<Moves.size.numbers[Index % 3]>, 0>::type...>>(
      windowed(here, op, {handle_of(x)}, Moves));
}

}  // namespace detail

/// A convolution. The axes of `weight` are output channels, input channels of one group, and the window.
template <Window Moves = Window{}, detail::AnyTraced X, detail::AnyTraced W>
auto conv(const X& x, const W& weight, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  return make_traced<typename Convolved<Moves, X, W>::type>(
      windowed(here, op::Conv, {handle_of(x), handle_of(weight)}, Moves));
}

/// Likewise, plus `bias`.
template <Window Moves = Window{}, detail::AnyTraced X, detail::AnyTraced W, detail::AnyTraced B>
auto conv(const X& x, const W& weight, const B& bias, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<FloatingOperands<X, B>, OnePerChannel<B, AxisAt<W, 0>>>);
  return make_traced<typename Convolved<Moves, X, W>::type>(
      windowed(here, op::Conv, {handle_of(x), handle_of(weight), handle_of(bias)}, Moves));
}

/// A transposed convolution. The axes of `weight` are input channels, output channels of one group, and the window.
template <Window Moves = Window{}, detail::AnyTraced X, detail::AnyTraced W>
auto conv_transpose(const X& x, const W& weight, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  return make_traced<typename Spread<Moves, X, W>::type>(
      windowed(here, op::ConvTranspose, {handle_of(x), handle_of(weight)}, Moves));
}

/// Likewise, plus `bias`.
template <Window Moves = Window{}, detail::AnyTraced X, detail::AnyTraced W, detail::AnyTraced B>
auto conv_transpose(const X& x, const W& weight, const B& bias, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<FloatingOperands<X, B>, OnePerChannel<B, typename Spread<Moves, X, W>::Channels>>);
  return make_traced<typename Spread<Moves, X, W>::type>(
      windowed(here, op::ConvTranspose, {handle_of(x), handle_of(weight), handle_of(bias)}, Moves));
}

/// The largest element of each window.
template <Window Moves, detail::AnyTraced X>
auto max_pool(const X& x, const detail::Here& here = detail::Here::current()) {
  return detail::pooled<Moves>(here, op::MaxPool, x, std::make_index_sequence<detail::larger(X::rank, 2) - 2>{});
}

/// The mean of each window. Padding counts as zeros.
template <Window Moves, detail::AnyTraced X>
auto avg_pool(const X& x, const detail::Here& here = detail::Here::current()) {
  return detail::pooled<Moves>(here, op::AveragePool, x, std::make_index_sequence<detail::larger(X::rank, 2) - 2>{});
}

/// Resamples the last axes to `sizes`, as in `interpolate(x, shape(2 * x.size<2>(), 2 * x.size<3>()))`.
template <detail::AnyTraced X, class... Axes>
auto interpolate(const X& x, const Sizes<Axes...>& sizes, Interpolation mode = Interpolation::Nearest,
                 const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t count = sizeof...(Axes);
  static_assert(checked<FloatingElement<typename X::element>, RankIs<X, count, any_rank>, NotNegative<Axes>...>);
  return make_traced<Spliced<X, larger(X::rank, count) - count, count, Axes...>>(
      resampled(here, handle_of(x), TraceAccess::sizes(sizes), mode));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/spatial.ipp"
#endif
