#pragma once

#include <algorithm>
#include <limits>

#include "dimguard/ir/impl/block_pool.hpp"
#include "dimguard/ir/impl/model.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard::detail {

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
  expect_room_for(1);
  NodeData& node = arena_->nodes.add();
  node.id = static_cast<std::uint32_t>(node_ids() - 1);
  return node;
}

DIMGUARD_INLINE NodeData& Model::new_node(Op op) {
  NodeData& node = new_node();
  node.op = op;
  node.opset = opset();
  return node;
}

DIMGUARD_INLINE void Model::expect_room_for(std::size_t nodes) const {
  if (node_ids() + nodes > limits::nodes) throw LimitError(concat("the model has more than ", limits::nodes, " nodes"));
}

DIMGUARD_INLINE void Model::reserve(std::size_t nodes) {
  expect_room_for(nodes);
  // A new block abandons the rest of the last one, which only a large graph makes up for.
  if (nodes < 8 * std::max(arena_->nodes.room(), arena_->values.room())) return;
  arena_->nodes.reserve(nodes);
  arena_->values.reserve(nodes);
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

DIMGUARD_INLINE std::string qualified_op_type(const NodeData& node) {
  return concat(node.domain(), node.domain().empty() ? "" : ".", node.op_type());
}

DIMGUARD_INLINE std::string label(const NodeData& node) {
  if (node.graph != nullptr && node.graph->result == &node) return concat("the outputs of ", quote(node.graph->name));
  std::string kind = printable(qualified_op_type(node));
  if (!node.name.empty()) return concat(kind, ' ', quote(node.name));
  for (const ValueData* output : node.outputs) {
    if (output != nullptr && !output->name.empty()) return concat(kind, " -> ", quote(output->name));
  }
  return kind;
}

}  // namespace dimguard::detail
