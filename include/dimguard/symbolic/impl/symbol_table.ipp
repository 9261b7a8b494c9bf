#pragma once

#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/impl/symbol_table.hpp"
#include "dimguard/symbolic/impl/table.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE SymbolTable::SymbolTable() : table_(new algebra::Table) {}
DIMGUARD_INLINE SymbolTable::~SymbolTable() = default;

DIMGUARD_INLINE Dim SymbolTable::input(std::string_view name, Interval bounds) {
  const Symbol* known = find(name);
  return known != nullptr ? known->dim : table_->add_symbol(name, SymbolKind::Input, bounds);
}

DIMGUARD_INLINE Dim SymbolTable::fresh(SymbolKind kind, std::string_view stem, Interval bounds) {
  return table_->add_fresh_symbol(stem, kind, bounds);
}

DIMGUARD_INLINE void SymbolTable::reserve_name(std::string_view name) { table_->add_name(name); }

DIMGUARD_INLINE std::uint32_t SymbolTable::fresh_shape_identity() { return ++table_->shape_identities; }

DIMGUARD_INLINE void SymbolTable::on_give_up(std::function<void(const std::string&)> hook) {
  table_->on_give_up = std::move(hook);
}

DIMGUARD_INLINE const Symbol* SymbolTable::find(std::string_view name) const { return table_->name_slot(name).symbol; }

DIMGUARD_INLINE std::uint32_t SymbolTable::symbol_count() const {
  return static_cast<std::uint32_t>(table_->symbols.size());
}

DIMGUARD_INLINE const Symbol& SymbolTable::symbol(std::uint32_t index) const {
  if (index >= symbol_count()) raise<UsageError>("there is no symbol number " + std::to_string(index));
  return *table_->symbols[index];
}

}  // namespace dimguard::detail
