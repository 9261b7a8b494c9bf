// Deciding an If by the nodes that read it. PyTorch exports `x.squeeze(-1)` on a dynamic axis as an If whose branches
// differ in rank, and what follows mostly works with only one of the two.
#pragma once

#include <algorithm>

#include "dimguard/infer/impl/engine.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard::detail {

inline bool differ_in_rank(const GraphData& one, const GraphData& other, std::size_t outputs) {
  for (std::size_t i = 0; i < outputs; ++i) {
    const ValueData* a = one.result->inputs[i].value;
    const ValueData* b = other.result->inputs[i].value;
    if (a == nullptr || b == nullptr || !a->type.shape.ranked() || !b->type.shape.ranked()) continue;
    if (a->type.shape.rank() != b->type.shape.rank()) return true;
  }
  return false;
}

DIMGUARD_INLINE void Engine::infer_in_order(NodeData& node, const InferenceScope& scope) {
  infer_node(node, scope);
  if (node.op != op::If || is_trying_ || scope.unproven != nullptr || own_.find(Node(&node)) != nullptr) return;
  const Node choice(&node);
  const Dims* flag = choice.input(0).elements();
  if (flag == nullptr || flag->size() != 1) return;
  const Cond cond = flag->front() != 0;
  const GraphData& yes = *data_of(choice.graph_attribute("then_branch"));
  const GraphData& no = *data_of(choice.graph_attribute("else_branch"));
  if (scope.facts->decide(cond) != Truth::Unknown || !differ_in_rank(yes, no, node.outputs.size())) return;

  const bool yes_fails = fails_after(node, yes, scope);
  const bool no_fails = fails_after(node, no, scope);
  if (yes_fails != no_fails) {
    RuleFrame frame{*this, ledger, node, scope};
    if (scope.outermost == nullptr) frame.scope.outermost = &node;
    ShapeContext(frame, choice).require(yes_fails ? !cond : cond);
  }
  infer_node(node, scope);
}

/// Whether a node soon after the If can't run if it takes `branch`. Leaves the types of all these nodes stale.
DIMGUARD_INLINE bool Engine::fails_after(NodeData& choice, const GraphData& branch, InferenceScope scope) {
  constexpr std::size_t farthest = 256;
  constexpr std::size_t most_tried = 256 * farthest;
  for (std::size_t i = 0; i < choice.outputs.size(); ++i) {
    if (choice.outputs[i] == nullptr) continue;
    Inferred output = graph_output(branch, i);
    choice.outputs[i]->type = std::move(output.type);
    choice.outputs[i]->elements = std::move(output.elements);
  }
  old_facts_.push_back(branch.facts);
  scope.facts = old_facts_.emplace_back(std::make_shared<Facts>(ledger.symbols, *branch.facts)).get();
  const std::size_t dead_ends = ledger.with_dead_ends.size();
  const std::size_t dead_bodies = ledger.with_dead_bodies.size();
  const std::size_t end = std::min(tried_ + farthest, most_tried);
  bool fails = false;
  is_trying_ = true;
  try {
    for (NodeData* node = choice.next; node != nullptr && tried_ < end; node = node->next) {
      ++tried_;
      for_each_subgraph(*node, [&](const GraphData& inner) { tried_ += counted_nodes(inner); });
      infer_node(*node, scope);
    }
  } catch (const ModelError&) {
    fails = true;
  }
  is_trying_ = false;
  ledger.with_dead_ends.resize(dead_ends);
  ledger.with_dead_bodies.resize(dead_bodies);
  return fails;
}

}  // namespace dimguard::detail
