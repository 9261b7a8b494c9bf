#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Clip for Max with Min, and HardSigmoid and HardSwish for their spelled-out forms.
struct FuseActivations {
  using needs = Needs<>;
  static constexpr std::string_view name = "fuse-activations";
  static constexpr std::string_view summary = "Clip, HardSigmoid and HardSwish for their spelled-out forms";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fuse_activations.ipp"
#endif
