#pragma once

#include "dimguard/trace/impl/lowering.hpp"
#include "dimguard/trace/joining.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE Handle joined(const Here& here, Handles parts, std::size_t axis, bool stacks) {
  if (parts.empty()) throw UsageError(line_of(here) + "there are no tensors to join");
  return apply(here, std::move(parts), {}, [axis, stacks](const Operands& in) {
    Values pieces = in.values;
    for (Value& piece : pieces) piece = stacks ? in.builder.unsqueeze(piece, {static_cast<std::int64_t>(axis)}) : piece;
    return in.builder.add(op::Concat, pieces, {{"axis", axis}});
  });
}

DIMGUARD_INLINE Handles parted(const Here& here, const Handle& x, std::size_t axis, const AnySizes& sizes) {
  return apply_many(here, {x}, sizes, sizes.size(), [axis](const Operands& in) {
    const Value lengths = in.builder.shape_value(in.sizes);
    return in.builder.add_node(op::Split, {in[0], lengths}, {{"axis", axis}}, in.sizes.size()).outputs();
  });
}

DIMGUARD_INLINE Handles chunked(const Here& here, const Handle& x, std::size_t axis, std::size_t count) {
  return apply_many(here, {x}, {}, count, [axis, count](const Operands& in) {
    const Dim each = ceil_div(in.builder.simplify(in[0].shape()[axis]), count);
    Values parts;
    for (std::size_t i = 0; i < count; ++i) {
      parts.push_back(
          lowering::sliced(in.builder, in[0], axis, each * i, i + 1 < count ? each * (i + 1) : Dim(lowering::far_end)));
    }
    return parts;
  });
}

DIMGUARD_INLINE Handle padded(const Here& here, const Handle& x, std::size_t axis, const AnySizes& before_after,
                              const Handle& value, const char* mode) {
  return apply(here, {x, value ? value : absent_operand()}, before_after, [axis, mode](const Operands& in) {
    const std::size_t rank = in[0].shape().rank();
    Dims amounts(2 * rank);
    amounts[axis] = in.sizes[0];
    amounts[rank + axis] = in.sizes[1];
    return in.builder.add(op::Pad, {in[0], in.builder.shape_value(amounts), in[1]}, {{"mode", mode}});
  });
}

}  // namespace dimguard::detail
