#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Counts axes from the front, and states a Split's sections and a Squeeze's axes where they are numbers, so that equal
/// computations are spelled alike. A Split with symbolic sections keeps them.
struct Normalize {
  using needs = Needs<>;
  static constexpr std::string_view name = "normalize";
  static constexpr std::string_view summary = "Give Split, Concat, Squeeze and Unsqueeze one spelling";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/normalize.ipp"
#endif
