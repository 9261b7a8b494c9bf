#pragma once

#include <functional>

#include "dimguard/ir/graph.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard {
namespace detail {

inline const Attribute* typed_attribute(Node node, std::string_view name, Attribute::Kind kind, bool required) {
  const Attribute* found = node.attribute(name);
  if (found == nullptr && required) throw ModelError(concat(node.label(), ": attribute ", quote(name), " is missing"));
  if (found != nullptr && found->kind != kind) {
    throw ModelError(concat(node.label(), ": attribute ", quote(name), " must be ", kind, ", but is ", found->kind));
  }
  return found;
}

/// Empty for `op::Other`.
inline const std::string& standard_op_type(Op op) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    all.reserve(op_count);
    for (const OpInfo& info : op_infos) all.emplace_back(info.name);
    return all;
  }();
  return names[op];
}

template <class List>
const auto& only_item(Node node, const Attribute& attribute, List list) {
  if (!attribute.payload || std::invoke(list, *attribute.payload).empty()) {
    throw ModelError(concat(node.label(), ": attribute ", quote(attribute.name), " has no value"));
  }
  return std::invoke(list, *attribute.payload).front();
}

}  // namespace detail

DIMGUARD_INLINE void Value::throw_absent() { throw UsageError("an omitted input or output was used as a value"); }
DIMGUARD_INLINE void Node::throw_absent() { throw UsageError("there is no such node: the value has no producer"); }

DIMGUARD_INLINE const Tensor* Value::tensor() const {
  const Tensor* stored = data().constant.get();
  return stored != nullptr && stored->has_data() ? stored : nullptr;
}

DIMGUARD_INLINE MaybeIntegers Value::constant_integers() const {
  if (const Dims* formulas = elements()) {
    Ints numbers;
    numbers.reserve(formulas->size());
    for (const Dim formula : *formulas) {
      if (!constant(formula)) return {};
      numbers.push_back(constant(formula).value());
    }
    return MaybeIntegers(std::move(numbers));
  }
  const Tensor* stored = tensor();
  if (stored == nullptr || !(is_integer(stored->type()) || stored->type() == ElementType::Bool)) return {};
  return MaybeIntegers(stored->to_integers());
}

DIMGUARD_INLINE std::vector<Node> Value::users() const {
  std::vector<Node> nodes;
  nodes.reserve(use_count());
  for (const detail::Use& use : data().uses) {
    if (use.node != use.node->graph->result) nodes.emplace_back(use.node);
  }
  return nodes;
}

DIMGUARD_INLINE const std::string& Node::op_type() const {
  return data().operator_name ? data_->operator_name->op_type : detail::standard_op_type(data_->op);
}

DIMGUARD_INLINE const std::string& Node::domain() const {
  return data().operator_name ? data_->operator_name->domain : detail::standard_op_type(op::Other);
}

DIMGUARD_INLINE Values Node::inputs() const {
  Values values;
  values.reserve(input_count());
  for (const detail::Operand& operand : data().inputs) values.emplace_back(operand.value);
  return values;
}

DIMGUARD_INLINE Values Node::outputs() const { return {data().outputs.begin(), data().outputs.end()}; }

DIMGUARD_INLINE const Attribute* Node::attribute(std::string_view name) const {
  for (const Attribute& candidate : attributes()) {
    if (candidate.name == name) return &candidate;
  }
  return nullptr;
}

DIMGUARD_INLINE std::int64_t Node::int_attribute(std::string_view name, std::optional<std::int64_t> fallback) const {
  const Attribute* found = detail::typed_attribute(*this, name, Attribute::Kind::Int, !fallback);
  return found != nullptr ? found->integer : *fallback;
}

DIMGUARD_INLINE float Node::float_attribute(std::string_view name, std::optional<float> fallback) const {
  const Attribute* found = detail::typed_attribute(*this, name, Attribute::Kind::Float, !fallback);
  return found != nullptr ? found->real : *fallback;
}

DIMGUARD_INLINE std::string_view Node::string_attribute(std::string_view name,
                                                        std::optional<std::string_view> fallback) const {
  const Attribute* found = detail::typed_attribute(*this, name, Attribute::Kind::String, !fallback);
  if (found == nullptr) return *fallback;
  return detail::only_item(*this, *found, &detail::AttributePayload::strings);
}

DIMGUARD_INLINE Graph Node::graph_attribute(std::string_view name) const {
  const Attribute* found = detail::typed_attribute(*this, name, Attribute::Kind::Graph, true);
  const auto graphs = [](const auto& payload) -> const auto& { return detail::Subgraphs::of(payload); };
  return Graph(*detail::only_item(*this, *found, graphs));
}

DIMGUARD_INLINE const Ints* Node::ints_attribute(std::string_view name) const {
  const Attribute* found = detail::typed_attribute(*this, name, Attribute::Kind::Ints, false);
  return found != nullptr ? &found->integers : nullptr;
}

DIMGUARD_INLINE const std::vector<float>* Node::floats_attribute(std::string_view name) const {
  const Attribute* found = detail::typed_attribute(*this, name, Attribute::Kind::Floats, false);
  return found != nullptr && found->payload ? &found->payload->floats : nullptr;
}

DIMGUARD_INLINE const std::vector<std::string>* Node::strings_attribute(std::string_view name) const {
  const Attribute* found = detail::typed_attribute(*this, name, Attribute::Kind::Strings, false);
  return found != nullptr && found->payload ? &found->payload->strings : nullptr;
}

DIMGUARD_INLINE const Tensor* Node::tensor_attribute(std::string_view name) const {
  const Attribute* found = detail::typed_attribute(*this, name, Attribute::Kind::Tensor, false);
  return found != nullptr ? &detail::only_item(*this, *found, &detail::AttributePayload::tensors) : nullptr;
}

DIMGUARD_INLINE std::vector<Graph> Node::listed_subgraphs() const {
  std::vector<Graph> graphs;
  detail::for_each_subgraph(data(), [&](detail::GraphData& inner) { graphs.emplace_back(inner); });
  return graphs;
}

DIMGUARD_INLINE Graph Node::graph() const {
  if (!attached()) throw UsageError(label() + " is in no graph");
  return Graph(*data_->graph);
}

DIMGUARD_INLINE Values Graph::inputs() const { return {data_->inputs.begin(), data_->inputs.end()}; }
DIMGUARD_INLINE Values Graph::outputs() const { return Node(data_->result).inputs(); }

DIMGUARD_INLINE Values Graph::initializers() const {
  Values values;
  for (detail::ValueData* value : data_->initializers) {
    if (value->graph != nullptr) values.emplace_back(value);
  }
  return values;
}

DIMGUARD_INLINE std::vector<Node> Graph::nodes() const {
  std::vector<Node> list;
  list.reserve(data_->node_count);
  for (detail::NodeData* node = data_->first; node != nullptr; node = node->next) list.emplace_back(node);
  return list;
}

}  // namespace dimguard
