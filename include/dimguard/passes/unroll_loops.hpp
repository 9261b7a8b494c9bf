#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Replaces a Loop or Scan by copies of its body, if it makes the same number of trips at every size.
struct UnrollLoops {
  using needs = Needs<>;
  static constexpr std::string_view name = "unroll-loops";
  static constexpr std::string_view summary = "Repeat the body of a Loop or Scan whose number of trips is known";
  /// A loop that makes more trips stays.
  std::size_t most_trips = 1024;
  /// Whether a loop stays unless it makes indices out of constants, as PyTorch's exporter does for `as_strided`. The
  /// default pipeline unrolls those, since their copies then fold to one constant.
  bool only_constant_indices = false;
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/unroll_loops.ipp"
#endif
