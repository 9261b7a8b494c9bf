// Formulas as C source, for back ends that compute sizes at run time.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "dimguard/symbolic/formula.hpp"

namespace dimguard {

/// Gives the C expression of type `int64_t` that stands for a symbol, such as `sizes[2]`.
using SymbolSpellings = std::function<std::string(const Symbol&)>;

/// @{
/// The formula as an expression of C99 or C++ that may follow `c_prelude()`. It has the value that `evaluate` gives,
/// with negative operands and zero divisors too, as long as each step fits in 64 bits. A symbol is written as
/// `spelling` says, or else as the `int64_t` variable `c_identifier(symbol.name)`.
DIMGUARD_INLINE std::string to_c(Dim dim, const SymbolSpellings& spelling = {});
DIMGUARD_INLINE std::string to_c(Cond cond, const SymbolSpellings& spelling = {});
/// @}

/// The include and the functions that the results of `to_c` need. Their names start with `dg_`.
DIMGUARD_INLINE std::string_view c_prelude();

/// `name` if C and C++ allow it for a variable, else a spelling of it that starts with `dg_name_`. Different names give
/// different identifiers.
DIMGUARD_INLINE std::string c_identifier(std::string_view name);

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/symbolic/impl/to_c.ipp"
#endif
