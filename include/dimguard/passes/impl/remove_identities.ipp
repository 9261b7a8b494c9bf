#pragma once

#include "dimguard/passes/impl/views.hpp"
#include "dimguard/passes/remove_identities.hpp"

namespace dimguard::detail::peephole {

inline bool list_is_all(Node node, std::string_view attribute, std::size_t input, std::int64_t number) {
  const std::optional<Ints> list = list_of(node, attribute, input);
  return list && all_are(*list, number);
}

inline bool takes_all_in_order(Node gather) {
  const Value indices = gather.input(1);
  const std::optional<Ints> positions = indices.shape().has_rank(1) ? indices.integers() : std::nullopt;
  std::int64_t next = 0;
  return positions && std::all_of(positions->begin(), positions->end(), [&](std::int64_t at) { return at == next++; });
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
    case op::ReduceMax:
    case op::ReduceMean:
    case op::ReduceMin:
    case op::ReduceProd:
    case op::ReduceSum:
    case op::Reshape:
    case op::Squeeze:
    case op::Tile:
    case op::Unsqueeze:
      return true;
    case op::Slice:  // a full reversal keeps the shape too
      return list_is_all(node, "steps", 4, 1);
    case op::Concat:
    case op::Max:
    case op::Mean:
    case op::Min:
    case op::Sum:
      return node.input_count() == 1;
    case op::Split:
      return node.output_count() == 1;
    case op::Pad:  // pads of -1 and 1 keep the shape too
      return list_is_all(node, "pads", 1, 0);
    case op::AveragePool:
      return list_is_all(node, "kernel_shape", 1, 1) && list_is_all(node, "strides", 1, 1);
    case op::Gather:
      return takes_all_in_order(node);
    case op::Transpose: {
      const Ints* order = node.ints_attribute("perm");
      if (order != nullptr && !order->empty() && std::is_sorted(order->begin(), order->end())) return true;
      return node.input(0).shape().has_rank(0) || node.input(0).shape().has_rank(1) || is_view(node);
    }
    case op::Dropout:
      return is_deterministic(node);
    default:
      return false;
  }
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void RemoveIdentities::operator()(Rewriter<needs>& rw) const {
  namespace peephole = detail::peephole;
  for (const Node node : rw.nodes()) {
    const Value input = node.input(0);
    const Value output = node.output();
    if (!input || !output || output.use_count() == 0) continue;
    if (node.op() == op::Identity) {
      rw.try_replace(output, input, "identity");
    } else if (peephole::is_inferred(node) && input.element_type() == output.element_type() &&
               peephole::is_identity_if_same_type(node) &&
               peephole::same_shape(rw, node, input.shape(), output.shape())) {
      rw.try_replace(output, input, "no-op");
    }
  }
}

}  // namespace dimguard::passes
