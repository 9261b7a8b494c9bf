#pragma once

#include "dimguard/pass.hpp"
#include "dimguard/passes/target.hpp"

namespace dimguard::passes {

/// Fuses layer norms from opset 17 and RMS norms from opset 23, with their scale and bias.
struct FuseNorms {
  using needs = Needs<>;
  static constexpr std::string_view name = "fuse-norms";
  static constexpr std::string_view summary = "Turn formulas into LayerNormalization and RMSNormalization";
  /// Whether a spelled-out layer norm becomes LayerNormalization. Off in the default pipeline: ONNX Runtime's kernel
  /// takes the variance as a difference of two means, which is NaN or far off for a row whose mean dwarfs its spread.
  bool spelled_layer_norms = true;
  /// With `OnnxRuntime`, its operators are used where the opset has none.
  Target target = Target::Standard;
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fuse_norms.ipp"
#endif
