// What changed between opsets in resizing, sampling and pooling.
#pragma once

#include "dimguard/program/impl/opset/layout.hpp"

namespace dimguard::detail::opsets {

inline constexpr const char* transformation = "coordinate_transformation_mode";

/// As operators before opset 11 resize. They map coordinates by the scale alone.
inline Value resize_asymmetrically(Respelling& r, Value x, Value scales, const char* rounding) {
  std::string mode(r.node.string_attribute("mode", "nearest"));
  if (mode.ends_with("linear")) mode = "linear";  // old exporters write "bilinear"
  if (r.target == 10) return r.add(op::Resize, {x, scales}, {{"mode", mode}});
  Attributes attributes{{transformation, "asymmetric"}, {"mode", mode}};
  if (mode == "nearest") attributes.emplace_back("nearest_mode", rounding);
  return r.add(op::Resize, {x, r.target < 13 ? r.floats({}) : Value(), scales}, std::move(attributes));
}

inline void raise_upsample_scales(Respelling& r) {
  r.give_input(1, r.floats(*r.node.floats_attribute("scales")));
  r.drop("scales");
}

inline void raise_upsample(Respelling& r) { r.replace({resize_asymmetrically(r, r.input(), r.input(1), "floor")}); }

/// At opset 10, the nearest element is the one below on an axis that grows, and the one above on an axis that shrinks.
inline void raise_resize_coordinates(Respelling& r) {
  const Value scales = r.input(1);
  const std::vector<double> known = scales.tensor() != nullptr ? scales.tensor()->to_doubles() : std::vector{0.5, 2.0};
  const bool grows = std::any_of(known.begin(), known.end(), [](double scale) { return scale > 1; });
  const bool shrinks = std::any_of(known.begin(), known.end(), [](double scale) { return scale < 1; });
  if (!grows || !shrinks || r.node.string_attribute("mode", "nearest") != "nearest")
    return r.replace({resize_asymmetrically(r, r.input(), scales, shrinks ? "ceil" : "floor")});
  const Value one = r.scalar(ElementType::Float, 1);
  const Value shrunk = resize_asymmetrically(r, r.input(), r.add(op::Min, {scales, one}), "ceil");
  r.replace({resize_asymmetrically(r, shrunk, r.add(op::Max, {scales, one}), "floor")});
}

inline void raise_resize_inputs(Respelling& r) {
  for (const std::size_t index : {1U, 2U}) {
    if (r.input(index) && r.is_empty(r.input(index))) r.give_input(index, {});
  }
  if (r.node.string_attribute(transformation, "") != "tf_half_pixel_for_nn") return;
  // Its coordinate is c + 0.5, where c is that of `half_pixel`. Rounding that down rounds c with ties going up, and
  // rounding it with ties going down rounds c up.
  const std::string_view rounding = r.node.string_attribute("nearest_mode", "round_prefer_floor");
  if (r.node.string_attribute("mode", "nearest") != "nearest" || !rounding.ends_with("floor"))
    r.fail("that has 'tf_half_pixel_for_nn' only in effect, for the nearest element with ties going down");
  r.set({"nearest_mode", rounding == "floor" ? "round_prefer_ceil" : "ceil"});
  r.set({transformation, "half_pixel"});
}

inline void lower_resize_inputs(Respelling& r) {
  for (const std::size_t index : {1U, 2U}) {
    if (!r.input(index)) r.give_input(index, r.floats({}));
  }
}

inline void lower_resize_axes(Respelling& r) {
  if (r.node.ints_attribute("axes") == nullptr) return;
  const Ints axes = *r.node.ints_attribute("axes");
  const auto is_given = [&](std::size_t index) { return r.input(index) && !r.is_empty(r.input(index)); };
  const std::vector<double> ones(static_cast<std::size_t>(r.rank_of(r.input())), 1);
  if (is_given(1)) {
    std::vector<double> whole(ones.size(), 0);
    whole.insert(whole.end(), ones.begin(), ones.end());
    spread_over_axes(r, 1, axes, true,
                     r.literal(Tensor::from_doubles(r.type_of(r.input(1)), {std::ssize(whole)}, whole)));
  }
  if (is_given(2)) spread_over_axes(r, 2, axes, false, r.floats(std::vector<float>(ones.size(), 1)));
  if (is_given(3)) spread_over_axes(r, 3, axes, false, r.add(op::Shape, {r.input()}));
  r.drop("axes");
}

inline void lower_resize_coordinates(Respelling& r) {
  if (r.node.string_attribute(transformation, "") == "half_pixel_symmetric")
    r.fail("that has no coordinates 'half_pixel_symmetric'");
}

inline void raise_roi_align(Respelling& r) { r.set({transformation, "output_half_pixel"}); }

inline void lower_roi_align(Respelling& r) {
  if (r.node.string_attribute(transformation, "") != "output_half_pixel")
    r.fail("that has no coordinates 'half_pixel'");
  r.drop(transformation);
}

inline void raise_grid_sample(Respelling& r) {
  const std::string mode(r.node.string_attribute("mode", ""));
  if (mode.starts_with("bi")) r.set({"mode", mode.substr(2)});
}

inline void lower_grid_sample(Respelling& r) {
  if (r.rank_of(r.input()) != 4) return r.expand_or_fail("there it takes only images");
  const std::string mode(r.node.string_attribute("mode", "nearest"));
  if (mode != "nearest") r.set({"mode", "bi" + mode});
}

/// How a pooling with `ceil_mode` ends one of its axes.
struct PoolEnd {
  std::int64_t padding;  ///< that gives the same windows without `ceil_mode`
  bool is_exact;         ///< no window overhangs the stated padding
  bool starts_inside;    ///< the last window starts within the input
};

/// Empty without `ceil_mode`.
inline std::vector<PoolEnd> pool_ends(const Respelling& r) {
  std::vector<PoolEnd> ends;
  if (r.node.int_attribute("ceil_mode", 0) == 0 || r.node.string_attribute("auto_pad", "").starts_with("SAME"))
    return ends;
  const Ints& kernel = *r.node.ints_attribute("kernel_shape");
  const auto entry = [&](std::string_view name, std::size_t index, std::int64_t fallback) {
    const Ints* list = r.node.ints_attribute(name);
    return Dim(list != nullptr && index < list->size() ? (*list)[index] : fallback);
  };
  for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
    const Dim span = (entry("dilations", axis, 1) * (kernel[axis] - 1)) + 1;
    const Dim stride = entry("strides", axis, 1);
    const Dim end = entry("pads", kernel.size() + axis, 0);
    const Shape& shape = r.input().shape();
    const bool is_exact =
        stride.is(1) ||
        (shape.ranked() && r.proven((shape[axis + 2] + entry("pads", axis, 0) + end - span) % stride == 0));
    const Dim padding = is_exact ? end : min(end + stride - 1, span - 1);
    ends.push_back({r.constant(padding).value(), is_exact, is_exact || r.proven(stride + end <= span)});
  }
  return ends;
}

/// `auto_pad` overrides the pads, and `SAME_*` leaves nothing to round.
inline void drop_idle_padding(Respelling& r) {
  const std::string mode(r.node.string_attribute("auto_pad", "NOTSET"));
  if (mode == "VALID") r.drop("pads");
  if (mode.starts_with("SAME") && r.node.attribute("dilations") == nullptr) r.drop("ceil_mode");
}

inline void pad_instead_of_ceil_mode(Respelling& r, const std::vector<PoolEnd>& ends) {
  Ints pads = r.node.ints_attribute("pads") != nullptr ? *r.node.ints_attribute("pads") : Ints(2 * ends.size());
  for (std::size_t axis = 0; axis < ends.size(); ++axis) {
    // Runtimes refuse a padding as wide as the kernel, even a dilated one.
    if (ends[axis].padding >= (*r.node.ints_attribute("kernel_shape"))[axis])
      r.fail("its last window may start in the padding, which counts otherwise there");
    pads.at(ends.size() + axis) = ends[axis].padding;
  }
  r.set({"pads", pads});
  r.drop("auto_pad");
  r.drop("ceil_mode");
}

inline bool counts_overhang(const Respelling& r) {
  return r.node.int_attribute("count_include_pad", 0) != 0 && !std::ranges::all_of(pool_ends(r), &PoolEnd::is_exact);
}

/// Before opset 19, ONNX Runtime divides a window that overhangs the padding by its whole size.
inline void raise_average_pool(Respelling& r) {
  drop_idle_padding(r);
  if (counts_overhang(r)) pad_instead_of_ceil_mode(r, pool_ends(r));
}

inline void lower_average_pool(Respelling& r) {
  if (counts_overhang(r)) r.fail("its last window may overhang the padding, which counts otherwise there");
}

/// From opset 22 the specification leaves out a last window that starts in the padding. Runtimes always did, so there
/// is nothing to do on the way up; but a checker of an earlier opset expects that window.
inline void lower_pool(Respelling& r) {
  drop_idle_padding(r);
  const std::vector<PoolEnd> ends = pool_ends(r);
  if (std::ranges::all_of(ends, &PoolEnd::starts_inside)) return;
  lower_average_pool(r);
  pad_instead_of_ceil_mode(r, ends);
}

}  // namespace dimguard::detail::opsets
