// The geometry of a sliding window, for convolutions, pools and their transposes.
#pragma once

#include "dimguard/eval/impl/kernels/common.hpp"

namespace dimguard::detail::kernels {

/// On each spatial axis, tap `t` of the window at place `p` reads the image at `p * stride + t * dilation - before`.
struct Window {
  /// Reads and checks the node's strides, dilations and pads. The places are still to be found.
  DIMGUARD_INLINE Window(Context& c, Ints kernel_sizes);
  /// Finds the places of a window that slides over an image. Only a pool's may have none.
  DIMGUARD_INLINE void slide_over(Context& c, Ints image_sizes, bool pools);
  /// Finds the image that the given places spread to.
  DIMGUARD_INLINE void spread_from(Context& c, Ints place_sizes);

  /// A stretch of neighbouring places at which one tap is inside the image, and steps through it by the last stride.
  struct Run {
    Index column;  ///< in a matrix with a row for each tap, and a column for each place
    Index image;
    Index length;
  };
  /// The runs of `count` lines of places along the last axis, from line `first` on.
  DIMGUARD_INLINE std::vector<Run> runs(Index first, Index count) const;
  /// How many lines to take at once, so that a matrix of `rows` rows stays in the cache.
  DIMGUARD_INLINE Index lines_per_tile(Index rows) const;

  Index extent(std::size_t axis) const { return checked_add(checked_multiply(kernel[axis] - 1, dilations[axis]), 1); }
  Index lines() const { return product(places, 0, places.size() - 1); }

  enum class Padding : std::uint8_t { Explicit, Valid, SameUpper, SameLower };
  Padding padding;
  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints before;
  Ints after;
  Ints image;
  Ints places;
};

/// The window of a convolution with these weights.
DIMGUARD_INLINE Window window_of_weights(Context& c, const Tensor& weights);

}  // namespace dimguard::detail::kernels

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/eval/impl/kernels/window.ipp"
#endif
