#pragma once

#include "dimguard/trace/elementwise.hpp"
#include "dimguard/trace/impl/lowering.hpp"
#include "dimguard/trace/indexing.hpp"

namespace dimguard::detail {
namespace lowering {

inline Value forward_slice(const Here& here, const Operands& in, Value value, std::size_t axis) {
  if (!in.builder.proven(in.sizes[2] >= 1)) {
    throw UsageError(concat(line_of(here), "the step ", in.sizes[2], " of a slice is not provably positive"));
  }
  return sliced(in.builder, value, axis, in.sizes[0], in.sizes[1], in.sizes[2]);
}

/// A scatter keeps the shape of `x` whatever the bounds are, which no concatenation of slices would provably do.
inline Value scattered(BasicBuilder& out, Value x, std::size_t axis, Value positions, Value values,
                       Attributes attributes = {}) {
  Dims part = sizes_in(out, x);
  if (positions.shape().rank() > 1) {
    part = sizes_in(out, positions);
  } else if (positions.shape().has_rank(0)) {
    Dims without = part;
    without.erase(without.begin() + static_cast<std::ptrdiff_t>(axis));
    values = out.unsqueeze(stretched(out, values, without), {static_cast<std::int64_t>(axis)});
    part[axis] = 1;
  } else {
    part[axis] = out.simplify(positions.shape()[0]);
    positions = along_axis(out, positions, axis, part.size());
  }
  attributes.emplace_back("axis", axis);
  return out.add(op::ScatterElements, {x, stretched(out, positions, part), stretched(out, values, part)}, attributes);
}

inline Values first_in_order(BasicBuilder& out, Value x, std::size_t axis, Dim count, SortOrder order) {
  Attributes attributes{{"axis", axis}};
  if (order == SortOrder::Ascending) attributes.emplace_back("largest", 0);
  const Node node = out.add_node(op::TopK, {x, out.shape_value({count})}, attributes, 2);
  return sparing_empty(out, node, any_is_zero(x.shape().dims().first(axis)));
}

}  // namespace lowering

DIMGUARD_INLINE Handle slice_of(const Here& here, const Handle& x, std::size_t axis, const AnySizes& start_stop_step) {
  return apply(here, {x}, start_stop_step,
               [=](const Operands& in) { return lowering::forward_slice(here, in, in[0], axis); });
}

DIMGUARD_INLINE Handle reversed(const Here& here, const Handle& x, std::size_t axis) {
  return apply(here, {x}, {}, [axis](const Operands& in) {
    return lowering::sliced(in.builder, in[0], axis, -1, -lowering::far_end, -1);
  });
}

DIMGUARD_INLINE Handle rolled(const Here& here, const Handle& x, std::size_t axis, const AnySize& shift) {
  return apply(here, {x}, {shift}, [axis](const Operands& in) {
    BasicBuilder& out = in.builder;
    const Dim size = in[0].shape()[axis];
    // Position i comes from i - shift % size, which Gather counts from the back where it is negative.
    const Dim places = in.sizes[0] % dimguard::max(size, 1);
    const Value sources = out.add(op::Sub, {lowering::counted(out, 0, size), out.size_value(places)});
    return out.add(op::Gather, {in[0], sources}, {{"axis", axis}});
  });
}

DIMGUARD_INLINE Handle with_positions(const Here& here, const Handle& x, std::size_t axis, const Handle& positions,
                                      const Handle& values) {
  return apply(here, {x, positions, values}, {},
               [axis](const Operands& in) { return lowering::scattered(in.builder, in[0], axis, in[1], in[2]); });
}

DIMGUARD_INLINE Handle with_slice(const Here& here, const Handle& x, std::size_t axis, const AnySizes& start_stop_step,
                                  const Handle& values) {
  return apply(here, {x, values}, start_stop_step, [=](const Operands& in) {
    const Value all = lowering::counted(in.builder, 0, in[0].shape()[axis]);
    return lowering::scattered(in.builder, in[0], axis, lowering::forward_slice(here, in, all, 0), in[1]);
  });
}

DIMGUARD_INLINE Handle with_masked(const Here& here, const Handle& x, const Handle& mask, const Handle& values) {
  return apply(here, {choose_elements(here, mask, values, x), x}, {}, [](const Operands& in) {
    return lowering::reshaped(in.builder, in[0], lowering::sizes_in(in.builder, in[1]));
  });
}

DIMGUARD_INLINE Handle nonzero_of(const Here& here, const Handle& x) {
  return apply_op(here, op::Transpose, {apply_op(here, op::NonZero, {cast_to(here, x, ElementType::Bool)})},
                  {{"perm", Ints{1, 0}}});
}

DIMGUARD_INLINE Handle selected(const Here& here, const Handle& x, const Handle& mask) {
  return apply(here, {x, mask}, {}, [](const Operands& in) {
    BasicBuilder& out = in.builder;
    const Dims sizes = lowering::sizes_in(out, in[0]);
    const auto split = sizes.begin() + static_cast<std::ptrdiff_t>(in[1].shape().rank());
    Dims rows{product(Dims(sizes.begin(), split))};
    const Value flags = lowering::reshaped(out, lowering::reshaped(out, in[1], Dims(sizes.begin(), split)), rows);
    rows.insert(rows.end(), split, sizes.end());
    return out.add(op::Gather, {lowering::reshaped(out, in[0], rows), out.squeeze(out.add(op::NonZero, {flags}), {0})});
  });
}

DIMGUARD_INLINE Handles largest(const Here& here, const Handle& x, std::size_t axis, const AnySize& count) {
  return apply_many(here, {x}, {count}, 2, [axis](const Operands& in) {
    return lowering::first_in_order(in.builder, in[0], axis, in.sizes[0], SortOrder::Descending);
  });
}

DIMGUARD_INLINE Handles sorted_along(const Here& here, const Handle& x, std::size_t axis, SortOrder order) {
  return apply_many(here, {x}, {}, 2, [axis, order](const Operands& in) {
    return lowering::first_in_order(in.builder, in[0], axis, in.builder.simplify(in[0].shape()[axis]), order);
  });
}

DIMGUARD_INLINE Handle with_added(const Here& here, const Handle& x, std::size_t axis, const Handle& indices,
                                  const Handle& values) {
  return apply(here, {x, indices, values}, {}, [axis](const Operands& in) {
    return lowering::scattered(in.builder, in[0], axis, in[1], in[2], {{"reduction", "add"}});
  });
}

DIMGUARD_INLINE Handle one_hot_of(const Here& here, const Handle& indices, const AnySize& classes, ElementType type) {
  // Not OneHot, which ONNX Runtime has for few element types, and refuses for no classes.
  return apply(here, {indices}, {classes}, [type](const Operands& in) {
    BasicBuilder& out = in.builder;
    const auto last = static_cast<std::int64_t>(in[0].shape().rank());
    const Value column = out.unsqueeze(lowering::converted(out, in[0], ElementType::Int64), {last});
    return lowering::converted(out, out.add(op::Equal, {column, lowering::counted(out, 0, in.sizes[0])}), type);
  });
}

DIMGUARD_INLINE Handle triangle(const Here& here, const Handle& x, const AnySize& diagonal, bool upper) {
  return apply_op(here, op::Trilu, {x, size_as(here, ElementType::Int64, diagonal)}, {{"upper", upper}});
}

}  // namespace dimguard::detail
