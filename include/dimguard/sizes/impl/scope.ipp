#pragma once

#include "dimguard/sizes/impl/ledger.hpp"
#include "dimguard/sizes/scope.hpp"

namespace dimguard {

struct SizeQueries::Locals {
  Locals(detail::SymbolTable& symbols, const SizeQueries& around)
      : outer(around.locals_), facts(symbols, *around.facts_) {}

  std::shared_ptr<Locals> outer;
  detail::Facts facts;
  std::vector<std::pair<std::string, const Symbol*>> names;
};

DIMGUARD_INLINE const Symbol* SizeQueries::local(std::string_view name) const {
  for (const Locals* locals = locals_.get(); locals != nullptr; locals = locals->outer.get()) {
    for (auto entry = locals->names.rbegin(); entry != locals->names.rend(); ++entry) {
      if (entry->first == name) return entry->second;
    }
  }
  return nullptr;
}

DIMGUARD_INLINE Dim SizeQueries::in_scope(Dim parsed) const {
  return ledger_->resolved(substitute(parsed, [&](const Symbol& symbol) {
    const Symbol* own = local(symbol.name);
    return own == nullptr ? symbol.dim : own->dim;
  }));
}

DIMGUARD_INLINE Dim SizeQueries::dim(std::string_view name) const {
  const Symbol* own = local(name);
  return own == nullptr ? ledger_->size_named(name) : own->dim;
}

DIMGUARD_INLINE Dim SizeQueries::parse_dim(std::string_view text) const {
  return in_scope(detail::parse_dim(ledger_->symbols, text));
}

DIMGUARD_INLINE Cond SizeQueries::parse_cond(std::string_view text) const {
  return in_scope(detail::indicator(detail::parse_cond(ledger_->symbols, text))) != 0;
}

DIMGUARD_INLINE Truth SizeQueries::decide(Cond cond) const { return facts_->decide(cond, detail::Effort::Thorough); }
DIMGUARD_INLINE Dim SizeQueries::simplify(Dim dim) const { return facts_->simplify(dim, detail::Effort::Thorough); }
DIMGUARD_INLINE Cond SizeQueries::simplify(Cond cond) const { return facts_->simplify(cond, detail::Effort::Thorough); }
DIMGUARD_INLINE Interval SizeQueries::bounds(Dim dim) const { return facts_->bounds(dim); }
DIMGUARD_INLINE SizeScope SizeQueries::scope() const { return SizeScope(*this); }
DIMGUARD_INLINE std::vector<Dimension> SizeQueries::dimensions() const { return ledger_->list_dimensions(); }
DIMGUARD_INLINE std::span<const Guard> SizeQueries::guards() const { return ledger_->guards; }
DIMGUARD_INLINE std::span<const Finding> SizeQueries::findings() const { return ledger_->findings; }

DIMGUARD_INLINE SizeScope::SizeScope(const SizeQueries& outer) : SizeQueries(outer.ledger_, nullptr) {
  locals_ = std::make_shared<Locals>(ledger_->symbols, outer);
  facts_ = &locals_->facts;
}

DIMGUARD_INLINE bool SizeScope::assume(Cond cond) { return facts_->assume(cond); }

DIMGUARD_INLINE Dim SizeScope::declare(std::string_view name) {
  // Two loops may both call their index `i`. The later ones print as `i0`, `i1` and so on.
  detail::SymbolTable& symbols = ledger_->symbols;
  const Dim made = symbols.find(name) == nullptr ? symbols.input(name) : symbols.fresh(SymbolKind::Input, name);
  locals_->names.emplace_back(name, as_symbol(made));
  return made;
}

DIMGUARD_INLINE Dim SizeScope::index(std::string_view name, Dim count) {
  const Dim made = declare(name);
  assume(made < count);
  return made;
}

}  // namespace dimguard
