// Making nodes, in the forms that the model's opset has. The rewriter and the builder are both emitters.
#pragma once

#include <span>

#include "dimguard/program/any_program.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard {

class BasicBuilder;

namespace detail {
class Appender;
}  // namespace detail

/// Asks about sizes and makes nodes, in ways that need no right and so are open to all code. Each new node is inferred
/// at once; one that is invalid throws.
class Emitter {
 public:
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;

  /// The version of the default domain.
  int opset() const;
  /// Whether the operator exists at that version.
  bool has(Op op) const { return detail::op_infos[op].first_opset <= opset() && opset() <= newest_opset; }

  /// Whether `cond` holds at all sizes, at none, or there is no proof.
  Truth decide(Cond cond) const;
  /// Whether `cond` holds at all sizes. False says nothing: it is not `proven(!cond)`.
  bool proven(Cond cond) const { return decide(cond) == Truth::True; }
  /// The plainest formula that is equal to `dim` at all sizes.
  Dim simplify(Dim dim) const;
  /// Bounds that hold at all sizes.
  Interval bounds(Dim dim) const;
  /// The number that `dim` is at all sizes, if there is one.
  MaybeConstant constant(Dim dim) const { return dimguard::constant(simplify(dim)); }

  /// A node of a standard operator with one output, which is returned.
  Value add(Op op, const Values& inputs, Attributes attributes = {}) {
    return add_node(op, inputs, std::move(attributes), 1).output();
  }
  /// A node of a standard operator with several outputs.
  Node add_node(Op op, const Values& inputs, Attributes attributes, std::size_t outputs);
  /// A node of any domain. When it enters the graph, the model imports the domain if it has not yet, at version 1.
  Node add_node(std::string_view domain, std::string_view op_type, const Values& inputs, Attributes attributes,
                std::size_t outputs);
  /// Chooses another version for a domain that the model does not import yet.
  void import_domain(std::string_view domain, int version);
  /// A node with the operator, attributes and outputs of `node` but other inputs. `changed` adds or replaces
  /// attributes.
  Node add_like(Node node, const Values& inputs, const Attributes& changed = {});

  /// A constant. Equal small ones are shared.
  Value literal(Tensor tensor);
  /// A constant int64 vector.
  Value integers(const Ints& elements);
  /// A constant of rank 0.
  Value scalar(ElementType type, double element);

  /// An int64 scalar that computes `dim` at run time. Each formula is computed once, and shared.
  Value size_value(Dim dim);
  /// An int64 vector that computes `dims` at run time.
  Value shape_value(std::span<const Dim> dims);
  /// Likewise: `shape_value({batch, 8})`.
  Value shape_value(std::initializer_list<Dim> dims) { return shape_value(std::span(dims.begin(), dims.size())); }
  /// A boolean scalar that computes `cond` at run time.
  Value cond_value(Cond cond);

  /// Reshape to exactly `target`, with a constant of numbers, 0 and -1 where that is right at every size.
  Value reshape(Value input, std::span<const Dim> target);
  /// Likewise: `reshape(x, {batch, 8})`.
  Value reshape(Value input, std::initializer_list<Dim> target) {
    return reshape(input, std::span(target.begin(), target.size()));
  }
  /// That constant, if there is one.
  std::optional<Ints> constant_reshape_target(const Shape& input, std::span<const Dim> target) const;
  /// @{
  /// These take their lists as attributes or as inputs, whichever the opset wants.
  Value squeeze(Value input, const Ints& axes);
  Value unsqueeze(Value input, const Ints& axes);
  Value slice(Value input, const Ints& starts, const Ints& ends, const Ints& axes, const Ints& steps = {});
  Values split(Value input, std::int64_t axis, const Ints& sizes);
  /// @}
  /// `op` is one of the Reduce operators; no axes means all.
  Value reduce(Op op, Value input, const Ints& axes, bool keep_dims);

 private:
  // Not protected: a class derived only to name a protected member could call it on any emitter.
  friend class BasicRewriter;
  friend class BasicBuilder;
  friend class detail::Appender;
  explicit Emitter(detail::ProgramState& state) : state_(&state) {}
  ~Emitter() = default;

  detail::ProgramState& state() const { return *state_; }
  /// Whether the node being placed only computes sizes. Such a node can't fail, so it may go to an outer graph.
  bool computing_sizes() const { return computing_sizes_; }

  /// The facts of the scope in which nodes are made.
  virtual detail::Facts& facts() const = 0;
  /// Takes a complete, detached node whose outputs have no names yet, and infers it.
  virtual void place(detail::NodeData& node) = 0;
  /// Takes an inferred initializer that has no name yet.
  virtual void place(detail::ValueData& literal) = 0;
  /// What to read instead of a value that was made or seen earlier; null if it is out of reach.
  virtual detail::ValueData* reachable(detail::ValueData& value) = 0;
  /// Throws the error that suits a node that can't be made.
  [[noreturn]] virtual void refuse(const std::string& reason) const = 0;

  class SizeComputer;
  Node finish(detail::NodeData& node, const Values& inputs, Attributes attributes, std::size_t outputs);
  Value add_with_list(Op op, Value input, const char* name, const Ints& list, int input_since,
                      Attributes attributes = {}, std::size_t outputs = 1);
  Value shared(const std::string& key);
  Value share(std::string key, Value value);

  detail::ProgramState* state_;
  bool computing_sizes_ = false;
};

}  // namespace dimguard
