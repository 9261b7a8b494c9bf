#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Replaces the sum of linear layers over all the pieces of one tensor by one layer: the weights are joined along the
/// input axis, and the biases added.
struct FuseSplitLinearAdd {
  using needs = Needs<>;
  static constexpr std::string_view name = "split-linear-add";
  static constexpr std::string_view summary = "Turn summed linear layers over a split into one";
  /// The most bytes of weights to join. Past this, a product takes far longer than the node that fusing saves.
  std::size_t most_bytes = std::size_t{256} << 10U;
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fuse_split_linear_add.ipp"
#endif
