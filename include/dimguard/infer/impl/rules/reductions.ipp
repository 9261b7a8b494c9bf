// Reductions, running totals and losses.
#pragma once

#include <algorithm>

#include "dimguard/infer/impl/rules/families.hpp"
#include "dimguard/infer/impl/rules/followed.hpp"

namespace dimguard::detail::rules {

inline Dims reduced_sizes(const Shape& shape, const std::vector<bool>& reduced, bool keep) {
  Dims sizes;
  sizes.reserve(shape.rank());
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (keep || !reduced[axis]) sizes.push_back(reduced[axis] ? Dim(1) : shape[axis]);
  }
  return sizes;
}

inline void follow_reduction(ShapeContext& ctx, const std::vector<bool>& reduced) {
  const Op code = ctx.node().op();
  const ElementType type = ctx.element_type(0);
  const Dims* values = ctx.input(0).elements();
  const bool orders = code == op::ReduceMin || code == op::ReduceMax;
  if (values == nullptr || (!orders && code != op::ReduceSum && code != op::ReduceProd)) return;
  const std::optional<Ints> sizes = small_sizes(ctx.shape(0));
  if (!sizes || (orders && values->empty()) || !(is_followed_integer(type) || (orders && type == ElementType::Bool)))
    return;

  const Shape kept(reduced_sizes(ctx.shape(0), reduced, true));
  const Ints targets = broadcast_offsets(kept, *sizes);
  Dims results(static_cast<std::size_t>(constant(kept.element_count()).value()), Dim(code == op::ReduceProd ? 1 : 0));
  std::vector<bool> begun(results.size());
  try {
    for (std::size_t index = 0; index < values->size(); ++index) {
      const auto target = static_cast<std::size_t>(targets[index]);
      Dim& result = results[target];
      const Dim value = (*values)[index];
      if (!orders) {
        result = code == op::ReduceSum ? result + value : result * value;
      } else if (begun[target]) {
        result = code == op::ReduceMin ? min(result, value) : max(result, value);
      } else {
        result = value;
      }
      begun[target] = true;
    }
    for (const Dim result : results) {
      if (!orders && !identical(wrapped(ctx, type, result), result)) return;  // some runtimes wrap, others saturate
    }
  } catch (const LimitError&) {
    return;  // numbers overflowed, which a valid model may let them do
  }
  ctx.set_elements(0, std::move(results));
}

inline Shape reduced_over_unknown_axes(ShapeContext& ctx, const ListArgument& axes, bool keep) {
  const Shape& shape = ctx.shape(0);
  if (!keep)
    return axes.length && *axes.length <= shape.rank() ? unknown_shape(ctx, shape.rank() - *axes.length) : Shape();
  Dims sizes = shape.to_dims();
  for (Dim& size : sizes) {
    if (!size.is(1)) size = ctx.data_dependent_size(0, max(size, 1));
  }
  return sizes;
}

inline void infer_reduction(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  const ElementType type = ctx.element_type(0);
  const bool keep = flag(ctx, "keepdims", true);
  const ListArgument axes = list_argument(ctx, "axes", 1, ctx.node().op() == op::ReduceSum ? 13 : 18);
  const bool none_named = !axes.given || axes.length == 0U;
  const bool all = none_named && !flag(ctx, "noop_with_empty_axes");
  if (!shape.ranked()) {
    if (none_named && !all) return ctx.set_output(0, type, shape);
    return ctx.set_output(0, type, all && !keep ? Shape::scalar() : Shape());
  }
  if (!none_named && !axes.values) return ctx.set_output(0, type, reduced_over_unknown_axes(ctx, axes, keep));
  std::vector<bool> reduced(shape.rank(), all);
  if (!none_named) {
    for (const std::int64_t axis : *axes.values) reduced[checked_axis(ctx, axis, shape.rank())] = true;
  }
  ctx.set_output(0, type, reduced_sizes(shape, reduced, keep));
  follow_reduction(ctx, reduced);
}

inline void infer_arg_extreme(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  if (!shape.ranked()) return ctx.set_output(0, ElementType::Int64, {});
  const std::size_t axis = checked_axis(ctx, ctx.node().int_attribute("axis", 0), shape.rank());
  std::vector<bool> reduced(shape.rank());
  reduced[axis] = true;
  const Dims sizes = reduced_sizes(shape, reduced, flag(ctx, "keepdims", true));
  ctx.require(shape[axis] >= 1 || any_zero(sizes));
  ctx.set_output(0, ElementType::Int64, sizes);
}

inline void follow_running_total(ShapeContext& ctx, const Ints& sizes, std::size_t axis) {
  const Dims& values = *ctx.input(0).elements();
  const bool sums = ctx.node().op() == op::CumSum;
  const bool reverse = flag(ctx, "reverse");
  const bool exclusive = flag(ctx, "exclusive");
  const auto length = static_cast<std::size_t>(sizes[axis]);
  const auto stride = static_cast<std::size_t>(row_major_strides(sizes)[axis]);
  Dims results(values.size());
  try {
    for (std::size_t first = 0; first < values.size(); ++first) {
      if (first / stride % length != 0) continue;
      Dim total = sums ? 0 : 1;
      for (std::size_t step = 0; step < length; ++step) {
        const std::size_t index = first + (reverse ? length - 1 - step : step) * stride;
        const Dim next = sums ? total + values[index] : total * values[index];
        results[index] = wrapped(ctx, ctx.element_type(0), exclusive ? total : next);
        total = next;
      }
    }
  } catch (const LimitError&) {
    return;  // numbers overflowed, which a valid model may let them do
  }
  ctx.set_elements(0, std::move(results));
}

inline void infer_running_total(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  expect_index_type(ctx, 1);
  require_single(ctx, 1);
  ctx.set_output(0, ctx.element_type(0), shape);
  const MaybeIntegers given = ctx.input(1).constant_integers();
  if (!shape.ranked() || !given || given->size() != 1) return;
  const std::size_t axis = checked_axis(ctx, given->front(), shape.rank());
  if (ctx.input(0).elements() == nullptr || !is_followed_integer(ctx.element_type(0))) return;
  if (const std::optional<Ints> sizes = small_sizes(shape)) follow_running_total(ctx, *sizes, axis);
}

inline void infer_loss(ShapeContext& ctx) {
  const ElementType type = shared_type(ctx, {0, 2});
  expect_index_type(ctx, 1);
  expect_least_rank(ctx, 0, 2);
  const Shape& scores = ctx.shape(0);
  Shape labels = ctx.shape(1);
  if (scores.ranked()) {
    Dims sizes = scores.to_dims();
    sizes.erase(sizes.begin() + 1);
    labels = sizes;
    require_shape(ctx, 1, labels);
    require_shape(ctx, 2, {scores[1]});
  } else {
    require_unseen(ctx);
  }
  ctx.set_output(0, type, ctx.node().string_attribute("reduction", "mean") == "none" ? labels : Shape::scalar());
  ctx.set_output(1, type, scores);
}

DIMGUARD_INLINE void add_reduction_rules(ShapeRules& rules) {
  add_rule(rules,
           {op::ReduceL1, op::ReduceL2, op::ReduceLogSum, op::ReduceLogSumExp, op::ReduceMax, op::ReduceMean,
            op::ReduceMin, op::ReduceProd, op::ReduceSum, op::ReduceSumSquare},
           infer_reduction);
  add_rule(rules, {op::ArgMax, op::ArgMin}, infer_arg_extreme);
  add_rule(rules, {op::CumProd, op::CumSum}, infer_running_total);
  add_rule(rules, {op::NegativeLogLikelihoodLoss, op::SoftmaxCrossEntropyLoss}, infer_loss);
}

}  // namespace dimguard::detail::rules
