#pragma once

#include <numbers>

#include "dimguard/passes/fuse_gelu.hpp"
#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes {
namespace detail {

/// ONNX's operator where the opset has it, and else ONNX Runtime's.
template <bool WithTanh>
Value gelu_of(BasicRewriter& rw, Value input) {
  if (rw.has(op::Gelu)) return rw.add(op::Gelu, {input}, WithTanh ? Attributes{{"approximate", "tanh"}} : Attributes{});
  return rw.add_node("com.microsoft", WithTanh ? "FastGelu" : "Gelu", {input}, {}, 1).output();
}

}  // namespace detail

DIMGUARD_INLINE void FuseGelu::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  if (!rw.has(op::Gelu) && target != Target::OnnxRuntime) return;
  static const auto rules = [] {
    constexpr double root_of_two_over_pi = std::numbers::inv_sqrtpi * std::numbers::sqrt2;
    // x * gate / 2, in whichever order the exporter multiplied. Float is the only type for which every runtime has
    // Gelu.
    const auto gated = [](std::string_view rule_name, const auto& gate) {
      return rule(rule_name, either(x * gate * 0.5, x * 0.5 * gate, x * (gate * 0.5), x * gate / 2))
          .when(element_type(x) == ElementType::Float)
          .exclusive();
    };
    const auto exact = 1 + Erf(either(x / std::numbers::sqrt2, x * (1 / std::numbers::sqrt2)));
    const auto cubic = either(0.044715 * either(Pow(x, 3), x * x * x), 0.044715 * x * x * x);
    const auto factored = root_of_two_over_pi * x * (1 + either(0.044715 * x * x, 0.044715 * (x * x)));
    const auto approximate = 1 + Tanh(either(root_of_two_over_pi * (x + cubic), factored));
    return rule_set(gated("gelu", exact).to(gelu_of<false>, x), gated("tanh-gelu", approximate).to(gelu_of<true>, x));
  }();
  rules(rw);
}

}  // namespace dimguard::passes
