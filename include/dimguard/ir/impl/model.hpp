// The storage of a model: graphs, nodes and values. Users see it through the handles of `graph.hpp`.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dimguard/ir/attribute.hpp"
#include "dimguard/ir/impl/kept_fields.hpp"
#include "dimguard/ir/impl/short_list.hpp"
#include "dimguard/ir/op.hpp"
#include "dimguard/ir/type.hpp"
#include "dimguard/support/finding.hpp"

namespace dimguard::detail {

class Facts;
struct NodeData;
struct GraphData;
struct Function;

struct Use {
  NodeData* node;
  std::uint32_t input;
};

/// Here and in `NodeData`, what most passes read comes first, so that a visit takes few cache lines.
struct ValueData {
  NodeData* producer = nullptr;   ///< null for an input or initializer
  GraphData* graph = nullptr;     ///< where it is defined; null while it is outside every graph
  std::uint32_t id = 0;           ///< dense within the model, for side tables
  std::uint32_t index = 0;        ///< among its producer's outputs
  std::uint32_t output_uses = 0;  ///< how many of `uses` are a graph's outputs
  bool is_input = false;
  bool is_pinned = false;    ///< no pass may replace, rename or remove it: see `impl/pins.hpp`
  bool is_variable = false;  ///< training changes its initializer, which is therefore no constant

  // These three are set by inference.
  std::shared_ptr<const Tensor> constant;    ///< an initializer that is no input, or a Constant node's tensor
  std::shared_ptr<const Elements> elements;  ///< null if they are not followed
  Type type;

  ShortList<Use, 2> uses;  ///< by attached nodes, those of subgraphs and `GraphData::result` included; unordered
  ValueData* replaced_by = nullptr;  ///< the equal value that took over its uses

  std::string name;
  /// The stored tensor. For an input it is only a default. (Before IR 4, the reader makes it no input.)
  std::shared_ptr<const Tensor> initializer;
  DeclaredTypePtr declared;
  KeptFields extra;  ///< of its ValueInfoProto
};

struct Operand {
  ValueData* value = nullptr;  ///< null for an omitted optional input
  std::uint32_t use = 0;       ///< where `value->uses` lists it
};

/// How a file names an operator that `Op` does not.
struct OperatorName {
  std::string domain;  ///< "" for the default domain, also if it was spelled "ai.onnx"
  std::string op_type;
  std::string overload{};
  /// The node has an attribute or input that the operator of this name lacks, as far as we know it. That may change its
  /// meaning, so nothing built in applies to the node.
  bool is_unknown_variant = false;
  std::optional<Trait> traits{};  ///< those that the caller gave
};

/// A node is *attached* while it is in a graph. A detached one keeps its inputs but is not among their uses, so new
/// nodes can be built and checked before they change anything, and erased ones stay readable.
struct NodeData {
  Op op = op::Other;
  bool has_subgraphs = false;
  std::uint32_t id = 0;        ///< dense within the model, for side tables
  GraphData* graph = nullptr;  ///< null while detached
  NodeData* next = nullptr;
  ShortList<ValueData*, 1> outputs;  ///< null for an omitted optional output
  ShortList<Operand, 2> inputs;
  Attributes attributes;
  int opset = 0;                       ///< the version of its domain that is in force; 0 if that is not imported
  const Function* function = nullptr;  ///< the local function that it calls
  NodeData* previous = nullptr;
  std::uint64_t position = 0;  ///< increases along the graph's list

  std::shared_ptr<const OperatorName> operator_name;  ///< null if `op` says it all
  std::string name;
  KeptFields extra;
  std::shared_ptr<const SourceLocation> source;

  std::string_view op_type() const { return operator_name ? operator_name->op_type : op_infos[op].name; }
  std::string_view domain() const { return operator_name ? operator_name->domain : std::string_view(); }
  std::string_view overload() const { return operator_name ? operator_name->overload : std::string_view(); }
  bool is_unknown_variant() const { return operator_name && operator_name->is_unknown_variant; }
};

using Properties = std::vector<std::pair<std::string, std::string>>;

/// The nodes are a list in topological order, in which a node also follows all that its subgraphs capture.
struct GraphData {
  std::string name;
  NodeData* owner = nullptr;  ///< null for the main graph and for a function's body
  std::vector<ValueData*> inputs;
  /// Inputs with a default included. An entry whose `graph` is null has been dropped: skip it.
  std::vector<ValueData*> initializers;
  NodeData* first = nullptr;
  NodeData* last = nullptr;
  std::size_t node_count = 0;
  /// A pseudo-node after the last one and outside the list, whose inputs are the graph's outputs.
  NodeData* result = nullptr;
  /// What a subgraph declares about names that it does not define, as values that are in no graph.
  std::vector<ValueData*> outer_declarations;
  std::string extra;
  std::shared_ptr<Facts> facts;  ///< what holds whenever this graph runs; set by inference
};

struct OpsetImport {
  std::string domain;
  int version = 0;
};

struct Function {
  std::string domain;
  std::string name;
  std::string overload;
  std::vector<std::string> attribute_names;  ///< those without a default
  Attributes defaults;
  std::vector<OpsetImport> opsets;
  GraphData* body = nullptr;  ///< never inferred or rewritten in place: see `instantiate`
  std::string extra;
};

/// Owns everything in it. Addresses are stable, also when the model is moved, and nothing is freed before it dies.
struct Model {
  DIMGUARD_INLINE Model();
  DIMGUARD_INLINE Model(Model&&) noexcept;
  DIMGUARD_INLINE Model& operator=(Model&&) noexcept;
  DIMGUARD_INLINE ~Model();

  std::string path;  ///< the file that it came from, for messages
  std::int64_t ir_version = 10;
  std::vector<OpsetImport> opsets;
  Properties metadata;
  std::string extra;
  std::vector<std::unique_ptr<Function>> functions;
  GraphData* main = nullptr;  ///< never null

  DIMGUARD_INLINE GraphData& new_graph();
  DIMGUARD_INLINE ValueData& new_value(std::string name = {});
  /// A detached node without inputs or outputs. Throws `LimitError` past `limits::nodes`.
  DIMGUARD_INLINE NodeData& new_node();
  /// Likewise, of a standard operator at the model's opset.
  DIMGUARD_INLINE NodeData& new_node(Op op);

  /// Throws `LimitError` if so many more nodes would pass `limits::nodes`.
  DIMGUARD_INLINE void expect_room_for(std::size_t nodes) const;
  /// Makes room in one piece for so many more nodes, and as many values.
  DIMGUARD_INLINE void reserve(std::size_t nodes);

  /// Upper bounds of the ids.
  DIMGUARD_INLINE std::size_t node_ids() const;
  DIMGUARD_INLINE std::size_t value_ids() const;
  /// The imported version of a domain, or 0.
  DIMGUARD_INLINE int opset(std::string_view domain = {}) const;

 private:
  struct Arena;
  std::unique_ptr<Arena> arena_;
};

DIMGUARD_INLINE int find_opset(const std::vector<OpsetImport>& opsets, std::string_view domain);

/// As in `Relu` or `com.microsoft.Gelu`.
DIMGUARD_INLINE std::string qualified_op_type(const NodeData& node);

/// How messages name a node: `Reshape 'its name'`, or `Reshape -> 'its first output'` if it has no name.
DIMGUARD_INLINE std::string label(const NodeData& node);

inline GraphData* parent_of(const GraphData& graph) { return graph.owner == nullptr ? nullptr : graph.owner->graph; }

template <class Visit>
void for_each_subgraph(const NodeData& node, const Visit& visit) {
  if (!node.has_subgraphs) return;
  for (const Attribute& attribute : node.attributes) {
    if (!attribute.payload) continue;
    for (GraphData* graph : Subgraphs::of(*attribute.payload)) visit(*graph);
  }
}

/// Visits `graph`, then the graphs within it, outer ones first.
template <class Visit>
void for_each_graph(GraphData& graph, const Visit& visit) {
  visit(graph);
  for (NodeData* node = graph.first; node != nullptr; node = node->next) {
    for_each_subgraph(*node, [&](GraphData& inner) { for_each_graph(inner, visit); });
  }
}

/// Visits the nodes in order, each before those of its subgraphs. `visit` must not detach any.
template <class Visit>
void for_each_node(const GraphData& graph, const Visit& visit) {
  for (NodeData* node = graph.first; node != nullptr; node = node->next) {
    visit(*node);
    for_each_subgraph(*node, [&](const GraphData& inner) { for_each_node(inner, visit); });
  }
}

/// A Constant is data, so a model's node count leaves it out.
inline bool is_counted(const NodeData& node) { return node.op != op::Constant; }

inline std::size_t counted_nodes(const GraphData& graph) {
  std::size_t count = 0;
  for_each_node(graph, [&](const NodeData& node) { count += is_counted(node) ? 1 : 0; });
  return count;
}

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/ir/impl/model.ipp"
#endif
