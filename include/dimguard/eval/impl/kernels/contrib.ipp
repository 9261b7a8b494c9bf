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

/// The end of MatMulIntegerToFloat and DynamicQuantizeMatMul.
inline Tensor rescaled(Context& c, const Tensor& sums, const Tensor& a_scale, const Tensor& b_scale) {
  if (a_scale.count() != 1) unsupported({"a scale for each row"});
  const Tensor factor = combine(c, op::Mul, convert(c, b_scale, ElementType::Float), a_scale.double_at(0));
  broadcast_strides(factor.sizes(), sums.sizes());
  return combine(c, op::Mul, convert(c, sums, ElementType::Float), factor);
}

inline void run_matmul_integer_to_float(Context& c) {
  const Tensor sums = integer_matmul(c, c.input(0), c.datum(4), c.input(1), c.datum(5));
  finish(c, 0, add_input(c, rescaled(c, sums, c.input(2), c.input(3)), 6), 2);
}

inline void run_dynamic_quantize_matmul(Context& c) {
  const std::array<Tensor, 3> a = quantize_dynamically(c, c.input(0));
  finish(c, 0, add_input(c, rescaled(c, integer_matmul(c, a[0], a[2], c.input(1), c.datum(3)), a[1], c.input(2)), 4));
}

inline void run_matmul_n_bits(Context& c) {
  const Index depth = int_of(c, "K");
  const Index columns = int_of(c, "N");
  const Index block = int_of(c, "block_size");
  const Index bits = int_of(c, "bits", 4);
  if ((bits != 2 && bits != 4 && bits != 8) || c.has_input(4)) unsupported({"these bits or group indices"});
  require(depth > 0 && columns > 0 && block > 0 && block % 8 == 0, "K, N or the block size is out of range");
  const Index blocks = ceil_divide(depth, block);
  // The numbers that bytes pack, the first in the low bits, as rows of which `used` count.
  const auto unpacked = [&](const Tensor& bytes, Index used) {
    require(bytes.type() == ElementType::UInt8 && count(bytes) % columns == 0, "the packed numbers don't suit N");
    const ElementType type = bits == 2 ? ElementType::UInt2 : bits == 4 ? ElementType::UInt4 : ElementType::UInt8;
    const Tensor all = Tensor::borrow(type, {columns, count(bytes) / columns * 8 / bits}, bytes.bytes(), nullptr);
    require(size_of(all, 1) == ceil_divide(used, 8 / bits) * (8 / bits), "the packed numbers don't suit K");
    return slice_axis(c, convert(c, all, ElementType::Float), 1, 0, used);
  };
  const Tensor steps = unpacked(c.input(1), checked_multiply(blocks, block)).reshaped({columns, blocks, block});
  const auto by_block = [&](const Tensor& x) {
    return convert(c, x, ElementType::Float).reshaped({columns, blocks, 1});
  };
  const Tensor zero = !c.has_input(3)
                          ? scalar_of(ElementType::Float, std::ldexp(0.5, static_cast<int>(bits)))
                          : by_block(is_floating(c.input(3).type()) ? c.input(3) : unpacked(c.input(3), blocks));
  const Tensor weights =
      combine(c, op::Mul, combine(c, op::Sub, steps, zero), by_block(c.input(2))).reshaped({columns, blocks * block});
  finish(c, 0, add_input(c, matmul(c, working_input(c, 0), slice_axis(c, weights, 1, 0, depth), true), 5));
}

/// What Attention and MultiHeadAttention share, on split heads. `past` of the keys come before the queries.
inline void attend(Context& c, const Tensor& queries, const Tensor& keys, const Tensor& values, std::size_t mask,
                   std::size_t bias, Index past) {
  require_sizes(keys, {size_of(queries, 0), size_of(queries, 1), size_of(values, 2), size_of(queries, 3)}, "the keys");
  require_sizes(values, joined(sublist(keys.sizes(), 0, 3), {size_of(values, 3)}), "the values");
  const double stated = real_of(c, "scale", 0);
  const double scale = stated != 0 ? stated : 1 / std::sqrt(static_cast<double>(size_of(queries, 3)));
  Tensor scores = add_input(c, combine(c, op::Mul, matmul(c, queries, keys, true), scale), bias);
  const Ints sizes = scores.sizes();
  if (c.has_input(mask)) {
    const Indices given = indices_of(c, mask);
    const Ints& own = given.tensor.sizes();
    const bool by_lengths = own == Ints{sizes[0]};
    if (!by_lengths && own != Ints{sizes[0], sizes[3]} && own != Ints{sizes[0], sizes[2], sizes[3]})
      unsupported({"a mask of the sizes ", own});
    const Reals penalty = Reals::zeros(c, {sizes[0], 1, own.size() == 3 ? sizes[2] : 1, sizes[3]});
    const double filter = real_of(c, "mask_filter_value", -10000);
    for (Index i = 0; i < penalty.count(); ++i)
      penalty[i] = (by_lengths ? i % sizes[3] < given[i / sizes[3]] : given[i] > 0) ? 0 : filter;
    scores = combine(c, op::Add, scores, convert(c, penalty.tensor, scores.type()));
  }
  if (flag_of(c, "unidirectional") && sizes[2] > 1) {
    scores = where(c, causal_mask(c, sizes[2], sizes[3], past), scores, scalar_of(scores.type(), -HUGE_VAL));
  }
  finish(c, 0, merge_heads(c, matmul(c, softmax(c, scores, 3), values)));
}

inline void run_projecting_attention(Context& c) {
  if (flag_of(c, "do_rotary") || flag_of(c, "past_present_share_buffer")) unsupported({"rotation or a shared buffer"});
  require_rank(c.input(1), 2, "the weights");
  const Tensor all = add_input(c, matmul(c, working_input(c, 0), working_input(c, 1)), 2);
  require_rank(all, 3, "the input");
  const Ints widths = ints_of(c, "qkv_hidden_sizes", Ints(3, all.sizes()[2] / 3));
  require(widths.size() == 3 && checked_add(checked_add(widths[0], widths[1]), widths[2]) == all.sizes()[2],
          "the hidden sizes don't suit the weights");
  std::array<Tensor, 3> parts;
  Index first = 0;
  for (std::size_t i = 0; i < 3; first += widths[i++]) {
    parts[i] = split_heads(c, slice_axis(c, all, 2, first, widths[i]), int_of(c, "num_heads"));
    if (i == 0 || !c.has_input(4)) continue;
    require_rank(c.input(4), 5, "the past");
    parts[i] = concatenate(c, without_axis(slice_axis(c, working_input(c, 4), 0, static_cast<Index>(i) - 1, 1), 0),
                           parts[i], 2);
  }
  if (wants(c, 1)) finish(c, 1, stack(c, std::span(parts).subspan(1), 0));
  attend(c, parts[0], parts[1], parts[2], 3, 5, c.has_input(4) ? size_of(c.input(4), 3) : 0);
}

inline void run_multi_head_attention(Context& c) {
  if (!c.has_input(2) || c.has_input(8) || c.has_input(9) || wants(c, 3))
    unsupported({"packed inputs, a shared buffer or the scores"});
  std::array<Tensor, 3> parts;
  for (std::size_t i = 0; i < 3; ++i) {
    parts[i] = working_input(c, i);
    if (i == 0 || parts[i].rank() != 4) {
      const Index first = static_cast<Index>(i) * size_of(c.input(0), -1);
      if (c.has_input(3)) {
        require_rank(c.input(3), 1, "the bias");
        parts[i] = combine(c, op::Add, parts[i], slice_axis(c, working_input(c, 3), 0, first, size_of(parts[i], -1)));
      }
      parts[i] = split_heads(c, parts[i], int_of(c, "num_heads"));
    }
    if (i > 0 && c.has_input(6)) parts[i] = concatenate(c, working_input(c, 5 + i), parts[i], 2);
    if (i > 0) finish(c, i, parts[i]);
  }
  attend(c, parts[0], parts[1], parts[2], 4, 5, c.has_input(6) ? size_of(c.input(6), 2) : 0);
}

inline void run_contrib_rotary_embedding(Context& c) {
  if (flag_of(c, "is_packed_batching") || real_of(c, "scale", 1) != 1) unsupported({"packed batches or a scale"});
  require_rank(c.input(2), 2, "the cosines");
  const Index rotated = 2 * size_of(c.input(2), 1);
  Tensor x = working_input(c, 0);
  const bool packed = x.rank() == 3;
  const bool partial = int_of(c, "rotary_embedding_dim", 0) > 0;
  require(rotated > 0 && (!partial || int_of(c, "rotary_embedding_dim") == rotated),
          "the caches must have half of the rotated size");
  if (packed) x = split_heads(c, x, partial ? int_of(c, "num_heads") : size_of(x, 2) / rotated);
  Indices positions = indices_of(c, 1);
  if (positions.tensor.rank() < 2) {  // only the first position is given
    const Index first = index_in(scalar_integer(c, 1), size_of(c.input(2), 0));
    positions = Indices::zeros(c, {1, size_of(x, 2)});
    for (Index i = 0; i < positions.count(); ++i) positions[i] = first + i;
  }
  require_sizes(c.input(3), c.input(2).sizes(), "the sines");
  const Tensor y =
      rotate(c, x, gather(c, c.input(2), 0, positions), gather(c, c.input(3), 0, positions), flag_of(c, "interleaved"));
  finish(c, 0, packed ? merge_heads(c, y) : y);
}

DIMGUARD_INLINE void add_contrib_kernels(Kernels& table) {
  add_all(table, "com.microsoft", 1,
          {{"Attention", run_projecting_attention},
           {"BiasGelu", run_bias_gelu},
           {"DequantizeLinear", run_dequantize},
           {"DynamicQuantizeMatMul", run_dynamic_quantize_matmul},
           {"EmbedLayerNormalization", run_embed_layer_normalization},
           {"FastGelu", run_bias_gelu},
           {"FusedConv", run_fused_conv},
           {"FusedGemm", run_fused_gemm},
           {"FusedMatMul", run_fused_matmul},
           {"Gelu", run_bias_gelu},
           {"MatMulIntegerToFloat", run_matmul_integer_to_float},
           {"MatMulNBits", run_matmul_n_bits},
           {"MultiHeadAttention", run_multi_head_attention},
           {"QuantizeLinear", run_quantize},
           {"QuickGelu", run_quick_gelu},
           {"RotaryEmbedding", run_contrib_rotary_embedding},
           {"SkipLayerNormalization", run_skip_layer_normalization},
           {"SkipSimplifiedLayerNormalization", run_skip_layer_normalization},
           {"TransposeMatMul", run_fused_matmul}});
}

}  // namespace dimguard::detail::kernels
