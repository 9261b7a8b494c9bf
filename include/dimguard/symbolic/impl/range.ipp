// Intervals with congruences.
#pragma once

#include <algorithm>

#include "dimguard/symbolic/impl/algebra.hpp"

namespace dimguard::detail::algebra {

inline constexpr Range empty_range{1, 0};

/// Moves the bounds inward to members of the residue class.
inline Range make_range(Wide min, Wide max, Wide modulus, Wide residue) {
  if (modulus == 0 && fits(residue)) return Range::point(saturate(residue));
  Range range{saturate(min), saturate(max)};
  if (modulus > 1 && fits(modulus)) {
    range.modulus = saturate(modulus);
    range.residue = saturate(floor_residue(residue, modulus));
    if (range.min != lowest) range.min = saturate(range.min + floor_residue(Wide{range.residue} - range.min, modulus));
    if (range.max != highest) range.max = saturate(range.max - floor_residue(Wide{range.max} - range.residue, modulus));
  }
  return range.min == range.max && range.min != lowest && range.max != highest ? Range::point(range.min) : range;
}

DIMGUARD_INLINE Range range_sum(Range a, Range b) {
  return make_range(a.min == lowest || b.min == lowest ? lowest : Wide{a.min} + b.min,
                    a.max == highest || b.max == highest ? highest : Wide{a.max} + b.max,
                    a.modulus == 1 || b.modulus == 1 ? 1 : common_divisor(a.modulus, b.modulus),
                    Wide{a.residue} + b.residue);
}

DIMGUARD_INLINE Range range_product(Range a, Range b) {
  // With 2^63 for infinity, a product with anything but 0 saturates to infinity again.
  const Wide a_max = Wide{a.max} + (a.max == highest ? 1 : 0);
  const Wide b_max = Wide{b.max} + (b.max == highest ? 1 : 0);
  Wide min = Wide{a.min} * b.min;
  Wide max = min;
  for (const Wide corner : {a.min * b_max, a_max * b.min, a_max * b_max}) {
    min = corner < min ? corner : min;
    max = corner > max ? corner : max;
  }
  const Wide modulus = common_divisor(Wide{a.modulus} * b.modulus,
                                      common_divisor(Wide{a.modulus} * b.residue, Wide{b.modulus} * a.residue));
  return make_range(min, max, modulus, Wide{a.residue} * b.residue);
}

DIMGUARD_INLINE Range intersection(Range a, Range b) {
  const std::int64_t min = std::max(a.min, b.min);
  const std::int64_t max = std::min(a.max, b.max);
  if (min > max || floor_residue(Wide{a.residue} - b.residue, common_divisor(a.modulus, b.modulus)) != 0) {
    return empty_range;
  }
  if (a.is_point() || b.is_point()) return a.is_point() ? a : b;
  if (a.modulus < b.modulus) std::swap(a, b);
  // The Chinese remainder theorem, by search.
  const Wide steps = b.modulus / common_divisor(a.modulus, b.modulus);
  if (steps > 1024 || !fits(steps * a.modulus)) return make_range(min, max, a.modulus, a.residue);
  Wide residue = a.residue;
  while ((residue - b.residue) % b.modulus != 0) residue += a.modulus;
  return make_range(min, max, steps * a.modulus, residue);
}

/// The range of a value that is one or the other, given its bounds.
inline Range either_range(Range a, Range b, std::int64_t min, std::int64_t max) {
  return make_range(min, max, common_divisor(common_divisor(a.modulus, b.modulus), Wide{a.residue} - b.residue),
                    a.residue);
}

inline Range quotient_range(Range a, Range b) {
  if (b.is_point() && b.min > 0) {
    const bool regular = a.modulus % b.min == 0;
    return make_range(a.min == lowest ? lowest : floor_quotient(a.min, b.min),
                      a.max == highest ? highest : floor_quotient(a.max, b.min), regular ? a.modulus / b.min : 1,
                      floor_quotient(a.residue, b.min));
  }
  if (a.min >= 0 && b.min >= 0) {
    return make_range(b.min == 0 || b.max == highest ? 0 : floor_quotient(a.min, b.max),
                      a.max == highest ? highest : a.max / std::max<std::int64_t>(b.min, 1), 1, 0);
  }
  if (b.min >= 0) return make_range(a.min, std::max<std::int64_t>(a.max, 0), 1, 0);
  if (a.min == lowest || a.max == highest) return {};
  const std::int64_t reach = std::max(-a.min, a.max);
  return make_range(-reach, reach, 1, 0);
}

inline Range remainder_range(Range a, Range b) {
  std::int64_t min = b.min >= 0 ? 0 : b.min == lowest ? lowest : b.min + 1;
  std::int64_t max = b.max <= 0 ? 0 : b.max == highest ? highest : b.max - 1;
  if (b.min <= 0 && b.max >= 0) {  // a % 0 is a
    min = std::min(min, a.min);
    max = std::max(max, a.max);
  }
  if (a.min >= 0 && b.min >= 0) max = std::min(max, a.max);
  return make_range(min, max, common_divisor(a.modulus, common_divisor(b.modulus, b.residue)), a.residue);
}

DIMGUARD_INLINE Range range_of(Dim dim, RangeSource* source) {
  const Expr* expr = expr_of(dim);
  if (expr == nullptr) return Range::point(offset_of(dim));
  const Range range = source == nullptr ? expr->range : source->node_range(*expr);
  return offset_of(dim) == 0 ? range : range_sum(range, Range::point(offset_of(dim)));
}

inline Range terms_range(std::span<const Term> terms, RangeSource* source) {
  Range sum = Range::point(0);
  for (const Term term : terms) {
    const Range range = range_of(term.monomial->dim, source);
    sum = range_sum(sum, term.coefficient == 1 ? range : range_product(range, Range::point(term.coefficient)));
  }
  return sum;
}

DIMGUARD_INLINE Range Poly::range(RangeSource* source) const {
  if (overflowed) return {};
  const Range sum = terms_range(terms, source);
  return make_range(sum.min == lowest ? lowest : sum.min + constant, sum.max == highest ? highest : sum.max + constant,
                    sum.modulus, sum.residue + constant);
}

DIMGUARD_INLINE Range derive_range(const Expr& expr, RangeSource* source) {
  if (expr.kind == Kind::Symbol || is_condition(expr.kind)) return expr.range;
  if (expr.kind == Kind::Sum) return terms_range(expr.terms, source);
  const std::span<const Dim> operands = expr.operands.subspan(expr.kind == Kind::Select ? 1 : 0);
  Range a = range_of(operands[0], source);
  for (const Dim operand : operands.subspan(1)) {
    const Range b = range_of(operand, source);
    switch (expr.kind) {
      case Kind::FloorDiv:
        return quotient_range(a, b);
      case Kind::Mod:
        return remainder_range(a, b);
      case Kind::Product:
        a = range_product(a, b);
        break;
      case Kind::Min:
        a = either_range(a, b, std::min(a.min, b.min), std::min(a.max, b.max));
        break;
      case Kind::Max:
        a = either_range(a, b, std::max(a.min, b.min), std::max(a.max, b.max));
        break;
      default:
        a = either_range(a, b, std::min(a.min, b.min), std::max(a.max, b.max));
    }
  }
  return a;
}

DIMGUARD_INLINE Truth settle(Kind comparison, Range range) {
  if (comparison == Kind::NonNegative)
    return range.min >= 0 ? Truth::True : range.max < 0 ? Truth::False : Truth::Unknown;
  const bool never_zero = range.min > 0 || range.max < 0 || range.residue != 0;
  if (!never_zero && !range.is_point()) return Truth::Unknown;
  return never_zero == (comparison == Kind::NotEqual) ? Truth::True : Truth::False;
}

}  // namespace dimguard::detail::algebra
