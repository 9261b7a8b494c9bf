// The sizes of a tensor's axes.
#pragma once

#include <initializer_list>
#include <memory>
#include <span>

#include "dimguard/symbolic/dim.hpp"

namespace dimguard {

/// An immutable list of sizes, cheap to copy; or a shape of unknown rank.
class Shape {
 public:
  /// A shape about which nothing is known. For rank 0, use `Shape::scalar()`.
  Shape() = default;
  /// @{
  /// A shape with these sizes.
  DIMGUARD_INLINE Shape(std::span<const Dim> dims);
  Shape(const Dims& dims) : Shape(std::span<const Dim>(dims)) {}
  Shape(std::initializer_list<Dim> dims) : Shape(std::span<const Dim>(dims.begin(), dims.size())) {}
  /// @}

  /// The shape of rank 0.
  static Shape scalar() { return {std::span<const Dim>()}; }
  /// A shape of plain numbers.
  static DIMGUARD_INLINE Shape of(std::span<const std::int64_t> sizes);
  /// A shape of unknown rank that equals the other shapes of the same `identity`, which is not 0. This is how
  /// `Relu(x)` is known to have the shape of `x` when nothing is known about `x`.
  static Shape unranked(std::uint32_t identity) {
    Shape shape;
    shape.identity_ = identity;
    return shape;
  }

  /// Whether the rank is known.
  bool ranked() const { return rank_ >= 0; }
  /// Whether the rank is known to be `rank`.
  bool has_rank(std::size_t rank) const { return ranked() && static_cast<std::size_t>(rank_) == rank; }
  /// The number of axes. Like all that follows, throws `UsageError` if the rank is unknown.
  std::size_t rank() const { return dims().size(); }
  /// The sizes.
  std::span<const Dim> dims() const {
    if (!ranked()) throw_unranked();
    return {dims_.get(), static_cast<std::size_t>(rank_)};
  }
  /// @{
  /// Its sizes, as a range.
  const Dim* begin() const { return dims().data(); }
  const Dim* end() const { return begin() + rank_; }
  /// @}
  /// A copy of the sizes, to edit.
  Dims to_dims() const { return {begin(), end()}; }
  /// The size of an axis; a negative one counts from the back. Throws `UsageError` if it is out of range.
  template <std::integral Axis>
  Dim operator[](Axis axis) const {
    return at(static_cast<std::int64_t>(axis));
  }
  /// The number of elements.
  DIMGUARD_INLINE Dim element_count() const;

  /// See `unranked`; 0 for all other shapes.
  std::uint32_t identity() const { return identity_; }

 private:
  [[noreturn]] static DIMGUARD_INLINE void throw_unranked();
  DIMGUARD_INLINE Dim at(std::int64_t axis) const;

  std::shared_ptr<const Dim[]> dims_;
  std::int32_t rank_ = -1;
  std::uint32_t identity_ = 0;
};

/// The shapes are equal. Between unknown ranks of different identity, this and its opposite are both unprovable.
DIMGUARD_INLINE Cond operator==(const Shape& a, const Shape& b);
/// The shapes differ.
inline Cond operator!=(const Shape& a, const Shape& b) { return !(a == b); }
/// Whether two shapes are spelled alike.
DIMGUARD_INLINE bool identical(const Shape& a, const Shape& b);
/// The product of the sizes; 1 for none.
DIMGUARD_INLINE Dim product(std::span<const Dim> dims);
/// As in `[batch, past + seq, 8]`, or `[...]` for an unknown rank.
DIMGUARD_INLINE std::string to_string(const Shape& shape);
template <>
inline constexpr bool detail::is_printable<Shape> = true;

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/symbolic/impl/shape.ipp"
#endif
