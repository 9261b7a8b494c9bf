#pragma once

#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/passes/unflatten_products.hpp"

namespace dimguard::passes {
namespace detail {

/// Reshape(Gemm(Reshape(x), w, b)), where the Reshapes only join and part the leading axes, is MatMul(x, w) + b.
inline Result unflattened(BasicRewriter& rw, Node node, Node product, Value source) {
  Value weight = product.input(1);
  const Value bias = product.input(2);
  const bool is_scaled = product.float_attribute("alpha", 1) != 1 || product.float_attribute("beta", 1) != 1;
  if (is_scaled || (bias && !bias.shape().has_rank(1))) return decline("the Gemm is no plain layer");
  const bool is_transposed = product.int_attribute("transB", 0) != 0;
  if (is_transposed && (weight.tensor() == nullptr || weight.use_count() > 1 || !may_copy(*weight.tensor())))
    return decline("the weight can't be transposed for free");
  Dims rows = node.output().shape().to_dims();
  rows.back() = product.input(0).shape()[1];
  const Value input = view_as(rw, node, source, rows);
  if (!input || (input != source && (node.input(1).tensor() != nullptr || product.input(0).use_count() > 1)))
    return decline("it would save no node");
  if (is_transposed) weight = rw.add(op::Transpose, {weight}, {{"perm", Ints{1, 0}}});  // a constant, soon
  const Value plain = rw.add(op::MatMul, {input, weight});
  return bias ? rw.add(op::Add, {plain, bias}) : plain;
}

}  // namespace detail

DIMGUARD_INLINE void UnflattenProducts::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  const auto flat_product = one_of(Gemm, MatMul)(having(Trait::View)(x, etc).as(y), z, etc).exclusive().as(inner);
  rule_set(rule("flattened-product", Reshape(flat_product, anything))
               .when(rank(y) == 2 && rank(z) == 2 && rank(matched) > 2 && attribute(inner, "transA", 0) == 0)
               .when(dim(matched, -1) == dim(inner, 1))
               .when(dim(matched, -1) != 0 && dim(y, 1) != 0)  // or the old Reshape says nothing about the rows
               .to(unflattened, matched, inner, x))(rw);
}

}  // namespace dimguard::passes
