#pragma once

#include "dimguard/infer/impl/declared_types.hpp"
#include "dimguard/infer/impl/engine.hpp"
#include "dimguard/ir/impl/copy.hpp"
#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE void respell(Type& type, const Facts& facts) {
  facts.respell(type.shape);
  if (!type.items) return;
  SequenceItems items = *type.items;
  if (items.length) items.length = facts.simplify(*items.length);
  if (items.each) {
    for (Shape& shape : *items.each) facts.respell(shape);
  }
  if (items.common) {
    for (std::optional<Dim>& size : *items.common) {
      if (size) size = facts.simplify(*size);
    }
  }
  type.items = std::make_shared<SequenceItems>(std::move(items));
}

DIMGUARD_INLINE void respell(std::shared_ptr<const Elements>& elements, const Facts& facts) {
  if (!elements) return;
  std::shared_ptr<Elements> changed;
  for (std::size_t i = 0; i < elements->values.size(); ++i) {
    const Dim element = elements->values[i];
    if (constant(element)) continue;
    const Dim plain = facts.simplify(element);
    if (identical(plain, element)) continue;
    if (!changed) changed = std::make_shared<Elements>(*elements);
    changed->values[i] = plain;
  }
  if (changed) elements = std::move(changed);
}

DIMGUARD_INLINE Inferred graph_output(const GraphData& graph, std::size_t index) {
  const ValueData* value = graph.result->inputs[index].value;
  if (value == nullptr) return {};
  Inferred output{value->type, value->elements};
  respell(output.type, *graph.facts);
  respell(output.elements, *graph.facts);
  return output;
}

inline void forget_outputs(const NodeData& node) {
  for (ValueData* output : node.outputs) {
    if (output == nullptr) continue;
    output->type = {};
    output->constant = nullptr;
    output->elements = nullptr;
  }
}

/// Points to `facts` without owning them.
inline std::shared_ptr<Facts> borrow_facts(Facts& facts) { return {std::shared_ptr<Facts>(), &facts}; }

DIMGUARD_INLINE const ShapeRule* Engine::find_rule(const NodeData& node) const {
  const Node handle(const_cast<NodeData*>(&node));  // handles only read
  if (const ShapeRule* own = own_.find(handle)) return own;
  return builtin_ == nullptr || node.function != nullptr || node.is_unknown_variant() ? nullptr
                                                                                      : builtin_->find(handle);
}

DIMGUARD_INLINE void Engine::infer_node(NodeData& node, const InferenceScope& scope) {
  // A captured value is spelled by the facts of its own graph, never by those of a branch that reads it.
  for (const Operand& operand : node.inputs) {
    ValueData* input = operand.value;
    if (input == nullptr || input->constant || input->graph == nullptr || !input->graph->facts) continue;
    respell(input->type, *input->graph->facts);
    if (input->elements) respell(input->elements, *input->graph->facts);
  }
  forget_outputs(node);
  RuleFrame frame{*this, ledger, node, scope};
  if (scope.outermost == nullptr) frame.scope.outermost = &node;
  const std::uint32_t first_symbol = ledger.symbols.symbol_count();
  try {
    apply_rule(frame);
  } catch (const ModelError&) {
    forget_outputs(node);
    finish_node(frame, first_symbol);
    throw;
  }
  finish_node(frame, first_symbol);
}

DIMGUARD_INLINE void Engine::apply_rule(RuleFrame& frame) {
  NodeData& node = frame.node;
  // A rule that stops early may not have stated all that it requires, so a proposed node gets no type to match.
  const auto give_up = [&] {
    if (frame.scope.unproven != nullptr) forget_outputs(node);
  };
  try {
    if (const ShapeRule* rule = find_rule(node)) {
      ShapeContext context(frame, Node(&node));
      (*rule)(context);
    } else if (node.function != nullptr) {
      infer_call(frame);
    } else if (trust_declared_) {
      const bool share_labels = node.graph == ledger.model.main;
      for (ValueData* output : node.outputs) {
        if (output != nullptr) output->type = trusted_type(*output, share_labels);
      }
    }
  } catch (const UsageError&) {
    give_up();
  } catch (const LimitError&) {
    give_up();
  }
}

DIMGUARD_INLINE void Engine::finish_node(RuleFrame& frame, std::uint32_t first_symbol) {
  NodeData& node = frame.node;
  // Of a subgraph that no rule explains, we know neither the inputs nor whether and how often it runs.
  for_each_subgraph(node, [&](GraphData& graph) {
    for (const GraphData* inferred : frame.inferred) {
      if (inferred == &graph) return;
    }
    const std::uint32_t first_local = ledger.symbols.symbol_count();
    std::vector<Inferred> inputs;
    if (trust_declared_) {
      for (const ValueData* input : graph.inputs) inputs.push_back({trusted_type(*input, false)});
    }
    open_scope(frame, graph);
    infer_subgraph(frame, graph, inputs);
    mark_varying(graph, first_local);
  });

  for (ValueData* output : node.outputs) {
    if (output == nullptr) continue;
    if (output->type.items) respell(output->type, *frame.scope.facts);
    respell(output->elements, *frame.scope.facts);
    complete(*output);
  }
  const std::uint32_t end_symbol = ledger.symbols.symbol_count();
  if (end_symbol == first_symbol) return;
  for (std::uint32_t symbol = first_symbol; symbol < end_symbol; ++symbol) {
    SymbolOrigin& origin = ledger.record(symbol).origin;
    if (origin.node == nullptr && origin.value == nullptr) origin.node = &node;
  }
  for (ValueData* output : node.outputs) {
    if (output != nullptr) note_origins(*output, first_symbol, node.has_subgraphs);
  }
}

DIMGUARD_INLINE void Engine::note_origins(ValueData& value, std::uint32_t first_symbol, bool replace) {
  const auto note = [&](std::span<const Dim> dims, bool is_element) {
    for (std::size_t i = 0; i < dims.size(); ++i) {
      const Symbol* symbol = as_symbol(dims[i]);
      if (symbol == nullptr || symbol->index < first_symbol) continue;
      SymbolOrigin& origin = ledger.record(symbol->index).origin;
      if (origin.value == nullptr || replace) origin = {origin.node, &value, i, is_element};
    }
  };
  if (value.type.shape.ranked()) note(value.type.shape.dims(), false);
  if (value.elements && !is_floating(value.type.element)) note(value.elements->values, true);
}

DIMGUARD_INLINE void Engine::infer_initializer(ValueData& value) {
  value.type = Type::tensor(value.initializer->type(), Shape::of(value.initializer->sizes()));
  value.constant = value.is_variable ? nullptr : value.initializer;
  value.elements = nullptr;
  complete(value);
}

DIMGUARD_INLINE void Engine::complete(ValueData& value) {
  Type& type = value.type;
  if (type.kind == Type::Kind::Sequence) {
    if (type.items && type.items->length) return;
    auto items = type.items ? std::make_shared<SequenceItems>(*type.items) : std::make_shared<SequenceItems>();
    items->length = ledger.fresh(SymbolKind::Unknown);
    type.items = std::move(items);
  } else if (type.kind != Type::Kind::Other && !type.shape.ranked() && type.shape.identity() == 0) {
    type.shape = Shape::unranked(ledger.symbols.fresh_shape_identity());
  }

  const Tensor* tensor = value.constant.get();
  if (tensor == nullptr || value.elements || tensor->count() > limits::symbolic_elements) return;
  if (!(is_integer(tensor->type()) || tensor->type() == ElementType::Bool) || !tensor->has_data()) return;
  auto elements = std::make_shared<Elements>();
  elements->values.reserve(tensor->count());
  for (std::size_t i = 0; i < tensor->count(); ++i) {
    const std::int64_t number = tensor->integer_at(i);
    if (number < 0 && tensor->type() == ElementType::UInt64) return;  // it has wrapped
    elements->values.emplace_back(number);
  }
  value.elements = std::move(elements);
}

DIMGUARD_INLINE Type Engine::trusted_type(const ValueData& value, bool share_labels) {
  return type_from_declared(value.declared, [&](const DeclaredDim& dim, std::size_t) {
    if (const std::optional<Dim> stated = stated_size(dim, ledger.symbols)) return *stated;
    if (!share_labels || is_no_name(dim.name)) return ledger.fresh(SymbolKind::Unknown);
    const auto [entry, is_new] = labels_.try_emplace(dim.name);
    if (is_new) entry->second = ledger.fresh(SymbolKind::Unknown);
    return entry->second;
  });
}

DIMGUARD_INLINE Facts& Engine::open_scope(const RuleFrame& frame, GraphData& graph) {
  if (graph.facts && frame.scope.depth == 0 && frame.inferred.empty()) {
    for_each_subgraph(frame.node, [&](GraphData& own) {
      for_each_graph(own, [&](const GraphData& inner) { old_facts_.push_back(inner.facts); });
    });
  }
  graph.facts = std::make_shared<Facts>(ledger.symbols, *frame.scope.facts);
  return *graph.facts;
}

DIMGUARD_INLINE void Engine::share_scope(const RuleFrame& frame, GraphData& graph) {
  if (graph.facts) open_scope(frame, graph);  // which keeps the old ones alive
  graph.facts = borrow_facts(*frame.scope.facts);
}

DIMGUARD_INLINE std::optional<std::string> Engine::infer_subgraph(RuleFrame& frame, GraphData& graph,
                                                                  std::span<const Inferred> inputs) {
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    ValueData& input = *graph.inputs[i];
    input.type = i < inputs.size() ? inputs[i].type : Type{};
    input.elements = i < inputs.size() ? inputs[i].elements : nullptr;
    complete(input);
  }
  for (ValueData* stored : graph.initializers) {
    if (stored->graph != nullptr && !stored->is_input) infer_initializer(*stored);
  }
  InferenceScope scope = frame.scope;
  scope.facts = graph.facts.get();
  ++scope.depth;
  // The nodes after one that fails are inferred too: passes will visit them.
  std::optional<std::string> failure;
  for (NodeData* node = graph.first; node != nullptr; node = node->next) {
    try {
      infer_in_order(*node, scope);
    } catch (const ModelError& error) {
      if (!failure) failure = error.what();
    }
  }
  if (failure && scope.unproven != nullptr) scope.unproven->emplace_back(false);
  std::vector<const NodeData*>& dead_ends = ledger.with_dead_ends;
  if (failure && (dead_ends.empty() || dead_ends.back() != scope.outermost)) dead_ends.push_back(scope.outermost);
  if (failure && frame.node.op != op::If) ledger.with_dead_bodies.push_back(scope.outermost);
  frame.inferred.push_back(&graph);
  return failure;
}

DIMGUARD_INLINE void Engine::mark_varying(const GraphData& body, std::uint32_t first) {
  for (ValueData* input : body.inputs) note_origins(*input, first, false);
  for (std::uint32_t symbol = first; symbol < ledger.symbols.symbol_count(); ++symbol) {
    Ledger::SymbolRecord& record = ledger.record(symbol);
    // The elements of a captured value are named on their first use, which may be within the body.
    const GraphData* home = record.origin.is_element ? record.origin.value->graph : nullptr;
    if (home == nullptr || encloses(body, *home)) record.varies = true;
  }
}

DIMGUARD_INLINE bool Engine::afford(const GraphData& graph) {
  if (expanded_ > limits::expanded_nodes) return false;
  constexpr std::size_t overhead = 16;  // a new scope costs about as much as so many nodes
  expanded_ += overhead;
  for_each_node(graph, [&](const NodeData&) { ++expanded_; });
  return expanded_ <= limits::expanded_nodes;
}

/// A function's body for one call, in a model of its own, so that the real one does not grow.
class ExpandedCall {
 public:
  ExpandedCall(Ledger& ledger, const NodeData& call)
      : ledger_(ledger), call_(call), first_symbol_(ledger.symbols.symbol_count()), body_(instantiate(model_, call)) {}
  ExpandedCall(const ExpandedCall&) = delete;
  ExpandedCall& operator=(const ExpandedCall&) = delete;

  /// Leaves no pointer to the body behind: a graph that the call passes may capture values of the real model.
  ~ExpandedCall() {
    if (call_.has_subgraphs) {
      while (body_.last != nullptr) erase(*body_.last);
    }
    for (std::size_t i = first_symbol_; i < ledger_.records.size(); ++i) ledger_.records[i].origin = {};
  }

  GraphData& body() const { return body_; }

 private:
  Ledger& ledger_;
  const NodeData& call_;
  std::uint32_t first_symbol_;
  Model model_;
  GraphData& body_;
};

DIMGUARD_INLINE void Engine::infer_call(RuleFrame& frame) {
  const NodeData& call = frame.node;
  // Subgraphs and calls may each nest to the limit, and their depths multiply.
  if (frame.scope.depth >= limits::nesting || !afford(*call.function->body)) return;
  const ExpandedCall expanded(ledger, call);
  GraphData& body = expanded.body();
  body.facts = borrow_facts(*frame.scope.facts);
  std::size_t bound = 0;
  for (const Operand& operand : call.inputs) {
    if (operand.value == nullptr || bound == body.inputs.size()) continue;
    ValueData& input = *body.inputs[bound++];
    input.type = operand.value->type;
    input.constant = operand.value->constant;
    input.elements = operand.value->elements;
  }

  InferenceScope scope = frame.scope;
  ++scope.depth;
  try {
    for (NodeData* node = body.first; node != nullptr; node = node->next) infer_node(*node, scope);
  } catch (const ModelError& error) {
    throw ModelError(concat(label(call), ": in its function, ", error.what()));
  }
  for (std::size_t i = 0; i < call.outputs.size() && i < body.result->inputs.size(); ++i) {
    if (call.outputs[i] == nullptr) continue;
    Inferred output = graph_output(body, i);
    call.outputs[i]->type = std::move(output.type);
    call.outputs[i]->elements = std::move(output.elements);
  }
}

}  // namespace dimguard::detail
