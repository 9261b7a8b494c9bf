// Following the contents of small tensors as formulas, so that shape arithmetic resolves.
#pragma once

#include "dimguard/infer/impl/rules/common.hpp"

namespace dimguard::detail::rules {

/// Null where the contents are not followed.
using Followed = std::shared_ptr<const Elements>;

/// One element, exactly. The denominator is a power of two, and 1 unless the type is floating-point.
struct Fraction {
  Dim numerator{};
  std::int64_t denominator = 1;
};
using Fractions = std::vector<Fraction>;

/// The contents of a value. A short floating-point constant is converted on demand.
DIMGUARD_INLINE Followed followed(Value value);
/// Element `index`; a number is in lowest terms.
DIMGUARD_INLINE Fraction fraction_at(const Elements& elements, std::size_t index);
/// Over their common denominator; null if that overflows.
DIMGUARD_INLINE Followed from_fractions(const Fractions& fractions);
/// Nothing for an infinity, a NaN, or a number that 64-bit parts can't spell.
DIMGUARD_INLINE std::optional<Fraction> to_fraction(double number);
/// Nothing for a formula.
DIMGUARD_INLINE std::optional<double> to_double(Fraction fraction);
/// The contents of a small tensor of a real type, if all are numbers.
DIMGUARD_INLINE std::optional<std::vector<double>> known_doubles(Value value);

/// Gives an output that has been set its contents, unless they are null.
DIMGUARD_INLINE void set_followed(ShapeContext& ctx, std::size_t output, Followed contents);
/// Sets output 0 to the contents of input 0 in the same order, under another shape.
DIMGUARD_INLINE void set_reshaped(ShapeContext& ctx, Shape shape);

/// The sizes of a shape that is static and small enough to be followed.
DIMGUARD_INLINE std::optional<Ints> small_sizes(const Shape& shape);
/// The row-major distance between neighbours along each axis.
DIMGUARD_INLINE Ints row_major_strides(std::span<const std::int64_t> sizes);
/// For each element of a tensor of `sizes`, the sum of its coordinates times `strides`.
DIMGUARD_INLINE Ints strided_offsets(std::span<const std::int64_t> sizes, std::span<const std::int64_t> strides);
/// For each element of a tensor of `sizes`, the offset of the one that broadcasts to it from the small shape `from`.
DIMGUARD_INLINE Ints broadcast_offsets(const Shape& from, std::span<const std::int64_t> sizes);
/// The elements at `offsets`.
DIMGUARD_INLINE Followed take(const Elements& source, std::span<const std::int64_t> offsets);
/// The slices at `positions` along `axis`, of a tensor of `sizes`. Position -1 stands for slices full of `fill`.
DIMGUARD_INLINE Followed take_along(const Elements& source, std::span<const std::int64_t> sizes, std::size_t axis,
                                    std::span<const std::int64_t> positions, Dim fill = 0);

/// Follows an elementwise operator whose output has been set.
DIMGUARD_INLINE void follow_elementwise(ShapeContext& ctx, ElementType type, const Shape& shape);
/// Whether arithmetic on this integer type is followed. A uint64 may not fit a formula.
DIMGUARD_INLINE bool is_followed_integer(ElementType type);
/// `value` wrapped into the range of an integer type. For int64 that has no formula, so a value that may overflow
/// at sizes that occur becomes a new symbol.
DIMGUARD_INLINE Dim wrapped(const ShapeContext& ctx, ElementType type, Dim value);

/// The result of IEEE arithmetic on the elements `a` and `b`, or nothing if no formula gives it.
DIMGUARD_INLINE std::optional<Fraction> float_arithmetic(ShapeContext& ctx, Op code, ElementType type, Fraction a,
                                                         Fraction b);
/// `exact` rounded to a floating-point type.
DIMGUARD_INLINE std::optional<Fraction> rounded(ShapeContext& ctx, ElementType type, Fraction exact);

enum class Rounding : std::uint8_t { Down, Up, TowardZero };
/// `a / b` as an integer.
DIMGUARD_INLINE Dim divide(Dim a, Dim b, Rounding rounding);
/// The float32 product of `size`, which is not negative, and `scale`, as an integer; nothing if no formula gives it.
DIMGUARD_INLINE std::optional<Dim> scaled_size(ShapeContext& ctx, Dim size, double scale, Rounding rounding);
/// The contents of a floating-point value as integers. They may be known where the value itself is not: `n / 3` has
/// no exact formula, yet its floor has.
DIMGUARD_INLINE std::optional<Dims> rounded_to_integers(ShapeContext& ctx, Value value, Rounding rounding);

}  // namespace dimguard::detail::rules

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/rules/followed.ipp"
#include "dimguard/infer/impl/rules/followed_arithmetic.ipp"
#include "dimguard/infer/impl/rules/followed_floats.ipp"
#endif
