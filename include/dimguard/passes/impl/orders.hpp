// Orders of axes, as a Transpose's `perm` states them.
#pragma once

#include <numeric>

#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes::detail {

/// The order that moves nothing.
inline Ints in_order(std::size_t rank) {
  Ints order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

inline bool is_in_order(const Ints& order) { return std::is_sorted(order.begin(), order.end()); }

/// A list with an entry for each axis, after a Transpose. Of an order, this is the one order that does both.
template <class List>
List permuted(const List& list, const Ints& order) {
  List result;
  for (const std::int64_t axis : order) result.push_back(list[static_cast<std::size_t>(axis)]);
  return result;
}

/// The order that undoes `order`. Its entry `i` is where `order` puts axis `i`.
inline Ints inverse(const Ints& order) {
  Ints back(order.size());
  for (std::size_t i = 0; i < order.size(); ++i)
    back[static_cast<std::size_t>(order[i])] = static_cast<std::int64_t>(i);
  return back;
}

/// The order of the Transpose that computes `value`; empty if none does.
inline Ints order_behind(Value value) {
  return value && value.producer().op() == op::Transpose ? order_of(value.producer()) : Ints{};
}

/// `Transpose(value, order)`, merged with a Transpose that computes `value`.
inline Value transposed(BasicRewriter& rw, Value value, Ints order) {
  if (is_in_order(order) || is_single(value)) return value;
  if (const Ints first = order_behind(value); !first.empty()) {
    value = value.producer().input(0);
    order = permuted(first, order);
  }
  return is_in_order(order) ? value : rw.add(op::Transpose, {value}, {{"perm", order}});
}

}  // namespace dimguard::passes::detail
