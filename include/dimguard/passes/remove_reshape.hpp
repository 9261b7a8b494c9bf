#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Makes one node, or none, of a chain of nodes that only give the same elements another shape.
struct RemoveReshape {
  using needs = Needs<>;
  static constexpr std::string_view name = "remove-reshape";
  static constexpr std::string_view summary = "Merge chains of Reshape, Squeeze, Unsqueeze and Flatten";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/remove_reshape.ipp"
#endif
