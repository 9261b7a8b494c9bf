#pragma once

#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <tuple>

#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/passes/merge_duplicates.hpp"

namespace dimguard::passes {
namespace detail {

inline bool is_commutative_pair(Node node) { return node.input_count() == 2 && node.is(Trait::Commutative); }

/// A reshaping node is told by its input and its shape, however that is spelled.
inline bool is_known_view(Node node) { return node.is(Trait::View) && node.output() && node.output().shape().ranked(); }

inline std::size_t attribute_hash(Node node, const Attribute& attribute) {
  std::size_t hash = boost::hash_value(std::tie(attribute.name, attribute.integer, attribute.real, attribute.integers));
  if (attribute.kind == Attribute::Kind::Tensor)
    boost::hash_combine(hash, hash_of(*node.tensor_attribute(attribute.name)));
  if (attribute.kind == Attribute::Kind::String) boost::hash_combine(hash, node.string_attribute(attribute.name));
  return hash;
}

/// Equal for equal computations. The order of attributes, and of commutative operands, does not matter.
inline std::size_t computation_hash(Node node) {
  if (is_known_view(node)) return hash_of_sizes(node.output().shape().dims(), node.input(0).id());
  const auto operand = [&](std::size_t i) { return node.input(i) ? node.input(i).id() + 1 : 0; };
  std::size_t hash = node.op() == op::Other ? boost::hash_value(node.op_type()) : std::size_t{node.op()};
  boost::hash_combine(hash, node.output_count());
  if (is_commutative_pair(node)) {
    boost::hash_combine(hash, std::minmax({operand(0), operand(1)}));
    return hash;
  }
  for (std::size_t i = 0; i < node.input_count(); ++i) boost::hash_combine(hash, operand(i));
  for (const Attribute& attribute : node.attributes()) hash += attribute_hash(node, attribute);
  return hash;
}

class Merger {
 public:
  explicit Merger(BasicRewriter& rw) : rw_(rw), nodes_(static_cast<std::size_t>(std::ranges::distance(rw.nodes()))) {}

  void merge_initializers(Graph graph) {
    for (const Value stored : graph.initializers()) merge_constant(stored);
  }

  void merge_constant(Value value) {
    const Tensor* tensor = value.tensor();
    if (tensor == nullptr || value.use_count() == 0) return;
    const auto [first, is_new] = constants_.emplace(hash_of(*tensor), value);
    if (is_new) return;
    const bool equal = identical(*first->second.tensor(), *tensor);
    if (!equal || !rw_.try_replace(value, first->second, "equal-constants")) first->second = value;
  }

  void merge_node(Node node) {
    if (node.op() == op::Identity) return;  // one that is left gives an output its name
    const auto [first, is_new] = nodes_.emplace(computation_hash(node), node);
    // The earlier one may be out of scope, in another branch; then later ones can still merge with this one.
    if (!is_new && !merge(node, first->second)) first->second = node;
  }

 private:
  bool merge(Node node, Node earlier) {
    if (rw_.merge(node, earlier)) return true;
    if (!earlier.attached() || !node.output() || !earlier.output()) return false;
    if (is_known_view(node) && is_known_view(earlier) && node.input(0) == earlier.input(0)) {
      return rw_.try_replace(node.output(), earlier.output(), "equal-views");
    }
    const bool is_swapped = is_commutative_pair(node) && is_commutative_pair(earlier) && node.output_count() == 1 &&
                            is_same_operator(node, earlier) && node.input(0) == earlier.input(1) &&
                            node.input(1) == earlier.input(0);
    return is_swapped && rw_.try_replace(node.output(), earlier.output(), "swapped-operands");
  }

  BasicRewriter& rw_;
  boost::unordered_flat_map<std::size_t, Value> constants_;
  boost::unordered_flat_map<std::size_t, Node> nodes_;
};

}  // namespace detail

DIMGUARD_INLINE void MergeDuplicates::operator()(Rewriter<needs>& rw) const {
  detail::Merger merger(rw);
  merger.merge_initializers(rw.graph());
  for (const Node node : rw.nodes()) {
    if (node.op() != op::Constant) {
      for (const Graph graph : node.subgraphs()) merger.merge_initializers(graph);
      merger.merge_node(node);
    } else if (node.output()) {
      merger.merge_constant(node.output());
    }
  }
}

}  // namespace dimguard::passes
