#pragma once

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

DIMGUARD_INLINE const Kernels& builtin_kernels() {
  static const Kernels all = [] {
    Kernels table;
    add_arithmetic_kernels(table);
    add_attention_kernels(table);
    add_cast_kernels(table);
    add_contrib_kernels(table);
    add_contrib_attention_kernels(table);
    add_contrib_quantized_kernels(table);
    add_control_flow_kernels(table);
    add_convolution_kernels(table);
    add_generator_kernels(table);
    add_indexing_kernels(table);
    add_layout_kernels(table);
    add_matrix_kernels(table);
    add_ml_features_kernels(table);
    add_ml_models_kernels(table);
    add_normalization_kernels(table);
    add_pooling_kernels(table);
    add_quantization_kernels(table);
    add_random_kernels(table);
    add_recurrent_kernels(table);
    add_reduction_kernels(table);
    add_resize_kernels(table);
    add_sampling_kernels(table);
    add_search_kernels(table);
    add_sequence_kernels(table);
    add_signal_kernels(table);
    add_text_kernels(table);
    add_unary_kernels(table);
    return table;
  }();
  return all;
}

}  // namespace dimguard::detail::kernels
