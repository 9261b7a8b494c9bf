#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Fixes every input dimension to its size in the example.
struct FreezeShapes {
  using needs = Needs<Examples>;
  static constexpr std::string_view name = "freeze-shapes";
  static constexpr std::string_view summary = "Fix every input dimension to its example size";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/freeze_shapes.ipp"
#endif
