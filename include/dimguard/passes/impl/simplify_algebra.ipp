#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "dimguard/passes/impl/runtime_fusions.hpp"
#include "dimguard/passes/simplify_algebra.hpp"

namespace dimguard::passes {
namespace detail {

/// Which values reach a node that tells -0 from 0. `x + 0` turns the one into the other, and `1 / (x + 0)` shows it.
class SignsOfZero {
 public:
  explicit SignsOfZero(BasicRewriter& rw) : rw_(rw) {}

  bool matter_in(Value value) {
    if (!analysed_) analyse();
    return !harmless_.contains(value.id());
  }

 private:
  static bool shows_sign(Node node, std::size_t input) {
    const Op op = node.op();
    if (op == op::Pow) return input == 0 && !is_positive(node.input(1));
    if (op == op::Cast || op == op::CastLike) return !is_inferred(node) || !is_ordinary(node.output().element_type());
    return (op == op::Div && input == 1) || op == op::Reciprocal || op == op::BitCast || op == op::Other ||
           node.is(Trait::Loop);
  }

  static bool hides_sign(Node node) {
    const Op op = node.op();
    if (op == op::Add) return is_positive(node.input(0)) || is_positive(node.input(1));
    return op == op::Abs || op == op::Cos || op == op::Exp || op == op::Sigmoid || op == op::Softmax ||
           op == op::LogSoftmax || op == op::Shape;
  }

  static bool is_positive(Value value) {
    const Tensor* tensor = value.tensor();
    return tensor != nullptr && tensor->count() == 1 && is_ordinary(tensor->type()) && tensor->double_at(0) > 0;
  }

  void analyse() {
    analysed_ = true;
    const NodeRange all = rw_.nodes();
    const std::vector<Node> nodes(all.begin(), all.end());
    boost::unordered_flat_set<std::size_t> shown;
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      bool passes_on = false;
      for (const Value output : node->outputs()) {
        if (!output || is_integer(output.element_type()) || output.element_type() == ElementType::Bool) continue;
        if (shown.contains(output.id()) || (output.is_output() && (node->graph().owner() || has_subgraphs_))) {
          passes_on = !hides_sign(*node);
        } else {
          harmless_.insert(output.id());
        }
      }
      for (std::size_t i = 0; i < node->input_count(); ++i) {
        if (node->input(i) && (passes_on || shows_sign(*node, i))) shown.insert(node->input(i).id());
      }
      has_subgraphs_ = has_subgraphs_ || node->graph().owner();
    }
  }

  BasicRewriter& rw_;
  bool analysed_ = false;
  bool has_subgraphs_ = false;  // then an output may be that of a branch, and go on from there
  boost::unordered_flat_set<std::size_t> harmless_;
};

/// Whether the Clip has constant bounds, neither of which is negative.
inline bool clips_to_non_negative(Node node) {
  if (node.opset() < 11) return node.float_attribute("min", -1) >= 0 && node.float_attribute("max", 0) >= 0;
  const auto is_non_negative = [](Value bound) {
    return bound && bound.tensor() != nullptr && bound.tensor()->count() == 1 && bound.tensor()->double_at(0) >= 0;
  };
  return is_non_negative(node.input(1)) && (!node.input(2) || is_non_negative(node.input(2)));
}

/// (x + a) + b is x + (a + b), and so for products: exact for integers, which wrap, but not for floats.
inline Result combined_integers(BasicRewriter& rw, Node node, Value first, Value second) {
  if (!is_integer(first.element_type()) || !is_single(first) || !is_single(second))
    return decline("the constants are no single integers");
  const auto a = static_cast<std::uint64_t>(first.tensor()->integer_at(0));
  const auto b = static_cast<std::uint64_t>(second.tensor()->integer_at(0));
  const auto both = static_cast<std::int64_t>(node.op() == op::Add ? a + b : a * b);
  const Ints sizes(std::max(first.shape().rank(), second.shape().rank()), 1);
  return rw.literal(Tensor::from_integers(first.element_type(), sizes, {&both, 1}));
}

inline Rules<Needs<>> algebra_rules(SignsOfZero& signs, const FusedAttention& attention) {
  const auto keeps_its_shape = shape(x) == shape(matched);
  const auto neutral = [&](const auto& pattern) {
    return rule("neutral-operand", pattern)
        .unless(FusedAttention::reason, std::cref(attention), matched)
        .unless(
            "ONNX Runtime fuses this norm only with it",
            [](Node node, Value number) { return number.shape().rank() > 0 && ends_norm(node); }, matched, y)
        .when(keeps_its_shape);
  };
  const auto twice = [](std::string_view name, Trait trait) {
    return rule(name, having(trait)(having(trait)(x).as(inner)))
        .when("both are the same", is_same_operator, inner, matched);
  };
  const auto negated = [](const auto& comparison) {  // a float may be NaN
    return rule("negated-comparison", Not(comparison.exclusive()))
        .when(element_type(x) == ElementType::Int32 || element_type(x) == ElementType::Int64);
  };
  constexpr const char* non_negative = "the Clip's bounds are constants, and not negative";
  // For other divisors than a root, the reciprocal alone can overflow.
  const auto root = Sqrt(anything).as(y);
  return rule_set(
      neutral(one_of(Add, Sub, Or, Xor)(x, filled_with(0).as(y)))
          .unless(
              "a later node tells -0 from 0",
              [&](Value sum) { return is_floating(sum.element_type()) && signs.matter_in(sum); }, matched)
          .to(x),
      neutral(one_of(Mul, Div, And, Pow)(x, filled_with(1).as(y))).to(x),
      rule("same-operands", having(Trait::Idempotent)(x, x))
          .when(
              "it broadcasts", [](Node node) { return node.is(Trait::Broadcasting); }, matched)
          .to(x),
      twice("involution", Trait::Involution).to(x), twice("idempotent", Trait::Idempotent).to(inner),
      rule("relu-clip", Relu(Clip(etc).as(inner))).when(non_negative, clips_to_non_negative, inner).to(inner),
      rule("relu-clip", Clip(Relu(x), others))
          .when(non_negative, clips_to_non_negative, matched)
          .to(like(matched)(x, others)),
      rule("decided-choice",
           either(Where(anything, x, x), Where(filled_with(1), x, anything), Where(filled_with(0), anything, x)))
          .when(keeps_its_shape)
          .to(x),
      rule("negated-choice", Where(Not(z).exclusive(), x, y)).to(Where(z, y, x)),
      negated(Less(x, y)).to(GreaterOrEqual(x, y)), negated(GreaterOrEqual(x, y)).to(Less(x, y)),
      negated(Greater(x, y)).to(LessOrEqual(x, y)), negated(LessOrEqual(x, y)).to(Greater(x, y)),
      rule("negated-operand", x + Neg(y).exclusive()).to(x - y),
      rule("negated-operand", x - Neg(y).exclusive()).to(x + y),
      rule("reciprocal-root", x * either(Reciprocal(root).exclusive(), Div(filled_with(1), root).exclusive()))
          .unless("with a Div, ONNX Runtime would fuse this layer norm into a less stable kernel", is_centered, x)
          .to(x / y),
      rule("integer-constants", either((x + c).exclusive() + k, (x * c).exclusive() * k))
          .to(like(matched)(x, computed(combined_integers, matched, c, k))));
}

}  // namespace detail

DIMGUARD_INLINE void SimplifyAlgebra::operator()(Rewriter<needs>& rw) const {
  detail::SignsOfZero signs(rw);
  const detail::FusedAttention attention(rw);
  detail::algebra_rules(signs, attention)(rw);
}

}  // namespace dimguard::passes
