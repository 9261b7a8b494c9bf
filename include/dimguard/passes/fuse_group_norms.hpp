#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// GroupNormalization for an InstanceNormalization of grouped channels, from opset 21. It is not in the default
/// pipeline: ONNX Runtime computes it from the mean square, which loses the spread of a group whose mean is large.
struct FuseGroupNorms {
  using needs = Needs<>;
  static constexpr std::string_view name = "fuse-group-norms";
  static constexpr std::string_view summary = "GroupNormalization for an InstanceNormalization between Reshapes";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fuse_group_norms.ipp"
#endif
