#pragma once

#include <unordered_map>

#include "dimguard/passes/merge_duplicates.hpp"

namespace dimguard::detail::duplicates {

inline std::size_t mix(std::size_t hash, std::size_t part) {
  return (hash ^ part) * 0x9E3779B97F4A7C15ULL + (hash >> 29U);
}

/// Equal for equal computations. The attributes' order does not matter.
inline std::size_t computation_hash(Node node) {
  std::size_t hash = mix(node.op(), node.output_count());
  for (std::size_t i = 0; i < node.input_count(); ++i) hash = mix(hash, node.input(i) ? node.input(i).id() + 1 : 0);
  for (const Attribute& attribute : node.attributes()) {
    std::size_t part = mix(std::hash<float>{}(attribute.real), static_cast<std::size_t>(attribute.integer));
    for (const std::int64_t integer : attribute.integers) part = mix(part, static_cast<std::size_t>(integer));
    hash += part;
  }
  return hash;
}

class Merger {
 public:
  explicit Merger(BasicRewriter& rw) : rw_(rw) {}

  void merge_initializers(Graph graph) {
    for (const Value stored : graph.initializers()) merge_constant(stored);
  }

  void merge_constant(Value value) {
    const Tensor* tensor = value.tensor();
    if (tensor == nullptr || value.use_count() == 0) return;
    const auto [first, is_new] = constants_.emplace(hash(*tensor), value);
    if (is_new) return;
    const bool equal = identical(*first->second.tensor(), *tensor);
    if (!equal || !rw_.try_replace(value, first->second, "equal-constants")) first->second = value;
  }

  void merge_node(Node node) {
    const auto [first, is_new] = nodes_.emplace(computation_hash(node), node);
    // The earlier one may be out of scope, in another branch; then later ones can still merge with this one.
    if (!is_new && !rw_.merge(node, first->second)) first->second = node;
  }

 private:
  BasicRewriter& rw_;
  std::unordered_map<std::size_t, Value> constants_;
  std::unordered_map<std::size_t, Node> nodes_;
};

}  // namespace dimguard::detail::duplicates

namespace dimguard::passes {

DIMGUARD_INLINE void MergeDuplicates::operator()(Rewriter<needs>& rw) const {
  detail::duplicates::Merger merger(rw);
  merger.merge_initializers(rw.graph());
  for (const Node node : rw.nodes()) {
    for (const Graph graph : node.subgraphs()) merger.merge_initializers(graph);
    if (node.op() != op::Constant) {
      merger.merge_node(node);
    } else if (node.output()) {
      merger.merge_constant(node.output());
    }
  }
}

}  // namespace dimguard::passes
