#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Identity, and the Cast, Reshape, Expand, Slice and so on that provably change nothing.
struct RemoveIdentities {
  using needs = Needs<>;
  static constexpr std::string_view name = "remove-identities";
  static constexpr std::string_view summary = "Remove nodes that provably return their input at every size";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/remove_identities.ipp"
#endif
