// ONNX Runtime's quantized operators.
#pragma once

#include <algorithm>

#include "dimguard/infer/impl/rules/contrib.hpp"

namespace dimguard::detail::rules {
namespace contrib {

inline ElementType type_of_input_or(const ShapeContext& ctx, std::size_t index, ElementType fallback) {
  return has_input(ctx, index) ? ctx.element_type(index) : fallback;
}

inline void quantize(ShapeContext& ctx) {
  ctx.set_output(0, type_of_input_or(ctx, 2, ElementType::UInt8), ctx.shape(0));
}
inline void dequantize(ShapeContext& ctx) { ctx.set_output(0, ctx.element_type(1), ctx.shape(0)); }

inline void quantized_binary(ShapeContext& ctx) {
  ctx.set_output(0, ctx.element_type(0), broadcast_shapes(ctx, ctx.shape(0), ctx.shape(3)));
}

inline void quantized_where(ShapeContext& ctx) {
  const Shape values = broadcast_shapes(ctx, ctx.shape(1), ctx.shape(4));
  ctx.set_output(0, ctx.element_type(1), broadcast_shapes(ctx, ctx.shape(0), values));
}

/// After the output's scale and zero point, each part comes with its own two.
inline void quantized_concat(ShapeContext& ctx) {
  ctx.set_output(0, ctx.element_type(1), {});
  if (!ctx.shape(2).ranked()) return;
  Dims sizes = ctx.shape(2).to_dims();
  const std::size_t joined = checked_axis(ctx, ctx.node().int_attribute("axis"), sizes.size());
  for (std::size_t index = 5; index < ctx.node().input_count(); index += 3) {
    const Shape part = shape_of_rank(ctx, index, sizes.size());
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      sizes[axis] = axis == joined ? sizes[axis] + part[axis] : ctx.unify(sizes[axis], part[axis]);
    }
  }
  ctx.set_output(0, ctx.element_type(1), sizes);
}

/// Applies `pool` to the first input with its channels in second place, and moves them back.
template <class Pool>
void set_pooled(ShapeContext& ctx, bool channels_last, const Pool& pool) {
  ctx.set_output(0, ctx.element_type(0), {});
  if (!ctx.shape(0).ranked()) return;
  expect_least_rank(ctx, 0, 3);
  Dims sizes = ctx.shape(0).to_dims();
  if (channels_last) std::rotate(sizes.begin() + 1, sizes.end() - 1, sizes.end());
  sizes = pool(std::move(sizes));
  if (channels_last) std::rotate(sizes.begin() + 1, sizes.begin() + 2, sizes.end());
  ctx.set_output(0, ctx.element_type(0), sizes);
}

inline void quantized_pool(ShapeContext& ctx) {
  const bool channels_last = ctx.node().op_type() == "NhwcMaxPool" || flag(ctx, "channels_last");
  set_pooled(ctx, channels_last, [&](const Dims& sizes) { return pool_shape(ctx, sizes).to_dims(); });
}

inline void quantized_global_pool(ShapeContext& ctx) {
  set_pooled(ctx, flag(ctx, "channels_last"), [](Dims sizes) {
    std::fill(sizes.begin() + 2, sizes.end(), Dim(1));
    return sizes;
  });
}

inline void quantized_conv(ShapeContext& ctx) {
  if (!flag(ctx, "channels_last")) return ctx.set_output(0, ctx.element_type(7), conv_shape(ctx, 0, 3, 8));
  ctx.set_output(0, ctx.element_type(7), {});
  if (!ctx.shape(0).ranked()) return;
  expect_least_rank(ctx, 0, 3);
  Dims sizes = ctx.shape(0).to_dims();
  std::rotate(sizes.begin() + 1, sizes.end() - 1, sizes.end());
  sizes = conv_shape(ctx, Shape(sizes), shape_of_rank(ctx, 3, sizes.size()), 8).to_dims();
  std::rotate(sizes.begin() + 1, sizes.begin() + 2, sizes.end());
  ctx.set_output(0, ctx.element_type(7), sizes);
}

inline void quantized_reduce_mean(ShapeContext& ctx) {
  ctx.set_output(0, ctx.element_type(0), {});
  const Shape& shape = ctx.shape(0);
  const Ints* given = ctx.node().ints_attribute("axes");
  if (!shape.ranked() || given == nullptr || given->empty()) return;
  const Axes axes = checked_axes(ctx, *given, shape.rank());
  Dims sizes;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (std::find(axes.begin(), axes.end(), axis) == axes.end()) {
      sizes.push_back(shape[axis]);
    } else if (flag(ctx, "keepdims", true)) {
      sizes.emplace_back(1);
    }
  }
  ctx.set_output(0, ctx.element_type(0), sizes);
}

inline void quantized_gemm(ShapeContext& ctx) {
  ctx.set_output(0, type_of_input_or(ctx, 8, ElementType::Float), gemm_shape(ctx, 0, 3, 6));
}

/// The third input is a scale, of the result's type.
inline void matmul_to_float(ShapeContext& ctx) {
  ctx.set_output(0, ctx.element_type(2), matmul_shape(ctx, ctx.shape(0), ctx.shape(1)));
}

inline void matmul_to_int32(ShapeContext& ctx) {
  const bool is_unsigned = ctx.element_type(0) == ElementType::UInt16 && ctx.element_type(1) == ElementType::UInt16;
  const bool is_signed = ctx.element_type(0) == ElementType::Int16 || ctx.element_type(1) == ElementType::Int16;
  ctx.set_output(0,
                 is_signed     ? ElementType::Int32
                 : is_unsigned ? ElementType::UInt32
                               : ElementType::Undefined,
                 matmul_shape(ctx, ctx.shape(0), ctx.shape(1)));
}

/// The weight is packed, so its shape is in the attributes.
inline void matmul_packed(ShapeContext& ctx) {
  Dims weight{positive_attribute(ctx, "K"), positive_attribute(ctx, "N")};
  if (!flag(ctx, "transB", true)) std::swap(weight[0], weight[1]);
  ctx.set_output(0, ctx.element_type(0), matmul_shape(ctx, ctx.shape(0), weight));
}

inline void gather_block_quantized(ShapeContext& ctx) {
  ctx.set_output(0, ctx.element_type(2), {});
  const Shape& indices = ctx.shape(1);
  if (!ctx.shape(0).ranked() || !indices.ranked() || ctx.element_type(0) == ElementType::Undefined) return;
  Dims sizes = ctx.shape(0).to_dims();
  const std::size_t axis = checked_axis(ctx, ctx.node().int_attribute("gather_axis", 0), sizes.size());
  if (ctx.element_type(0) == ElementType::UInt8) {  // each byte of the last axis packs several elements
    if (axis + 1 == sizes.size()) return;
    sizes.back() *= 8 / positive_attribute(ctx, "bits", 4);
  }
  sizes.insert(sizes.erase(sizes.begin() + static_cast<std::ptrdiff_t>(axis)), indices.begin(), indices.end());
  ctx.set_output(0, ctx.element_type(2), sizes);
}

inline void quantized_lstm(ShapeContext& ctx) {
  const Shape x = shape_of_rank(ctx, 0, 3);
  const Dim directions = ctx.node().string_attribute("direction", "forward") == "bidirectional" ? 2 : 1;
  const Dim hidden = positive_attribute(ctx, "hidden_size");
  ctx.set_output(0, ctx.element_type(0), {x[0], directions, x[1], hidden});
  ctx.set_output(1, ctx.element_type(0), {directions, x[1], hidden});
  ctx.set_output(2, ctx.element_type(0), {directions, x[1], hidden});
}

}  // namespace contrib

DIMGUARD_INLINE void add_contrib_quantized_rules(ShapeRules& rules) {
  using namespace contrib;
  add_microsoft_rule(rules, {"QuantizeLinear"}, quantize);
  add_microsoft_rule(rules, {"DequantizeLinear"}, dequantize);
  add_microsoft_rule(rules, {"QLinearLeakyRelu", "QLinearSigmoid", "QLinearSoftmax"}, infer_like_first_input);
  add_microsoft_rule(rules, {"QLinearAdd", "QLinearMul"}, quantized_binary);
  add_microsoft_rule(rules, {"QLinearWhere"}, quantized_where);
  add_microsoft_rule(rules, {"QLinearConcat"}, quantized_concat);
  add_microsoft_rule(rules, {"NhwcMaxPool", "QLinearAveragePool"}, quantized_pool);
  add_microsoft_rule(rules, {"QLinearGlobalAveragePool"}, quantized_global_pool);
  add_microsoft_rule(rules, {"QLinearConv"}, quantized_conv);
  add_microsoft_rule(rules, {"QLinearReduceMean"}, quantized_reduce_mean);
  add_microsoft_rule(rules, {"QGemm"}, quantized_gemm);
  add_microsoft_rule(rules, {"DynamicQuantizeMatMul", "MatMulIntegerToFloat"}, matmul_to_float);
  add_microsoft_rule(rules, {"MatMulBnb4", "MatMulNBits"}, matmul_packed);
  add_microsoft_rule(rules, {"MatMulInteger16"}, matmul_to_int32);
  add_microsoft_rule(rules, {"GatherBlockQuantized"}, gather_block_quantized);
  add_microsoft_rule(rules, {"DynamicQuantizeLSTM"}, quantized_lstm);
}

}  // namespace dimguard::detail::rules
