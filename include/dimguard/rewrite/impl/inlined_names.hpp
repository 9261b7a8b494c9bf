// The names of what is copied out of a function or a loop.
#pragma once

#include "dimguard/program/impl/state.hpp"

namespace dimguard::detail {

/// Gives a node that enters a new scope, and all within it, names that nothing else has.
inline void rename_inlined(FreshNames& names, NodeData& node, const std::string& prefix) {
  const auto rename = [&](ValueData* value) {
    if (value != nullptr) value->name = names.take(prefix + value->name);
  };
  if (!node.name.empty()) node.name = names.take(prefix + node.name);
  for (ValueData* output : node.outputs) rename(output);
  for_each_subgraph(node, [&](const GraphData& graph) {
    for (ValueData* input : graph.inputs) rename(input);
    for (ValueData* stored : graph.initializers) rename(stored->is_input ? nullptr : stored);
    for (NodeData* inner = graph.first; inner != nullptr; inner = inner->next) rename_inlined(names, *inner, prefix);
  });
}

}  // namespace dimguard::detail
