#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Drops an Expand or a fill where its reader broadcasts anyway, and otherwise expands as late as possible.
struct SimplifyExpands {
  using needs = Needs<>;
  static constexpr std::string_view name = "simplify-expands";
  static constexpr std::string_view summary = "Drop an Expand or fill whose reader broadcasts anyway";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/simplify_expands.ipp"
#endif
