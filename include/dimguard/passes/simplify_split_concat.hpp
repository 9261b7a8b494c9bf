#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Cancels Split into Concat and Concat into Split, merges nested splits and pieces that are joined again, and turns
/// unit pieces that are only squeezed into Gathers.
struct SimplifySplitConcat {
  using needs = Needs<>;
  static constexpr std::string_view name = "split-concat";
  static constexpr std::string_view summary = "Cancel and merge Split and Concat";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/simplify_split_concat.ipp"
#endif
