#pragma once

#include "dimguard/trace/elementwise.hpp"
#include "dimguard/trace/impl/lowering.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE Handle cast_to(const Here& here, const Handle& x, ElementType type) {
  return apply(here, {x}, {}, [type](const Operands& in) { return lowering::converted(in.builder, in[0], type); });
}

DIMGUARD_INLINE Handle choose_elements(const Here& here, const Handle& mask, const Handle& yes, const Handle& no) {
  return apply(here, {mask, yes, no}, {}, [](const Operands& in) {
    BasicBuilder& out = in.builder;
    if (in[1].element_type() != ElementType::Bool) return out.add(op::Where, in.values);
    // ONNX Runtime has no Where for booleans.
    return out.add(op::Or, {out.add(op::And, {in[0], in[1]}), out.add(op::And, {out.add(op::Not, {in[0]}), in[2]})});
  });
}

}  // namespace dimguard::detail
