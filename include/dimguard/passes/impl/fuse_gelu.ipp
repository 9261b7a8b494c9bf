#pragma once

#include <numbers>

#include "dimguard/passes/fuse_gelu.hpp"
#include "dimguard/pattern.hpp"

namespace dimguard::detail::fusions {

inline pattern::Rules<Needs<>> gelu_rules() {
  using namespace pattern;
  constexpr auto x = pattern::any<"x">;
  constexpr double root_of_two_over_pi = std::numbers::inv_sqrtpi * std::numbers::sqrt2;

  // x * gate / 2, in whichever order the exporter multiplied.
  const auto gated = [&](const auto& gate) {
    return either(x * gate * 0.5, x * 0.5 * gate, x * (gate * 0.5), x * gate / 2);
  };
  const auto exact = 1 + Erf(either(x / std::numbers::sqrt2, x * (1 / std::numbers::sqrt2)));
  const auto approximate = 1 + Tanh(root_of_two_over_pi * (x + 0.044715 * either(Pow(x, 3), x * x * x)));
  const auto is_float = element_type(x) == ElementType::Float;  // the only type for which every runtime has Gelu
  return Rules(
      "", rule("gelu", gated(exact)).when(is_float).exclusive().to(Gelu(x)),
      rule("tanh-gelu", gated(approximate)).when(is_float).exclusive().to(Gelu(x).with({"approximate", "tanh"})));
}

}  // namespace dimguard::detail::fusions

namespace dimguard::passes {

DIMGUARD_INLINE void FuseGelu::operator()(Rewriter<needs>& rw) const {
  if (rw.has(op::Gelu)) detail::fusions::gelu_rules()(rw);
}

}  // namespace dimguard::passes
