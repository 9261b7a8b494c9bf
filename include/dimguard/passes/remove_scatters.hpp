#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Slice and Concat for a ScatterND whose indices are a box, which is how exporters write `x[:, 2:4] = y`.
struct RemoveScatters {
  using needs = Needs<>;
  static constexpr std::string_view name = "remove-scatters";
  static constexpr std::string_view summary = "Slice and Concat for a ScatterND that assigns to a slice";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/remove_scatters.ipp"
#endif
