// Shape rules: what one sees, and the set of them that a program uses.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "dimguard/ir/impl/by_operator.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard {

class ShapeContext;

namespace detail {
struct RuleFrame;
inline RuleFrame& frame_of(const ShapeContext& context);
}  // namespace detail

/// One node, as its rule sees it. The inputs' types and elements are simplified by all that is known so far. An
/// output that the rule does not set is unknown, so a rule may return wherever it lacks something.
class ShapeContext {
 public:
  /// Inference makes one for each node.
  explicit ShapeContext(detail::RuleFrame& frame, Node node) : frame_(&frame), node_(node) {}

  /// For attributes, the opset and optional inputs.
  Node node() const { return node_; }
  /// An input that must be there; fails if it is not.
  DIMGUARD_INLINE Value input(std::size_t index) const;
  /// The shape of an input that must be there.
  const Shape& shape(std::size_t index) const { return input(index).shape(); }
  /// The element type of an input that must be there.
  ElementType element_type(std::size_t index) const { return input(index).element_type(); }
  /// The elements of a small integer input of static shape; else null. Unknown ones get symbols of any sign, which all
  /// readers of that value share.
  DIMGUARD_INLINE const Dims* elements_or_symbols(std::size_t index);

  /// Sets an output, unless the node omits it.
  DIMGUARD_INLINE void set_output(std::size_t index, Type type);
  /// States that the output is a tensor of this element type and shape.
  void set_output(std::size_t index, ElementType element, Shape shape) {
    set_output(index, Type::tensor(element, std::move(shape)));
  }
  /// Gives the contents of an output that has been set. Ignored unless its shape is static, small and fits them.
  DIMGUARD_INLINE void set_elements(std::size_t index, Dims elements);

  /// States what must hold for the operator to run. From the original graph it is learned; for a node that a pass
  /// proposes it has to be proven already. Fails if it can't hold.
  DIMGUARD_INLINE void require(Cond cond);
  /// Requires two sizes to be equal, and gives the plainer one.
  DIMGUARD_INLINE Dim unify(Dim a, Dim b);
  /// Whether the facts known here make the condition true, false, or neither.
  DIMGUARD_INLINE Truth decide(Cond cond) const;
  /// Whether it holds at every size. False only says that there is no proof.
  bool proven(Cond cond) const { return decide(cond) == Truth::True; }
  /// The plainest formula equal to `dim`. Outputs are simplified anyway.
  DIMGUARD_INLINE Dim simplify(Dim dim) const;

  /// A new size that the inputs' contents decide, within inclusive bounds.
  DIMGUARD_INLINE Dim data_dependent_size(Dim least = 0, std::optional<Dim> most = {});
  /// A new size about which nothing is known.
  DIMGUARD_INLINE Dim unknown_size();

  /// Throws `ModelError`: the node is invalid for the reason that the parts spell.
  template <class... Parts>
  [[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) const {
    throw_invalid(detail::concat(parts...));
  }

 private:
  friend detail::RuleFrame& detail::frame_of(const ShapeContext& context);
  [[noreturn]] DIMGUARD_INLINE void throw_invalid(const std::string& reason) const;
  detail::RuleFrame* frame_;
  Node node_;
};

inline detail::RuleFrame& detail::frame_of(const ShapeContext& context) { return *context.frame_; }

/// Sets the outputs of one operator, and states what it requires.
using ShapeRule = std::function<void(ShapeContext&)>;

/// Rules by operator. A program's own rules are tried before the built-in ones.
class ShapeRules {
 public:
  /// Adds or overrides the rule of a standard operator.
  DIMGUARD_INLINE ShapeRules& add(Op op, ShapeRule rule);
  /// Adds or overrides the rule of any operator, for the versions of its domain up to `newest`.
  DIMGUARD_INLINE ShapeRules& add(std::string domain, std::string op_type, ShapeRule rule, int newest = INT32_MAX);
  /// Null if there is no rule for the node.
  DIMGUARD_INLINE const ShapeRule* find(Node node) const;

 private:
  detail::ByOperator<ShapeRule> table_;
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/shape_rule.ipp"
#endif
