#pragma once

#include "dimguard/passes/fuse_matmul_add.hpp"
#include "dimguard/passes/impl/peephole.hpp"

namespace dimguard::detail::peephole {

inline bool add_into_gemm(BasicRewriter& rw, Node node) {
  if (!node.output().shape().has_rank(2) || !is_common_float(node.output().element_type())) return false;
  for (std::size_t i = 0; i < 2; ++i) {
    const Node product = private_producer(node.input(i), node);
    if (product.op() != op::MatMul && (product.op() != op::Gemm || product.input(2))) continue;
    if (!product.input(0).shape().has_rank(2) || !product.input(1).shape().has_rank(2)) continue;
    // Gemm broadcasts its bias to the product, but not the product to its bias.
    if (!same_shape(rw, node, product.output().shape(), node.output().shape())) continue;
    Attributes attributes = product.attributes();
    std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name == "beta"; });
    const Value gemm = rw.add(op::Gemm, {product.input(0), product.input(1), node.input(1 - i)}, std::move(attributes));
    if (rewrite_to(rw, node, gemm, "matmul-add")) return true;
  }
  return false;
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void FuseMatMulAdd::operator()(Rewriter<needs>& rw) const {
  namespace peephole = detail::peephole;
  peephole::run_rules(rw, rw.nodes(op::Add), peephole::add_into_gemm);
}

}  // namespace dimguard::passes
