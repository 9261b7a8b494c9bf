// Element types that an operator does not take at an earlier opset, and those that need a later file format.
#pragma once

#include "dimguard/ir/impl/schema.hpp"
#include "dimguard/program/impl/opset/respelling.hpp"

namespace dimguard::detail::opsets {

/// One that holds every value of `type`, and that the operator has longer; `Undefined` if there is none.
inline ElementType wider_type(Op op, ElementType type) {
  if (op == op::MaxPool) return ElementType::Float;
  if (type == ElementType::Bool) return ElementType::UInt8;
  if (type == ElementType::Float16 || type == ElementType::BFloat16) return ElementType::Float;
  return is_integer(type) && (bit_width(type) == 8 || bit_width(type) == 16) ? ElementType::Int32
                                                                             : ElementType::Undefined;
}

/// Whether the result, cast back, is the same if the node computes in a wider type.
inline bool can_widen(const Respelling& r, ElementType type) {
  const Op op = r.node.op();
  const bool defines_types = op == op::Cast || op == op::CastLike || op == op::QuantizeLinear ||
                             op == op::DequantizeLinear || op == op::QLinearMatMul;
  if (defines_types || r.data().has_subgraphs || !r.node.is(Trait::Pure) || !r.input()) return false;
  // The maximum of nothing is the least number of the type.
  const bool gives_limit = r.node.is(Trait::Reduction) && is_integer(type) && is_signed(type);
  return wider_type(op, type) != ElementType::Undefined && (!gives_limit || r.is_never_empty(r.input()));
}

/// The first type of an input or output that the node takes only after the target.
inline const Type* late_type(const Respelling& r) {
  for (const char side : {'i', 'o'}) {
    const Values values = side == 'i' ? r.node.inputs() : r.node.outputs();
    for (std::size_t index = 0; index < values.size(); ++index) {
      const Value value = values[index];
      if (value && first_opset_taking(r.node.op(), concat(side, index), value.type()) > r.target) return &value.type();
    }
  }
  return nullptr;
}

inline void fit_element_types(Respelling& r) {
  const Type* late = late_type(r);
  if (late == nullptr) return;
  const ElementType type = late->element;
  const auto is_late = [&](Value value) { return value && value.type().is_tensor() && value.element_type() == type; };
  Values inputs = r.node.inputs();
  if (!late->is_tensor() || !can_widen(r, type) || std::none_of(inputs.begin(), inputs.end(), is_late))
    r.fail(concat("there ", r.node.op_type(), " does not take ", *late));
  for (Value& input : inputs) input = is_late(input) ? r.cast(input, wider_type(r.node.op(), type)) : input;
  Values results = r.add_like(r.node, inputs).outputs();
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (is_late(r.node.output(index))) results[index] = r.cast(results[index], type);
  }
  r.replace(results);
}

inline std::int64_t first_ir_version_with(const Type& type) {
  if (type.element > ElementType::Float8E8M0) return 13;
  if (type.element == ElementType::Float8E8M0) return 12;
  if (type.element == ElementType::Float4E2M1) return 11;
  if (type.element >= ElementType::UInt4) return 10;
  return type.element >= ElementType::Float8E4M3FN ? 9 : type.optional ? 8 : 4;
}

/// That of the release that brought the model's opset, since a runtime of that age refuses a later one; or a later one
/// that something in the model needs.
inline std::int64_t least_ir_version(Model& model) {
  std::int64_t version = 4;  // before it, every weight is an input
  for (const int first_opset : {10, 11, 12, 15, 19, 21, 23, 24, 25}) version += model.opset() >= first_opset ? 1 : 0;
  const auto need = [&](std::int64_t least) { version = std::max(version, least); };
  for (const auto& function : model.functions)
    need(!function->overload.empty() ? 10 : !function->defaults.empty() ? 9 : 8);
  for_each_graph(*model.main, [&](const GraphData& graph) {
    for (const ValueData* input : graph.inputs) need(first_ir_version_with(input->type));
    for (const ValueData* stored : graph.initializers)
      need(stored->graph == nullptr ? 0 : first_ir_version_with(stored->type));
  });
  for_each_node(*model.main, [&](const NodeData& node) {
    if (node.domain() == "ai.onnx.ml") need(node.opset < 3 ? 0 : std::min(node.opset, 5) + 5);
    for (const ValueData* output : node.outputs) need(output == nullptr ? 0 : first_ir_version_with(output->type));
  });
  return version;
}

}  // namespace dimguard::detail::opsets
