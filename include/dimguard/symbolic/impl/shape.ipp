#pragma once

#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/symbolic/impl/expr.hpp"
#include "dimguard/symbolic/shape.hpp"

namespace dimguard {

DIMGUARD_INLINE Shape::Shape(std::span<const Dim> dims) : rank_(static_cast<std::int32_t>(dims.size())) {
  if (dims.empty()) return;
  std::shared_ptr<Dim[]> copy = std::make_shared<Dim[]>(dims.size());
  for (std::size_t i = 0; i < dims.size(); ++i) copy.get()[i] = dims[i];
  dims_ = std::move(copy);
}

DIMGUARD_INLINE Shape Shape::of(std::span<const std::int64_t> sizes) {
  Shape shape = scalar();
  if (sizes.empty()) return shape;
  std::shared_ptr<Dim[]> dims = std::make_shared<Dim[]>(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) dims.get()[i] = sizes[i];
  shape.dims_ = std::move(dims);
  shape.rank_ = static_cast<std::int32_t>(sizes.size());
  return shape;
}

DIMGUARD_INLINE Dim Shape::element_count() const { return product(dims()); }

DIMGUARD_INLINE void Shape::throw_unranked() {
  detail::raise<UsageError>("the shape's rank is unknown; test ranked() before asking for its sizes");
}

DIMGUARD_INLINE Dim Shape::at(std::int64_t axis) const {
  const std::span<const Dim> sizes = dims();
  if (axis < -rank_ || axis >= rank_)
    detail::raise<UsageError>(detail::concat("the shape ", *this, " has no axis ", axis));
  return sizes[static_cast<std::size_t>(axis < 0 ? axis + rank_ : axis)];
}

DIMGUARD_INLINE Cond operator==(const Shape& a, const Shape& b) {
  using namespace detail::algebra;
  if (!a.ranked() || !b.ranked()) {
    if (a.identity() != 0 && a.identity() == b.identity()) return Cond(true);
    return undecidable_cond();
  }
  if (a.rank() != b.rank()) return Cond(false);
  Cond equal(true);
  for (std::size_t i = 0; i < a.rank() && !is_false(equal); ++i) equal = equal && a.dims()[i] == b.dims()[i];
  return equal;
}

DIMGUARD_INLINE bool identical(const Shape& a, const Shape& b) {
  if (!a.ranked() || !b.ranked()) return a.ranked() == b.ranked() && a.identity() == b.identity();
  if (a.rank() != b.rank()) return false;
  if (a.begin() == b.begin()) return true;
  for (std::size_t i = 0; i < a.rank(); ++i) {
    if (!identical(a.dims()[i], b.dims()[i])) return false;
  }
  return true;
}

DIMGUARD_INLINE Dim product(std::span<const Dim> dims) {
  for (const Dim dim : dims) {
    if (dim.is(0)) return 0;  // even if the others overflow
  }
  Dim result = 1;
  for (const Dim dim : dims) result *= dim;
  return result;
}

DIMGUARD_INLINE std::string to_string(const Shape& shape) {
  return shape.ranked() ? '[' + detail::join(shape.dims()) + ']' : "[...]";
}

}  // namespace dimguard
