// Sums, products, exact division and factoring.
#pragma once

#include "dimguard/support/limits.hpp"
#include "dimguard/symbolic/dim.hpp"
#include "dimguard/symbolic/impl/algebra.hpp"

namespace dimguard::detail::algebra {

/// `sum += a * b`; false if it nears the limit of `Wide`, so that adding a few 64-bit numbers is always safe.
inline bool accumulate(Wide& sum, Wide a, Wide b) {
  constexpr Wide limit = Wide{1} << 100U;
  if (!(fits(a) && fits(b)) && a != 0 && magnitude(b) > limit / magnitude(a)) return false;
  const Wide result = sum + a * b;
  if (magnitude(result) > limit) return false;
  sum = result;
  return true;
}

inline const Expr* monomial_of(const Dims& atoms) {
  return atoms.empty() ? nullptr : expr_of(atoms.size() == 1 ? atoms[0] : intern(Kind::Product, atoms));
}

DIMGUARD_INLINE Poly::Poly(Dim dim) { add(dim); }

DIMGUARD_INLINE Poly& Poly::add_term(const Expr* monomial, Wide coefficient) {
  if (monomial == nullptr) {
    overflowed = overflowed || !accumulate(constant, coefficient, 1);
    return *this;
  }
  if (monomial->kind == Kind::Shifted) return add(monomial->operands[0], coefficient);
  if (table == nullptr) table = &table_of(*monomial);
  // Terms mostly arrive in order, so try the end first.
  std::size_t at = terms.size();
  if (at > 0 && order(terms.back().monomial, monomial) >= 0) {
    std::size_t low = 0;
    for (--at; low < at;) {
      const std::size_t middle = (low + at) / 2;
      if (order(terms[middle].monomial, monomial) < 0) {
        low = middle + 1;
      } else {
        at = middle;
      }
    }
  }
  const auto place = terms.begin() + static_cast<std::ptrdiff_t>(at);
  const bool present = at < terms.size() && place->monomial == monomial;
  if (present) coefficient += place->coefficient;
  if (magnitude(coefficient) > highest || terms.size() > limits::formula_size) {
    overflowed = true;
  } else if (!present) {
    if (coefficient != 0) terms.insert(place, Term{monomial, saturate(coefficient)});
  } else if (coefficient == 0) {
    terms.erase(place);
  } else {
    place->coefficient = saturate(coefficient);
  }
  return *this;
}

DIMGUARD_INLINE Poly& Poly::add(Dim dim, Wide scale) {
  overflowed = overflowed || !accumulate(constant, offset_of(dim), scale);
  if (is_number(dim)) return *this;
  table = &table_of(*expr_of(dim));
  terms.reserve(terms.size() + expr_of(dim)->terms.size());
  for (const Term term : expr_of(dim)->terms) {
    Wide coefficient = 0;
    overflowed = overflowed || !accumulate(coefficient, term.coefficient, scale);
    add_term(term.monomial, coefficient);
  }
  return *this;
}

DIMGUARD_INLINE Poly& Poly::add_product(const Poly& other, const Expr* monomial, Wide coefficient) {
  if (table == nullptr) table = monomial != nullptr ? &table_of(*monomial) : other.table;
  Wide scaled = 0;
  overflowed = overflowed || other.overflowed || !accumulate(scaled, other.constant, coefficient);
  add_term(monomial, scaled);
  for (const Term term : other.terms) {
    scaled = 0;
    overflowed = overflowed || !accumulate(scaled, term.coefficient, coefficient);
    if (overflowed) break;
    if (monomial == nullptr) {
      add_term(term.monomial, scaled);
      continue;
    }
    Dims atoms;
    for (const Expr* side : {monomial, term.monomial}) {
      for (const Dim atom : side->factors()) atoms.push_back(atom);
    }
    sort_operands(atoms);
    add(intern(Kind::Product, atoms), scaled);
  }
  return *this;
}

DIMGUARD_INLINE Poly& Poly::scale(Wide factor) {
  if (factor != 1) *this = Poly().add_product(*this, nullptr, factor);
  return *this;
}

DIMGUARD_INLINE Poly& Poly::shrink(std::int64_t divisor) {
  for (Term& term : terms) term.coefficient /= divisor;
  constant = floor_quotient(constant, divisor);
  return *this;
}

DIMGUARD_INLINE std::int64_t Poly::content() const {
  Wide divisor = 0;
  for (const Term term : terms) divisor = common_divisor(divisor, term.coefficient);
  return saturate(divisor);
}

DIMGUARD_INLINE std::uint32_t Poly::size() const {
  std::uint32_t size = 0;
  for (const Term term : terms) size += term.monomial->size + 1;
  return size;
}

DIMGUARD_INLINE Dim Poly::finish() const {
  const std::int64_t offset = saturate(constant);
  if (overflowed || !fits(constant - offset) || (terms.empty() && !fits(constant))) {
    return table == nullptr ? OverflowTrap::spring() : table->give_up({});
  }
  if (terms.empty()) return offset;
  const Dim sum =
      terms.size() == 1 && terms[0].coefficient == 1 ? terms[0].monomial->dim : intern(Kind::Sum, {}, terms);
  if (is_number(sum)) return Poly(sum).add_term(nullptr, constant).finish();
  const Dim shifted = DimAccess::make(expr_of(sum), offset);
  if (fits(constant)) return shifted;
  const Dim rest = intern(Kind::Shifted, {&shifted, 1});
  return is_number(rest) ? table->give_up({}) : DimAccess::make(expr_of(rest), saturate(constant - offset));
}

DIMGUARD_INLINE bool divide_monomial(const Expr* whole, const Expr* part, const Expr*& quotient) {
  if (part == nullptr || whole == part) {
    quotient = whole == part ? nullptr : whole;
    return true;
  }
  if (whole == nullptr || whole->kind != Kind::Product) return false;
  std::span<const Dim> wanted = part->factors();
  Dims rest;
  for (const Dim atom : whole->factors()) {
    if (!wanted.empty() && identical(atom, wanted[0])) {
      wanted = wanted.subspan(1);
    } else {
      rest.push_back(atom);
    }
  }
  if (!wanted.empty()) return false;
  quotient = monomial_of(rest);
  return quotient != nullptr;  // else the rest is some number, because its symbols have one value
}

DIMGUARD_INLINE bool divide_exactly(const Poly& a, Dim b, Poly& quotient) {
  const Poly divisor(b);
  if (divisor.terms.empty()) return false;
  const Term lead = divisor.terms[0];
  Poly rest = a;
  Poly result;
  for (int steps = 0; !rest.terms.empty() && !rest.overflowed; ++steps) {
    const Term top = rest.terms[0];
    const Expr* monomial = nullptr;
    if (steps == 64 || top.coefficient % lead.coefficient != 0) return false;
    if (!divide_monomial(top.monomial, lead.monomial, monomial)) return false;
    result.add_term(monomial, top.coefficient / lead.coefficient);
    rest.add_product(divisor, monomial, -(top.coefficient / lead.coefficient));
  }
  if (rest.overflowed || result.overflowed || rest.constant != 0) return false;
  quotient = result;
  return true;
}

/// The polynomial that `atom` is multiplied by in `whole`.
inline Poly cofactor(const Poly& whole, const Expr* atom) {
  Poly result;
  for (const Term term : whole.terms) {
    const Expr* rest = nullptr;
    if (divide_monomial(term.monomial, atom, rest)) result.add_term(rest, term.coefficient);
  }
  return result;
}

DIMGUARD_INLINE Factors factorize(Dim dim) {
  Factors factors;
  Poly rest(dim);
  if (rest.terms.empty()) return {offset_of(dim), {}};
  if (rest.overflowed || magnitude(rest.constant) > highest || rest.terms.size() > 32) return {1, {dim}};
  factors.content = saturate(common_divisor(rest.content(), rest.constant));
  if (rest.terms[0].coefficient < 0) factors.content = -factors.content;
  rest.shrink(factors.content);

  const auto extract = [&](Dim part) {
    while (!rest.terms.empty() && rest.terms[0].monomial->kind == Kind::Product && divide_exactly(rest, part, rest)) {
      factors.parts.push_back(part);
    }
  };
  for (const Dim atom : rest.terms[0].monomial->factors()) extract(atom);
  if (!rest.terms.empty() && rest.terms[0].monomial->kind == Kind::Product) {
    // If the whole is x * a + b, a factor without x divides a.
    const Dim inner = cofactor(rest, expr_of(rest.terms[0].monomial->factors()[0])).finish();
    if (!is_number(inner) && expr_of(inner)->terms[0].monomial->factors().size() <= few_operands) {
      for (const Dim part : factorize(inner).parts) extract(part);
    }
  }
  const Dim last = rest.finish();
  if (is_number(last) && !last.is(1)) return {1, {dim}};
  if (!is_number(last)) factors.parts.push_back(last);
  sort_operands(factors.parts);
  return factors;
}

DIMGUARD_INLINE Dim make_product(Dim a, Dim b) {
  const Poly left(a);
  const Poly right(b);
  Poly result;
  result.add_product(left, nullptr, right.constant);
  result.overflowed = result.overflowed || left.terms.size() * right.terms.size() > limits::formula_size;
  for (const Term term : right.terms) result.add_product(left, term.monomial, term.coefficient);
  return result.overflowed ? result.table->give_up(range_product(range_of(a), range_of(b))) : result.finish();
}

DIMGUARD_INLINE Dim make_sum(const Poly& sum) {
  for (const Term term : sum.terms) {
    const Expr& atom = *term.monomial;
    if (atom.kind != Kind::Mod || plain_divisor(atom) == 0 || sum.terms.size() > few_operands) continue;
    Poly expanded = sum;
    expanded.add_term(&atom, -term.coefficient).add(atom.operands[0], term.coefficient);
    expanded.add(floor_div(atom.operands[0], atom.operands[1]), -Wide{term.coefficient} * plain_divisor(atom));
    if (!expanded.overflowed && expanded.terms.size() < sum.terms.size()) return make_sum(expanded);
  }
  return sum.finish();
}

}  // namespace dimguard::detail::algebra
