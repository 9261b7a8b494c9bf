#pragma once

#include "dimguard/passes/fuse_split_linear_add.hpp"
#include "dimguard/passes/impl/linear.hpp"

namespace dimguard::detail::peephole {

inline bool is_sum(Node node) { return node.op() == op::Add || node.op() == op::Sum; }

/// A term of a sum that is a linear layer over a piece of some tensor's last axis.
struct PartialProduct {
  Linear layer;
  Piece piece;
};

inline std::optional<PartialProduct> partial_product(Value term, Node sum) {
  std::optional<Linear> layer = linear_at(private_producer(term, sum));
  if (!layer) return std::nullopt;
  if (layer->output != term) layer->bias = nullptr;  // that Add is part of the sum, and its constant another term
  const std::optional<Piece> piece = piece_of(layer->input);
  if (!piece || !constant(piece->begin) || !(piece->end - piece->begin).is(layer->inputs())) return std::nullopt;
  const std::size_t rank = piece->source.shape().rank();
  return piece->axis + 1 == rank && layer->input.shape().has_rank(rank) ? std::optional(PartialProduct{*layer, *piece})
                                                                        : std::nullopt;
}

inline Value add_whole_product(BasicRewriter& rw, const std::vector<PartialProduct>& parts) {
  const Linear& first = parts[0].layer;
  const auto outputs = static_cast<std::size_t>(first.outputs());
  Tensor weight(first.weight->type(), {constant(parts.back().piece.end).value(), first.outputs()});
  std::vector<double> bias;
  for (const auto& [layer, piece] : parts) {
    copy_weight(layer, weight, static_cast<std::size_t>(constant(piece.begin).value()) * outputs);
    if (layer.bias != nullptr) bias.resize(outputs);
    for (std::size_t i = 0; layer.bias != nullptr && i < outputs; ++i) bias[i] += layer.bias->double_at(i);
  }
  return add_linear(rw, parts[0].piece.source, weight, bias);
}

inline bool fuse_summed_products(BasicRewriter& rw, Node sum, std::size_t most_bytes) {
  const Node reader = only_reader(sum.output());
  if (is_sum(reader) && reader.graph() == sum.graph()) return false;  // start from the top of the tree
  std::vector<PartialProduct> parts;
  Values others;
  for (Values pending = sum.inputs(); !pending.empty();) {
    const Value term = pending.back();
    pending.pop_back();
    const Node inner = private_producer(term, sum);
    const std::optional<PartialProduct> part = partial_product(term, sum);
    if (!term) return false;
    if (is_sum(inner)) {
      for (const Value input : inner.inputs()) pending.push_back(input);
    } else if (part && (parts.empty() || (part->piece.source == parts[0].piece.source &&
                                          part->layer.outputs() == parts[0].layer.outputs()))) {
      parts.push_back(*part);
    } else {
      others.push_back(term);
    }
  }
  if (parts.size() < 2) return false;
  const auto start = [](const PartialProduct& part) { return constant(part.piece.begin).value(); };
  std::sort(parts.begin(), parts.end(), [&](const auto& a, const auto& b) { return start(a) < start(b); });
  std::vector<Piece> pieces;
  std::vector<Linear> layers;
  for (const auto& [layer, piece] : parts) {
    pieces.push_back(piece);
    layers.push_back(layer);
  }
  if (!are_the_whole(rw, sum, pieces) || weight_bytes(layers) > most_bytes) return false;
  Value result = add_whole_product(rw, parts);
  for (; !others.empty(); others.pop_back()) result = rw.add(op::Add, {result, others.back()});
  return rewrite_to(rw, sum, result, "summed-pieces");
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void FuseSplitLinearAdd::operator()(Rewriter<needs>& rw) const {
  using namespace detail::peephole;
  run_rules(rw, rw.nodes({op::Add, op::Sum}),
            [&](BasicRewriter& editor, Node sum) { return fuse_summed_products(editor, sum, most_bytes); });
}

}  // namespace dimguard::passes
