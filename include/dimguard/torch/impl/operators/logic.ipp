// Comparisons, logic, bits and selection.
#pragma once

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

inline Term compared(Call c, Op op) {
  const ElementType type = c.promoted(0, 1);
  const Term a = c.as(0, type);
  const Term b = c.as(1, type);
  return op == op::Equal ? a.eq(b) : binary(op, a, b);
}

inline Term truth(Call c, TorchKey key) { return c.as(key, ElementType::Bool); }

/// 2 to the power of `bits`. ONNX shifts only unsigned integers.
inline Term bit_at(const Term& bits) {
  const Term count = bits.to(ElementType::UInt64);
  return count.like(1).apply(op::BitShift, {count}, {{"direction", "LEFT"}}).to(ElementType::Int64);
}

inline Term is_close(Call c) {
  const Term a = c[0];
  const Term b = c[1];
  const Term real = is_floating(a.element_type()) ? a : a.to(ElementType::Float);
  const Term distance = (real - b).abs();
  const Term allowed = real.like(b).abs() * c->real("rtol", 1e-5) + c->real("atol", 1e-8);
  const Term close = a.eq(b) | (distance.le(allowed) & distance.lt(infinity));
  return c->flag("equal_nan") ? close | (a.is_nan() & b.is_nan()) : close;
}

DIMGUARD_INLINE void add_logic(const Table& add) {
  add("eq", [](Call c) { return compared(c, op::Equal); });
  add("ne not_equal", [](Call c) { return ~compared(c, op::Equal); });
  add("lt less", [](Call c) { return compared(c, op::Less); });
  add("le less_equal", [](Call c) { return compared(c, op::LessOrEqual); });
  add("gt greater", [](Call c) { return compared(c, op::Greater); });
  add("ge greater_equal", [](Call c) { return compared(c, op::GreaterOrEqual); });
  add("isclose", is_close);
  add("isnan", [](Call c) { return c[0].is_nan(); });
  add("isinf", [](Call c) { return c[0].is_infinite(); });
  add("isfinite", [](Call c) { return ~(c[0].is_nan() | c[0].is_infinite()); });
  add("isposinf", [](Call c) { return c[0].is_infinite() & c[0].gt(0); });
  add("isneginf", [](Call c) { return c[0].is_infinite() & c[0].lt(0); });
  add("isin", [](Call c) {
    const ElementType type = c.promoted(0, 1);
    const Term found = c.as(0, type).unsqueeze(-1).eq(c.as(1, type).flat()).any({-1});
    return c->flag("invert") ? ~found : found;
  });

  add("logical_and", [](Call c) { return truth(c, 0) & truth(c, 1); });
  add("logical_or", [](Call c) { return truth(c, 0) | truth(c, 1); });
  add("logical_xor", [](Call c) { return truth(c, 0).apply(op::Xor, {truth(c, 1)}); });
  add("logical_not", [](Call c) { return ~truth(c, 0); });
  add("bitwise_and __and__", [](Term a, Term b) { return a & b; });
  add("bitwise_or __or__", [](Term a, Term b) { return a | b; });
  add("bitwise_xor __xor__",
      [](Term a, Term b) { return a.apply(a.is(ElementType::Bool) ? op::Xor : op::BitwiseXor, {b}); });
  add("bitwise_not", [](Term x) { return ~x; });
  add("bitwise_left_shift __lshift__", [](Term a, Term b) { return bit_at(b) * a; });
  add("bitwise_right_shift __rshift__",
      [](Term a, Term b) { return floored_quotient(a.to(ElementType::Int64), bit_at(b)); });

  add("where", [](Call c) { return where(c[0], c.cast(1), c.cast(2)); });
  add("masked_fill", [](Call c) { return where(c[1], c.cast(2), c.cast(0)); });
}

}  // namespace dimguard::pt2::detail
