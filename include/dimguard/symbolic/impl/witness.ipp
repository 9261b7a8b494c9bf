// Most open questions are open because both answers are possible. Trying a few sizes shows that far more cheaply than a
// failed proof does. A witness only ever saves an attempt, so a false one costs a proof but never makes a wrong one.
#pragma once

#include <algorithm>

#include "dimguard/symbolic/formula.hpp"
#include "dimguard/symbolic/impl/scope.hpp"

namespace dimguard::detail::algebra {

class Scope::WitnessSearch {
 public:
  /// Takes in all that is connected to `cond`; or, if that is too much, the facts about its own symbols alone.
  WitnessSearch(const Scope& scope, Cond cond) : scope_(scope), cond_(as_dim(cond)) {
    complete_ = gather(true);
    if (!complete_) gather(false);
  }

  Witnesses run() {
    std::int64_t values[most_symbols] = {};
    const SymbolValues lookup = [this, &values](const Symbol& symbol) -> std::optional<std::int64_t> {
      const std::size_t index = position(symbol.dim);
      return index < symbols_.size() ? std::optional(values[index]) : std::nullopt;
    };
    Witnesses found{.fit_all_facts = complete_};
    for (std::uint32_t attempt = 0; attempt < 24 && !(found.holds && found.fails); ++attempt) {
      for (std::size_t i = 0; i < symbols_.size(); ++i) values[i] = candidate(attempt, i);
      const std::optional<std::int64_t> truth = evaluate(cond_, lookup);
      bool& side = truth == 0 ? found.fails : found.holds;
      if (!truth || side) continue;
      side = true;
      for (const Dim fact : facts_) side = side && is_satisfied(*expr_of(fact), lookup);
    }
    return found;
  }

 private:
  static constexpr std::size_t most_symbols = 12;

  std::size_t position(Dim symbol) const {
    std::size_t index = 0;
    while (index < symbols_.size() && !identical(symbols_[index], symbol)) ++index;
    return index;
  }

  bool gather(bool connected) {
    symbols_.clear();
    facts_.clear();
    collect_symbols(cond_, symbols_, most_symbols);
    const std::size_t limit = connected ? most_symbols : symbols_.size();
    for (std::size_t i = 0; i < symbols_.size(); ++i) {
      int left = recent_facts;
      const Link* link = scope_.known(*expr_of(symbols_[i])).mentions;
      for (; link != nullptr && left-- > 0; link = link->next) {
        const Expr& fact = *link->node;
        if (!connected && (fact.symbol_mask & ~expr_of(cond_)->symbol_mask) != 0) continue;
        const Knowledge& knowledge = scope_.known(fact);
        if (!knowledge.current || (fact.kind == Kind::Symbol && knowledge.multiple == 1)) continue;
        const std::size_t before = symbols_.size();
        collect_symbols(fact.dim, symbols_, limit + 1);
        collect_symbols(knowledge.replacement, symbols_, limit + 1);
        if (symbols_.size() > limit) {
          if (connected) return false;
          symbols_.resize(before);
          continue;
        }
        bool listed = false;
        for (const Dim other : facts_) listed = listed || identical(other, fact.dim);
        if (!listed) facts_.push_back(fact.dim);
      }
    }
    return true;
  }

  /// First all symbols alike, then mixed; always within the symbol's range.
  std::int64_t candidate(std::uint32_t attempt, std::size_t index) const {
    constexpr std::int64_t sizes[] = {1, 2, 0, 96, 1, 3, 1, 5};
    const Expr& symbol = *expr_of(symbols_[index]);
    const Range learned = scope_.known(symbol).range;
    const Range range = learned == Range{} ? symbol.range : learned;
    const std::uint32_t choice = attempt < 4 ? attempt : mix(attempt, static_cast<std::int64_t>(index)) >> 8U;
    const Wide wanted = sizes[choice % 8];
    const Wide shifted = wanted + (range.min > 1 ? range.min : 0);
    const std::int64_t aligned = saturate(shifted + floor_residue(range.residue - shifted, range.modulus));
    return std::max(range.min, std::min(aligned, range.max));
  }

  bool is_satisfied(const Expr& fact, const SymbolValues& lookup) const {
    const std::optional<std::int64_t> value = evaluate(fact.dim, lookup);
    if (!value || is_condition(fact.kind)) return value == 1;
    const Knowledge& rule = scope_.known(fact);
    return evaluate(rule.replacement, lookup) == saturate(Wide{*value} * rule.multiple);
  }

  const Scope& scope_;
  Dim cond_;
  Dims symbols_;
  Dims facts_;
  bool complete_ = false;
};

DIMGUARD_INLINE Scope::Witnesses Scope::find_witnesses(Cond cond) const { return WitnessSearch(*this, cond).run(); }

}  // namespace dimguard::detail::algebra
