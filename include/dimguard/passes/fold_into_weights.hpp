#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Moves BatchNormalization, and Mul, Div, Add and Sub by a constant per channel, into the weights of the Conv,
/// ConvTranspose, Gemm, MatMul or normalization beside them. Results are equal up to rounding.
struct FoldIntoWeights {
  using needs = Needs<>;
  static constexpr std::string_view name = "fold-into-weights";
  static constexpr std::string_view summary = "Move batch norms and constant factors and offsets into weights";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fold_into_weights.ipp"
#endif
