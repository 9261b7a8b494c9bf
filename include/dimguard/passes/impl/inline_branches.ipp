#pragma once

#include "dimguard/passes/inline_branches.hpp"

namespace dimguard::passes {

DIMGUARD_INLINE void InlineBranches::operator()(Rewriter<needs>& rw) const {
  for (const Node node : rw.nodes(op::If)) rw.inline_node(node);
}

}  // namespace dimguard::passes
