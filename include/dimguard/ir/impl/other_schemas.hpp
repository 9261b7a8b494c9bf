// The schema of each operator outside the standard set that has a built-in shape rule or kernel. ONNX Runtime extends
// its operators without a new version, so only a node's inputs and attributes tell that it is of a later kind.
// test/peer/check_other_domains.py holds the table against ONNX Runtime's.
#pragma once

#include <algorithm>
#include <string_view>

#include "dimguard/ir/traits.hpp"

namespace dimguard::detail {

struct OtherSchema {
  std::string_view domain;
  std::string_view op_type;
  int max_inputs;               ///< -1: no limit
  std::string_view attributes;  ///< of all versions, separated by spaces
  Trait traits = Trait::None;   ///< at version 1 of the domain
};

// clang-format off
/// Sorted by domain and operator.
inline constexpr OtherSchema other_schemas[] = {
    {"", "Affine", 1, "alpha beta"},
    {"", "ConstantFill", 1, "dtype extra_shape input_as_shape shape value"},
    {"", "Crop", 1, "border scale"},
    {"", "DynamicSlice", 4, ""},
    {"", "GRUUnit", 4, "drop_states"},
    {"", "GivenTensorFill", 1, "extra_shape input_as_shape shape values"},
    {"", "ImageScaler", 1, "bias scale"},
    {"", "LayerNormalization", 3, "axis epsilon stash_type"},
    {"", "MeanVarianceNormalization", 1, "across_channels normalize_variance"},
    {"", "MemcpyFromHost", 1, ""},
    {"", "MemcpyToHost", 1, ""},
    {"", "ParametricSoftplus", 1, "alpha beta"},
    {"", "Scale", 1, "scale"},
    {"", "ScaledTanh", 1, "alpha beta"},
    {"", "SimplifiedLayerNormalization", 2, "axis epsilon stash_type"},
    {"", "ThresholdedRelu", 1, "alpha"},
    {"ai.onnx.ml", "ArrayFeatureExtractor", 2, ""},
    {"ai.onnx.ml", "Binarizer", 1, "threshold"},
    {"ai.onnx.ml", "CastMap", 1, "cast_to map_form max_map"},
    {"ai.onnx.ml", "CategoryMapper", 1, "cats_int64s cats_strings default_int64 default_string"},
    {"ai.onnx.ml", "DictVectorizer", 1, "int64_vocabulary string_vocabulary"},
    {"ai.onnx.ml", "FeatureVectorizer", -1, "inputdimensions"},
    {"ai.onnx.ml", "Imputer", 1, "imputed_value_floats imputed_value_int64s replaced_value_float replaced_value_int64"},
    {"ai.onnx.ml", "LabelEncoder", 1,
     "classes_strings default_float default_int64 default_string default_tensor keys_floats keys_int64s keys_strings"
     " keys_tensor values_floats values_int64s values_strings values_tensor"},
    {"ai.onnx.ml", "LinearClassifier", 1,
     "classlabels_ints classlabels_strings coefficients intercepts multi_class post_transform"},
    {"ai.onnx.ml", "LinearRegressor", 1, "coefficients intercepts post_transform targets"},
    {"ai.onnx.ml", "Normalizer", 1, "norm"},
    {"ai.onnx.ml", "OneHotEncoder", 1, "cats_int64s cats_strings zeros"},
    {"ai.onnx.ml", "SVMClassifier", 1,
     "classlabels_ints classlabels_strings coefficients kernel_params kernel_type post_transform prob_a prob_b rho "
     "support_vectors vectors_per_class"},
    {"ai.onnx.ml", "SVMRegressor", 1,
     "coefficients kernel_params kernel_type n_supports one_class post_transform rho support_vectors"},
    {"ai.onnx.ml", "Scaler", 1, "offset scale"},
    {"ai.onnx.ml", "TreeEnsemble", 1,
     "aggregate_function leaf_targetids leaf_weights membership_values n_targets nodes_falseleafs nodes_falsenodeids"
     " nodes_featureids nodes_hitrates nodes_missing_value_tracks_true nodes_modes nodes_splits nodes_trueleafs "
     "nodes_truenodeids post_transform tree_roots"},
    {"ai.onnx.ml", "TreeEnsembleClassifier", 1,
     "base_values base_values_as_tensor class_ids class_nodeids class_treeids class_weights class_weights_as_tensor "
     "classlabels_int64s classlabels_strings nodes_falsenodeids nodes_featureids nodes_hitrates "
     "nodes_hitrates_as_tensor nodes_missing_value_tracks_true nodes_modes nodes_nodeids nodes_treeids "
     "nodes_truenodeids nodes_values nodes_values_as_tensor post_transform"},
    {"ai.onnx.ml", "TreeEnsembleRegressor", 1,
     "aggregate_function base_values base_values_as_tensor n_targets nodes_falsenodeids nodes_featureids "
     "nodes_hitrates nodes_hitrates_as_tensor nodes_missing_value_tracks_true nodes_modes nodes_nodeids "
     "nodes_treeids nodes_truenodeids nodes_values nodes_values_as_tensor post_transform target_ids target_nodeids "
     "target_treeids target_weights target_weights_as_tensor"},
    {"ai.onnx.ml", "ZipMap", 1, "classlabels_int64s classlabels_strings"},
    {"ai.onnx.preview", "FlexAttention", 3, "prob_mod scale score_mod softmax_precision"},
    {"ai.onnx.preview.training", "Adagrad", -1, "decay_factor epsilon norm_coefficient"},
    {"ai.onnx.preview.training", "Adam", -1, "alpha beta epsilon norm_coefficient norm_coefficient_post"},
    {"ai.onnx.preview.training", "Gradient", -1, "xs y zs"},
    {"ai.onnx.preview.training", "Momentum", -1, "alpha beta mode norm_coefficient"},
    {"com.microsoft", "Attention", 7,
     "do_rotary mask_filter_value num_heads past_present_share_buffer qkv_hidden_sizes rotary_embedding_dim scale "
     "unidirectional", Trait::Pure},
    {"com.microsoft", "BiasAdd", 3, ""},
    {"com.microsoft", "BiasDropout", 5, "seed"},
    {"com.microsoft", "BiasGelu", 2, "", Trait::Pure},
    {"com.microsoft", "BiasSoftmax", 2, "axis is_inner_broadcast"},
    {"com.microsoft", "BiasSplitGelu", 2, ""},
    {"com.microsoft", "CDist", 2, "metric"},
    {"com.microsoft", "CausalConvWithState", 4, "activation ndim"},
    {"com.microsoft", "ComplexMul", 2, ""},
    {"com.microsoft", "ComplexMulConj", 2, ""},
    {"com.microsoft", "DecoderMaskedMultiHeadAttention", 11,
     "mask_filter_value num_heads output_qk past_present_share_buffer scale"},
    {"com.microsoft", "DecoderMaskedSelfAttention", 9,
     "do_rotary mask_filter_value num_heads past_present_share_buffer scale"},
    {"com.microsoft", "DequantizeLinear", 3, "axis", Trait::Pure},
    {"com.microsoft", "DynamicQuantizeLSTM", 12,
     "activation_alpha activation_beta activations clip direction hidden_size input_forget", Trait::Pure},
    {"com.microsoft", "DynamicQuantizeMatMul", 5, "", Trait::Pure},
    {"com.microsoft", "EmbedLayerNormalization", 9, "epsilon mask_index_type", Trait::Pure},
    {"com.microsoft", "FastGelu", 2, "", Trait::Pure},
    {"com.microsoft", "FusedConv", 4,
     "activation activation_params auto_pad dilations group kernel_shape pads strides", Trait::Pure},
    {"com.microsoft", "FusedGemm", 3,
     "activation activation_alpha activation_beta activation_gamma alpha beta transA transB", Trait::Pure},
    {"com.microsoft", "FusedMatMul", 2, "alpha transA transB transBatchA transBatchB", Trait::Pure},
    {"com.microsoft", "FusedMatMulActivation", 2,
     "activation activation_alpha activation_axis activation_beta activation_gamma alpha transA transB transBatchA "
     "transBatchB"},
    {"com.microsoft", "GatedRelativePositionBias", 7, "num_heads"},
    {"com.microsoft", "GatherBlockQuantized", 4, "bits block_size gather_axis quantize_axis"},
    {"com.microsoft", "Gelu", 1, "", Trait::Unary},
    {"com.microsoft", "GemmFastGelu", 3, ""},
    {"com.microsoft", "GemmFloat8", 6, "activation alpha beta dtype transA transB"},
    {"com.microsoft", "GemmaRotaryEmbedding", 5, ""},
    {"com.microsoft", "GroupNorm", 3, "activation channels_last epsilon groups"},
    {"com.microsoft", "GroupQueryAttention", 14,
     "do_rotary k_quant_type kv_cache_bit_width kv_num_heads local_window_size num_heads qk_output "
     "rotary_interleaved scale sliding_window_cache smooth_softmax softcap v_quant_type"},
    {"com.microsoft", "Inverse", 1, ""},
    {"com.microsoft", "LinearAttention", 6, "chunk_size kv_num_heads q_num_heads scale update_rule"},
    {"com.microsoft", "LongformerAttention", 7, "num_heads window"},
    {"com.microsoft", "MatMulBnb4", 3, "K N block_size quant_type training_mode transB"},
    {"com.microsoft", "MatMulInteger16", 2, ""},
    {"com.microsoft", "MatMulIntegerToFloat", 7, "", Trait::Pure},
    {"com.microsoft", "MatMulNBits", 6, "K N accuracy_level bits block_size", Trait::Pure},
    {"com.microsoft", "MoE", 8,
     "activation_alpha activation_beta activation_type k normalize_routing_weights swiglu_fusion swiglu_limit "
     "use_sparse_mixer"},
    {"com.microsoft", "MultiHeadAttention", 10, "mask_filter_value num_heads scale unidirectional", Trait::Pure},
    {"com.microsoft", "MurmurHash3", 1, "positive seed"},
    {"com.microsoft", "NGramRepeatBlock", 2, "ngram_size"},
    {"com.microsoft", "NhwcMaxPool", 1, "auto_pad ceil_mode dilations kernel_shape pads strides"},
    {"com.microsoft", "PackedAttention", 6, "num_heads qkv_hidden_sizes scale"},
    {"com.microsoft", "PackedMultiHeadAttention", 7, "mask_filter_value num_heads scale"},
    {"com.microsoft", "PagedAttention", 10,
     "do_rotary kv_num_heads local_window_size num_heads rotary_interleaved scale softcap"},
    {"com.microsoft", "QAttention", 9,
     "do_rotary mask_filter_value num_heads past_present_share_buffer scale unidirectional"},
    {"com.microsoft", "QEmbedLayerNormalization", 18, "epsilon"},
    {"com.microsoft", "QGemm", 9, "alpha transA transB"},
    {"com.microsoft", "QLinearAdd", 8, ""},
    {"com.microsoft", "QLinearAveragePool", 5,
     "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides"},
    {"com.microsoft", "QLinearConcat", -1, "axis"},
    {"com.microsoft", "QLinearConv", 9, "auto_pad channels_last dilations group kernel_shape pads strides"},
    {"com.microsoft", "QLinearGlobalAveragePool", 5, "channels_last"},
    {"com.microsoft", "QLinearLeakyRelu", 5, "alpha"},
    {"com.microsoft", "QLinearMul", 8, ""},
    {"com.microsoft", "QLinearReduceMean", 5, "axes keepdims"},
    {"com.microsoft", "QLinearSigmoid", 5, ""},
    {"com.microsoft", "QLinearSoftmax", 5, "axis opset"},
    {"com.microsoft", "QLinearWhere", 9, ""},
    {"com.microsoft", "QMoE", 15,
     "activation_alpha activation_beta activation_type block_size expert_weight_bits k normalize_routing_weights "
     "swiglu_fusion swiglu_limit use_sparse_mixer"},
    {"com.microsoft", "QuantizeLinear", 3, "axis", Trait::Pure},
    {"com.microsoft", "QuickGelu", 1, "alpha", Trait::Unary},
    {"com.microsoft", "RelativePositionBias", 3, "is_bidirectional max_distance"},
    {"com.microsoft", "RemovePadding", 2, ""},
    {"com.microsoft", "RestorePadding", 2, ""},
    {"com.microsoft", "RotaryEmbedding", 4, "interleaved is_packed_batching num_heads rotary_embedding_dim scale",
     Trait::Pure},
    {"com.microsoft", "SkipGroupNorm", 5, "activation channels_last epsilon groups"},
    {"com.microsoft", "SkipLayerNormalization", 5, "epsilon", Trait::Pure},
    {"com.microsoft", "SkipSimplifiedLayerNormalization", 4, "epsilon", Trait::Pure},
    {"com.microsoft", "SparseAttention", 11,
     "do_rotary kv_num_heads num_heads rotary_interleaved scale sparse_block_size"},
    {"com.microsoft", "Tokenizer", 1, "mark mincharnum pad_value separators tokenexp"},
    {"com.microsoft", "TorchEmbedding", 4, ""},
    {"com.microsoft", "TransposeMatMul", 2, "alpha transA transB"},
    {"com.microsoft", "Trilu", 2, "upper"},
    {"com.microsoft", "UnfoldTensor", 1, "dim size step"},
};
// clang-format on

/// Null if there is none.
inline const OtherSchema* find_other_schema(std::string_view domain, std::string_view op_type) {
  const auto* row = std::partition_point(std::begin(other_schemas), std::end(other_schemas), [&](const auto& each) {
    return each.domain != domain ? each.domain < domain : each.op_type < op_type;
  });
  return row != std::end(other_schemas) && row->domain == domain && row->op_type == op_type ? row : nullptr;
}

}  // namespace dimguard::detail
