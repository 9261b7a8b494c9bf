#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Omits the initial states of LSTM, GRU and RNN that are all 0, and with them whatever computes their shape.
struct RemoveZeroStates {
  using needs = Needs<>;
  static constexpr std::string_view name = "remove-zero-states";
  static constexpr std::string_view summary = "Omit the initial states of recurrent layers that are all 0";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/remove_zero_states.ipp"
#endif
