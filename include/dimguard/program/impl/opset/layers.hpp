// What changed between opsets in normalizations, Dropout, recurrent layers and Attention.
#pragma once

#include <numeric>

#include "dimguard/program/impl/opset/layout.hpp"

namespace dimguard::detail::opsets {

/// Before opset 13, Softmax and its like span all axes from `axis` on. Whether that is the same as `axis` alone.
inline bool spans_one_axis(const Respelling& r, std::int64_t axis) {
  const Shape& shape = r.input().shape();
  if (axis == -1 || !shape.ranked()) return axis == -1;
  for (std::int64_t later = r.from_front(axis) + 1; later < r.rank_of(r.input()); ++later) {
    if (!r.proven(shape[later] == 1)) return false;
  }
  return true;
}

inline void raise_softmax(Respelling& r) {
  const std::int64_t axis = r.node.int_attribute("axis", 1);
  if (spans_one_axis(r, axis)) return r.set({"axis", axis});
  const Value rows = r.add(r.node.op(), {r.add(op::Flatten, {r.input()}, {{"axis", axis}})}, {{"axis", -1}});
  const Value sizes = r.add(op::Shape, {r.input()});
  if (r.is_never_empty(r.input())) return r.replace({r.add(op::Reshape, {rows, sizes})});
  r.replace(
      {r.target < 14 ? reshape_keeping_zeros(r, rows, sizes) : r.add(op::Reshape, {rows, sizes}, {{"allowzero", 1}})});
}

inline void lower_softmax(Respelling& r) {
  const std::int64_t axis = r.node.int_attribute("axis", -1);
  if (spans_one_axis(r, axis)) return r.set({"axis", axis});
  Ints order(static_cast<std::size_t>(r.rank_of(r.input())));
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.at(static_cast<std::size_t>(r.from_front(axis))), order.back());
  r.replace({r.transpose(r.add(r.node.op(), {r.transpose(r.input(), order)}, {{"axis", -1}}), order)});
}

/// Before opset 12, nothing says what the mask holds outside training. In ONNX Runtime it is all zeros.
inline void raise_dropout(Respelling& r) {
  r.drop("ratio");
  if (!r.is_used(1)) return r.keep_outputs(1);
  const Attributes attributes{{"value", Tensor(r.type_of(r.node.output(1)), {1})}};
  r.replace({r.input(), r.add(op::ConstantOfShape, {r.add(op::Shape, {r.input()})}, attributes)});
}

inline void raise_dropout_mask(Respelling& r) {
  if (r.node.output(1)) raise_dropout(r);
}

inline void lower_dropout(Respelling& r) {
  if (r.node.is(Trait::Random)) r.fail("there it has no training mode");
  if (!r.is_used(1)) return r.replace({r.input()});
  r.replace({r.input(), r.add(op::Expand, {r.literal(Tensor::scalar(true)), r.add(op::Shape, {r.input()})})});
}

/// Without `spatial`, the parameters have the shape of one sample.
inline void raise_spatial(Respelling& r) {
  if (r.node.int_attribute("spatial", 1) != 0) return r.drop("spatial");
  if (r.node.output_count() > 1) r.fail("later ones train only with statistics for each channel");
  const Value epsilon = r.number_like(r.input(), r.node.float_attribute("epsilon", 1e-5F));
  const Value factor = r.add(op::Div, {r.input(1), r.add(op::Sqrt, {r.add(op::Add, {r.input(4), epsilon})})});
  r.replace({r.add(op::Add, {r.add(op::Mul, {r.add(op::Sub, {r.input(), r.input(3)}), factor}), r.input(2)})});
}

/// Before opset 14, further outputs are what asks for training. The last two are the batch's own mean and, in ONNX
/// Runtime, its inverse standard deviation.
inline void raise_training_mode(Respelling& r) {
  if (r.node.output_count() == 1) return;
  r.set({"training_mode", 1});
  const Node trained = r.add_node(op::BatchNormalization, r.node.inputs(), r.node.attributes(), 3);
  Values results = trained.outputs();
  if (r.is_used(3) || r.is_used(4)) {
    Ints others{0};
    for (std::int64_t axis = 2; axis < r.rank_of(r.input()); ++axis) others.push_back(axis);
    const Value mean = r.reduce(op::ReduceMean, r.input(), others, true);
    const Value centred = r.add(op::Sub, {r.input(), mean});
    const Value variance = r.reduce(op::ReduceMean, r.add(op::Mul, {centred, centred}), others, false);
    const Value epsilon = r.number_like(variance, r.node.float_attribute("epsilon", 1e-5F));
    results.push_back(r.squeeze(mean, others));
    results.push_back(r.add(op::Reciprocal, {r.add(op::Sqrt, {r.add(op::Add, {variance, epsilon})})}));
  }
  r.replace(results);
}

/// From opset 13, ONNX's checker does not find the default.
inline void raise_variance_axes(Respelling& r) {
  if (r.node.attribute("axes") == nullptr) r.set({"axes", Ints{0, 2, 3}});
}

/// Before opset 15, all inputs have one type.
inline void lower_parameter_types(Respelling& r) {
  const ElementType type = r.type_of(r.input());
  const Values given = r.node.inputs();
  if (std::all_of(given.begin(), given.end(), [&](Value value) { return value.element_type() == type; })) return;
  if (r.node.output_count() > 1) r.fail("there all its inputs must have one type");
  Values inputs;
  for (const Value value : given)
    inputs.push_back(r.cast(value, type == ElementType::Double ? type : ElementType::Float));
  r.replace({r.cast(r.add_like(r.node, inputs).output(), type)});
}

/// Before opset 21, scale and bias are given for each group, not for each channel.
inline void raise_group_normalization(Respelling& r) {
  const Value repeats = r.add(op::Div, {r.size_of(r.input(), 1), r.integers({r.node.int_attribute("num_groups")})});
  for (const std::size_t index : {1U, 2U}) {
    const Value repeated = r.add(op::Expand, {r.unsqueeze(r.input(index), {1}), repeats});
    r.give_input(index, r.add(op::Reshape, {repeated, r.integers({-1})}));
  }
  if (r.input().element_type() == ElementType::Double) r.set({"stash_type", ElementType::Double});
}

inline void lower_group_normalization(Respelling& r) { r.expand_or_fail("its scale differs there"); }

inline void lower_recurrent_layout(Respelling& r) {
  if (r.node.int_attribute("layout", 0) == 0) return;
  r.drop("layout");
  Values inputs = r.node.inputs();
  for (const std::size_t index : {0U, 5U, 6U}) {
    if (r.input(index)) inputs[index] = r.transpose(r.input(index), {1, 0, 2});
  }
  Values results = r.add_like(r.node, inputs).outputs();
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (results[index]) results[index] = r.transpose(results[index], index == 0 ? Ints{2, 0, 1, 3} : Ints{1, 0, 2});
  }
  r.replace(results);
}

inline void lower_attention_mask(Respelling& r) {
  if (!r.input(3)) return;
  const bool is_ranked = r.rank_of(r.input(3)) > 0 && r.rank_of(r.input(1)) > 1;
  const Dim past = r.input(4) && r.rank_of(r.input(4)) == 4 ? r.input(4).shape()[2] : Dim(0);
  if (!is_ranked || !r.proven(r.input(3).shape()[-1] == r.input(1).shape()[-2] + past))
    r.fail("its mask may be shorter than the keys");
}

}  // namespace dimguard::detail::opsets
