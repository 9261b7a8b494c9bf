// An If that a pass proposes. A proposal must not be among the uses of what it reads, so until it is accepted its
// branches are empty, their nodes are listed here, and what they read from outside are further inputs of the If.
#pragma once

#include <algorithm>

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/rewrite/impl/proposals.hpp"

namespace dimguard::detail {

/// Null unless `node` is such an If.
inline ProposedIf* proposed_if(Proposals& proposals, const NodeData& node) {
  const auto found = node.has_subgraphs ? proposals.ifs.find(&node) : proposals.ifs.end();
  return found == proposals.ifs.end() ? nullptr : &found->second;
}

/// Visits the nodes of its branches, each before those within it, with the graph that it is in.
template <class Visit>
void for_each_branch_node(Proposals& proposals, const NodeData& node, const Visit& visit) {
  const ProposedIf* proposed = proposed_if(proposals, node);
  if (proposed == nullptr) return;
  for (const ProposedBranch& branch : *proposed) {
    for (NodeData* inner : branch.nodes) {
      visit(*inner, *branch.graph);
      for_each_branch_node(proposals, *inner, visit);
    }
  }
}

/// Keeps only the nodes of `branch` that its results need, and appends what they read from outside to `captured`.
inline void close_branch(Proposals& proposals, ProposedBranch& branch, Values& captured) {
  std::vector<ValueData*> pending = branch.results;
  const std::uint32_t mark = ++proposals.attempt;
  while (!pending.empty()) {
    ValueData* value = pending.back();
    pending.pop_back();
    if (value == nullptr) continue;
    if (value->producer == nullptr || proposals.notes(*value->producer).branch != branch.graph) {
      if (std::ranges::count(captured, Value(value)) == 0) captured.emplace_back(value);
    } else if (std::exchange(proposals.notes(*value->producer).seen, mark) != mark) {
      for (const Operand& operand : value->producer->inputs) pending.push_back(operand.value);
    }
  }
  std::erase_if(branch.nodes, [&](const NodeData* node) { return proposals.notes(*node).seen != mark; });
}

/// Makes the detached `node` an ordinary If.
inline void fill_branches(Proposals& proposals, NodeData& node) {
  const ProposedIf* proposed = proposed_if(proposals, node);
  if (proposed == nullptr) return;
  while (node.inputs.size() > 1) node.inputs.pop_back();
  for (const ProposedBranch& branch : *proposed) {
    for (NodeData* inner : branch.nodes) {
      fill_branches(proposals, *inner);
      for (Operand& operand : inner->inputs) {
        if (operand.value != nullptr) operand.value = &current_value(*operand.value);
      }
      attach(*branch.graph, *inner);
    }
    for (ValueData* result : branch.results) add_input(*branch.graph->result, result);
  }
}

/// Undoes `fill_branches`.
inline void empty_branches(Proposals& proposals, NodeData& node) {
  ProposedIf* proposed = proposed_if(proposals, node);
  if (proposed == nullptr) return;
  Values captured;
  for (ProposedBranch& branch : *proposed) {
    NodeData& result = *branch.graph->result;
    while (!result.inputs.empty()) remove_input(result, result.inputs.size() - 1);
    for (NodeData* inner : branch.nodes) {
      detach(*inner);
      empty_branches(proposals, *inner);
    }
    close_branch(proposals, branch, captured);
  }
  for (const Value value : captured) add_input(node, data_of(value));
}

}  // namespace dimguard::detail
