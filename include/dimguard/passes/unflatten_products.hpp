#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Drops the Reshapes that make matrices for a Gemm and restore the leading axes after it. Not in the default pipeline:
/// it is faster for a few rows, but for many the separate Add costs more than the Reshapes did.
struct UnflattenProducts {
  using needs = Needs<>;
  static constexpr std::string_view name = "unflatten-products";
  static constexpr std::string_view summary = "Make MatMul and Add of a Gemm between two Reshapes (not by default)";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/unflatten_products.ipp"
#endif
