#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

/// A scale or zero point, shaped to broadcast against `x`: one for all, one for each index of an axis, or for each
/// block.
inline Tensor spread_parameter(Context& c, const Tensor& parameter, const Tensor& x) {
  const Index block = int_of(c, "block_size", 0);
  require(block >= 0, "the block size is negative");
  if (parameter.count() == 1 && (block == 0 || parameter.rank() != x.rank())) return parameter.reshaped({});
  const std::size_t axis = axis_of(int_of(c, "axis", 1), x.rank());
  const Index size = x.sizes()[axis];
  if (block == 0) {
    require_sizes(parameter, {size}, "a scale or zero point");
    return parameter.reshaped(joined({size}, Ints(x.rank() - 1 - axis, 1)));
  }
  Ints sizes = x.sizes();
  sizes[axis] = ceil_divide(size, block);
  require_sizes(parameter, sizes, "a scale or zero point");
  const Indices blocks = Indices::zeros(c, {size});
  for (Index i = 0; i < size; ++i) blocks[i] = i / block;
  return gather(c, parameter, axis, blocks);
}

DIMGUARD_INLINE Tensor less_zero_point(Context& c, const Tensor& x, const Datum& zero) {
  Tensor wide = convert(c, x, ElementType::Double);
  if (!zero) return wide;
  require_same_type(x, zero.tensor());
  broadcast_strides(zero.tensor().sizes(), x.sizes());
  return combine(c, op::Sub, wide, convert(c, zero.tensor(), ElementType::Double));
}

DIMGUARD_INLINE Tensor to_quantized(Context& c, const Tensor& scaled, const Datum& zero, ElementType type) {
  Tensor y = convert(c, scaled, ElementType::Double);
  if (is_integer(type)) y = apply(c, {op::Round}, y);
  if (zero) {
    broadcast_strides(zero.tensor().sizes(), y.sizes());
    y = combine(c, op::Add, y, convert(c, zero.tensor(), ElementType::Double));
  }
  if (is_integer(type)) {
    const double span = std::ldexp(1.0, static_cast<int>(bit_width(type)) - (is_signed(type) ? 1 : 0));
    y = combine(c, op::Min, combine(c, op::Max, y, is_signed(type) ? -span : 0), span - 1);
  }
  return convert(c, y, type, {.saturate = flag_of(c, "saturate", true)});
}

DIMGUARD_INLINE void run_quantize(Context& c) {
  const Tensor& x = c.input(0);
  const ElementType scale_type = c.input(1).type();
  const bool divides = is_floating(scale_type) && bit_width(scale_type) >= 16;
  const ElementType precision = type_of(c, "precision", divides ? scale_type : ElementType::Float);
  const ElementType type = c.has_input(2) ? c.input(2).type() : type_of(c, "output_dtype", ElementType::UInt8);
  const Tensor scaled =
      combine(c, op::Div, convert(c, x, precision), convert(c, spread_parameter(c, c.input(1), x), precision));
  c.set_output(0, to_quantized(c, scaled, c.has_input(2) ? spread_parameter(c, c.input(2), x) : Datum(), type));
}

DIMGUARD_INLINE void run_dequantize(Context& c) {
  const Tensor& x = c.input(0);
  const Tensor steps = less_zero_point(c, x, c.has_input(2) ? spread_parameter(c, c.input(2), x) : Datum());
  const Tensor scale = convert(c, spread_parameter(c, c.input(1), x), ElementType::Float);
  const Tensor y = combine(c, op::Mul, convert(c, steps, ElementType::Float), scale);
  c.set_output(0, convert(c, y, type_of(c, "output_dtype", c.input(1).type())));
}

DIMGUARD_INLINE std::array<Tensor, 3> quantize_dynamically(Context& c, const Tensor& x) {
  const auto* numbers = elements<const float>(x);
  float least = 0;
  float most = 0;
  for (Index i = 0; i < count(x); ++i) {
    least = std::min(least, numbers[i]);
    most = std::max(most, numbers[i]);
  }
  const float scale = most == least ? 1 : (most - least) / 255;
  const Tensor zero = to_quantized(c, Tensor::scalar(-least / scale), {}, ElementType::UInt8);
  return {to_quantized(c, combine(c, op::Div, x, scale), zero, ElementType::UInt8), Tensor::scalar(scale), zero};
}

inline void run_dynamic_quantize(Context& c) {
  const std::array<Tensor, 3> outputs = quantize_dynamically(c, c.input(0));
  for (std::size_t i = 0; i < outputs.size(); ++i) c.set_output(i, outputs[i]);
}

/// A parameter of one element as a scalar, and a list of them as one for each index of an axis with `trailing` after
/// it.
inline Datum listed_parameter(const Datum& parameter, std::size_t trailing) {
  if (!parameter) return {};
  const Tensor& tensor = parameter.tensor();
  if (tensor.rank() > 1) return tensor;
  return tensor.reshaped(tensor.count() == 1 ? Ints{} : joined(tensor.sizes(), Ints(trailing, 1)));
}

DIMGUARD_INLINE Tensor integer_matmul(Context& c, const Tensor& a, const Datum& a_zero, const Tensor& b,
                                      const Datum& b_zero) {
  return matmul(c, less_zero_point(c, a, listed_parameter(a_zero, 1)),
                less_zero_point(c, b, listed_parameter(b_zero, 0)));
}

inline Tensor integer_conv(Context& c, const Tensor& x, std::size_t x_zero, std::size_t weights,
                           std::size_t weights_zero, const Tensor* bias) {
  require(c.input(weights).rank() > 2, "the weights have no spatial axes");
  require(!c.has_input(x_zero) || c.input(x_zero).count() == 1, "the input must have one zero point");
  return convolve(
      c, less_zero_point(c, x, listed_parameter(c.datum(x_zero), 0)),
      less_zero_point(c, c.input(weights), listed_parameter(c.datum(weights_zero), c.input(weights).rank() - 1)), bias);
}

inline void run_matmul_integer(Context& c) {
  c.set_output(0, convert(c, integer_matmul(c, c.input(0), c.datum(2), c.input(1), c.datum(3)), ElementType::Int32));
}

inline void run_conv_integer(Context& c) {
  c.set_output(0, convert(c, integer_conv(c, c.input(0), 2, 1, 3, nullptr), ElementType::Int32));
}

/// The end of QLinearMatMul and QLinearConv, whose scales and zero points are the same inputs.
inline Tensor requantize(Context& c, const Tensor& sums, std::size_t first_trailing, std::size_t second_trailing) {
  const auto scale = [&](std::size_t input, std::size_t trailing) {
    return convert(c, listed_parameter(c.input(input), trailing).tensor(), ElementType::Float);
  };
  const Tensor factor = combine(c, op::Div, combine(c, op::Mul, scale(1, first_trailing), scale(4, second_trailing)),
                                scale(6, first_trailing));
  broadcast_strides(factor.sizes(), sums.sizes());
  const Tensor scaled = combine(c, op::Mul, convert(c, sums, ElementType::Float), factor);
  return to_quantized(c, scaled, listed_parameter(c.input(7), first_trailing), c.input(7).type());
}

inline void run_qlinear_matmul(Context& c) {
  c.set_output(0, requantize(c, integer_matmul(c, c.input(0), c.datum(2), c.input(3), c.datum(5)), 1, 0));
}

DIMGUARD_INLINE Tensor qlinear_conv(Context& c, const Tensor& x) {
  const Tensor sums = integer_conv(c, x, 2, 3, 5, c.has_input(8) ? &c.input(8) : nullptr);
  return requantize(c, sums, sums.rank() - 2, sums.rank() - 2);
}

inline void run_qlinear_conv(Context& c) { c.set_output(0, qlinear_conv(c, c.input(0))); }

DIMGUARD_INLINE void add_quantization_kernels(Kernels& table) {
  add_all(table, {{op::ConvInteger, run_conv_integer},
                  {op::DequantizeLinear, run_dequantize},
                  {op::DynamicQuantizeLinear, run_dynamic_quantize},
                  {op::MatMulInteger, run_matmul_integer},
                  {op::QLinearConv, run_qlinear_conv},
                  {op::QLinearMatMul, run_qlinear_matmul},
                  {op::QuantizeLinear, run_quantize}});
}

}  // namespace dimguard::detail::kernels
