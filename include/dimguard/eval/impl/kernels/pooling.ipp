#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/kernels/families.hpp"
#include "dimguard/eval/impl/kernels/window.hpp"

namespace dimguard::detail::kernels {

/// The image's elements under a window at one place. Padding is never walked, however wide it is.
struct Coverage {
  Ints offsets;
  Ints spare;
  double padded_taps = 1;  ///< those inside the image or its stated padding

  void move_to(const Window& window, const Ints& place) {
    offsets.assign(1, 0);
    padded_taps = 1;
    for (std::size_t i = 0; i < place.size(); ++i) {
      const Index start = place[i] * window.strides[i] - window.before[i];
      const auto taps_before = [&](Index edge) {
        return std::clamp<Index>(ceil_divide(edge - start, window.dilations[i]), 0, window.kernel[i]);
      };
      padded_taps *= static_cast<double>(taps_before(window.image[i] + window.after[i]));
      const Index first = taps_before(0);
      const Index last = taps_before(window.image[i]);
      spare.clear();
      for (const Index outer : offsets) {
        for (Index tap = first; tap < last; ++tap)
          spare.push_back(outer * window.image[i] + start + tap * window.dilations[i]);
      }
      offsets.swap(spare);
    }
  }
};

inline Index column_major_offset(Index offset, const Ints& sizes) {
  Index result = 0;
  for (std::size_t i = sizes.size(); i-- > 0; offset /= sizes[i]) result = result * sizes[i] + offset % sizes[i];
  return result;
}

inline void run_pool(Context& c) {
  const Op op = c.node().op();
  const Reals x(c, c.input(0));
  const Ints& sizes = x.tensor.sizes();
  Window window(c, ints_of(c, "kernel_shape"));
  window.slide_over(c, sublist(sizes, 2), true);
  const Reals y = Reals::zeros(c, joined({sizes[0], sizes[1]}, window.places));
  const Indices found = Indices::zeros(c, wants(c, 1) ? y.tensor.sizes() : Ints{0});
  const bool counts_padding = flag_of(c, "count_include_pad");
  const bool column_major = flag_of(c, "storage_order");
  const auto p = static_cast<double>(int_of(c, "p", 2));
  const Index area = product(window.image);
  const Index places = y.count() == 0 ? 0 : product(window.places);
  require(y.count() == 0 || area > 0, "the image is empty");
  Ints place(window.places.size());
  Coverage covered;
  for (Index at = 0; at < places; ++at, advance(place, window.places)) {
    covered.move_to(window, place);
    // ONNX does not say what the maximum or the mean of no elements is.
    if (covered.offsets.empty() && op != op::LpPool && !counts_padding)
      unsupported({"a window that covers only padding"});
    for (Index image = 0; image < sizes[0] * sizes[1]; ++image) {
      const double* in = x.data + image * area;
      double& out = y[image * places + at];
      if (op == op::MaxPool) {
        require(!covered.offsets.empty(), "a window covers only padding");
        Index best = covered.offsets[0];
        for (const Index offset : covered.offsets) best = in[offset] > in[best] || std::isnan(in[best]) ? offset : best;
        out = in[best];
        if (found.count() > 0)
          found[image * places + at] = image * area + (column_major ? column_major_offset(best, window.image) : best);
      } else if (op == op::LpPool) {
        for (const Index offset : covered.offsets) out += std::pow(std::fabs(in[offset]), p);
        out = std::pow(out, 1 / p);
      } else {
        for (const Index offset : covered.offsets) out += in[offset];
        out /= counts_padding ? covered.padded_taps : static_cast<double>(covered.offsets.size());
      }
    }
  }
  finish(c, 0, y.tensor);
  c.set_output(1, found.tensor);
}

inline void run_global_pool(Context& c) {
  const Tensor x = working_input(c, 0);
  require(x.rank() >= 2, "the input must have a batch and a channel axis");
  const Ints axes = sublist(all_axes(x.rank()), 2);
  const Op op = c.node().op();
  if (op != op::GlobalLpPool)
    return finish(c, 0, reduce(c, op == op::GlobalMaxPool ? op::ReduceMax : op::ReduceMean, x, axes));
  const auto p = static_cast<double>(int_of(c, "p", 2));
  finish(c, 0,
         combine(c, op::Pow, reduce(c, op::ReduceSum, combine(c, op::Pow, apply(c, {op::Abs}, x), p), axes), 1 / p));
}

inline void run_max_unpool(Context& c) {
  const Tensor& x = c.input(0);
  const Indices indices = indices_of(c, 1);
  require_sizes(indices.tensor, x.sizes(), "the indices");
  Window window(c, ints_of(c, "kernel_shape"));
  window.spread_from(c, sublist(x.sizes(), 2));
  // The indices count in the sizes that the window gives. Stated sizes only add zeros at the ends.
  const Ints natural = joined(sublist(x.sizes(), 0, 2), window.image);
  const Ints sizes = c.has_input(2) ? integers(c, 2) : natural;
  require(sizes.size() == natural.size(), "the output's sizes must have the input's rank");
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (natural[i] < 0 || sizes[i] < natural[i]) fail({"the sizes ", natural, " don't fit into ", sizes});
  }
  const Tensor y = c.allocate(x.type(), sizes);
  const Mover mover(y, x);
  const Ints strides = strides_of(sizes);
  for (Index i = 0; i < indices.count(); ++i) {
    Index rest = index_in(indices[i], product(natural));
    Index offset = 0;
    for (std::size_t axis = sizes.size(); axis-- > 0; rest /= natural[axis])
      offset += rest % natural[axis] * strides[axis];
    mover.copy(offset, i);
  }
  c.set_output(0, y);
}

DIMGUARD_INLINE void add_pooling_kernels(Kernels& table) {
  add_all(table, {{op::AveragePool, run_pool},
                  {op::GlobalAveragePool, run_global_pool},
                  {op::GlobalLpPool, run_global_pool},
                  {op::GlobalMaxPool, run_global_pool},
                  {op::LpPool, run_pool},
                  {op::MaxPool, run_pool},
                  {op::MaxUnpool, run_max_unpool}});
}

}  // namespace dimguard::detail::kernels
