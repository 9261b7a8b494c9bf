#pragma once

#include "dimguard/passes/remove_dead_code.hpp"

namespace dimguard::passes {

DIMGUARD_INLINE void RemoveDeadCode::operator()(Rewriter<needs>& rw) const {
  // Removing a node also removes what only it used, so the order does not matter.
  for (const Node node : rw.nodes()) {
    if (rw.remove(node)) continue;
    for (std::size_t i = node.output_count(); node.output_count() > 1 && i-- > 0;) {
      if (node.output(i)) rw.remove(node.output(i));
    }
    for (const Graph graph : node.subgraphs()) {
      for (const Value stored : graph.initializers()) rw.remove(stored);
    }
  }
  for (const Value stored : rw.graph().initializers()) rw.remove(stored);
  rw.remove_unused_functions();
}

}  // namespace dimguard::passes
