// Looking inside formulas: their symbols, their syntax tree, their value, and parsing them.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "dimguard/symbolic/symbol_table.hpp"
#include "dimguard/symbolic/syntax.hpp"

namespace dimguard::detail {

/// The symbol that `dim` is, if it is a lone symbol.
DIMGUARD_INLINE const Symbol* as_symbol(Dim dim);
/// The distinct symbols of a formula, oldest first.
DIMGUARD_INLINE std::vector<const Symbol*> symbols_of(Dim dim);
/// Whether all its symbols are input dimensions. Constant time.
DIMGUARD_INLINE bool is_exact(Dim dim);
/// Whether it has a symbol whose index is `first` or later. Constant time.
DIMGUARD_INLINE bool has_symbol_since(Dim dim, std::uint32_t first);
/// Bounds that hold without any facts. Constant time.
DIMGUARD_INLINE Interval bounds_of(Dim dim);

/// 1 where `cond` holds, else 0: how boolean tensors carry symbolic values. `indicator(c) != 0` is `c` again.
inline Dim indicator(Cond cond) { return DimAccess::indicator(cond); }

/// The outermost operator and its operands.
DIMGUARD_INLINE Syntax syntax_of(Dim dim);

/// The value at the symbols' given values; nothing if one that matters has none, or on overflow.
using SymbolValues = std::function<std::optional<std::int64_t>(const Symbol&)>;
DIMGUARD_INLINE std::optional<std::int64_t> evaluate(Dim dim, const SymbolValues& values);

/// The formula with each symbol replaced. The replacements may all belong to another table.
DIMGUARD_INLINE Dim substitute(Dim dim, const std::function<Dim(const Symbol&)>& replacement);

/// Whether `parse_dim` makes an input dimension of a name that the table lacks, or throws.
enum class NewNames : std::uint8_t { Refuse, Declare };

/// Reads what `to_string` prints, and other tools' spellings of the same (`Max(a, b)`, `floor(a/2)`). Throws
/// `UsageError` with the column and the cause.
DIMGUARD_INLINE Dim parse_dim(SymbolTable& symbols, std::string_view text, NewNames names = NewNames::Refuse);
DIMGUARD_INLINE Cond parse_cond(SymbolTable& symbols, std::string_view text, NewNames names = NewNames::Refuse);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/symbolic/impl/formula.ipp"
#include "dimguard/symbolic/impl/parse.ipp"
#endif
