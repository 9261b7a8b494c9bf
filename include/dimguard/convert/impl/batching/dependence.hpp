// Which values differ between the samples of a batch.
#pragma once

#include <algorithm>
#include <unordered_set>

#include "dimguard/ir/graph.hpp"
#include "dimguard/ir/impl/edit.hpp"

namespace dimguard::detail::batching {

/// Whether the node reads no more of this input than its type and sizes, which all samples have in common.
inline bool reads_only_type(Node node, std::size_t input) {
  const Op op = node.op();
  return op == op::Shape || op == op::Size || op == op::EyeLike || op == op::SequenceLength ||
         (op == op::CastLike && input == 1);
}

/// How many values a Loop or Scan carries from one iteration to the next.
inline std::size_t carried_count(Node node) {
  const std::size_t inputs = node.graph_attribute("body").inputs().size();
  return inputs - (node.op() == op::Loop ? 2 : static_cast<std::size_t>(node.int_attribute("num_scan_inputs")));
}

inline bool is_iteration(Node node) { return node.op() == op::Loop || (node.op() == op::Scan && node.opset() >= 9); }

class Dependence {
 public:
  /// `draws_differ`: each sample gets random numbers of its own, as it would in a run of its own.
  explicit Dependence(bool draws_differ) : draws_differ_(draws_differ) {}

  bool varies(Value value) const { return varying_.contains(value); }
  void mark(Value value) {
    if (value) varying_.insert(value);
  }

  /// Whether the node, or one in its subgraphs, reads or gives a value that varies.
  bool involves(Node node) const {
    const Values outputs = node.outputs();
    return std::ranges::any_of(outputs, [&](Value output) { return varies(output); }) || reads_varying(node);
  }

  void follow(Graph graph) {
    for (const Node node : graph.nodes()) follow(node);
  }

  void follow(Node node) {
    if (node.op() == op::If) return follow_branches(node);
    if (is_iteration(node)) return follow_iteration(node);
    const bool draws = draws_differ_ && node.is(Trait::Random) && !is_deterministic(node);
    if (!draws && !reads_varying(node)) return;
    for (const Value output : node.outputs()) mark(output);
  }

 private:
  bool reads_varying(Node node) const {
    std::vector<ValueData*> read;
    collect_dependencies(*data_of(node), read);
    if (data_of(node)->has_subgraphs) return std::ranges::any_of(read, [&](ValueData* v) { return varies(Value(v)); });
    for (std::size_t i = 0; i < node.input_count(); ++i) {
      if (varies(node.input(i)) && !reads_only_type(node, i)) return true;
    }
    return false;
  }

  void follow_branches(Node node) {
    for (const Graph branch : node.subgraphs()) {
      follow(branch);
      const Values results = branch.outputs();
      for (std::size_t i = 0; i < results.size(); ++i) {
        if (varies(node.input(0)) || varies(results[i])) mark(node.output(i));
      }
    }
  }

  void follow_iteration(Node node) {
    const Graph body = node.graph_attribute("body");
    const Values inputs = body.inputs();
    const Values results = body.outputs();
    const std::size_t first_input = node.op() == op::Loop ? 2 : 0;
    const std::size_t first_result = first_input / 2;
    const std::size_t carried = carried_count(node);
    for (std::size_t i = first_input; i < inputs.size(); ++i) {
      if (varies(node.input(i))) mark(inputs[i]);
    }
    for (bool has_grown = true; has_grown;) {
      follow(body);
      const std::size_t known = varying_.size();
      for (std::size_t i = 0; i < carried; ++i) {
        if (varies(results[first_result + i])) mark(inputs[first_input + i]);
      }
      has_grown = varying_.size() > known;
    }
    const bool count_varies = first_input > 0 && (varies(node.input(0)) || varies(node.input(1)) || varies(results[0]));
    for (std::size_t i = 0; first_result + i < results.size(); ++i) {
      if (count_varies || varies(i < carried ? inputs[first_input + i] : results[first_result + i]))
        mark(node.output(i));
    }
  }

  bool draws_differ_;
  std::unordered_set<Value> varying_;
};

}  // namespace dimguard::detail::batching
