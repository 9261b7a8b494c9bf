#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Replaces linear layers of one input by one layer and a Split, where that leaves fewer nodes.
struct FuseParallelLinears {
  using needs = Needs<>;
  static constexpr std::string_view name = "parallel-linears";
  static constexpr std::string_view summary = "Merge linear layers that share their input";
  /// The most bytes of weights to join. Past this, a product takes far longer than the node that fusing saves.
  std::size_t most_bytes = std::size_t{256} << 10U;
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fuse_parallel_linears.ipp"
#endif
