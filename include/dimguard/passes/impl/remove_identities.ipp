#pragma once

#include <algorithm>

#include "dimguard/passes/remove_identities.hpp"

namespace dimguard::detail::identities {

inline bool all_are(Value list, std::int64_t number) {
  const std::optional<Ints> numbers = list.integers();
  return numbers && std::all_of(numbers->begin(), numbers->end(), [&](std::int64_t each) { return each == number; });
}

inline bool has_no_padding(Node pad) {
  if (pad.opset() >= 11) return pad.input(1) && all_are(pad.input(1), 0);
  const Ints* pads = pad.ints_attribute("pads");
  return pads != nullptr && std::all_of(pads->begin(), pads->end(), [](std::int64_t each) { return each == 0; });
}

inline bool keeps_axis_order(Node transpose) {
  const Ints* order = transpose.ints_attribute("perm");
  if (order != nullptr) return std::is_sorted(order->begin(), order->end());
  return transpose.input(0).shape().ranked() && transpose.input(0).shape().rank() < 2;
}

/// Whether the node's first output is its first input, wherever the two have the same type and shape.
inline bool is_identity_if_same_type(Node node) {
  switch (node.op()) {
    case op::Cast:
    case op::CastLike:
      // A saturating cast of float8 to itself turns infinities into numbers.
      return bit_width(node.input(0).element_type()) > 8 || !is_floating(node.input(0).element_type());
    case op::Expand:
    case op::Flatten:
    case op::Reshape:
    case op::Squeeze:
    case op::Tile:
    case op::Unsqueeze:
      return true;
    case op::Slice:  // a full reversal keeps the shape too
      return !node.input(4) || all_are(node.input(4), 1);
    case op::Concat:
    case op::Max:
    case op::Mean:
    case op::Min:
    case op::Sum:
      return node.input_count() == 1;
    case op::Split:
      return node.output_count() == 1;
    case op::Pad:  // pads of -1 and 1 keep the shape too
      return has_no_padding(node);
    case op::Transpose:
      return keeps_axis_order(node);
    case op::Dropout:
      return is_deterministic(node);
    default:
      return false;
  }
}

}  // namespace dimguard::detail::identities

namespace dimguard::passes {

DIMGUARD_INLINE void RemoveIdentities::operator()(Rewriter<needs>& rw) const {
  for (const Node node : rw.nodes()) {
    const Value input = node.input(0);
    const Value output = node.output();
    if (!input || !output) continue;
    const bool is_identity =
        node.op() == op::Identity ||
        (input.element_type() == output.element_type() && input.element_type() != ElementType::Undefined &&
         detail::identities::is_identity_if_same_type(node) && rw.proven(input.shape() == output.shape(), node));
    if (is_identity) rw.try_replace(output, input, node.op_type());
  }
}

}  // namespace dimguard::passes
