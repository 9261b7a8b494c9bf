// Looking inside formulas: their symbols, their syntax tree, their value, and parsing them.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "dimguard/support/finding.hpp"
#include "dimguard/symbolic/impl/symbol_table.hpp"
#include "dimguard/symbolic/syntax.hpp"

namespace dimguard {

/// Whether all its symbols are input dimensions, so that the inputs' shapes give its value. Constant time.
DIMGUARD_INLINE bool is_exact(Dim dim);

namespace detail {
using dimguard::is_exact;  // ahead of the overload, so that here the name is a predicate for algorithms
}  // namespace detail

/// Likewise for a condition.
DIMGUARD_INLINE bool is_exact(Cond cond);

/// @{
/// Whether a part of it passed `limits::formula_size`, `limits::nesting` or 64 bits, and was replaced by an unknown.
/// Those are named `given_up0`, `given_up1` and so on. Constant time.
DIMGUARD_INLINE bool is_given_up(Dim dim);
DIMGUARD_INLINE bool is_given_up(Cond cond);
/// @}

/// The symbol that `dim` is, if it is a lone symbol.
DIMGUARD_INLINE const Symbol* as_symbol(Dim dim);

/// @{
/// The distinct symbols of a formula, oldest first.
DIMGUARD_INLINE std::vector<const Symbol*> symbols_of(Dim dim);
DIMGUARD_INLINE std::vector<const Symbol*> symbols_of(Cond cond);
/// @}

/// @{
/// Bounds that hold without any facts; a condition is 0 or 1. Constant time.
DIMGUARD_INLINE Interval bounds_of(Dim dim);
DIMGUARD_INLINE Interval bounds_of(Cond cond);
/// @}

/// @{
/// The outermost operator and its operands.
DIMGUARD_INLINE Syntax syntax_of(Dim dim);
DIMGUARD_INLINE Syntax syntax_of(Cond cond);
/// @}

/// Takes a part of a formula, and its `syntax_of`.
using SyntaxVisitor = std::function<void(Dim part, const Syntax& syntax)>;
/// @{
/// Calls `visitor` on each node of the syntax tree, after its operands from left to right, as a stack machine would.
DIMGUARD_INLINE void visit(Dim dim, const SyntaxVisitor& visitor);
DIMGUARD_INLINE void visit(Cond cond, const SyntaxVisitor& visitor);
/// @}

/// Gives a symbol's value, if it has one.
using SymbolValues = std::function<std::optional<std::int64_t>(const Symbol&)>;
/// @{
/// The value at the symbols' given values; nothing if one that matters has none, or on overflow.
DIMGUARD_INLINE std::optional<std::int64_t> evaluate(Dim dim, const SymbolValues& values);
DIMGUARD_INLINE std::optional<bool> evaluate(Cond cond, const SymbolValues& values);
/// @}
/// @{
/// The same, with the values by name: `evaluate(size, {{"batch", 2}, {"seq", 7}})`.
DIMGUARD_INLINE std::optional<std::int64_t> evaluate(Dim dim, const std::vector<NamedSize>& sizes);
DIMGUARD_INLINE std::optional<bool> evaluate(Cond cond, const std::vector<NamedSize>& sizes);
/// @}

/// Gives what takes a symbol's place; `symbol.dim` leaves it as it is.
using SymbolReplacements = std::function<Dim(const Symbol&)>;
/// @{
/// The formula with each symbol replaced. The replacements may all belong to another program. A formula was simplified
/// within its symbols' bounds, so like a value to `evaluate` at, a replacement must keep to them.
DIMGUARD_INLINE Dim substitute(Dim dim, const SymbolReplacements& replacement);
DIMGUARD_INLINE Cond substitute(Cond cond, const SymbolReplacements& replacement);
/// @}
/// @{
/// The formula with `value` in the place of `symbol`. Throws `UsageError` if that is not a lone symbol.
DIMGUARD_INLINE Dim substitute(Dim dim, Dim symbol, Dim value);
DIMGUARD_INLINE Cond substitute(Cond cond, Dim symbol, Dim value);
/// @}

}  // namespace dimguard

namespace dimguard::detail {

using dimguard::as_symbol;
using dimguard::bounds_of;
using dimguard::evaluate;
using dimguard::substitute;
using dimguard::symbols_of;
using dimguard::SymbolValues;
using dimguard::syntax_of;

/// Whether it has a symbol whose index is `first` or later. Constant time.
DIMGUARD_INLINE bool has_symbol_since(Dim dim, std::uint32_t first);

/// 1 where `cond` holds, else 0: how boolean tensors carry symbolic values. `indicator(c) != 0` is `c` again.
inline Dim indicator(Cond cond) { return DimAccess::indicator(cond); }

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
