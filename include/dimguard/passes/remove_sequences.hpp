#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Reads the items of a sequence of known length from where they came: a Split, or the tensors that were put in.
struct RemoveSequences {
  using needs = Needs<>;
  static constexpr std::string_view name = "remove-sequences";
  static constexpr std::string_view summary = "Replace sequences of known length by Split and Concat";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/remove_sequences.ipp"
#endif
