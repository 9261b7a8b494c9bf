// All that attention does to its scores, as one scale and one mask that is added after it.
#pragma once

#include "dimguard/passes/impl/attention_match.hpp"

namespace dimguard::passes::detail::attention {

/// A bound on the magnitude of the elements, by how they are made; infinity if there is none.
inline double largest_magnitude(Value value, int steps_left = 12) {
  if (value.element_type() == ElementType::Bool) return 1;
  if (const Tensor* tensor = value.tensor(); tensor != nullptr && may_copy(*tensor)) {
    double largest = 0;
    for (std::size_t i = 0; i < tensor->count(); ++i) largest = std::max(largest, std::abs(tensor->double_at(i)));
    return largest;
  }
  if (is_integer(value.element_type())) return 0x1p64;
  const Node node = steps_left > 0 ? value.producer() : Node();
  const auto of_input = [&](std::size_t index) { return largest_magnitude(node.input(index), steps_left - 1); };
  double bound = HUGE_VAL;
  if (const std::optional<Tensor> fill = node.op() == op::ConstantOfShape ? fill_of(value) : std::nullopt) {
    bound = std::abs(fill->double_at(0));
  } else if (node.is(Trait::Selection) || node.op() == op::Trilu || node.op() == op::Neg ||
             (node.op() == op::Cast && is_ordinary(node.input(0).element_type()))) {
    bound = of_input(0);
  } else if (node.op() == op::Where) {
    bound = std::max(of_input(1), of_input(2));
  } else if (node.op() == op::Add || node.op() == op::Sub) {
    bound = of_input(0) + of_input(1);
  } else if (node.op() == op::Mul) {
    bound = of_input(0) * of_input(1);
  }
  const double overflows = value.element_type() == ElementType::Float ? 0x1.FFFFFFp127 : 65520;
  return bound < overflows ? bound : HUGE_VAL;
}

/// Whether the value is made from a number such as -1e9. That rounds a score to steps of 64 without absorbing it, so
/// for a query that sees no key it shows whether other terms and factors come before or after.
inline bool has_coarse_number(Value value, int steps_left = 8) {
  if (const std::optional<Tensor> fill = is_floating(value.element_type()) ? fill_of(value) : std::nullopt)
    return std::abs(fill->double_at(0)) > 1e5 && std::abs(fill->double_at(0)) < 1e30;
  if (value.tensor() != nullptr) return largest_magnitude(value) > 1e5 && largest_magnitude(value) < 1e30;
  const Node node = steps_left > 0 && is_floating(value.element_type()) ? value.producer() : Node();
  if (!node.is(Trait::Elementwise | Trait::Selection) && node.op() != op::Trilu) return false;
  const Values inputs = node.inputs();
  return std::any_of(inputs.begin(), inputs.end(), [&](Value input) {
    return input && is_floating(input.element_type()) && has_coarse_number(input, steps_left - 1);
  });
}

struct Masking {
  double scale;
  Value mask{};           ///< of rank 4, to be broadcast to the grid; no value if nothing is masked
  bool reorders = false;  ///< whether a term or a factor came after a term
};

/// A mask for scores of [batch * heads, queries, keys], at rank 4; no value if it may or may not be broadcast.
inline Value by_heads(BasicRewriter& rw, const Found& found, Value mask) {
  const Shape& sizes = mask.shape();
  const Shape& grid = found.grid;
  if (grid[1].is(1) || sizes[0].is(1)) return rw.unsqueeze(mask, {1});
  if (!same_size(rw, found.softmax, sizes[0], grid[0] * grid[1])) return {};
  return rw.reshape(mask, Dims{grid[0], grid[1], sizes[1], sizes[2]});
}

/// Takes the steps again, on scores of 0. Nothing if too little is known of a mask's shape.
inline std::optional<Masking> masking_of(BasicRewriter& rw, const Found& found) {
  Masking masking{found.scale};
  Value& mask = masking.mask;
  for (const auto& [node, scores] : found.steps) {
    if (node.is(Trait::View)) continue;
    masking.reorders |= mask && node.op() != op::Where;
    if (const std::optional<Scaling> scaling = scaling_by(node)) {
      masking.scale *= scaling->factor;
      if (mask) mask = rw.add(op::Mul, {mask, rw.scalar(ElementType::Float, scaling->factor)});
      continue;
    }
    Values inputs = node.inputs();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (i == scores || is_single(inputs[i])) continue;
      if (!inputs[i].shape().ranked()) return std::nullopt;
      if (!node.output().shape().has_rank(3) || !inputs[i].shape().has_rank(3)) continue;
      inputs[i] = by_heads(rw, found, inputs[i]);
      if (!inputs[i]) return std::nullopt;
    }
    inputs[scores] = mask ? mask : rw.scalar(ElementType::Float, 0);
    mask = !mask && node.op() == op::Add ? inputs[1 - scores] : rw.add_like(node, inputs).output();
  }
  if (mask) mask = at_rank(rw, mask, 4);
  return masking;
}

/// For each query, whether the mask is -inf at every key; no value if it never is. Softmax gives NaN for such a row.
/// ONNX says that Attention gives 0, and ONNX Runtime gives NaN, so neither can be relied on.
inline Value blind_queries(BasicRewriter& rw, Value mask) {
  if (!mask || std::isfinite(largest_magnitude(mask))) return {};
  // Unlike a maximum over infinities, this is folded if the mask is a constant.
  const Value hidden = rw.add(op::Equal, {mask, rw.scalar(ElementType::Float, -HUGE_VAL)});
  const Value all = rw.reduce(op::ReduceMin, rw.add(op::Cast, {hidden}, {{"to", ElementType::Float}}), {3}, true);
  return rw.add(op::Cast, {all}, {{"to", ElementType::Bool}});
}

}  // namespace dimguard::passes::detail::attention
