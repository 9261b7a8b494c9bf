// A program's nodes as flat arrays. Most passes change nothing and look at few operators, and walking the linked list
// for each of them would cost a cache miss per node.
#pragma once

#include "dimguard/ir/graph.hpp"

namespace dimguard::detail {

struct NodeIndex {
  std::vector<Node> nodes;  ///< in order, each before those of its subgraphs
  std::vector<Op> ops;      ///< of `nodes`
  std::size_t working = 0;  ///< as `AnyProgram::node_count`
  std::size_t edits = SIZE_MAX;

  /// Does nothing unless the program has been edited since the last time.
  const NodeIndex& refresh(const Model& model, std::size_t edits_now) {
    if (edits == edits_now) return *this;
    edits = edits_now;
    nodes.clear();
    ops.clear();
    working = 0;
    for_each_node(*model.main, [&](NodeData& node) {
      nodes.emplace_back(&node);
      ops.push_back(node.op);
      working += is_counted(node) ? 1 : 0;
    });
    for (const auto& function : model.functions) working += counted_nodes(*function->body);
    return *this;
  }
};

}  // namespace dimguard::detail
