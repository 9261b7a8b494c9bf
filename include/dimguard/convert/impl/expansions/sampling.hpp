// GridSample and AffineGrid, as arithmetic and one Gather.
#pragma once

#include <numeric>

#include "dimguard/program/impl/opset/respelling.hpp"

namespace dimguard::detail::opsets {

inline Ints axes_between(std::int64_t first, std::int64_t end) {
  Ints axes(static_cast<std::size_t>(end - first));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

/// A point reads a few pixels along each axis of the image, its *taps*. Positions and weights have the shape
/// [batch, points..., taps...], with an axis of taps for each of the image.
class GridSampler {
 public:
  explicit GridSampler(Respelling& r) : r_(r) {}

  Value sample() {
    const Value grid = r_.unsqueeze(r_.cast(r_.input(1), type_), axes_between(axes_ + 1, 2 * axes_ + 1));
    Value row = r_.along_axis(r_.places_along(r_.input(), 0), 0, (2 * axes_) + 1);
    Value weight;
    for (std::int64_t axis = 0; axis < axes_; ++axis) {
      const Value count = r_.size_of(r_.input(), axis + 2);
      const Value size = r_.cast(count, type_);
      // The grid lists the last axis first.
      const Value listed =
          r_.add(op::Gather, {grid, r_.literal(Tensor::scalar(axes_ - 1 - axis))}, {{"axis", (2 * axes_) + 1}});
      const Value at = in_pixels(listed, size);
      const Value taps = is_nearest_ ? r_.add(op::Round, {at}) : f(op::Add, r_.add(op::Floor, {at}), tap_offsets(axis));
      const Value stride = has_zeros_ ? f(op::Add, count, r_.integers({2})) : count;
      row = f(op::Add, f(op::Mul, row, stride), r_.cast(pixel_of(taps, size), ElementType::Int64));
      if (is_nearest_) continue;
      const Value own = weight_at(r_.add(op::Abs, {f(op::Sub, at, taps)}));
      weight = weight ? f(op::Mul, weight, own) : own;
    }
    Value read = r_.add(op::Gather, {rows_of_channels(), row});
    const Ints tap_axes = axes_between(axes_ + 1, (2 * axes_) + 1);
    read = is_nearest_
               ? r_.squeeze(read, tap_axes)
               : r_.reduce(op::ReduceSum, f(op::Mul, read, r_.unsqueeze(weight, {(2 * axes_) + 1})), tap_axes, false);
    Ints order = axes_between(0, axes_ + 1);
    order.insert(order.begin() + 1, axes_ + 1);
    return r_.cast(r_.transpose(read, order), r_.type_of(r_.input()));
  }

 private:
  Value f(Op op, Value a, Value b) { return r_.add(op, {a, b}); }
  Value f(Op op, Value a, double b) { return f(op, a, r_.scalar(type_, b)); }
  Value f(Op op, double a, Value b) { return f(op, r_.scalar(type_, a), b); }

  Value in_pixels(Value at, Value size) {
    const Value shifted = f(op::Add, at, 1);
    if (aligns_corners_) return f(op::Mul, f(op::Div, shifted, 2), f(op::Sub, size, 1));
    return f(op::Div, f(op::Sub, f(op::Mul, shifted, size), 1), 2);
  }

  Value tap_offsets(std::int64_t axis) {
    const std::vector<double> offsets = is_cubic_ ? std::vector<double>{-1, 0, 1, 2} : std::vector<double>{0, 1};
    Ints sizes(static_cast<std::size_t>(axes_ - axis), 1);
    sizes.front() = std::ssize(offsets);
    return r_.literal(Tensor::from_doubles(type_, sizes, offsets));
  }

  /// A place within `rows_of_channels`, also for a tap that is NaN.
  Value pixel_of(Value tap, Value size) {
    const Value last = f(has_zeros_ ? op::Add : op::Sub, size, 1);
    if (has_zeros_) tap = f(op::Add, tap, 1);
    if (r_.node.string_attribute("padding_mode", "") == "reflection") {
      const double margin = aligns_corners_ ? 0 : 0.5;
      const Value span = aligns_corners_ ? last : size;
      const Value within =
          r_.add(op::Mod, {r_.add(op::Abs, {f(op::Add, tap, margin)}), f(op::Mul, span, 2)}, {{"fmod", 1}});
      tap = f(op::Sub, f(op::Sub, span, margin), r_.add(op::Abs, {f(op::Sub, within, span)}));
    }
    return r_.add(op::Where, {f(op::Greater, tap, 0), f(op::Min, tap, last), r_.scalar(type_, 0)});
  }

  Value weight_at(Value distance) {
    if (!is_cubic_) return f(op::Sub, 1, distance);
    const auto cubic = [&](double third, double second, double first, double constant) {
      Value sum = f(op::Add, f(op::Mul, distance, third), second);
      sum = f(op::Add, f(op::Mul, sum, distance), first);
      return f(op::Add, f(op::Mul, sum, distance), constant);
    };
    // Keys' kernel with a = -0.75, within one pixel and beyond.
    return r_.add(op::Where, {f(op::Less, distance, 1), cubic(1.25, -2.25, 0, 1), cubic(-0.75, 3.75, -6, 3)});
  }

  /// A row for each pixel of each image. Where zeros lie outside, the images have a frame of them.
  Value rows_of_channels() {
    Value image = is_nearest_ ? r_.input() : r_.cast(r_.input(), type_);
    if (has_zeros_) {
      Ints pads(2 * static_cast<std::size_t>(axes_ + 2), 1);
      pads[0] = pads[1] = pads[pads.size() / 2] = pads[(pads.size() / 2) + 1] = 0;
      image = f(op::Pad, image, r_.integers(pads));
    }
    Ints order = axes_between(1, axes_ + 2);
    order.front() = 0;
    order.push_back(1);
    return r_.add(op::Flatten, {r_.transpose(image, order)}, {{"axis", axes_ + 1}});
  }

  Respelling& r_;
  std::int64_t axes_ = r_.rank_of(r_.input()) - 2;
  ElementType type_ = r_.type_of(r_.input()) == ElementType::Double ? ElementType::Double : ElementType::Float;
  bool aligns_corners_ = r_.node.int_attribute("align_corners", 0) != 0;
  bool is_nearest_ = r_.node.string_attribute("mode", "") == "nearest";
  bool is_cubic_ = r_.node.string_attribute("mode", "").ends_with("cubic");
  bool has_zeros_ = r_.node.string_attribute("padding_mode", "zeros") == "zeros";
};

inline Value grid_sample(Respelling& r) {
  return is_floating(r.type_of(r.input())) ? GridSampler(r).sample() : Value();
}

inline Value affine_grid(Respelling& r) {
  const std::int64_t axes = r.rank_of(r.node.output()) - 2;
  const ElementType type = r.type_of(r.input()) == ElementType::Double ? ElementType::Double : ElementType::Float;
  const Value theta = r.cast(r.input(), type);
  const auto index = [&](std::int64_t number) { return r.literal(Tensor::scalar(number)); };
  const auto column = [&](std::int64_t number) {
    return r.unsqueeze(r.add(op::Gather, {theta, index(number)}, {{"axis", 2}}), axes_between(1, axes + 1));
  };
  const Value one = r.scalar(type, 1);
  Value grid = column(axes);
  for (std::int64_t axis = 0; axis < axes; ++axis) {
    const Value size = r.cast(r.add(op::Gather, {r.input(1), index(axis + 2)}), type);
    // Counted from the far end, since ONNX Runtime puts a single aligned pixel there.
    const Value last = r.add(op::Sub, {size, one});
    const Value twice = r.add(op::Mul, {r.add(op::Sub, {last, r.count_up_to(size)}), r.scalar(type, 2)});
    const Value distance = r.node.int_attribute("align_corners", 0) != 0
                               ? r.add(op::Div, {twice, r.add(op::Max, {last, one})})
                               : r.add(op::Div, {r.add(op::Add, {twice, one}), size});
    const Value places = r.along_axis(r.add(op::Sub, {one, distance}), axis, axes + 1);
    grid = r.add(op::Add, {grid, r.add(op::Mul, {places, column(axes - 1 - axis)})});
  }
  return r.cast(grid, r.type_of(r.input()));
}

}  // namespace dimguard::detail::opsets
