// Hints as data: the nested form, and the ways to get it.
#pragma once

#include <map>

#include "dimguard/program/options.hpp"

namespace dimguard {

/// The form that PyTorch's older exporter takes: input, axis, name.
using DynamicAxes = std::map<std::string, std::map<std::int64_t, std::string>>;

/// The same hints in the nested form, with dotted names folded into groups. The dimensions have bare names, so they
/// get the program's default hint. Entries that name an output are ignored when the hints are used.
DIMGUARD_INLINE std::vector<InputHints> from_dynamic_axes(const DynamicAxes& axes);

/// Gives `hint` to each dimension that has neither a hint nor a size. Names stay, and so do the equalities they state.
DIMGUARD_INLINE std::vector<InputHints> with_default_hint(std::vector<InputHints> inputs, Hint hint);

namespace detail {

/// Names the hinted axes in the model's declarations, and gives their hints by name. Throws `UsageError` for an input
/// or axis that the model lacks, and for hints that contradict each other.
DIMGUARD_INLINE std::vector<DimensionHint> apply_input_hints(Model& model, const std::vector<InputHints>& inputs);

/// Adds `hint` in place of any of its name, whose example it keeps unless it has one.
DIMGUARD_INLINE void add_overriding(std::vector<DimensionHint>& hints, DimensionHint hint);

/// Adds `hint`, or combines it with the one of its name: ranges are intersected, and all else must agree.
DIMGUARD_INLINE void add_combining(std::vector<DimensionHint>& hints, const DimensionHint& hint);

}  // namespace detail
}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/hints.ipp"
#endif
