// The checks that look at more than one node: cycles among nodes, and among functions.
#pragma once

#include <algorithm>
#include <map>
#include <optional>

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/support/limits.hpp"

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

/// Refuses recursive functions, calls and subgraphs that together nest too deeply, and calls that expand too far.
class CallCheck {
 public:
  void operator()(const Model& model) {
    if (model.functions.empty()) return;
    for (const auto& function : model.functions) extent(*function, 0);
    if (extent(*model.main, 0).called_nodes > limits::expanded_nodes) {
      throw LimitError(concat("the model's function calls expand to more than ", limits::expanded_nodes, " nodes"));
    }
  }

 private:
  struct Extent {
    std::size_t levels = 0;
    std::size_t own_nodes = 0;
    std::size_t called_nodes = 0;  ///< stops counting just past the limit

    void add_subgraph(const Extent& inner) {
      levels = std::max(levels, 1 + inner.levels);
      own_nodes += inner.own_nodes;
      called_nodes = std::min(called_nodes + inner.called_nodes, limits::expanded_nodes + 1);
    }
    void add_call(const Extent& body) { add_subgraph({body.levels, 0, body.own_nodes + body.called_nodes}); }
  };

  Extent extent(const Function& function, std::size_t depth) {
    const auto [entry, is_new] = extents_.try_emplace(&function);
    if (is_new && depth <= limits::nesting) {
      Extent whole = extent(*function.body, depth);
      for (const Attribute& fallback : function.defaults) {
        if (!fallback.payload) continue;
        for (const GraphData* graph : Subgraphs::of(*fallback.payload)) whole.add_subgraph(extent(*graph, depth + 1));
      }
      entry->second = whole;
    }
    if (!is_new && !entry->second) throw ModelError(concat("function ", quote(function.name), " is recursive"));
    if (!entry->second || depth + entry->second->levels > limits::nesting) {
      throw LimitError(concat("function ", quote(function.name), ": calls and subgraphs are nested more than ",
                              limits::nesting, " deep"));
    }
    return *entry->second;
  }

  Extent extent(const GraphData& graph, std::size_t depth) {
    Extent whole{.own_nodes = graph.node_count};
    for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
      if (node->function != nullptr) whole.add_call(extent(*node->function, depth + 1));
      for_each_subgraph(*node, [&](const GraphData& inner) { whole.add_subgraph(extent(inner, depth + 1)); });
    }
    return whole;
  }

  std::map<const Function*, std::optional<Extent>> extents_;  // empty while the function is being walked
};

}  // namespace dimguard::detail::proto
