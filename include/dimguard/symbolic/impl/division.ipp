// Quotients and remainders, both rounding down.
#pragma once

#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/dim.hpp"
#include "dimguard/symbolic/impl/algebra.hpp"

namespace dimguard::detail::algebra {

inline Dim division_node(Kind kind, Dim a, Dim b) {
  const Dim operands[] = {a, b};
  return intern(kind, operands);
}

/// Takes the multiples of `divisor` out of `rest`, and returns them divided. Leaves a constant in [0, divisor).
inline Poly take_multiples(Poly& rest, std::int64_t divisor) {
  Poly whole;
  Poly kept;
  for (const Term term : rest.terms) {
    if (term.coefficient % divisor == 0) {
      whole.add_term(term.monomial, term.coefficient / divisor);
    } else {
      kept.add_term(term.monomial, term.coefficient);
    }
  }
  whole.constant = floor_quotient(rest.constant, divisor);
  whole.table = rest.table;
  kept.constant = floor_residue(rest.constant, divisor);
  rest = kept;
  return whole;
}

/// Whether `term` is `c * (p % m)` and so differs from `c * p` by a multiple of `divisor`.
inline bool is_idle_remainder(Term term, std::int64_t divisor) {
  const std::int64_t modulus = term.monomial->kind == Kind::Mod ? plain_divisor(*term.monomial) : 0;
  return modulus != 0 && Wide{modulus} * term.coefficient % divisor == 0;
}

inline Dim quotient_by_number(Poly rest, std::int64_t divisor) {
  if (rest.overflowed) return rest.finish();
  Poly whole = take_multiples(rest, divisor);
  if (rest.terms.empty()) return whole.finish();

  // (g * p + c) // (g * k) is (p + c // g) // k.
  const auto shared = saturate(common_divisor(rest.content(), divisor));
  rest.shrink(shared);
  divisor /= shared;

  bool all_negative = true;
  for (const Term term : rest.terms) all_negative = all_negative && term.coefficient < 0;
  if (all_negative) {
    rest.scale(-1).add(divisor - 1);
    return whole.add(quotient_by_number(rest, divisor), -1).finish();
  }

  // (p // m + c) // k is (p + c * m) // (m * k).
  const Term first = rest.terms[0];
  if (rest.terms.size() == 1 && first.coefficient == 1 && first.monomial->kind == Kind::FloorDiv) {
    const Wide inner = plain_divisor(*first.monomial);
    if (inner != 0 && fits(inner * divisor)) {
      const Poly merged = Poly(first.monomial->operands[0]).add(saturate(rest.constant), inner);
      return whole.add(quotient_by_number(merged, saturate(inner * divisor))).finish();
    }
  }

  // Division is monotonic, so it moves into a clamp: (max(n - 1, 0) + 2) // 3 is max((n + 1) // 3, 0).
  const Expr& atom = *first.monomial;
  if (rest.terms.size() == 1 && first.coefficient == 1 && (atom.kind == Kind::Min || atom.kind == Kind::Max) &&
      atom.modest && atom.operands.size() == 2 && is_number(atom.operands[1]) && is_small(divisor)) {
    const std::int64_t offset = saturate(rest.constant);
    const Dim arms[] = {floor_div(atom.operands[0] + offset, divisor), floor_div(atom.operands[1] + offset, divisor)};
    return whole.add(extremum(atom.kind, arms)).finish();
  }

  // Padding to a multiple: (n + (-n) % k) // k is (n + k - 1) // k.
  for (const Term term : rest.terms) {
    if (!is_idle_remainder(term, divisor)) continue;
    const std::span<const Dim> inner = term.monomial->operands;
    Poly expanded = rest;
    expanded.add_term(term.monomial, -term.coefficient).add(inner[0], term.coefficient);
    expanded.add(floor_div(inner[0], inner[1]), -Wide{term.coefficient} * offset_of(inner[1]));
    if (expanded.overflowed || expanded.content() % divisor != 0) continue;
    return whole.add_product(expanded.shrink(divisor), nullptr, 1).finish();
  }
  return whole.add(division_node(Kind::FloorDiv, rest.finish(), divisor)).finish();
}

inline Dim remainder_by_number(const Poly& dividend, std::int64_t divisor) {
  if (dividend.overflowed) return dividend.table->give_up({0, divisor - 1});
  Poly rest;
  rest.constant = floor_residue(dividend.constant, divisor);
  for (const Term term : dividend.terms) {
    if (is_idle_remainder(term, divisor)) {
      Poly plainer = dividend;
      plainer.add_term(term.monomial, -term.coefficient).add(term.monomial->operands[0], term.coefficient);
      return remainder_by_number(plainer, divisor);
    }
    rest.add_term(term.monomial, term.coefficient % divisor);
  }
  if (rest.terms.empty()) return saturate(rest.constant);

  if (const auto shared = saturate(common_divisor(rest.content(), divisor)); shared > 1) {
    const Dim low_part = saturate(rest.constant % shared);
    return Poly(low_part).add(remainder_by_number(rest.shrink(shared), divisor / shared), shared).finish();
  }
  if (const Range range = rest.range(); range.min != lowest && range.max != highest) {
    const Wide block = floor_quotient(range.min, divisor);
    if (block == floor_quotient(range.max, divisor)) return rest.add(divisor, -block).finish();
  }
  return division_node(Kind::Mod, rest.finish(), divisor);
}

/// Cancels the numbers, and the factors that `can_cancel`, which `a` and `b` share. Returns their product.
inline Dim cancel_factors(Dim& a, Dim& b, bool (*can_cancel)(Dim)) {
  Poly top(a);
  const Factors factors = factorize(b);
  const auto number = saturate(common_divisor(common_divisor(top.content(), top.constant), factors.content));
  Dim shared = number;
  Dim bottom = factors.content / number;
  top.shrink(number);
  for (const Dim part : factors.parts) (can_cancel(part) && divide_exactly(top, part, top) ? shared : bottom) *= part;
  if (shared.is(1)) return 1;
  a = top.finish();
  b = bottom;
  return shared;
}

DIMGUARD_INLINE Dim make_quotient(Dim a, Dim b) {
  if (is_number(b)) {
    if (b.is(lowest)) return division_node(Kind::FloorDiv, a, b);
    return quotient_by_number(Poly().add(a, offset_of(b) < 0 ? -1 : 1), saturate(magnitude(offset_of(b))));
  }
  const Dim shared = cancel_factors(a, b, [](Dim part) { return settle(Kind::Equal, range_of(part)) == Truth::False; });
  return is_number(b) || !is_number(shared) ? floor_div(a, b) : division_node(Kind::FloorDiv, a, b);
}

DIMGUARD_INLINE Dim make_remainder(Dim a, Dim b) {
  if (is_number(b)) {
    if (b.is(lowest)) return division_node(Kind::Mod, a, b);
    if (offset_of(b) > 0) return remainder_by_number(Poly(a), offset_of(b));
    return -remainder_by_number(Poly().add(a, -1), -offset_of(b));
  }
  // (f * a) % (f * b) is f * (a % b) even where f is 0.
  const Dim shared = cancel_factors(a, b, [](Dim) { return true; });
  return shared * (is_number(b) ? a % b : division_node(Kind::Mod, a, b));
}

}  // namespace dimguard::detail::algebra
