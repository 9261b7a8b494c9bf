// Sizes that pass through floating point. A formula is claimed only where IEEE arithmetic gives just that.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "dimguard/infer/impl/rules/followed.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail::rules {

/// Every integer up to this is a number of the type; 0 for types so narrow that they also overflow and underflow.
inline std::int64_t exact_integer_limit(ElementType type) {
  if (type == ElementType::Float) return std::int64_t{1} << 24U;
  return type == ElementType::Double ? std::int64_t{1} << 53U : 0;
}

inline std::optional<Fraction> rounded_number(ElementType type, double number) {
  if (bit_width(type) < 16) return {};  // the result depends on `saturate` and `round_mode`
  return to_fraction(Tensor::from_doubles(type, {}, std::span(&number, 1)).double_at(0));
}

DIMGUARD_INLINE std::optional<Fraction> rounded(ShapeContext& ctx, ElementType type, Fraction exact) {
  const Dim numerator = exact.numerator;
  if (const std::optional<double> number = to_double(exact)) {
    const std::optional<Fraction> back = to_fraction(*to_double({numerator}));
    if (!back || !identical(back->numerator, numerator)) return {};  // it would be rounded twice
    return rounded_number(type, *number);
  }
  const std::int64_t limit = exact_integer_limit(type);
  if (limit == 0) return {};
  // Past the limit, rounding keeps the numerator an integer, and past the limit.
  if (!ctx.proven(numerator <= limit))
    exact.numerator = select(numerator <= limit, numerator, limit + ctx.unknown_size());
  if (!ctx.proven(numerator >= -limit)) {
    exact.numerator = select(numerator >= -limit, exact.numerator, -limit - ctx.unknown_size());
  }
  // Padding as TensorFlow's SAME takes ten such steps, and each would repeat its operands three times.
  exact.numerator = with_one_unknown(ctx, exact.numerator, bounds_of(exact.numerator));
  return exact;
}

inline std::uint64_t magnitude_of(std::int64_t number) {
  const auto bits = static_cast<std::uint64_t>(number);
  return number < 0 ? 0 - bits : bits;
}

inline bool is_power_of_two(Dim size) {
  return constant(size) && std::has_single_bit(magnitude_of(constant(size).value()));
}

inline std::optional<Fraction> float_product(ShapeContext& ctx, ElementType type, Fraction a, Fraction b) {
  if (constant(a.numerator)) std::swap(a, b);
  const bool exact = is_power_of_two(b.numerator);
  if (const MaybeConstant factor = constant(b.numerator)) {
    // The product with a long significand, such as that of 0.7, is exact at too few sizes to be of use.
    if (magnitude_of(factor.value()) > (exact ? 1U << 24U : 1U << 12U)) return {};
    std::int64_t number = factor.value();
    for (; a.denominator > 1 && number % 2 == 0; number /= 2) a.denominator /= 2;
    b.numerator = number;
  }
  if (a.denominator > INT32_MAX / b.denominator) return {};
  const Fraction product{a.numerator * b.numerator, a.denominator * b.denominator};
  return exact ? product : rounded(ctx, type, product);
}

DIMGUARD_INLINE std::optional<Fraction> float_arithmetic(ShapeContext& ctx, Op code, ElementType type, Fraction a,
                                                         Fraction b) {
  if (code == op::Sub) b.numerator = -b.numerator;
  const std::optional<double> x = to_double(a);
  const std::optional<double> y = to_double(b);
  if (x && y) {  // a double has digits enough that rounding twice changes none of these
    if (code == op::Div) return *y == 0 ? std::nullopt : rounded_number(type, *x / *y);
    return rounded_number(type, code == op::Mul ? *x * *y : *x + *y);
  }
  if (exact_integer_limit(type) == 0) return {};
  if (code == op::Mul) return float_product(ctx, type, a, b);
  if (code == op::Div) {
    const std::optional<Fraction> inverse = is_power_of_two(b.numerator) ? to_fraction(1 / *y) : std::nullopt;
    return inverse ? float_product(ctx, type, a, *inverse) : std::nullopt;
  }
  if (a.numerator.is(0) || b.numerator.is(0)) return a.numerator.is(0) ? b : a;
  const Followed terms = from_fractions({a, b});
  if (!terms || terms->denominator > (1 << 12)) return {};
  return rounded(ctx, type, {terms->values[0] + terms->values[1], terms->denominator});
}

DIMGUARD_INLINE Dim divide(Dim a, Dim b, Rounding rounding) {
  if (b.is(1)) return a;
  if (rounding == Rounding::TowardZero) return trunc_div(a, b);
  return rounding == Rounding::Down ? floor_div(a, b) : ceil_div(a, b);
}

// Let scale = (p / q) (1 + e) with |e| <= 2^-24, and x = size p / q. With its rounding, the product is off by at most
// x 2^-23, which is under 1 / q while size p < 2^23: so a fractional x stays between the same integers. A whole x is
// kept if e points away from the rounding, and is restored by the product's rounding if |e| < 2^-25.
DIMGUARD_INLINE std::optional<Dim> scaled_size(ShapeContext& ctx, Dim size, double scale, Rounding rounding) {
  if (!(scale > 0x1p-12 && scale < 0x1p12)) return {};
  if (const MaybeConstant number = constant(size); number && number.value() <= (1 << 24)) {
    const auto product = static_cast<float>(static_cast<double>(number.value()) * scale);
    return static_cast<std::int64_t>(rounding == Rounding::Up ? std::ceil(product) : std::floor(product));
  }
  for (std::int64_t q = 1; q <= 1000; ++q) {
    const double scaled = scale * static_cast<double>(q);
    const std::int64_t p = std::llround(scaled);
    if (p == 0) continue;
    const double error = scaled / static_cast<double>(p) - 1;
    if (std::abs(error) > 0x1p-24) continue;
    Cond valid = size <= ((1 << 23) - 1) / p;
    if ((rounding == Rounding::Up ? error : -error) >= 0x1p-25) valid = valid && (size % q != 0 || size == 0);
    return known_where(ctx, valid, rounding == Rounding::Up ? ceil_div(size * p, q) : floor_div(size * p, q));
  }
  return {};
}

// A fractional a / b is at least 1 / b from every integer, and rounding moves it by less while |a| < 2^24.
inline std::optional<Dim> rounded_quotient(ShapeContext& ctx, ElementType type, Fraction a, Fraction b,
                                           Rounding rounding) {
  const Followed parts = from_fractions({a, b});
  if (!parts || parts->denominator > (1 << 12)) return {};
  const Dim dividend = parts->values[0];
  const Dim divisor = parts->values[1];
  if (!ctx.proven(dividend >= 0) || !ctx.proven(divisor >= 0)) return {};
  if (!ctx.proven(divisor > 0)) return {};  // else it may be infinite, which no formula is
  return known_where(ctx, dividend < exact_integer_limit(type), divide(dividend, divisor, rounding));
}

inline std::optional<Dim> rounded_product(ShapeContext& ctx, ElementType type, Fraction a, Fraction b,
                                          Rounding rounding) {
  if (constant(a.numerator)) std::swap(a, b);
  const std::optional<double> scale = to_double(b);
  if (type != ElementType::Float || !scale || a.denominator != 1 || !ctx.proven(a.numerator >= 0)) return {};
  return scaled_size(ctx, a.numerator, *scale, rounding);
}

DIMGUARD_INLINE std::optional<Dims> rounded_to_integers(ShapeContext& ctx, Value value, Rounding rounding) {
  Dims integers;
  if (const Followed contents = followed(value)) {
    for (const Dim numerator : contents->values) integers.push_back(divide(numerator, contents->denominator, rounding));
    return integers;
  }
  const Node source = value.producer();
  const ElementType type = value.element_type();
  if ((source.op() != op::Mul && source.op() != op::Div) || exact_integer_limit(type) == 0) return {};
  const std::optional<Ints> sizes = small_sizes(value.shape());
  const Followed left = sizes ? followed(source.input(0)) : nullptr;
  const Followed right = left ? followed(source.input(1)) : nullptr;
  if (!right) return {};
  const Ints left_offsets = broadcast_offsets(source.input(0).shape(), *sizes);
  const Ints right_offsets = broadcast_offsets(source.input(1).shape(), *sizes);
  for (std::size_t index = 0; index < left_offsets.size(); ++index) {
    const Fraction a = fraction_at(*left, static_cast<std::size_t>(left_offsets[index]));
    const Fraction b = fraction_at(*right, static_cast<std::size_t>(right_offsets[index]));
    const std::optional<Dim> integer =
        (source.op() == op::Mul ? rounded_product : rounded_quotient)(ctx, type, a, b, rounding);
    if (!integer) return {};
    integers.push_back(*integer);
  }
  return integers;
}

}  // namespace dimguard::detail::rules
