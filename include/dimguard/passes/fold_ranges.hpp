#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Follows integer tensors that are linear in their own coordinates, as those made from Range are. A comparison that is
/// the same everywhere becomes a fill, and a Gather that takes everything in order goes.
struct FoldRanges {
  using needs = Needs<>;
  static constexpr std::string_view name = "fold-ranges";
  static constexpr std::string_view summary = "Decide comparisons and Gathers of positions that come from Range";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fold_ranges.ipp"
#endif
