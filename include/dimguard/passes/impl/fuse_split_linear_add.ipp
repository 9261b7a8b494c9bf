#pragma once

#include <cmath>
#include <set>

#include "dimguard/passes/fuse_split_linear_add.hpp"
#include "dimguard/passes/impl/linear.hpp"

namespace dimguard::passes {
namespace detail {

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

inline bool is_movable_term(const Tensor* term) {
  if (term == nullptr || !may_copy(*term)) return false;
  const std::vector<double> numbers = term->to_doubles();
  const double largest = largest_movable_term(term->type());
  return std::all_of(numbers.begin(), numbers.end(), [&](double number) { return std::abs(number) <= largest; });
}

/// Fuses a tree of sums that has no other terms than the products and modest constants. A computed term may be of any
/// size, so it must be added when the original adds it. `spoiled` has the ids of the sums that were found to hold one,
/// so that each link of a chain stops at the one before.
inline Result whole_product(BasicRewriter& rw, Node sum, std::size_t most_bytes, std::set<std::size_t>& spoiled) {
  constexpr std::size_t most_terms = 1024;  // each sum of a chain looks at all before it
  const auto other_term = [&] {
    spoiled.insert(sum.id());
    return decline("a term is neither a layer over a piece of the one tensor, nor a modest constant");
  };
  std::vector<PartialProduct> parts;
  Values constants;
  Values terms = sum.inputs();
  for (std::size_t done = 0; done < terms.size();) {
    const Value term = terms[done++];
    if (!term || terms.size() > most_terms) return decline("it has too many terms");
    if (const Node nested = private_producer(term, sum); is_sum(nested)) {
      if (spoiled.contains(nested.id())) return other_term();
      for (const Value input : nested.inputs()) terms.push_back(input);
    } else if (const std::optional<PartialProduct> part = partial_product(term, sum)) {
      const PartialProduct& first = parts.empty() ? *part : parts[0];
      if (part->piece.source != first.piece.source || part->layer.outputs() != first.layer.outputs())
        return other_term();
      if (part->layer.bias != nullptr && !is_movable_term(part->layer.bias)) return other_term();
      parts.push_back(*part);
    } else if (is_movable_term(term.tensor())) {
      constants.push_back(term);
    } else {
      return other_term();
    }
  }
  if (parts.size() < 2) return decline("it has fewer than two products");
  const auto start = [](const PartialProduct& part) { return constant(part.piece.begin).value(); };
  std::sort(parts.begin(), parts.end(), [&](const auto& a, const auto& b) { return start(a) < start(b); });
  std::vector<Piece> pieces;
  std::vector<Linear> layers;
  for (const auto& [layer, piece] : parts) {
    pieces.push_back(piece);
    layers.push_back(layer);
  }
  if (!are_the_whole(rw, sum, pieces) || weight_bytes(layers) > most_bytes)
    return decline("the pieces are not the whole, or the weights are too large");
  Value result = add_whole_product(rw, parts);
  for (; !constants.empty(); constants.pop_back()) result = rw.add(op::Add, {result, constants.back()});
  return result;
}

}  // namespace detail

DIMGUARD_INLINE void FuseSplitLinearAdd::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  std::set<std::size_t> spoiled;
  const auto term = [] { return one_of(Add, Sum, Gemm, MatMul)(etc).exclusive(); };
  rule_set(rule("summed-pieces", either(term() + either(term(), c), Sum(etc)))
               .to([&](BasicRewriter& rewriter, Node sum) { return whole_product(rewriter, sum, most_bytes, spoiled); },
                   matched))(rw);
}

}  // namespace dimguard::passes
