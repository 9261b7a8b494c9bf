// What the rewriter remembers about nodes and constants that are outside the graph.
#pragma once

#include <array>

#include "dimguard/program/impl/state.hpp"
#include "dimguard/rewrite/impl/node_index.hpp"
#include "dimguard/sizes/pipeline_report.hpp"

namespace dimguard::detail {

/// A branch of an If that a pass is proposing: see `proposed_if.hpp`.
struct ProposedBranch {
  GraphData* graph;
  ProposedBranch* outer;  ///< while it is being made
  std::vector<NodeData*> nodes{};
  std::vector<ValueData*> results{};
};
using ProposedIf = std::array<ProposedBranch, 2>;

struct Proposals {
  struct NodeNotes {
    bool proposed = false;        ///< a pass made it, and it has not been in the graph yet
    bool computes_sizes = false;  ///< see `Emitter::computing_sizes`
    std::uint32_t unproven = 0;   ///< where `requirements` has what it needs beyond what was known when it was made
    std::uint32_t seen = 0;       ///< the last attempt that visited it
    std::uint32_t reader = 0;     ///< the last attempt in which it read a replaced value
    const GraphData* branch = nullptr;  ///< the proposed branch in which it was made
  };

  NodeNotes& notes(const NodeData& node) {
    if (node.id >= nodes.size()) nodes.resize(node.id + std::size_t{1});
    return nodes[node.id];
  }

  std::vector<NodeNotes> nodes;
  std::vector<Cond> requirements{Cond(true)};
  std::uint32_t attempt = 0;
  std::vector<bool> dropped;          ///< by value id: it has a dead entry among the main graph's initializers
  std::vector<Truth> of_sizes_alone;  ///< by value id: see `is_of_sizes_alone`
  std::unordered_map<const NodeData*, ProposedIf> ifs;
  std::vector<const Symbol*> new_dimensions;  ///< see `ModelEditor::new_dimension`
  /// By type: the count of edits at which it was made, and the analysis.
  std::unordered_map<const void*, std::pair<std::size_t, std::shared_ptr<const void>>> analyses;
  NodeIndex index;
  std::size_t inlined_nodes = 0;
  std::vector<std::unique_ptr<Function>> removed_functions;  ///< removed calls still point to them
};

inline Proposals& proposals_of(ProgramState& state) {
  if (!state.proposals) {
    state.proposals = std::make_shared<Proposals>();
    state.proposals->nodes.resize(state.model.node_ids());
  }
  return *state.proposals;
}

inline const NodeIndex& node_index(ProgramState& state) {
  return proposals_of(state).index.refresh(state.model, state.edits);
}

inline void count_rule(PassReport& report, std::string_view rule, std::size_t times = 1) {
  if (rule.empty()) return;
  for (RuleCount& known : report.rules) {
    if (known.rule != rule) continue;
    known.count += times;
    return;
  }
  report.rules.push_back({std::string(rule), times});
}

/// The value that stands for `value` now: itself, unless it has been replaced and removed.
inline ValueData& current_value(ValueData& value) {
  ValueData* current = &value;
  while (current->graph == nullptr && current->replaced_by != nullptr) current = current->replaced_by;
  return *current;
}

}  // namespace dimguard::detail
