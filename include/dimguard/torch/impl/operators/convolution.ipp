// Convolution, and cutting images into blocks.
#pragma once

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

inline Term convolution(Call c) {
  const Term weight = c.cast(1);
  const std::int64_t rank = weight.rank() - 2;
  const bool is_batched = c[0].rank() == weight.rank();
  const Ints dilations = c.each("dilation", rank, 1);
  const bool is_named = c->argument("padding").kind == TorchValue::Kind::Text;
  Ints pads = is_named ? Ints(dilations.size()) : c.each("padding", rank, 0);
  for (std::size_t i = 0; i < dilations.size(); ++i) {
    pads.push_back(pads[i]);
    if (!is_named || c->text("padding") != "same") continue;
    const MaybeConstant total = constant((weight.size(static_cast<std::int64_t>(i) + 2) - 1) * dilations[i]);
    expect(static_cast<bool>(total), "padding='same' needs a kernel of a fixed size");
    pads[i] = total.value() / 2;
    pads.back() = total.value() - pads[i];
  }
  Attributes attributes{{"strides", c.each("stride", rank, 1)},
                        {"pads", pads},
                        {"dilations", dilations},
                        {"group", c->integer("groups", 1)}};
  Ints kernel;
  for (const Dim size : weight.sizes(2)) {
    if (constant(size)) kernel.push_back(constant(size).value());
  }
  if (kernel.size() == dilations.size()) attributes.emplace_back("kernel_shape", kernel);
  const bool is_transposed = c.is("transpose") || c->flag("transposed");
  if (is_transposed) attributes.emplace_back("output_padding", c.each("output_padding", rank, 0));
  const Term images = is_batched ? c.cast(0) : c.cast(0).unsqueeze(0);
  const Term result =
      images.apply(is_transposed ? op::ConvTranspose : op::Conv, {weight, c.optional("bias")}, attributes);
  return is_batched ? result : result.squeeze({0});
}

/// [..., channels, height, width] becomes [..., channels * kernel's elements, blocks].
inline Term blocks_of(Call c, const Term& images) {
  const Ints kernel = c.each("kernel_size", 2, 1);
  const Ints dilations = c.each("dilation", 2, 1);
  const Ints pads = c.each("padding", 2, 0);
  const Ints strides = c.each("stride", 2, 1);
  const std::int64_t channel = images.axis(-3);
  Term x = padded(images, {pads[1], pads[1], pads[0], pads[0]}, "constant");
  x = windows(x, channel + 1, kernel[0], strides[0], dilations[0]);
  x = windows(x, channel + 2, kernel[1], strides[1], dilations[1]);
  const Dims sizes = x.sizes_with(channel, to_end, {x.count({channel, -2, -1}), x.count({-4, -3})});
  return x.move(-2, channel + 1).move(-1, channel + 2).reshape(sizes);
}

/// Adds each element of the blocks to the pixel from which `blocks_of` would take it; 0 stands for the padding.
inline Term images_of(Call c) {
  const Term x = c[0];
  const Dims image = c->sizes("output_size");
  const Term pixels = blocks_of(c, (x.iota(product(image)) + 1).reshape(joined({1}, image)));
  const Dims leading = x.sizes_with(x.rank() - 2, to_end, {floor_div(x.size(-2), pixels.size(0))});
  const Term sums = x.full(joined(leading, {product(image) + 1}), 0)
                        .scatter_items(-1, pixels, x.reshape(joined(leading, {pixels.count()})), "add");
  return sums.slice(-1, 1, to_end).reshape(joined(leading, image));
}

DIMGUARD_INLINE void add_convolution(const Table& add) {
  add("convolution _convolution conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d", convolution);
  add("im2col", [](Call c) { return blocks_of(c, c[0]); });
  add("col2im", images_of);
}

}  // namespace dimguard::pt2::detail
