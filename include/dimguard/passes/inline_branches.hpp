#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Replaces an If by the branch that it takes at every size.
struct InlineBranches {
  using needs = Needs<>;
  static constexpr std::string_view name = "inline-branches";
  static constexpr std::string_view summary = "Replace an If whose condition is proven by that branch";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/inline_branches.ipp"
#endif
