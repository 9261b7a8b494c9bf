#pragma once

#include <unordered_map>
#include <utility>

#include "dimguard/ir/impl/copy.hpp"
#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/support/impl/huge_pages.hpp"

namespace dimguard::detail {

struct Copier::State {
  explicit State(Model& model) : target(model) {}
  Model& target;
  std::unordered_map<const void*, void*> copies;  // of values and functions
  std::vector<ValueData*> by_id;                  // instead, for the values of a whole model
  const NodeData* call = nullptr;
};

/// What the call, or else its function's default, gives for an attribute; null if neither does.
inline const Attribute* actual_attribute(const NodeData& call, const std::string& name) {
  for (const Attributes* candidates : {&call.attributes, &call.function->defaults}) {
    for (const Attribute& attribute : *candidates) {
      if (attribute.name == name) return &attribute;
    }
  }
  return nullptr;
}

DIMGUARD_INLINE Copier::Copier(Model& target) : state_(std::make_unique<State>(target)) {}
DIMGUARD_INLINE Copier::~Copier() = default;

DIMGUARD_INLINE void Copier::map(const ValueData& from, ValueData* to) {
  if (state_->by_id.empty()) {
    state_->copies[&from] = to;
  } else {
    state_->by_id[from.id] = to;
  }
}

DIMGUARD_INLINE ValueData* Copier::mapped(ValueData* from) const {
  if (from != nullptr && !state_->by_id.empty() && state_->by_id[from->id] != nullptr) return state_->by_id[from->id];
  const auto found = state_->copies.find(from);
  return found == state_->copies.end() ? from : static_cast<ValueData*>(found->second);
}

DIMGUARD_INLINE void Copier::bind_call(const NodeData& call) { state_->call = &call; }

DIMGUARD_INLINE void Copier::copy_header(const Model& source) {
  Model& target = state_->target;
  target.path = source.path;
  target.ir_version = source.ir_version;
  target.opsets = source.opsets;
  target.metadata = source.metadata;
  target.extra = source.extra;
  for (const auto& function : source.functions) {
    state_->copies[function.get()] = target.functions.emplace_back(std::make_unique<Function>(*function)).get();
  }
  for (const auto& function : source.functions) {
    Function& copy = *static_cast<Function*>(state_->copies[function.get()]);
    copy.body = &target.new_graph();
    copy_graph(*function->body, *copy.body);
    NodeData holder;  // a default may be a graph
    holder.attributes = function->defaults;
    copy.defaults = copy_node(holder).attributes;
  }
}

DIMGUARD_INLINE ValueData& Copier::copy_value(const ValueData& value) {
  ValueData& copy = state_->target.new_value(value.name);
  copy.initializer = value.initializer;
  copy.declared = value.declared;
  copy.extra = value.extra;
  copy.is_pinned = value.is_pinned;
  copy.is_variable = value.is_variable;
  map(value, &copy);
  return copy;
}

DIMGUARD_INLINE NodeData& Copier::copy_node(const NodeData& node) {
  NodeData& copy = state_->target.new_node();
  copy.op = node.op;
  copy.opset = node.opset;
  copy.operator_name = node.operator_name;
  copy.name = node.name;
  copy.extra = node.extra;
  copy.source = node.source;
  if (node.function != nullptr) {
    const auto found = state_->copies.find(node.function);
    copy.function = found == state_->copies.end() ? node.function : static_cast<const Function*>(found->second);
  }
  copy.inputs.reserve(node.inputs.size());
  for (const Operand& operand : node.inputs) add_input(copy, mapped(operand.value));

  Attributes attributes;
  attributes.reserve(node.attributes.size());
  for (const Attribute& attribute : node.attributes) {
    const bool refers = state_->call != nullptr && attribute.payload && !attribute.payload->reference.empty();
    const Attribute* actual = refers ? actual_attribute(*state_->call, attribute.payload->reference) : &attribute;
    if (actual == nullptr) continue;
    Attribute& added = attributes.emplace_back(*actual);
    if (refers) added.name = attribute.name;
    if (!added.payload || Subgraphs::of(*added.payload).empty()) continue;
    // References in a graph that the call passes are not the callee's, and following them might never end.
    const NodeData* call = std::exchange(state_->call, refers ? nullptr : state_->call);
    auto payload = std::make_shared<AttributePayload>(*added.payload);
    for (GraphData*& graph : Subgraphs::of(*payload)) {
      const GraphData& original = *std::exchange(graph, &state_->target.new_graph());
      copy_graph(original, *graph);
    }
    added.payload = std::move(payload);
    state_->call = call;
  }
  set_attributes(copy, std::move(attributes));
  for (const ValueData* output : node.outputs) add_output(copy, output == nullptr ? nullptr : &copy_value(*output));
  return copy;
}

DIMGUARD_INLINE void Copier::copy_graph(const GraphData& graph, GraphData& into) {
  into.name = graph.name;
  into.extra = graph.extra;
  for (const ValueData* outer : graph.outer_declarations) into.outer_declarations.push_back(&copy_value(*outer));
  for (const ValueData* input : graph.inputs) add_graph_input(into, copy_value(*input));
  for (ValueData* stored : graph.initializers) {
    if (stored->graph != nullptr) add_initializer(into, stored->is_input ? *mapped(stored) : copy_value(*stored));
  }
  for (const NodeData* node = graph.first; node != nullptr; node = node->next) attach(into, copy_node(*node));
  for (const Operand& output : graph.result->inputs) add_input(*into.result, mapped(output.value));
}

DIMGUARD_INLINE void Copier::copy_all(const Model& source) {
  reserve_large(state_->by_id, source.value_ids());
  state_->by_id.resize(source.value_ids());
  copy_header(source);
  state_->target.reserve(source.main->node_count);
  copy_graph(*source.main, *state_->target.main);
}

DIMGUARD_INLINE Model copy_model(const Model& model) {
  Model copy;
  Copier(copy).copy_all(model);
  return copy;
}

DIMGUARD_INLINE GraphData& instantiate(Model& target, const NodeData& call) {
  const GraphData& body = *call.function->body;
  GraphData& graph = target.new_graph();
  graph.name = call.function->name;
  Copier copier(target);
  copier.bind_call(call);
  for (std::size_t i = 0; i < body.inputs.size(); ++i) {
    if (i < call.inputs.size() && call.inputs[i].value != nullptr) {
      add_graph_input(graph, copier.copy_value(*body.inputs[i]));
    } else {
      copier.map(*body.inputs[i], nullptr);
    }
  }
  for (const NodeData* node = body.first; node != nullptr; node = node->next) attach(graph, copier.copy_node(*node));
  for (const Operand& output : body.result->inputs) add_input(*graph.result, copier.mapped(output.value));
  return graph;
}

}  // namespace dimguard::detail
