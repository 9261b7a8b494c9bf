#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Removes what no output depends on. Inputs, and operators that we don't know, stay.
struct RemoveDeadCode {
  using needs = Needs<>;
  static constexpr std::string_view name = "remove-dead-code";
  static constexpr std::string_view summary = "Remove unused nodes, weights, optional outputs and functions";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/remove_dead_code.ipp"
#endif
