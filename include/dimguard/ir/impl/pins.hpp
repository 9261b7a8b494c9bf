// Pinned values: those on which something relies that we carry along but do not interpret.
#pragma once

#include <unordered_set>

#include "dimguard/ir/impl/defined_values.hpp"

namespace dimguard::detail {

/// Whether the operator is neither a standard one nor a call. It may use its subgraphs in any way, even by their names.
inline bool is_opaque(const NodeData& node) { return node.op == op::Other && node.function == nullptr; }

inline bool is_within_opaque(const GraphData& inner) {
  for (const GraphData* graph = &inner; graph != nullptr; graph = parent_of(*graph)) {
    if (graph->owner != nullptr && is_opaque(*graph->owner)) return true;
  }
  return false;
}

/// Whether the value belongs to a subgraph of an opaque operator that was read from a file.
inline bool is_held_by_opaque(const ValueData& value) {
  return value.is_pinned && value.graph != nullptr && is_within_opaque(*value.graph);
}

inline void pin_inputs_and_outputs(const NodeData& node) {
  for (const Operand& operand : node.inputs) {
    if (operand.value != nullptr) operand.value->is_pinned = true;
  }
  for (ValueData* output : node.outputs) {
    if (output != nullptr) output->is_pinned = true;
  }
}

/// Pins all that the graph and those within it define or read.
inline void pin_contents(GraphData& outermost) {
  for_each_graph(outermost, [](const GraphData& graph) {
    for_each_defined_value(graph, [](ValueData& value) { value.is_pinned = true; });
    for (const NodeData* node = graph.first; node != nullptr; node = node->next) pin_inputs_and_outputs(*node);
    pin_inputs_and_outputs(*graph.result);
  });
}

/// Pins the sizes that the graph computes at run time, and what is made with them.
inline void pin_computed_sizes(GraphData& outermost) {
  for_each_node(outermost, [](const NodeData& node) {
    for (const Operand& operand : node.inputs) {
      if (operand.value == nullptr || !operand.value->elements || operand.value->constant) continue;
      operand.value->is_pinned = true;
      for (ValueData* output : node.outputs) {
        if (output != nullptr) output->is_pinned = true;
      }
    }
  });
}

/// Whether inlining the node would rename, move or drop a pinned value.
inline bool holds_pinned(const NodeData& node) {
  bool found = false;
  const auto search = [&](GraphData& outermost) {
    for_each_graph(outermost, [&](const GraphData& graph) {
      for_each_defined_value(graph, [&](const ValueData& value) { found |= value.is_pinned; });
    });
  };
  for (const ValueData* output : node.outputs) found |= output != nullptr && output->is_pinned;
  for_each_subgraph(node, search);
  if (node.function != nullptr) search(*node.function->body);
  return found;
}

/// The values from which the nodes and their subgraphs compute, however indirectly.
inline std::unordered_set<ValueData*> values_leading_to(std::vector<const NodeData*> pending) {
  std::unordered_set<ValueData*> values;
  std::unordered_set<const NodeData*> visited;
  const auto reach = [&](ValueData* value) {
    if (value != nullptr && values.insert(value).second && value->producer != nullptr)
      pending.push_back(value->producer);
  };
  while (!pending.empty()) {
    const NodeData* node = pending.back();
    pending.pop_back();
    if (node->graph == nullptr || !visited.insert(node).second) continue;
    for (const Operand& operand : node->inputs) reach(operand.value);
    for_each_subgraph(*node, [&](const GraphData& graph) {
      for (ValueData* input : graph.inputs) reach(input);
      pending.push_back(graph.result);
      for (const NodeData* inner = graph.first; inner != nullptr; inner = inner->next) pending.push_back(inner);
    });
  }
  return values;
}

}  // namespace dimguard::detail
