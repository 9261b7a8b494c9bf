#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Merges constant Pads, and moves padding with zeros into the Conv or AveragePool that reads it.
struct FoldPads {
  using needs = Needs<>;
  static constexpr std::string_view name = "fold-pads";
  static constexpr std::string_view summary = "Merge Pads, and move zero padding into Conv and AveragePool";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fold_pads.ipp"
#endif
