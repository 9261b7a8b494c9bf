// Respelling a model for another version of the default domain.
#pragma once

#include "dimguard/program/state.hpp"

namespace dimguard::detail {

inline constexpr int oldest_target_opset = 17;
inline constexpr int newest_target_opset = 23;

/// Edits the inferred model in place, after which it must be inferred anew. Throws `ModelError`, naming the node, where
/// the target has no form that means exactly the same.
DIMGUARD_INLINE void convert_opset(ProgramState& state, int target);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/opset.ipp"
#endif
