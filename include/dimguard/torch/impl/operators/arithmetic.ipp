// Arithmetic and the functions of mathematics, element by element.
#pragma once

#include <cmath>
#include <numbers>

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

DIMGUARD_INLINE Term floored_remainder(Term a, Term b) {
  if (!is_floating(a.element_type())) return binary(op::Mod, a, b);
  const Term rest = binary(op::Mod, a, b, {{"fmod", 1}});
  return where((rest * b.apply(op::Sign)).lt(0), rest + b, rest);
}

DIMGUARD_INLINE Term floored_quotient(Term a, Term b) {
  const Term quotient = (a - floored_remainder(a, b)) / b;
  return is_floating(a.element_type()) ? where(b.eq(0), a / b, quotient.apply(op::Round)) : quotient;
}

/// Also true of -0.
inline Term has_sign_bit(const Term& x) { return is_floating(x.element_type()) ? x.lt(0) | (1 / x).lt(0) : x.lt(0); }

DIMGUARD_INLINE Term angle_of(Term y, Term x) {
  const Term first_quadrant = where(y.eq(0) & ~x.is_nan(), 0, (y / x).abs().apply(op::Atan));
  const Term upper_half = where(has_sign_bit(x), std::numbers::pi - first_quadrant, first_quadrant);
  return where(has_sign_bit(y), -upper_half, upper_half);
}

DIMGUARD_INLINE Term log_add_exp(Term a, Term b) {
  return where(a.eq(b), a + std::numbers::ln2, a.at_least(b) + (-(a - b).abs()).exp().log1p());
}

/// A size can be 0 only where there is nothing to divide, and runtimes refuse it even then.
inline Term modulus(Call c) {
  if (c->argument(1).kind != TorchValue::Kind::Integer || is_floating(c->result_type())) return c.cast(1);
  return c.zero().like(select(c->size(1) == 0, 1, c->size(1)));
}

inline Term divided(Call c) {
  const std::string mode = c->text("rounding_mode");
  const Term a = c.cast(0);
  const Term b = c.cast(1);
  if (mode == "floor") return floored_quotient(a, b);
  return mode == "trunc" ? (a / b).trunc() : a / b;
}

inline Term clamped(Call c) {
  const Term x = c.cast(0).widened();
  const Term low = c->has("min") ? x.like(c.cast("min")) : Term();
  const Term high = c->has("max") ? x.like(c.cast("max")) : Term();
  if ((!low || low.rank() == 0) && (!high || high.rank() == 0)) return x.apply(op::Clip, {low, high});
  const Term raised = low ? x.at_least(low) : x;
  return high ? raised.at_most(high) : raised;
}

inline Term rounded(Call c) {
  const Term x = c.cast(0);
  if (!is_floating(x.element_type())) return x;
  const double decimals = c->real("decimals", 0);
  const double scale = std::pow(10.0, std::abs(decimals));
  return decimals < 0 ? (x / scale).apply(op::Round) * scale : (x * scale).apply(op::Round) / scale;
}

inline Term without_nan(Call c) {
  const Term x = c.cast(0);
  if (!is_floating(x.element_type())) return x;
  const double most = x.is(ElementType::Double)     ? std::numeric_limits<double>::max()
                      : x.is(ElementType::Float16)  ? 65504.0
                      : x.is(ElementType::BFloat16) ? 0x1.FEp127
                                                    : std::numeric_limits<float>::max();
  const Term finite =
      where(x.eq(infinity), c->real("posinf", most), where(x.eq(-infinity), c->real("neginf", -most), x));
  return where(x.is_nan(), c->real("nan", 0), finite);
}

inline void add_functions(const Table& add) {
  add("acos arccos", op::Acos);
  add("acosh arccosh", op::Acosh);
  add("asin arcsin", op::Asin);
  add("asinh arcsinh", op::Asinh);
  add("atan arctan", op::Atan);
  add("atanh arctanh", op::Atanh);
  add("cos", op::Cos);
  add("cosh", op::Cosh);
  add("erf special_erf", op::Erf);
  add("exp", op::Exp);
  add("log", op::Log);
  add("reciprocal", op::Reciprocal);
  add("sin", op::Sin);
  add("sinh", op::Sinh);
  add("sqrt", op::Sqrt);
  add("tan", op::Tan);
  add("tanh", op::Tanh);
  add("rsqrt", [](Term x) { return x.rsqrt(); });
  add("erfc special_erfc", [](Term x) { return 1 - x.apply(op::Erf); });
  add("exp2", [](Term x) { return x.like(2).pow(x); });
  add("expm1 special_expm1", [](Term x) { return x.expm1(); });
  add("log1p special_log1p", [](Term x) { return x.log1p(); });
  add("log2", [](Term x) { return x.log() / std::numbers::ln2; });
  add("log10", [](Term x) { return x.log() / std::numbers::ln10; });
  add("deg2rad", [](Term x) { return x * (std::numbers::pi / 180); });
  add("rad2deg", [](Term x) { return x * (180 / std::numbers::pi); });
  add("sinc", [](Term x) {
    const Term angle = x * std::numbers::pi;
    return where(x.eq(0), 1, angle.apply(op::Sin) / angle);
  });
  add("logit", [](Call c) {
    Term x = c.cast(0);
    if (c->has("eps")) x = x.at_least(c->real("eps")).at_most(1 - c->real("eps"));
    return (x / (1 - x)).log();
  });
  add("atan2 arctan2", angle_of);
  add("hypot", [](Term a, Term b) { return (a * a + b * b).sqrt(); });
  add("logaddexp", log_add_exp);
  add("logaddexp2",
      [](Term a, Term b) { return log_add_exp(a * std::numbers::ln2, b * std::numbers::ln2) / std::numbers::ln2; });
  add("ldexp", [](Term x, Term exponent) { return x * x.like(2).pow(exponent); });
  add("heaviside", [](Term x, Term at_zero) { return where(x.eq(0), at_zero, x.gt(0)); });
  add("xlogy", [](Term x, Term y) { return where(x.eq(0) & ~y.is_nan(), 0, x * y.log()); });
}

DIMGUARD_INLINE void add_arithmetic(const Table& add) {
  add_functions(add);
  add("add", [](Call c) { return c.cast(0) + c.cast(1) * c.cast("alpha", 1); });
  add("sub subtract", [](Call c) { return c.cast(0) - c.cast(1) * c.cast("alpha", 1); });
  add("rsub", [](Call c) { return c.cast(1) - c.cast(0) * c.cast("alpha", 1); });
  add("mul multiply", [](Term a, Term b) { return a * b; });
  add("div divide true_divide", divided);
  add("floor_divide", floored_quotient);
  add("remainder", [](Call c) { return floored_remainder(c.cast(0), modulus(c)); });
  add("fmod", [](Call c) {
    const Term a = c.cast(0);
    const Term b = modulus(c);
    return is_floating(a.element_type()) ? binary(op::Mod, a, b, {{"fmod", 1}}) : a - a / b * b;
  });
  add("pow float_power", [](Term a, Term b) { return a.pow(b); });
  add("square", [](Term x) { return x * x; });
  add("addcmul", [](Call c) { return c.cast(0) + c.cast(1) * c.cast("value", 1) * c.cast(2); });
  add("addcdiv", [](Call c) { return c.cast(0) + c.cast(1) * c.cast("value", 1) / c.cast(2); });
  add("lerp", [](Call c) {
    const Term start = c.cast(0);
    return start + c.cast(2) * (c.cast(1) - start);
  });

  add("neg negative", [](Term x) { return -x; });
  add("abs absolute", [](Term x) { return x.abs(); });
  add("sign sgn", [](Term x) { return where(x.is_nan(), 0, x.widened().apply(op::Sign)); });
  add("signbit", [](Call c) { return has_sign_bit(c[0]); });
  add("copysign", [](Term a, Term b) { return a.abs() * where(has_sign_bit(b), a.like(-1), 1); });
  add("floor", [](Term x) { return x.floor(); });
  add("ceil", [](Term x) { return is_floating(x.element_type()) ? x.apply(op::Ceil) : x; });
  add("trunc fix", [](Term x) { return x.trunc(); });
  add("frac", [](Term x) { return x - x.trunc(); });
  add("round", rounded);

  add("maximum max.other", [](Term a, Term b) { return a.at_least(b); });
  add("minimum min.other", [](Term a, Term b) { return a.at_most(b); });
  add("fmax", [](Term a, Term b) { return where(a.ge(b) | b.is_nan(), a, b); });
  add("fmin", [](Term a, Term b) { return where(a.le(b) | b.is_nan(), a, b); });
  add("clamp clip clamp_min clamp_max", clamped);
  add("nan_to_num", without_nan);
}

}  // namespace dimguard::pt2::detail
