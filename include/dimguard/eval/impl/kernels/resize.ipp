#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

DIMGUARD_INLINE double cubic_weight(double distance, double a) {
  const double d = std::fabs(distance);
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? ((a * d - 5 * a) * d + 8 * a) * d - 4 * a : 0;
}

/// Resize and Upsample, an axis at a time.
class Resizer {
 public:
  explicit Resizer(Context& c)
      : c_(c),
        is_old_(c.node().op() == op::Upsample || c.node().opset() < 11),
        mode_(static_cast<Mode>(choice_of(c, "mode", {"nearest", "linear", "cubic"}))),
        mapping_(is_old_ ? Mapping::Asymmetric
                         : static_cast<Mapping>(
                               choice_of(c, "coordinate_transformation_mode",
                                         {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                                          "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}))) {}

  void run() {
    Tensor y = c_.input(0);
    const std::vector<Axis> axes = read_axes();
    Ints sizes = y.sizes();
    for (const Axis& axis : axes) sizes[axis.index] = axis.to;
    if (product(sizes) == 0) return c_.set_output(0, c_.allocate(y.type(), sizes));
    require(y.count() > 0, "an empty tensor can't grow");
    // Runtimes truncate what they interpolate between integers, and ONNX's reference rounds it.
    if (mode_ != Mode::Nearest && !is_floating(y.type())) unsupported({"interpolating ", y.type()});
    for (const Axis& axis : axes) {
      const bool stays = axis.to == axis.from && axis.scale == 1 && axis.start == 0 && axis.end == 1;
      if (!stays) y = mode_ == Mode::Nearest ? pick(y, axis) : interpolate(y, axis);
    }
    for (std::size_t i = 0; mapping_ == Mapping::Crop && i < axes.size(); ++i) y = extrapolate(y, axes[i]);
    finish(c_, 0, y);
  }

 private:
  enum class Mode : std::uint8_t { Nearest, Linear, Cubic };
  enum class Mapping : std::uint8_t { HalfPixel, Symmetric, PyTorch, Corners, Asymmetric, TensorFlow, Crop };

  struct Axis {
    std::size_t index;
    Index from;
    Index to = 0;
    double scale = 1;
    double width = 0;  ///< `scale * from`, which `to` is rounded from
    double start = 0;
    double end = 1;
  };

  static Index rounded_down(double size) {
    require(size >= 0 && size < 0x1p56, "a resized size is out of range");
    return static_cast<Index>(size);
  }

  std::vector<double> numbers(std::size_t input, std::size_t count) const {
    if (c_.input(input).count() != count) fail({"input ", input, " must have ", count, " elements"});
    return c_.input(input).to_doubles();
  }

  std::vector<Axis> read_axes() {
    const Tensor& x = c_.input(0);
    std::vector<Axis> axes;
    Ints seen(x.rank());
    for (const Index each : ints_of(c_, "axes", all_axes(x.rank()))) {
      axes.push_back({axis_of(each, x.rank()), size_of(x, each)});
      require(seen[axes.back().index]++ == 0, "an axis is repeated");
    }
    if (mapping_ == Mapping::Crop) {
      const std::vector<double> region = numbers(1, 2 * axes.size());
      for (std::size_t i = 0; i < axes.size(); ++i) {
        axes[i].start = region[i];
        axes[i].end = region[i + axes.size()];
        require(std::fabs(axes[i].start) < 1e9 && std::fabs(axes[i].end) < 1e9, "the region is out of range");
      }
    }
    if (c_.has_input(3) && c_.input(3).count() > 0) {
      read_sizes(axes);
    } else {
      read_scales(axes);
    }
    return axes;
  }

  void read_scales(std::vector<Axis>& axes) const {
    const std::vector<float>* stated = c_.node().floats_attribute("scales");
    const std::vector<double> scales =
        stated != nullptr ? std::vector<double>(stated->begin(), stated->end()) : numbers(is_old_ ? 1 : 2, axes.size());
    require(scales.size() == axes.size(), "there must be one scale for each axis");
    for (std::size_t i = 0; i < axes.size(); ++i) {
      Axis& axis = axes[i];
      require(scales[i] > 0, "a scale is not positive");
      // ONNX scales the size by the region's width, and runtimes don't.
      if (axis.end - axis.start != 1) unsupported({"a cropping region together with scales"});
      axis.scale = scales[i];
      axis.width = static_cast<float>(axis.from) * static_cast<float>(axis.scale);
      axis.to = axis.scale == 1 ? axis.from : rounded_down(axis.width);
    }
  }

  void read_sizes(std::vector<Axis>& axes) const {
    const Ints sizes = integers(c_, 3);
    require(sizes.size() == axes.size(), "there must be one size for each axis");
    const std::size_t policy = choice_of(c_, "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    double shared = policy == 1 ? INFINITY : 0;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      axes[i].width = static_cast<double>(sizes[i]);
      axes[i].to = rounded_down(axes[i].width);
      axes[i].scale = axes[i].from == 0 ? 1 : axes[i].width / static_cast<double>(axes[i].from);
      shared = policy == 1 ? std::min(shared, axes[i].scale) : std::max(shared, axes[i].scale);
    }
    for (std::size_t i = 0; policy != 0 && i < axes.size(); ++i) {
      axes[i].scale = shared;
      axes[i].width = shared * static_cast<double>(axes[i].from);
      axes[i].to = rounded_down(axes[i].width + 0.5);
    }
  }

  /// A scale is a float, so to pick the nearest element 1 / float(1/3) has to be 3, as it is in float arithmetic.
  double snapped(const Axis& axis, double place) const {
    return mode_ == Mode::Nearest && axis.from < (1 << 20) ? static_cast<float>(place) : place;
  }

  double source_of(const Axis& axis, Index place) const {
    const auto x = static_cast<double>(place);
    const auto last = static_cast<double>(axis.from - 1);
    const double centered = snapped(axis, (x + 0.5) / axis.scale) - 0.5;
    switch (mapping_) {
      case Mapping::HalfPixel:
        return centered;
      case Mapping::Symmetric:
        return centered + (last + 1) / 2 * (1 - static_cast<double>(axis.to) / axis.width);
      case Mapping::PyTorch:
        return axis.to > 1 ? centered : 0;
      case Mapping::Corners:
        return axis.to > 1 ? x * last / (axis.width - 1) : 0;
      case Mapping::Asymmetric:
        return x / axis.scale;
      case Mapping::TensorFlow:
        return (x + 0.5) / axis.scale;
      default:
        return axis.to > 1 ? axis.start * last + x * (axis.end - axis.start) * last / (axis.width - 1)
                           : (axis.start + axis.end) * last / 2;
    }
  }

  Tensor pick(const Tensor& x, const Axis& axis) const {
    enum Rounding : std::uint8_t { HalfDown, HalfUp, Down, Up };
    const std::size_t rounding =
        !is_old_ ? choice_of(c_, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})
                 : std::size_t{axis.scale < 1 ? Up : Down};
    const Indices sources = Indices::zeros(c_, {axis.to});
    for (Index i = 0; i < axis.to; ++i) {
      const double at = snapped(axis, source_of(axis, i));
      const double chosen = rounding == HalfDown ? std::ceil(at - 0.5)
                            : rounding == Up     ? std::ceil(at)
                                                 : std::floor(rounding == HalfUp ? at + 0.5 : at);
      sources[i] = static_cast<Index>(std::clamp(chosen, 0.0, static_cast<double>(axis.from - 1)));
    }
    return gather(c_, x, axis.index, sources);
  }

  Tensor interpolate(const Tensor& source, const Axis& axis) const {
    const Reals x(c_, source);
    Ints sizes = source.sizes();
    sizes[axis.index] = axis.to;
    const Reals y = Reals::zeros(c_, sizes);
    const Lanes lanes = lanes_of(sizes, axis.index);
    const double squeeze = flag_of(c_, "antialias") ? std::min(axis.scale, 1.0) : 1;
    const double reach = (mode_ == Mode::Cubic ? 2 : 1) / squeeze;
    const double a = real_of(c_, "cubic_coeff_a", -0.75F);
    const bool excludes = flag_of(c_, "exclude_outside");
    for (Index i = 0; i < axis.to; ++i) {
      const double at = std::clamp(source_of(axis, i), -1.0, static_cast<double>(axis.from));
      double total = 0;
      for (auto k = static_cast<Index>(std::ceil(at - reach)); static_cast<double>(k) < at + reach; ++k) {
        const double distance = std::fabs(static_cast<double>(k) - at) * squeeze;
        const double weight = mode_ == Mode::Cubic ? cubic_weight(distance, a) : 1 - distance;
        const Index row = std::clamp<Index>(k, 0, axis.from - 1);
        if (weight == 0 || (excludes && row != k)) continue;
        total += weight;
        for (Index block = 0; block < lanes.outer; ++block) {
          const double* in = x.data + (block * axis.from + row) * lanes.inner;
          double* out = y.data + (block * axis.to + i) * lanes.inner;
          for (Index j = 0; j < lanes.inner; ++j) out[j] += weight * in[j];
        }
      }
      for (Index block = 0; block < lanes.outer; ++block) {
        for (Index j = 0; j < lanes.inner; ++j) y[(block * axis.to + i) * lanes.inner + j] /= total;
      }
    }
    return y.tensor;
  }

  Tensor extrapolate(const Tensor& y, const Axis& axis) const {
    const auto outside = Array<bool>::zeros(c_, joined({axis.to}, Ints(y.rank() - 1 - axis.index, 1)));
    for (Index i = 0; i < axis.to; ++i) {
      const auto at = static_cast<float>(source_of(axis, i));
      outside[i] = at < 0 || at > static_cast<float>(axis.from - 1);
    }
    return where(c_, outside.tensor, scalar_of(y.type(), real_of(c_, "extrapolation_value", 0)), y);
  }

  Context& c_;
  bool is_old_;
  Mode mode_;
  Mapping mapping_;
};

inline void run_resize(Context& c) { Resizer(c).run(); }

DIMGUARD_INLINE void add_resize_kernels(Kernels& table) {
  add_all(table, {{op::Resize, run_resize}, {op::Upsample, run_resize}});
}

}  // namespace dimguard::detail::kernels
