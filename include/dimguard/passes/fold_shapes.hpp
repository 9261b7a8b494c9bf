#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Replaces computed sizes, and the computed arguments of Reshape, Expand and Slice, by constants where that is right
/// at every size. The other sizes are computed anew from their formulas and shared, where that takes fewer nodes.
struct FoldShapes {
  using needs = Needs<>;
  static constexpr std::string_view name = "fold-shapes";
  static constexpr std::string_view summary = "Replace shape arithmetic by constants, or compute each size once";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fold_shapes.ipp"
#endif
