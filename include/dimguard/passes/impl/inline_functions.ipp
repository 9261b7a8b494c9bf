#pragma once

#include "dimguard/passes/inline_functions.hpp"

namespace dimguard::passes {

DIMGUARD_INLINE void InlineFunctions::operator()(Rewriter<needs>& rw) const {
  // A body may bring new calls.
  for (bool again = true; again;) {
    again = false;
    for (const Node node : rw.nodes(op::Other)) again |= node.calls_function() && rw.inline_node(node);
  }
  for (const Node node : rw.nodes(op::Other)) {
    if (node.calls_function()) rw.decline("inline-function", node, "the body has another opset, or must stay as it is");
  }
  rw.remove_unused_functions();
}

}  // namespace dimguard::passes
