// Queries, keys and values as [batch, heads, length, size], whichever way they are stored.
#pragma once

#include "dimguard/passes/impl/orders.hpp"

namespace dimguard::passes::detail::attention {

/// Between [batch, length, heads, size] and [batch, heads, length, size], either way.
inline Ints heads_swapped() { return {0, 2, 1, 3}; }

/// The tensor `Transpose(value, order)`.
struct Heads {
  Value value{};
  Ints order = in_order(4);

  Dim batch() const { return value.shape()[order[0]]; }
  Dim count() const { return value.shape()[order[1]]; }
  Dim length() const { return value.shape()[order[2]]; }
  Dim size() const { return value.shape()[order[3]]; }

  /// Whether it is stored as a linear layer computes it, with the heads side by side.
  bool is_packed() const { return order == heads_swapped() || (count().is(1) && is_in_order(order)); }
};

inline Heads behind_transposes(Heads heads) {
  for (Ints first; !(first = order_behind(heads.value)).empty();)
    heads = {heads.value.producer().input(0), permuted(first, heads.order)};
  return heads;
}

/// As [batch, heads, length, size].
inline Value apart(BasicRewriter& rw, const Heads& heads) { return transposed(rw, heads.value, heads.order); }

/// Reshapes all but the first two axes to `sizes`, which are numbers.
inline Value with_last_sizes(BasicRewriter& rw, Value value, const Dims& sizes) {
  Ints target{0, 0};
  for (const Dim size : sizes) target.push_back(constant(size).value());
  return rw.add(op::Reshape, {value, rw.integers(target)});
}

/// As [batch, length, heads * size].
inline Value packed(BasicRewriter& rw, Node scope, const Heads& heads) {
  const bool is_lone = heads.count().is(1) && is_in_order(heads.order);
  const Value rows = is_lone ? heads.value : transposed(rw, heads.value, permuted(heads.order, heads_swapped()));
  const Shape wanted{heads.batch(), heads.length(), heads.count() * heads.size()};
  const Node view = rows.producer();
  if (view.is(Trait::View) && same_shape(rw, scope, view.input(0).shape(), wanted)) return view.input(0);
  return is_lone ? rw.squeeze(rows, {1}) : with_last_sizes(rw, rows, {wanted[2]});
}

/// The heads of a value of shape [batch, length, count * size].
inline Heads unpacked(BasicRewriter& rw, Value value, Dim count, Dim size) {
  return {with_last_sizes(rw, value, {count, size}), heads_swapped()};
}

/// Whether the size is a number other than 0.
inline bool is_positive_number(Dim size) { return constant(size) && !size.is(0); }

/// The number in a constant of one element.
inline std::optional<double> number_in(Value value) {
  const Tensor* tensor = value ? value.tensor() : nullptr;
  if (tensor == nullptr || tensor->count() != 1 || !is_floating(tensor->type())) return std::nullopt;
  return tensor->double_at(0);
}

/// `value` at `rank`, with the leading axes that a broadcast would give it.
inline Value at_rank(BasicRewriter& rw, Value value, std::size_t rank) {
  const std::size_t missing = rank - value.shape().rank();
  return missing == 0 ? value : rw.unsqueeze(value, in_order(missing));
}

/// `value`, expanded along each axis where `sizes` has another size than its own and than 1.
inline Value expanded(BasicRewriter& rw, Node scope, Value value, Dims sizes) {
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (same_size(rw, scope, value.shape()[axis], sizes[axis])) sizes[axis] = 1;
  }
  if (std::all_of(sizes.begin(), sizes.end(), [](Dim size) { return size.is(1); })) return value;
  return rw.add(op::Expand, {value, rw.shape_value(sizes)});
}

}  // namespace dimguard::passes::detail::attention
