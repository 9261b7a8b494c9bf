#pragma once

#include "dimguard/passes/fuse_matmul_add.hpp"
#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes {

DIMGUARD_INLINE void FuseMatMulAdd::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  const auto plus_bias = [](const auto& product) {
    // Gemm broadcasts its bias to the product, but not the product to its bias.
    return rule("matmul-add", product.exclusive().as(inner) + z)
        .when(rank(x) == 2 && rank(y) == 2)
        .when(shape(inner) == shape(matched))
        .when("every runtime has a Gemm of this type", has_common_float, x);
  };
  static const auto rules = rule_set(plus_bias(MatMul(x, y)).to(Gemm(x, y, z)),
                                     plus_bias(Gemm(x, y)).to(Gemm(x, y, z).like(inner).with({"beta", 1.0F})));
  rules(rw);
}

}  // namespace dimguard::passes
