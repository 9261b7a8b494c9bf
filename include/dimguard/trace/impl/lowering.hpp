// Small steps that several traced operations share.
#pragma once

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/trace/impl/term.hpp"

namespace dimguard::detail::lowering {

inline constexpr std::int64_t far_end = std::numeric_limits<std::int64_t>::max();

inline Dims sizes_in(const BasicBuilder& out, Value value) {
  Dims sizes = value.shape().to_dims();
  for (Dim& size : sizes) size = out.simplify(size);
  return sizes;
}

inline Value converted(BasicBuilder& out, Value value, ElementType type) {
  return value.element_type() == type ? value : out.add(op::Cast, {value}, {{"to", type}});
}

inline Value reshaped(BasicBuilder& out, Value value, const Dims& sizes) {
  if (out.proven(value.shape() == Shape(sizes))) return value;
  if (out.proven(value.shape().element_count() == product(sizes))) return out.reshape(value, sizes);
  // With a -1 in place of one of the sizes, the node would accept counts that don't fit.
  return out.add(op::Reshape, {value, out.shape_value(sizes)}, {{"allowzero", 1}});
}

/// Broadcasts `value` to exactly `sizes`. Expand alone would also stretch a 1 among those.
inline Value stretched(BasicBuilder& out, Value value, const Dims& sizes) {
  if (out.proven(value.shape() == Shape(sizes))) return value;
  return reshaped(out, out.add(op::Expand, {value, out.shape_value(sizes)}), sizes);
}

/// `value`, through a node that requires `axis` to have that size, unless it provably has.
inline Value requiring_size(BasicBuilder& out, Value value, std::size_t axis, Dim size) {
  if (out.proven(value.shape()[axis] == size)) return value;
  return out.add(op::Split, {value, out.shape_value({size})}, {{"axis", axis}});
}

inline Value counted(BasicBuilder& out, Dim start, Dim stop, Dim step = 1) {
  return out.add(op::Range, {out.size_value(start), out.size_value(stop), out.size_value(step)});
}

inline Value sliced(BasicBuilder& out, Value value, std::size_t axis, Dim start, Dim stop, Dim step = 1) {
  const auto list = [&](Dim entry) { return out.shape_value({&entry, 1}); };
  return out.add(op::Slice, {value, list(start), list(stop), list(axis), step.is(1) ? Value() : list(step)});
}

/// A vector as `axis` of a tensor of `rank`, as far as broadcasting needs.
inline Value along_axis(BasicBuilder& out, Value vector, std::size_t axis, std::size_t rank) {
  Ints added;
  for (std::size_t later = 1; axis + later < rank; ++later) added.push_back(static_cast<std::int64_t>(later));
  return out.unsqueeze(vector, added);
}

inline Cond any_is_zero(std::span<const Dim> sizes) {
  Cond some(false);
  for (const Dim size : sizes) some = some || size == 0;
  return some;
}

/// The outputs of `node`, which has just been added, and which ONNX Runtime gets wrong where `is_empty` holds. There
/// they are those of `instead` that are given, and else zeros. So unless that is ruled out, the node moves into a
/// branch for the other sizes.
inline Values sparing_empty(BasicBuilder& out, Node node, Cond is_empty, Values instead = {}) {
  if (out.proven(!is_empty)) return node.outputs();
  erase(*data_of(node));
  const auto known = [&] {
    instead.resize(node.outputs().size());
    for (std::size_t i = 0; i < instead.size(); ++i) {
      const Value like = node.output(i);
      if (!instead[i]) instead[i] = stretched(out, out.scalar(like.element_type(), 0), sizes_in(out, like));
    }
    return instead;
  };
  Values results = out.cond(is_empty, known, [&] { return out.add_like(node, node.inputs()).outputs(); });
  for (std::size_t i = 0; i < results.size(); ++i)
    results[i] = reshaped(out, results[i], sizes_in(out, node.output(i)));
  return results;
}

}  // namespace dimguard::detail::lowering
