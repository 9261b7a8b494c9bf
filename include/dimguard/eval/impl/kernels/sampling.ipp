#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/kernels/families.hpp"
#include "dimguard/eval/impl/kernels/window.hpp"

namespace dimguard::detail::kernels {

/// Reads images at a point between their pixels. The point is given an axis at a time.
class Sampler {
 public:
  enum class Mode : std::uint8_t { Linear, Nearest, Cubic };
  /// Outside the image are zeros, its border, or its reflection in the outer edges or centres of the border's pixels.
  enum class Outside : std::uint8_t { Zeros, Border, MirroredEdges, MirroredCentres };

  Sampler(Mode mode, Outside outside) : mode_(mode), outside_(outside) {}

  void start() { taps_.assign(1, {0, 1}); }

  void add_axis(double at, Index size) {
    const bool lost = std::isnan(at);
    at = lost ? 0 : std::clamp(at, -0x1p40, 0x1p40);
    if (outside_ != Outside::Zeros && mode_ != Mode::Cubic) at = folded(at, size);
    const auto base = static_cast<Index>(mode_ == Mode::Nearest ? std::nearbyint(at) : std::floor(at));
    const Index reach = mode_ == Mode::Nearest ? 0 : mode_ == Mode::Linear ? 1 : 2;
    spare_.clear();
    for (Index k = std::min(base, base + 1 - reach); size > 0 && k <= base + reach; ++k) {
      const double distance = std::fabs(static_cast<double>(k) - at);
      const double weight = lost                     ? NAN
                            : mode_ == Mode::Nearest ? 1
                            : mode_ == Mode::Linear  ? 1 - distance
                                                     : cubic_weight(distance, -0.75);
      const Index pixel = outside_ == Outside::Zeros ? k : static_cast<Index>(folded(static_cast<double>(k), size));
      if (weight == 0 || pixel < 0 || pixel >= size) continue;
      for (const Tap& tap : taps_) spare_.push_back({tap.offset * size + pixel, tap.weight * weight});
    }
    taps_.swap(spare_);
  }

  double read(const double* image) const {
    double sum = 0;
    for (const Tap& tap : taps_) sum += tap.weight * image[tap.offset];
    return sum;
  }

  /// The largest of the weighted pixels, counting one that has no weight as 0.
  double largest_term(const double* image, std::size_t corners) const {
    double largest = taps_.size() < corners ? 0 : -HUGE_VAL;
    for (const Tap& tap : taps_) largest = std::max(largest, tap.weight * image[tap.offset]);
    return largest;
  }

 private:
  struct Tap {
    Index offset;
    double weight;
  };

  double folded(double at, Index size) const {
    const auto last = static_cast<double>(size - 1);
    if (last <= 0) return 0;
    if (outside_ != Outside::Border) {
      const double margin = outside_ == Outside::MirroredEdges ? 0.5 : 0;
      const double span = last + 2 * margin;
      at = span - std::fabs(std::fmod(std::fabs(at + margin), 2 * span) - span) - margin;
    }
    return std::clamp(at, 0.0, last);
  }

  Mode mode_;
  Outside outside_;
  std::vector<Tap> taps_;
  std::vector<Tap> spare_;
};

inline void run_grid_sample(Context& c) {
  const Reals x(c, c.input(0));
  const Reals grid(c, working_input(c, 1));
  const Ints& sizes = x.tensor.sizes();
  const Ints image = sublist(sizes, 2);
  const Index axes = length_of(image);
  require(axes > 0, "the input has no spatial axes");
  if (axes > 8) unsupported({"more than 8 spatial axes"});
  const Ints points = sublist(grid.tensor.sizes(), 1, image.size() + 1);
  require_rank(grid.tensor, sizes.size(), "the grid");
  require_sizes(grid.tensor, joined(joined({sizes[0]}, points), {axes}), "the grid");
  const bool corners = flag_of(c, "align_corners");
  const std::size_t mode = choice_of(c, "mode", {"linear", "nearest", "cubic", "bilinear", "nearest", "bicubic"}) % 3;
  const std::size_t outside = choice_of(c, "padding_mode", {"zeros", "border", "reflection"});
  Sampler sampler(static_cast<Sampler::Mode>(mode),
                  static_cast<Sampler::Outside>(outside == 2 && corners ? 3 : outside));
  const Reals y = Reals::zeros(c, joined({sizes[0], sizes[1]}, points));
  const Index per_image = product(points);
  const Index area = product(image);
  const bool in_floats = c.input(1).type() != ElementType::Double;
  for (Index point = 0; y.count() > 0 && point < sizes[0] * per_image; ++point) {
    sampler.start();
    Index next = (point + 1) * axes;  // the grid lists the last axis first
    for (const Index size : image) {
      const double shifted = in_floats ? static_cast<float>(grid[--next] + 1) : grid[--next] + 1;
      const double at =
          corners ? shifted / 2 * static_cast<double>(size - 1) : (shifted * static_cast<double>(size) - 1) / 2;
      sampler.add_axis(in_floats ? static_cast<float>(at) : at, size);
    }
    for (Index plane = point / per_image * sizes[1], end = plane + sizes[1]; plane < end; ++plane) {
      y[plane * per_image + point % per_image] = sampler.read(x.data + plane * area);
    }
  }
  finish(c, 0, y.tensor);
}

inline void run_affine_grid(Context& c) {
  const Tensor theta = working_input(c, 0);
  const Ints sizes = integers(c, 1);
  require(sizes.size() == 4 || sizes.size() == 5, "there must be 4 or 5 sizes");
  const Ints image = sublist(sizes, 2);
  const Index axes = length_of(image);
  require_sizes(theta, {sizes[0], axes, axes + 1}, "theta");
  const bool corners = flag_of(c, "align_corners");
  const Reals points = Reals::zeros(c, joined(image, {axes + 1}));
  Ints place(image.size());
  for (Index next = 0; next < points.count(); advance(place, image)) {
    for (std::size_t i = image.size(); i-- > 0;) {
      const auto at = static_cast<double>(place[i]);
      const auto size = static_cast<double>(image[i]);
      points[next++] = (corners ? 2 * at / std::max(size - 1, 1.0) : (2 * at + 1) / size) - 1;
    }
    points[next++] = 1;
  }
  const Tensor y = matmul(c, convert(c, points.tensor, theta.type()).reshaped({product(image), axes + 1}), theta, true);
  finish(c, 0, y.reshaped(joined(joined({sizes[0]}, image), {axes})));
}

inline void run_deform_conv(Context& c) {
  const Reals x(c, working_input(c, 0));
  const Tensor& weights = c.input(1);
  const Ints& sizes = x.tensor.sizes();
  Window window = window_of_weights(c, weights);
  window.slide_over(c, sublist(sizes, 2), false);
  const Index groups = int_of(c, "group", 1);
  const Index offset_groups = int_of(c, "offset_group", 1);
  const Index filters = weights.sizes()[0];
  require(groups > 0 && offset_groups > 0 && sizes[1] == checked_multiply(weights.sizes()[1], groups) &&
              filters % groups == 0 && sizes[1] % offset_groups == 0,
          "the groups don't suit the channels");
  const Index axes = length_of(window.image);
  if (axes > 8) unsupported({"more than 8 spatial axes"});
  const Index taps = product(window.kernel);
  const Index places = product(window.places);
  const Ints mask_sizes = joined({sizes[0], checked_multiply(offset_groups, taps)}, window.places);
  const Reals offsets(c, c.input(2));
  require_sizes(offsets.tensor, joined({sizes[0], checked_multiply(mask_sizes[1], axes)}, window.places),
                "the offsets");
  const Reals mask(c, c.has_input(4) ? c.input(4) : expand(c, scalar_of(ElementType::Double, 1), mask_sizes));
  require_sizes(mask.tensor, mask_sizes, "the mask");
  const Reals patches = Reals::zeros(c, {sizes[0], groups, weights.sizes()[1] * taps, places});
  const Index channels = sizes[1] / offset_groups;
  const Index area = product(window.image);
  Sampler sampler(Sampler::Mode::Linear, Sampler::Outside::Zeros);
  Ints tap(window.kernel.size());
  Ints place(window.places.size());
  for (Index row = 0; row < mask.count() / places; ++row, advance(tap, window.kernel)) {
    for (Index at = 0; at < places; ++at, advance(place, window.places)) {
      sampler.start();
      for (std::size_t i = 0; i < tap.size(); ++i) {
        const Index regular = place[i] * window.strides[i] + tap[i] * window.dilations[i] - window.before[i];
        sampler.add_axis(static_cast<double>(regular) + offsets[(row * axes + static_cast<Index>(i)) * places + at],
                         window.image[i]);
      }
      for (Index plane = row / taps * channels, end = plane + channels; plane < end; ++plane) {
        patches[(plane * taps + row % taps) * places + at] =
            mask[row * places + at] * sampler.read(x.data + plane * area);
      }
    }
  }
  const Tensor matrices =
      convert(c, weights, ElementType::Double).reshaped({groups, filters / groups, weights.sizes()[1] * taps});
  const Tensor y = matmul(c, matrices, patches.tensor).reshaped(joined({sizes[0], filters}, window.places));
  finish(c, 0, c.has_input(3) ? combine(c, op::Add, y, per_channel(c, c.input(3), y)) : y);
}

/// Keeps what is made of a region's corners inside the range of an integer.
inline double region_corner(double corner, double scale) {
  require(std::fabs(corner * scale) < 0x1p30, "a region is out of range");
  return static_cast<float>(corner * scale);
}

inline void run_roi_align(Context& c) {
  const Reals x(c, working_input(c, 0));
  const Reals regions(c, c.input(1));
  const Indices batches = indices_of(c, 2);
  require_rank(x.tensor, 4, "the input");
  require_sizes(regions.tensor, {batches.count(), 4}, "the regions");
  const Ints& sizes = x.tensor.sizes();
  const Ints bins{int_of(c, "output_height", 1), int_of(c, "output_width", 1)};
  const Reals y = Reals::zeros(c, {batches.count(), sizes[1], bins[0], bins[1]});
  const bool shifts = c.node().opset() >= 16 &&
                      choice_of(c, "coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == 0;
  const bool averages = choice_of(c, "mode", {"avg", "max"}) == 0;
  const Index ratio = int_of(c, "sampling_ratio", 0);
  const double scale = real_of(c, "spatial_scale", 1);
  Sampler sampler(Sampler::Mode::Linear, Sampler::Outside::Border);
  Ints place(4);
  for (Index out = 0; out < y.count(); ++out, advance(place, y.tensor.sizes())) {
    const double* image = x.data + (index_in(batches[place[0]], sizes[0]) * sizes[1] + place[1]) * sizes[2] * sizes[3];
    std::array<double, 2> start{};
    std::array<double, 2> step{};
    Ints samples(2);
    for (std::size_t i = 0; i < 2; ++i) {
      const double* corners = regions.data + place[0] * 4 + 1 - i;  // x comes first
      const double low = region_corner(corners[0], scale);
      const auto extent = static_cast<float>(region_corner(corners[2], scale) - low);
      const double bin = (shifts ? extent : std::max(extent, 1.0F)) / static_cast<float>(bins[i]);
      samples[i] = ratio > 0 ? ratio : std::max<Index>(static_cast<Index>(std::ceil(bin)), 0);
      start[i] = low - (shifts ? 0.5 : 0) + static_cast<double>(place[2 + i]) * bin;
      step[i] = bin / static_cast<double>(std::max<Index>(samples[i], 1));
    }
    const Index total = product(samples);
    if (total > (1 << 24)) throw LimitError("a bin has too many samples");
    for (Index k = 0; k < total; ++k) {
      bool inside = true;
      sampler.start();
      for (std::size_t i = 0; i < 2; ++i) {
        const double at = start[i] + (static_cast<double>(i == 0 ? k / samples[1] : k % samples[1]) + 0.5) * step[i];
        inside = inside && at >= -1 && at <= static_cast<double>(sizes[2 + i]);
        sampler.add_axis(at, sizes[2 + i]);
      }
      const double value = !inside ? 0 : averages ? sampler.read(image) : sampler.largest_term(image, 4);
      y[out] = averages ? y[out] + value / static_cast<double>(total) : k == 0 ? value : std::max(y[out], value);
    }
  }
  finish(c, 0, y.tensor);
}

inline void run_max_roi_pool(Context& c) {
  const Reals x(c, working_input(c, 0));
  const Reals regions(c, c.input(1));
  require_rank(x.tensor, 4, "the input");
  require_sizes(regions.tensor, {size_of(regions.tensor, 0), 5}, "the regions");
  const Ints bins = ints_of(c, "pooled_shape");
  require(bins.size() == 2, "pooled_shape must have two entries");
  const Ints& sizes = x.tensor.sizes();
  const double scale = real_of(c, "spatial_scale", 1);
  const Reals y = Reals::zeros(c, {regions.count() / 5, sizes[1], bins[0], bins[1]});
  Ints place(4);
  for (Index out = 0; out < y.count(); ++out, advance(place, y.tensor.sizes())) {
    const double* region = regions.data + place[0] * 5;
    const Index plane = index_in(static_cast<Index>(region_corner(region[0], 1)), sizes[0]) * sizes[1] + place[1];
    std::array<Index, 2> first{};
    std::array<Index, 2> last{};
    for (std::size_t i = 0; i < 2; ++i) {
      const Index low = std::lround(region_corner(region[2 - i], scale));
      const Index extent = std::max<Index>(std::lround(region_corner(region[4 - i], scale)) - low + 1, 1);
      const float bin = static_cast<float>(extent) / static_cast<float>(bins[i]);
      first[i] = std::max<Index>(low + static_cast<Index>(std::floor(static_cast<float>(place[2 + i]) * bin)), 0);
      last[i] = std::min(low + static_cast<Index>(std::ceil(static_cast<float>(place[2 + i] + 1) * bin)), sizes[2 + i]);
    }
    if (first[0] >= last[0] || first[1] >= last[1]) continue;
    y[out] = -HUGE_VAL;
    for (Index row = first[0]; row < last[0]; ++row) {
      const double* line = x.data + (plane * sizes[2] + row) * sizes[3];
      y[out] = std::max(y[out], *std::max_element(line + first[1], line + last[1]));
    }
  }
  finish(c, 0, y.tensor);
}

DIMGUARD_INLINE void add_sampling_kernels(Kernels& table) {
  add_all(table, {{op::AffineGrid, run_affine_grid},
                  {op::DeformConv, run_deform_conv},
                  {op::GridSample, run_grid_sample},
                  {op::MaxRoiPool, run_max_roi_pool},
                  {op::RoiAlign, run_roi_align}});
}

}  // namespace dimguard::detail::kernels
