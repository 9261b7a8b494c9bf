// Fourier transforms and their windows.
#pragma once

#include "dimguard/infer/impl/rules/families.hpp"

namespace dimguard::detail::rules {

inline void infer_window(ShapeContext& ctx) {
  ctx.set_output(0, type_attribute(ctx, "output_datatype", ElementType::Float), {size_argument(ctx, 0)});
}

inline void infer_mel_weight_matrix(ShapeContext& ctx) {
  ctx.set_output(0, type_attribute(ctx, "output_datatype", ElementType::Float),
                 {floor_div(size_argument(ctx, 1), 2) + 1, size_argument(ctx, 0)});
}

inline std::optional<std::int64_t> transform_axis(const ShapeContext& ctx) {
  if (ctx.node().opset() < 20) return ctx.node().int_attribute("axis", 1);
  if (!has_input(ctx, 2)) return -2;
  const MaybeIntegers given = ctx.input(2).constant_integers();
  if (!given || given->size() != 1) return {};
  return given->front();
}

inline void infer_dft(ShapeContext& ctx) {
  expect_least_rank(ctx, 0, 2);
  const Shape& shape = ctx.shape(0);
  if (!shape.ranked()) return ctx.set_output(0, ctx.element_type(0), {});
  const bool one_sided = flag(ctx, "onesided");
  const bool to_real = one_sided && flag(ctx, "inverse");
  ctx.require(shape[-1] >= 1);
  ctx.require(shape[-1] <= 2);
  Dims sizes = shape.to_dims();
  sizes.back() = to_real ? 1 : 2;
  if (const std::optional<std::int64_t> given = transform_axis(ctx)) {
    const std::size_t axis = checked_axis(ctx, *given, shape.rank());
    if (axis + 1 == shape.rank()) ctx.fail("the last axis holds the parts of a complex number, not a signal");
    Dim length = to_real ? 2 * (shape[axis] - 1) : shape[axis];
    if (has_input(ctx, 1)) length = size_argument(ctx, 1);
    ctx.require(length >= 0);
    sizes[axis] = one_sided && !to_real ? floor_div(length, 2) + 1 : length;
  } else if (one_sided || has_input(ctx, 1)) {
    for (std::size_t axis = 0; axis + 1 < sizes.size(); ++axis) sizes[axis] = ctx.data_dependent_size();
  }
  ctx.set_output(0, ctx.element_type(0), sizes);
}

inline void infer_stft(ShapeContext& ctx) {
  const ElementType type = shared_type(ctx, {0, 2});
  // PyTorch exports a real signal without its last axis, and ONNX Runtime takes that.
  const Shape signal = ctx.shape(0).has_rank(2) ? ctx.shape(0) : shape_of_rank(ctx, 0, 3);
  const Dim step = size_argument(ctx, 1, 1);
  if (!has_input(ctx, 2) && !has_input(ctx, 3)) {
    return ctx.set_output(0, type, {signal[0], ctx.unknown_size(), ctx.unknown_size(), 2});
  }
  const Dim frame = has_input(ctx, 3) ? size_argument(ctx, 3) : shape_of_rank(ctx, 2, 1)[0];
  require_shape(ctx, 2, {frame});
  ctx.require(frame <= signal[1]);
  const Dim bins = flag(ctx, "onesided", true) ? floor_div(frame, 2) + 1 : frame;
  ctx.set_output(0, type, {signal[0], floor_div(signal[1] - frame, step) + 1, bins, 2});
}

DIMGUARD_INLINE void add_signal_rules(ShapeRules& rules) {
  add_rule(rules, {op::BlackmanWindow, op::HammingWindow, op::HannWindow}, infer_window);
  add_rule(rules, {op::DFT}, infer_dft);
  add_rule(rules, {op::MelWeightMatrix}, infer_mel_weight_matrix);
  add_rule(rules, {op::STFT}, infer_stft);
}

}  // namespace dimguard::detail::rules
