// Read-only handles to a program's graphs, nodes and values. They are one pointer each, compare by identity, and stay
// valid while the program lives, even after the rewriter has removed what they name.
#pragma once

#include <compare>
#include <optional>
#include <string_view>

#include "dimguard/ir/impl/model.hpp"
#include "dimguard/ir/maybe_integers.hpp"

namespace dimguard {

class Value;
class Node;
class Graph;

namespace detail {
// Not hidden friends: argument-dependent lookup would hand the mutable storage to every pass.
inline ValueData* data_of(Value value);
inline NodeData* data_of(Node node);
inline GraphData* data_of(Graph graph);
}  // namespace detail

/// An input, an initializer or a node's output.
class Value {
 public:
  /// No value: an omitted optional input or output. Every question but the test throws `UsageError`.
  Value() = default;
  /// For the library's own use.
  explicit Value(detail::ValueData* data) : data_(data) {}
  /// Whether there is a value.
  explicit operator bool() const { return data_ != nullptr; }
  /// Whether both are the same value, not whether their contents are equal.
  friend bool operator==(Value, Value) = default;
  /// By `id`, which is the same in every run, after no value.
  friend std::strong_ordering operator<=>(Value a, Value b) { return (a ? a.id() + 1 : 0) <=> (b ? b.id() + 1 : 0); }

  /// Its name in the file.
  const std::string& name() const { return data().name; }
  /// All that is known of it.
  const Type& type() const { return data().type; }
  /// Of the tensor, or of a sequence's items.
  ElementType element_type() const { return type().element; }
  /// Its sizes, as formulas.
  const Shape& shape() const { return type().shape; }

  /// The tensor of an initializer that can't be overridden, or of a Constant node, if its data is there; else null.
  DIMGUARD_INLINE const Tensor* tensor() const;
  /// The contents of a small integer or boolean tensor as formulas, in row-major order; null if they are not known.
  const Dims* elements() const {
    const detail::Elements* known = data().elements.get();
    return known == nullptr || is_floating(element_type()) ? nullptr : &known->values;
  }
  /// The contents of an integer or boolean tensor, if all are known numbers.
  DIMGUARD_INLINE MaybeIntegers constant_integers() const;
  /// The same as an optional. Prefer `constant_integers`: two of these that are unknown compare equal.
  std::optional<Ints> integers() const {
    const MaybeIntegers known = constant_integers();
    return known ? std::optional(*known) : std::nullopt;
  }

  /// The node that computes it; no node for an input or initializer.
  inline Node producer() const;
  /// Its place among its producer's outputs.
  std::size_t output_index() const { return data().index; }
  /// The nodes that read it, those in subgraphs included, once for each reading.
  DIMGUARD_INLINE std::vector<Node> users() const;
  /// How often it is read, by nodes or as a graph's output.
  std::size_t use_count() const { return data().uses.size(); }
  /// Whether it is an input of the main graph or of a subgraph.
  bool is_input() const { return data().is_input; }
  /// Whether it is an output of the main graph or of a subgraph.
  bool is_output() const { return data().output_uses > 0; }
  /// Whether a part of the model that is kept as it is relies on it, so that it can't be replaced or removed.
  bool is_pinned() const { return data().is_pinned; }
  /// A small number that no other value of the program has: a key for tables.
  std::size_t id() const { return data().id; }

 private:
  friend detail::ValueData* detail::data_of(Value value);
  const detail::ValueData& data() const {
    if (data_ == nullptr) throw_absent();
    return *data_;
  }
  [[noreturn]] static DIMGUARD_INLINE void throw_absent();
  detail::ValueData* data_ = nullptr;
};

/// A list of values.
using Values = std::vector<Value>;

/// One use of an operator.
class Node {
 public:
  /// No node. Its `op()` is `op::Other` and it has no traits; every other question throws `UsageError`.
  Node() = default;
  /// For the library's own use.
  explicit Node(detail::NodeData* data) : data_(data) {}
  /// Whether there is a node.
  explicit operator bool() const { return data_ != nullptr; }
  /// Whether both are the same node.
  friend bool operator==(Node, Node) = default;
  /// By `id`, which is the same in every run, after no node. It does not tell which node runs first.
  friend std::strong_ordering operator<=>(Node a, Node b) { return (a ? a.id() + 1 : 0) <=> (b ? b.id() + 1 : 0); }

  /// `op::Other` for an operator that the library does not know, and for no node.
  Op op() const { return data_ == nullptr ? op::Other : data_->op; }
  /// The operator's name, as in "MatMul".
  DIMGUARD_INLINE const std::string& op_type() const;
  /// Empty for the default domain.
  DIMGUARD_INLINE const std::string& domain() const;
  /// Those of its operator, at its version. Its subgraphs are not looked at: see `is_deterministic`.
  DIMGUARD_INLINE Trait traits() const;
  /// Whether it has any of these traits.
  bool is(Trait wanted) const { return has_trait(traits(), wanted); }
  /// The version of its domain that is in force.
  int opset() const { return data().opset; }
  /// Its name in the file, which may be empty.
  const std::string& name() const { return data().name; }
  /// How messages name it.
  std::string label() const { return detail::label(data()); }
  /// The line of the front end that made it, or the node that it replaced.
  SourceLocation source() const { return data().source ? *data().source : SourceLocation{}; }
  /// Whether it calls one of the model's own functions.
  bool calls_function() const { return data().function != nullptr; }
  /// A small number that no other node of the program has: a key for tables.
  std::size_t id() const { return data().id; }

  /// The number of inputs, omitted ones included.
  std::size_t input_count() const { return data().inputs.size(); }
  /// No value if the input is omitted or past the end.
  Value input(std::size_t index) const { return Value(index < input_count() ? data_->inputs[index].value : nullptr); }
  /// All inputs; one that is omitted is no value.
  DIMGUARD_INLINE Values inputs() const;
  /// The number of outputs, omitted ones included.
  std::size_t output_count() const { return data().outputs.size(); }
  /// No value if the output is omitted or past the end.
  Value output(std::size_t index = 0) const { return Value(index < output_count() ? data_->outputs[index] : nullptr); }
  /// All outputs; one that is omitted is no value.
  DIMGUARD_INLINE Values outputs() const;

  /// The attributes that it states; defaults are not among them.
  const Attributes& attributes() const { return data().attributes; }
  /// Null if it is absent.
  DIMGUARD_INLINE const Attribute* attribute(std::string_view name) const;
  /// @{
  /// The typed accessors throw `ModelError` if the attribute has another type, or is absent and has no fallback.
  DIMGUARD_INLINE std::int64_t int_attribute(std::string_view name, std::optional<std::int64_t> fallback = {}) const;
  DIMGUARD_INLINE float float_attribute(std::string_view name, std::optional<float> fallback = {}) const;
  DIMGUARD_INLINE std::string_view string_attribute(std::string_view name,
                                                    std::optional<std::string_view> fallback = {}) const;
  /// @}
  /// The subgraph in this attribute.
  DIMGUARD_INLINE Graph graph_attribute(std::string_view name) const;
  /// @{
  /// These give null if the attribute is absent.
  DIMGUARD_INLINE const Ints* ints_attribute(std::string_view name) const;
  DIMGUARD_INLINE const std::vector<float>* floats_attribute(std::string_view name) const;
  DIMGUARD_INLINE const std::vector<std::string>* strings_attribute(std::string_view name) const;
  DIMGUARD_INLINE const Tensor* tensor_attribute(std::string_view name) const;
  /// @}
  /// The graphs in its attributes, such as the branches of an If.
  inline std::vector<Graph> subgraphs() const;

  /// Whether it is in a graph: it has not been removed, and is not merely proposed.
  bool attached() const { return data().graph != nullptr; }
  /// The graph that it is in. Throws `UsageError` if it is not attached.
  DIMGUARD_INLINE Graph graph() const;

 private:
  DIMGUARD_INLINE std::vector<Graph> listed_subgraphs() const;
  friend detail::NodeData* detail::data_of(Node node);
  const detail::NodeData& data() const {
    if (data_ == nullptr) throw_absent();
    return *data_;
  }
  [[noreturn]] static DIMGUARD_INLINE void throw_absent();
  detail::NodeData* data_ = nullptr;
};

/// The main graph, a branch or a loop body.
class Graph {
 public:
  /// For the library's own use.
  explicit Graph(detail::GraphData& data) : data_(&data) {}
  /// Whether both are the same graph.
  friend bool operator==(Graph, Graph) = default;

  /// Its name in the file.
  const std::string& name() const { return data_->name; }
  /// Its inputs, in order.
  DIMGUARD_INLINE Values inputs() const;
  /// Its outputs, in order.
  DIMGUARD_INLINE Values outputs() const;
  /// The weights that it stores.
  DIMGUARD_INLINE Values initializers() const;
  /// Its own nodes, in topological order.
  DIMGUARD_INLINE std::vector<Node> nodes() const;
  /// The node whose attribute it is; no node for the main graph.
  Node owner() const { return Node(data_->owner); }

 private:
  friend detail::GraphData* detail::data_of(Graph graph);
  detail::GraphData* data_;
};

inline detail::ValueData* detail::data_of(Value value) { return value.data_; }
inline detail::NodeData* detail::data_of(Node node) { return node.data_; }
inline detail::GraphData* detail::data_of(Graph graph) { return graph.data_; }

inline Node Value::producer() const { return Node(data().producer); }
inline std::vector<Graph> Node::subgraphs() const {
  return data().has_subgraphs ? listed_subgraphs() : std::vector<Graph>();
}

/// Its name and type, as in `x: float[batch, 8]`.
inline std::string to_string(Value value) { return value ? value.name() + ": " + to_string(value.type()) : "no value"; }
/// Its label.
inline std::string to_string(Node node) { return node ? node.label() : "no node"; }
template <>
inline constexpr bool detail::is_printable<Value> = true;
template <>
inline constexpr bool detail::is_printable<Node> = true;

/// Whether equal inputs give equal outputs, with no other effect. False for random and training-mode operators, for
/// operators without traits, and for whatever holds one of these.
DIMGUARD_INLINE bool is_deterministic(Node node);
/// Whether it may be dropped when its outputs are unused. False for operators without traits.
DIMGUARD_INLINE bool is_removable(Node node);

}  // namespace dimguard

/// Values are keys of the unordered containers.
template <>
struct std::hash<dimguard::Value> {
  /// The same in every run.
  std::size_t operator()(dimguard::Value value) const { return value ? value.id() + 1 : 0; }
};
/// Nodes are keys of the unordered containers.
template <>
struct std::hash<dimguard::Node> {
  /// The same in every run.
  std::size_t operator()(dimguard::Node node) const { return node ? node.id() + 1 : 0; }
};

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/ir/impl/effects.ipp"
#include "dimguard/ir/impl/graph.ipp"
#endif
