// The questions that are worth a search: choosing the facts for one, and simplifying by guess and proof.
#pragma once

#include "dimguard/symbolic/dim.hpp"
#include "dimguard/symbolic/impl/scope.hpp"
#include "dimguard/symbolic/impl/search/refutation.hpp"
#include "dimguard/symbolic/impl/search/translation.hpp"

namespace dimguard::detail::algebra {

/// The work that one search may do. It is counted, not timed, so that answers are the same on every machine.
inline constexpr search::Work search_work = 4'000'000;

/// The assumptions that share symbols with `cond`, directly or through others: the nearest first, then the newest.
DIMGUARD_INLINE Dims Scope::assumptions_near(Cond cond) const {
  constexpr std::size_t most_facts = 32;
  constexpr std::size_t most_symbols = 20;
  Dims symbols;
  collect_symbols(as_dim(cond), symbols);
  Dims facts;
  const auto take = [&](Dim fact, std::size_t reached, bool may_add_symbols) {
    for (const Dim other : facts) {
      if (identical(other, fact)) return;
    }
    bool related = false;
    for (std::size_t i = 0; i < reached; ++i) related = related || contains(*expr_of(fact), *expr_of(symbols[i]));
    if (!related) return;
    const std::size_t before = symbols.size();
    collect_symbols(fact, symbols);
    if (symbols.size() == before || (may_add_symbols && symbols.size() <= most_symbols)) {
      facts.push_back(fact);
    } else {
      symbols.resize(before);
    }
  };
  for (std::size_t reached = 0; reached < symbols.size();) {
    reached = symbols.size();
    std::uint64_t mask = 0;
    for (const Dim symbol : symbols) mask |= expr_of(symbol)->symbol_mask;
    for (const bool may_add_symbols : {false, true}) {
      for (const Scope* layer = this; layer != nullptr; layer = layer->outer_) {
        const std::size_t count = layer->assumptions == nullptr ? 0 : layer->assumptions->size();
        for (std::size_t i = count; i-- > 0 && facts.size() < most_facts;) {
          const Dim whole = (*layer->assumptions)[i];
          if ((expr_of(whole)->symbol_mask & mask) == 0) continue;
          const Expr* all = match(whole, Kind::And);
          for (const Dim fact : all != nullptr ? all->operands : std::span(&whole, 1)) {
            if (size_of(fact) <= 128) take(fact, reached, may_add_symbols);
          }
        }
      }
    }
  }
  return facts;
}

DIMGUARD_INLINE Truth Scope::decide_thoroughly(Cond cond) {
  const Truth quick = decide(cond);
  if (quick != Truth::Unknown || is_undecidable(as_dim(cond))) return quick;
  const Expr& expr = *expr_of(as_dim(cond));
  if (memo_[expr].searched_at == stamp_ || expr.size > 256) return Truth::Unknown;
  const Cond plain = simplify(cond);
  Witnesses found = find_witnesses(plain);
  if (!found.fit_all_facts) found = {};
  Truth verdict = Truth::Unknown;
  for (const bool holds : {true, false}) {
    if (verdict != Truth::Unknown || (holds ? found.fails : found.holds)) continue;
    search::Translation translation(*this);
    translation.require(as_dim(plain), !holds);
    for (const Dim fact : assumptions_near(plain)) translation.require(fact, true);
    search::Work work = search_work;
    if (search::Refutation(work).refutes(std::move(translation.system))) verdict = holds ? Truth::True : Truth::False;
  }
  Memo& memo = memo_[expr];
  memo.searched_at = stamp_;
  return memo.verdict = verdict;
}

/// Goes through a formula from the inside out. For each part it guesses smaller spellings, and takes one that is
/// proven.
class Scope::Respelling {
 public:
  explicit Respelling(Scope& scope) : scope_(scope) {}

  Dim run(Dim dim) {
    const Expr* expr = expr_of(dim);
    if (expr == nullptr || expr->kind == Kind::Symbol || questions_ <= 0) return dim;
    Dim rebuilt;
    if (expr->kind == Kind::Sum) {
      Poly sum;
      for (const Term term : expr->terms) sum.add(run(term.monomial->dim), term.coefficient);
      rebuilt = without_remainders(sum.finish());
    } else {
      Dims operands;
      for (const Dim operand : expr->operands) operands.push_back(run(operand));
      rebuilt = construct(expr->kind, operands);
    }
    if (!identical(rebuilt, expr->dim)) return size_of(rebuilt) < expr->size ? run(rebuilt) + offset_of(dim) : dim;
    if (is_condition(expr->kind)) {
      const Truth truth = ask(as_cond(rebuilt));
      return truth == Truth::Unknown ? dim : Dim(truth == Truth::True ? 1 : 0) + offset_of(dim);
    }
    for (const Dim guess : guesses_for(*expr)) {
      if (size_of(guess) < expr->size && ask(guess == rebuilt) == Truth::True) return run(guess) + offset_of(dim);
    }
    return dim;
  }

 private:
  Truth ask(Cond cond) {
    *scope_.budget_ = {};
    return --questions_ < 0 ? Truth::Unknown : scope_.decide_thoroughly(cond);
  }

  /// `m * (k // m) + k % m` is `k`.
  static Dim without_remainders(Dim sum) {
    if (is_number(sum)) return sum;
    for (const Term term : expr_of(sum)->terms) {
      for (const Dim atom : term.monomial->factors()) {
        const Expr* cofactor = nullptr;
        if (expr_of(atom)->kind != Kind::Mod || !divide_monomial(term.monomial, expr_of(atom), cofactor)) continue;
        const std::span<const Dim> x = expr_of(atom)->operands;
        Poly other = Poly(sum).add_term(term.monomial, -term.coefficient);
        other.add_product(Poly(x[0] - x[1] * floor_div(x[0], x[1])), cofactor, term.coefficient);
        if (!other.overflowed && other.size() < Poly(sum).size()) return without_remainders(other.finish());
      }
    }
    return sum;
  }

  /// Takes the multiples of `divisor` out of `rest`, and returns them divided.
  static Dim take_multiples(Poly& rest, Dim divisor) {
    const Poly by(divisor);
    const Term lead = by.terms.empty() ? Term{nullptr, offset_of(divisor)} : by.terms[0];
    Poly quotient;
    for (std::size_t i = 0, steps = 0; i < rest.terms.size() && steps < 64 && !rest.overflowed; ++steps) {
      const Term term = rest.terms[i];
      const Expr* monomial = nullptr;
      if (term.coefficient % lead.coefficient != 0 || !divide_monomial(term.monomial, lead.monomial, monomial)) {
        ++i;
        continue;
      }
      quotient.add_term(monomial, term.coefficient / lead.coefficient);
      rest.add_product(by, monomial, -(term.coefficient / lead.coefficient));
    }
    return quotient.finish();
  }

  static Dims guesses_for(const Expr& atom) {
    const std::span<const Dim> x = atom.operands;
    Dims guesses;
    if (atom.kind >= Kind::Min && atom.kind <= Kind::Select && x.size() <= few_operands) {
      for (const Dim arm : x.subspan(atom.kind == Kind::Select ? 1 : 0)) guesses.push_back(arm);
    }
    if (atom.kind != Kind::FloorDiv && atom.kind != Kind::Mod) return guesses;
    const bool is_quotient = atom.kind == Kind::FloorDiv;
    Poly rest(x[0]);
    const Dim whole = take_multiples(rest, x[1]);
    const Dim low = rest.finish();
    for (const int carry : {0, -1, 1}) guesses.push_back(is_quotient ? whole + carry : low - carry * x[1]);
    guesses.push_back(is_quotient ? whole + floor_div(low, x[1]) : low % x[1]);

    // (i * p + k) // (m * p) may be i // m.
    const Factors factors = factorize(x[1]);
    Dims strides = factors.parts;
    for (const Term term : rest.terms) {
      const Wide shared = common_divisor(term.coefficient, factors.content);
      if (shared > 1) strides.push_back(saturate(shared));
    }
    for (const Dim stride : strides) {
      Poly inner(x[0]);
      Poly divisor(x[1]);
      const Dim outer = take_multiples(inner, stride);
      const Dim count = is_number(x[1]) ? floor_div(x[1], stride) : take_multiples(divisor, stride);
      guesses.push_back(is_quotient ? floor_div(outer, count) : stride * (outer % count) + inner.finish());
    }

    // k % (m * p) % m may be k % m.
    for (const Term term : rest.terms) {
      if (is_quotient || term.monomial->kind != Kind::Mod) continue;
      Poly unwrapped = Poly(rest).add_term(term.monomial, -term.coefficient);
      guesses.push_back(unwrapped.add(term.monomial->operands[0], term.coefficient).finish() % x[1]);
    }
    return guesses;
  }

  Scope& scope_;
  int questions_ = 64;
};

DIMGUARD_INLINE Dim Scope::simplify_thoroughly(Dim dim) {
  const Dim plain = plainest(dim);
  const Dim respelled = Respelling(*this).run(plain);
  *budget_ = {};
  return identical(respelled, plain) ? plain : plainest(respelled);
}

}  // namespace dimguard::detail::algebra
