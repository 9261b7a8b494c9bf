#pragma once

#include "dimguard/trace/impl/lowering.hpp"
#include "dimguard/trace/traced.hpp"

namespace dimguard::detail {

inline Value binary_node(BasicBuilder& out, Op op, Value a, Value b) {
  if (op != op::Mod || !is_floating(a.element_type())) return out.add(op, {a, b});
  // For floats ONNX has only C's remainder, with the dividend's sign.
  const Value truncated = out.add(op::Mod, {a, b}, {{"fmod", 1}});
  const Value signs = out.add(op::Mul, {out.add(op::Sign, {truncated}), b});
  const Value differs = out.add(op::Less, {signs, out.scalar(a.element_type(), 0)});
  return out.add(op::Where, {differs, out.add(op::Add, {truncated, b}), truncated});
}

DIMGUARD_INLINE Handle binary(const Here& here, Op op, const Handle& a, const Handle& b, bool negated) {
  const Handle result =
      apply(here, {a, b}, {}, [op](const Operands& in) { return binary_node(in.builder, op, in[0], in[1]); });
  return negated ? apply_op(here, op::Not, {result}) : result;
}

DIMGUARD_INLINE Handle update(const Here& here, Op op, const Handle& a, const Handle& b) {
  return apply(here, {a, b}, {}, [op](const Operands& in) {
    return lowering::reshaped(in.builder, in.builder.add(op, in.values), lowering::sizes_in(in.builder, in[0]));
  });
}

}  // namespace dimguard::detail
