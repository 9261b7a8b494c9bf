// The rules of the operators that run subgraphs.
#pragma once

#include "dimguard/infer/impl/engine.hpp"
#include "dimguard/infer/impl/rules/sequence.hpp"

namespace dimguard::detail {

/// A subgraph of the rule's node, which must have so many inputs and at least so many outputs.
inline GraphData& checked_subgraph(const ShapeContext& context, std::string_view name, std::size_t inputs,
                                   std::size_t outputs) {
  GraphData& graph = *data_of(context.node().graph_attribute(name));
  if (graph.inputs.size() != inputs) {
    context.fail(quote(name), " has ", graph.inputs.size(), " inputs, but must have ", inputs);
  }
  if (graph.result->inputs.size() < outputs) {
    context.fail(quote(name), " has ", graph.result->inputs.size(), " outputs, but must have ", outputs);
  }
  return graph;
}

inline void set_inferred(ShapeContext& context, std::size_t index, Inferred inferred) {
  context.set_output(index, std::move(inferred.type));
  if (ValueData* output = data_of(context.node().output(index))) output->elements = std::move(inferred.elements);
}

DIMGUARD_INLINE void infer_if(ShapeContext& context);
DIMGUARD_INLINE void infer_loop(ShapeContext& context);
DIMGUARD_INLINE void infer_scan(ShapeContext& context);
DIMGUARD_INLINE void infer_sequence_map(ShapeContext& context);

inline void add_control_flow_rules(ShapeRules& rules) {
  rules.add(op::If, infer_if)
      .add(op::Loop, infer_loop)
      .add(op::Scan, infer_scan)
      .add(op::SequenceMap, infer_sequence_map);
}

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/rules/control_flow_if.ipp"
#include "dimguard/infer/impl/rules/control_flow_loops.ipp"
#endif
