#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Drops a Split of which one piece is provably the whole, and turns one of which a single piece is read into a Slice.
struct RemoveSplit {
  using needs = Needs<>;
  static constexpr std::string_view name = "remove-split";
  static constexpr std::string_view summary = "Remove splits that the shapes prove needless";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/remove_split.ipp"
#endif
