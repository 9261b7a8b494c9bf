// Operators that slide a window over spatial axes: convolutions, pools and their inverses.
#pragma once

#include <algorithm>

#include "dimguard/infer/impl/rule_frame.hpp"
#include "dimguard/infer/impl/rules/families.hpp"

namespace dimguard::detail::rules {

/// How a window moves along one axis.
struct WindowAxis {
  Dim extent;  ///< from its first element to its last, with dilation
  std::int64_t stride;
  std::int64_t dilation;
  Dim pad_before;
  Dim pad_after;
};

enum class AutoPad : std::uint8_t { Explicit, Valid, Same };

inline AutoPad auto_pad_of(const ShapeContext& ctx) {
  const std::string_view mode = ctx.node().string_attribute("auto_pad", "NOTSET");
  if (mode == "NOTSET" || mode.empty()) return AutoPad::Explicit;
  if (mode == "VALID") return AutoPad::Valid;
  if (mode != "SAME_UPPER" && mode != "SAME_LOWER") ctx.fail("auto_pad is ", quote(mode));
  return AutoPad::Same;
}

/// A list attribute of `count` entries, which are `least` by default and no smaller.
inline Ints window_attribute(const ShapeContext& ctx, std::string_view name, std::size_t count, std::int64_t least) {
  const Ints* given = ctx.node().ints_attribute(name);
  Ints values = given == nullptr || given->empty() ? Ints(count, least) : *given;
  if (values.size() != count) ctx.fail("attribute ", name, " has ", values.size(), " entries, not ", count);
  for (const std::int64_t value : values) {
    if (value < least) ctx.fail("attribute ", name, " has the entry ", value);
  }
  return values;
}

inline std::vector<WindowAxis> window_axes(const ShapeContext& ctx, std::span<const Dim> kernel) {
  const std::size_t count = kernel.size();
  const Ints strides = window_attribute(ctx, "strides", count, 1);
  const Ints dilations = window_attribute(ctx, "dilations", count, 1);
  const Ints pads =
      auto_pad_of(ctx) == AutoPad::Explicit ? window_attribute(ctx, "pads", 2 * count, 0) : Ints(2 * count);
  std::vector<WindowAxis> axes;
  axes.reserve(count);
  for (std::size_t axis = 0; axis < count; ++axis) {
    axes.push_back(
        {(kernel[axis] - 1) * dilations[axis] + 1, strides[axis], dilations[axis], pads[axis], pads[axis + count]});
  }
  return axes;
}

/// How far the window can move within the padded axis; negative if it does not fit.
inline Dim window_room(const WindowAxis& window, Dim size) {
  return size + window.pad_before + window.pad_after - window.extent;
}

/// The number of positions of a window that has to fit.
inline Dim fitting_positions(ShapeContext& ctx, const WindowAxis& window, Dim size) {
  const Dim room = window_room(window, size);
  ctx.require(room >= 0);
  return floor_div(room, window.stride) + 1;
}

/// The rank that a convolution's input and weight share, if anything shows it.
inline std::optional<std::size_t> convolution_rank(const ShapeContext& ctx, std::size_t x, std::size_t weight) {
  for (const std::size_t index : {x, weight}) {
    expect_least_rank(ctx, index, 3);
    if (ctx.shape(index).ranked()) return ctx.shape(index).rank();
  }
  const Ints* kernel = ctx.node().ints_attribute("kernel_shape");
  if (kernel == nullptr || kernel->empty()) return {};
  return kernel->size() + 2;
}

inline Dims kernel_of_weight(ShapeContext& ctx, const Shape& weight) {
  Dims kernel(weight.begin() + 2, weight.end());
  if (const Ints* stated = ctx.node().ints_attribute("kernel_shape"); stated != nullptr && !stated->empty()) {
    const Ints sizes = window_attribute(ctx, "kernel_shape", kernel.size(), 1);
    for (std::size_t axis = 0; axis < kernel.size(); ++axis) kernel[axis] = ctx.unify(kernel[axis], sizes[axis]);
  }
  for (const Dim size : kernel) ctx.require(size >= 1);
  return kernel;
}

DIMGUARD_INLINE Shape conv_shape(ShapeContext& ctx, std::size_t x, std::size_t weight, std::size_t bias) {
  const std::optional<std::size_t> rank = convolution_rank(ctx, x, weight);
  if (!rank) return {};
  const Shape input = shape_of_rank(ctx, x, *rank);
  return conv_shape(ctx, input, shape_of_rank(ctx, weight, *rank), bias);
}

DIMGUARD_INLINE Shape conv_shape(ShapeContext& ctx, const Shape& input, const Shape& filter, std::size_t bias) {
  const std::int64_t groups = positive_attribute(ctx, "group", 1);
  ctx.unify(input[1], filter[1] * groups);
  exact_quotient(ctx, filter[0], groups);
  require_shape(ctx, bias, {filter[0]});
  const bool same = auto_pad_of(ctx) == AutoPad::Same;
  Dims sizes{input[0], filter[0]};
  for (const WindowAxis& window : window_axes(ctx, kernel_of_weight(ctx, filter))) {
    const Dim size = input[sizes.size()];
    sizes.push_back(same ? ceil_div(size, window.stride) : fitting_positions(ctx, window, size));
  }
  return sizes;
}

inline void infer_conv(ShapeContext& ctx) { ctx.set_output(0, shared_type(ctx), conv_shape(ctx, 0, 1, 2)); }

inline void infer_deform_conv(ShapeContext& ctx) {
  const Shape shape = conv_shape(ctx, 0, 1, 3);
  ctx.set_output(0, shared_type(ctx), shape);
  if (!shape.ranked()) return;
  const Dim taps =
      product(shape_of_rank(ctx, 1, shape.rank()).dims().subspan(2)) * positive_attribute(ctx, "offset_group", 1);
  require_shape(ctx, 2, with_size(shape, 1, taps * (shape.rank() - 2)));
  require_shape(ctx, 4, with_size(shape, 1, taps));
}

inline void infer_conv_transpose(ShapeContext& ctx) {
  const std::optional<std::size_t> rank = convolution_rank(ctx, 0, 1);
  if (!rank) return ctx.set_output(0, shared_type(ctx), {});
  const Shape input = shape_of_rank(ctx, 0, *rank);
  const Shape filter = shape_of_rank(ctx, 1, *rank);
  const std::int64_t groups = positive_attribute(ctx, "group", 1);
  exact_quotient(ctx, ctx.unify(input[1], filter[0]), groups);
  Dims sizes{input[0], filter[1] * groups};
  require_shape(ctx, 2, {sizes[1]});
  const std::vector<WindowAxis> windows = window_axes(ctx, kernel_of_weight(ctx, filter));
  const Ints extra = window_attribute(ctx, "output_padding", windows.size(), 0);
  const Ints* stated = ctx.node().ints_attribute("output_shape");
  if (stated != nullptr && !stated->empty()) {  // runtimes also take it with the batch and the channels in front
    const Ints all = window_attribute(ctx, "output_shape", stated->size() == *rank ? *rank : windows.size(), 0);
    sizes.insert(sizes.end(), all.end() - static_cast<std::ptrdiff_t>(windows.size()), all.end());
    return ctx.set_output(0, shared_type(ctx), sizes);
  }
  const bool same = auto_pad_of(ctx) == AutoPad::Same;
  for (std::size_t axis = 0; axis < windows.size(); ++axis) {
    const WindowAxis& window = windows[axis];
    const Dim size = input[axis + 2];
    const Dim reach = window.extent + extra[axis];
    if (same) {  // where the spec would need negative padding, runtimes give less than it says
      sizes.push_back(known_where(ctx, reach >= window.stride, size * window.stride));
    } else {
      sizes.push_back((size - 1) * window.stride + reach - window.pad_before - window.pad_after);
      ctx.require(sizes.back() >= 0);
    }
  }
  ctx.set_output(0, shared_type(ctx), sizes);
}

inline Dims pool_kernel(const ShapeContext& ctx) {
  const Ints* stated = ctx.node().ints_attribute("kernel_shape");
  if (stated == nullptr || stated->empty()) ctx.fail("attribute kernel_shape is missing");
  const Ints kernel = window_attribute(ctx, "kernel_shape", stated->size(), 1);
  return {kernel.begin(), kernel.end()};
}

inline Dim pooled_size(ShapeContext& ctx, const WindowAxis& window, Dim size, AutoPad auto_pad, bool ceil_mode) {
  if (auto_pad == AutoPad::Same) {  // ONNX Runtime pads a dilated window as if it were dense, and gives less
    // ONNX's inference counts one more window, which starts past the end.
    if (ceil_mode) note_dispute(frame_of(ctx), (size + (window.stride - 1)) % window.stride < window.extent);
    return known_where(ctx, Cond(window.dilation == 1 || window.extent.is(1)), ceil_div(size, window.stride));
  }
  const Dim room = window_room(window, size);
  const Dim rounded_down = floor_div(room, window.stride) + 1;
  // A last window that would start in the padding at the end is left out.
  const Dim positions =
      ceil_mode ? ceil_div(min(room + window.stride, size + window.pad_before), window.stride) : rounded_down;
  ctx.require(positions >= 0);
  if (ceil_mode && ctx.node().opset() < 22) note_dispute(frame_of(ctx), positions == ceil_div(room, window.stride) + 1);
  // With VALID the spec ignores ceil_mode, and runtimes don't.
  return auto_pad == AutoPad::Valid ? known_where(ctx, positions == rounded_down, positions) : positions;
}

DIMGUARD_INLINE Shape pool_shape(ShapeContext& ctx, const Shape& x) {
  const Dims kernel = pool_kernel(ctx);
  const Shape input = x.ranked() ? x : unknown_shape(ctx, kernel.size() + 2);
  if (!input.has_rank(kernel.size() + 2)) ctx.fail("a kernel of ", kernel.size(), " axes does not suit ", x);
  const AutoPad auto_pad = auto_pad_of(ctx);
  const bool ceil_mode = flag(ctx, "ceil_mode");
  Dims sizes{input[0], input[1]};
  for (const WindowAxis& window : window_axes(ctx, kernel)) {
    sizes.push_back(pooled_size(ctx, window, input[sizes.size()], auto_pad, ceil_mode));
  }
  return sizes;
}

inline void infer_pool(ShapeContext& ctx) {
  const Shape shape = pool_shape(ctx, ctx.shape(0));
  ctx.set_output(0, ctx.element_type(0), shape);
  ctx.set_output(1, ElementType::Int64, shape);
}

inline void infer_global_pool(ShapeContext& ctx) {
  expect_least_rank(ctx, 0, 2);
  if (!ctx.shape(0).ranked()) return ctx.set_output(0, ctx.element_type(0), {});
  Dims sizes = ctx.shape(0).to_dims();
  std::fill(sizes.begin() + 2, sizes.end(), Dim(1));
  ctx.set_output(0, ctx.element_type(0), sizes);
}

inline void infer_max_unpool(ShapeContext& ctx) {
  const Dims kernel = pool_kernel(ctx);
  const Shape input = shape_of_rank(ctx, 0, kernel.size() + 2);
  require_shape(ctx, 1, input);
  Dims sizes{input[0], input[1]};
  if (has_input(ctx, 2)) {
    const std::optional<Dims> stated = formula_list_argument(ctx, {}, 2, 0);
    if (!stated) return ctx.set_output(0, ctx.element_type(0), unknown_shape(ctx, input.rank()));
    sizes = *stated;
  } else {
    for (const WindowAxis& window : window_axes(ctx, kernel)) {
      sizes.push_back((input[sizes.size()] - 1) * window.stride + window.extent - window.pad_before - window.pad_after);
    }
  }
  for (const Dim size : sizes) ctx.require(size >= 0);
  ctx.set_output(0, ctx.element_type(0), sizes);
}

inline void infer_col2im(ShapeContext& ctx) {
  const Shape columns = shape_of_rank(ctx, 0, 3);
  const std::optional<Dims> image = formula_list_argument(ctx, {}, 1, 0);
  const std::optional<Dims> block = formula_list_argument(ctx, {}, 2, 0);
  if (!image || !block) return ctx.set_output(0, ctx.element_type(0), {});
  if (image->size() != block->size()) ctx.fail("its image and block shapes differ in length");
  for (const Dim size : *block) ctx.require(size >= 1);
  Dims sizes{columns[0], exact_quotient(ctx, columns[1], product(*block))};
  Dim blocks = 1;
  for (const WindowAxis& window : window_axes(ctx, *block)) {
    const Dim size = (*image)[sizes.size() - 2];
    ctx.require(size >= 0);
    blocks *= floor_div(window_room(window, size), window.stride) + 1;
    sizes.push_back(size);
  }
  ctx.unify(columns[2], blocks);
  ctx.set_output(0, ctx.element_type(0), sizes);
}

inline void infer_causal_conv(ShapeContext& ctx) {
  const ElementType type = shared_type(ctx);
  const Shape input = shape_of_rank(ctx, 0, 3);
  const Dim kernel = shape_of_rank(ctx, 1, 3)[2];
  ctx.require(kernel >= 1);
  const Shape state{input[0], input[1], kernel - 1};
  require_shape(ctx, 1, {input[1], 1, kernel});
  require_shape(ctx, 2, {input[1]});
  require_shape(ctx, 3, state);
  ctx.set_output(0, type, input);
  ctx.set_output(1, type, state);
}

DIMGUARD_INLINE void add_convolution_rules(ShapeRules& rules) {
  add_rule(rules, {op::AveragePool, op::LpPool, op::MaxPool}, infer_pool);
  add_rule(rules, {op::CausalConvWithState}, infer_causal_conv);
  add_rule(rules, {op::Col2Im}, infer_col2im);
  add_rule(rules, {op::Conv}, infer_conv);
  add_rule(rules, {op::ConvTranspose}, infer_conv_transpose);
  add_rule(rules, {op::DeformConv}, infer_deform_conv);
  add_rule(rules, {op::GlobalAveragePool, op::GlobalLpPool, op::GlobalMaxPool}, infer_global_pool);
  add_rule(rules, {op::MaxUnpool}, infer_max_unpool);
}

}  // namespace dimguard::detail::rules
