// The primitive edits, which keep lists and uses consistent and check nothing else. Each takes constant time per
// operand that it touches.
#pragma once

#include "dimguard/ir/impl/model.hpp"

namespace dimguard::detail {

/// Appends an input; null is an omitted one. On `graph.result`, this adds an output to the graph.
DIMGUARD_INLINE void add_input(NodeData& node, ValueData* value);
DIMGUARD_INLINE void set_input(NodeData& node, std::size_t index, ValueData* value);
/// Takes an input out; the later ones move up.
DIMGUARD_INLINE void remove_input(NodeData& node, std::size_t index);
/// Appends an output; null is an omitted one.
DIMGUARD_INLINE void add_output(NodeData& node, ValueData* value);
/// Replaces all attributes, and makes `node` the owner of their subgraphs.
DIMGUARD_INLINE void set_attributes(NodeData& node, Attributes attributes);

DIMGUARD_INLINE void add_graph_input(GraphData& graph, ValueData& value);
/// `value.initializer` must be set.
DIMGUARD_INLINE void add_initializer(GraphData& graph, ValueData& value);

/// Puts a detached node before `next`, or last if that is null or `graph.result`.
DIMGUARD_INLINE void attach(GraphData& graph, NodeData& node, NodeData* next = nullptr);
/// Takes a node out of its graph. The nodes of its subgraphs stay among the uses of what they capture.
DIMGUARD_INLINE void detach(NodeData& node);
/// Takes the nodes of its subgraphs out of the uses of what they capture.
DIMGUARD_INLINE void erase_subgraphs(NodeData& node);
/// Detaches a node for good, with the nodes of its subgraphs.
DIMGUARD_INLINE void erase(NodeData& node);

/// Imports the domain of `node`, unless the model has it.
DIMGUARD_INLINE void import_domain_of(Model& model, const NodeData& node);

/// Whether `inner` is `outer` or lies within it.
DIMGUARD_INLINE bool encloses(const GraphData& outer, const GraphData& inner);
/// The node of `graph` that is `node` or holds it in a subgraph; null if there is none.
DIMGUARD_INLINE NodeData* ancestor_in(const GraphData& graph, NodeData& node);
/// Appends the inputs of `node`, and the outer values that its subgraphs use. A value may be listed twice.
DIMGUARD_INLINE void collect_dependencies(const NodeData& node, std::vector<ValueData*>& out);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/ir/impl/edit.ipp"
#endif
