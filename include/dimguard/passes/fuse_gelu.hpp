#pragma once

#include "dimguard/pass.hpp"
#include "dimguard/passes/target.hpp"

namespace dimguard::passes {

/// Fuses the exact and the tanh formula of GELU, where the model's opset has the operator.
struct FuseGelu {
  using needs = Needs<>;
  static constexpr std::string_view name = "fuse-gelu";
  static constexpr std::string_view summary = "Turn the formulas of GELU into Gelu, from opset 20";
  /// With `OnnxRuntime`, its operators are used where the opset has none.
  Target target = Target::Standard;
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fuse_gelu.ipp"
#endif
