// Reading the types that a file declares.
#pragma once

#include <functional>

#include "dimguard/ir/type.hpp"
#include "dimguard/symbolic/impl/symbol_table.hpp"

namespace dimguard::detail {

/// The type that a declaration states. `size_of` gives the size of each axis of a tensor. Of a sequence's items only
/// the numbers count: files give `seq(float[N])` to items of different lengths.
DIMGUARD_INLINE Type type_from_declared(const DeclaredTypePtr& declared,
                                        const std::function<Dim(const DeclaredDim&, std::size_t axis)>& size_of);

/// The size that a declared dimension spells as a number, an input's name or a formula of those; else nothing.
DIMGUARD_INLINE std::optional<Dim> stated_size(const DeclaredDim& dim, SymbolTable& symbols);

/// Whether a label is how some exporter spells "any size", so that two axes with it need not be equal.
DIMGUARD_INLINE bool is_no_name(std::string_view label);

/// What an input's axis is called if the file gives it no name.
inline std::string default_axis_name(std::string_view input, std::size_t axis) {
  return std::string(input) + "_dim" + std::to_string(axis);
}

/// Whether a tool made up the label, as `unk__3`, `u0` and `Addy_dim_1` are, or it is empty or `?`.
DIMGUARD_INLINE bool is_generated_label(std::string_view label);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/declared_types.ipp"
#endif
