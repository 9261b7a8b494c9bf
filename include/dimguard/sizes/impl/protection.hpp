// Whether a guard could narrow a dimension to which the running code has no right.
#pragma once

#include <algorithm>

#include "dimguard/sizes/impl/ledger.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

class Protection {
 public:
  Protection(const SizeLedger& ledger, const Guard& asker) : ledger_(ledger), asker_(asker) {}

  /// Raises `PolicyError` if `formula` holds a protected dimension. No example is read, so a refusal tells none.
  void check_symbols(Dim formula) const {
    for (const Symbol* symbol : symbols_of(formula)) {
      if (is_protected(*symbol)) refuse(concat("a guard on ", formula, " would narrow"), *symbol);
    }
  }

  /// Raises `PolicyError` if facts such as `batch == height` could carry `guard` over to a protected dimension.
  ///
  /// They can't if, from any sizes that the facts allow, the other dimensions alone can be moved to where the facts and
  /// the guard hold. We try three moves: to the example, to a multiple of it, and past it.
  void check_ties(Cond guard) {
    const auto protects = [&](const DimensionState& each) { return is_protected(*as_symbol(each.symbol)); };
    if (std::none_of(ledger_.dimensions.begin(), ledger_.dimensions.end(), protects)) return;
    collect_ties(guard);
    if (victim_ == nullptr) return;
    if (holds_after(guard, [](Dim, std::int64_t example) { return Dim(example); }) ||
        holds_after(guard, [](Dim size, std::int64_t example) { return size * example; }) ||
        holds_after(guard, [](Dim size, std::int64_t example) { return size + example; })) {
      return;
    }
    refuse(concat("since ", link_, ", a guard on ", quote(symbols_of(guard).front()->name), " could narrow"), *victim_);
  }

 private:
  bool is_dynamic(const Symbol& symbol) const {
    const DimensionState* dimension = ledger_.dimension(symbol);
    return dimension != nullptr && dimension->stated.hint == Hint::Dynamic;
  }

  bool is_protected(const Symbol& symbol) const {
    const DimensionState* dimension = ledger_.dimension(symbol);
    if (dimension == nullptr || constant(dimension->size)) return false;
    if (!identical(dimension->size, dimension->symbol)) {
      // A derived dimension follows its roots. It needs protection of its own only if none of them has its hint.
      const std::vector<const Symbol*> roots = symbols_of(dimension->size);
      return is_dynamic(symbol) &&
             std::none_of(roots.begin(), roots.end(), [&](const Symbol* root) { return is_dynamic(*root); });
    }
    for (const Rights* rights = ledger_.running; rights != nullptr; rights = rights->outer) {
      if (!reaches(rights->needs, symbol.name)) return true;
    }
    return is_dynamic(symbol);
  }

  std::vector<Cond> known_relations() const {
    std::vector<Cond> known = ledger_.assumptions();
    for (const Cond range : ledger_.ranges) known.push_back(ledger_.resolved(indicator(range)) != 0);
    for (const Guard& earlier : ledger_.guards) known.push_back(earlier.cond);
    return known;
  }

  /// Finds the facts that lead from the guard's symbols, through unprotected ones, and a protected one at their end.
  void collect_ties(Cond guard) {
    std::vector<Cond> others = known_relations();
    reached_ = symbols_of(guard);
    const auto is_reached = [&](const Symbol* symbol) { return std::count(reached_.begin(), reached_.end(), symbol); };
    for (std::size_t done = 0; done < reached_.size(); ++done) {
      const Symbol* from = reached_[done];
      std::erase_if(others, [&](Cond relation) {
        const std::vector<const Symbol*> symbols = symbols_of(relation);
        if (std::find(symbols.begin(), symbols.end(), from) == symbols.end()) return false;
        ties_.push_back(relation);
        for (const Symbol* symbol : symbols) {
          if (!is_protected(*symbol)) {
            if (!is_reached(symbol)) reached_.push_back(symbol);
          } else if (victim_ == nullptr) {
            victim_ = symbol;
            link_ = relation;
          }
        }
        return true;
      });
    }
    for (const DimensionState& derived : ledger_.dimensions) {
      const std::vector<const Symbol*> roots = symbols_of(derived.size);
      if (!is_protected(*as_symbol(derived.symbol)) || std::none_of(roots.begin(), roots.end(), is_reached)) continue;
      refuse(concat("since it is ", derived.size, ", the guard would narrow"), *as_symbol(derived.symbol));
    }
  }

  bool holds_after(Cond guard, Dim (*move)(Dim size, std::int64_t example)) const {
    const auto holds = [&](Cond cond) {
      const Cond moved = substitute(cond, [&](const Symbol& symbol) {
        const DimensionState* dimension = is_protected(symbol) ? nullptr : ledger_.dimension(symbol);
        return dimension != nullptr && dimension->stated.example ? move(symbol.dim, *dimension->stated.example)
                                                                 : symbol.dim;
      });
      return ledger_.facts().proven(moved, Effort::Thorough);
    };
    return holds(guard) && std::all_of(ties_.begin(), ties_.end(), holds);
  }

  [[noreturn]] void refuse(const std::string& what, const Symbol& victim) const {
    const std::string whom =
        is_dynamic(victim) ? concat(" the DYNAMIC dimension ", quote(victim.name))
                           : concat(" dimension ", quote(victim.name), ", and the code does not declare ExamplesOf<\"",
                                    printable(victim.name), "\">");
    raise<PolicyError>(concat(describe_asker(asker_), printable(what), whom, "; decide with proven(cond) instead"));
  }

  const SizeLedger& ledger_;
  const Guard& asker_;
  std::vector<const Symbol*> reached_;
  std::vector<Cond> ties_;
  const Symbol* victim_ = nullptr;
  Cond link_{true};  // the tie that holds the victim
};

}  // namespace dimguard::detail
