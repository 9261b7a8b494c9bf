#pragma once

#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/passes/merge_duplicates.hpp"

namespace dimguard::passes {
namespace detail {

inline std::size_t mix(std::size_t hash, std::size_t part) {
  boost::hash_combine(hash, part);
  return hash;
}

inline bool is_commutative_pair(Node node) { return node.input_count() == 2 && node.is(Trait::Commutative); }

/// A reshaping node is told by its input and its shape, however that is spelled.
inline bool is_known_view(Node node) { return node.is(Trait::View) && node.output() && node.output().shape().ranked(); }

/// Equal for equal computations. The attributes' order does not matter.
inline std::size_t computation_hash(Node node) {
  if (is_known_view(node)) {
    std::size_t hash = mix(op::Reshape, node.input(0).id());
    for (const Dim size : node.output().shape()) hash = mix(hash, std::hash<Dim>{}(size));
    return hash;
  }
  std::size_t hash = mix(node.op() == op::Other ? std::hash<std::string>{}(node.op_type()) : std::size_t{node.op()},
                         node.output_count());
  if (is_commutative_pair(node) && node.input(0) && node.input(1)) {
    const std::size_t first = node.input(0).id();
    const std::size_t second = node.input(1).id();
    return mix(mix(hash, std::min(first, second)), std::max(first, second));
  }
  for (std::size_t i = 0; i < node.input_count(); ++i) hash = mix(hash, node.input(i) ? node.input(i).id() + 1 : 0);
  for (const Attribute& attribute : node.attributes()) {
    std::size_t part = mix(std::hash<std::string>{}(attribute.name), static_cast<std::size_t>(attribute.integer));
    if (attribute.kind == Attribute::Kind::Float) part = mix(part, std::hash<float>{}(attribute.real));
    if (attribute.kind == Attribute::Kind::Tensor) part = mix(part, hash_of(*node.tensor_attribute(attribute.name)));
    if (attribute.kind == Attribute::Kind::String) {
      part = mix(part, std::hash<std::string_view>{}(node.string_attribute(attribute.name)));
    }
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
    for (const Graph graph : node.subgraphs()) merger.merge_initializers(graph);
    if (node.op() != op::Constant) {
      merger.merge_node(node);
    } else if (node.output()) {
      merger.merge_constant(node.output());
    }
  }
}

}  // namespace dimguard::passes
