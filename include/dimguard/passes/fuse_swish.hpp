#pragma once

#include "dimguard/pass.hpp"
#include "dimguard/passes/target.hpp"

namespace dimguard::passes {

/// Swish for `x * Sigmoid(alpha * x)`, from opset 24. The default pipeline makes no Swish: ONNX Runtime has a
/// kernel for the product, and none for that operator.
struct FuseSwish {
  using needs = Needs<>;
  static constexpr std::string_view name = "fuse-swish";
  static constexpr std::string_view summary = "Swish for x * Sigmoid(x)";
  /// With `OnnxRuntime`, it makes that runtime's QuickGelu instead.
  Target target = Target::Standard;
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fuse_swish.ipp"
#endif
