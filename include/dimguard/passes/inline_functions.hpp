#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Replaces each call of one of the model's own functions by its body. A function of another opset stays.
struct InlineFunctions {
  using needs = Needs<>;
  static constexpr std::string_view name = "inline-functions";
  static constexpr std::string_view summary = "Replace calls of local functions by their bodies";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/inline_functions.ipp"
#endif
