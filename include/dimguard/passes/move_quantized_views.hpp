#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Moves views and other selections across QuantizeLinear and DequantizeLinear, where nodes then merge or cancel.
struct MoveQuantizedViews {
  using needs = Needs<>;
  static constexpr std::string_view name = "move-quantized-views";
  static constexpr std::string_view summary = "Move views across QuantizeLinear and DequantizeLinear";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/move_quantized_views.ipp"
#endif
