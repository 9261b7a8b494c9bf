#pragma once

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/program/impl/appender.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE Appender::Appender(ProgramState& state, GraphData& graph) : Emitter(state), graph_(&graph) {
  state.names.prepare(state.model);
}

DIMGUARD_INLINE Value Appender::add_check(Cond cond, std::string_view name) {
  // The only index of a one-element table is 0 (or -1): index 1 is an error by the spec.
  const Value index = add(op::Cast, {cond_value(!cond)}, {{"to", ElementType::Int64}});
  const Value zero = add(op::Gather, {integers({0}), index});
  data_of(zero)->producer->name = state().names.take(concat(name, ": ", cond));
  facts().assume(cond);
  return zero;
}

DIMGUARD_INLINE void Appender::place(NodeData& node) {
  node.source = source;
  for (ValueData* output : node.outputs) {
    if (output != nullptr) output->name = state().names.take(node.op_type());
  }
  attach(*graph_, node);
  ++state().edits;
  try {
    state().inference.infer_original(node);
  } catch (const Error&) {
    erase(node);
    throw;
  }
  import_domain_of(state().model, node);
}

DIMGUARD_INLINE void Appender::place(ValueData& literal) {
  literal.name = state().names.take("const");
  add_initializer(*state().model.main, literal);
}

DIMGUARD_INLINE ValueData* Appender::reachable(ValueData& value) {
  return value.graph != nullptr && encloses(*value.graph, *graph_) ? &value : nullptr;
}

DIMGUARD_INLINE void Appender::refuse(const std::string& reason) const {
  throw UsageError(source ? concat(source->file, ':', source->line, ": ", reason) : reason);
}

}  // namespace dimguard::detail
