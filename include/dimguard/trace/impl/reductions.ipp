#pragma once

#include "dimguard/trace/impl/lowering.hpp"
#include "dimguard/trace/reductions.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE Handle reduce_over(const Here& here, Op op, const Handle& x, Ints axes, bool keeps) {
  // The axes are never negative: ONNX Runtime ignores such on an empty tensor.
  return apply(here, {x}, {}, [op, listed = std::move(axes), keeps](const Operands& in) {
    BasicBuilder& out = in.builder;
    if (op == op::ArgMax || op == op::ArgMin) return out.add(op, {in[0]}, {{"axis", listed[0]}, {"keepdims", keeps}});
    if (op != op::And && op != op::Or) return out.reduce(op, in[0], listed, keeps);
    // By counting, which every opset can do, and which is right for no elements.
    const Value exceptions = op == op::Or ? in[0] : out.add(op::Not, {in[0]});
    const Value count =
        out.reduce(op::ReduceSum, lowering::converted(out, exceptions, ElementType::Int64), listed, keeps);
    return out.add(op == op::Or ? op::Greater : op::Equal, {count, out.size_value(0)});
  });
}

DIMGUARD_INLINE Handle running_sum(const Here& here, const Handle& x, std::size_t axis) {
  return apply_op(here, op::CumSum, {x, size_as(here, ElementType::Int64, {axis})});
}

}  // namespace dimguard::detail
