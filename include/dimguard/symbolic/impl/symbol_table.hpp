// The owner of one program's symbols and interned formulas.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "dimguard/symbolic/dim.hpp"
#include "dimguard/symbolic/symbol.hpp"

namespace dimguard::detail {

namespace algebra {
struct Table;
}

class SymbolTable {
 public:
  DIMGUARD_INLINE SymbolTable();
  DIMGUARD_INLINE ~SymbolTable();
  SymbolTable(const SymbolTable&) = delete;
  SymbolTable& operator=(const SymbolTable&) = delete;

  /// The input dimension of this name, made on first use. Any text is a name, even one that looks like a formula.
  DIMGUARD_INLINE Dim input(std::string_view name, Interval bounds = any_size);
  /// A new symbol named `stem` and a number, unlike every name in use or reserved.
  DIMGUARD_INLINE Dim fresh(SymbolKind kind, std::string_view stem, Interval bounds = any_size);
  /// Keeps `fresh` from choosing `name`.
  DIMGUARD_INLINE void reserve_name(std::string_view name);
  /// A new identity for `Shape::unranked`.
  DIMGUARD_INLINE std::uint32_t fresh_shape_identity();
  /// Calls `hook` once for each formula that is given up (see `is_given_up`), with a message fit for a finding. The
  /// prover's own trials do not count. The hook must not compute with this table's formulas.
  DIMGUARD_INLINE void on_give_up(std::function<void(const std::string& message)> hook);

  DIMGUARD_INLINE const Symbol* find(std::string_view name) const;
  DIMGUARD_INLINE std::uint32_t symbol_count() const;
  DIMGUARD_INLINE const Symbol& symbol(std::uint32_t index) const;

  algebra::Table& table() const { return *table_; }

 private:
  std::unique_ptr<algebra::Table> table_;
};

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/symbolic/impl/choice.ipp"
#include "dimguard/symbolic/impl/condition.ipp"
#include "dimguard/symbolic/impl/division.ipp"
#include "dimguard/symbolic/impl/polynomial.ipp"
#include "dimguard/symbolic/impl/print.ipp"
#include "dimguard/symbolic/impl/range.ipp"
#include "dimguard/symbolic/impl/symbol_table.ipp"
#include "dimguard/symbolic/impl/table.ipp"
#endif
