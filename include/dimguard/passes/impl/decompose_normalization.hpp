// The decompositions of reductions and normalizations. The axes that they emit are never negative, since ONNX Runtime
// ignores such on an empty tensor.
#pragma once

#include "dimguard/passes/impl/decompose_activations.hpp"
#include "dimguard/rewrite/helpers/structure.hpp"

namespace dimguard::passes::detail::decomposition {

inline std::int64_t rank_of(Value value) { return static_cast<std::int64_t>(value.shape().rank()); }
inline std::int64_t from_front(std::int64_t axis, Value value) { return axis < 0 ? axis + rank_of(value) : axis; }

inline Ints axes_from(std::int64_t first, std::int64_t end) {
  Ints axes;
  for (std::int64_t axis = first; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

/// Empty if they are not known, or if nothing is reduced.
inline Ints reduced_axes(Node node) {
  const Value x = node.input(0);
  if (node.op() == op::GlobalAveragePool) return axes_from(2, rank_of(x));
  const MaybeIntegers given = rewriting::list_of(node, "axes", 1);
  if (!given) return {};
  if (given->empty() && node.int_attribute("noop_with_empty_axes", 0) == 0) return axes_from(0, rank_of(x));
  Ints axes = *given;
  for (std::int64_t& axis : axes) axis = from_front(axis, x);
  return axes;
}

inline Values reduction(BasicRewriter& rw, Node node) {
  const Value given = node.input(0);
  const Ints axes = given.shape().ranked() ? reduced_axes(node) : Ints();
  if (axes.empty()) return {};
  const Value x = in_type(rw, given, working_type(given));
  const Arithmetic f(rw, x.element_type());
  const bool squares = node.op() == op::ReduceL2 || node.op() == op::ReduceSumSquare;
  const Value terms = squares ? f(op::Mul, x, x) : node.op() == op::ReduceL1 ? f(op::Abs, x) : x;
  Value result = rw.reduce(op::ReduceSum, terms, axes, node.int_attribute("keepdims", 1) != 0);
  if (node.op() == op::ReduceL2) result = f(op::Sqrt, result);
  if (node.op() == op::ReduceLogSum) result = f(op::Log, result);
  if (node.op() == op::ReduceMean || node.op() == op::GlobalAveragePool) {
    Dim count = 1;
    for (const std::int64_t axis : axes) count *= x.shape()[axis];
    count = max(count, 1);  // the mean of nothing is undefined, and 0 in ONNX Runtime
    const MaybeConstant number = rw.constant(count);
    result = number ? f(op::Div, result, static_cast<double>(number.value()))
                    : f(op::Div, result, in_type(rw, rw.size_value(count), x.element_type()));
  }
  return {in_type(rw, result, given.element_type())};
}

inline Values softmax(BasicRewriter& rw, Node node) {
  const Value given = node.input(0);
  if (!given.shape().ranked()) return {};
  const Value x = in_type(rw, given, working_type(given));
  const Arithmetic f(rw, x.element_type());
  // Before opset 13 it spans all axes from the stated one on.
  const std::int64_t axis = from_front(node.int_attribute("axis", node.opset() < 13 ? 1 : -1), x);
  const Ints axes = node.opset() < 13 ? axes_from(axis, rank_of(x)) : Ints{axis};
  const Value shifted = f(op::Sub, x, rw.reduce(op::ReduceMax, x, axes, true));
  const Value powers = f(op::Exp, shifted);
  const Value total = rw.reduce(op::ReduceSum, powers, axes, true);
  const Value result = node.op() == op::Softmax ? f(op::Div, powers, total) : f(op::Sub, shifted, f(op::Log, total));
  return {in_type(rw, result, given.element_type())};
}

struct Standardized {
  Value result;
  Value mean;
  Value deviation;
};

/// Over the axes from `first` on. Unless it `centres`, the mean is taken to be 0.
inline Standardized standardize(BasicRewriter& rw, Value x, std::int64_t first, double epsilon, bool centres = true) {
  const Arithmetic f(rw, x.element_type());
  const Ints axes = axes_from(first, rank_of(x));
  const Value mean = centres ? rw.reduce(op::ReduceMean, x, axes, true) : Value();
  const Value centred = centres ? f(op::Sub, x, mean) : x;
  const Value variance = rw.reduce(op::ReduceMean, f(op::Mul, centred, centred), axes, true);
  const Value deviation = f(op::Sqrt, f(op::Add, variance, epsilon));
  return {f(op::Div, centred, deviation), mean, deviation};
}

inline Values layer_normalization(BasicRewriter& rw, Node node) {
  const Value x = node.input(0);
  if (!x.shape().ranked()) return {};
  const std::int64_t first = from_front(node.int_attribute("axis", -1), x);
  if (first >= rank_of(x)) return {};
  const auto stash = static_cast<ElementType>(node.int_attribute("stash_type", 1));
  const ElementType type = stash == ElementType::Double ? stash : working_type(x);
  const Standardized parts = standardize(rw, in_type(rw, x, type), first, node.float_attribute("epsilon", 1e-5F),
                                         node.op() == op::LayerNormalization);
  const Value scale = node.input(1);
  Value y = rw.add(op::Mul, {in_type(rw, parts.result, scale.element_type()), scale});
  if (node.input(2)) y = rw.add(op::Add, {y, node.input(2)});
  if (node.output_count() == 1) return {y};
  return {y, in_type(rw, parts.mean, stash), in_type(rw, rw.add(op::Reciprocal, {parts.deviation}), stash)};
}

/// A vector as axis 1 of `like`, and in its element type.
inline Value per_channel(BasicRewriter& rw, Value vector, Value like) {
  return rw.unsqueeze(in_type(rw, vector, like.element_type()), axes_from(1, rank_of(like) - 1));
}

inline Value scaled_per_channel(BasicRewriter& rw, Node node, Value x) {
  const Value scaled = rw.add(op::Mul, {x, per_channel(rw, node.input(1), x)});
  return rw.add(op::Add, {scaled, per_channel(rw, node.input(2), x)});
}

inline Values group_normalization(BasicRewriter& rw, Node node) {
  const Value given = node.input(0);
  const bool grouped = node.op() == op::GroupNormalization;
  if (!given.shape().ranked() || rank_of(given) < (grouped ? 2 : 3)) return {};
  Value x = in_type(rw, given, working_type(given));
  if (grouped) {
    Dims sizes = given.shape().to_dims();
    sizes[1] = floor_div(sizes[1], node.int_attribute("num_groups"));
    sizes.insert(sizes.begin() + 1, node.int_attribute("num_groups"));
    x = rw.reshape(x, sizes);
  }
  x = standardize(rw, x, 2, node.float_attribute("epsilon", 1e-5F)).result;
  const bool scales_groups = grouped && node.opset() < 21;
  if (scales_groups) x = scaled_per_channel(rw, node, x);
  if (grouped) x = rw.reshape(x, given.shape().dims());
  return {in_type(rw, scales_groups ? x : scaled_per_channel(rw, node, x), given.element_type())};
}

inline Values batch_normalization(BasicRewriter& rw, Node node) {
  const Value given = node.input(0);
  const bool infers = node.output_count() == 1 && node.int_attribute("training_mode", 0) == 0;
  if (!infers || node.int_attribute("spatial", 1) == 0 || !given.shape().ranked() || rank_of(given) < 2) return {};
  const Value x = in_type(rw, given, working_type(given));
  const Arithmetic f(rw, x.element_type());
  const Value centred = f(op::Sub, x, per_channel(rw, node.input(3), x));
  const Value deviation =
      f(op::Sqrt, f(op::Add, per_channel(rw, node.input(4), x), node.float_attribute("epsilon", 1e-5F)));
  return {in_type(rw, scaled_per_channel(rw, node, f(op::Div, centred, deviation)), given.element_type())};
}

}  // namespace dimguard::passes::detail::decomposition
