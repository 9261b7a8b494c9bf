// Bounds by elimination of terms, and proofs by cases.
#pragma once

#include <algorithm>

#include "dimguard/symbolic/dim.hpp"
#include "dimguard/symbolic/impl/scope.hpp"

namespace dimguard::detail::algebra {

/// Finds a lower bound of a polynomial by trading one atom after another for something that bounds it: an operand of a
/// min, the dividend of a quotient, the other side of a known inequality. It is Fourier-Motzkin elimination, depth
/// first and cut short.
class Scope::BoundSearch {
 public:
  /// Below every bound.
  static constexpr Wide none = -(Wide{1} << 110U);

  explicit BoundSearch(Scope& scope) : scope_(scope) {}

  /// Stops as soon as the bound reaches `goal`. Shallow proofs are tried first, as deep dead ends use up the steps.
  Wide run(const Poly& sum, Wide goal) {
    Wide best = none;
    for (const int depth : {1, 3, 6}) {
      steps_ = (scope_.suppositions_ > 0 ? 8 : 16) * depth;
      cut_short_ = false;
      best = std::max(best, search(sum, goal, depth));
      if (best >= goal || !cut_short_ || (depth > 1 && scope_.suppositions_ > 0)) break;
    }
    return best;
  }

 private:
  /// One term of the sum, seen as `coefficient * cofactor * atom` with a cofactor that is not negative.
  struct Site {
    const Poly& sum;
    Term term;
    const Expr* cofactor;
    Wide goal;
    int depth;
  };

  Wide search(const Poly& sum, Wide goal, int depth) {
    if (sum.overflowed) return none;
    const Range range = sum.range(&scope_);
    Wide best = range.min == lowest ? none : range.min;
    if (best >= goal || sum.terms.size() > 2 * few_operands) return best;
    if (depth == 0) {
      cut_short_ = true;
      return best;
    }
    for (const Term term : sum.terms) {
      const auto improve = [&](const Expr& part, const Expr* cofactor) {
        if (best >= goal || steps_ <= 0) return;
        const Site site{sum, term, cofactor, goal, depth};
        best = std::max(best, by_definition(site, part));
        if (best < goal) best = std::max(best, by_facts(site, part));
      };
      improve(*term.monomial, nullptr);
      if (term.monomial->kind != Kind::Product) continue;
      for (const Dim atom : term.monomial->factors()) {
        const Expr* cofactor = nullptr;
        if (divide_monomial(term.monomial, expr_of(atom), cofactor) && scope_.node_range(*cofactor).min >= 0) {
          improve(*expr_of(atom), cofactor);
        }
      }
    }
    return best;
  }

  /// The bound when `multiple * atom` is replaced by `value`, which errs on the side that lowers the sum.
  Wide with(const Site& site, const Poly& value, std::int64_t multiple = 1) {
    if (--steps_ < 0 || --scope_.budget_->steps < 0) {
      cut_short_ = true;
      return none;
    }
    const Wide shared = common_divisor(site.term.coefficient, multiple);
    const Wide scale = multiple / shared;
    Poly next = site.sum;
    next.add_term(site.term.monomial, -site.term.coefficient).scale(scale);
    next.add_product(value, site.cofactor, site.term.coefficient / shared);
    // The sum is an integer, so its bound is rounded up.
    const Wide bound = search(next, saturate((site.goal - 1) * scale + 1), site.depth - 1);
    return bound == none ? none : -floor_quotient(-bound, scale);
  }

  Wide by_definition(const Site& site, const Expr& atom) {
    const bool from_below = site.term.coefficient > 0;
    Wide best = none;
    if (site.cofactor != nullptr) {
      const Range range = scope_.node_range(atom);
      const std::int64_t end = from_below ? range.min : range.max;
      if (end != lowest && end != highest && end != 0) best = with(site, Poly(Dim(end)));
    }
    if (best >= site.goal) return best;
    switch (atom.kind) {
      case Kind::Min:
      case Kind::Max:
        if ((atom.kind == Kind::Min) == from_below) return std::max(best, with_each(site, atom.operands));
        for (const Dim operand : atom.operands) {
          if (best < site.goal) best = std::max(best, with(site, Poly(operand)));
        }
        return best;
      case Kind::Broadcast:
        return std::max(best, with_each(site, atom.operands));
      case Kind::Select:
        return std::max(best, with_each(site, atom.operands.subspan(1)));
      case Kind::FloorDiv:
      case Kind::Mod:
        return std::max(best, by_division(site, atom, from_below));
      default:
        return best;
    }
  }

  /// The atom is one of `values`.
  Wide with_each(const Site& site, std::span<const Dim> values) {
    Wide worst = values.size() > few_operands / 2 ? none : -none;
    for (const Dim value : values) {
      if (worst != none) worst = std::min(worst, with(site, Poly(value)));
    }
    return worst;
  }

  Wide by_division(const Site& site, const Expr& atom, bool from_below) {
    const Dim a = atom.operands[0];
    const Dim b = atom.operands[1];
    if (const std::int64_t divisor = plain_divisor(atom); divisor != 0) {
      if (atom.kind == Kind::FloorDiv) return with(site, Poly(a).add(from_below ? 1 - divisor : 0), divisor);
      return with(site, Poly(a).add(floor_div(a, b), -divisor));
    }
    const std::int64_t least_divisor = range_of(b, &scope_).min;
    if (least_divisor < 0) return none;
    Wide best = none;
    if (!from_below && range_of(a, &scope_).min >= 0) best = with(site, Poly(a));
    if (least_divisor == 0 || best >= site.goal) return best;
    if (atom.kind == Kind::Mod) return from_below ? best : std::max(best, with(site, Poly(b).add(-1)));
    // b * (a // b) is a - a % b.
    const Expr* rest = nullptr;
    if (is_number(b) || offset_of(b) != 0 || expr_of(b)->kind == Kind::Sum) return best;
    if (!divide_monomial(site.cofactor, expr_of(b), rest)) return best;
    return std::max(best, with({site.sum, site.term, rest, site.goal, site.depth}, Poly(a).add(a % b, -1)));
  }

  Wide by_facts(const Site& site, const Expr& part) {
    const Expr* symbol = &part;
    while (symbol->kind != Kind::Symbol) {
      std::size_t i = 0;
      while (symbol->kind != Kind::Sum && is_number(symbol->operands[i])) ++i;
      symbol = symbol->kind == Kind::Sum ? symbol->terms[0].monomial : expr_of(symbol->operands[i]);
    }
    Wide best = none;
    std::uint64_t present = 0;
    for (const Term term : site.sum.terms) present |= term.monomial->symbol_mask;
    int detours = 3;  // facts that bring in other symbols
    int left = recent_facts;
    for (const Link* link = scope_.known(*symbol).mentions; link != nullptr && left-- > 0; link = link->next) {
      const Expr& fact = *link->node;
      if (best >= site.goal || steps_ <= 0) break;
      if (fact.kind != Kind::NonNegative && fact.kind != Kind::Equal) continue;
      const std::span<const Term> terms = expr_of(fact.operands[0])->terms;
      const bool detour = (fact.symbol_mask & ~present) != 0;
      if (terms.size() < 2 || (detour && detours == 0) || is_in_use(fact) || !scope_.known(fact).current) continue;
      for (const Term term : terms) {
        if (term.monomial != &part) continue;
        if (fact.kind == Kind::NonNegative && (term.coefficient > 0) != (site.term.coefficient > 0)) break;
        // c * part + rest >= 0 bounds |c| * part by -rest or by rest.
        Poly value = Poly().add(fact.operands[0], term.coefficient > 0 ? -1 : 1);
        const std::int64_t multiple = saturate(magnitude(term.coefficient));
        detours -= detour ? 1 : 0;
        const Link use{&fact, in_use_};
        in_use_ = &use;
        best = std::max(best, with(site, value.add_term(&part, multiple), multiple));
        in_use_ = use.next;
      }
    }
    return best;
  }

  bool is_in_use(const Expr& fact) const {
    const Link* link = in_use_;
    while (link != nullptr && link->node != &fact) link = link->next;
    return link != nullptr;
  }

  Scope& scope_;
  const Link* in_use_ = nullptr;
  int steps_ = 0;
  bool cut_short_ = false;
};

DIMGUARD_INLINE Truth Scope::settle_comparison(Kind kind, Dim operand) {
  if (size_of(operand) > largest_searched) return Truth::Unknown;
  BoundSearch search(*this);
  const Poly sum(operand);
  const Wide min = search.run(sum, kind == Kind::NonNegative ? 0 : 1);
  if (min >= (kind == Kind::NonNegative ? 0 : 1)) return kind == Kind::Equal ? Truth::False : Truth::True;
  const Wide max = -search.run(Poly().add(operand, -1), min == 0 ? 0 : 1);
  if (max < 0) return kind == Kind::NotEqual ? Truth::True : Truth::False;
  if (min == 0 && max == 0) return kind == Kind::Equal ? Truth::True : Truth::False;
  return Truth::Unknown;
}

DIMGUARD_INLINE Interval Scope::bounds(Dim dim) {
  dim = simplify(dim);
  const Range range = range_of(dim, this);
  if (range.is_point()) return {range.min, range.max};
  BoundSearch search(*this);
  return {std::max(range.min, saturate(search.run(Poly(dim), highest))),
          std::min(range.max, saturate(-search.run(Poly().add(dim, -1), highest)))};
}

DIMGUARD_INLINE bool Scope::may_suppose() const { return budget_->steps > 0 && --budget_->suppositions >= 0; }

/// The cases that remove an innermost choice from `dim`.
DIMGUARD_INLINE Dims Scope::cases_within(Dim dim) {
  if (is_number(dim)) return {};
  const Expr& expr = *expr_of(dim);
  const std::size_t count = expr.kind == Kind::Sum ? expr.terms.size() : expr.operands.size();
  for (std::size_t i = 0; i < count; ++i) {
    Dims cases = cases_within(expr.kind == Kind::Sum ? expr.terms[i].monomial->dim : expr.operands[i]);
    if (!cases.empty()) return cases;
  }
  Cond test(true);
  if (expr.kind == Kind::Select) test = as_cond(expr.operands[0]);
  if (expr.kind == Kind::Min || expr.kind == Kind::Max) test = expr.operands[0] <= expr.operands[1];
  if (expr.kind == Kind::Broadcast) test = expr.operands[0] == 1;
  if ((expr.kind == Kind::FloorDiv || expr.kind == Kind::Mod) && !is_number(expr.operands[1]))
    test = expr.operands[1] == 0;
  if (!is_number(as_dim(simplify(test)))) return {as_dim(!test), as_dim(test)};
  return {};
}

// min(m, n) + max(n - m, 0) is n where m <= n, and n fits the other case too.
DIMGUARD_INLINE Dim Scope::plainest(Dim dim) {
  const Dim plain = simplify(dim);
  const Expr* expr = expr_of(plain);
  if (expr == nullptr || expr->choices == 0 || is_condition(expr->kind)) return plain;
  if (memo_[*expr].plainest_at == stamp_) return plain;
  memo_[*expr].plainest_at = stamp_;
  const auto settle_on = [&](Dim shorter) {
    const Dim result = plainest(shorter);
    for (const Dim spelling : {dim, plain}) {
      Memo& memo = memo_[*expr_of(spelling)];
      memo.simplified = result - offset_of(spelling);
      memo.simplified_at = stamp_;
    }
    return result;
  };
  if (expr->choices < 2 && !expr->divides) return plain;
  if (const Dim lifted = lift_empty_cases(plain); !identical(lifted, plain)) return settle_on(lifted);
  if (expr->divides || !is_tractable(plain)) return plain;
  const Dims cases = cases_within(plain);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    Scope branch(*this, Purpose::Supposing);
    if (!branch.learn(as_cond(cases[i]))) continue;
    const Dim guess = branch.simplify(plain);
    if (size_of(guess) >= size_of(plain) || !refutes(as_cond(cases[1 - i]) && plain != guess, 2)) continue;
    return settle_on(guess);
  }
  return plain;
}

DIMGUARD_INLINE Dims Scope::choose_cases() {
  Dims facts;  // those that were supposed
  for (const Scope* layer = this; layer != nullptr && (layer == this || layer->suppositions_ > 0);
       layer = layer->outer_) {
    for (const Dim fact : layer->recorded_) {
      if (facts.size() < 2 * few_operands && known(*expr_of(fact)).current) facts.push_back(fact);
    }
  }
  const auto disjuncts = [](const Expr& clause) { return Dims(clause.operands.begin(), clause.operands.end()); };
  for (const Dim fact : facts) {
    if (const Expr* clause = match(fact, Kind::Or)) return disjuncts(*clause);
  }
  Dims symbols;
  for (const Dim fact : facts) {
    const Dim replacement = known(*expr_of(fact)).replacement;
    for (const Dim side : {fact, replacement}) {
      if (Dims cases = cases_within(side); !cases.empty()) return cases;
      collect_symbols(side, symbols);
    }
  }
  std::uint64_t mask = 0;
  for (const Dim symbol : symbols) mask |= expr_of(symbol)->symbol_mask;
  for (const Dim symbol : symbols) {
    int left = recent_facts;
    for (const Link* link = known(*expr_of(symbol)).mentions; link != nullptr && left-- > 0; link = link->next) {
      const Expr& fact = *link->node;
      if (fact.kind == Kind::Or && (fact.symbol_mask & ~mask) == 0 && known(fact).current) return disjuncts(fact);
    }
  }
  for (const Dim symbol : symbols) {
    const Range range = range_of(symbol, this);
    if (range.is_point() || known(*expr_of(symbol)).multiple == 1 ||
        Wide{range.max} - range.min >= Wide{4} * range.modulus)
      continue;
    if (range.min != lowest && range.max != highest) return {as_dim(symbol > range.min), as_dim(symbol == range.min)};
  }
  return {};
}

DIMGUARD_INLINE bool Scope::is_impossible(int splits) {
  if (splits == 0) return false;
  const Dims cases = choose_cases();
  for (const Dim one : cases) {
    if (!refutes(as_cond(one), splits - 1)) return false;
  }
  return !cases.empty();
}

DIMGUARD_INLINE bool Scope::refutes(Cond cond, int splits) {
  if (!may_suppose()) return false;
  Scope trial(*this, Purpose::Supposing);
  return !trial.learn(cond) || trial.is_impossible(splits);
}

DIMGUARD_INLINE Truth Scope::decide(Cond cond) {
  const auto truth_of = [](Cond plain) {
    return is_true(plain) ? Truth::True : is_false(plain) ? Truth::False : Truth::Unknown;
  };
  const Expr* expr = expr_of(as_dim(cond));
  if (expr == nullptr || expr == &undecidable) return truth_of(cond);
  for (const Scope* layer = this; layer != nullptr; layer = layer->outer_) {
    const Memo* memo = layer->memo_.find(*expr);
    if (memo == nullptr) continue;
    if (memo->verdict != Truth::Unknown || (layer == this && memo->undecided_at == stamp_)) return memo->verdict;
  }
  constexpr int splits = 4;
  const Cond plain = simplify(cond);
  Truth verdict = truth_of(plain);
  if (verdict == Truth::Unknown && is_tractable(as_dim(plain))) {
    const Witnesses found = find_witnesses(plain);
    if (!found.fails && refutes(!plain, splits)) {
      verdict = Truth::True;
    } else if (!found.holds && refutes(plain, splits)) {
      verdict = Truth::False;
    }
  }
  Memo& memo = memo_[*expr];
  // A question asked in passing, on what was left of a budget, deserves another try.
  if (budget_->depth == 0 || (budget_->steps > 0 && budget_->suppositions > 0)) memo.undecided_at = stamp_;
  return memo.verdict = verdict;
}

}  // namespace dimguard::detail::algebra
