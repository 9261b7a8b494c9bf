// Values that are computed from the inputs' sizes and from constants, whatever their element type.
#pragma once

#include <algorithm>

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/rewrite/impl/proposals.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

/// Old values, each with the one that is about to take its place.
using Substitutes = std::vector<std::pair<ValueData*, ValueData*>>;

inline bool are_exact(std::span<const Dim> dims) {
  return std::all_of(dims.begin(), dims.end(), [](Dim dim) { return is_exact(dim); });
}

inline bool has_exact_elements(const ValueData& value) { return value.elements && are_exact(value.elements->values); }

/// Appends the values from whose contents `value` is computed. Those of an If are its condition and its two results.
inline void collect_sources(const ValueData& value, std::vector<ValueData*>& out) {
  const NodeData& node = *value.producer;
  if (node.op == op::Shape || node.op == op::Size) return;
  if (node.op == op::CastLike || node.op == op::If) {
    if (!node.inputs.empty() && node.inputs[0].value != nullptr) out.push_back(node.inputs[0].value);
    for_each_subgraph(node, [&](const GraphData& branch) {
      const auto& results = branch.result->inputs;
      if (value.index < results.size() && results[value.index].value != nullptr)
        out.push_back(results[value.index].value);
    });
  } else if (node.op != op::EyeLike) {
    collect_dependencies(node, out);
  }
}

/// Whether the inputs' sizes decide the contents of `root`. Takes constant time on average.
inline bool is_of_sizes_alone(ProgramState& state, ValueData& root) {
  std::vector<Truth>& known = proposals_of(state).of_sizes_alone;
  if (root.id < known.size() && known[root.id] != Truth::Unknown) return known[root.id] == Truth::True;
  known.resize(state.model.value_ids(), Truth::Unknown);
  ShortList<ValueData*, 32> pending;
  pending.push_back(&root);
  std::vector<ValueData*> sources;
  sources.reserve(8);
  const auto is = [&](Truth truth) {
    return [&known, truth](const ValueData* each) { return known[each->id] == truth; };
  };
  while (!pending.empty()) {
    ValueData& value = *pending.back();
    NodeData* node = value.producer;
    bool alone = value.constant || has_exact_elements(value);
    if (!alone && node != nullptr) {
      sources.clear();
      collect_sources(value, sources);
      const bool reads_data = std::any_of(sources.begin(), sources.end(), is(Truth::False));
      const auto open = std::find_if(sources.begin(), sources.end(), is(Truth::Unknown));
      if (!reads_data && open != sources.end()) {
        pending.push_back(*open);
        continue;
      }
      alone = !reads_data && is_deterministic(Node(node));
      if (alone && sources.empty() && !node->inputs.empty() && node->inputs[0].value != nullptr) {
        const Shape& measured = node->inputs[0].value->type.shape;
        alone = measured.ranked() && are_exact(measured.dims());
      }
    }
    known[value.id] = alone ? Truth::True : Truth::False;
    pending.pop_back();
  }
  return known[root.id] == Truth::True;
}

}  // namespace dimguard::detail
