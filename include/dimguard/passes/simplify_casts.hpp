#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Turns CastLike into Cast, merges two Casts if the first keeps every value, and drops a QuantizeLinear that only
/// undoes a DequantizeLinear.
struct SimplifyCasts {
  using needs = Needs<>;
  static constexpr std::string_view name = "simplify-casts";
  static constexpr std::string_view summary = "Turn CastLike into Cast, and skip conversions that lose nothing";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/simplify_casts.ipp"
#endif
