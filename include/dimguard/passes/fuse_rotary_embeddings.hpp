#pragma once

#include "dimguard/pass.hpp"
#include "dimguard/passes/target.hpp"

namespace dimguard::passes {

/// RotaryEmbedding for rotating pairs of features by tables of cosines and sines, from opset 23.
struct FuseRotaryEmbeddings {
  using needs = Needs<>;
  static constexpr std::string_view name = "fuse-rotary-embeddings";
  static constexpr std::string_view summary = "One operator for a rotary position embedding";
  /// With `OnnxRuntime`, its operator is used where the opset has none.
  Target target = Target::Standard;
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fuse_rotary_embeddings.ipp"
#endif
