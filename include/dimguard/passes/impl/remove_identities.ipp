#pragma once

#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/passes/remove_identities.hpp"

namespace dimguard::passes {
namespace detail {

inline bool list_is_all(Node node, std::string_view attribute, std::size_t input, std::int64_t number) {
  const MaybeIntegers list = list_of(node, attribute, input);
  return list && all_are(*list, number);
}

/// A full reversal keeps the shape too, as do pads of -1 and 1.
inline bool moves_nothing(Node node) {
  if (node.op() == op::Slice) return list_is_all(node, "steps", 4, 1);
  if (node.op() == op::Pad) return list_is_all(node, "pads", 1, 0);
  if (node.op() == op::AveragePool)
    return list_is_all(node, "kernel_shape", 1, 1) && list_is_all(node, "strides", 1, 1);
  const Ints* order = node.ints_attribute("perm");
  if (order != nullptr && !order->empty() && std::is_sorted(order->begin(), order->end())) return true;
  return node.input(0).shape().has_rank(0) || node.input(0).shape().has_rank(1) || is_view(node);
}

inline bool counts_from_zero(Value indices) {
  const MaybeIntegers positions = indices.shape().has_rank(1) ? indices.constant_integers() : MaybeIntegers();
  std::int64_t next = 0;
  return positions && std::all_of(positions->begin(), positions->end(), [&](std::int64_t at) { return at == next++; });
}

inline bool is_narrow_float(Value value) {
  return is_floating(value.element_type()) && bit_width(value.element_type()) <= 8;
}

inline bool is_alike(BasicRewriter& rw, Value input, Value output) {
  return input.element_type() == output.element_type() && is_inferred(output.producer()) &&
         same_shape(rw, output.producer(), input.shape(), output.shape());
}

inline Rules<Needs<>> identity_rules() {
  const auto no_op = [](const auto& pattern) {
    return rule("no-op", pattern).when("input and output have the same type and shape", is_alike, x, matched);
  };
  const auto same_elements = one_of(Expand, Tile, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum)(x, etc);
  // Not conservative: an Identity goes even where its type is unknown.
  return Rules(
      "", rule("identity", Identity(x)).to(x),
      no_op(either(having(Trait::View)(x, etc), same_elements, Split(x, etc).outputs(1))).to(x),
      no_op(one_of(Concat, Max, Mean, Min, Sum)(x)).to(x),
      no_op(one_of(Cast, CastLike)(x, etc)).unless("it turns infinities into numbers", is_narrow_float, x).to(x),
      no_op(one_of(Slice, Pad, AveragePool, Transpose)(x, etc)).when("no element moves", moves_nothing, matched).to(x),
      no_op(Gather(x, y)).when("the indices are 0, 1, 2 and so on", counts_from_zero, y).to(x),
      no_op(Dropout(x, etc)).when("it is not in training mode", is_deterministic, matched).to(x));
}

}  // namespace detail

DIMGUARD_INLINE void RemoveIdentities::operator()(Rewriter<needs>& rw) const {
  static const auto rules = detail::identity_rules();
  rules(rw);
}

}  // namespace dimguard::passes
