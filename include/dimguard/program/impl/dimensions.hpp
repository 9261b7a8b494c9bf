// From the inputs' declarations and the caller's hints to symbols, ranges and input types.
#pragma once

#include "dimguard/program/impl/state.hpp"

namespace dimguard::detail {

/// Fills `state.dimensions` and `state.ranges`, and types the main graph's inputs. Unnamed axes get names, and static
/// ones numbers, in the declarations too. Throws `UsageError` for hints that make no sense, and `PolicyError` for
/// those that the policy does not cover.
DIMGUARD_INLINE void declare_dimensions(ProgramState& state, const std::vector<DimensionHint>& hints);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/dimensions.ipp"
#endif
