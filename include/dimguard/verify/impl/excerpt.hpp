// Copies a few nodes of a program into a model of their own.
#pragma once

#include "dimguard/ir/impl/copy.hpp"
#include "dimguard/verify/impl/contents.hpp"

namespace dimguard::detail {

struct Excerpt {
  Model original;
  std::optional<Model> rewritten;  ///< with the same inputs and outputs
  Data inputs;
  Data outputs;  ///< of the original
};

namespace checking {

/// A tensor's sizes are left open unless `with_sizes`, so that a wrong size shows as a difference and not as a refusal.
inline DeclaredTypePtr declare_like(const ValueData& value, const Datum& datum, bool with_sizes) {
  using Kind = DeclaredType::Kind;
  DeclaredType type{.kind = Kind::Tensor, .element = datum ? datum.element_type() : value.type.element};
  if (datum.is_tensor()) {
    type.shape.emplace();
    for (const std::int64_t size : datum.tensor().sizes()) {
      type.shape->push_back(with_sizes ? DeclaredDim{size} : DeclaredDim{});
    }
  }
  const auto wrap = [&](Kind kind) { type = {.kind = kind, .inner = std::make_shared<const DeclaredType>(type)}; };
  if (datum ? datum.is_sequence() : value.type.kind == Type::Kind::Sequence) wrap(Kind::Sequence);
  if (!datum || value.type.optional) wrap(Kind::Optional);
  return std::make_shared<const DeclaredType>(std::move(type));
}

/// An input of an excerpt. Between two programs, each has a value of its own for it.
struct ExcerptInput {
  const ValueData* value;
  Datum datum;
  const ValueData* counterpart = nullptr;
};

/// The nodes of `source` that compute `roots` from `inputs`. The outputs are declared like `expected`.
inline Model cut_out(const Model& source, const std::vector<ExcerptInput>& inputs, const ValueList& roots,
                     const Data& expected) {
  Model model;
  Copier copier(model);
  copier.copy_header(source);
  model.metadata.clear();
  model.ir_version = std::max<std::int64_t>(model.ir_version, 4);  // before, each initializer was an input
  GraphData& graph = *model.main;
  graph.name = "excerpt";
  std::unordered_set<const ValueData*> given;
  for (const ExcerptInput& input : inputs) {
    ValueData& copy = model.new_value(input.value->name.empty() ? concat("input_", given.size()) : input.value->name);
    copy.declared = declare_like(*input.value, input.datum, true);
    add_graph_input(graph, copy);
    for (const ValueData* each : {input.value, input.counterpart}) {
      if (each != nullptr && given.insert(each).second) copier.map(*each, &copy);
    }
  }
  const auto bring_constant = [&](ValueData* value) {
    if (copier.mapped(value) != value) return;
    ValueData& copy = model.new_value(value->name);
    copy.initializer = std::make_shared<const Tensor>(content_of({}, *value).tensor());
    add_initializer(graph, copy);
    copier.map(*value, &copy);
  };
  bool has_calls = false;
  for (const NodeData* node : nodes_behind(roots, [&](const ValueData& value) { return given.contains(&value); })) {
    for (ValueData* operand : dependencies_of(*node)) bring_constant(operand);
    attach(graph, copier.copy_node(*node));
    has_calls |= node->function != nullptr || node->has_subgraphs;
    // A node from a function's body has that function's opset.
    std::erase_if(model.opsets, [&](const OpsetImport& imported) { return imported.domain == node->domain(); });
    model.opsets.push_back({std::string(node->domain()), node->opset});
    for (ValueData* output : outputs_of(*graph.last)) output->declared = nullptr;
  }
  if (!has_calls) model.functions.clear();
  for (std::size_t n = 0; n < roots.size(); ++n) {
    bring_constant(roots[n]);
    ValueData* output = copier.mapped(roots[n]);
    if (output->producer == nullptr || output->output_uses > 0) {
      NodeData& identity = model.new_node(op::Identity);
      add_input(identity, output);
      output = &model.new_value();
      add_output(identity, output);
      attach(graph, identity);
    }
    output->name = concat("excerpt_output_", n);
    output->declared = declare_like(*roots[n], expected[n], false);
    add_input(*graph.result, output);
  }
  return model;
}

inline std::shared_ptr<Excerpt> make_excerpt(const Model& source, const std::vector<ExcerptInput>& inputs,
                                             const ValueList& roots, const Data& expected) {
  auto excerpt = std::make_shared<Excerpt>();
  excerpt->original = cut_out(source, inputs, roots, expected);
  for (const ExcerptInput& input : inputs) excerpt->inputs.push_back(input.datum);
  excerpt->outputs = expected;
  return excerpt;
}

}  // namespace checking
}  // namespace dimguard::detail
