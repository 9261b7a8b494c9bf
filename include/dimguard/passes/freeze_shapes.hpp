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

/// Fixes every AUTO dimension to its size in the example, and leaves the DYNAMIC ones as they are.
struct FreezeAuto {
  using needs = Needs<AutoExamples>;
  static constexpr std::string_view name = "freeze-auto";
  static constexpr std::string_view summary =
      "Fix the AUTO dimensions to their example sizes, and keep the DYNAMIC ones";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/freeze_shapes.ipp"
#endif
