#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Merges nested Slices and nested Concats, drops empty parts, and makes one Split of the Slices that tile an axis.
struct SimplifySlices {
  using needs = Needs<>;
  static constexpr std::string_view name = "simplify-slices";
  static constexpr std::string_view summary = "Merge Slices and Concats, and turn Slices that tile an axis into Split";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/simplify_slices.ipp"
#endif
