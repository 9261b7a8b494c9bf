// Operators that work element by element, with broadcasting, and casts.
#pragma once

#include "dimguard/infer/impl/rule_frame.hpp"
#include "dimguard/infer/impl/rules/families.hpp"
#include "dimguard/infer/impl/rules/followed.hpp"

namespace dimguard::detail::rules {

inline void infer_identity(ShapeContext& ctx) {
  ctx.set_output(0, ctx.input(0).type());
  set_followed(ctx, 0, followed(ctx.input(0)));
}

inline void infer_unary(ShapeContext& ctx) { ctx.set_output(0, ctx.element_type(0), ctx.shape(0)); }

inline void infer_followed_unary(ShapeContext& ctx) {
  if (ctx.node().op() == op::Not) expect_type(ctx, 0, ElementType::Bool);
  infer_unary(ctx);
  follow_elementwise(ctx, ctx.element_type(0), ctx.shape(0));
}

inline void infer_floor_or_ceil(ShapeContext& ctx) {
  infer_unary(ctx);
  const Rounding rounding = ctx.node().op() == op::Floor ? Rounding::Down : Rounding::Up;
  if (std::optional<Dims> integers = rounded_to_integers(ctx, ctx.input(0), rounding)) {
    set_followed(ctx, 0, std::make_shared<const Elements>(Elements{std::move(*integers)}));
  }
}

inline void infer_element_test(ShapeContext& ctx) { ctx.set_output(0, ElementType::Bool, ctx.shape(0)); }

/// Sets the output to `type` and the shape that all inputs broadcast to.
inline Shape set_broadcast_output(ShapeContext& ctx, ElementType type) {
  Shape shape = ctx.shape(0);
  for (std::size_t index = 1; index < ctx.node().input_count(); ++index) {
    shape = broadcast_shapes(ctx, shape, ctx.shape(index));
  }
  ctx.set_output(0, type, shape);
  return shape;
}

inline void infer_broadcasting(ShapeContext& ctx) { set_broadcast_output(ctx, shared_type(ctx)); }

inline void infer_arithmetic(ShapeContext& ctx) {
  const ElementType type =
      ctx.node().op() == op::Pow && ctx.node().opset() >= 12 ? ctx.element_type(0) : shared_type(ctx);
  follow_elementwise(ctx, type, set_broadcast_output(ctx, type));
}

inline void infer_variadic(ShapeContext& ctx) {
  if (ctx.node().opset() < 8) {  // no broadcasting yet
    for (std::size_t index = 1; index < ctx.node().input_count(); ++index) require_shape(ctx, index, ctx.shape(0));
  }
  if (ctx.node().op() == op::Mean) return infer_broadcasting(ctx);
  infer_arithmetic(ctx);
}

inline void infer_comparison(ShapeContext& ctx) {
  shared_type(ctx);
  follow_elementwise(ctx, ElementType::Bool, set_broadcast_output(ctx, ElementType::Bool));
}

inline void infer_logic(ShapeContext& ctx) {
  expect_type(ctx, 0, ElementType::Bool);
  infer_comparison(ctx);
}

inline void infer_where(ShapeContext& ctx) {
  expect_type(ctx, 0, ElementType::Bool);
  const ElementType type = shared_type(ctx, {1, 2});
  follow_elementwise(ctx, type, set_broadcast_output(ctx, type));
}

inline void infer_clip(ShapeContext& ctx) {
  const ElementType type = shared_type(ctx);
  require_single(ctx, 1);
  require_single(ctx, 2);
  ctx.set_output(0, type, ctx.shape(0));
  if (ctx.node().opset() >= 11) follow_elementwise(ctx, type, ctx.shape(0));
}

/// The spec broadcasts only the slope. ONNX Runtime broadcasts both ways, so that is asked of a pass's nodes alone.
inline void infer_prelu(ShapeContext& ctx) {
  if (frame_of(ctx).scope.unproven != nullptr) require_broadcast_to(ctx, 1, ctx.shape(0));
  const Shape& x = ctx.shape(0);
  if (!x.ranked() || !ctx.shape(1).ranked()) return ctx.set_output(0, shared_type(ctx), x);
  const Shape y = set_broadcast_output(ctx, shared_type(ctx));
  if (y.rank() != x.rank()) return note_dispute(frame_of(ctx), Cond(false), true);
  for (std::size_t axis = 0; axis < y.rank(); ++axis) note_dispute(frame_of(ctx), y[axis] == x[axis]);
}

inline void infer_dropout(ShapeContext& ctx) {
  require_single(ctx, 1);
  require_single(ctx, 2);
  infer_unary(ctx);
  ctx.set_output(1, ctx.node().opset() >= 10 ? ElementType::Bool : ctx.element_type(0), ctx.shape(0));
}

inline Followed cast_floats_to_integers(ShapeContext& ctx, ElementType to) {
  std::optional<Dims> integers = rounded_to_integers(ctx, ctx.input(0), Rounding::TowardZero);
  if (!integers) return nullptr;
  for (const Dim value : *integers) {
    if (!identical(wrapped(ctx, to, value), value)) return nullptr;  // out of range, the result is undefined
  }
  return std::make_shared<const Elements>(Elements{std::move(*integers)});
}

inline Followed cast_contents(ShapeContext& ctx, ElementType to) {
  const ElementType from = ctx.element_type(0);
  if (is_floating(from) && is_followed_integer(to)) return cast_floats_to_integers(ctx, to);
  Followed source = followed(ctx.input(0));
  const bool widens = is_floating(from) && is_floating(to) && bit_width(to) >= 32 && bit_width(to) > bit_width(from);
  if (!source || from == to || widens) return source;
  if (from == ElementType::UInt64) return nullptr;
  Fractions results;
  for (std::size_t index = 0; index < source->values.size(); ++index) {
    const Fraction value = fraction_at(*source, index);
    std::optional<Fraction> result;
    if (to == ElementType::Bool) result = Fraction{choose(ctx, value.numerator != 0, 1, 0)};
    if (is_followed_integer(to)) result = Fraction{wrapped(ctx, to, value.numerator)};
    if (is_floating(to)) result = rounded(ctx, to, value);
    if (!result) return nullptr;
    results.push_back(*result);
  }
  return from_fractions(results);
}

inline ElementType cast_target(const ShapeContext& ctx) {
  if (ctx.node().op() == op::CastLike) return ctx.element_type(1);
  const ElementType to = type_attribute(ctx, "to", ElementType::Undefined);
  if (to == ElementType::Undefined) ctx.fail("attribute to names no element type");
  return to;
}

inline void infer_cast(ShapeContext& ctx) {
  const ElementType to = cast_target(ctx);
  ctx.set_output(0, to, ctx.shape(0));
  try {
    set_followed(ctx, 0, cast_contents(ctx, to));
  } catch (const LimitError&) {
    return;  // wrapping a number near the end of int64 overflowed
  }
}

inline void infer_bit_cast(ShapeContext& ctx) {
  const ElementType from = ctx.element_type(0);
  const ElementType to = cast_target(ctx);
  if (bit_width(from) != 0 && bit_width(to) != 0 && bit_width(from) != bit_width(to)) {
    ctx.fail(from, " and ", to, " differ in width");
  }
  ctx.set_output(0, to, ctx.shape(0));
}

DIMGUARD_INLINE void add_elementwise_rules(ShapeRules& rules) {
  add_rule(rules, {op::Acos,       op::Acosh,    op::Asin,        op::Asinh,     op::Atan,      op::Atanh,
                   op::BitwiseNot, op::Celu,     op::Cos,         op::Cosh,      op::Elu,       op::Erf,
                   op::Exp,        op::Gelu,     op::HardSigmoid, op::HardSwish, op::LeakyRelu, op::Log,
                   op::Mish,       op::Selu,     op::Shrink,      op::Sigmoid,   op::Sin,       op::Sinh,
                   op::Softplus,   op::Softsign, op::Swish,       op::Tan,       op::Tanh,      op::ThresholdedRelu},
           infer_unary);
  add_rule(rules, {op::Abs, op::Neg, op::Not, op::Reciprocal, op::Relu, op::Round, op::Sign, op::Sqrt},
           infer_followed_unary);
  add_rule(rules, {op::Floor, op::Ceil}, infer_floor_or_ceil);
  add_rule(rules, {op::IsInf, op::IsNaN, op::RegexFullMatch}, infer_element_test);
  add_rule(rules, {op::Add, op::Sub, op::Mul, op::Div, op::Mod, op::Pow}, infer_arithmetic);
  add_rule(rules, {op::Max, op::Min, op::Sum, op::Mean}, infer_variadic);
  add_rule(rules, {op::BitShift, op::BitwiseAnd, op::BitwiseOr, op::BitwiseXor, op::StringConcat}, infer_broadcasting);
  add_rule(rules, {op::Equal, op::Less, op::LessOrEqual, op::Greater, op::GreaterOrEqual}, infer_comparison);
  add_rule(rules, {op::And, op::Or, op::Xor}, infer_logic);
  add_rule(rules, {op::Cast, op::CastLike}, infer_cast);
  add_rule(rules, {op::BitCast}, infer_bit_cast);
  add_rule(rules, {op::Clip}, infer_clip);
  add_rule(rules, {op::Dropout}, infer_dropout);
  add_rule(rules, {op::Identity}, infer_identity);
  add_rule(rules, {op::PRelu}, infer_prelu);
  add_rule(rules, {op::Where}, infer_where);
}

}  // namespace dimguard::detail::rules
