// ONNX Runtime's fused activations, normalizations and products.
#pragma once

#include <algorithm>

#include "dimguard/infer/impl/rules/contrib.hpp"

namespace dimguard::detail::rules {
namespace contrib {

/// Requires each of the inputs that is there to be a list as long as the last axis of `shape`.
inline void require_per_feature(ShapeContext& ctx, const Shape& shape, std::initializer_list<std::size_t> inputs) {
  for (const std::size_t index : inputs) {
    require_shape(ctx, index, shape.ranked() && shape.rank() > 0 ? Shape{shape[-1]} : Shape());
  }
}

inline void biased_activation(ShapeContext& ctx) {
  infer_like_first_input(ctx);
  require_per_feature(ctx, ctx.shape(0), {1});
}

inline void bias_split_gelu(ShapeContext& ctx) {
  const Shape x = shape_of_rank(ctx, 0, 3);
  require_per_feature(ctx, x, {1});
  ctx.set_output(0, ctx.element_type(0), with_size(x, 2, exact_quotient(ctx, x[2], 2)));
}

inline void bias_dropout(ShapeContext& ctx) {
  infer_like_first_input(ctx);
  ctx.set_output(1, ElementType::Bool, ctx.shape(0));
}

/// Sets the outputs from 1 to `last` to the statistics of the axes from `axis` on.
inline void set_statistics(ShapeContext& ctx, std::int64_t axis, std::size_t last) {
  Shape shape;
  if (ctx.shape(0).ranked()) {
    Dims sizes = ctx.shape(0).to_dims();
    std::fill(sizes.begin() + static_cast<std::ptrdiff_t>(checked_axis(ctx, axis, sizes.size())), sizes.end(), Dim(1));
    shape = sizes;
  }
  // The kernels for doubles do not keep to `stash_type`.
  const ElementType input = ctx.element_type(0);
  const bool is_sure = input != ElementType::Double && input != ElementType::Undefined;
  const ElementType stash = is_sure ? type_attribute(ctx, "stash_type", ElementType::Float) : ElementType::Undefined;
  for (std::size_t index = 1; index <= last; ++index) ctx.set_output(index, stash, shape);
}

inline void layer_normalization(ShapeContext& ctx) {
  ctx.set_output(0, ctx.element_type(1), ctx.shape(0));
  set_statistics(ctx, ctx.node().int_attribute("axis", -1), 2);
}

inline void skip_layer_normalization(ShapeContext& ctx) {
  infer_like_first_input(ctx);
  set_statistics(ctx, -1, 2);
  ctx.set_output(3, ctx.element_type(0), ctx.shape(0));
  require_per_feature(ctx, ctx.shape(0), {2, 3, 4});
}

inline void skip_group_norm(ShapeContext& ctx) {
  infer_like_first_input(ctx);
  ctx.set_output(1, ctx.element_type(0), ctx.shape(0));
}

inline void embed_layer_normalization(ShapeContext& ctx) {
  const Shape ids = shape_of_rank(ctx, 0, 2);
  require_shape(ctx, 1, ids);
  require_shape(ctx, 7, ids);
  const Shape embedded{ids[0], ids[1], shape_of_rank(ctx, 2, 2)[1]};
  const bool is_quantized = ctx.node().op_type() == "QEmbedLayerNormalization";
  const ElementType element = ctx.element_type(is_quantized ? 8 : 2);
  ctx.set_output(0, element, embedded);
  ctx.set_output(1, ElementType::Int32, {ids[0]});
  ctx.set_output(2, element, embedded);
}

/// An operand of FusedMatMul as it is multiplied. `transBatch` moves the first axis behind the batch axes.
inline Shape transposed_operand(const ShapeContext& ctx, std::size_t index) {
  const Shape& shape = ctx.shape(index);
  if (!shape.ranked() || shape.rank() < 2) return shape;
  Dims sizes = shape.to_dims();
  if (flag(ctx, index == 0 ? "transBatchA" : "transBatchB"))
    std::rotate(sizes.begin(), sizes.begin() + 1, sizes.end() - 1);
  if (flag(ctx, index == 0 ? "transA" : "transB")) std::swap(sizes[sizes.size() - 2], sizes.back());
  return sizes;
}

inline void fused_matmul(ShapeContext& ctx) {
  ctx.set_output(0, shared_type(ctx, {0, 1}),
                 matmul_shape(ctx, transposed_operand(ctx, 0), transposed_operand(ctx, 1)));
}

inline void fused_gemm(ShapeContext& ctx) { ctx.set_output(0, shared_type(ctx), gemm_shape(ctx, 0, 1, 2)); }

inline void fused_conv(ShapeContext& ctx) {
  const Shape shape = conv_shape(ctx, 0, 1, 2);
  ctx.set_output(0, shared_type(ctx), shape);
  require_shape(ctx, 3, shape);
}

inline void pairwise_distances(ShapeContext& ctx) {
  const Shape a = shape_of_rank(ctx, 0, 2);
  const Shape b = shape_of_rank(ctx, 1, 2);
  ctx.unify(a[1], b[1]);
  ctx.set_output(0, shared_type(ctx), {a[0], b[0]});
}

inline void gemm_float8(ShapeContext& ctx) {
  ctx.set_output(0, type_attribute(ctx, "dtype", ElementType::Float), gemm_shape(ctx, 0, 1, 2));
}

inline void torch_embedding(ShapeContext& ctx) {
  if (!ctx.shape(1).ranked()) return ctx.set_output(0, ctx.element_type(0), {});
  Dims sizes = ctx.shape(1).to_dims();
  sizes.push_back(shape_of_rank(ctx, 0, 2)[1]);
  ctx.set_output(0, ctx.element_type(0), sizes);
}

inline void unfold_tensor(ShapeContext& ctx) {
  if (!ctx.shape(0).ranked()) return ctx.set_output(0, ctx.element_type(0), {});
  Dims sizes = ctx.shape(0).to_dims();
  const std::size_t axis = checked_axis(ctx, ctx.node().int_attribute("dim", -1), sizes.size());
  const Dim window = positive_attribute(ctx, "size");
  ctx.require(window <= sizes[axis]);
  sizes[axis] = floor_div(sizes[axis] - window, positive_attribute(ctx, "step", 1)) + 1;
  sizes.push_back(window);
  ctx.set_output(0, ctx.element_type(0), sizes);
}

inline void complex_product(ShapeContext& ctx) {
  ctx.set_output(0, shared_type(ctx), broadcast_shapes(ctx, ctx.shape(0), ctx.shape(1)));
}

inline void murmur_hash(ShapeContext& ctx) {
  ctx.set_output(0, flag(ctx, "positive", true) ? ElementType::UInt32 : ElementType::Int32, ctx.shape(0));
}

/// It adds an axis for the tokens, unless the input is empty.
inline void tokenizer(ShapeContext& ctx) {
  const Shape& text = ctx.shape(0);
  if (!text.ranked() || ctx.decide(any_zero(text.dims())) != Truth::False)
    return ctx.set_output(0, ElementType::String, {});
  Dims sizes = text.to_dims();
  sizes.push_back(ctx.data_dependent_size());
  ctx.set_output(0, ElementType::String, sizes);
}

inline void like_second_input(ShapeContext& ctx) { ctx.set_output(0, ctx.element_type(1), ctx.shape(1)); }
inline void copy_between_devices(ShapeContext& ctx) { ctx.set_output(0, ctx.input(0).type()); }

}  // namespace contrib

DIMGUARD_INLINE void add_contrib_rules(ShapeRules& rules) {
  using namespace contrib;
  add_microsoft_rule(rules,
                     {"BiasAdd", "BiasSoftmax", "Gelu", "GroupNorm", "Inverse", "MoE", "QMoE", "QuickGelu", "Trilu"},
                     infer_like_first_input);
  add_microsoft_rule(rules, {"BiasGelu", "FastGelu"}, biased_activation);
  add_microsoft_rule(rules, {"BiasSplitGelu"}, bias_split_gelu);
  add_microsoft_rule(rules, {"BiasDropout"}, bias_dropout);
  add_microsoft_rule(rules, {"SkipLayerNormalization", "SkipSimplifiedLayerNormalization"}, skip_layer_normalization);
  add_microsoft_rule(rules, {"SkipGroupNorm"}, skip_group_norm);
  add_microsoft_rule(rules, {"EmbedLayerNormalization", "QEmbedLayerNormalization"}, embed_layer_normalization);
  add_microsoft_rule(rules, {"FusedMatMul", "FusedMatMulActivation", "GemmFastGelu", "TransposeMatMul"}, fused_matmul);
  add_microsoft_rule(rules, {"FusedGemm"}, fused_gemm);
  add_microsoft_rule(rules, {"FusedConv"}, fused_conv);
  add_microsoft_rule(rules, {"CDist"}, pairwise_distances);
  add_microsoft_rule(rules, {"NGramRepeatBlock"}, like_second_input);
  add_microsoft_rule(rules, {"GemmFloat8"}, gemm_float8);
  add_microsoft_rule(rules, {"TorchEmbedding"}, torch_embedding);
  add_microsoft_rule(rules, {"UnfoldTensor"}, unfold_tensor);
  add_microsoft_rule(rules, {"ComplexMul", "ComplexMulConj"}, complex_product);
  add_microsoft_rule(rules, {"MurmurHash3"}, murmur_hash);
  add_microsoft_rule(rules, {"Tokenizer"}, tokenizer);

  // In the default domain: what ONNX never adopted, and what it adopted only at a later opset.
  rules.add("", "SimplifiedLayerNormalization", layer_normalization)
      .add("", "LayerNormalization", layer_normalization, 16)
      .add("", "MeanVarianceNormalization", infer_like_first_input, 8)
      .add("", "ThresholdedRelu", infer_like_first_input, 9)
      .add("", "MemcpyFromHost", copy_between_devices)
      .add("", "MemcpyToHost", copy_between_devices);
}

}  // namespace dimguard::detail::rules
