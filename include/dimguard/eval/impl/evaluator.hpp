// Running nodes and graphs on the CPU, without a program around them.
#pragma once

#include "dimguard/eval/options.hpp"

namespace dimguard::detail {

/// Gives the outer values that a node's subgraphs, or a graph that is run on its own, use. Where there is no such
/// function, or it gives nothing, the value must be a constant.
using OuterValues = std::function<Datum(Value)>;

/// Whether there are kernels for `node` and for all in its subgraphs and the functions that it calls. A rare variant
/// of an operator may still throw `UnsupportedError`.
DIMGUARD_INLINE bool has_kernel(Node node, const Kernels& own = {});

/// Runs a node, attached or not, on one datum for each of its inputs, and gives one for each of its outputs; omitted
/// ones are nothing. Needs no inferred types. Throws `LimitError` past a cap, `FileError` for missing weights,
/// `UnsupportedError` for a missing kernel, and `EvaluationError` for all else. Each names the node.
DIMGUARD_INLINE Data run_node(Node node, const Data& inputs, const RunOptions& options = {},
                              const OuterValues& outer = {});

/// Runs a graph on one datum for each of its inputs, where nothing stands for an input's default. The inputs are not
/// checked against their declarations. Throws as `run_node` does.
DIMGUARD_INLINE Data run_graph(const GraphData& graph, const Data& inputs, const RunOptions& options = {},
                               const OuterValues& outer = {});

class Interpreter;

/// For many runs of one graph, which must not change in between: it is planned, and its weights are aligned, once.
class PreparedGraph {
 public:
  DIMGUARD_INLINE PreparedGraph(const GraphData& graph, RunOptions options);
  /// As `run_graph`. For one thread at a time, copies included.
  DIMGUARD_INLINE Data run(const Data& inputs, const OuterValues& outer = {}) const;

 private:
  std::shared_ptr<const RunOptions> options_;
  std::shared_ptr<Interpreter> interpreter_;
};

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/eval/impl/evaluator.ipp"
#endif
