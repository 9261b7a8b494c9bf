#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

DIMGUARD_INLINE Tensor split_heads(Context& c, const Tensor& x, Index heads) {
  require_rank(x, 3, "an input with packed heads");
  const Ints& sizes = x.sizes();
  if (heads <= 0 || sizes[2] % heads != 0) fail({"can't split ", sizes[2], " into ", heads, " heads"});
  return transpose(c, x.reshaped({sizes[0], sizes[1], heads, sizes[2] / heads}), {0, 2, 1, 3});
}

DIMGUARD_INLINE Tensor merge_heads(Context& c, const Tensor& x) {
  require_rank(x, 4, "the result");
  const Ints& sizes = x.sizes();
  return transpose(c, x, {0, 2, 1, 3}).reshaped({sizes[0], sizes[2], sizes[1] * sizes[3]});
}

DIMGUARD_INLINE Tensor repeat_heads(Context& c, const Tensor& x, Index heads) {
  require_rank(x, 4, "a key or value");
  const Ints& sizes = x.sizes();
  if (sizes[1] == heads) return x;
  require(sizes[1] > 0 && heads % sizes[1] == 0, "the heads of keys and values must divide those of the queries");
  return expand(c, with_axis(x, 2), {sizes[0], sizes[1], heads / sizes[1], sizes[2], sizes[3]})
      .reshaped({sizes[0], heads, sizes[2], sizes[3]});
}

DIMGUARD_INLINE Tensor causal_mask(Context& c, Index rows, Index columns, Index offset) {
  const auto mask = Array<bool>::zeros(c, {rows, columns});
  for (Index i = 0; i < mask.count(); ++i) mask[i] = i % columns <= i / columns + offset;
  return mask.tensor;
}

/// The scaled products of queries and keys, after checking that these and the values belong together.
inline Tensor attention_scores(Context& c, const Tensor& queries, const Tensor& keys, const Tensor& values) {
  require_rank(queries, 4, "the queries");
  require_sizes(keys, {queries.sizes()[0], size_of(values, 1), size_of(values, 2), queries.sizes()[3]}, "the keys");
  require_sizes(values, joined(sublist(keys.sizes(), 0, 3), {size_of(values, 3)}), "the values");
  const double scale = c.node().attribute("scale") != nullptr ? real_of(c, "scale", 1)
                                                              : 1 / std::sqrt(static_cast<double>(queries.sizes()[3]));
  return matmul(c, combine(c, op::Mul, queries, scale), repeat_heads(c, keys, queries.sizes()[1]), true);
}

inline Tensor hide_scores(Context& c, const Tensor& scores, const Tensor& visible) {
  broadcast_strides(visible.sizes(), scores.sizes());
  return where(c, visible, scores, scalar_of(scores.type(), -HUGE_VAL));
}

/// Which keys each query may see by its position, as [batch, 1, queries, keys]; nothing if it may see all.
inline std::optional<Tensor> visible_by_position(Context& c, const Ints& sizes) {
  const Index left = int_of(c, "left_window_size", -1);
  const Index stated_right = int_of(c, "right_window_size", -1);
  require(left >= -1 && stated_right >= -1, "a window size must be at least -1");
  const Index right = flag_of(c, "is_causal") ? 0 : stated_right;
  if (left < 0 && right < 0 && !c.has_input(6)) return {};
  const Indices lengths(c, c.has_input(6) ? indices_of(c, 6).tensor : list_of(c, {sizes[3]}));
  if (c.has_input(6)) require_sizes(lengths.tensor, {sizes[0]}, "the lengths");
  const auto visible = Array<bool>::zeros(c, {lengths.count(), 1, sizes[2], sizes[3]});
  for (Index i = 0; i < visible.count(); ++i) {
    const Index key = i % sizes[3];
    const Index length = lengths[i / sizes[3] / sizes[2]];
    if (key >= length) continue;
    // In a cache that is kept outside, the queries are the last of the keys that count.
    const Index first_query = c.has_input(4) ? size_of(c.input(4), 2) : c.has_input(6) ? length - sizes[2] : 0;
    const Index ahead = key - (first_query + i / sizes[3] % sizes[2]);
    visible[i] = (left < 0 || -ahead <= left) && (right < 0 || ahead <= right);
  }
  return visible.tensor;
}

/// A query that sees no key gives zeros.
inline Tensor attention_weights(Context& c, const Tensor& scores) {
  const Tensor sees_none = combine(c, op::Equal, reduce(c, op::ReduceMax, scores, {3}), -HUGE_VAL);
  return where(c, sees_none, scalar_of(scores.type(), 0), softmax(c, scores, 3));
}

inline Tensor mask_scores(Context& c, Tensor scores) {
  const Ints sizes = scores.sizes();
  const ElementType type = scores.type();
  if (c.has_input(3)) {
    const Tensor hidden = scalar_of(type, -HUGE_VAL);
    Tensor bias = c.input(3).type() == ElementType::Bool ? where(c, c.input(3), scalar_of(type, 0), hidden)
                                                         : convert(c, c.input(3), type);
    // A short mask is padded from opset 24 on, and was broadcast before.
    if (c.node().opset() >= 24 && bias.rank() > 0 && size_of(bias, -1) < sizes[3]) {
      const Ints rest = joined(sublist(bias.sizes(), 0, bias.rank() - 1), {sizes[3] - size_of(bias, -1)});
      bias = concatenate(c, bias, expand(c, hidden, rest), -1);
    }
    broadcast_strides(bias.sizes(), sizes);
    scores = combine(c, op::Add, scores, bias);
  }
  const std::optional<Tensor> visible = visible_by_position(c, sizes);
  return visible ? hide_scores(c, scores, *visible) : scores;
}

inline void run_attention(Context& c) {
  const bool packed = c.input(0).rank() == 3;
  require(c.has_input(4) == c.has_input(5), "past keys and values come together");
  const auto heads_of = [&](std::size_t input) {
    const Tensor x = packed ? split_heads(c, c.input(input), int_of(c, input == 0 ? "q_num_heads" : "kv_num_heads"))
                            : c.input(input);
    const Tensor all = input > 0 && c.has_input(4) ? concatenate(c, c.input(input + 3), x, 2) : x;
    if (input > 0) c.set_output(input, all);
    return convert(c, all, working_type(c.input(0).type()));
  };
  const Tensor queries = heads_of(0);
  const Tensor values = heads_of(2);
  Tensor scores = attention_scores(c, queries, heads_of(1), values);
  const Index shown = int_of(c, "qk_matmul_output_mode", 0);
  if (const double cap = real_of(c, "softcap", 0); cap > 0) {
    // At stage 0, ONNX's text has the scores before the cap, and its reference those after it.
    if (shown == 0 && wants(c, 3)) unsupported({"qk_matmul_output_mode 0 together with a softcap"});
    scores = combine(c, op::Mul, apply(c, {op::Tanh}, combine(c, op::Div, scores, cap)), cap);
  }
  if (shown == 0 || shown == 1) finish(c, 3, scores);
  scores = mask_scores(c, scores);
  if (shown == 2) finish(c, 3, scores);
  scores = attention_weights(c, scores);
  if (shown == 3) finish(c, 3, scores);
  const Tensor y = matmul(c, scores, repeat_heads(c, values, queries.sizes()[1]));
  finish(c, 0, packed ? merge_heads(c, y) : y);
}

inline void run_flex_attention(Context& c) {
  const Tensor queries = working_input(c, 0);
  const Tensor values = working_input(c, 2);
  const ElementType precision = type_of(c, "softmax_precision", queries.type());
  const auto modified = [&](const char* attribute, const Tensor& x) {
    if (c.node().attribute(attribute) == nullptr) return x;
    const Data results = run_body(c, attribute, {x});
    require(results.size() == 1, "a modifier must have one output");
    require_sizes(results[0].tensor(), x.sizes(), "a modifier's output");
    return results[0].tensor();
  };
  const Tensor scores =
      modified("score_mod", convert(c, attention_scores(c, queries, working_input(c, 1), values), precision));
  const Tensor weights = convert(c, modified("prob_mod", softmax(c, scores, 3)), values.type());
  finish(c, 0, matmul(c, weights, repeat_heads(c, values, queries.sizes()[1])));
}

DIMGUARD_INLINE Tensor rotate(Context& c, const Tensor& x, const Tensor& cosines, const Tensor& sines,
                              bool interleaved) {
  require_rank(x, 4, "the input");
  require_rank(cosines, 3, "the cosines");
  require_sizes(sines, cosines.sizes(), "the sines");
  const Ints rows = sublist(x.sizes(), 0, 3);
  const Index half = cosines.sizes()[2];
  const Index size = x.sizes()[3];
  broadcast_strides(with_axis(cosines, 1).sizes(), joined(rows, {half}));
  const Tensor pairs =
      slice_axis(c, x, 3, 0, 2 * half).reshaped(joined(rows, interleaved ? Ints{half, 2} : Ints{2, half}));
  const std::size_t axis = interleaved ? 4 : 3;
  const auto term = [&](Index part, const Tensor& factors) {
    return combine(c, op::Mul, without_axis(slice_axis(c, pairs, axis, part, 1), axis),
                   with_axis(convert(c, factors, x.type()), 1));
  };
  const Tensor parts[] = {combine(c, op::Sub, term(0, cosines), term(1, sines)),
                          combine(c, op::Add, term(0, sines), term(1, cosines))};
  const Tensor rotated = stack(c, parts, static_cast<Index>(axis)).reshaped(joined(rows, {2 * half}));
  return concatenate(c, rotated, slice_axis(c, x, 3, 2 * half, size - 2 * half), 3);
}

inline void run_rotary_embedding(Context& c) {
  const bool packed = c.input(0).rank() == 3;
  const Tensor x = packed ? split_heads(c, working_input(c, 0), int_of(c, "num_heads")) : working_input(c, 0);
  const auto angles = [&](std::size_t input) {
    return c.has_input(3) ? gather(c, c.input(input), axis_of(0, c.input(input).rank()), indices_of(c, 3))
                          : c.input(input);
  };
  const Index rotated = int_of(c, "rotary_embedding_dim", 0);
  require(size_of(c.input(1), -1) * 2 == (rotated == 0 ? size_of(x, -1) : rotated),
          "the caches must have half of the rotated size");
  const Tensor y = rotate(c, x, angles(1), angles(2), flag_of(c, "interleaved"));
  finish(c, 0, packed ? merge_heads(c, y) : y);
}

inline void run_linear_attention(Context& c) {
  const std::size_t rule = choice_of(c, "update_rule", {"gated_delta", "gated", "delta", "linear"});
  const bool gated = rule < 2;
  const bool delta = rule % 2 == 0;
  require(c.has_input(4) == gated && c.has_input(5) == delta, "the decay and beta inputs don't suit the update rule");
  const Index heads = int_of(c, "kv_num_heads");
  const auto heads_of = [&](std::size_t input, Index number) {
    return split_heads(c, convert(c, c.input(input), working_type(c.input(0).type())), number);
  };
  const Tensor queries = heads_of(0, int_of(c, "q_num_heads"));
  const Tensor keys = heads_of(1, heads);
  const Tensor values = heads_of(2, heads);
  const Ints& sizes = queries.sizes();
  require_sizes(keys, {sizes[0], heads, sizes[2], sizes[3]}, "the keys");
  require_sizes(values, {sizes[0], heads, sizes[2], values.sizes()[3]}, "the values");
  const Ints state_sizes{sizes[0], heads, sizes[3], values.sizes()[3]};
  Tensor state = c.has_input(3) ? convert(c, c.input(3), queries.type()) : c.allocate(queries.type(), state_sizes);
  require_sizes(state, state_sizes, "the past state");
  const Tensor decay = gated ? expand(c, apply(c, {op::Exp}, heads_of(4, heads)), keys.sizes()) : Tensor();
  const Tensor rate =
      delta ? expand(c, heads_of(5, size_of(c.input(5), -1)), {sizes[0], heads, sizes[2], 1}) : Tensor();
  const Tensor y = c.allocate(queries.type(), {sizes[2], sizes[0], sizes[1], state_sizes[3]});
  for (Index t = 0; state.count() > 0 && t < sizes[2]; ++t) {
    const auto now = [&](const Tensor& x) { return slice_axis(c, x, 2, t, 1); };
    if (gated) state = combine(c, op::Mul, state, transpose_matrices(c, now(decay)));
    const Tensor key = now(keys);
    const Tensor value =
        delta ? combine(c, op::Mul, now(rate), combine(c, op::Sub, now(values), matmul(c, key, state))) : now(values);
    state = combine(c, op::Add, state, combine(c, op::Mul, transpose_matrices(c, key), value));
    const Tensor read = matmul(c, now(queries), repeat_heads(c, state, sizes[1]));
    Mover(y, read).copy(t * count(read), 0, count(read));
  }
  const double stated = real_of(c, "scale", 0);
  const Tensor scaled = combine(c, op::Mul, y, stated != 0 ? stated : 1 / std::sqrt(static_cast<double>(sizes[3])));
  finish(c, 0, merge_heads(c, move_axis(c, scaled, 0, 2)));
  finish(c, 1, state, c.has_input(3) ? 3 : 0);
}

inline void run_swiglu(Context& c) {
  require_sizes(c.input(1), c.input(0).sizes(), "the value");
  finish(c, 0,
         combine(c, op::Mul, apply(c, {op::Swish, real_of(c, "alpha", 1)}, working_input(c, 0)), working_input(c, 1)));
}

DIMGUARD_INLINE void add_attention_kernels(Kernels& table) {
  add_all(table, {{op::Attention, run_attention},
                  {op::LinearAttention, run_linear_attention},
                  {op::RotaryEmbedding, run_rotary_embedding},
                  {op::SwiGLU, run_swiglu}});
  add_all(table, "ai.onnx.preview", 1, {{"FlexAttention", run_flex_attention}});
}

}  // namespace dimguard::detail::kernels
