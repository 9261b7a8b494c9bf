// Between the types that a file declares and those that are inferred: comparing and writing them.
#pragma once

#include <functional>

#include "dimguard/infer/impl/declared_types.hpp"
#include "dimguard/infer/impl/inference.hpp"

namespace dimguard::detail {

/// Keeps new symbols from taking the names that the model's declarations use.
DIMGUARD_INLINE void reserve_declared_names(const Model& model, SymbolTable& symbols);

/// A warning, of rule "shape-conflict", for each declared type that the inferred one contradicts. `size_of` gives what
/// an input dimension stands for: itself, or the number or formula that the user stated for it.
DIMGUARD_INLINE std::vector<Finding> find_conflicts(const Model& model, SymbolTable& symbols,
                                                    const std::function<Dim(const Symbol&)>& size_of);

/// The types to write for an inferred model. The inputs of the main graph keep their declarations.
DIMGUARD_INLINE std::function<DeclaredTypePtr(const ValueData&)> make_annotator(const Model& model,
                                                                                const Inference& inference);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/annotator.ipp"
#include "dimguard/infer/impl/conflicts.ipp"
#endif
