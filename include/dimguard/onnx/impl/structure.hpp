// The checks that look at more than one node: cycles among nodes, and among functions.
#pragma once

#include <algorithm>
#include <map>

#include "dimguard/ir/edit.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/support/text.hpp"

namespace dimguard::detail::proto {

/// Detached nodes in topological order: as they came, but each preceded by what it still lacks.
inline std::vector<NodeData*> sorted_nodes(const std::vector<NodeData*>& nodes) {
  enum class State : std::uint8_t { Waiting, Open, Placed };
  struct Frame {
    NodeData* node;
    std::vector<ValueData*> needed;
  };
  std::map<const NodeData*, State> states;
  for (const NodeData* node : nodes) states.emplace(node, State::Waiting);
  std::vector<NodeData*> sorted;
  std::vector<Frame> stack;
  const auto open = [&](NodeData* node) {
    states[node] = State::Open;
    std::vector<ValueData*> needed;
    collect_dependencies(*node, needed);
    std::reverse(needed.begin(), needed.end());
    stack.push_back({node, std::move(needed)});
  };
  for (NodeData* root : nodes) {
    if (states[root] == State::Waiting) open(root);
    while (!stack.empty()) {
      Frame& top = stack.back();
      if (top.needed.empty()) {
        states[top.node] = State::Placed;
        sorted.push_back(top.node);
        stack.pop_back();
        continue;
      }
      const ValueData* value = top.needed.back();
      top.needed.pop_back();
      const auto producer = states.find(value->producer);
      if (producer == states.end() || producer->second == State::Placed) continue;
      if (producer->second == State::Open) {
        throw ModelError(concat(label(*top.node), ": it is part of a cycle: it needs ", quote(value->name),
                                ", which needs its output"));
      }
      open(value->producer);
    }
  }
  return sorted;
}

/// Refuses recursive functions, and calls and subgraphs that together nest too deeply.
class CallCheck {
 public:
  void operator()(const Model& model) {
    if (model.functions.empty()) return;
    for (const auto& function : model.functions) height(*function, 0);
    height(*model.main, 0);
  }

 private:
  static constexpr std::size_t in_progress = SIZE_MAX;

  /// The levels that a function adds below `depth`.
  std::size_t height(const Function& function, std::size_t depth) {
    const auto [entry, is_new] = heights_.try_emplace(&function, in_progress);
    if (is_new && depth <= limits::nesting) {
      std::size_t levels = height(*function.body, depth);
      for (const Attribute& fallback : function.defaults) {
        if (!fallback.payload) continue;
        for (const GraphData* graph : fallback.payload->graphs)
          levels = std::max(levels, 1 + height(*graph, depth + 1));
      }
      entry->second = levels;
    }
    if (!is_new && entry->second == in_progress)
      throw ModelError(concat("function ", quote(function.name), " is recursive"));
    if (depth > limits::nesting || depth + entry->second > limits::nesting) {
      throw LimitError(concat("function ", quote(function.name), ": calls and subgraphs are nested more than ",
                              limits::nesting, " deep"));
    }
    return entry->second;
  }

  std::size_t height(const GraphData& graph, std::size_t depth) {
    std::size_t levels = 0;
    for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
      if (node->function != nullptr) levels = std::max(levels, 1 + height(*node->function, depth + 1));
      for_each_subgraph(*node,
                        [&](const GraphData& inner) { levels = std::max(levels, 1 + height(inner, depth + 1)); });
    }
    return levels;
  }

  std::map<const Function*, std::size_t> heights_;
};

}  // namespace dimguard::detail::proto
