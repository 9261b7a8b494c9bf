#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "dimguard/passes/impl/peephole.hpp"
#include "dimguard/passes/impl/runtime_fusions.hpp"
#include "dimguard/passes/simplify_algebra.hpp"

namespace dimguard::detail::peephole {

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
           op == op::Loop || op == op::Scan || op == op::SequenceMap;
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
    std::vector<Node> nodes;
    for (const Node node : rw_.nodes()) nodes.push_back(node);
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

/// Replaces the node by `value` unless the node's other inputs widen it.
inline bool pass_through(BasicRewriter& rw, Node node, Value value, std::string_view rule) {
  return same_shape(rw, node, value.shape(), node.output().shape()) && rewrite_to(rw, node, value, rule);
}

inline bool drop_neutral_operand(BasicRewriter& rw, Node node, SignsOfZero& signs) {
  for (std::size_t i = 0; i < 2; ++i) {
    const std::optional<double> neutral = neutral_element(node.op(), i);
    if (!neutral || !is_filled_with(node.input(i), *neutral)) continue;
    if (node.input(i).shape().rank() > 0 && ends_layer_norm(node)) continue;
    if (*neutral == 0 && is_floating(node.output().element_type()) && signs.matter_in(node.output())) continue;
    if (pass_through(rw, node, node.input(1 - i), "neutral-operand")) return true;
  }
  return false;
}

inline bool drop_repetition(BasicRewriter& rw, Node node) {
  const Op op = node.op();
  if (op == op::And || op == op::Or || op == op::Min || op == op::Max) {
    return node.input_count() == 2 && node.input(0) == node.input(1) &&
           rewrite_to(rw, node, node.input(0), "same-operands");
  }
  const Node inner = node.input(0).producer();
  if (inner.op() != op) return false;
  if (op == op::Neg || op == op::Not || op == op::BitwiseNot) return rewrite_to(rw, node, inner.input(0), "involution");
  const bool is_idempotent =
      op == op::Abs || op == op::Ceil || op == op::Floor || op == op::Relu || op == op::Round || op == op::Sign;
  return is_idempotent && rewrite_to(rw, node, inner.output(), "idempotent");
}

/// Whether it is a Clip to constant bounds, neither of which is negative.
inline bool clips_to_non_negative(Node node) {
  if (node.op() != op::Clip) return false;
  if (node.opset() < 11) return node.float_attribute("min", -1) >= 0 && node.float_attribute("max", 0) >= 0;
  const auto is_non_negative = [](Value bound) {
    return bound && bound.tensor() != nullptr && bound.tensor()->count() == 1 && bound.tensor()->double_at(0) >= 0;
  };
  return is_non_negative(node.input(1)) && (!node.input(2) || is_non_negative(node.input(2)));
}

inline bool drop_relu_beside_clip(BasicRewriter& rw, Node node) {
  const Node inner = node.input(0).producer();
  if (node.op() == op::Relu) return clips_to_non_negative(inner) && rewrite_to(rw, node, inner.output(), "relu-clip");
  return inner.op() == op::Relu && clips_to_non_negative(node) &&
         rewrite_to(rw, node, with_input(rw, node, 0, inner.input(0)), "relu-clip");
}

inline bool simplify_choice(BasicRewriter& rw, Node node) {
  if (node.op() != op::Where) return false;
  const Value condition = node.input(0);
  const Value yes = node.input(1);
  const Value no = node.input(2);
  if (yes == no || is_filled_with(condition, 1)) return pass_through(rw, node, yes, "decided-choice");
  if (is_filled_with(condition, 0)) return pass_through(rw, node, no, "decided-choice");
  const Node negation = private_producer(condition, node);
  return negation.op() == op::Not &&
         rewrite_to(rw, node, rw.add(op::Where, {negation.input(0), no, yes}), "negated-choice");
}

/// Not(a < b) is a >= b, unless one of them can be NaN.
inline bool negate_comparison(BasicRewriter& rw, Node node) {
  if (node.op() != op::Not || !rw.has(op::LessOrEqual)) return false;
  const Node comparison = private_producer(node.input(0), node);
  constexpr std::pair<Op, Op> opposites[] = {{op::Less, op::GreaterOrEqual}, {op::Greater, op::LessOrEqual}};
  for (const auto& [strict, loose] : opposites) {
    if (comparison.op() != strict && comparison.op() != loose) continue;
    const ElementType type = comparison.input(0).element_type();
    if (type != ElementType::Int32 && type != ElementType::Int64) return false;
    return rewrite_to(rw, node, rw.add(comparison.op() == strict ? loose : strict, comparison.inputs()),
                      "negated-comparison");
  }
  return false;
}

/// x + -y is x - y, and x - -y is x + y.
inline bool absorb_negation(BasicRewriter& rw, Node node) {
  if (node.op() != op::Add && node.op() != op::Sub) return false;
  for (std::size_t i = node.op() == op::Add ? 0 : 1; i < 2; ++i) {
    const Node negation = private_producer(node.input(i), node);
    if (negation.op() != op::Neg) continue;
    const Value result = rw.add(node.op() == op::Add ? op::Sub : op::Add, {node.input(1 - i), negation.input(0)});
    return rewrite_to(rw, node, result, "negated-operand");
  }
  return false;
}

/// x * (1 / sqrt(y)) is x / sqrt(y) up to rounding. For other divisors the reciprocal alone can overflow. A layer norm
/// keeps its spelling: with a Div, ONNX Runtime would fuse it into a kernel that is less stable.
inline bool divide_by_root(BasicRewriter& rw, Node node) {
  if (node.op() != op::Mul) return false;
  for (std::size_t i = 0; i < 2; ++i) {
    const Node inverse = private_producer(node.input(i), node);
    const bool divides = inverse.op() == op::Div && is_filled_with(inverse.input(0), 1);
    if (!divides && inverse.op() != op::Reciprocal) continue;
    const Value root = inverse.input(divides ? 1 : 0);
    if (root.producer().op() != op::Sqrt || is_centered(node.input(1 - i))) continue;
    return rewrite_to(rw, node, rw.add(op::Div, {node.input(1 - i), root}), "reciprocal-root");
  }
  return false;
}

/// (x + a) + b is x + (a + b), and so for products: exact for integers, which wrap, but not for floats.
inline bool combine_integer_constants(BasicRewriter& rw, Node node) {
  const ElementType type = node.output().element_type();
  if ((node.op() != op::Add && node.op() != op::Mul) || !is_integer(type)) return false;
  const std::optional<std::size_t> at = lone_operand(node);
  const Node inner = at ? private_producer(node.input(*at), node) : Node();
  const std::optional<std::size_t> inner_at = inner.op() == node.op() ? lone_operand(inner) : std::nullopt;
  if (!at || !inner_at) return false;
  const Tensor& a = *inner.input(1 - *inner_at).tensor();
  const Tensor& b = *node.input(1 - *at).tensor();
  const auto x = static_cast<std::uint64_t>(a.integer_at(0));
  const auto y = static_cast<std::uint64_t>(b.integer_at(0));
  const auto both = static_cast<std::int64_t>(node.op() == op::Add ? x + y : x * y);
  const Value number = rw.literal(Tensor::from_integers(type, Ints(std::max(a.rank(), b.rank()), 1), {&both, 1}));
  return rewrite_to(rw, node, rw.add(node.op(), {inner.input(*inner_at), number}), "integer-constants");
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void SimplifyAlgebra::operator()(Rewriter<needs>& rw) const {
  namespace peephole = detail::peephole;
  peephole::SignsOfZero signs(rw);
  const peephole::FusedAttention attention(rw);
  peephole::run_rules(rw, rw.nodes(), [&](BasicRewriter& rewriter, Node node) {
    return peephole::is_elementwise(node) && !attention.contains(node) &&
           (peephole::drop_neutral_operand(rewriter, node, signs) || peephole::drop_repetition(rewriter, node) ||
            peephole::drop_relu_beside_clip(rewriter, node) || peephole::simplify_choice(rewriter, node) ||
            peephole::negate_comparison(rewriter, node) || peephole::absorb_negation(rewriter, node) ||
            peephole::divide_by_root(rewriter, node) || peephole::combine_integer_constants(rewriter, node));
  });
}

}  // namespace dimguard::passes
