#pragma once

#include "dimguard/passes/inline_branches.hpp"

namespace dimguard::passes {

DIMGUARD_INLINE void InlineBranches::operator()(Rewriter<needs>& rw) const {
  for (const Node node : rw.nodes(op::If)) {
    if (!rw.inline_node(node)) rw.decline("inline-branch", node, "no branch is proven, or its results can't be moved");
  }
}

}  // namespace dimguard::passes
