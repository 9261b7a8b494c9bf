// Changing a model's inputs and outputs, before it is inferred.
#pragma once

#include "dimguard/program/options.hpp"

namespace dimguard::detail {

/// Throws `UsageError` for a change that does not fit the model, and `PolicyError` for sizes at which a rewritten model
/// does not hold.
DIMGUARD_INLINE void change_interface(Model& model, const InterfaceChanges& changes);

/// Throws `UsageError` if the main graph has no input of this name.
DIMGUARD_INLINE ValueData& input_named(const Model& model, const std::string& name);

/// Makes a dimension of each static axis that a hint calls `INPUT_dimN`. The number becomes the hint's example.
DIMGUARD_INLINE void name_static_axes(Model& model, std::vector<DimensionHint>& hints);

/// Adds a note if there are inputs that `constant_weights` would make constants.
DIMGUARD_INLINE void note_weight_inputs(const Model& model, std::vector<Finding>& findings);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/interface.ipp"
#endif
