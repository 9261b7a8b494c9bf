// The values that one graph defines.
#pragma once

#include "dimguard/ir/impl/model.hpp"

namespace dimguard::detail {

/// Visits its inputs, initializers and node outputs, once each, but not those of its subgraphs.
template <class Visit>
void for_each_defined_value(const GraphData& graph, const Visit& visit) {
  for (ValueData* input : graph.inputs) visit(*input);
  for (ValueData* stored : graph.initializers) {
    if (stored->graph != nullptr && !stored->is_input) visit(*stored);
  }
  for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
    for (ValueData* output : node->outputs) {
      if (output != nullptr) visit(*output);
    }
  }
}

}  // namespace dimguard::detail
