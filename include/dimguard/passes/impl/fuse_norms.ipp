#pragma once

#include "dimguard/passes/fuse_norms.hpp"
#include "dimguard/passes/impl/runtime_fusions.hpp"

namespace dimguard::passes {
namespace detail {

/// How many axes a ReduceMean takes, if they are the last ones and stay as size 1; else 0.
inline std::size_t trailing_axes(Node node) {
  const Shape& shape = node.input(0).shape();
  const MaybeIntegers given = list_of(node, "axes", 1);
  if (!given || given->empty() || !shape.ranked() || node.int_attribute("keepdims", 1) == 0) return 0;
  Ints axes = *given;
  for (std::int64_t& axis : axes) axis -= axis < 0 ? 0 : static_cast<std::int64_t>(shape.rank());
  std::sort(axes.begin(), axes.end());
  const bool distinct = std::adjacent_find(axes.begin(), axes.end()) == axes.end();
  return distinct && axes.front() == -static_cast<std::int64_t>(axes.size()) && axes.back() == -1 ? axes.size() : 0;
}

/// A norm of `input` over the axes of `mean`, with a scale of ones that a later rule replaces.
template <Op Norm>
Result plain_norm(BasicRewriter& rw, Value input, Node mean, Value epsilon) {
  constexpr std::int64_t most_elements = 16384;
  const std::size_t axes = trailing_axes(mean);
  if (!rw.has(Norm)) return decline("the opset lacks the operator");
  if (axes == 0 || !is_single(epsilon)) return decline("it is not over the last axes, with one epsilon");
  Ints sizes;
  std::int64_t count = 1;
  for (const Dim size : input.shape().dims().last(axes)) {
    if (!constant(size) || size.is(0) || constant(size).value() > most_elements / count)
      return decline("the sizes of its axes are no small numbers");
    count *= sizes.emplace_back(constant(size).value());
  }
  const Value ones = rw.literal(Tensor::of(sizes, std::vector<float>(static_cast<std::size_t>(count), 1)));
  return rw.add(Norm, {input, ones},
                {{"axis", -static_cast<std::int64_t>(axes)}, {"epsilon", epsilon.tensor()->double_at(0)}});
}

inline constexpr auto mean_square = pattern::any<"mean_square">;

template <class Operand>
auto shifted_square(const Operand& value) {
  return ReduceMean(either(Pow(value, 2), value * value), etc).as(mean_square) + c;
}

/// `value / Sqrt(mean_square + c)`.
template <class Operand>
auto over_its_root(const Operand& value) {
  const auto shifted = shifted_square(value);
  const auto inverse = either(Reciprocal(Sqrt(shifted)), 1 / Sqrt(shifted), Pow(shifted, -0.5));
  return either(value / Sqrt(shifted), value * inverse);
}

/// ONNX Runtime's domain has an RMS norm only together with the sum before it, which it also returns.
inline Result residual_norm(BasicRewriter& rw, Node norm, Value sum, Node mean, Value epsilon, Value scale) {
  const Node add = sum.producer();
  if (add.op() != op::Add || add.graph() != norm.graph() || !same_shape(rw, norm, add.input(0).shape(), sum.shape()) ||
      !same_shape(rw, norm, add.input(1).shape(), sum.shape())) {
    return decline("it does not follow a sum of two tensors of one shape");
  }
  if (trailing_axes(mean) != 1 || !is_single(epsilon) || !(epsilon.tensor()->double_at(0) >= 0))
    return decline("it is not over the last axis, with one epsilon");
  const Node fused = rw.add_node("com.microsoft", "SkipSimplifiedLayerNormalization",
                                 {add.input(0), add.input(1), scale}, {{"epsilon", epsilon.tensor()->double_at(0)}}, 4);
  return replacing({norm.output(), sum}, {fused.output(0), fused.output(3)});
}

inline Rules<Needs<>> runtime_norm_rules() {
  return rule_set(rule("residual-rms-norm", over_its_root(x) * k)
                      .exclusive()
                      .when(element_type(x) == ElementType::Float && (rank(x) == 2 || rank(x) == 3))
                      .when(rank(k) == 1 && dim(k, 0) == dim(x, -1) && dim(k, 0) > 0)
                      .to(residual_norm, matched, x, mean_square, c, k));
}

inline Rules<Needs<>> norm_rules(bool spelled_layer_norms) {
  constexpr auto mean = pattern::any<"mean">;
  // The operators compute in float, whatever they are given.
  const auto is_float = element_type(x) == ElementType::Float;
  const auto absorbing = [&](std::string_view name, const auto& pattern) {
    return rule(name, pattern).exclusive().when(shape(k) == shape(y) && is_float);
  };
  const auto ones = filled_with(1).as(y);
  const auto layer_norm = [&](const auto& pattern) {
    return rule("layer-norm", pattern)
        .exclusive()
        .when(is_float)
        .when(
            "the pass fuse-norms is asked for by name", [=](Value /*input*/) { return spelled_layer_norms; }, x)
        .when(
            "both means are over the same axes", [](Node a, Node b) { return trailing_axes(a) == trailing_axes(b); },
            mean, mean_square);
  };
  const auto centered = x - ReduceMean(x, etc).as(mean);
  const auto root = Sqrt(shifted_square(centered));
  const auto factor = either(k / root, k * Reciprocal(root));
  const auto plain_layer_norm = computed(plain_norm<op::LayerNormalization>, x, mean, c);
  return rule_set(
      layer_norm(over_its_root(centered)).to(plain_layer_norm),
      // TensorFlow's spelling, which scales the input and its mean apart.
      layer_norm(x * factor.as(inner) + (z - mean * inner)).to(plain_layer_norm * k + z),
      rule("rms-norm", over_its_root(x))
          .exclusive()
          .when(is_float)
          .unless("it is part of a layer norm", is_centered, x)
          .to(plain_norm<op::RMSNormalization>, x, mean_square, c),
      absorbing("layer-norm-scale", LayerNormalization(x, ones).outputs(1).as(inner) * k).to(like(inner)(x, k)),
      absorbing("layer-norm-bias", LayerNormalization(x, pattern::literal<"y">).outputs(1).as(inner) + k)
          .to(like(inner)(x, y, k)),
      absorbing("rms-norm-scale", RMSNormalization(x, ones).as(inner) * k).to(like(inner)(x, k)));
}

}  // namespace detail

DIMGUARD_INLINE void FuseNorms::operator()(Rewriter<needs>& rw) const {
  if (rw.has(op::LayerNormalization)) detail::norm_rules(spelled_layer_norms)(rw);
  if (target == Target::OnnxRuntime && !rw.has(op::RMSNormalization)) detail::runtime_norm_rules()(rw);
}

}  // namespace dimguard::passes
