// ONNX Runtime's attention operators.
#pragma once

#include <algorithm>

#include "dimguard/infer/impl/rules/contrib.hpp"

namespace dimguard::detail::rules {
namespace contrib {

struct Projections {
  Dim key;
  Dim value;
};

/// The widths of the projections that one weight packs side by side.
inline Projections packed_projections(ShapeContext& ctx, Dim features) {
  const Shape weight = shape_of_rank(ctx, 1, 2);
  ctx.unify(features, weight[0]);
  const Ints* widths = ctx.node().ints_attribute("qkv_hidden_sizes");
  if (widths == nullptr || widths->empty()) {
    const Dim third = exact_quotient(ctx, weight[1], 3);
    return {third, third};
  }
  if (widths->size() != 3) ctx.fail("qkv_hidden_sizes must have 3 entries");
  ctx.unify(weight[1], Dim((*widths)[0]) + (*widths)[1] + (*widths)[2]);
  return {(*widths)[1], (*widths)[2]};
}

/// Attention and QAttention, whose cache is one tensor: [2, batch, heads, length, head size].
inline void projecting_attention(ShapeContext& ctx) {
  const bool is_quantized = ctx.node().op_type() == "QAttention";
  const ElementType element = ctx.element_type(is_quantized ? 2 : 0);
  const Shape x = shape_of_rank(ctx, 0, 3);
  const Projections widths = packed_projections(ctx, x[2]);
  ctx.set_output(0, element, {x[0], x[1], widths.value});

  const std::int64_t heads = positive_attribute(ctx, "num_heads");
  Dim length = x[1];
  exact_quotient(ctx, widths.key, heads);
  const Dim head_size = exact_quotient(ctx, widths.value, heads);  // ONNX Runtime sizes the whole cache for the values
  if (const std::size_t past_index = is_quantized ? 8 : 4; has_input(ctx, past_index)) {
    const Dim past = shape_of_rank(ctx, past_index, 5)[3];
    require_shape(ctx, past_index, {2, x[0], heads, past, head_size});
    length = flag(ctx, "past_present_share_buffer") ? past : past + length;
  }
  ctx.set_output(1, element, {2, x[0], heads, length, head_size});
}

inline void packed_attention(ShapeContext& ctx) {
  const Shape x = shape_of_rank(ctx, 0, 2);
  ctx.set_output(0, ctx.element_type(0), {x[0], packed_projections(ctx, x[1]).value});
}

/// Keys or values, whichever way they are laid out.
struct HeadLayout {
  Dim length;
  Dim head_size;
};

inline HeadLayout head_layout(ShapeContext& ctx, const Shape& shape, std::int64_t heads) {
  if (shape.has_rank(3)) return {shape[1], exact_quotient(ctx, shape[2], heads)};  // [batch, length, features]
  if (shape.has_rank(4)) return {shape[2], shape[3]};                              // [batch, heads, length, head size]
  if (shape.has_rank(5)) return {shape[1], shape[4]};  // [batch, length, heads, 2 or 3, head size]
  return {ctx.unknown_size(), ctx.unknown_size()};
}

inline void multi_head_attention(ShapeContext& ctx) {
  const ElementType element = ctx.element_type(0);
  for (std::size_t index = 0; index < 3; ++index) ctx.set_output(index, element, {});
  const Shape& query = ctx.shape(0);
  if (!query.has_rank(5) && !(query.has_rank(3) && has_input(ctx, 1))) return;
  const std::int64_t heads = positive_attribute(ctx, "num_heads");
  const Shape& key_shape = has_input(ctx, 1) ? ctx.shape(1) : query;
  const HeadLayout key = head_layout(ctx, key_shape, heads);
  const HeadLayout value = has_input(ctx, 2) ? head_layout(ctx, ctx.shape(2), heads) : key;
  ctx.set_output(0, element, {query[0], query[1], value.head_size * heads});

  Dim total = key.length;
  Dim stored = total;
  if (has_input(ctx, 6)) {
    const Dim past = shape_of_rank(ctx, 6, 4)[2];
    const bool appends = key_shape.has_rank(3) && !has_input(ctx, 8);
    total = appends ? past + key.length : ctx.unknown_size();
    stored =
        has_input(ctx, 8) ? past : total;  // given the past's length, the cache is a buffer that is written in place
  }
  ctx.set_output(1, element, {query[0], heads, stored, key.head_size});
  ctx.set_output(2, element, {query[0], heads, stored, value.head_size});
  ctx.set_output(3, ElementType::Undefined, {query[0], heads, query[1], total});
}

/// GroupQueryAttention and SparseAttention. Without keys, the query packs all three projections.
inline void grouped_attention(ShapeContext& ctx) {
  const ElementType element = ctx.element_type(0);
  const Shape query = shape_of_rank(ctx, 0, 3);
  const std::int64_t heads = positive_attribute(ctx, "num_heads");
  const std::int64_t kv_heads = positive_attribute(ctx, "kv_num_heads");
  const Dim head_size = exact_quotient(ctx, query[2], has_input(ctx, 1) ? Dim(heads) : Dim(kv_heads) * 2 + heads);
  ctx.set_output(0, element, {query[0], query[1], head_size * heads});

  // The cache either grows to the total length, or is a buffer that is written in place: a longer one, or one that
  // holds only a window.
  const bool is_sparse = ctx.node().op_type() == "SparseAttention";
  const Dim total = size_argument(ctx, is_sparse ? 7 : 6);
  for (const std::size_t index : {std::size_t{1}, std::size_t{2}}) {
    if (has_input(ctx, index + 2)) {
      const Shape past = shape_of_rank(ctx, index + 2, 4);
      const Dim length = is_sparse || flag(ctx, "sliding_window_cache") ? past[2] : max(past[2], total);
      ctx.set_output(index, ctx.element_type(index + 2), {ctx.unify(query[0], past[0]), kv_heads, length, past[3]});
    } else if (ctx.node().int_attribute("kv_cache_bit_width", 0) == 0) {
      ctx.set_output(index, element, {query[0], kv_heads, total, head_size});
    }
  }
  ctx.set_output(3, element,
                 {query[0], heads, query[1], flag(ctx, "sliding_window_cache") ? ctx.unknown_size() : total});
}

/// Attention on one token with caches that are written in place: [batch, heads, capacity, head size].
inline void decoder_masked_attention(ShapeContext& ctx) {
  const Shape query = shape_of_rank(ctx, 0, 3);
  ctx.set_output(0, ctx.element_type(0),
                 has_input(ctx, 1) ? query : with_size(query, 2, exact_quotient(ctx, query[2], 3)));
  for (const std::size_t index : {std::size_t{1}, std::size_t{2}}) {
    if (has_input(ctx, index + 4) && flag(ctx, "past_present_share_buffer"))
      ctx.set_output(index, ctx.input(index + 4).type());
  }
}

inline void decoder_masked_self_attention(ShapeContext& ctx) {
  const Shape x = shape_of_rank(ctx, 0, 3);
  ctx.set_output(0, ctx.element_type(0), {x[0], x[1], packed_projections(ctx, x[2]).value});
  if (flag(ctx, "past_present_share_buffer")) ctx.set_output(1, ctx.input(4).type());
}

/// The tokens of all sequences lie one after the other, and the caches are blocks that are written in place.
inline void paged_attention(ShapeContext& ctx) {
  const Shape query = shape_of_rank(ctx, 0, 2);
  const std::int64_t heads = positive_attribute(ctx, "num_heads");
  const Dim packed = Dim(positive_attribute(ctx, "kv_num_heads")) * 2 + heads;
  ctx.set_output(0, ctx.element_type(0),
                 {query[0], has_input(ctx, 1) ? query[1] : exact_quotient(ctx, query[1], packed) * heads});
  ctx.set_output(1, ctx.input(3).type());
  ctx.set_output(2, ctx.input(4).type());
}

inline void packed_multi_head_attention(ShapeContext& ctx) {
  const Shape& query = ctx.shape(0);
  if (query.has_rank(4)) return ctx.set_output(0, ctx.element_type(0), {query[0], query[1] * query[3]});
  ctx.set_output(0, ctx.element_type(0), has_input(ctx, 2) ? shape_of_rank(ctx, 2, 2) : unknown_shape(ctx, 2));
}

inline void remove_padding(ShapeContext& ctx) {
  const Shape x = shape_of_rank(ctx, 0, 3);
  ctx.set_output(0, ctx.element_type(0), {ctx.data_dependent_size(0, x[0] * x[1]), x[2]});
  ctx.set_output(1, ElementType::Int32, {x[0], x[1]});
  ctx.set_output(2, ElementType::Int32, {x[0] + 1});
  ctx.set_output(3, ElementType::Int32, {1});
}

inline void restore_padding(ShapeContext& ctx) {
  const Shape places = shape_of_rank(ctx, 1, 2);
  ctx.set_output(0, ctx.element_type(0), {places[0], places[1], shape_of_rank(ctx, 0, 2)[1]});
}

/// Unlike the standard operator, it lets heads of keys be shared, and queries have fewer heads than the state.
inline void linear_attention(ShapeContext& ctx) {
  const Shape query = shape_of_rank(ctx, 0, 3);
  const std::int64_t heads = positive_attribute(ctx, "q_num_heads");
  const std::int64_t kv_heads = positive_attribute(ctx, "kv_num_heads");
  const Dim value_size = exact_quotient(ctx, shape_of_rank(ctx, 2, 3)[2], kv_heads);
  ctx.set_output(0, ctx.element_type(0), {query[0], query[1], value_size * std::max(heads, kv_heads)});
  ctx.set_output(1, ctx.element_type(has_input(ctx, 3) ? 3 : 0),
                 {query[0], kv_heads, exact_quotient(ctx, query[2], heads), value_size});
}

/// The state is the end of the last axis, one shorter than the kernel.
inline void causal_conv(ShapeContext& ctx) {
  const std::int64_t axes = positive_attribute(ctx, "ndim", 1);
  if (axes > 3) ctx.fail("attribute ndim must be at most 3");
  const std::size_t rank = static_cast<std::size_t>(axes) + 2;
  const Shape x = shape_of_rank(ctx, 0, rank);
  const Dim kernel = shape_of_rank(ctx, 1, rank)[-1];
  ctx.require(kernel >= 1);
  ctx.set_output(0, ctx.element_type(0), x);
  ctx.set_output(1, ctx.element_type(0), with_size(x, rank - 1, kernel - 1));
}

inline void gemma_rotary_embedding(ShapeContext& ctx) {
  ctx.set_output(0, ctx.input(1).type());
  ctx.set_output(1, ctx.input(3).type());
}

inline void gated_position_bias(ShapeContext& ctx) {
  const Shape tokens = has_input(ctx, 6) ? shape_of_rank(ctx, 6, 2) : shape_of_rank(ctx, 0, 3);
  ctx.set_output(0, ctx.element_type(0), {tokens[0], positive_attribute(ctx, "num_heads"), tokens[1], tokens[1]});
}

inline void relative_position_bias(ShapeContext& ctx) {
  ctx.set_output(0, ctx.element_type(0),
                 {1, shape_of_rank(ctx, 0, 2)[1], size_argument(ctx, 1), size_argument(ctx, 2)});
}

}  // namespace contrib

DIMGUARD_INLINE void add_contrib_attention_rules(ShapeRules& rules) {
  using namespace contrib;
  add_microsoft_rule(rules, {"Attention", "QAttention"}, projecting_attention);
  add_microsoft_rule(rules, {"PackedAttention"}, packed_attention);
  add_microsoft_rule(rules, {"MultiHeadAttention"}, multi_head_attention);
  add_microsoft_rule(rules, {"GroupQueryAttention", "SparseAttention"}, grouped_attention);
  add_microsoft_rule(rules, {"LongformerAttention", "RotaryEmbedding"}, infer_like_first_input);
  add_microsoft_rule(rules, {"RelativePositionBias"}, relative_position_bias);
  add_microsoft_rule(rules, {"GatedRelativePositionBias"}, gated_position_bias);
  add_microsoft_rule(rules, {"DecoderMaskedMultiHeadAttention"}, decoder_masked_attention);
  add_microsoft_rule(rules, {"DecoderMaskedSelfAttention"}, decoder_masked_self_attention);
  add_microsoft_rule(rules, {"PagedAttention"}, paged_attention);
  add_microsoft_rule(rules, {"PackedMultiHeadAttention"}, packed_multi_head_attention);
  add_microsoft_rule(rules, {"RemovePadding"}, remove_padding);
  add_microsoft_rule(rules, {"RestorePadding"}, restore_padding);
  add_microsoft_rule(rules, {"LinearAttention"}, linear_attention);
  add_microsoft_rule(rules, {"CausalConvWithState"}, causal_conv);
  add_microsoft_rule(rules, {"GemmaRotaryEmbedding"}, gemma_rotary_embedding);
}

}  // namespace dimguard::detail::rules
