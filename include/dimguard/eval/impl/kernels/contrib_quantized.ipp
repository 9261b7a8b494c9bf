// ONNX Runtime's quantized operators.
#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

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

/// The numbers that an input stands for. Its scale and its optional zero point follow it.
inline Tensor real_input(Context& c, std::size_t input) {
  const Datum zero = c.has_input(input + 2) ? Datum(c.input(input + 2).reshaped({})) : Datum();
  const Tensor steps = convert(c, less_zero_point(c, c.input(input), zero), ElementType::Float);
  return combine(c, op::Mul, steps, scalar_real(c, input + 1));
}

/// `y` by the scale at input `scale` and the optional zero point after it, in the type of the input `like`.
inline Tensor quantized_result(Context& c, const Tensor& y, std::size_t scale, std::size_t like = 0) {
  const Datum zero = c.has_input(scale + 1) ? Datum(c.input(scale + 1).reshaped({})) : Datum();
  return to_quantized(c, combine(c, op::Div, y, scalar_real(c, scale)), zero, c.input(like).type());
}

/// ONNX Runtime folds the scales and zero points into two factors and an offset. A sum that is a tie rounds as there.
inline void run_qlinear_add(Context& c) {
  require_same_type(c.input(0), c.input(3));
  const auto number = [&](std::size_t input) { return static_cast<float>(scalar_real(c, input, 0)); };
  const float a_factor = number(1) / number(6);
  const float b_factor = number(4) / number(6);
  const float offset = number(7) - (a_factor * number(2) + b_factor * number(5));
  const auto term = [&](std::size_t input, float factor) {
    return combine(c, op::Mul, convert(c, c.input(input), ElementType::Float), factor);
  };
  const Tensor sum = combine(c, op::Add, combine(c, op::Add, term(0, a_factor), offset), term(3, b_factor));
  c.set_output(0, to_quantized(c, sum, {}, c.input(0).type()));
}

inline void run_qlinear_mul(Context& c) {
  c.set_output(0, quantized_result(c, combine(c, op::Mul, real_input(c, 0), real_input(c, 3)), 6));
}

inline void run_qlinear_activation(Context& c) {
  const Activation activation = c.node().op_type() == "QLinearSigmoid"
                                    ? Activation{op::Sigmoid}
                                    : Activation{op::LeakyRelu, real_of(c, "alpha", 0.01F)};
  c.set_output(0, quantized_result(c, apply(c, activation, real_input(c, 0)), 3));
}

inline void run_qlinear_softmax(Context& c) {
  const Tensor x = real_input(c, 0);
  const bool flattens = int_of(c, "opset") < 13;
  const std::size_t axis = axis_of(int_of(c, "axis", flattens ? 1 : -1), x.rank());
  const Tensor rows = flattens ? x.reshaped(joined(sublist(x.sizes(), 0, axis), {product(x.sizes(), axis)})) : x;
  const Tensor y = softmax(c, rows, axis).reshaped(x.sizes());
  if (c.input(0).type() == ElementType::Int8) {
    const double most = (127.5 - (c.has_input(4) ? c.input(4).double_at(0) : 0)) * c.input(3).double_at(0);
    if (std::ranges::any_of(y.to_doubles(), [&](double share) { return share >= most; }))
      unsupported({"a result above 127, which ONNX Runtime wraps around"});
  }
  c.set_output(0, quantized_result(c, y, 3));
}

inline void run_qlinear_where(Context& c) {
  c.set_output(0, quantized_result(c, where(c, c.input(0), real_input(c, 1), real_input(c, 4)), 7, 1));
}

inline void run_qlinear_concat(Context& c) {
  std::vector<Tensor> parts{real_input(c, 2)};
  for (std::size_t input = 5; input < c.node().input_count(); input += 3) parts.push_back(real_input(c, input));
  c.set_output(0, quantized_result(c, concatenate(c, parts, int_of(c, "axis")), 0, 1));
}

inline Tensor channels_first(Context& c, const Tensor& x) {
  require(x.rank() > 2, "the input has no spatial axes");
  return flag_of(c, "channels_last") ? move_axis(c, x, x.rank() - 1, 1) : x;
}

inline Tensor channels_as_given(Context& c, const Tensor& y) {
  return flag_of(c, "channels_last") ? move_axis(c, y, 1, y.rank() - 1) : y;
}

inline void run_contrib_qlinear_conv(Context& c) {
  c.set_output(0, channels_as_given(c, qlinear_conv(c, channels_first(c, c.input(0)))));
}

inline void run_qlinear_global_average_pool(Context& c) {
  const Tensor x = channels_first(c, real_input(c, 0));
  const Tensor y = reduce(c, op::ReduceMean, x, sublist(all_axes(x.rank()), 2));
  c.set_output(0, quantized_result(c, channels_as_given(c, y), 3));
}

/// The sum of a window is a convolution with ones, and so is the number of its elements.
inline void run_qlinear_average_pool(Context& c) {
  if (flag_of(c, "ceil_mode")) unsupported({"ceil_mode"});
  const Tensor x = channels_first(c, real_input(c, 0));
  const Ints image = sublist(x.sizes(), 2);
  const Ints kernel = ints_of(c, "kernel_shape");
  const auto ones = [&](const Ints& sizes) { return expand(c, scalar_of(x.type(), 1), joined({1, 1}, sizes)); };
  const Tensor sums = convolve(c, x.reshaped(joined({product(x.sizes(), 0, 2), 1}, image)), ones(kernel), nullptr);
  const Tensor y = flag_of(c, "count_include_pad")
                       ? combine(c, op::Div, sums, static_cast<double>(product(kernel)))
                       : combine(c, op::Div, sums, convolve(c, ones(image), ones(kernel), nullptr));
  const Ints sizes = joined(sublist(x.sizes(), 0, 2), sublist(y.sizes(), 2));
  c.set_output(0, quantized_result(c, channels_as_given(c, y.reshaped(sizes)), 3));
}

inline void run_qgemm(Context& c) {
  const auto matrix = [&](std::size_t input, const char* transposed) {
    require_rank(c.input(input), 2, "a matrix");
    return flag_of(c, transposed) ? transpose_matrices(c, c.input(input)) : c.input(input);
  };
  const Tensor sums = integer_matmul(c, matrix(0, "transA"), c.datum(2), matrix(3, "transB"), c.datum(5));
  const Tensor a_scale = combine(c, op::Mul, c.input(1), real_of(c, "alpha", 1));
  if (!c.has_input(7)) return c.set_output(0, rescaled(c, add_input(c, sums, 6), a_scale, c.input(4)));
  c.set_output(0, quantized_result(c, rescaled(c, add_input(c, sums, 6), a_scale, c.input(4)), 7, 8));
}

DIMGUARD_INLINE void add_contrib_quantized_kernels(Kernels& table) {
  add_all(table, "com.microsoft", 1,
          {{"DequantizeLinear", run_dequantize},
           {"DynamicQuantizeMatMul", run_dynamic_quantize_matmul},
           {"MatMulIntegerToFloat", run_matmul_integer_to_float},
           {"MatMulNBits", run_matmul_n_bits},
           {"QGemm", run_qgemm},
           {"QLinearAdd", run_qlinear_add},
           {"QLinearAveragePool", run_qlinear_average_pool},
           {"QLinearConcat", run_qlinear_concat},
           {"QLinearConv", run_contrib_qlinear_conv},
           {"QLinearGlobalAveragePool", run_qlinear_global_average_pool},
           {"QLinearLeakyRelu", run_qlinear_activation},
           {"QLinearMul", run_qlinear_mul},
           {"QLinearSigmoid", run_qlinear_activation},
           {"QLinearSoftmax", run_qlinear_softmax},
           {"QLinearWhere", run_qlinear_where},
           {"QuantizeLinear", run_quantize}});
}

}  // namespace dimguard::detail::kernels
