// The kernels that dimguard comes with, a file per operator family.
#pragma once

#include "dimguard/eval/impl/kernels/operations.hpp"

namespace dimguard::detail::kernels {

/// Built on first use, and immutable.
DIMGUARD_INLINE const Kernels& builtin_kernels();

DIMGUARD_INLINE void add_arithmetic_kernels(Kernels& table);
DIMGUARD_INLINE void add_attention_kernels(Kernels& table);
DIMGUARD_INLINE void add_cast_kernels(Kernels& table);
DIMGUARD_INLINE void add_contrib_kernels(Kernels& table);
DIMGUARD_INLINE void add_contrib_attention_kernels(Kernels& table);
DIMGUARD_INLINE void add_contrib_quantized_kernels(Kernels& table);
DIMGUARD_INLINE void add_control_flow_kernels(Kernels& table);
DIMGUARD_INLINE void add_convolution_kernels(Kernels& table);
DIMGUARD_INLINE void add_generator_kernels(Kernels& table);
DIMGUARD_INLINE void add_indexing_kernels(Kernels& table);
DIMGUARD_INLINE void add_layout_kernels(Kernels& table);
DIMGUARD_INLINE void add_matrix_kernels(Kernels& table);
DIMGUARD_INLINE void add_ml_features_kernels(Kernels& table);
DIMGUARD_INLINE void add_ml_models_kernels(Kernels& table);
DIMGUARD_INLINE void add_normalization_kernels(Kernels& table);
DIMGUARD_INLINE void add_pooling_kernels(Kernels& table);
DIMGUARD_INLINE void add_quantization_kernels(Kernels& table);
DIMGUARD_INLINE void add_random_kernels(Kernels& table);
DIMGUARD_INLINE void add_recurrent_kernels(Kernels& table);
DIMGUARD_INLINE void add_reduction_kernels(Kernels& table);
DIMGUARD_INLINE void add_resize_kernels(Kernels& table);
DIMGUARD_INLINE void add_sampling_kernels(Kernels& table);
DIMGUARD_INLINE void add_search_kernels(Kernels& table);
DIMGUARD_INLINE void add_sequence_kernels(Kernels& table);
DIMGUARD_INLINE void add_signal_kernels(Kernels& table);
DIMGUARD_INLINE void add_text_kernels(Kernels& table);
DIMGUARD_INLINE void add_unary_kernels(Kernels& table);

}  // namespace dimguard::detail::kernels

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/eval/impl/kernels/arithmetic.ipp"
#include "dimguard/eval/impl/kernels/attention.ipp"
#include "dimguard/eval/impl/kernels/cast.ipp"
#include "dimguard/eval/impl/kernels/contrib.ipp"
#include "dimguard/eval/impl/kernels/contrib_attention.ipp"
#include "dimguard/eval/impl/kernels/contrib_quantized.ipp"
#include "dimguard/eval/impl/kernels/control_flow.ipp"
#include "dimguard/eval/impl/kernels/convolution.ipp"
#include "dimguard/eval/impl/kernels/families.ipp"
#include "dimguard/eval/impl/kernels/generators.ipp"
#include "dimguard/eval/impl/kernels/indexing.ipp"
#include "dimguard/eval/impl/kernels/layout.ipp"
#include "dimguard/eval/impl/kernels/matrices.ipp"
#include "dimguard/eval/impl/kernels/ml_features.ipp"
#include "dimguard/eval/impl/kernels/ml_models.ipp"
#include "dimguard/eval/impl/kernels/normalization.ipp"
#include "dimguard/eval/impl/kernels/pooling.ipp"
#include "dimguard/eval/impl/kernels/quantization.ipp"
#include "dimguard/eval/impl/kernels/random.ipp"
#include "dimguard/eval/impl/kernels/recurrent.ipp"
#include "dimguard/eval/impl/kernels/reductions.ipp"
#include "dimguard/eval/impl/kernels/resize.ipp"
#include "dimguard/eval/impl/kernels/sampling.ipp"
#include "dimguard/eval/impl/kernels/search.ipp"
#include "dimguard/eval/impl/kernels/sequence.ipp"
#include "dimguard/eval/impl/kernels/signal.ipp"
#include "dimguard/eval/impl/kernels/text.ipp"
#include "dimguard/eval/impl/kernels/unary.ipp"
#endif
