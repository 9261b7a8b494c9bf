// Removing what has lost its last reader.
#pragma once

#include <algorithm>

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/ir/impl/pins.hpp"
#include "dimguard/rewrite/impl/proposals.hpp"

namespace dimguard::detail {

inline bool is_unused(const NodeData& node) {
  return std::all_of(node.outputs.begin(), node.outputs.end(), [](const ValueData* output) {
    return output == nullptr || (output->uses.empty() && !output->is_pinned);
  });
}

inline void drop_initializer(ProgramState& state, ValueData& value) {
  if (value.graph == state.model.main) {
    std::vector<bool>& dropped = proposals_of(state).dropped;
    dropped.resize(std::max(dropped.size(), state.model.value_ids()));
    dropped[value.id] = true;
  } else {
    std::erase(value.graph->initializers, &value);
  }
  value.graph = nullptr;
}

/// Makes a new or dropped constant an initializer of the main graph, where every scope can read it.
inline void admit_initializer(ProgramState& state, ValueData& value) {
  const std::vector<bool>& dropped = proposals_of(state).dropped;
  if (value.id < dropped.size() && dropped[value.id]) {
    value.graph = state.model.main;
  } else {
    add_initializer(*state.model.main, value);
  }
}

/// Removes each of `candidates` that is unused, then whatever only it used.
inline void remove_unused(ProgramState& state, std::vector<ValueData*> candidates) {
  while (!candidates.empty()) {
    ValueData& value = *candidates.back();
    candidates.pop_back();
    if (value.graph == nullptr || value.is_input || value.is_pinned || !value.uses.empty()) continue;
    if (value.producer == nullptr) {
      drop_initializer(state, value);
    } else if (is_unused(*value.producer) && is_removable(Node(value.producer))) {
      collect_dependencies(*value.producer, candidates);
      erase(*value.producer);
    }
  }
}

/// Removes a node whose outputs are unused, whatever it does.
inline void remove_node(ProgramState& state, NodeData& node) {
  std::vector<ValueData*> operands;
  collect_dependencies(node, operands);
  erase(node);
  remove_unused(state, std::move(operands));
  ++state.edits;
}

/// Whether the operator computes its other outputs alike without this one. MaxPool does not: without its indices,
/// ONNX Runtime takes another kernel, which treats NaN and -inf differently.
inline bool is_optional_output(NodeData& node, std::size_t index) {
  if (Node(&node).is(Trait::Recurrent)) return !is_unused(node);
  return Node(&node).is(Trait::SideOutputs) ? index > 0 : node.op == op::Attention && index == 3;
}

}  // namespace dimguard::detail
