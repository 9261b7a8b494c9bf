// The families of built-in shape rules, a file each.
#pragma once

#include "dimguard/infer/impl/rules/common.hpp"

namespace dimguard::detail::rules {

DIMGUARD_INLINE void add_attention_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_convolution_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_data_dependent_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_elementwise_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_generator_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_indexing_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_joining_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_layout_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_matrix_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_normalization_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_quantization_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_reduction_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_resampling_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_reshape_rule(ShapeRules& rules);
DIMGUARD_INLINE void add_signal_rules(ShapeRules& rules);
DIMGUARD_INLINE void add_slice_rule(ShapeRules& rules);

}  // namespace dimguard::detail::rules

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/rules/attention.ipp"
#include "dimguard/infer/impl/rules/convolution.ipp"
#include "dimguard/infer/impl/rules/data_dependent.ipp"
#include "dimguard/infer/impl/rules/elementwise.ipp"
#include "dimguard/infer/impl/rules/generators.ipp"
#include "dimguard/infer/impl/rules/indexing.ipp"
#include "dimguard/infer/impl/rules/joining.ipp"
#include "dimguard/infer/impl/rules/layout.ipp"
#include "dimguard/infer/impl/rules/matrices.ipp"
#include "dimguard/infer/impl/rules/normalization.ipp"
#include "dimguard/infer/impl/rules/quantization.ipp"
#include "dimguard/infer/impl/rules/reductions.ipp"
#include "dimguard/infer/impl/rules/resampling.ipp"
#include "dimguard/infer/impl/rules/reshape.ipp"
#include "dimguard/infer/impl/rules/signal.ipp"
#include "dimguard/infer/impl/rules/slice.ipp"
#endif
