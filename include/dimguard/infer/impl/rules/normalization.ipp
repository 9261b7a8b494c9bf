// Normalizations and softmaxes. Their main output has the shape of their input.
#pragma once

#include <algorithm>

#include "dimguard/infer/impl/rules/families.hpp"

namespace dimguard::detail::rules {

inline void infer_along_axis(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  const bool flattens = ctx.node().opset() < 13 && ctx.node().op() != op::LpNormalization;
  const std::int64_t axis = ctx.node().int_attribute("axis", flattens ? 1 : -1);
  // Before opset 11 the axis is a cut as in Flatten, and may follow the last one.
  if (shape.ranked()) checked_axis(ctx, axis, shape.rank() + (flattens && ctx.node().opset() < 11 && axis > 0 ? 1 : 0));
  ctx.set_output(0, ctx.element_type(0), shape);
}

inline void infer_lrn(ShapeContext& ctx) {
  expect_least_rank(ctx, 0, 2);
  positive_attribute(ctx, "size");
  ctx.set_output(0, ctx.element_type(0), ctx.shape(0));
}

inline void infer_mean_variance_normalization(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  if (const Ints* axes = ctx.node().ints_attribute("axes"); axes != nullptr && shape.ranked()) {
    for (const std::int64_t axis : *axes) checked_axis(ctx, axis, shape.rank());
  }
  ctx.set_output(0, ctx.element_type(0), shape);
}

/// The channels of input 0. A list has one.
inline Dim channel_count(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  if (!shape.ranked()) return ctx.unknown_size();
  return shape.rank() < 2 ? Dim(1) : shape[1];
}

inline void infer_batch_normalization(ShapeContext& ctx) {
  const int opset = ctx.node().opset();
  if (opset < 14) shared_type(ctx);
  if (opset == 14) shared_type(ctx, {0, 1, 2});
  shared_type(ctx, {1, 2});
  const ElementType statistics_type = shared_type(ctx, {3, 4});
  expect_least_rank(ctx, 0, 1);
  const Shape& shape = ctx.shape(0);
  Shape statistics{channel_count(ctx)};
  if (opset < 9 && !flag(ctx, "spatial", true))
    statistics = shape.ranked() ? Shape(shape.dims().subspan(1)) : ctx.shape(3);
  for (std::size_t index = 1; index <= 4; ++index) require_shape(ctx, index, statistics);
  ctx.set_output(0, ctx.element_type(0), shape);
  for (std::size_t index = 1; index <= 4; ++index) ctx.set_output(index, statistics_type, statistics);
}

inline void infer_instance_or_group_normalization(ShapeContext& ctx) {
  expect_least_rank(ctx, 0, 2);
  Dim parameters = channel_count(ctx);
  if (ctx.node().op() == op::GroupNormalization) {
    const std::int64_t groups = positive_attribute(ctx, "num_groups");
    exact_quotient(ctx, parameters, groups);
    if (ctx.node().opset() < 21) parameters = groups;
  }
  require_shape(ctx, 1, {parameters});
  require_shape(ctx, 2, {parameters});
  ctx.set_output(0, shared_type(ctx), ctx.shape(0));
}

inline void infer_layer_or_rms_normalization(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  require_broadcast_to(ctx, 1, shape);
  require_broadcast_to(ctx, 2, shape);
  ctx.set_output(0, ctx.node().op() == op::RMSNormalization ? ctx.element_type(1) : shared_type(ctx), shape);
  Shape statistics;
  if (shape.ranked()) {
    const std::size_t axis = checked_axis(ctx, ctx.node().int_attribute("axis", -1), shape.rank());
    if (ctx.node().output_count() == 1) return;
    Dims sizes = shape.to_dims();
    std::fill(sizes.begin() + static_cast<std::ptrdiff_t>(axis), sizes.end(), Dim(1));
    statistics = sizes;
  }
  const ElementType stash = type_attribute(ctx, "stash_type", ElementType::Float);
  ctx.set_output(1, stash, statistics);
  ctx.set_output(2, stash, statistics);
}

DIMGUARD_INLINE void add_normalization_rules(ShapeRules& rules) {
  add_rule(rules, {op::BatchNormalization}, infer_batch_normalization);
  add_rule(rules, {op::GroupNormalization, op::InstanceNormalization}, infer_instance_or_group_normalization);
  add_rule(rules, {op::Hardmax, op::LogSoftmax, op::LpNormalization, op::Softmax}, infer_along_axis);
  add_rule(rules, {op::LayerNormalization, op::RMSNormalization}, infer_layer_or_rms_normalization);
  add_rule(rules, {op::LRN}, infer_lrn);
  add_rule(rules, {op::MeanVarianceNormalization}, infer_mean_variance_normalization);
}

}  // namespace dimguard::detail::rules
