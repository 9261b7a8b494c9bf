// The atoms whose value is one of their operands: min, max, broadcast and select.
#pragma once

#include <algorithm>

#include "dimguard/symbolic/dim.hpp"
#include "dimguard/symbolic/impl/algebra.hpp"

namespace dimguard::detail::algebra {

/// Appends the candidates of which `operand` is the least (`Min`) or the greatest (`Max`), or else `operand`.
inline void append_candidates(Kind kind, Dim operand, Dims& candidates) {
  if (!is_number(operand) && expr_of(operand)->terms.size() == 1) {
    const Term term = expr_of(operand)->terms[0];
    const Kind wanted = term.coefficient > 0 ? kind : kind == Kind::Min ? Kind::Max : Kind::Min;
    if (term.monomial->kind == wanted && term.monomial->operands.size() < 2 * few_operands && term.monomial->modest &&
        magnitude(term.coefficient) < (Wide{1} << 16U) && is_small(offset_of(operand))) {
      for (const Dim inner : term.monomial->operands)
        candidates.push_back(inner * term.coefficient + offset_of(operand));
      return;
    }
  }
  candidates.push_back(operand);
}

DIMGUARD_INLINE Dim extremum(Kind kind, std::span<const Dim> operands) {
  Dims candidates;
  for (const Dim operand : operands) append_candidates(kind, operand, candidates);
  sort_operands(candidates);
  const auto beats = [&](Dim a, Dim b) {
    if (candidates.size() > few_operands && expr_of(a) != expr_of(b)) return false;
    return is_true(kind == Kind::Min ? a <= b : a >= b);
  };
  Dims kept;
  for (const Dim candidate : candidates) {
    bool beaten = false;
    for (const Dim other : kept) beaten = beaten || beats(other, candidate);
    if (beaten) continue;
    std::size_t count = 0;
    for (const Dim other : kept) {
      if (!beats(candidate, other)) kept[count++] = other;
    }
    kept.resize(count);
    kept.push_back(candidate);
  }
  if (kept.size() == 1) return kept[0];
  // min(n + 1, 65) and min(n, 64) + 1 share a node.
  std::int64_t shift = offset_of(kept[0]);
  for (const Dim operand : kept) shift = is_small(offset_of(operand)) ? shift : 0;
  for (Dim& operand : kept) operand -= shift;
  return intern(kind, kept) + shift;
}

inline std::span<const Dim> broadcast_operands(const Dim& dim) {
  const Expr* nested = match(dim, Kind::Broadcast);
  return nested != nullptr && nested->operands.size() < 2 * few_operands ? nested->operands : std::span(&dim, 1);
}

/// Whether `b` is 1 wherever `a` is.
inline bool is_one_with(Dim a, Dim b) {
  const bool related = is_number(a) || is_number(b) || (expr_of(a)->symbol_mask & expr_of(b)->symbol_mask) != 0;
  if (!related || size_of(a) + size_of(b) > 96)
    return settle(Kind::Equal, range_sum(range_of(a), Range::point(-1))) == Truth::False;
  return is_true(a != 1 || b == 1);
}

DIMGUARD_INLINE Dim first_not_one(std::span<const Dim> operands) {
  Dims kept;
  for (const Dim& operand : operands) {
    for (const Dim candidate : broadcast_operands(operand)) {
      bool idle = candidate.is(1);
      for (const Dim earlier : kept) {
        idle = idle || identical(earlier, candidate) || (kept.size() < few_operands && is_one_with(earlier, candidate));
      }
      if (!idle) kept.push_back(candidate);
    }
  }
  return kept.empty() ? Dim(1) : kept.size() == 1 ? kept[0] : intern(Kind::Broadcast, kept);
}

// The caller vouches that a and b are compatible, but not that the operands within each are: those may come from an arm
// that is not taken. Merging keeps the order within each list, so the first that is not 1 is still that of a or of b.
DIMGUARD_INLINE Dim make_broadcast(Dim a, Dim b) {
  if (precedes(b, a)) std::swap(a, b);
  if (is_one_with(a, b)) return a;
  if (is_one_with(b, a)) return b;
  std::span<const Dim> left = broadcast_operands(a);
  std::span<const Dim> right = broadcast_operands(b);
  Dims merged;
  while (!left.empty() || !right.empty()) {
    std::span<const Dim>& next = left.empty() || (!right.empty() && precedes(right[0], left[0])) ? right : left;
    merged.push_back(next[0]);
    next = next.subspan(1);
  }
  return first_not_one(merged);
}

/// Of a condition and its opposite, whether a select is written with the opposite.
inline bool prefers_opposite(const Expr& test) {
  if (test.kind != Kind::NonNegative) return test.kind == Kind::NotEqual;
  const Cond opposite = !as_cond(test.dim);
  if (match(as_dim(opposite), Kind::Equal) != nullptr) return true;
  return match(as_dim(opposite), Kind::NonNegative) != nullptr && expr_of(test.operands[0])->terms[0].coefficient < 0;
}

DIMGUARD_INLINE Dim make_select(Dim test, Dim yes, Dim no) {
  if (prefers_opposite(*expr_of(test))) {
    test = as_dim(!as_cond(test));
    std::swap(yes, no);
  }
  if (const Expr* inner = match(yes, Kind::Select); inner != nullptr && identical(inner->operands[0], test)) {
    yes = inner->operands[1];
  }
  if (const Expr* inner = match(no, Kind::Select); inner != nullptr && identical(inner->operands[0], test)) {
    no = inner->operands[2];
  }
  if (identical(yes, no)) return yes;
  if (yes.is(1) && no.is(0)) return test;
  if (yes.is(0) && no.is(1)) return as_dim(!as_cond(test));

  const Expr& condition = *expr_of(test);
  const auto divides = [](Dim arm) { return !is_number(arm) && expr_of(arm)->divides; };
  if (is_comparison(condition.kind) && !divides(yes) && !divides(no)) {
    const Poly gap = Poly(yes).add(no, -1);
    Poly quotient;
    if (condition.kind == Kind::Equal && divide_exactly(gap, condition.operands[0], quotient)) return no;
    for (const int sign : {1, -1}) {
      // The test is yes >= no or yes > no, or the reverse.
      const Poly excess = Poly().add_product(gap, nullptr, sign).add(condition.operands[0], -1);
      if (condition.kind == Kind::NonNegative && !excess.overflowed && excess.terms.empty() &&
          (excess.constant == 0 || excess.constant == 1)) {
        return sign > 0 ? max(yes, no) : min(yes, no);
      }
    }
  }
  const Dim operands[] = {test, yes, no};
  return intern(Kind::Select, operands);
}

}  // namespace dimguard::detail::algebra
