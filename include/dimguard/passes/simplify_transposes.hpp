#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Merges and cancels Transposes, also where elementwise operators stand between them, and moves them into Gemm.
struct SimplifyTransposes {
  using needs = Needs<>;
  static constexpr std::string_view name = "simplify-transposes";
  static constexpr std::string_view summary = "Merge Transposes, also across elementwise operators and into Gemm";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/simplify_transposes.ipp"
#endif
