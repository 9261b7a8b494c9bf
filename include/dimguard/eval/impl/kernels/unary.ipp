#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/kernels/families.hpp"
#include "dimguard/eval/impl/kernels/vector_math.hpp"

namespace dimguard::detail::kernels {

/// An operator's numeric attributes and their defaults.
struct UnaryParameters {
  Op op = op::Other;
  const char* alpha_name = "alpha";
  float alpha = 1;
  const char* beta_name = "beta";
  float beta = 0;
};

inline UnaryParameters parameters_of(Op op) {
  constexpr UnaryParameters table[] = {
      {op::HardSigmoid, "alpha", 0.2F, "beta", 0.5F},
      {op::LeakyRelu, "alpha", 0.01F},
      {op::Selu, "alpha", 1.67326319217681884765625F, "gamma", 1.05070102214813232421875F},
      {op::Shrink, "bias", 0, "lambd", 0.5F}};
  for (const UnaryParameters& entry : table) {
    if (entry.op == op) return entry;
  }
  return {};
}

inline double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::fabs(x))); }

inline double apply_to_real(Op op, double x, double alpha, double beta) {
  // clang-format off
  switch (op) {
    case op::Abs: return std::fabs(x);
    case op::Acos: return std::acos(x);
    case op::Acosh: return std::acosh(x);
    case op::Asin: return std::asin(x);
    case op::Asinh: return std::asinh(x);
    case op::Atan: return std::atan(x);
    case op::Atanh: return std::atanh(x);
    case op::Ceil: return std::ceil(x);
    case op::Celu: return x > 0 ? x : alpha * std::expm1(x / alpha);
    case op::Cos: return std::cos(x);
    case op::Cosh: return std::cosh(x);
    case op::Elu: return x < 0 ? alpha * std::expm1(x) : x;
    case op::Erf: return std::erf(x);
    case op::Exp: return std::exp(x);
    case op::Floor: return std::floor(x);
    case op::HardSigmoid: return std::clamp(alpha * x + beta, 0.0, 1.0);
    case op::HardSwish: return x * std::clamp(x / 6 + 0.5, 0.0, 1.0);
    case op::LeakyRelu: return x < 0 ? alpha * x : x;
    case op::Log: return std::log(x);
    case op::Mish: return x * std::tanh(softplus(x));
    case op::Neg: return -x;
    case op::Reciprocal: return 1 / x;
    case op::Relu: return x < 0 ? 0 : x;
    case op::Round: return std::nearbyint(x);
    case op::Selu: return beta * (x > 0 ? x : alpha * std::expm1(x));
    case op::Shrink: return x < -beta ? x + alpha : x > beta ? x - alpha : 0;
    case op::Sigmoid: return 1 / (1 + std::exp(-x));
    case op::Sign: return x > 0 ? 1 : x < 0 ? -1 : x;
    case op::Sin: return std::sin(x);
    case op::Sinh: return std::sinh(x);
    case op::Softplus: return softplus(x);
    case op::Softsign: return x / (1 + std::fabs(x));
    case op::Sqrt: return std::sqrt(x);
    case op::Swish: return x / (1 + std::exp(-alpha * x));
    case op::Tan: return std::tan(x);
    case op::Tanh: return std::tanh(x);
    case op::ThresholdedRelu: return x > alpha ? x : 0;
    default: fail({"this is no elementwise operator"});
  }
  // clang-format on
}

/// False if the operator has no vectorized form.
inline bool apply_to_floats(Op op, const float* x, float* y, Index n, float alpha) {
  if (op == op::Exp) {
    exp_of(x, y, n);
  } else if (op == op::Erf) {
    erf_of(x, y, n);
  } else if (op == op::Tanh) {
    tanh_of(x, y, n);
  } else if (op == op::Sigmoid || op == op::Swish) {
    for (Index i = 0; i < n; ++i) y[i] = -alpha * x[i];
    exp_of(y, y, n);
    for (Index i = 0; i < n; ++i) y[i] = (op == op::Swish ? x[i] : 1) / (1 + y[i]);
  } else if (op == op::Relu) {
    for (Index i = 0; i < n; ++i) y[i] = x[i] < 0 ? 0 : x[i];
  } else if (op == op::LeakyRelu) {
    for (Index i = 0; i < n; ++i) y[i] = x[i] * (x[i] < 0 ? alpha : 1);
  } else if (op == op::Neg) {
    for (Index i = 0; i < n; ++i) y[i] = -x[i];
  } else if (op == op::Abs) {
    for (Index i = 0; i < n; ++i) y[i] = std::fabs(x[i]);
  } else if (op == op::Sqrt) {
    for (Index i = 0; i < n; ++i) y[i] = std::sqrt(x[i]);
  } else if (op == op::Reciprocal) {
    for (Index i = 0; i < n; ++i) y[i] = 1 / x[i];
  } else {
    return false;
  }
  return true;
}

/// Exact at 64 bits, which a double is not.
inline Tensor apply_to_integers(Context& c, Op op, const Tensor& x) {
  if (op == op::Relu) return combine(c, op::Max, x, 0);
  if (op == op::Sign) return combine(c, op::Min, is_signed(x.type()) ? combine(c, op::Max, x, -1) : x, 1);
  if (op != op::Neg && op != op::Abs) fail({"the operator takes no ", x.type()});
  Tensor negated = combine(c, op::Sub, scalar_of(x.type(), 0), x);
  if (op == op::Neg) return negated;
  return is_signed(x.type()) ? combine(c, op::Max, x, negated) : x;
}

DIMGUARD_INLINE Tensor apply(Context& c, const Activation& activation, const Tensor& x) {
  const Op op = activation.op;
  if (op == op::Identity) return x;
  if (is_integer(x.type()) && op != op::Erf && op != op::Shrink) return apply_to_integers(c, op, x);
  require(x.type() != ElementType::Bool, "the operator takes no bool");
  const UnaryParameters defaults = parameters_of(op);
  const double alpha = activation.alpha.value_or(defaults.alpha);
  const double beta = activation.beta.value_or(defaults.beta);
  if (x.type() == ElementType::Double || is_integer(x.type())) {
    const Reals in(c, x);
    const Reals out = Reals::zeros(c, x.sizes());
    for (Index i = 0; i < in.count(); ++i) out[i] = apply_to_real(op, in[i], alpha, beta);
    return convert(c, out.tensor, x.type());
  }
  const Array<float> in(c, x);
  const auto out = Array<float>::zeros(c, x.sizes());
  if (!apply_to_floats(op, in.data, out.data, in.count(), op == op::Sigmoid ? 1 : static_cast<float>(alpha))) {
    for (Index i = 0; i < in.count(); ++i) out[i] = static_cast<float>(apply_to_real(op, in[i], alpha, beta));
  }
  return convert(c, out.tensor, x.type());
}

template <class T>
Tensor gelu_in(Context& c, const Tensor& x, bool by_tanh) {
  const Array<T> in(c, x);
  const auto out = Array<T>::zeros(c, x.sizes());
  const Index n = in.count();
  const auto linear = static_cast<T>(by_tanh ? 0.7978845608028654 : 0.7071067811865476);  // sqrt(2/pi), sqrt(1/2)
  const auto cubic = static_cast<T>(0.7978845608028654 * 0.044715);
  for (Index i = 0; i < n; ++i) out[i] = in[i] * (by_tanh ? linear + cubic * in[i] * in[i] : linear);
  if constexpr (std::is_same_v<T, float>) {
    (by_tanh ? tanh_of : erf_of)(out.data, out.data, n);
  } else {
    for (Index i = 0; i < n; ++i) out[i] = by_tanh ? std::tanh(out[i]) : std::erf(out[i]);
  }
  for (Index i = 0; i < n; ++i) out[i] = in[i] * T{0.5} * (1 + out[i]);
  return convert(c, out.tensor, x.type());
}

DIMGUARD_INLINE Tensor gelu(Context& c, const Tensor& x, bool by_tanh) {
  return working_type(x.type()) == ElementType::Float ? gelu_in<float>(c, x, by_tanh) : gelu_in<double>(c, x, by_tanh);
}

inline void run_unary(Context& c) {
  const UnaryParameters named = parameters_of(c.node().op());
  const Activation activation{c.node().op(), real_of(c, named.alpha_name, named.alpha),
                              real_of(c, named.beta_name, named.beta)};
  c.set_output(0, apply(c, activation, c.input(0)));
}

inline void run_gelu(Context& c) {
  c.set_output(0, gelu(c, c.input(0), choice_of(c, "approximate", {"none", "tanh"}) == 1));
}

inline void run_classify(Context& c) {
  const Reals x(c, working_input(c, 0));
  const auto y = Array<bool>::zeros(c, x.tensor.sizes());
  const bool asks_nan = c.node().op() == op::IsNaN;
  const bool negative = flag_of(c, "detect_negative", true);
  const bool positive = flag_of(c, "detect_positive", true);
  for (Index i = 0; i < x.count(); ++i) {
    y[i] = asks_nan ? std::isnan(x[i]) : std::isinf(x[i]) && (x[i] < 0 ? negative : positive);
  }
  c.set_output(0, y.tensor);
}

DIMGUARD_INLINE void add_unary_kernels(Kernels& table) {
  for (const Op op :
       {op::Abs,        op::Acos,           op::Acosh,     op::Asin,      op::Asinh,  op::Atan,    op::Atanh,
        op::Ceil,       op::Celu,           op::Cos,       op::Cosh,      op::Elu,    op::Erf,     op::Exp,
        op::Floor,      op::HardSigmoid,    op::HardSwish, op::LeakyRelu, op::Log,    op::Mish,    op::Neg,
        op::Reciprocal, op::Relu,           op::Round,     op::Selu,      op::Shrink, op::Sigmoid, op::Sign,
        op::Sin,        op::Sinh,           op::Softplus,  op::Softsign,  op::Sqrt,   op::Swish,   op::Tan,
        op::Tanh,       op::ThresholdedRelu}) {
    add_all(table, {{op, run_unary}});
  }
  add_all(table, {{op::Gelu, run_gelu}, {op::IsInf, run_classify}, {op::IsNaN, run_classify}});
}

}  // namespace dimguard::detail::kernels
