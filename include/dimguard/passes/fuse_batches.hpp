#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Group batch fusion: 5 to 300 alike linear layers, layer norms or pointwise nodes become one that works on their
/// joined inputs, and a Split. Not in the default pipeline: on a CPU it is faster for a few rows, but slower for many.
struct FuseBatches {
  using needs = Needs<>;
  static constexpr std::string_view name = "fuse-batches";
  static constexpr std::string_view summary = "Run alike, independent nodes as one";
  /// The most bytes of weights to join. Past this, a product takes far longer than the node that fusing saves.
  std::size_t most_bytes = std::size_t{256} << 10U;
  /// Also fuse nodes whose inputs are not the pieces of one Split. That adds a Concat, whose copying usually costs a
  /// CPU more than it saves.
  bool join_inputs = true;
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fuse_batches.ipp"
#endif
