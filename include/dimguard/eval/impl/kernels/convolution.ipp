#pragma once

#include <algorithm>

#include "dimguard/eval/impl/kernels/families.hpp"
#include "dimguard/eval/impl/kernels/vector_math.hpp"
#include "dimguard/eval/impl/kernels/window.hpp"

namespace dimguard::detail::kernels {

/// Adds the convolution to `y`: a tile of the image's patches is laid out as a matrix, and multiplied by the weights.
template <class T>
void add_convolution(Context& c, const Window& window, Index groups, const Tensor& x, const Tensor& weights,
                     const Tensor& y) {
  const Index channels = weights.sizes()[1];
  const Index filters = weights.sizes()[0] / groups;
  const Index taps = product(window.kernel);
  const Index area = product(window.image);
  const Index places = product(window.places);
  const Index stride = window.strides.back();
  const bool pointwise = taps == 1 && window.places == window.image && product(window.strides) == 1;
  const Index tile = pointwise ? window.lines() : window.lines_per_tile(channels * taps);
  for (Index line = 0; line < window.lines(); line += tile) {
    const Index lines = std::min(tile, window.lines() - line);
    const Product shape{
        .rows = filters, .columns = lines * window.places.back(), .depth = channels * taps, .out_stride = places};
    // What no run writes is padding, and stays 0 for every image.
    const auto patches = Array<T>::zeros(c, {pointwise ? 0 : shape.depth, shape.columns});
    const std::vector<Window::Run> runs = window.runs(line, pointwise ? 0 : lines);
    for (Index block = 0; block < x.sizes()[0] * groups; ++block) {
      const T* images = elements<const T>(x) + block * channels * area;
      for (Index channel = 0; channel < channels; ++channel) {
        for (const Window::Run& run : runs) {
          const T* from = images + channel * area + run.image;
          T* to = patches.data + channel * taps * shape.columns + run.column;
          if (stride == 1) {
            std::copy_n(from, run.length, to);
          } else {
            for (Index i = 0; i < run.length; ++i) to[i] = from[i * stride];
          }
        }
      }
      multiply_add(shape, elements<const T>(weights) + block % groups * filters * shape.depth,
                   pointwise ? images : patches.data,
                   elements<T>(y) + block * filters * places + line * window.places.back());
    }
  }
}

/// Zeros, or the bias on each channel.
inline Tensor biased_output(Context& c, ElementType type, const Ints& sizes, const Tensor* bias) {
  if (bias == nullptr) return c.allocate(type, sizes);
  require_sizes(*bias, {sizes[1]}, "the bias");
  Ints strides(sizes.size());
  strides[1] = 1;
  return read_strided(c, convert(c, *bias, type), sizes, strides);
}

DIMGUARD_INLINE Tensor convolve(Context& c, const Tensor& x, const Tensor& weights, const Tensor* bias) {
  require_same_type(x, weights);
  Window window = window_of_weights(c, weights);
  window.slide_over(c, sublist(x.sizes(), 2), false);
  const Index groups = int_of(c, "group", 1);
  if (groups < 1 || x.sizes()[1] != checked_multiply(weights.sizes()[1], groups) || weights.sizes()[0] % groups != 0) {
    fail({"the weights ", weights.sizes(), " in ", groups, " groups don't suit the input ", x.sizes()});
  }
  Tensor y = biased_output(c, x.type(), joined({x.sizes()[0], weights.sizes()[0]}, window.places), bias);
  if (x.count() == 0 || y.count() == 0) return y;
  (x.type() == ElementType::Float ? add_convolution<float> : add_convolution<double>)(c, window, groups, x, weights, y);
  return y;
}

inline void run_conv(Context& c) {
  finish(c, 0, convolve(c, working_input(c, 0), working_input(c, 1), c.has_input(2) ? &c.input(2) : nullptr));
}

/// Adds, to each of the images, its matrix of a row for each tap and a column for each place.
template <class T>
void add_patches(const Window& window, const std::vector<Window::Run>& runs, const T* patches, Index patch_size,
                 T* images, Index count) {
  const Index area = product(window.image);
  const Index stride = window.strides.back();
  for (Index image = 0; image < count; ++image) {
    for (const Window::Run& run : runs) {
      for (Index i = 0; i < run.length; ++i)
        images[image * area + run.image + i * stride] += patches[image * patch_size + run.column + i];
    }
  }
}

/// `weights` is `[groups, filters * taps, channels]`.
template <class T>
void add_transposed_convolution(Context& c, const Window& window, const Tensor& x, const Tensor& weights,
                                const Tensor& y) {
  const Index groups = weights.sizes()[0];
  const Index filters = y.sizes()[1] / groups;
  const Index places = product(window.places);
  const Index tile = window.lines_per_tile(weights.sizes()[1]);
  for (Index line = 0; line < window.lines(); line += tile) {
    const Index lines = std::min(tile, window.lines() - line);
    const Product shape{.rows = weights.sizes()[1],
                        .columns = lines * window.places.back(),
                        .depth = weights.sizes()[2],
                        .b_stride = places};
    const auto patches = Array<T>::zeros(c, {shape.rows, shape.columns});
    const std::vector<Window::Run> runs = window.runs(line, lines);
    for (Index block = 0; block < x.sizes()[0] * groups; ++block) {
      std::fill_n(patches.data, patches.count(), T{0});
      multiply_add(shape, elements<const T>(weights) + block % groups * shape.rows * shape.depth,
                   elements<const T>(x) + block * shape.depth * places + line * window.places.back(), patches.data);
      add_patches(window, runs, patches.data, patches.count() / filters,
                  elements<T>(y) + block * filters * product(window.image), filters);
    }
  }
}

inline void run_conv_transpose(Context& c) {
  require_same_type(c.input(0), c.input(1));
  const Tensor x = working_input(c, 0);
  const Tensor weights = working_input(c, 1);
  Window window = window_of_weights(c, weights);
  window.spread_from(c, sublist(x.sizes(), 2));
  const Index groups = int_of(c, "group", 1);
  const Index channels = x.sizes()[1];
  if (groups < 1 || channels != weights.sizes()[0] || channels % groups != 0) {
    fail({"the weights ", weights.sizes(), " in ", groups, " groups don't suit the input ", x.sizes()});
  }
  const Ints sizes = joined({x.sizes()[0], checked_multiply(weights.sizes()[1], groups)}, window.image);
  const Tensor y = biased_output(c, x.type(), sizes, c.has_input(2) ? &c.input(2) : nullptr);
  if (x.count() > 0 && y.count() > 0) {
    const Tensor matrices =
        transpose_matrices(c, weights.reshaped({groups, channels / groups, product(weights.sizes(), 1)}));
    (x.type() == ElementType::Float ? add_transposed_convolution<float>
                                    : add_transposed_convolution<double>)(c, window, x, matrices, y);
  }
  finish(c, 0, y);
}

inline void run_col2im(Context& c) {
  const Reals x(c, c.input(0));
  require_rank(x.tensor, 3, "the input");
  const Ints image = integers(c, 1);
  for (const Index size : image) require(size >= 0 && size <= INT32_MAX, "a size of the image is out of range");
  Window window(c, integers(c, 2));
  window.slide_over(c, image, false);
  const Index taps = product(window.kernel);
  const Ints& sizes = x.tensor.sizes();
  require(sizes[1] % taps == 0 && sizes[2] == product(window.places), "the input does not suit the blocks");
  const Reals y = Reals::zeros(c, joined({sizes[0], sizes[1] / taps}, image));
  if (y.count() > 0)
    add_patches(window, window.runs(0, window.lines()), x.data, taps * sizes[2], y.data, sizes[0] * sizes[1] / taps);
  finish(c, 0, y.tensor);
}

inline void run_causal_conv(Context& c) {
  const Tensor x = working_input(c, 0);
  require_rank(x, 3, "the input");
  const Index taps = size_of(c.input(1), -1);
  const Ints& sizes = x.sizes();
  require_sizes(c.input(1), {sizes[1], 1, std::max<Index>(taps, 1)}, "the weights");
  const Ints state_sizes{sizes[0], sizes[1], taps - 1};
  const Tensor past = c.has_input(3) ? working_input(c, 3) : c.allocate(x.type(), state_sizes);
  require_sizes(past, state_sizes, "the past state");
  const Tensor padded = concatenate(c, past, x, 2);
  const Tensor weights = working_input(c, 1).reshaped({sizes[1], taps});
  Tensor y = biased_output(c, x.type(), sizes, c.has_input(2) ? &c.input(2) : nullptr);
  for (Index tap = 0; y.count() > 0 && tap < taps; ++tap) {
    y = combine(c, op::Add, y,
                combine(c, op::Mul, slice_axis(c, padded, 2, tap, sizes[2]), slice_axis(c, weights, 1, tap, 1)));
  }
  finish(c, 0, choice_of(c, "activation", {"none", "silu", "swish"}) == 0 ? y : apply(c, {op::Swish}, y));
  finish(c, 1, slice_axis(c, padded, 2, sizes[2], taps - 1));
}

DIMGUARD_INLINE void add_convolution_kernels(Kernels& table) {
  add_all(table, {{op::CausalConvWithState, run_causal_conv},
                  {op::Col2Im, run_col2im},
                  {op::Conv, run_conv},
                  {op::ConvTranspose, run_conv_transpose}});
}

}  // namespace dimguard::detail::kernels
