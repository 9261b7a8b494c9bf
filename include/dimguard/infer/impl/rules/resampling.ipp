// Operators that sample an image at new positions.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "dimguard/infer/impl/rule_frame.hpp"
#include "dimguard/infer/impl/rules/families.hpp"
#include "dimguard/infer/impl/rules/followed.hpp"

namespace dimguard::detail::rules {

inline Dim resized_by_scale(ShapeContext& ctx, Dim size, double scale) {
  if (!(scale > 0)) ctx.fail("a scale is not positive");
  // Runtimes multiply in float32, which is exact for a power of two. For 0.7, which is 0.699999988, that decides.
  if (const MaybeConstant number = constant(size); number && static_cast<double>(number.value()) * scale < 0x1p62) {
    const auto product = static_cast<std::int64_t>(static_cast<float>(number.value()) * static_cast<float>(scale));
    note_dispute(frame_of(ctx),
                 Cond(product == static_cast<std::int64_t>(static_cast<double>(number.value()) * scale)));
    return product;
  }
  const std::optional<Fraction> exact = to_fraction(scale);
  if (exact && exact->denominator <= 1024 && scale <= 0x1p20) {
    const auto numerator = static_cast<std::uint64_t>(constant(exact->numerator).value());
    const std::uint64_t odd_part = numerator >> static_cast<unsigned>(std::countr_zero(numerator));
    const Dim product = divide(size * exact->numerator, exact->denominator, Rounding::Down);
    return odd_part == 1 ? product : known_where(ctx, size <= (1U << 24U) / odd_part, product);
  }
  const std::optional<Dim> scaled = scaled_size(ctx, size, scale, Rounding::Down);
  return scaled ? *scaled : ctx.unknown_size();
}

/// Whether the region of interest may be less than all of the `index`th of `count` axes. The spec then scales the size
/// by its width, and runtimes don't.
inline bool may_crop(const ShapeContext& ctx, std::size_t index, std::size_t count) {
  if (ctx.node().string_attribute("coordinate_transformation_mode", "") != "tf_crop_and_resize") return false;
  const std::optional<std::vector<double>> roi = known_doubles(ctx.node().input(1));
  return !roi || roi->size() != 2 * count || (*roi)[index + count] - (*roi)[index] != 1;
}

inline void resize_by_scales(ShapeContext& ctx, Dims& sizes, const Axes& axes,
                             const std::optional<std::vector<double>>& scales) {
  if (scales && scales->size() != axes.size())
    ctx.fail("it has ", scales->size(), " scales for ", axes.size(), " axes");
  for (std::size_t index = 0; index < axes.size(); ++index) {
    Dim& size = sizes[axes[index]];
    const bool known = scales && !may_crop(ctx, index, axes.size());
    size = known ? resized_by_scale(ctx, size, (*scales)[index]) : ctx.data_dependent_size();
  }
}

// All axes take the scale t / n of the one that binds, and a size m becomes round(m t / n). Runtimes compute that in
// float32, whose errors can't cross a half while m t < 2^21, except from right on it, and then
// only if the scale is no short binary fraction.
inline void resize_keeping_aspect(ShapeContext& ctx, Dims& sizes, const Axes& axes, const Dims& target, bool within) {
  const Dims before = sizes;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const Dim size = before[axes[index]];
    Dim result = target[index];
    Cond valid = size >= 1;
    for (std::size_t other = 0; other < axes.size(); ++other) {
      if (other == index) continue;
      const Dim base = before[axes[other]];
      const Dim doubled = 2 * size * target[other] + base;
      const Dim scaled = floor_div(doubled, 2 * base);
      result = within ? min(result, scaled) : max(result, scaled);
      const Cond safe_half = doubled % (2 * base) != 0 || 1024 * target[other] % base == 0;
      valid = valid && base >= 1 && size * target[other] < (1 << 21) && safe_half;
    }
    sizes[axes[index]] = known_where(ctx, valid, result);
    ctx.require(sizes[axes[index]] >= 0);
  }
}

inline void resize_to_sizes(ShapeContext& ctx, Dims& sizes, const Axes& axes, const Dims& target) {
  if (target.size() != axes.size()) ctx.fail("it has ", target.size(), " sizes for ", axes.size(), " axes");
  for (const Dim size : target) ctx.require(size >= 0);
  const std::string_view policy = ctx.node().string_attribute("keep_aspect_ratio_policy", "stretch");
  if (policy == "not_larger" || policy == "not_smaller") {
    return resize_keeping_aspect(ctx, sizes, axes, target, policy == "not_larger");
  }
  if (policy != "stretch") ctx.fail("keep_aspect_ratio_policy is ", quote(policy));
  for (std::size_t index = 0; index < axes.size(); ++index) {
    Dim& size = sizes[axes[index]];
    if (!identical(size, target[index]) && !ctx.proven(size >= 1)) ctx.require(size >= 1 || any_zero(target));
    size = target[index];
  }
}

inline std::optional<std::vector<double>> resize_scales(const ShapeContext& ctx, std::size_t index) {
  if (ctx.node().opset() >= 9) return known_doubles(ctx.input(index));
  const std::vector<float>* scales = ctx.node().floats_attribute("scales");
  if (scales == nullptr) ctx.fail("attribute scales is missing");
  return std::vector<double>(scales->begin(), scales->end());
}

inline void infer_resize(ShapeContext& ctx) {
  const std::size_t scales_input = ctx.node().op() == op::Resize && ctx.node().opset() >= 11 ? 2 : 1;
  const bool by_sizes = has_input(ctx, 3) && list_length(ctx, 3) != 0U;
  const Ints* given_axes = ctx.node().ints_attribute("axes");
  if (given_axes != nullptr && given_axes->empty()) given_axes = nullptr;
  const std::size_t list_input = by_sizes ? 3 : scales_input;
  const std::optional<std::size_t> length = has_input(ctx, list_input) ? list_length(ctx, list_input) : std::nullopt;
  const Shape shape = length && given_axes == nullptr ? shape_of_rank(ctx, 0, *length) : ctx.shape(0);
  if (!shape.ranked()) return ctx.set_output(0, ctx.element_type(0), {});
  const Axes axes = given_axes == nullptr ? leading_axes(shape.rank()) : checked_axes(ctx, *given_axes, shape.rank());
  Dims sizes = shape.to_dims();
  if (!by_sizes) {
    resize_by_scales(ctx, sizes, axes, resize_scales(ctx, scales_input));
  } else if (const std::optional<Dims> target = formula_list_argument(ctx, {}, 3, 0)) {
    resize_to_sizes(ctx, sizes, axes, *target);
  } else {
    for (const std::size_t axis : axes) sizes[axis] = ctx.data_dependent_size();
  }
  ctx.set_output(0, ctx.element_type(0), sizes);
}

inline void infer_grid_sample(ShapeContext& ctx) {
  const std::size_t ranked = ctx.shape(0).ranked() ? 0 : 1;
  if (!ctx.shape(ranked).ranked() && ctx.node().opset() >= 20) return ctx.set_output(0, ctx.element_type(0), {});
  expect_least_rank(ctx, ranked, 3);
  const std::size_t rank = ctx.shape(ranked).ranked() ? ctx.shape(ranked).rank() : 4;
  const Shape input = shape_of_rank(ctx, 0, rank);
  const Shape grid = shape_of_rank(ctx, 1, rank);
  ctx.unify(grid[-1], rank - 2);
  Dims sizes{ctx.unify(input[0], grid[0]), input[1]};
  sizes.insert(sizes.end(), grid.begin() + 1, grid.end() - 1);
  ctx.set_output(0, ctx.element_type(0), sizes);
}

inline void infer_affine_grid(ShapeContext& ctx) {
  std::optional<Dims> sizes = formula_list_argument(ctx, {}, 1, 0);
  if (!sizes) return ctx.set_output(0, ctx.element_type(0), {});
  if (sizes->size() != 4 && sizes->size() != 5) ctx.fail("its size must have 4 or 5 entries");
  const std::size_t spatial = sizes->size() - 2;
  sizes->erase(sizes->begin() + 1);
  for (const Dim size : *sizes) ctx.require(size >= 0);
  require_shape(ctx, 0, {sizes->front(), spatial, spatial + 1});
  sizes->emplace_back(spatial);
  ctx.set_output(0, ctx.element_type(0), *sizes);
}

inline void infer_roi_align(ShapeContext& ctx) {
  const Shape regions = shape_of_rank(ctx, 1, 2);
  ctx.unify(regions[1], 4);
  require_shape(ctx, 2, {regions[0]});
  ctx.set_output(0, shared_type(ctx, {0, 1}),
                 {regions[0], shape_of_rank(ctx, 0, 4)[1], positive_attribute(ctx, "output_height", 1),
                  positive_attribute(ctx, "output_width", 1)});
}

inline void infer_max_roi_pool(ShapeContext& ctx) {
  const Shape regions = shape_of_rank(ctx, 1, 2);
  ctx.unify(regions[1], 5);
  const Ints* pooled = ctx.node().ints_attribute("pooled_shape");
  if (pooled == nullptr || pooled->size() != 2 || std::min((*pooled)[0], (*pooled)[1]) < 1) {
    ctx.fail("attribute pooled_shape must have two positive entries");
  }
  ctx.set_output(0, shared_type(ctx), {regions[0], shape_of_rank(ctx, 0, 4)[1], (*pooled)[0], (*pooled)[1]});
}

DIMGUARD_INLINE void add_resampling_rules(ShapeRules& rules) {
  add_rule(rules, {op::AffineGrid}, infer_affine_grid);
  add_rule(rules, {op::GridSample}, infer_grid_sample);
  add_rule(rules, {op::MaxRoiPool}, infer_max_roi_pool);
  add_rule(rules, {op::Resize, op::Upsample}, infer_resize);
  add_rule(rules, {op::RoiAlign}, infer_roi_align);
}

}  // namespace dimguard::detail::rules
