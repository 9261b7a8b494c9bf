#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Replaces a value whose contents are known as formulas by a constant, or by an earlier value with the same formulas,
/// and a computed Reshape target by a constant where that is right at every size.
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
