#pragma once

#include <algorithm>

#include "dimguard/rewrite/helpers/shapes.hpp"

namespace dimguard::rewriting {

DIMGUARD_INLINE bool same_size(const BasicRewriter& rw, Node scope, Dim a, Dim b) {
  return identical(a, b) || (!(constant(a) && constant(b)) && rw.proven(a == b, scope));
}

DIMGUARD_INLINE bool same_shape(const BasicRewriter& rw, Node scope, const Shape& a, const Shape& b) {
  if (!a.ranked() || !b.ranked()) return a.identity() != 0 && a.identity() == b.identity();
  const auto may_agree = [](Dim x, Dim y) { return identical(x, y) || !constant(x) || !constant(y); };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), may_agree) &&
         std::equal(a.begin(), a.end(), b.begin(), [&](Dim x, Dim y) { return same_size(rw, scope, x, y); });
}

DIMGUARD_INLINE bool is_single(Value value) {
  const Shape& shape = value.shape();
  return shape.ranked() && std::all_of(shape.begin(), shape.end(), [](Dim size) { return size.is(1); });
}

DIMGUARD_INLINE std::optional<std::size_t> axis_in(const Shape& shape, std::int64_t axis) {
  if (!shape.ranked()) return std::nullopt;
  const auto rank = static_cast<std::int64_t>(shape.rank());
  if (axis < -rank || axis >= rank) return std::nullopt;
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

DIMGUARD_INLINE Dim size_from_back(const Shape& shape, std::size_t from_back) {
  return from_back < shape.rank() ? shape[shape.rank() - 1 - from_back] : Dim(1);
}

}  // namespace dimguard::rewriting
