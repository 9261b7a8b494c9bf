// The decompositions of elementwise operators and of Gemm. Each gives nothing for a form that it does not cover.
#pragma once

#include <numbers>

#include "dimguard/pass.hpp"
#include "dimguard/rewrite/helpers/constants.hpp"

namespace dimguard::passes::detail::decomposition {

/// Writes formulas over values of one element type.
class Arithmetic {
 public:
  Arithmetic(BasicRewriter& rw, ElementType type) : rw_(rw), type_(type) {}

  Value number(double value) const { return rw_.scalar(type_, value); }
  Value operator()(Op code, Value a) const { return rw_.add(code, {a}); }
  Value operator()(Op code, Value a, Value b) const { return rw_.add(code, {a, b}); }
  Value operator()(Op code, Value a, double b) const { return rw_.add(code, {a, number(b)}); }
  Value scaled(Value a, double factor) const { return factor == 1 ? a : (*this)(op::Mul, a, factor); }
  /// `negative` where `x` is below 0, else `x`.
  Value below_zero(Value x, Value negative) const {
    return rw_.add(op::Where, {(*this)(op::Less, x, 0.0), negative, x});
  }

 private:
  BasicRewriter& rw_;
  ElementType type_;
};

inline Value in_type(BasicRewriter& rw, Value value, ElementType type) {
  return value.element_type() == type ? value : rw.add(op::Cast, {value}, {{"to", type}});
}

/// The type to compute in: the intermediate results of a narrower one would overflow or lose too much.
inline ElementType working_type(Value value) {
  return value.element_type() == ElementType::Double ? ElementType::Double : ElementType::Float;
}

inline Value gelu(const Arithmetic& f, Node node, Value x) {
  Value bent;
  if (node.string_attribute("approximate", "none") == "tanh") {
    const Value cubic = f(op::Add, x, f.scaled(f(op::Mul, f(op::Mul, x, x), x), 0.044715));
    bent = f(op::Tanh, f.scaled(cubic, std::numbers::sqrt2 * std::numbers::inv_sqrtpi));
  } else {
    bent = f(op::Erf, f(op::Div, x, std::numbers::sqrt2));
  }
  const Value gate = f(op::Add, bent, 1.0);
  return f(op::Mul, f.scaled(x, 0.5), gate);
}

inline Value activation_of(BasicRewriter& rw, Node node, Value x) {
  const Arithmetic f(rw, x.element_type());
  const auto alpha = [&](float fallback) { return node.float_attribute("alpha", fallback); };
  const auto saturating = [&](Value exponent, double limit) {
    return f.below_zero(x, f.scaled(f(op::Sub, f(op::Exp, exponent), 1.0), limit));
  };
  switch (node.op()) {
    case op::Gelu:
      return gelu(f, node, x);
    case op::Mish:
      return f(op::Mul, x, f(op::Tanh, f(op::Softplus, x)));
    case op::SwiGLU:
      return f(op::Mul, f(op::Mul, x, f(op::Sigmoid, f.scaled(x, alpha(1)))),
               in_type(rw, node.input(1), x.element_type()));
    case op::Swish:
      return f(op::Mul, x, f(op::Sigmoid, f.scaled(x, alpha(1))));
    case op::Softplus: {  // in the form whose exponential can't overflow
      const Value tail = f(op::Log, f(op::Add, f(op::Exp, f(op::Neg, f(op::Abs, x))), 1.0));
      return f(op::Add, f(op::Relu, x), tail);
    }
    case op::Softsign:
      return f(op::Div, x, f(op::Add, f(op::Abs, x), 1.0));
    case op::HardSigmoid:
      return f(op::Min, f(op::Relu, f(op::Add, f.scaled(x, alpha(0.2F)), node.float_attribute("beta", 0.5F))), 1.0);
    case op::HardSwish:
      return f(op::Mul, x, rw.add(op::HardSigmoid, {x}, {{"alpha", 1.0 / 6}}));
    case op::LeakyRelu:
      return f.below_zero(x, f.scaled(x, alpha(0.01F)));
    case op::PRelu:
      return f.below_zero(x, f(op::Mul, x, in_type(rw, node.input(1), x.element_type())));
    case op::Elu:
      return saturating(x, alpha(1));
    case op::Celu:
      return saturating(f(op::Div, x, alpha(1)), alpha(1));
    case op::Selu:
      return f.scaled(saturating(x, alpha(1.6732632F)), node.float_attribute("gamma", 1.0507010F));
    case op::ThresholdedRelu:
      return rw.add(op::Where, {f(op::Greater, x, alpha(1)), x, f.number(0)});
    default:
      return f(op::Div, f.number(1), x);
  }
}

inline Values activation(BasicRewriter& rw, Node node) {
  if (!rw.has(op::Where)) return {};
  const Value x = node.input(0);
  return {in_type(rw, activation_of(rw, node, in_type(rw, x, working_type(x))), x.element_type())};
}

inline Values clip(BasicRewriter& rw, Node node) {
  if (node.opset() < 11 || !(node.input(1) || node.input(2))) return {};
  const ElementType type = node.input(0).element_type();
  // A bound that is left out is the last finite number, so it still clips an infinity.
  const auto bounded = [&](Op code, Value x, Value bound, double sign) {
    if (!bound && is_floating(type)) bound = rw.scalar(type, sign * rewriting::largest_number(type));
    return bound ? rw.add(code, {x, bound}) : x;
  };
  return {bounded(op::Min, bounded(op::Max, node.input(0), node.input(1), -1), node.input(2), 1)};
}

inline Values gemm(BasicRewriter& rw, Node node) {
  const Arithmetic f(rw, node.input(0).element_type());
  const auto operand = [&](std::size_t index, const char* flag) {
    const Value matrix = node.input(index);
    return node.int_attribute(flag, 0) == 0 ? matrix : rw.add(op::Transpose, {matrix}, {{"perm", Ints{1, 0}}});
  };
  const Value product =
      f.scaled(rw.add(op::MatMul, {operand(0, "transA"), operand(1, "transB")}), node.float_attribute("alpha", 1));
  const float beta = node.float_attribute("beta", 1);
  return {node.input(2) && beta != 0 ? f(op::Add, product, f.scaled(node.input(2), beta)) : product};
}

}  // namespace dimguard::passes::detail::decomposition
