#pragma once

#include "dimguard/ir/impl/edit.hpp"

namespace dimguard::detail {

inline void register_use(NodeData& node, std::size_t index) {
  Operand& operand = node.inputs[index];
  if (operand.value == nullptr || node.graph == nullptr) return;
  operand.use = static_cast<std::uint32_t>(operand.value->uses.size());
  operand.value->uses.push_back({&node, static_cast<std::uint32_t>(index)});
  if (node.graph->result == &node) ++operand.value->output_uses;
}

inline void unregister_use(NodeData& node, std::size_t index) {
  const Operand operand = node.inputs[index];
  if (operand.value == nullptr || node.graph == nullptr) return;
  auto& uses = operand.value->uses;
  const Use moved = uses.back();
  uses[operand.use] = moved;
  moved.node->inputs[moved.input].use = operand.use;
  uses.pop_back();
  if (node.graph->result == &node) --operand.value->output_uses;
}

/// Gives a linked node a position between its neighbours'. Where there is no gap, it spreads out the shortest run of
/// following nodes that spans more than the square of its length, which takes logarithmic time amortized.
inline void assign_position(NodeData& node) {
  constexpr std::uint64_t spacing = std::uint64_t{1} << 32U;
  const std::uint64_t before = node.previous == nullptr ? 0 : node.previous->position;
  std::uint64_t count = 1;
  const NodeData* end = node.next;
  for (; end != nullptr && end->position - before <= count * count + count; end = end->next) ++count;
  const std::uint64_t step = end == nullptr ? spacing : (end->position - before) / (count + 1);
  std::uint64_t position = before;
  for (NodeData* moved = &node; moved != end; moved = moved->next) moved->position = position += step;
}

DIMGUARD_INLINE void add_input(NodeData& node, ValueData* value) {
  node.inputs.push_back({value});
  register_use(node, node.inputs.size() - 1);
}

DIMGUARD_INLINE void set_input(NodeData& node, std::size_t index, ValueData* value) {
  unregister_use(node, index);
  node.inputs[index].value = value;
  register_use(node, index);
}

DIMGUARD_INLINE void remove_input(NodeData& node, std::size_t index) {
  for (std::size_t i = index; i < node.inputs.size(); ++i)
    set_input(node, i, i + 1 < node.inputs.size() ? node.inputs[i + 1].value : nullptr);
  node.inputs.pop_back();
}

DIMGUARD_INLINE void add_output(NodeData& node, ValueData* value) {
  if (value != nullptr) {
    value->producer = &node;
    value->graph = node.graph;
    value->index = static_cast<std::uint32_t>(node.outputs.size());
  }
  node.outputs.push_back(value);
}

DIMGUARD_INLINE void set_attributes(NodeData& node, Attributes attributes) {
  node.attributes = std::move(attributes);
  node.has_subgraphs = false;
  for (const Attribute& attribute : node.attributes) {
    if (attribute.payload && !Subgraphs::of(*attribute.payload).empty()) node.has_subgraphs = true;
  }
  for_each_subgraph(node, [&](GraphData& graph) { graph.owner = &node; });
}

DIMGUARD_INLINE void add_graph_input(GraphData& graph, ValueData& value) {
  value.graph = &graph;
  value.is_input = true;
  graph.inputs.push_back(&value);
}

DIMGUARD_INLINE void add_initializer(GraphData& graph, ValueData& value) {
  value.graph = &graph;
  graph.initializers.push_back(&value);
}

DIMGUARD_INLINE void attach(GraphData& graph, NodeData& node, NodeData* next) {
  node.graph = &graph;
  node.next = next == graph.result ? nullptr : next;
  node.previous = node.next == nullptr ? graph.last : node.next->previous;
  (node.previous == nullptr ? graph.first : node.previous->next) = &node;
  (node.next == nullptr ? graph.last : node.next->previous) = &node;
  ++graph.node_count;
  assign_position(node);
  for (std::size_t i = 0; i < node.inputs.size(); ++i) register_use(node, i);
  for (ValueData* output : node.outputs) {
    if (output != nullptr) output->graph = &graph;
  }
}

DIMGUARD_INLINE void detach(NodeData& node) {
  GraphData& graph = *node.graph;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) unregister_use(node, i);
  for (ValueData* output : node.outputs) {
    if (output != nullptr) output->graph = nullptr;
  }
  (node.previous == nullptr ? graph.first : node.previous->next) = node.next;
  (node.next == nullptr ? graph.last : node.next->previous) = node.previous;
  --graph.node_count;
  node.graph = nullptr;
  node.previous = node.next = nullptr;
}

DIMGUARD_INLINE void erase_subgraphs(NodeData& node) {
  for_each_subgraph(node, [](GraphData& graph) {
    for (std::size_t i = 0; i < graph.result->inputs.size(); ++i) set_input(*graph.result, i, nullptr);
    while (graph.last != nullptr) erase(*graph.last);
  });
}

DIMGUARD_INLINE void erase(NodeData& node) {
  erase_subgraphs(node);
  detach(node);
}

DIMGUARD_INLINE void import_domain_of(Model& model, const NodeData& node) {
  if (!node.domain().empty() && model.opset(node.domain()) == 0)
    model.opsets.push_back({std::string(node.domain()), node.opset});
}

DIMGUARD_INLINE bool encloses(const GraphData& outer, const GraphData& inner) {
  const GraphData* graph = &inner;
  while (graph != nullptr && graph != &outer) graph = parent_of(*graph);
  return graph != nullptr;
}

DIMGUARD_INLINE NodeData* ancestor_in(const GraphData& graph, NodeData& node) {
  NodeData* ancestor = &node;
  while (ancestor != nullptr && ancestor->graph != &graph) {
    ancestor = ancestor->graph == nullptr ? nullptr : ancestor->graph->owner;
  }
  return ancestor;
}

DIMGUARD_INLINE void collect_dependencies(const NodeData& node, std::vector<ValueData*>& out) {
  for (const Operand& operand : node.inputs) {
    if (operand.value != nullptr) out.push_back(operand.value);
  }
  for_each_subgraph(node, [&](const GraphData& graph) {
    std::vector<ValueData*> used;
    for (const NodeData* inner = graph.first; inner != nullptr; inner = inner->next) collect_dependencies(*inner, used);
    collect_dependencies(*graph.result, used);
    for (ValueData* value : used) {
      if (value->graph != &graph) out.push_back(value);
    }
  });
}

}  // namespace dimguard::detail
