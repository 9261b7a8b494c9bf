#pragma once

#include <algorithm>
#include <unordered_set>

#include "dimguard/passes/impl/scalar_bounds.hpp"
#include "dimguard/passes/unroll_loops.hpp"

namespace dimguard::passes {
namespace detail {

/// Whether `node`, with its subgraphs, reads only constants, empty sequences and `own` values. It adds its own.
inline bool is_closed(Node node, std::unordered_set<Value>& own) {
  const auto is_at_hand = [&](Value value) {
    return !value || value.tensor() != nullptr || value.producer().op() == op::SequenceEmpty || own.contains(value);
  };
  if (!std::ranges::all_of(node.inputs(), is_at_hand)) return false;
  for (const Graph graph : node.subgraphs()) {
    for (const Value input : graph.inputs()) own.insert(input);
    if (!std::ranges::all_of(graph.nodes(), [&](Node each) { return is_closed(each, own); })) return false;
    if (!std::ranges::all_of(graph.outputs(), is_at_hand)) return false;
  }
  for (const Value output : node.outputs()) own.insert(output);
  return true;
}

inline bool makes_constant_indices(Node loop) {
  const auto is_index = [](Value output) {
    return !output || output.use_count() == 0 ||
           (output.type().is_tensor() && output.element_type() == ElementType::Int64);
  };
  std::unordered_set<Value> own;
  return std::ranges::all_of(loop.outputs(), is_index) && is_closed(loop, own) && is_deterministic(loop);
}

/// What depended on the trip is now a constant, or the runtime makes it one.
inline void squeeze_bounds(Rewriter<Needs<>>& rw) {
  const auto squeezed = [](BasicRewriter& rewriter, Node range) { return with_scalar_bounds(rewriter, range, true); };
  rule_set(rule("range-spelling", Range(etc)).to(squeezed, matched))(rw);
}

}  // namespace detail

DIMGUARD_INLINE void UnrollLoops::operator()(Rewriter<needs>& rw) const {
  // A loop within a loop is copied, and its copies are unrolled in the next round.
  for (bool changed = true; changed;) {
    changed = false;
    for (const Node loop : rw.nodes({op::Loop, op::Scan})) {
      if (!only_constant_indices || detail::makes_constant_indices(loop)) changed |= rw.unroll(loop, most_trips);
    }
    if (changed) detail::squeeze_bounds(rw);
  }
  for (const Node loop : rw.nodes({op::Loop, op::Scan})) {
    rw.decline("unrolled-loop", loop,
               only_constant_indices
                   ? "it is no short loop that makes indices out of constants; name the pass to try it"
                   : "could not prove one small number of trips, whose copies would do the same");
  }
}

}  // namespace dimguard::passes
