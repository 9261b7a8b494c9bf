// Quantizing, dequantizing, and the products of quantized tensors.
#pragma once

#include "dimguard/infer/impl/rules/families.hpp"

namespace dimguard::detail::rules {

/// Requires a scale or zero point to be one for the tensor, for each slice along the axis, or for each block of it.
inline void require_quantization_parameter(ShapeContext& ctx, std::size_t index) {
  if (!has_input(ctx, index)) return;
  const Shape& input = ctx.shape(0);
  const Shape& parameter = ctx.shape(index);
  if (parameter.has_rank(0) || (parameter.has_rank(1) && parameter[0].is(1))) return;
  if (!input.ranked() || !parameter.ranked()) return require_unseen(ctx);
  const std::int64_t given = ctx.node().int_attribute("axis", 1);
  const auto rank = static_cast<std::int64_t>(input.rank());
  if (ctx.node().opset() < 13 || given < -rank || given >= rank) return require_single(ctx, index);
  const std::size_t axis = checked_axis(ctx, given, input.rank());
  if (const std::int64_t block = ctx.node().int_attribute("block_size", 0); block > 0) {
    return require_shape(ctx, index, with_size(input, axis, ceil_div(input[axis], block)));
  }
  const Dim length = shape_of_rank(ctx, index, 1)[0];
  if (!identical(length, input[axis])) ctx.require(length == input[axis] || length == 1);
}

inline void infer_quantize(ShapeContext& ctx) {
  require_quantization_parameter(ctx, 1);
  require_quantization_parameter(ctx, 2);
  const ElementType stated = type_attribute(ctx, "output_dtype", ElementType::Undefined);
  if (stated != ElementType::Undefined) expect_type(ctx, 2, stated);
  const ElementType implied = has_input(ctx, 2) ? ctx.element_type(2) : ElementType::UInt8;
  ctx.set_output(0, stated == ElementType::Undefined ? implied : stated, ctx.shape(0));
}

inline void infer_dequantize(ShapeContext& ctx) {
  shared_type(ctx, {0, 2});
  require_quantization_parameter(ctx, 1);
  require_quantization_parameter(ctx, 2);
  const ElementType implied = ctx.node().opset() < 19 ? ElementType::Float : ctx.element_type(1);
  ctx.set_output(0, type_attribute(ctx, "output_dtype", implied), ctx.shape(0));
}

inline void infer_dynamic_quantize(ShapeContext& ctx) {
  ctx.set_output(0, ElementType::UInt8, ctx.shape(0));
  ctx.set_output(1, ElementType::Float, Shape::scalar());
  ctx.set_output(2, ElementType::UInt8, Shape::scalar());
}

inline void infer_integer_product(ShapeContext& ctx) {
  shared_type(ctx, {0, 2});
  shared_type(ctx, {1, 3});
  const bool convolves = ctx.node().op() == op::ConvInteger;
  ctx.set_output(0, ElementType::Int32,
                 convolves ? conv_shape(ctx, 0, 1, 4) : matmul_shape(ctx, ctx.shape(0), ctx.shape(1)));
}

inline void infer_quantized_product(ShapeContext& ctx) {
  shared_type(ctx, {0, 2});
  shared_type(ctx, {3, 5});
  const bool convolves = ctx.node().op() == op::QLinearConv;
  ctx.set_output(0, ctx.element_type(7),
                 convolves ? conv_shape(ctx, 0, 3, 8) : matmul_shape(ctx, ctx.shape(0), ctx.shape(3)));
}

DIMGUARD_INLINE void add_quantization_rules(ShapeRules& rules) {
  add_rule(rules, {op::ConvInteger, op::MatMulInteger}, infer_integer_product);
  add_rule(rules, {op::DequantizeLinear}, infer_dequantize);
  add_rule(rules, {op::DynamicQuantizeLinear}, infer_dynamic_quantize);
  add_rule(rules, {op::QLinearConv, op::QLinearMatMul}, infer_quantized_product);
  add_rule(rules, {op::QuantizeLinear}, infer_quantize);
}

}  // namespace dimguard::detail::rules
