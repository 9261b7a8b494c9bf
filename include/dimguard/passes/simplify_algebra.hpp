#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Identities such as `x * 1` and `Not(Not(x))`, which hold for NaN, infinities and integer overflow too.
struct SimplifyAlgebra {
  using needs = Needs<>;
  static constexpr std::string_view name = "simplify-algebra";
  static constexpr std::string_view summary = "Apply identities that hold for NaN, infinities and overflow too";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/simplify_algebra.ipp"
#endif
