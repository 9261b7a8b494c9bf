// Comparisons and connectives, in negation normal form.
#pragma once

#include <algorithm>

#include "dimguard/symbolic/dim.hpp"
#include "dimguard/symbolic/impl/algebra.hpp"

namespace dimguard::detail::algebra {

/// The answer to a comparison, if the ranges of the terms give it.
inline Truth settle_statically(Kind kind, const Poly& operand) {
  if (operand.overflowed) return Truth::Unknown;
  bool dwarfed = magnitude(operand.constant) > modest_limit;
  for (const Term term : operand.terms) {
    dwarfed = dwarfed && term.monomial->modest && is_small(term.coefficient);
  }
  return settle(kind, dwarfed ? Range::point(saturate(operand.constant)) : operand.range());
}

inline Poly with_atom_replaced(Poly operand, Term term, Dim value) {
  operand.add_term(term.monomial, -term.coefficient).add(value, term.coefficient);
  return operand;
}

// Each `lift_` function moves a comparison into the operands of one of its terms where that is no longer, and says
// whether it did.

inline bool lift_select(Kind kind, const Poly& operand, Term term, Cond& result) {
  const Expr& atom = *term.monomial;
  const bool indicator = is_condition(atom.kind);
  const Cond test = as_cond(indicator ? atom.dim : atom.operands[0]);
  const Poly yes = with_atom_replaced(operand, term, indicator ? Dim(1) : atom.operands[1]);
  const Poly no = with_atom_replaced(operand, term, indicator ? Dim(0) : atom.operands[2]);
  if (const Truth truth = settle_statically(kind, yes); truth != Truth::Unknown) {
    result = truth == Truth::True ? test || compare(kind, no) : !test && compare(kind, no);
    return true;
  }
  if (const Truth truth = settle_statically(kind, no); truth != Truth::Unknown) {
    result = truth == Truth::True ? !test || compare(kind, yes) : test && compare(kind, yes);
    return true;
  }
  return false;
}

inline bool lift_extremum(Kind kind, Poly operand, Term term, Cond& result) {
  bool least = (term.monomial->kind == Kind::Min) == (term.coefficient > 0);  // the operand is the least of its arms
  if (kind == Kind::Equal && !least) {
    operand.scale(-1);
    term.coefficient = -term.coefficient;
    least = true;
  }
  const std::span<const Dim> arms = term.monomial->operands;
  std::size_t open = 0;
  std::size_t last_open = 0;
  bool has_zero = false;
  for (std::size_t i = 0; i < arms.size(); ++i) {
    const Truth truth = settle_statically(kind, with_atom_replaced(operand, term, arms[i]));
    has_zero = has_zero || truth == Truth::True;
    if (truth != Truth::Unknown) continue;
    ++open;
    last_open = i;
  }
  if (kind == Kind::Equal ? !has_zero && open > 1 : open == arms.size()) return false;
  // The least is 0 if none is negative and one is 0.
  Dims parts;
  for (std::size_t i = 0; i < arms.size(); ++i) {
    const Kind part = kind == Kind::Equal && !has_zero && i == last_open ? Kind::Equal : Kind::NonNegative;
    parts.push_back(as_dim(compare(part, with_atom_replaced(operand, term, arms[i]))));
  }
  result = junction(least ? Kind::And : Kind::Or, parts);
  return true;
}

inline bool lift_quotient(Kind kind, const Poly& operand, Term term, Cond& result) {
  const std::int64_t divisor = plain_divisor(*term.monomial);
  if (divisor == 0) return false;
  const Dim dividend = term.monomial->operands[0];
  if (operand.terms.size() == 1) {  // so the coefficient is 1 or -1
    const std::int64_t bound = saturate(-operand.constant * term.coefficient);
    if (magnitude(operand.constant) >= highest) return false;
    const Poly above_start = Poly(dividend).add(bound, -divisor);
    const Poly below_end = Poly(divisor - 1).add_product(above_start, nullptr, -1);
    if (above_start.overflowed || magnitude(above_start.constant) >= modest_limit) return false;
    result = kind == Kind::Equal ? compare(Kind::NonNegative, above_start) && compare(Kind::NonNegative, below_end)
                                 : compare(Kind::NonNegative, term.coefficient > 0 ? above_start : below_end);
    return true;
  }
  // n == k * (n // k) is n % k == 0.
  if (term.coefficient % divisor != 0) return false;
  Poly rest = with_atom_replaced(operand, term, 0);
  rest.add(dividend, term.coefficient / divisor);
  if (!rest.terms.empty() || rest.overflowed) return false;
  result = compare(kind, rest.add(dividend % divisor, -(term.coefficient / divisor)));
  return true;
}

/// (p + c) % k == r is p % k == (r - c) % k.
inline bool lift_remainder(Kind kind, const Poly& operand, Term term, Cond& result) {
  const std::int64_t divisor = plain_divisor(*term.monomial);
  if (kind != Kind::Equal || divisor == 0 || operand.terms.size() != 1) return false;
  const Dim dividend = term.monomial->operands[0];
  const int sign = expr_of(dividend)->terms[0].coefficient < 0 ? -1 : 1;
  if ((offset_of(dividend) == 0 && sign > 0) || operand.constant > 0 || -operand.constant >= divisor) return false;
  const Wide residue = floor_residue(sign * (-operand.constant - offset_of(dividend)), divisor);
  result = expr_of(dividend)->dim * sign % divisor == saturate(residue);
  return true;
}

inline bool lift_broadcast(Kind kind, const Poly& operand, Term term, Cond& result) {
  if (kind != Kind::Equal || operand.terms.size() != 1 || operand.constant != -1) return false;
  Dims parts;
  for (const Dim size : term.monomial->operands) parts.push_back(as_dim(size == 1));
  result = junction(Kind::And, parts);
  return true;
}

inline bool lift(Kind kind, const Poly& operand, Cond& result) {
  // Lifting may compare each of several terms twice, so only small formulas are lifted.
  const Kind first = operand.terms[0].monomial->kind;
  const bool compares_once = is_condition(first) || (first == Kind::FloorDiv && kind == Kind::NonNegative);
  if (!(compares_once && operand.terms.size() == 1) && (operand.terms.size() > 4 || operand.size() > 48)) return false;
  for (const Term term : operand.terms) {
    const Kind atom = term.monomial->kind;
    if ((atom == Kind::Select || is_condition(atom)) && lift_select(kind, operand, term, result)) return true;
    if ((atom == Kind::Min || atom == Kind::Max) && lift_extremum(kind, operand, term, result)) return true;
    if (atom == Kind::FloorDiv && lift_quotient(kind, operand, term, result)) return true;
    if (atom == Kind::Mod && lift_remainder(kind, operand, term, result)) return true;
    if (atom == Kind::Broadcast && lift_broadcast(kind, operand, term, result)) return true;
  }
  return false;
}

/// Sets `result` to "some factor is 0", if there are several.
inline bool split_factors(const Poly& operand, Cond& result) {
  if (operand.terms[0].monomial->kind != Kind::Product) return false;
  Dims parts = factorize(operand.finish()).parts;
  if (parts.size() < 2) return false;
  for (Dim& part : parts) part = as_dim(part == 0);
  result = junction(Kind::Or, parts);
  return true;
}

inline Cond unknown_condition(Table& table) { return table.give_up({0, 1}) == 1; }

DIMGUARD_INLINE Cond compare(Kind kind, Poly operand) {
  if (kind == Kind::NotEqual) return !compare(Kind::Equal, std::move(operand));
  if (operand.overflowed) return operand.table == nullptr ? undecidable_cond() : unknown_condition(*operand.table);
  if (const Truth truth = settle_statically(kind, operand); truth != Truth::Unknown) return Cond(truth == Truth::True);
  if (operand.terms.empty()) return Cond(kind == Kind::NonNegative && operand.constant > 0);

  const std::int64_t content = operand.content();
  if (kind == Kind::Equal && operand.constant % content != 0) return Cond(false);
  operand.shrink(kind == Kind::Equal && operand.terms[0].coefficient < 0 ? -content : content);

  Cond result(false);
  if (lift(kind, operand, result)) return result;
  if (kind == Kind::Equal) {
    if (split_factors(operand, result)) return result;
  } else {
    const Range range = operand.range();
    if (range.max == 0) return compare(Kind::Equal, operand);
    if (range.min == -1 && split_factors(Poly(operand).add(1), result)) return !result;
  }
  if (magnitude(operand.constant) > highest) return unknown_condition(*operand.table);
  const Dim difference = operand.finish();
  if (is_number(difference)) return Cond(settle(kind, range_of(difference)) == Truth::True);
  return as_cond(intern(kind, {&difference, 1}));
}

DIMGUARD_INLINE Dim make_opposite(Dim indicator) {
  const Expr& cond = *expr_of(indicator);
  if (cond.kind == Kind::NotEqual) return intern(Kind::Equal, cond.operands);
  if (cond.kind == Kind::NonNegative) return as_dim(compare(cond.kind, Poly(Dim(-1)).add(cond.operands[0], -1)));
  if (cond.kind == Kind::Equal) {
    // At the end of a range, "not equal" is an inequality: a size that is not 0 is at least 1.
    const Range range = range_of(cond.operands[0]);
    if (range.min != 0 && range.max != 0) return intern(Kind::NotEqual, cond.operands);
    return as_dim(compare(Kind::NonNegative, Poly(Dim(-1)).add(cond.operands[0], range.min == 0 ? 1 : -1)));
  }
  Dims parts;
  for (const Dim part : cond.operands) parts.push_back(as_dim(!as_cond(part)));
  return as_dim(junction(cond.kind == Kind::And ? Kind::Or : Kind::And, parts));
}

/// 1 if two comparisons are about the same terms, -1 if about opposite terms, else 0.
inline int alignment(const Expr& a, const Expr& b) {
  if (!is_comparison(a.kind) || !is_comparison(b.kind) || a.symbol_mask != b.symbol_mask) return 0;
  const Expr& left = *expr_of(a.operands[0]);
  const Expr& right = *expr_of(b.operands[0]);
  if (&left == &right) return 1;
  if (left.terms.size() != right.terms.size()) return 0;
  for (std::size_t i = 0; i < left.terms.size(); ++i) {
    if (left.terms[i].monomial != right.terms[i].monomial) return 0;
    if (left.terms[i].coefficient != -right.terms[i].coefficient) return 0;
  }
  return -1;
}

/// Whether `premise` is seen to imply `conclusion`, because both are about the same terms or one is part of the other.
inline bool implies(Dim premise, Dim conclusion) {
  if (identical(premise, conclusion)) return true;
  if (is_number(premise) || is_number(conclusion)) return false;
  const Expr& a = *expr_of(premise);
  const Expr& b = *expr_of(conclusion);
  if (a.kind == Kind::And || b.kind == Kind::Or) {
    for (const Dim part : (a.kind == Kind::And ? a : b).operands) {
      if (a.kind == Kind::And ? implies(part, conclusion) : implies(premise, part)) return true;
    }
    return false;
  }
  const int sign = alignment(a, b);
  if (sign == 0 || a.kind == Kind::NotEqual) return false;
  const Wide edge = offset_of(b.operands[0]) - Wide{sign} * offset_of(a.operands[0]);  // b's operand where a's is 0
  if (magnitude(edge) >= highest) return false;
  Range range = Range::point(saturate(edge));
  if (a.kind == Kind::NonNegative) range = sign > 0 ? Range{range.min, highest} : Range{lowest, range.max};
  return settle(b.kind, range) == Truth::True;
}

/// Drops the parts that others make idle. False if two contradict (`And`) or cover everything (`Or`).
inline bool prune_parts(Kind kind, Dims& parts) {
  const bool all = kind == Kind::And;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (std::size_t j = 0; j < parts.size(); ++j) {
      if (i == j || (expr_of(parts[i])->symbol_mask & expr_of(parts[j])->symbol_mask) == 0) continue;
      if (alignment(*expr_of(parts[i]), *expr_of(parts[j])) != 0) {
        const Dim opposite = as_dim(!as_cond(parts[j]));
        if (all ? implies(parts[i], opposite) : implies(opposite, parts[i])) return false;
      }
      if (all ? implies(parts[j], parts[i]) : implies(parts[i], parts[j])) {
        parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(i--));
        break;
      }
    }
  }
  return true;
}

DIMGUARD_INLINE Cond junction(Kind kind, std::span<const Dim> operands) {
  const bool neutral = kind == Kind::And;
  Dims flat;
  for (const Dim& operand : operands) {
    if (operand.is(neutral ? 0 : 1)) return Cond(!neutral);
    if (is_number(operand)) continue;
    const Expr* nested = match(operand, kind);
    for (const Dim part : nested != nullptr ? nested->operands : std::span(&operand, 1)) flat.push_back(part);
  }
  sort_operands(flat);
  // Parts that divide come last, so that `n >= 1 and m // n > 1` stops before it divides by zero.
  Dims parts;
  for (const bool divides : {false, true}) {
    for (const Dim part : flat) {
      if (expr_of(part)->divides == divides && (parts.empty() || !identical(parts.back(), part))) parts.push_back(part);
    }
  }
  if (parts.size() <= 2 * few_operands && !prune_parts(kind, parts)) return Cond(!neutral);
  return parts.empty() ? Cond(neutral) : as_cond(parts.size() == 1 ? parts[0] : intern(kind, parts));
}

}  // namespace dimguard::detail::algebra
