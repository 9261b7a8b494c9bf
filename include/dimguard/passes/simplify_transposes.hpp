#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Merges Transposes and moves them into Gemm. Operators that work in any order of axes run in the one that takes the
/// fewest Transposes, so that a channels-last network keeps only those at its ends.
struct SimplifyTransposes {
  using needs = Needs<>;
  static constexpr std::string_view name = "simplify-transposes";
  static constexpr std::string_view summary = "Merge Transposes, and choose the order of axes that takes the fewest";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/simplify_transposes.ipp"
#endif
