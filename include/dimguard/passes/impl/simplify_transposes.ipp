#pragma once

#include "dimguard/passes/impl/layout_regions.hpp"
#include "dimguard/passes/simplify_transposes.hpp"

namespace dimguard::passes {
namespace detail {

inline Value merged_transposes(BasicRewriter& rw, Node first, Node second) {
  const Ints order = order_of(first);
  return order.empty() ? Value() : transposed(rw, first.input(0), permuted(order, order_of(second)));
}

inline Result with_gemm_flags(BasicRewriter& rw, Node node) {
  if (node.op() == op::MatMul && rw.opset() < 11) return decline("until opset 11, Gemm needs a bias");
  Values inputs = node.inputs();
  Attributes flags;
  for (std::size_t i = 0; i < 2; ++i) {
    if (order_behind(inputs[i]) != Ints{1, 0}) continue;
    inputs[i] = inputs[i].producer().input(0);
    const char* flag = i == 0 ? "transA" : "transB";
    flags.emplace_back(flag, node.int_attribute(flag, 0) == 0);
  }
  if (flags.empty()) return decline("the Transpose swaps nothing");
  return node.op() == op::Gemm ? rw.add_like(node, inputs, flags).output() : rw.add(op::Gemm, inputs, flags);
}

inline Rules<Needs<>> transpose_rules() {
  const auto multiply = one_of(Gemm, MatMul);
  return rule_set(rule("transpose-chain", Transpose(Transpose(x).as(inner))).to(merged_transposes, inner, matched),
                  rule("transpose-into-gemm", either(multiply(Transpose(x), y, etc), multiply(y, Transpose(x), etc)))
                      .when(rank(x) == 2 && rank(y) == 2)
                      .when("every runtime has a Gemm of this type", has_common_float, x)
                      .to(with_gemm_flags, matched));
}

}  // namespace detail

DIMGUARD_INLINE void SimplifyTransposes::operator()(Rewriter<needs>& rw) const {
  static const auto rules = detail::transpose_rules();
  rules(rw);
  detail::layouts::choose_layouts(rw);
}

}  // namespace dimguard::passes
