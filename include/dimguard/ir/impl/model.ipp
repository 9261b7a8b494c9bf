#pragma once

#include <limits>

#include "dimguard/ir/model.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/support/text.hpp"

namespace dimguard::detail {

/// Objects at stable addresses, in blocks that double up to a cap: a small model stays small.
template <class T>
class BlockPool {
 public:
  T& add() {
    if (blocks_.empty() || blocks_.back().size() == blocks_.back().capacity()) {
      blocks_.emplace_back().reserve(size_ < 8 ? 8 : size_ < 1024 ? size_ : 1024);
    }
    ++size_;
    return blocks_.back().emplace_back();
  }
  std::size_t size() const { return size_; }

 private:
  std::vector<std::vector<T>> blocks_;
  std::size_t size_ = 0;
};

struct Model::Arena {
  BlockPool<NodeData> nodes;
  BlockPool<ValueData> values;
  BlockPool<GraphData> graphs;
};

DIMGUARD_INLINE Model::Model() : arena_(std::make_unique<Arena>()) { main = &new_graph(); }
DIMGUARD_INLINE Model::Model(Model&&) noexcept = default;
DIMGUARD_INLINE Model& Model::operator=(Model&&) noexcept = default;
DIMGUARD_INLINE Model::~Model() = default;

DIMGUARD_INLINE GraphData& Model::new_graph() {
  GraphData& graph = arena_->graphs.add();
  graph.result = &new_node();
  graph.result->graph = &graph;
  graph.result->position = std::numeric_limits<std::uint64_t>::max();
  return graph;
}

DIMGUARD_INLINE ValueData& Model::new_value(std::string name) {
  ValueData& value = arena_->values.add();
  value.id = static_cast<std::uint32_t>(value_ids() - 1);
  value.name = std::move(name);
  return value;
}

DIMGUARD_INLINE NodeData& Model::new_node() {
  if (node_ids() >= limits::nodes) throw LimitError(concat("the model has more than ", limits::nodes, " nodes"));
  NodeData& node = arena_->nodes.add();
  node.id = static_cast<std::uint32_t>(node_ids() - 1);
  return node;
}

DIMGUARD_INLINE NodeData& Model::new_node(Op op) {
  NodeData& node = new_node();
  node.op = op;
  node.op_type = op_infos[op].name;
  node.opset = opset();
  return node;
}

DIMGUARD_INLINE std::size_t Model::node_ids() const { return arena_->nodes.size(); }
DIMGUARD_INLINE std::size_t Model::value_ids() const { return arena_->values.size(); }
DIMGUARD_INLINE int Model::opset(std::string_view domain) const { return find_opset(opsets, domain); }

DIMGUARD_INLINE int find_opset(const std::vector<OpsetImport>& opsets, std::string_view domain) {
  for (const OpsetImport& imported : opsets) {
    if (imported.domain == domain) return imported.version;
  }
  return 0;
}

DIMGUARD_INLINE std::string label(const NodeData& node) {
  if (node.graph != nullptr && node.graph->result == &node) return concat("the outputs of ", quote(node.graph->name));
  std::string kind = printable(node.domain.empty() ? node.op_type : concat(node.domain, '.', node.op_type));
  if (!node.name.empty()) return concat(kind, ' ', quote(node.name));
  for (const ValueData* output : node.outputs) {
    if (output != nullptr && !output->name.empty()) return concat(kind, " -> ", quote(output->name));
  }
  return kind;
}

}  // namespace dimguard::detail
