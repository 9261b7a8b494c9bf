#pragma once

#include "dimguard/passes/fuse_swish.hpp"
#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes::detail::swish {

inline void fuse(Rewriter<Needs<>>& rw, Target target) {
  const auto swish = [target](BasicRewriter& rewriter, Value value, Node gate) -> Result {
    double alpha = 1;
    if (const Node product = gate.input(0).producer(); gate.input(0) != value) {
      const Value factor = product.input(product.input(0) == value ? 1 : 0);
      if (!is_single(factor)) return decline("the factor has several elements");
      alpha = factor.tensor()->double_at(0);
    }
    if (target == Target::Standard) return rewriter.add(op::Swish, {value}, {{"alpha", alpha}});
    return rewriter.add_node("com.microsoft", "QuickGelu", {value}, {{"alpha", alpha}}, 1).output();
  };
  rule_set(rule("swish", x * Sigmoid(either(x, x * c)).as(inner))
               .when(element_type(x) == ElementType::Float)
               .exclusive()
               .to(swish, x, inner))(rw);
}

}  // namespace dimguard::passes::detail::swish

namespace dimguard::passes {

DIMGUARD_INLINE void FuseSwish::operator()(Rewriter<needs>& rw) const {
  if (rw.has(op::Swish) || target == Target::OnnxRuntime) detail::swish::fuse(rw, target);
}

}  // namespace dimguard::passes
