// Turning conditions into ranges, rules and remembered facts, and keeping those spelled in the newest terms.
#pragma once

#include <algorithm>
#include <new>

#include "dimguard/symbolic/dim.hpp"
#include "dimguard/symbolic/impl/scope.hpp"

namespace dimguard::detail::algebra {

DIMGUARD_INLINE Scope::Scope(Table& table, Budget& budget, const Scope* outer)
    : table_(&table), budget_(&budget), outer_(outer) {}

DIMGUARD_INLINE Scope::Scope(const Scope& outer, Purpose purpose) : Scope(*outer.table_, *outer.budget_, &outer) {
  suppositions_ = outer.suppositions_ + (purpose == Purpose::Supposing ? 1 : 0);
  supposed_symbols_ = outer.supposed_symbols_;
}

DIMGUARD_INLINE Knowledge& Scope::edit(const Expr& expr) {
  ++stamp_;
  const Knowledge before = known(expr);
  return knowledge_[expr] = before;
}

DIMGUARD_INLINE void Scope::mark_true(Cond cond) {
  if (is_number(as_dim(cond))) return;
  edit(*expr_of(as_dim(cond))).range = Range::point(1);
  if (const Expr* opposite = expr_of(as_dim(!cond))) edit(*opposite).range = Range::point(0);
}

DIMGUARD_INLINE void Scope::commit(const Scope& inner) {
  ++stamp_;
  for (const auto& slot : inner.knowledge_.slots()) {
    if (slot.key != nullptr) knowledge_[*slot.key] = slot.value;
  }
  for (const Symbol* symbol : inner.fixed_inputs) fixed_inputs.push_back(symbol);
}

DIMGUARD_INLINE void Scope::record(const Expr& fact, Dim also) {
  edit(fact).current = true;
  recorded_.push_back(fact.dim);
  Dims symbols;
  // A fact about very many symbols follows only some, unless it is needed to tell when an input is fixed.
  const std::size_t limit = fact.kind == Kind::Symbol ? SIZE_MAX : 2 * few_operands;
  collect_symbols(fact.dim, symbols, limit);
  collect_symbols(also, symbols, limit);
  for (const Dim symbol : symbols) {
    const Link*& mentions = edit(*expr_of(symbol)).mentions;
    mentions = new (table_->allocate(sizeof(Link))) Link{&fact, mentions};
  }
}

/// Queues the facts that may read differently now that more is known of `subject`.
DIMGUARD_INLINE void Scope::wake(const Expr& subject, bool eliminated) {
  Dims symbols;
  collect_symbols(subject.dim, symbols, 2);
  // A symbol is eliminated once, so all its facts can be afforded then; and they must be, or they would be lost.
  const bool all = eliminated && subject.kind == Kind::Symbol && suppositions_ == 0;
  const std::size_t first = woken_.size();
  int side_trips = side_facts;
  for (std::size_t i = 0; i < symbols.size(); ++i) {
    int left = symbols.size() == 1 && suppositions_ == 0 ? 8 * recent_facts : recent_facts;
    for (const Link* link = known(*expr_of(symbols[i])).mentions; link != nullptr && (all || left-- > 0);
         link = link->next) {
      const Expr& fact = *link->node;
      const Knowledge& knowledge = known(fact);
      const Expr& right = is_number(knowledge.replacement) ? fact : *expr_of(knowledge.replacement);
      const std::uint64_t mask = fact.symbol_mask | right.symbol_mask;
      if (!knowledge.current || &fact == &subject || (subject.symbol_mask & ~mask) != 0) continue;
      if (subject.symbol_end > std::max(fact.symbol_end, right.symbol_end))
        continue;  // masks tell only 64 symbols apart
      if (suppositions_ > 0 ? !is_tractable(fact.dim) : !eliminated && fact.size > largest_searched) continue;
      if (suppositions_ > 0 && (mask & ~supposed_symbols_) != 0 && side_trips-- <= 0) continue;
      bool queued = false;
      for (std::size_t j = first; i > 0 && j < woken_.size(); ++j) queued = queued || identical(woken_[j], fact.dim);
      if (!queued) woken_.push_back(fact.dim);
    }
  }
}

DIMGUARD_INLINE bool Scope::learn(Cond cond) {
  pending_.push_back(as_dim(cond));
  if (suppositions_ > 0 && !is_number(as_dim(cond))) supposed_symbols_ |= expr_of(as_dim(cond))->symbol_mask;
  // Facts could tighten each other without end, as in n < m < n. Stopping early only leaves some unused.
  std::size_t rounds = suppositions_ == 0 ? 100'000 : 128;
  const Budget allowance = *budget_;
  for (; rounds > 0 && (!pending_.empty() || !woken_.empty()); --rounds) {
    if (suppositions_ == 0 && rounds % 16 == 0) *budget_ = allowance;
    Dims& queue = pending_.empty() ? woken_ : pending_;
    const Dim next = queue.back();
    queue.pop_back();
    if (&queue == &woken_) {
      if (!revisit(*expr_of(next))) return false;
      continue;
    }
    const Dim plain = as_dim(simplify(as_cond(next)));
    if (plain.is(0)) return false;
    if (!is_number(plain) && expr_of(plain) != &undecidable && !learn_simplified(*expr_of(plain))) return false;
  }
  pending_.clear();
  woken_.clear();
  return true;
}

/// The bounds that a choice of numbers implies: `1 <= n <= 5` for `n == 1 or n == 5`.
inline Cond hull_of(const Expr& clause) {
  const Expr* subject = nullptr;
  Range offsets{highest, lowest};
  for (const Dim part : clause.operands) {
    const Expr* equality = match(part, Kind::Equal);
    if (equality == nullptr || (subject != nullptr && subject != expr_of(equality->operands[0]))) return Cond(true);
    subject = expr_of(equality->operands[0]);
    offsets = {std::min(offsets.min, offset_of(equality->operands[0])),
               std::max(offsets.max, offset_of(equality->operands[0]))};
  }
  return subject == nullptr ? Cond(true) : subject->dim + offsets.min <= 0 && subject->dim + offsets.max >= 0;
}

DIMGUARD_INLINE bool Scope::learn_simplified(const Expr& cond) {
  if (cond.kind == Kind::And) {
    for (std::size_t i = cond.operands.size(); i-- > 0;) pending_.push_back(cond.operands[i]);
    return true;
  }
  if (cond.kind == Kind::Equal) return learn_equality(cond);
  if (cond.kind == Kind::Or) {
    pending_.push_back(as_dim(hull_of(cond)));
  } else {
    const Dim operand = cond.operands[0];
    const Range range = range_of(operand, this);
    if (cond.kind == Kind::NotEqual && (range.min == 0 || range.max == 0)) {
      pending_.push_back(as_dim(range.min == 0 ? operand > 0 : operand < 0));
      if (!identical(pending_.back(), cond.dim)) return true;
      pending_.pop_back();
    }
    if (cond.kind == Kind::NonNegative) {
      // min(a, b) >= c says the same of a and of b, which is of more use.
      for (const Term term : expr_of(operand)->terms) {
        if (term.monomial->kind != (term.coefficient > 0 ? Kind::Min : Kind::Max) || cond.size > 48) continue;
        for (const Dim arm : term.monomial->operands) {
          const Poly part = Poly(operand).add_term(term.monomial, -term.coefficient).add(arm, term.coefficient);
          pending_.push_back(as_dim(compare(Kind::NonNegative, part)));
        }
        return true;
      }
      return learn_range(operand, {0, highest}, &cond);
    }
  }
  wake(cond, false);
  mark_true(as_cond(cond.dim));
  record(cond);
  return true;
}

/// Learns that `dim` lies in `range`. `fact`, if any, is the condition that says so.
DIMGUARD_INLINE bool Scope::learn_range(Dim dim, Range range, const Expr* fact) {
  const bool flipped = expr_of(dim)->terms[0].coefficient < 0;
  const Dim base = flipped ? -expr_of(dim)->dim : expr_of(dim)->dim;
  if (is_number(base) || offset_of(dim) == lowest) return true;
  range = range_sum(range, Range::point(-offset_of(dim)));
  if (flipped) range = range_product(range, Range::point(-1));
  const Expr& subject = *expr_of(base);
  range = intersection(range, node_range(subject));
  if (range.is_empty()) return false;
  if (range.is_point() && fact != nullptr && fact->kind == Kind::NonNegative) {
    const Cond equality = base == range.residue;
    if (const Expr* plain = match(as_dim(equality), Kind::Equal)) return learn_equality(*plain);
    pending_.push_back(as_dim(equality));
    range = {range.min, range.max};  // as a point, it would prove the equality before that is learned
    if (subject.kind != Kind::Symbol) return true;
  }
  if (range.is_point() && subject.kind == Kind::Symbol) {
    add_rule(subject, 1, range.residue);
    return true;
  }
  edit(subject).range = range;
  wake(subject, false);
  if (fact != nullptr && subject.kind != Kind::Symbol) record(*fact);
  if (fact != nullptr && subject.kind == Kind::Symbol && suppositions_ > 0) {
    edit(*fact).current = true;  // no more than a lead for `choose_cases`
    recorded_.push_back(fact->dim);
  }
  return true;
}

/// How much an equality gains by eliminating `term`; 0 if it can't.
inline std::uint64_t pivot_merit(Term term, std::span<const Term> terms) {
  const Expr& node = *term.monomial;
  bool alone_on_its_side = true;
  bool beside_operator = false;
  for (const Term other : terms) {
    if (other.monomial == &node) continue;
    // A size of the inputs is never traded for an unknown.
    if (contains(*other.monomial, node) || (node.exact && !other.monomial->exact)) return 0;
    alone_on_its_side = alone_on_its_side && (other.coefficient > 0) != (term.coefficient > 0);
    beside_operator = beside_operator || other.monomial->depth > 0;
  }
  if (is_condition(node.kind) || node.kind == Kind::Shifted) return 0;
  const bool unit = magnitude(term.coefficient) == 1;
  if ((node.kind == Kind::Product || !unit) && terms.size() > 2) return 0;
  std::uint64_t rank = 1;
  if (node.kind != Kind::Symbol) {
    rank = node.depth > 0 ? 4 : 2;
  } else if (unit) {
    rank = !node.exact ? 6 : beside_operator ? 1 : alone_on_its_side ? 5 : 3;
  }
  // Of h // 2 == 2 * (h // 4), the second goes.
  const std::uint64_t weight = node.kind == Kind::Symbol ? 0 : 2 * node.size + (unit ? 0 : 5);
  return rank << 56U | weight << 32U | node.symbol_end;
}

DIMGUARD_INLINE bool Scope::learn_equality(const Expr& cond) {
  const Dim operand = cond.operands[0];
  const std::span<const Term> terms = expr_of(operand)->terms;
  Term pivot;
  std::uint64_t best = 0;
  for (std::size_t i = 0; i < terms.size() && i < 4 * few_operands; ++i) {
    const std::uint64_t merit = known(*terms[i].monomial).multiple == 1 ? 0 : pivot_merit(terms[i], terms);
    if (merit <= best) continue;
    best = merit;
    pivot = terms[i];
  }
  if (best == 0) return learn_range(operand, Range::point(0), &cond);

  const Expr& node = *pivot.monomial;
  const std::int64_t multiple = saturate(magnitude(pivot.coefficient));
  const Dim replacement = Poly().add(operand, pivot.coefficient > 0 ? -1 : 1).add_term(&node, multiple).finish();
  if (multiple == 1 && is_number(replacement) && intersection(node_range(node), range_of(replacement)).is_empty()) {
    return false;
  }
  if (node.kind == Kind::Mod && multiple == 1 && is_number(replacement)) {
    const Dim a = node.operands[0];
    const Dim b = node.operands[1];
    if (const std::int64_t divisor = plain_divisor(node); divisor == 0) {
      pending_.push_back(as_dim(b * floor_div(a, b) + replacement == a));
    } else if (!learn_range(a, {lowest, highest, divisor, offset_of(replacement)}, nullptr)) {
      return false;
    }
  }
  add_rule(node, multiple, replacement);
  return true;
}

DIMGUARD_INLINE void Scope::require_within(Dim dim, Range range) {
  if (range.min != lowest) pending_.push_back(as_dim(dim >= range.min));
  if (range.max != highest) pending_.push_back(as_dim(dim <= range.max));
  if (range.modulus > 1) pending_.push_back(as_dim(dim % range.modulus == range.residue));
}

DIMGUARD_INLINE void Scope::add_rule(const Expr& node, std::int64_t multiple, Dim replacement) {
  // The node is about to vanish from formulas, so its replacement inherits what was known of it.
  require_within(replacement, range_product(node_range(node), Range::point(multiple)));
  if (const Knowledge& earlier = known(node); earlier.multiple > 1) {
    pending_.push_back(as_dim(earlier.replacement * multiple == replacement * earlier.multiple));
  }
  if (multiple == 1 && (node.kind == Kind::Min || node.kind == Kind::Max) && node.operands.size() <= few_operands) {
    for (const Dim arm : node.operands)
      pending_.push_back(as_dim(node.kind == Kind::Min ? replacement <= arm : replacement >= arm));
  }
  if (multiple == 1 && node.kind == Kind::FloorDiv && plain_divisor(node) != 0) {
    const Poly remainder = Poly(node.operands[0]).add(replacement, -plain_divisor(node));
    pending_.push_back(as_dim(compare(Kind::NonNegative, remainder)));
    pending_.push_back(
        as_dim(compare(Kind::NonNegative, Poly(node.operands[1] - 1).add_product(remainder, nullptr, -1))));
  }

  Knowledge& knowledge = edit(node);
  knowledge.multiple = multiple;
  knowledge.replacement = replacement;
  if (node.kind == Kind::Product) {
    const Link*& products = edit(*expr_of(node.operands[0])).products;
    products = new (table_->allocate(sizeof(Link))) Link{&node, products};
  }
  wake(node, multiple == 1);
  record(node, replacement);
  if (node.kind == Kind::Symbol && multiple == 1 && is_number(replacement)) note_fixed_inputs(node);
}

/// Lists `symbol`, which has just become a number, and the symbols that were replaced by formulas in it.
DIMGUARD_INLINE void Scope::note_fixed_inputs(const Expr& symbol) {
  if (suppositions_ > 0) return;
  const int steps = budget_->steps;
  Dims reached{symbol.dim};
  NodeMap<Memo> seen;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const Expr& node = *expr_of(reached[i]);
    if (known(node).range.is_point() && i > 0) continue;
    budget_->steps = steps;
    if (const Dim value = simplify(node.dim); is_number(value)) {
      edit(node).range = Range::point(offset_of(value));
      if (node.exact) fixed_inputs.push_back(node.symbol);
    }
    for (const Link* link = known(node).mentions; link != nullptr; link = link->next) {
      const Expr& other = *link->node;
      if (other.kind != Kind::Symbol || known(other).multiple != 1 || &other == &node || seen.find(other) != nullptr)
        continue;
      seen[other] = {};
      reached.push_back(other.dim);
    }
  }
}

DIMGUARD_INLINE void Scope::revisit_rule(const Expr& node) {
  const Knowledge rule = known(node);
  if (node.kind == Kind::Symbol && rule.multiple == 1) {
    if (suppositions_ == 0 && !rule.range.is_point() && is_number(simplify(node.dim))) note_fixed_inputs(node);
    return;
  }
  // Set the rule aside, so that it does not prove itself.
  Knowledge& aside = edit(node);
  aside.multiple = 0;
  aside.current = false;
  const Dim left = rebuild(node);
  const Dim right = simplify(rule.replacement);
  if (identical(left, node.dim) && identical(right, rule.replacement)) {
    edit(node) = rule;
    return;
  }
  pending_.push_back(as_dim(left * rule.multiple == right));
}

DIMGUARD_INLINE bool Scope::revisit(const Expr& fact) {
  if (!known(fact).current) return true;
  if (!is_condition(fact.kind)) {
    revisit_rule(fact);
    return true;
  }
  Dim respelled;
  if (fact.kind == Kind::Or) {
    respelled = rebuild(fact);
  } else {
    // The range that the fact gave its operand must not be used on it.
    const Expr& subject = *expr_of(fact.operands[0]);
    const Dim operand =
        (known(subject).multiple == 1 ? simplify(subject.dim) : rebuild(subject)) + offset_of(fact.operands[0]);
    respelled = construct(fact.kind, {&operand, 1});
    if (identical(respelled, fact.dim)) {
      const Range derived = range_sum(derive_range(subject, this), Range::point(offset_of(fact.operands[0])));
      if (settle(fact.kind, derived) == Truth::False || settle_comparison(fact.kind, operand) == Truth::False)
        return false;
      const Range range = range_of(operand, this);
      if (fact.kind == Kind::NotEqual && range.is_point()) return range.residue != 0;
      if (fact.kind == Kind::NotEqual && (range.min == 0 || range.max == 0)) {
        respelled = as_dim(range.min == 0 ? operand > 0 : operand < 0);
      }
    }
  }
  if (identical(respelled, fact.dim)) return true;
  edit(fact).current = false;
  pending_.push_back(respelled);
  return true;
}

}  // namespace dimguard::detail::algebra
