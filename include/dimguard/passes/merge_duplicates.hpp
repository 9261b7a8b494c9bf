#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Common subexpressions and equal constants. Random nodes are separate draws, and stay.
struct MergeDuplicates {
  using needs = Needs<>;
  static constexpr std::string_view name = "merge-duplicates";
  static constexpr std::string_view summary = "Keep one of equal constants and of equal computations";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/merge_duplicates.ipp"
#endif
