#pragma once

#include <algorithm>

#include "dimguard/trace/impl/lowering.hpp"
#include "dimguard/trace/spatial.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE Handle windowed(const Here& here, Op op, Handles operands, const Window& window) {
  return apply(here, std::move(operands), {}, [op, window](const Operands& in) {
    const std::size_t count = in[0].shape().rank() - 2;
    const auto listed = [&](const PerAxis& each) { return Ints(each.numbers, each.numbers + count); };
    Ints strides;
    Ints pads;
    for (std::size_t axis = 0; axis < count; ++axis) strides.push_back(stride_of(window, axis));
    for (std::size_t side = 0; side < 2 * count; ++side) pads.push_back(window.padding.numbers[side % count]);
    Attributes attributes{{"strides", strides}, {"pads", pads}};
    if (listed(window.dilation) != Ints(count, 1)) attributes.emplace_back("dilations", listed(window.dilation));
    if (op == op::Conv || op == op::ConvTranspose) {
      attributes.emplace_back("group", window.groups);
    } else {
      attributes.emplace_back("kernel_shape", listed(window.size));
    }
    if (op == op::ConvTranspose) attributes.emplace_back("output_padding", listed(window.output_padding));
    if (op == op::AveragePool) attributes.emplace_back("count_include_pad", 1);
    return in.builder.add(op, in.values, attributes);
  });
}

DIMGUARD_INLINE Handle resampled(const Here& here, const Handle& x, const AnySizes& sizes, Interpolation mode) {
  return apply(here, {x}, sizes, [mode](const Operands& in) {
    BasicBuilder& out = in.builder;
    Dims target = lowering::sizes_in(out, in[0]);
    std::copy_backward(in.sizes.begin(), in.sizes.end(), target.end());
    Attributes attributes{{"mode", mode == Interpolation::Nearest ? "nearest" : "linear"}};
    if (mode == Interpolation::Nearest) attributes.emplace_back("nearest_mode", "floor");
    if (mode != Interpolation::Linear) {
      attributes.emplace_back("coordinate_transformation_mode",
                              mode == Interpolation::Nearest ? "asymmetric" : "align_corners");
    }
    return out.add(op::Resize, {in[0], {}, {}, out.shape_value(target)}, attributes);
  });
}

}  // namespace dimguard::detail
