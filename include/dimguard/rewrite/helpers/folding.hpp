// For pass authors: running a node on constants. Unlike the other helpers, this needs the evaluator's kernels.
#pragma once

#include "dimguard/ir/graph.hpp"

namespace dimguard::rewriting {

/// The results of a node whose inputs are constants: a tensor for each output, or nothing where that is omitted or no
/// tensor. Empty if an input is computed, if there is no kernel or it fails, or past `limits::folded_bytes`.
DIMGUARD_INLINE std::vector<std::optional<Tensor>> evaluate_constants(Node node);

}  // namespace dimguard::rewriting

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/rewrite/helpers/impl/folding.ipp"
#endif
