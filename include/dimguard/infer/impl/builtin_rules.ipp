#pragma once

#include "dimguard/infer/impl/builtin_rules.hpp"
#include "dimguard/infer/impl/rules/contrib.hpp"
#include "dimguard/infer/impl/rules/control_flow.hpp"
#include "dimguard/infer/impl/rules/families.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE const ShapeRules& builtin_rules() {
  static const ShapeRules all = [] {
    ShapeRules table;
    rules::add_attention_rules(table);
    rules::add_convolution_rules(table);
    rules::add_data_dependent_rules(table);
    rules::add_elementwise_rules(table);
    rules::add_generator_rules(table);
    rules::add_indexing_rules(table);
    rules::add_joining_rules(table);
    rules::add_layout_rules(table);
    rules::add_matrix_rules(table);
    rules::add_normalization_rules(table);
    rules::add_quantization_rules(table);
    rules::add_reduction_rules(table);
    rules::add_resampling_rules(table);
    rules::add_reshape_rule(table);
    rules::add_signal_rules(table);
    rules::add_slice_rule(table);
    add_control_flow_rules(table);
    add_sequence_rules(table);
    rules::add_contrib_rules(table);
    rules::add_contrib_attention_rules(table);
    rules::add_contrib_quantized_rules(table);
    rules::add_retired_rules(table);
    rules::add_ml_rules(table);
    rules::add_preview_rules(table);
    return table;
  }();
  return all;
}

}  // namespace dimguard::detail
