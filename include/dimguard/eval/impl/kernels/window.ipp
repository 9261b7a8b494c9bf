#pragma once

#include <algorithm>

#include "dimguard/eval/impl/kernels/window.hpp"

namespace dimguard::detail::kernels {

/// The bound keeps sums of a few entries, and products of two, from overflowing.
inline Ints window_list(Context& c, const char* name, std::size_t length, Index least) {
  Ints list = ints_of(c, name, Ints(length, least));
  if (list.size() != length) fail({"attribute '", name, "' must have ", length, " entries"});
  for (const Index entry : list) {
    if (entry < least || entry > (1 << 30)) fail({"attribute '", name, "' can't hold ", entry});
  }
  return list;
}

DIMGUARD_INLINE Window::Window(Context& c, Ints kernel_sizes)
    : padding(static_cast<Padding>(choice_of(c, "auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""}) % 4)),
      kernel(std::move(kernel_sizes)),
      strides(window_list(c, "strides", kernel.size(), 1)),
      dilations(window_list(c, "dilations", kernel.size(), 1)) {
  require(!kernel.empty(), "the window has no axes");
  for (const Index size : kernel) require(size > 0 && size <= (1 << 30), "a size of the window is out of range");
  const Ints pads =
      padding == Padding::Explicit ? window_list(c, "pads", 2 * kernel.size(), 0) : Ints(2 * kernel.size());
  before = sublist(pads, 0, kernel.size());
  after = sublist(pads, kernel.size());
}

DIMGUARD_INLINE void Window::slide_over(Context& c, Ints image_sizes, bool pools) {
  image = std::move(image_sizes);
  if (image.size() != kernel.size()) fail({"the window ", kernel, " does not suit the image ", image});
  const bool rounds_up = flag_of(c, "ceil_mode");
  for (std::size_t i = 0; i < image.size(); ++i) {
    if (padding >= Padding::SameUpper) {
      places.push_back(ceil_divide(image[i], strides[i]));
      const Index total = std::max<Index>((places[i] - 1) * strides[i] + extent(i) - image[i], 0);
      before[i] = padding == Padding::SameUpper ? total / 2 : total - total / 2;
      after[i] = total - before[i];
      continue;
    }
    const Index room = image[i] + before[i] + after[i] - extent(i);
    // A last window that would start in the padding at the end is left out.
    places.push_back(rounds_up && padding == Padding::Explicit
                         ? ceil_divide(std::min(room + strides[i], image[i] + before[i]), strides[i])
                         : floor_divide(room, strides[i]) + 1);
    if (places[i] < (pools ? 0 : 1)) fail({"the window ", kernel, " does not fit the image ", image});
  }
}

DIMGUARD_INLINE void Window::spread_from(Context& c, Ints place_sizes) {
  places = std::move(place_sizes);
  if (places.size() != kernel.size()) fail({"the window ", kernel, " does not suit the sizes ", places});
  const Ints extra = window_list(c, "output_padding", kernel.size(), 0);
  const std::size_t stated_length = ints_of(c, "output_shape").size();
  // Runtimes also take it with the batch and the channels in front.
  const std::size_t skipped = stated_length == kernel.size() + 2 ? 2 : 0;
  const Ints stated = sublist(window_list(c, "output_shape", kernel.size() + skipped, 0), skipped);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Index full = checked_add(checked_multiply(places[i] - 1, strides[i]), extent(i) + extra[i]);
    if (stated_length == 0 && padding < Padding::SameUpper) {
      image.push_back(full - before[i] - after[i]);
      continue;
    }
    image.push_back(stated_length > 0 ? stated[i] : checked_multiply(places[i], strides[i]));
    const Index total = std::max<Index>(full - image[i], 0);
    before[i] = padding == Padding::SameUpper ? total / 2 : total - total / 2;
  }
}

DIMGUARD_INLINE std::vector<Window::Run> Window::runs(Index first, Index count) const {
  std::vector<Run> all;
  const std::size_t last = kernel.size() - 1;
  const Ints steps = strides_of(image);
  Ints tap(kernel.size());
  Index column = 0;
  do {
    const Index shift = tap[last] * dilations[last] - before[last];
    const Index begin = std::max<Index>(ceil_divide(-shift, strides[last]), 0);
    const Index end = std::min(ceil_divide(image[last] - shift, strides[last]), places[last]);
    for (Index line = first; line < first + count; ++line, column += places[last]) {
      bool inside = begin < end;
      Index offset = inside ? begin * strides[last] + shift : 0;
      Index rest = line;
      for (std::size_t i = last; inside && i-- > 0; rest /= places[i]) {
        const Index at = rest % places[i] * strides[i] + tap[i] * dilations[i] - before[i];
        inside = at >= 0 && at < image[i];
        if (inside) offset += at * steps[i];
      }
      if (inside) all.push_back({column + begin, offset, end - begin});
    }
  } while (advance(tap, kernel));
  return all;
}

DIMGUARD_INLINE Index Window::lines_per_tile(Index rows) const {
  constexpr Index cached_elements = 1 << 17;
  constexpr Index least_columns = 256;  // fewer would not repay packing the weights
  return std::clamp<Index>(std::max(cached_elements / rows, least_columns) / places.back(), 1, lines());
}

DIMGUARD_INLINE Window window_of_weights(Context& c, const Tensor& weights) {
  const Ints kernel = sublist(weights.sizes(), 2);
  require(ints_of(c, "kernel_shape", kernel) == kernel, "kernel_shape does not match the weights");
  return {c, kernel};
}

}  // namespace dimguard::detail::kernels
