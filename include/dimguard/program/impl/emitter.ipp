#pragma once

#include <algorithm>

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/ir/impl/schema.hpp"
#include "dimguard/program/emitter.hpp"
#include "dimguard/program/impl/state.hpp"

namespace dimguard {

DIMGUARD_EMITTED int Emitter::opset() const { return state_->model.opset(); }
DIMGUARD_EMITTED Truth Emitter::decide(Cond cond) const { return facts().decide(cond); }
DIMGUARD_EMITTED Interval Emitter::bounds(Dim dim) const { return facts().bounds(dim); }
DIMGUARD_EMITTED Dim Emitter::simplify(Dim dim) const { return facts().simplify(dim); }

DIMGUARD_EMITTED Node Emitter::finish(detail::NodeData& node, const Values& inputs, Attributes attributes,
                                      std::size_t outputs) {
  std::size_t count = inputs.size();
  while (count > 0 && !inputs[count - 1]) --count;
  const std::string mismatch = detail::signature_mismatch(node.op, node.opset, count, outputs, attributes);
  if (!mismatch.empty()) refuse(detail::concat(node.op_type(), " can't have ", mismatch));
  node.inputs.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    detail::ValueData* input = inputs[i] ? reachable(*detail::data_of(inputs[i])) : nullptr;
    if (inputs[i] && input == nullptr) {
      refuse(detail::concat(node.op_type(), " can't read ", detail::quote(inputs[i].name()), " from here"));
    }
    detail::add_input(node, input);
  }
  for (const Attribute& attribute : attributes) {
    if (attribute.payload && !detail::Subgraphs::of(*attribute.payload).empty())
      refuse(
          detail::concat("the subgraph ", detail::quote(attribute.name), " is another node's, and two can't share it"));
  }
  detail::set_attributes(node, std::move(attributes));
  while (node.outputs.size() < outputs) detail::add_output(node, &state_->model.new_value());
  place(node);
  return Node(&node);
}

DIMGUARD_EMITTED Node Emitter::add_node(Op op, const Values& inputs, Attributes attributes, std::size_t outputs) {
  if (op == op::Other || !has(op))
    refuse(detail::concat("opset ", opset(), " has no operator ", detail::op_infos[op].name));
  return finish(state_->model.new_node(op), inputs, std::move(attributes), outputs);
}

DIMGUARD_EMITTED Node Emitter::add_node(std::string_view domain, std::string_view op_type, const Values& inputs,
                                        Attributes attributes, std::size_t outputs) {
  if (domain.empty() || domain == "ai.onnx") {
    const Op op = detail::find_op(op_type, opset());
    if (op == op::Other) refuse(detail::concat("opset ", opset(), " has no operator ", detail::quote(op_type)));
    return add_node(op, inputs, std::move(attributes), outputs);
  }
  detail::NodeData& node = state_->model.new_node();
  node.operator_name =
      std::make_shared<const detail::OperatorName>(detail::OperatorName{std::string(domain), std::string(op_type)});
  node.opset = state_->model.opset(domain);
  if (node.opset == 0) node.opset = detail::find_opset(state_->offered_domains, domain);
  if (node.opset == 0) node.opset = 1;
  for (const auto& function : state_->model.functions) {
    if (function->domain == domain && function->name == op_type && function->overload.empty())
      node.function = function.get();
  }
  detail::give_traits(state_->options.traits, node);
  return finish(node, inputs, std::move(attributes), outputs);
}

DIMGUARD_EMITTED void Emitter::import_domain(std::string_view domain, int version) {
  int known = state_->model.opset(domain);
  if (known == 0) known = detail::find_opset(state_->offered_domains, domain);
  if (version < 1 || (known != 0 && known != version)) {
    refuse(detail::concat("the domain ", detail::quote(domain), " can't be imported at version ", version,
                          known == 0 ? "" : detail::concat(": the model has it at ", known)));
  }
  if (known == 0) state_->offered_domains.push_back({std::string(domain), version});
}

DIMGUARD_EMITTED Node Emitter::add_like(Node node, const Values& inputs, const Attributes& changed) {
  Attributes attributes = node.attributes();
  const detail::NodeData& original = *detail::data_of(node);
  if (original.has_subgraphs) refuse(node.label() + " has subgraphs, which two nodes can't share");
  for (const Attribute& change : changed) {
    std::erase_if(attributes, [&](const Attribute& old) { return old.name == change.name; });
    attributes.push_back(change);
  }
  detail::NodeData& copy = state_->model.new_node();
  copy.op = original.op;
  copy.opset = original.opset;
  copy.operator_name = original.operator_name;
  copy.function = original.function;
  for (const detail::ValueData* output : original.outputs) {
    detail::add_output(copy, output == nullptr ? nullptr : &state_->model.new_value());
  }
  return finish(copy, inputs, std::move(attributes), original.outputs.size());
}

DIMGUARD_EMITTED Value Emitter::shared(const std::string& key) {
  const auto found = state_->shared_values.find(key);
  return Value(found == state_->shared_values.end() ? nullptr : reachable(*found->second));
}

DIMGUARD_EMITTED Value Emitter::share(std::string key, Value value) {
  state_->shared_values.insert_or_assign(std::move(key), detail::data_of(value));
  return value;
}

DIMGUARD_EMITTED Value Emitter::literal(Tensor tensor) {
  constexpr std::size_t most_shared_bytes = 256;
  std::string key;
  if (tensor.byte_size() <= most_shared_bytes && tensor.type() != ElementType::String && tensor.has_data()) {
    const std::span<const std::byte> bytes = tensor.bytes();
    key = detail::concat('#', static_cast<int>(tensor.type()), '[', detail::join(tensor.sizes()), ']',
                         std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
    if (const Value known = shared(key)) return known;
  }
  detail::ValueData& value = state_->model.new_value();
  value.initializer = std::make_shared<Tensor>(detail::TensorAccess::sealed(std::move(tensor)));
  state_->inference.infer_initializer(value);
  place(value);
  return key.empty() ? Value(&value) : share(std::move(key), Value(&value));
}

DIMGUARD_EMITTED Value Emitter::integers(const Ints& elements) {
  return literal(Tensor::of({static_cast<std::int64_t>(elements.size())}, elements));
}

DIMGUARD_EMITTED Value Emitter::scalar(ElementType type, double element) {
  return literal(Tensor::from_doubles(type, {}, {&element, 1}));
}

DIMGUARD_EMITTED std::optional<Ints> Emitter::constant_reshape_target(const Shape& input,
                                                                      std::span<const Dim> target) const {
  Ints numbers;
  Dim others = 1;
  std::size_t inferred = 0;
  for (std::size_t axis = 0; axis < target.size(); ++axis) {
    const MaybeConstant size = constant(target[axis]);
    if (size && size.value() > 0) {
      numbers.push_back(size.value());
    } else if (input.ranked() && axis < input.rank() && proven(input[axis] == target[axis])) {
      numbers.push_back(0);
    } else {
      numbers.push_back(-1);
      ++inferred;
      continue;
    }
    others *= target[axis];
  }
  // A -1 is the element count divided by the other sizes: [0, -1] fails on an empty batch.
  if (inferred > 1 || (inferred == 1 && !proven(others != 0))) return std::nullopt;
  return numbers;
}

DIMGUARD_EMITTED Value Emitter::reshape(Value input, std::span<const Dim> target) {
  if (const std::optional<Ints> numbers = constant_reshape_target(input.shape(), target)) {
    return add(op::Reshape, {input, integers(*numbers)});
  }
  const bool may_be_zero = std::any_of(target.begin(), target.end(), [&](Dim size) { return !proven(size != 0); });
  Attributes attributes;
  if (may_be_zero && opset() >= 14) attributes.emplace_back("allowzero", 1);
  return add(op::Reshape, {input, shape_value(target)}, std::move(attributes));
}

DIMGUARD_EMITTED Value Emitter::add_with_list(Op op, Value input, const char* name, const Ints& list, int input_since,
                                              Attributes attributes, std::size_t outputs) {
  Values inputs{input};
  if (!list.empty() && opset() >= input_since) inputs.push_back(integers(list));
  if (!list.empty() && opset() < input_since) attributes.emplace_back(name, list);
  return add_node(op, inputs, std::move(attributes), outputs).output();
}

DIMGUARD_EMITTED Value Emitter::squeeze(Value input, const Ints& axes) {
  return axes.empty() ? input : add_with_list(op::Squeeze, input, "axes", axes, 13);
}

DIMGUARD_EMITTED Value Emitter::unsqueeze(Value input, const Ints& axes) {
  return axes.empty() ? input : add_with_list(op::Unsqueeze, input, "axes", axes, 13);
}

DIMGUARD_EMITTED Values Emitter::split(Value input, std::int64_t axis, const Ints& sizes) {
  return add_with_list(op::Split, input, "split", sizes, 13, {{"axis", axis}}, sizes.size()).producer().outputs();
}

DIMGUARD_EMITTED Value Emitter::reduce(Op op, Value input, const Ints& axes, bool keep_dims) {
  return add_with_list(op, input, "axes", axes, op == op::ReduceSum ? 13 : 18, {{"keepdims", keep_dims}});
}

DIMGUARD_EMITTED Value Emitter::slice(Value input, const Ints& starts, const Ints& ends, const Ints& axes,
                                      const Ints& steps) {
  const bool strided = std::any_of(steps.begin(), steps.end(), [](std::int64_t step) { return step != 1; });
  if (opset() >= 10) {
    return add(op::Slice,
               {input, integers(starts), integers(ends), integers(axes), strided ? integers(steps) : Value()});
  }
  if (strided) refuse("Slice has no steps before opset 10");
  return add(op::Slice, {input}, {{"starts", starts}, {"ends", ends}, {"axes", axes}});
}

}  // namespace dimguard
