// Symbols for what a builder can't know: the element of a tensor, and the changing sizes of a loop's state. They come
// from inference, which notes where each can be read at run time.
#pragma once

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/program/impl/state.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

inline constexpr std::string_view unknowns_domain = "dimguard.builder";

/// The rule of a node that never enters a graph.
inline void add_unknowns_rule(ShapeRules& rules) {
  rules.add(std::string(unknowns_domain), "Unknowns", [](ShapeContext& context) {
    const Ints* axes = context.node().ints_attribute("axes");
    if (axes == nullptr) {
      context.elements_or_symbols(0);
      return;
    }
    Dims sizes = context.shape(0).to_dims();
    for (const std::int64_t axis : *axes) sizes[static_cast<std::size_t>(axis)] = context.data_dependent_size();
    context.set_output(0, context.element_type(0), sizes);
  });
}

inline NodeData& unknowns_node(ProgramState& state, ValueData& input) {
  NodeData& node = state.model.new_node();
  node.operator_name = std::make_shared<const OperatorName>(OperatorName{std::string(unknowns_domain), "Unknowns"});
  node.name = "the state of a loop";
  add_input(node, &input);
  return node;
}

/// Gives symbols to the elements of a small integer tensor, unless it has formulas.
inline void name_elements(ProgramState& state, ValueData& value) {
  state.inference.infer_proposed(unknowns_node(state, value), *value.graph->facts);
}

/// Whether each symbol of these sizes is an input dimension, or is shown by some value.
inline bool can_be_read(const ProgramState& state, const Dims& sizes) {
  for (const Dim size : sizes) {
    for (const Symbol* symbol : symbols_of(size)) {
      if (state.dimension(*symbol) == nullptr && state.inference.origin(*symbol).value == nullptr) return false;
    }
  }
  return true;
}

/// The boolean tensor whose one element `holds` is, if there is one.
inline Value flag_behind(const ProgramState& state, Cond holds) {
  const std::vector<const Symbol*> symbols = symbols_of(indicator(holds));
  if (symbols.size() != 1 || !identical(holds, symbols[0]->dim != 0)) return {};
  const SymbolOrigin origin = state.inference.origin(*symbols[0]);
  const bool is_flag = origin.is_element && origin.value->type.element == ElementType::Bool;
  return is_flag && origin.value->type.shape.element_count().is(1) ? Value(origin.value) : Value();
}

/// Gives `input` the type of `like`, with new symbols at `axes`.
inline void type_with_unknowns(ProgramState& state, ValueData& input, ValueData& like, const Ints& axes) {
  if (axes.empty()) {
    input.type = like.type;
    return;
  }
  NodeData& node = unknowns_node(state, like);
  set_attributes(node, {{"axes", axes}});
  node.outputs.push_back(&input);
  state.inference.infer_proposed(node, *input.graph->facts);
}

}  // namespace dimguard::detail
