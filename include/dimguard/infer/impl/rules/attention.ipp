// Operators over sequences of tokens: attention, rotary embeddings, gates and recurrent layers.
#pragma once

#include "dimguard/infer/impl/rules/families.hpp"

namespace dimguard::detail::rules {

/// An input as [batch, heads, sequence, head size]. At rank 3 the heads are packed into the last axis.
inline Shape shape_by_heads(ShapeContext& ctx, std::size_t index, std::size_t rank, std::string_view heads_attribute) {
  if (rank != 3) return shape_of_rank(ctx, index, 4);
  const Shape packed = shape_of_rank(ctx, index, 3);
  const std::int64_t heads = positive_attribute(ctx, heads_attribute);
  return {packed[0], heads, packed[1], exact_quotient(ctx, packed[2], heads)};
}

/// The mask broadcasts to `scores`, except that its last axis may be shorter.
inline void require_attention_mask(ShapeContext& ctx, const Shape& scores) {
  if (!has_input(ctx, 3)) return;
  const Shape& mask = ctx.shape(3);
  if (!mask.ranked() || mask.rank() == 0) return require_broadcast_to(ctx, 3, scores);
  ctx.require(mask[-1] <= scores[3] || mask[-1] == 1);
  require_broadcast_to(ctx, 3, with_size(scores, 3, mask[-1]));
}

inline void infer_attention(ShapeContext& ctx) {
  const ElementType type = shared_type(ctx, {0, 1, 4});
  const ElementType value_type = shared_type(ctx, {2, 5});
  for (const char* side : {"left_window_size", "right_window_size"}) {
    if (ctx.node().int_attribute(side, -1) < -1) ctx.fail("attribute ", side, " must be at least -1");
  }
  if (!ctx.shape(0).ranked() || !ctx.shape(1).ranked() || !ctx.shape(2).ranked()) {
    ctx.set_output(0, type, ctx.shape(0).ranked() ? unknown_shape(ctx, ctx.shape(0).rank()) : Shape());
    for (std::size_t index = 1; index < ctx.node().output_count(); ++index) {
      ctx.set_output(index, index == 2 ? value_type : type, unknown_shape(ctx, 4));
    }
    return;
  }
  const Shape query = shape_by_heads(ctx, 0, ctx.shape(0).rank(), "q_num_heads");
  const Shape key = shape_by_heads(ctx, 1, ctx.shape(1).rank(), "kv_num_heads");
  const Shape value = shape_by_heads(ctx, 2, ctx.shape(2).rank(), "kv_num_heads");
  const Dim batch = ctx.unify(ctx.unify(query[0], key[0]), value[0]);
  const Dim heads = ctx.unify(key[1], value[1]);
  const Dim head_size = ctx.unify(query[3], key[3]);
  exact_quotient(ctx, query[1], heads);
  const Dim past = has_input(ctx, 4) ? shape_of_rank(ctx, 4, 4)[2] : Dim(0);
  require_shape(ctx, 4, {batch, heads, past, head_size});
  require_shape(ctx, 5, {batch, heads, past, value[3]});
  require_shape(ctx, 6, {batch});
  const Dim total = past + ctx.unify(key[2], value[2]);
  const Shape scores{batch, query[1], query[2], total};
  require_attention_mask(ctx, scores);

  const bool packed = ctx.shape(0).rank() == 3;
  ctx.set_output(0, type,
                 packed ? Shape{batch, query[2], query[1] * value[3]} : Shape{batch, query[1], query[2], value[3]});
  ctx.set_output(1, type, {batch, heads, total, head_size});
  ctx.set_output(2, value_type, {batch, heads, total, value[3]});
  ctx.set_output(3, type, scores);
}

inline void infer_linear_attention(ShapeContext& ctx) {
  const ElementType type = shared_type(ctx, {0, 1, 2, 4, 5});
  const Shape query = shape_by_heads(ctx, 0, 3, "q_num_heads");
  const Shape key = shape_by_heads(ctx, 1, 3, "kv_num_heads");
  const Shape value = shape_by_heads(ctx, 2, 3, "kv_num_heads");
  const Dim batch = ctx.unify(ctx.unify(query[0], key[0]), value[0]);
  const Dim steps = ctx.unify(ctx.unify(query[2], key[2]), value[2]);
  const Dim heads = key[1];
  const Shape state{batch, heads, ctx.unify(query[3], key[3]), value[3]};
  require_shape(ctx, 3, state);
  const auto require_gate = [&](std::size_t index, Dim other_width) {
    if (!has_input(ctx, index)) return;
    const Dim width = shape_of_rank(ctx, index, 3)[2];
    ctx.require(width == heads || width == other_width);
    require_shape(ctx, index, {batch, steps, width});
  };
  require_gate(4, heads * key[3]);
  require_gate(5, 1);
  ctx.set_output(0, type, {batch, steps, query[1] * value[3]});
  ctx.set_output(1, has_input(ctx, 3) ? ctx.element_type(3) : type, state);
}

inline void infer_rotary_embedding(ShapeContext& ctx) {
  const Shape& input = ctx.shape(0);
  ctx.set_output(0, shared_type(ctx, {0, 1, 2}), input);
  if (!input.ranked()) return require_unseen(ctx);
  const Shape tokens = shape_by_heads(ctx, 0, input.rank(), "num_heads");
  const std::int64_t stated = ctx.node().int_attribute("rotary_embedding_dim", 0);
  const Dim rotated = stated > 0 ? Dim(stated) : tokens[3];
  ctx.require(rotated <= tokens[3]);
  // Exporters give the positions, or the caches without them, once for the whole batch.
  const Shape places{tokens[0], tokens[2]};
  require_broadcast_to(ctx, 3, places);
  const Shape cache = shape_of_rank(ctx, 1, has_input(ctx, 3) ? 2 : 3);
  if (stated > 0) {
    ctx.require(cache[-1] >= floor_div(rotated, 2));
  } else {
    ctx.unify(rotated, 2 * cache[-1]);
  }
  if (!has_input(ctx, 3)) require_broadcast_to(ctx, 1, {tokens[0], tokens[2], cache[-1]});
  require_shape(ctx, 2, cache);
}

/// The gate and the value do not broadcast.
inline void infer_swiglu(ShapeContext& ctx) {
  const std::size_t known = ctx.shape(0).ranked() ? 0 : 1;
  ctx.set_output(0, shared_type(ctx), ctx.shape(known));
  require_shape(ctx, 1 - known, ctx.shape(known));
}

inline void infer_recurrent(ShapeContext& ctx) {
  const Op code = ctx.node().op();
  const ElementType type = shared_type(ctx, {0, 1, 2, 3, 5, 6, 7});
  const bool batch_first = flag(ctx, "layout");
  const Shape input = shape_of_rank(ctx, 0, 3);
  const Dim steps = input[batch_first ? 1 : 0];
  const Dim batch = input[batch_first ? 0 : 1];
  const Dim directions = ctx.node().string_attribute("direction", "forward") == "bidirectional" ? 2 : 1;
  const bool stated = ctx.node().attribute("hidden_size") != nullptr;
  const Dim hidden = stated ? Dim(positive_attribute(ctx, "hidden_size")) : shape_of_rank(ctx, 2, 3)[2];
  const Dim gates = hidden * (code == op::LSTM ? 4 : (code == op::GRU ? 3 : 1));
  const Shape state = batch_first ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
  require_shape(ctx, 1, {directions, gates, input[2]});
  require_shape(ctx, 2, {directions, gates, hidden});
  require_shape(ctx, 3, {directions, 2 * gates});
  require_shape(ctx, 4, {batch});
  require_shape(ctx, 5, state);
  require_shape(ctx, 6, state);
  require_shape(ctx, 7, {directions, 3 * hidden});
  ctx.set_output(0, type,
                 batch_first ? Shape{batch, steps, directions, hidden} : Shape{steps, directions, batch, hidden});
  ctx.set_output(1, type, state);
  ctx.set_output(2, type, state);
}

DIMGUARD_INLINE void add_attention_rules(ShapeRules& rules) {
  add_rule(rules, {op::Attention}, infer_attention);
  add_rule(rules, {op::GRU, op::LSTM, op::RNN}, infer_recurrent);
  add_rule(rules, {op::LinearAttention}, infer_linear_attention);
  add_rule(rules, {op::RotaryEmbedding}, infer_rotary_embedding);
  add_rule(rules, {op::SwiGLU}, infer_swiglu);
}

}  // namespace dimguard::detail::rules
