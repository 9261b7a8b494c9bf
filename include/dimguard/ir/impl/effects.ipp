#pragma once

#include <algorithm>

#include "dimguard/ir/graph.hpp"
#include "dimguard/ir/impl/other_schemas.hpp"

namespace dimguard {
namespace detail {

inline Trait traits_of_other(const NodeData& node) {
  if (node.operator_name && node.operator_name->traits) return *node.operator_name->traits;
  if (node.function != nullptr || node.is_unknown_variant() || node.opset != 1) return Trait::None;
  const OtherSchema* schema = find_other_schema(node.domain(), node.op_type());
  return schema == nullptr ? Trait::None : with_implied(schema->traits);
}

/// Whether `node` and all within it are pure, or random if that is allowed. Each function is
/// looked at once, so that nested calls can't take exponential time.
inline bool has_no_effect(NodeData& node, bool allow_random, std::vector<const Function*>& seen) {
  bool harmless = true;
  const auto check_graph = [&](const GraphData& graph) {
    for (NodeData* inner = graph.first; harmless && inner != nullptr; inner = inner->next) {
      harmless = has_no_effect(*inner, allow_random, seen);
    }
  };
  if (const Trait traits = Node(&node).traits(); traits != Trait::None || node.function == nullptr) {
    harmless = has_trait(traits, allow_random ? Trait::Pure | Trait::Random : Trait::Pure);
  } else if (std::find(seen.begin(), seen.end(), node.function) == seen.end()) {
    seen.push_back(node.function);
    check_graph(*node.function->body);
  }
  for_each_subgraph(node, check_graph);
  return harmless;
}

/// It is random only in training.
[[gnu::noinline]] inline Trait traits_of_dropout(Node node) {
  const Trait traits = op_infos[op::Dropout].traits;
  return !node.input(2) || node.input(2).constant_integers().is({0}) ? without(traits, Trait::Random) | Trait::Pure
                                                                     : traits;
}

}  // namespace detail

DIMGUARD_INLINE Trait Node::traits() const {
  if (op() == op::Other) return data_ == nullptr ? Trait::None : detail::traits_of_other(*data_);
  if (op() == op::Dropout) return detail::traits_of_dropout(*this);
  const detail::OpInfo& info = detail::op_infos[op()];
  // Max and its like broadcast only from opset 8 on.
  return data_->opset < 8 && info.max_inputs < 0 ? detail::without(info.traits, Trait::Broadcasting) : info.traits;
}

DIMGUARD_INLINE bool is_deterministic(Node node) {
  std::vector<const detail::Function*> seen;
  return node && detail::has_no_effect(*detail::data_of(node), false, seen);
}

DIMGUARD_INLINE bool is_removable(Node node) {
  std::vector<const detail::Function*> seen;
  return node && detail::has_no_effect(*detail::data_of(node), true, seen);
}

}  // namespace dimguard
