// What the caller states about a run.
#pragma once

#include "dimguard/eval/kernel.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard {

/// How a graph is run.
struct RunOptions {
  /// Kernels for the caller's own operators, or in place of ours.
  Kernels kernels{};
  /// Random operators draw from this, unless they have a `seed` attribute. Each run starts from it anew.
  std::uint64_t seed = 0;
  /// The most bytes that computed tensors may hold at once. Inputs and weights are not counted.
  std::size_t memory_cap = limits::evaluator_bytes;
  /// The most nodes and loop iterations in one run: a bound for models that might never stop.
  std::size_t step_cap = SIZE_MAX;
  /// Called after each node, in subgraphs and function bodies too, with one datum for each of its inputs and outputs.
  /// The nodes of a function's body are copies that last as long as the run, and have no inferred types.
  std::function<void(Node node, const Data& inputs, const Data& outputs)> after_node{};
};

}  // namespace dimguard
