#pragma once

#include "dimguard/passes/impl/views.hpp"
#include "dimguard/passes/unflatten_products.hpp"

namespace dimguard::detail::peephole {

/// Reshape(Gemm(Reshape(x), w, b)), where the Reshapes only join and part the leading axes, is MatMul(x, w) + b.
inline bool multiply_without_flattening(BasicRewriter& rw, Node node) {
  const Node product = private_producer(node.input(0), node);
  if (product.op() != op::Gemm && product.op() != op::MatMul) return false;
  const Node flattening = product.input(0).producer();
  Value weight = product.input(1);
  const Value bias = product.input(2);
  const Shape& result = node.output().shape();
  if (!is_reshaping(flattening.op()) || !product.input(0).shape().has_rank(2) || !weight.shape().has_rank(2))
    return false;
  if (!result.ranked() || result.rank() < 3 || !same_size(rw, node, result[-1], product.output().shape()[1]))
    return false;
  if (bias && !bias.shape().has_rank(1)) return false;
  if (product.int_attribute("transA", 0) != 0 || product.float_attribute("alpha", 1) != 1 ||
      product.float_attribute("beta", 1) != 1) {
    return false;
  }
  // Without columns, the old Reshape says nothing about the number of rows.
  if (!rw.proven(result[-1] != 0 && product.input(0).shape()[1] != 0, node)) return false;
  const bool is_transposed = product.int_attribute("transB", 0) != 0;
  if (is_transposed && (weight.tensor() == nullptr || weight.use_count() > 1 || !may_copy(*weight.tensor())))
    return false;

  Dims rows = result.to_dims();
  rows.back() = product.input(0).shape()[1];
  const Value source = flattening.input(0);
  const Value input = view_as(rw, node, source, rows);
  if (!input || (input != source && (node.input(1).tensor() != nullptr || flattening.output().use_count() > 1)))
    return false;
  if (is_transposed) weight = rw.add(op::Transpose, {weight}, {{"perm", Ints{1, 0}}});  // a constant, soon
  const Value plain = rw.add(op::MatMul, {input, weight});
  return rewrite_to(rw, node, bias ? rw.add(op::Add, {plain, bias}) : plain, "flattened-product");
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void UnflattenProducts::operator()(Rewriter<needs>& rw) const {
  detail::peephole::run_rules(rw, rw.nodes(op::Reshape), detail::peephole::multiply_without_flattening);
}

}  // namespace dimguard::passes
