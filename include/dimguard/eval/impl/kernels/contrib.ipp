// ONNX Runtime's fused operators, and those that ONNX retired.
#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

inline void run_bias_gelu(Context& c) {
  finish(c, 0, gelu(c, add_input(c, working_input(c, 0), 1), c.node().op_type() == "FastGelu"));
}

inline void run_quick_gelu(Context& c) {
  c.set_output(0, apply(c, {op::Swish, real_of(c, "alpha", 1.702F)}, c.input(0)));
}

inline void run_fused_matmul(Context& c) {
  const auto operand = [&](std::size_t input, const char* moves_batch) {
    Tensor x = working_input(c, input);
    if (!flag_of(c, moves_batch)) return x;
    require(x.rank() > 2, "transposing the batch takes a batch axis");
    return move_axis(c, x, 0, x.rank() - 2);
  };
  const Tensor a = operand(0, "transBatchA");
  const Tensor y = matmul(c, flag_of(c, "transA") && a.rank() > 1 ? transpose_matrices(c, a) : a,
                          operand(1, "transBatchB"), flag_of(c, "transB"));
  const double alpha = real_of(c, "alpha", 1);
  finish(c, 0, alpha == 1 ? y : combine(c, op::Mul, y, alpha));
}

inline Tensor fused_activation(Context& c, const Tensor& x, const std::vector<float>& parameters) {
  const std::string_view name = c.node().string_attribute("activation", "Identity");
  const Op op = find_op(name, newest_opset);
  if (op == op::Identity || op == op::Relu || op == op::Tanh || op == op::Sigmoid || op == op::Softplus ||
      op == op::Softsign) {
    return apply(c, {op}, x);
  }
  const bool takes_one = op == op::LeakyRelu || op == op::Elu || op == op::ThresholdedRelu;
  if (!takes_one && op != op::HardSigmoid && op != op::Clip) unsupported({"the activation ", name});
  require(parameters.size() >= (takes_one ? 1U : 2U), "the activation lacks its parameters");
  if (op == op::Clip) return combine(c, op::Min, combine(c, op::Max, x, parameters[0]), parameters[1]);
  return apply(c, {op, parameters[0], takes_one ? 0 : parameters[1]}, x);
}

inline void run_fused_gemm(Context& c) {
  std::vector<float> parameters;
  for (const char* name : {"activation_alpha", "activation_beta"}) {
    if (c.node().attribute(name) == nullptr) break;
    parameters.push_back(c.node().float_attribute(name));
  }
  finish(c, 0, fused_activation(c, gemm(c), parameters));
}

inline void run_fused_conv(Context& c) {
  const Tensor y = convolve(c, working_input(c, 0), working_input(c, 1), c.has_input(2) ? &c.input(2) : nullptr);
  const std::vector<float>* parameters = c.node().floats_attribute("activation_params");
  finish(c, 0, fused_activation(c, add_input(c, y, 3), parameters != nullptr ? *parameters : std::vector<float>()));
}

inline void run_skip_layer_normalization(Context& c) {
  const bool centered = c.node().op_type() == "SkipLayerNormalization";
  const Tensor sum = add_input(c, add_input(c, working_input(c, 0), 1), centered ? 4 : 3);
  const Normalized normalized = normalize(c, sum, axis_of(-1, sum.rank()), real_of(c, "epsilon", 1e-12F), centered);
  finish(c, 0, scale_and_shift(c, normalized.y, 2, centered ? 3 : SIZE_MAX));
  c.set_output(1, convert(c, normalized.mean, ElementType::Float));
  c.set_output(2, convert(c, normalized.inverse_deviation, ElementType::Float));
  finish(c, 3, sum);
}

inline void run_embed_layer_normalization(Context& c) {
  require_rank(c.input(0), 2, "the ids");
  const Ints& sizes = c.input(0).sizes();
  const auto embedded = [&](std::size_t table, const Indices& ids) {
    require_sizes(c.input(table), {size_of(c.input(table), 0), size_of(c.input(2), 1)}, "an embedding");
    broadcast_strides(ids.tensor.sizes(), sizes);
    return convert(c, gather(c, c.input(table), 0, ids), working_type(c.input(2).type()));
  };
  const Indices positions = c.has_input(8) ? indices_of(c, 8) : Indices::zeros(c, {sizes[1]});
  for (Index i = 0; !c.has_input(8) && i < sizes[1]; ++i) positions[i] = i;
  Tensor sum = combine(c, op::Add, embedded(2, indices_of(c, 0)), embedded(3, positions));
  if (c.has_input(1)) sum = combine(c, op::Add, sum, embedded(4, indices_of(c, 1)));
  finish(c, 0, scale_and_shift(c, normalize(c, sum, 2, real_of(c, "epsilon", 1e-12F), true).y, 5, 6), 2);
  finish(c, 2, sum, 2);
  const Tensor mask = c.has_input(7) ? combine(c, op::Equal, c.input(7), 1) : c.allocate(ElementType::Bool, sizes);
  c.set_output(1, reduce(c, op::ReduceSum, convert(c, mask, ElementType::Int32), {1}).reshaped({sizes[0]}));
}

inline void run_affine(Context& c) {
  const double factor = real_of(c, c.node().op_type() == "Scale" ? "scale" : "alpha", 1);
  finish(c, 0, combine(c, op::Add, combine(c, op::Mul, working_input(c, 0), factor), real_of(c, "beta", 0)));
}

inline void run_image_scaler(Context& c) {
  require_rank(c.input(0), 4, "the image");
  Tensor y = combine(c, op::Mul, working_input(c, 0), real_of(c, "scale", 1));
  if (const std::vector<float>* bias = c.node().floats_attribute("bias"); bias != nullptr && !bias->empty())
    y = combine(c, op::Add, y, per_channel(c, Tensor::of({std::ssize(*bias)}, *bias), y));
  finish(c, 0, y);
}

/// The border is left, top, right, bottom. A `scale` is the height and width to keep.
inline void run_crop(Context& c) {
  Tensor y = c.input(0);
  require_rank(y, 4, "the image");
  const Ints border = ints_of(c, "border");
  const Ints kept = ints_of(c, "scale");
  require(border.size() == 4 && (kept.empty() || kept.size() == 2), "it takes 4 borders, and 2 sizes or none");
  require(*std::min_element(border.begin(), border.end()) >= 0, "a border is negative");
  for (const std::size_t axis : {std::size_t{2}, std::size_t{3}}) {
    const Index first = border[3 - axis];
    const Index inside = y.sizes()[axis] - checked_add(first, border[5 - axis]);
    require(inside >= 0, "the borders are wider than the image");
    y = slice_axis(c, y, axis, first, kept.empty() ? inside : kept[axis - 2]);
  }
  c.set_output(0, y);
}

DIMGUARD_INLINE void add_contrib_kernels(Kernels& table) {
  add_all(table, "com.microsoft", 1,
          {{"BiasGelu", run_bias_gelu},
           {"EmbedLayerNormalization", run_embed_layer_normalization},
           {"FastGelu", run_bias_gelu},
           {"FusedConv", run_fused_conv},
           {"FusedGemm", run_fused_gemm},
           {"FusedMatMul", run_fused_matmul},
           {"Gelu", run_bias_gelu},
           {"QuickGelu", run_quick_gelu},
           {"SkipLayerNormalization", run_skip_layer_normalization},
           {"SkipSimplifiedLayerNormalization", run_skip_layer_normalization},
           {"TransposeMatMul", run_fused_matmul}});
  add_all(table, "", 9,
          {{"Affine", run_affine}, {"Crop", run_crop}, {"ImageScaler", run_image_scaler}, {"Scale", run_affine}});
}

}  // namespace dimguard::detail::kernels
