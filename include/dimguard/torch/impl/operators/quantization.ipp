// Quantization, simulated and real.
#pragma once

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

/// The argument 1 or 2: the scale or the zero point, in a shape that broadcasts to the tensor.
inline Term step_or_origin(Call c, int index) {
  if (!c->has(index)) return c.term(c.builder().scalar(ElementType::Float, 0));
  const Term given = c.as(index, ElementType::Float);
  return c.is("channel") ? given.unsqueeze(1, c[0].rank() - 1 - c[0].axis(c->integer("axis"))) : given.reshape({});
}

// Not QuantizeLinear, which divides where PyTorch multiplies, and so rounds some elements the other way.
inline Term quantized_levels(Call c) {
  const Term levels =
      (c.as(0, ElementType::Float) * (1 / step_or_origin(c, 1))).apply(op::Round) + step_or_origin(c, 2);
  return levels.apply(op::Clip, {c.as("quant_min", ElementType::Float), c.as("quant_max", ElementType::Float)});
}

inline Term dequantized(Call c, const Term& levels) { return (levels - step_or_origin(c, 2)) * step_or_origin(c, 1); }

DIMGUARD_INLINE void add_quantization(const Table& add) {
  add("fake_quantize_per_tensor_affine fake_quantize_per_channel_affine fake_quantize_per_tensor_affine_cachemask "
      "fake_quantize_per_channel_affine_cachemask",
      [](Call c) { return dequantized(c, quantized_levels(c)); });
  const Table decomposed = add.under("quantized_decomposed.");
  decomposed("quantize_per_tensor quantize_per_channel", quantized_levels);
  decomposed("dequantize_per_tensor dequantize_per_channel",
             [](Call c) { return dequantized(c, c.as(0, ElementType::Float)); });
}

}  // namespace dimguard::pt2::detail
