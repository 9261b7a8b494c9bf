#pragma once

#include "dimguard/pass.hpp"
#include "dimguard/passes/target.hpp"

namespace dimguard::passes {

/// Attention for `Softmax(scale * q @ k + mask) @ v`, from opset 23. ONNX Runtime's kernels refuse empty tensors, so it
/// fires only where none can be, and otherwise notes the ranges that would prove it.
struct FuseAttention {
  using needs = Needs<>;
  static constexpr std::string_view name = "fuse-attention";
  static constexpr std::string_view summary = "One operator for attention, with its masks, heads and cache";
  /// With `OnnxRuntime`, its operator is used where the opset has none.
  Target target = Target::Standard;
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fuse_attention.ipp"
#endif
