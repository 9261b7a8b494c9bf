// The gradients that Core ATen has.
#pragma once

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

inline Term wanted(Call c, std::size_t index, Term (*gradient)(Call)) {
  return c->is_used(index) ? gradient(c) : Term();
}

/// Along one axis of a sliding window, [outputs, kernel]: the position in the input that each output reads.
inline Term window_places(const Term& like, Dim outputs, Dim kernel, Dim stride, Dim padding, Dim dilation = 1) {
  return (like.iota(outputs) * stride - padding).unsqueeze(1) + like.iota(kernel) * dilation;
}

/// Applies a matrix [outputs, inputs] along `axis`.
inline Term spread_along(const Term& x, std::int64_t axis, const Term& matrix) {
  return x.swap_axes(axis, -1).matmul(matrix).swap_axes(axis, -1);
}

inline Term average_pool_gradient(Call c) {
  const Ints kernel = c.each("kernel_size", 2, 1);
  const Ints strides = c->integers("stride").empty() ? kernel : c.each("stride", 2, 1);
  const Ints pads = c.each("padding", 2, 0);
  Term gradient = c[0];
  for (const std::int64_t axis : {-2, -1}) {
    const Dim size = c[1].size(axis);
    const std::int64_t padding = item(pads, axis + 2);
    const Term places =
        window_places(gradient, gradient.size(axis), item(kernel, axis + 2), item(strides, axis + 2), padding);
    const Term inside = gradient.like(places.unsqueeze(2).eq(places.iota(size))).sum({1});
    const Term counted = c->flag("count_include_pad") ? gradient.like(places.lt(size + padding)) : inside;
    gradient = spread_along(gradient, axis, c->has("divisor_override") ? inside : inside / counted.sum({1}, true));
  }
  return gradient / c->size("divisor_override", 1);
}

inline Term max_pool_gradient(Call c) {
  const auto rows = [](const Term& x) { return x.sizes_with(x.rank() - 2, to_end, {x.count({-2, -1})}); };
  const Term sums =
      c[0].full(rows(c[1]), 0).scatter(-1, c["indices"].reshape(rows(c[0])), c[0].reshape(rows(c[0])), "add");
  return sums.reshape(c[1].sizes());
}

inline Term convolution_input_gradient(Call c) {
  const std::int64_t rank = c[2].rank() - 2;
  const Ints pads = c.each("padding", rank, 0);
  const Ints strides = c.each("stride", rank, 1);
  const Attributes attributes{
      {"strides", strides}, {"dilations", c.each("dilation", rank, 1)}, {"group", c->integer("groups")}};
  const bool is_transposed = c->flag("transposed");
  Term x = c[0];
  for (std::int64_t i = 0; is_transposed && i < rank; ++i) x = x.pad(i + 2, item(pads, i), item(pads, i));
  x = x.apply(is_transposed ? op::Conv : op::ConvTranspose, {c[2]}, attributes);
  for (std::int64_t i = 0; i < rank; ++i) {
    const Dim first = is_transposed ? 0 : item(pads, i);
    x = x.pad(i + 2, 0, item(strides, i)).take(i + 2, x.iota(c[1].size(i + 2)) + first);
  }
  return x;
}

inline Term convolution_weight_gradient(Call c) {
  // The kernel slides over `large`, and each of its positions belongs to a pixel of `small`.
  const Term small = c[c->flag("transposed") ? 1 : 0];
  Term large = c[c->flag("transposed") ? 0 : 1];
  const Term weight = c[2];
  const std::int64_t rank = weight.rank() - 2;
  for (std::int64_t i = 0; i < rank; ++i) {
    const std::int64_t padding = item(c.each("padding", rank, 0), i);
    const Term places = window_places(small, small.size(i + 2), weight.size(i + 2), item(c.each("stride", rank, 1), i),
                                      0, item(c.each("dilation", rank, 1), i));
    large = large.pad(i + 2, padding, padding).take(i + 2, places).move(i + 3, -1);
  }
  const Dim groups = c->size("groups");
  const Dim pixels = small.size(0) * small.count(small.axes(2));
  const Term left = small.swap_axes(0, 1).reshape({groups, floor_div(weight.size(0), groups), pixels});
  const Term right = large.move(1, rank + 1).reshape({pixels, groups, weight.count(weight.axes(1))}).swap_axes(0, 1);
  return left.matmul(right).reshape(weight.sizes());
}

inline Term sum_per_channel(const Term& x) {
  Ints axes = x.axes();
  std::erase(axes, 1);
  return x.sum(axes);
}

/// The gradient of the input of a normalization over `axes`, from that of its result `normal`.
inline Term through_normalization(const Term& gradient, const Term& normal, const Term& scale, const Ints& axes) {
  const Term centred = gradient - gradient.mean(axes, true);
  return (centred - normal * (gradient * normal).mean(axes, true)) * scale;
}

inline Terms layer_norm_gradients(Call c) {
  const Term normal = (c[1] - c["mean"]) * c["rstd"];
  Ints leading = normal.axes();
  expect(c->sizes(2).size() <= leading.size(), "the tensor has too few axes");
  leading.resize(leading.size() - c->sizes(2).size());
  const Term gradient = c->has("weight") ? c[0] * c["weight"] : c[0];
  return {through_normalization(gradient, normal, c["rstd"], normal.axes(std::ssize(leading))),
          (c[0] * normal).sum(leading), c[0].sum(leading)};
}

inline Terms group_norm_gradients(Call c) {
  const Term x = c[1];
  const Dims grouped{x.size(0), c->size("group"), floor_div(x.size(1), c->size("group")) * x.count(x.axes(2))};
  const Term scale = c["rstd"].unsqueeze(2);
  const Term normal = (x.reshape(grouped) - c["mean"].unsqueeze(2)) * scale;
  const Term gradient = c->has("weight") ? c[0] * c["weight"].unsqueeze(1, x.rank() - 2) : c[0];
  return {through_normalization(gradient.reshape(grouped), normal, scale, {2}).reshape(x.sizes()),
          sum_per_channel(c[0] * normal.reshape(x.sizes())), sum_per_channel(c[0])};
}

inline Term embedding_gradient(Call c) {
  const Term indices = c[1].flat();
  const Dim count = c->size("num_weights");
  Term rows = where(indices.eq(c->size("padding_idx")).unsqueeze(1), 0, c[0].reshape({indices.size(0), c[0].size(-1)}));
  if (c->flag("scale_grad_by_freq"))
    rows = rows / rows.full({count}, 0).scatter(0, indices, 1, "add").take(0, indices).unsqueeze(1);
  return rows.full({count, rows.size(1)}, 0).scatter_items(0, indices, rows, "add");
}

DIMGUARD_INLINE void add_gradients(const Table& add) {
  add("avg_pool2d_backward", average_pool_gradient);
  add("max_pool2d_with_indices_backward", max_pool_gradient);
  add("_adaptive_avg_pool2d_backward", [](Call c) {
    Term gradient = c[0];
    for (const std::int64_t axis : {-2, -1}) {
      gradient = spread_along(gradient, axis,
                              averaging_matrix(gradient, c[1].size(axis), gradient.size(axis)).swap_axes(0, 1));
    }
    return gradient;
  });
  add("convolution_backward", [](Call c) {
    return Terms{wanted(c, 0, convolution_input_gradient), wanted(c, 1, convolution_weight_gradient),
                 sum_per_channel(c[0])};
  });
  add("native_layer_norm_backward", layer_norm_gradients);
  add("native_group_norm_backward", group_norm_gradients);
  add("embedding_dense_backward", embedding_gradient);
}

}  // namespace dimguard::pt2::detail
