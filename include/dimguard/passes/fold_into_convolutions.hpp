#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Folds a scale of the channels into the Conv that reads it, and a shift too if that Conv does not pad.
struct FoldIntoConvolutions {
  using needs = Needs<>;
  static constexpr std::string_view name = "fold-into-convolutions";
  static constexpr std::string_view summary = "Fold a scale or a shift of the channels into the Conv after it";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fold_into_convolutions.ipp"
#endif
