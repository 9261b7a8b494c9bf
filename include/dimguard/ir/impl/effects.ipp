#pragma once

#include <algorithm>

#include "dimguard/ir/graph.hpp"

namespace dimguard {
namespace detail {

/// ONNX Runtime's own operators that are plain functions of their inputs.
inline bool is_pure_contrib(const NodeData& node) {
  // clang-format off
  constexpr std::string_view pure[] = {
      "Attention", "BiasGelu", "DequantizeLinear", "DynamicQuantizeMatMul", "EmbedLayerNormalization", "FastGelu",
      "FusedConv", "FusedGemm", "FusedMatMul", "Gelu", "MatMulIntegerToFloat", "MatMulNBits", "MultiHeadAttention",
      "QuantizeLinear", "QuickGelu", "RotaryEmbedding", "SkipLayerNormalization", "SkipSimplifiedLayerNormalization"};
  // clang-format on
  return node.domain() == "com.microsoft" && node.opset == 1 && !node.is_unknown_variant() &&
         std::find(std::begin(pure), std::end(pure), node.op_type()) != std::end(pure);
}

inline bool draws_random_numbers(Node node) {
  switch (node.op()) {
    case op::Bernoulli:
    case op::Multinomial:
    case op::RandomNormal:
    case op::RandomNormalLike:
    case op::RandomUniform:
    case op::RandomUniformLike:
      return true;
    case op::Dropout:
      return node.input(2) && node.input(2).integers() != Ints{0};
    default:
      return false;
  }
}

/// Whether `node` and all within it are known operators, and not random unless `allow_random`. Each function is
/// looked at once, so that nested calls can't take exponential time.
inline bool has_no_effect(NodeData& node, bool allow_random, std::vector<const Function*>& seen) {
  bool harmless = true;
  const auto check_graph = [&](const GraphData& graph) {
    for (NodeData* inner = graph.first; harmless && inner != nullptr; inner = inner->next) {
      harmless = has_no_effect(*inner, allow_random, seen);
    }
  };
  if (node.function == nullptr) {
    harmless = node.op == op::Other ? is_pure_contrib(node) : allow_random || !draws_random_numbers(Node(&node));
  } else if (std::find(seen.begin(), seen.end(), node.function) == seen.end()) {
    seen.push_back(node.function);
    check_graph(*node.function->body);
  }
  for_each_subgraph(node, check_graph);
  return harmless;
}

}  // namespace detail

DIMGUARD_INLINE bool is_deterministic(Node node) {
  std::vector<const detail::Function*> seen;
  return node && detail::has_no_effect(*detail::data_of(node), false, seen);
}

DIMGUARD_INLINE bool is_removable(Node node) {
  std::vector<const detail::Function*> seen;
  return node && detail::has_no_effect(*detail::data_of(node), true, seen);
}

}  // namespace dimguard
