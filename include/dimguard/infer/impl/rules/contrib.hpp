// The rules of operators outside the default domain, and of those that ONNX Runtime adds to it.
#pragma once

#include "dimguard/infer/impl/rules/common.hpp"

namespace dimguard::detail::rules {

/// Adds one rule for operators of `com.microsoft`, a domain of one version.
inline void add_microsoft_rule(ShapeRules& rules, std::initializer_list<const char*> names,
                               void (*rule)(ShapeContext&)) {
  for (const char* name : names) rules.add("com.microsoft", name, rule, 1);
}

inline void infer_like_first_input(ShapeContext& ctx) { ctx.set_output(0, ctx.element_type(0), ctx.shape(0)); }

DIMGUARD_INLINE void add_contrib_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_contrib_attention_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_contrib_quantized_rules(ShapeRules& rules);
/// The experimental operators that opset 10 dropped.
DIMGUARD_INLINE void add_retired_rules(ShapeRules& rules);
/// `ai.onnx.ml`.
DIMGUARD_INLINE void add_ml_rules(ShapeRules& rules);
/// `ai.onnx.preview` and `ai.onnx.preview.training`.
DIMGUARD_INLINE void add_preview_rules(ShapeRules& rules);

}  // namespace dimguard::detail::rules

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/rules/contrib.ipp"
#include "dimguard/infer/impl/rules/contrib_attention.ipp"
#include "dimguard/infer/impl/rules/contrib_preview.ipp"
#include "dimguard/infer/impl/rules/contrib_quantized.ipp"
#include "dimguard/infer/impl/rules/contrib_retired.ipp"
#include "dimguard/infer/impl/rules/ml.ipp"
#endif
