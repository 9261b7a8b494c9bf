#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Makes a Gemm of a product of floating-point matrices and the Add after it.
struct FuseMatMulAdd {
  using needs = Needs<>;
  static constexpr std::string_view name = "fuse-matmul-add";
  static constexpr std::string_view summary = "Make a Gemm of a MatMul of matrices and its Add";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fuse_matmul_add.ipp"
#endif
