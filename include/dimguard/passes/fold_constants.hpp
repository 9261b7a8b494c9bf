#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Replaces a node whose inputs are all constant by its results. Quantized and compressed weights stay as they are, and
/// so do fills that are cheaper to compute than to store, and large external weights.
struct FoldConstants {
  using needs = Needs<>;
  static constexpr std::string_view name = "fold-constants";
  static constexpr std::string_view summary = "Compute what depends on constants alone, unless the file would grow";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fold_constants.ipp"
#endif
