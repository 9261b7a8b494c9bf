// Every change of an operator's meaning or spelling since opset 7. New element types are in the schemas.
#pragma once

#include "dimguard/program/impl/opset/arithmetic.hpp"
#include "dimguard/program/impl/opset/images.hpp"
#include "dimguard/program/impl/opset/layers.hpp"

namespace dimguard::detail::opsets {

struct Change {
  int version;
  Op ops[9];
  /// Null where there is nothing to do, or no way down is offered.
  void (*raise)(Respelling&);
  void (*lower)(Respelling&);

  bool lies_between(Op op, int from, int to) const {
    return std::min(from, to) < version && version <= std::max(from, to) && (from < to ? raise : lower) != nullptr &&
           std::find(std::begin(ops), std::end(ops), op) != std::end(ops);
  }
};

/// Sorted by version.
inline constexpr Change changes[] = {
    {9, {op::BatchNormalization}, raise_spatial, nullptr},
    {9, {op::Scan}, raise_scan, nullptr},
    {9, {op::Upsample}, raise_upsample_scales, nullptr},
    {10, {op::Dropout}, raise_dropout_mask, nullptr},
    {10, {op::Slice}, raise_slice, nullptr},
    {10, {op::TopK}, raise_top_k, nullptr},
    {10, {op::Upsample}, raise_upsample, nullptr},
    {11, {op::Clip}, raise_clip, nullptr},
    {11, {op::Pad}, raise_pad, nullptr},
    {11, {op::Resize}, raise_resize_coordinates, nullptr},
    {11, {op::Scatter}, raise_scatter, nullptr},
    {12, {op::ArgMax, op::ArgMin}, nullptr, lower_last_index},
    {12, {op::Clip}, nullptr, lower_clip},
    {12, {op::Constant}, nullptr, lower_constant},
    {12, {op::Dropout}, raise_dropout, lower_dropout},
    {12, {op::Max, op::Min}, nullptr, lower_integer_extreme},
    {12, {op::Pow}, nullptr, lower_pow},
    {13, {op::DequantizeLinear, op::QuantizeLinear}, nullptr, lower_quantization_axis},
    {13, {op::Erf}, raise_integer_erf, nullptr},
    {13, {op::Hardmax, op::LogSoftmax, op::Softmax}, raise_softmax, lower_softmax},
    {13, {op::MeanVarianceNormalization}, raise_variance_axes, nullptr},
    {13, {op::ReduceSum}, raise_axes, lower_reduction},
    {13, {op::Resize}, raise_resize_inputs, lower_resize_inputs},
    {13, {op::Split}, raise_split_sizes, lower_split_sizes},
    {13, {op::Squeeze, op::Unsqueeze}, raise_axes, lower_axes},
    {14, {op::BatchNormalization}, raise_training_mode, nullptr},
    {14, {op::GRU, op::LSTM, op::RNN}, nullptr, lower_recurrent_layout},
    {14, {op::Relu}, nullptr, lower_integer_relu},
    {14, {op::Reshape}, nullptr, lower_reshape},
    {15, {op::BatchNormalization}, nullptr, lower_parameter_types},
    {15, {op::Shape}, nullptr, lower_shape},
    {16, {op::RoiAlign}, raise_roi_align, lower_roi_align},
    {18, {op::OptionalGetElement, op::OptionalHasElement}, nullptr, lower_optional},
    {18, {op::Pad}, nullptr, lower_pad_axes},
    {18,
     {op::ReduceL1, op::ReduceL2, op::ReduceLogSum, op::ReduceLogSumExp, op::ReduceMax, op::ReduceMean, op::ReduceMin,
      op::ReduceProd, op::ReduceSumSquare},
     raise_axes,
     lower_reduction},
    {18, {op::Resize}, nullptr, lower_resize_axes},
    {18, {op::ScatterElements, op::ScatterND}, nullptr, lower_scatter_reduction},
    {18, {op::Split}, raise_split_count, lower_split_count},
    {19, {op::AveragePool}, raise_average_pool, lower_average_pool},
    {19, {op::Pad}, nullptr, lower_pad_mode},
    {19, {op::Resize}, nullptr, lower_resize_coordinates},
    {20, {op::DFT}, raise_dft, lower_dft},
    {20, {op::GridSample}, raise_grid_sample, lower_grid_sample},
    {21, {op::DequantizeLinear, op::QuantizeLinear}, nullptr, lower_quantization_blocks},
    {21, {op::GroupNormalization}, raise_group_normalization, lower_group_normalization},
    {22, {op::AveragePool, op::LpPool, op::MaxPool}, nullptr, lower_pool},
    {23, {op::DequantizeLinear, op::QuantizeLinear}, nullptr, lower_quantization_types},
    {24, {op::Attention}, nullptr, lower_attention_mask},
};

/// For an attribute that a later opset added: whether the operator means the same without it.
inline bool is_idle(Node node, const Attribute& attribute) {
  const std::string& name = attribute.name;
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  // These concern only element types that came with them.
  if (is_one_of({"round_mode", "saturate"})) return true;
  if (name == "stash_type") return node.op() == op::Range && attribute.integer == 1;
  if (name == "dilations") return std::ranges::count(attribute.integers, 1) == std::ssize(attribute.integers);
  if (name == "keep_aspect_ratio_policy") return node.string_attribute(name) == "stretch";
  if (name == "reduction") return node.string_attribute(name) == "none";
  if (is_one_of({"left_window_size", "right_window_size"})) return attribute.integer == -1;
  return is_one_of({"antialias", "batch_dims", "block_size", "ceil_mode", "layout", "select_last_index", "start",
                    "training_mode"}) &&
         attribute.integer == 0;
}

}  // namespace dimguard::detail::opsets
