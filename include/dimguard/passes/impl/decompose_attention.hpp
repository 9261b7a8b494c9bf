// The decompositions of Attention and RotaryEmbedding.
#pragma once

#include <cmath>
#include <limits>

#include "dimguard/passes/impl/decompose_activations.hpp"

namespace dimguard::passes::detail::decomposition {

inline Value swap_heads_and_positions(BasicRewriter& rw, Value x) {
  return rw.add(op::Transpose, {x}, {{"perm", Ints{0, 2, 1, 3}}});
}

/// As [batch, heads, positions, features]. At rank 3 the heads are packed into the last axis.
inline Value by_heads(BasicRewriter& rw, Node node, Value x, const char* count_attribute) {
  if (x.shape().has_rank(4)) return x;
  const Shape& packed = x.shape();
  const std::int64_t heads = node.int_attribute(count_attribute);
  return swap_heads_and_positions(rw, rw.reshape(x, Dims{packed[0], packed[1], heads, floor_div(packed[2], heads)}));
}

inline Value packed_like(BasicRewriter& rw, Value x, Value like) {
  if (like.shape().has_rank(4)) return x;
  const Shape& sizes = x.shape();
  return rw.reshape(swap_heads_and_positions(rw, x), Dims{sizes[0], sizes[2], sizes[1] * sizes[3]});
}

/// Repeats each head for the queries of its group.
inline Value for_each_query_head(BasicRewriter& rw, Value x, Dim heads) {
  const Shape& sizes = x.shape();
  if (rw.proven(sizes[1] == heads)) return x;
  const Dims repeats{1, 1, floor_div(heads, sizes[1]), 1, 1};
  const Value repeated = rw.add(op::Expand, {rw.unsqueeze(x, {2}), rw.shape_value(repeats)});
  return rw.reshape(repeated, Dims{sizes[0], heads, sizes[2], sizes[3]});
}

inline Value positions_from(BasicRewriter& rw, Dim first, Dim count) {
  return rw.add(op::Range, {rw.size_value(first), rw.size_value(first + count), rw.size_value(1)});
}

inline Value masked_scores(BasicRewriter& rw, Node node, Value scores) {
  const Arithmetic f(rw, scores.element_type());
  const auto hiding = [&](Value seen) {
    return f(op::Add, scores,
             rw.add(op::Where, {seen, f.number(0), f.number(-std::numeric_limits<double>::infinity())}));
  };
  if (const Value mask = node.input(3)) {
    scores = mask.element_type() == ElementType::Bool ? hiding(mask)
                                                      : f(op::Add, scores, in_type(rw, mask, scores.element_type()));
  }
  const std::int64_t left = node.int_attribute("left_window_size", -1);
  const std::int64_t right = node.int_attribute("is_causal", 0) != 0 ? 0 : node.int_attribute("right_window_size", -1);
  if (left < 0 && right < 0) return scores;
  const Dim past = node.input(4) ? node.input(4).shape()[2] : Dim(0);
  const Value own_place = rw.unsqueeze(positions_from(rw, past, scores.shape()[2]), {1});
  const Value key_place = positions_from(rw, 0, scores.shape()[3]);
  const auto hide_past = [&](Value later, Value earlier, std::int64_t distance) {
    scores = hiding(distance == 0 ? f(op::LessOrEqual, later, earlier)
                                  : f(op::LessOrEqual, rw.add(op::Sub, {later, earlier}), rw.size_value(distance)));
  };
  if (right >= 0) hide_past(key_place, own_place, right);
  if (left >= 0) hide_past(own_place, key_place, left);
  return scores;
}

/// Why ONNX Runtime may hide other keys than the specification does; null if they agree. The inputs have ranks.
inline const char* masking_dispute(const BasicRewriter& rw, Node node) {
  const bool is_causal = node.int_attribute("is_causal", 0) != 0;
  if (is_causal && !rw.proven(node.input(0).shape()[-2] != 1 || node.input(1).shape()[-2] <= 1))
    return "it is causal and may have one query for several new keys, which runtimes mask differently";
  if (node.float_attribute("softcap", 0) > 0 && (node.input(3) || is_causal))
    return "it has a mask and a softcap, which runtimes apply in different orders";
  return nullptr;
}

/// Whether the operator may itself hide every key of a query. ONNX Runtime then gives the mean of the values.
inline bool may_hide_all_keys(Node node) {
  const Value mask = node.input(3);
  return mask && (mask.element_type() == ElementType::Bool || node.int_attribute("is_causal", 0) != 0);
}

inline void warn_of_runtime(BasicRewriter& rw, Node node) {
  const char* reason = masking_dispute(rw, node);
  if (reason == nullptr && may_hide_all_keys(node))
    reason = "a query whose keys are all masked gives zeros, not the mean of the values";
  if (reason == nullptr) return;
  rw.report(Level::Warning, "runtime-differs",
            std::string("it is decomposed as the specification says, and not as ONNX Runtime runs it: ") + reason,
            node);
}

inline Values attention(BasicRewriter& rw, Node node) {
  for (const Value input : node.inputs()) {
    if (input && !input.shape().ranked()) return {};
  }
  if (node.input(6) || (node.output(3) && node.output(3).use_count() > 0)) return {};
  const Value query = by_heads(rw, node, node.input(0), "q_num_heads");
  const auto with_past = [&](std::size_t index) {
    const Value fresh = by_heads(rw, node, node.input(index), "kv_num_heads");
    return node.input(index + 3) ? rw.add(op::Concat, {node.input(index + 3), fresh}, {{"axis", 2}}) : fresh;
  };
  const Value key = with_past(1);
  const Value value = with_past(2);
  // A mask that is shorter than the keys is padded, not broadcast.
  const Value mask = node.input(3);
  if (mask && (mask.shape().has_rank(0) || !rw.proven(mask.shape()[-1] == key.shape()[2]))) return {};
  warn_of_runtime(rw, node);

  const bool precise = node.int_attribute("softmax_precision", 1) == static_cast<std::int64_t>(ElementType::Double);
  const ElementType type = precise ? ElementType::Double : working_type(query);
  const Arithmetic f(rw, type);
  Value scaled = in_type(rw, query, type);
  if (node.attribute("scale") != nullptr) {
    scaled = f.scaled(scaled, node.float_attribute("scale"));
  } else if (const MaybeConstant features = rw.constant(query.shape()[3])) {
    scaled = f.scaled(scaled, 1 / std::sqrt(static_cast<double>(features.value())));
  } else {
    scaled = f(op::Div, scaled, f(op::Sqrt, in_type(rw, rw.size_value(query.shape()[3]), type)));
  }
  const Value keys = for_each_query_head(rw, in_type(rw, key, type), query.shape()[1]);
  Value scores = f(op::MatMul, scaled, rw.add(op::Transpose, {keys}, {{"perm", Ints{0, 1, 3, 2}}}));
  if (const float cap = node.float_attribute("softcap", 0); cap > 0)
    scores = f.scaled(f(op::Tanh, f(op::Div, scores, cap)), cap);
  scores = masked_scores(rw, node, scores);
  Value weights = rw.add(op::Softmax, {scores}, {{"axis", 3}});
  if (mask || node.int_attribute("left_window_size", -1) >= 0) {  // a query that sees no key gives zeros
    const Value sees_none =
        f(op::Equal, rw.reduce(op::ReduceMax, scores, {3}, true), -std::numeric_limits<double>::infinity());
    weights = rw.add(op::Where, {sees_none, f.number(0), weights});
  }
  const Value mixed = f(op::MatMul, weights, for_each_query_head(rw, in_type(rw, value, type), query.shape()[1]));
  return {packed_like(rw, in_type(rw, mixed, query.element_type()), node.input(0)), key, value};
}

inline Values rotary_embedding(BasicRewriter& rw, Node node) {
  if (!node.input(0).shape().ranked()) return {};
  const Value x = by_heads(rw, node, node.input(0), "num_heads");
  const MaybeConstant features = rw.constant(x.shape()[3]);
  if (!features) return {};
  const std::int64_t stated = node.int_attribute("rotary_embedding_dim", 0);
  const std::int64_t rotated = stated > 0 ? stated : features.value();
  const std::int64_t half = rotated / 2;
  const auto table = [&](std::size_t index) {
    const Value rows = node.input(3) ? rw.add(op::Gather, {node.input(index), node.input(3)}) : node.input(index);
    return rw.unsqueeze(rw.slice(rows, {0}, {half}, {2}), {1});
  };
  const Value cosine = table(1);
  const Value sine = table(2);
  const bool interleaved = node.int_attribute("interleaved", 0) != 0;
  const Value real = interleaved ? rw.slice(x, {0}, {rotated}, {3}, {2}) : rw.slice(x, {0}, {half}, {3});
  const Value imaginary = interleaved ? rw.slice(x, {1}, {rotated}, {3}, {2}) : rw.slice(x, {half}, {rotated}, {3});
  const Arithmetic f(rw, x.element_type());
  Values parts{rw.add(op::Sub, {f(op::Mul, cosine, real), f(op::Mul, sine, imaginary)}),
               rw.add(op::Add, {f(op::Mul, sine, real), f(op::Mul, cosine, imaginary)})};
  if (interleaved) {
    const Value pairs = rw.add(op::Concat, {rw.unsqueeze(parts[0], {4}), rw.unsqueeze(parts[1], {4})}, {{"axis", 4}});
    parts = {rw.reshape(pairs, Dims{x.shape()[0], x.shape()[1], x.shape()[2], rotated})};
  }
  if (rotated < features.value()) parts.push_back(rw.slice(x, {rotated}, {features.value()}, {3}));
  return {packed_like(rw, parts.size() == 1 ? parts[0] : rw.add(op::Concat, parts, {{"axis", 3}}), node.input(0))};
}

}  // namespace dimguard::passes::detail::decomposition
