#pragma once

#include <algorithm>
#include <numeric>

#include "dimguard/rewrite/helpers/constants.hpp"
#include "dimguard/rewrite/helpers/shapes.hpp"
#include "dimguard/rewrite/helpers/structure.hpp"
#include "dimguard/rewrite/helpers/views.hpp"

namespace dimguard::detail::helpers {

/// The axes of size 1 without which `longer` is `shorter`, if there are such.
inline std::optional<Ints> extra_unit_axes(const Shape& longer, const Shape& shorter) {
  if (longer.rank() < shorter.rank()) return std::nullopt;
  Ints axes;
  std::size_t matched = 0;
  for (std::size_t axis = 0; axis < longer.rank(); ++axis) {
    if (matched < shorter.rank() && identical(longer[axis], shorter[matched])) {
      ++matched;
    } else if (longer[axis].is(1)) {
      axes.push_back(static_cast<std::int64_t>(axis));
    } else {
      return std::nullopt;
    }
  }
  return matched == shorter.rank() ? std::optional(axes) : std::nullopt;
}

}  // namespace dimguard::detail::helpers

namespace dimguard::rewriting {

DIMGUARD_INLINE Ints order_of(Node transpose) {
  if (!is_inferred(transpose) || !transpose.input(0).shape().ranked()) return {};
  if (const Ints* order = transpose.ints_attribute("perm"); order != nullptr && !order->empty()) return *order;
  Ints reversed(transpose.input(0).shape().rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return reversed;
}

DIMGUARD_INLINE bool is_view(Node node) {
  if (node.is(Trait::View)) return is_inferred(node);
  if (node.op() != op::Transpose || !node.input(0).shape().ranked()) return false;
  const Shape& shape = node.input(0).shape();
  if (std::none_of(shape.begin(), shape.end(), [](Dim size) { return size.is(1); })) return false;
  Ints order = order_of(node);
  if (order.empty()) return false;
  std::erase_if(order, [&](std::int64_t axis) { return shape[axis].is(1); });
  return std::is_sorted(order.begin(), order.end());
}

DIMGUARD_INLINE Value view_as(BasicRewriter& rw, Node scope, Value source, const Shape& target) {
  const Shape& shape = source.shape();
  if (same_shape(rw, scope, shape, target)) return source;
  if (!shape.ranked() || !target.ranked()) return {};
  if (!is_exotic(source.element_type())) {
    if (const std::optional<Ints> axes = detail::helpers::extra_unit_axes(target, shape))
      return rw.unsqueeze(source, *axes);
    if (const std::optional<Ints> axes = detail::helpers::extra_unit_axes(shape, target))
      return rw.squeeze(source, *axes);
  }
  if (const std::optional<Ints> numbers = rw.constant_reshape_target(shape, target.dims())) {
    return rw.add(op::Reshape, {source, rw.integers(*numbers)});
  }
  if (!target.has_rank(2) || rw.opset() < 9 || !is_ordinary(source.element_type())) return {};
  for (std::size_t axis = 1; axis < shape.rank(); ++axis) {
    const Shape flat{product(shape.dims().first(axis)), product(shape.dims().subspan(axis))};
    if (same_shape(rw, scope, flat, target)) return rw.add(op::Flatten, {source}, {{"axis", axis}});
  }
  return {};
}

}  // namespace dimguard::rewriting
