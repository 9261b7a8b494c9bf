// The spellings that ONNX Runtime fuses into one kernel when it loads a model. It matches them node for node, so
// saving one of their nodes would cost far more than it gains.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes::detail {

/// Whether the value is `x - ReduceMean(x)`, with which a spelled-out layer norm starts.
inline bool is_centered(Value value) {
  const Node difference = value.producer();
  if (difference.op() != op::Sub) return false;
  const Node mean = difference.input(1).producer();
  return mean.op() == op::ReduceMean && mean.input(0) == difference.input(0);
}

/// The producer of one of the first two inputs of `node`, if that is an `op`; else no node.
inline Node operand_from(Node node, Op op) {
  for (std::size_t i = 0; node && i < 2; ++i) {
    if (node.input(i) && node.input(i).producer().op() == op) return node.input(i).producer();
  }
  return {};
}

/// Whether the node applies the scale or the bias of a spelled-out layer norm, or the scale of an RMS norm.
inline bool ends_norm(Node node) {
  const Node scaling = node.op() == op::Add ? operand_from(node, op::Mul) : node;
  const Node quotient = scaling.op() == op::Mul ? operand_from(scaling, op::Div) : Node();
  const Node root = quotient ? quotient.input(1).producer() : Node();
  if (root.op() != op::Sqrt) return false;
  const Node square = operand_from(operand_from(operand_from(root, op::Add), op::ReduceMean), op::Pow);
  return is_centered(quotient.input(0)) || (node == scaling && square && square.input(0) == quotient.input(0));
}

/// The nodes of BERT's attention that a rule would change: the projections with their biases, which may be 0, the
/// division of the scores, and the second Unsqueeze in `Softmax(q @ k / root + (1 - mask[:, None, None]) * large) @ v`.
class FusedAttention {
 public:
  static constexpr const char* reason = "ONNX Runtime fuses this attention only as it is spelled";

  explicit FusedAttention(BasicRewriter& rw) {
    for (const Node softmax : rw.nodes(op::Softmax)) note(softmax);
  }

  /// Whether it is one of them.
  bool operator()(Node node) const { return nodes_.contains(node.id()); }

 private:
  /// The MatMul behind `Transpose(Reshape(x @ weight + bias))`.
  static Node projection(Value heads) {
    Node node = heads.producer();
    if (node.op() != op::Transpose) return {};
    for (const Op op : {op::Reshape, op::Add, op::MatMul}) node = operand_from(node, op);
    return node && node.input(1).tensor() != nullptr ? node : Node();
  }

  /// The only reader of the node's output, if that is an `op`; else no node.
  static Node reader_of(Node node, Op op) {
    const Node reader = node ? only_reader(node.output()) : Node();
    return reader.op() == op ? reader : Node();
  }

  void note(Node softmax) {
    const Node masked = operand_from(softmax, op::Add);
    const Node scaled = operand_from(masked, op::Div);
    const Node scores = operand_from(scaled, op::MatMul);
    const Node inverted = operand_from(operand_from(masked, op::Mul), op::Sub);
    const Node cast = operand_from(inverted, op::Cast);
    const Node mask = operand_from(cast ? cast : inverted, op::Unsqueeze);
    const Node mixed = reader_of(softmax, op::MatMul);
    if (!scores || !operand_from(mask, op::Unsqueeze) || !mixed) return;
    const Node query = projection(scores.input(0));
    const Node key = projection(scores.input(1));
    const Node value = projection(mixed.input(1));
    if (!query || !key || !value || query.input(0) != key.input(0) || query.input(0) != value.input(0)) return;
    Node output = mixed;
    for (const Op op : {op::Transpose, op::Reshape, op::MatMul}) output = reader_of(output, op);
    for (const Node product : {query, key, value, output}) {
      if (const Node bias = reader_of(product, op::Add)) nodes_.insert({product.id(), bias.id()});
    }
    nodes_.insert({scaled.id(), mask.id()});
  }

  boost::unordered_flat_set<std::size_t> nodes_;
};

}  // namespace dimguard::passes::detail
