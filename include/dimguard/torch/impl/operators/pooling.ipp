// Pooling, with fixed and with adaptive windows.
#pragma once

#include <algorithm>
#include <utility>

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

/// The windows of a pooling over the last axes.
struct Pooling {
  explicit Pooling(Call c)
      : rank(c.spatial_rank()),
        kernel(c.each("kernel_size", rank, 1)),
        strides(c->integers("stride").empty() ? kernel : c.each("stride", rank, 1)),
        dilations(c.each("dilation", rank, 1)),
        before(c.each("padding", rank, 0)),
        after(before),
        is_batched(c[0].rank() == rank + 2),
        images(is_batched ? c[0] : c[0].unsqueeze(0)) {
    // Rounding up is padding the end by less than a stride, but no window may start in the padding. Runtimes and
    // versions of ONNX disagree about `ceil_mode`, and not about this.
    for (std::size_t i = 0; c->flag("ceil_mode") && i < after.size(); ++i) {
      after[i] = std::min(before[i] + strides[i] - 1, dilations[i] * (kernel[i] - 1));
    }
  }

  Attributes attributes() const {
    Ints pads = before;
    pads.insert(pads.end(), after.begin(), after.end());
    return {{"kernel_shape", kernel}, {"strides", strides}, {"pads", pads}};
  }

  /// Makes the padding part of the images, but for what rounding up adds.
  void pad_images() {
    Dims pads;
    for (std::size_t i = before.size(); i-- > 0;) {
      pads.insert(pads.end(), 2, before[i]);
      after[i] -= std::exchange(before[i], 0);
    }
    images = padded(images, pads, "constant");
  }

  Term restored(const Term& result) const { return is_batched ? result : result.squeeze({0}); }

  std::int64_t rank;
  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints before;
  Ints after;
  bool is_batched;
  Term images;
};

inline Terms max_pool(Call c) {
  Pooling pooling(c);
  Attributes attributes = pooling.attributes();
  // ONNX Runtime refuses padding as long as the kernel, which dilation can call for.
  if (!std::equal(pooling.after.begin(), pooling.after.end(), pooling.kernel.begin(), std::less<>())) {
    pooling.after = pooling.before;
    attributes = pooling.attributes();
    attributes.emplace_back("ceil_mode", 1);
  }
  attributes.emplace_back("dilations", pooling.dilations);
  const Term& x = pooling.images;
  const Terms results = x.apply(op::MaxPool, {}, attributes, c->is_used(1) ? 2 : 1);
  if (results.size() == 1) return {pooling.restored(results[0])};
  // ONNX counts positions through the whole tensor, and PyTorch within each image.
  return {pooling.restored(results[0]), pooling.restored(binary(op::Mod, results[1], x.count(x.axes(2))))};
}

inline Term average_pool(Call c) {
  Pooling pooling(c);
  const bool overrides = c->has("divisor_override");
  const bool counts_padding = c->flag("count_include_pad", true);
  const bool rounds_up = pooling.after != pooling.before;
  // What rounding up adds is never counted.
  if (counts_padding && rounds_up && !overrides) pooling.pad_images();
  Attributes attributes = pooling.attributes();
  attributes.emplace_back("count_include_pad", overrides || (counts_padding && !rounds_up));
  const Term means = pooling.restored(pooling.images.apply(op::AveragePool, {}, attributes));
  if (!overrides) return means;
  return means * product(Dims(pooling.kernel.begin(), pooling.kernel.end())) / c->size("divisor_override");
}

/// [from, to]: whether an element lies in an adaptive window.
inline Term adaptive_windows(const Term& like, Dim from, Dim to) {
  const Term elements = like.iota(from).unsqueeze(1) * to;
  const Term starts = like.iota(to) * from;
  return (elements + to).gt(starts) & elements.lt(starts + from);
}

DIMGUARD_INLINE Term averaging_matrix(const Term& like, Dim from, Dim to) {
  const Term ones = like.like(adaptive_windows(like, from, to));
  return ones / ones.sum({0}, true);
}

inline Term adaptive_average_pool(Call c) {
  Term x = c[0];
  const Dims target = c->sizes(1);
  const std::int64_t first = x.rank() - static_cast<std::int64_t>(target.size());
  expect(first >= 1, "the tensor has too few axes");
  if (product(target).is(1)) return first == 2 ? x.apply(op::GlobalAveragePool) : x.mean(x.axes(first), true);
  Ints kernel;
  for (const std::int64_t axis : x.axes(first)) {
    const Dim to = item(target, axis - first);
    const MaybeConstant ratio = constant(floor_div(x.size(axis), to));
    if (ratio && c.builder().proven(x.size(axis) % to == 0 && to > 0)) kernel.push_back(ratio.value());
  }
  if (kernel.size() == target.size() && first == 2) {
    if (std::count(kernel.begin(), kernel.end(), 1) == std::ssize(kernel)) return x;
    return x.apply(op::AveragePool, {}, {{"kernel_shape", kernel}, {"strides", kernel}});
  }
  for (const std::int64_t axis : x.axes(first)) {
    const Dim to = item(target, axis - first);
    if (c.builder().proven(to == x.size(axis))) continue;
    x = to.is(1) ? x.mean({axis}, true)
                 : x.swap_axes(axis, -1).matmul(averaging_matrix(x, x.size(axis), to)).swap_axes(axis, -1);
  }
  return x;
}

inline Terms adaptive_max_pool(Call c) {
  Term x = c[0];
  const Dims target = c->sizes(1);
  const std::int64_t first = x.rank() - static_cast<std::int64_t>(target.size());
  expect(first >= 1, "the tensor has too few axes");
  if (product(target).is(1) && !c->is_used(1)) return {x.reduce(op::ReduceMax, x.axes(first), true)};
  Term positions = c->is_used(1) ? x.iota(x.count(x.axes(first))).reshape(x.sizes(first)).expand(x.sizes()) : Term();
  // From the last axis, so that of equal elements the first in row-major order wins.
  for (std::int64_t axis = x.rank() - 1; axis >= first; --axis) {
    const Term inside = adaptive_windows(x, x.size(axis), item(target, axis - first)).unsqueeze(2, x.rank() - 1 - axis);
    const Term candidates = where(inside, x.unsqueeze(axis + 1), -infinity);
    if (positions)
      positions = positions.pick(axis, candidates.apply(op::ArgMax, {}, {{"axis", axis}, {"keepdims", 0}}));
    x = candidates.reduce(op::ReduceMax, {axis});
  }
  return {x, positions};
}

inline Term max_unpool(Call c) {
  const Term x = c[0];
  const Dims image = c->sizes("output_size");
  const std::int64_t first = x.rank() - c.spatial_rank();
  const Dims rows = x.sizes_with(first, to_end, {x.count(x.axes(first))});
  const Term empty = x.full(x.sizes_with(first, to_end, {product(image)}), 0);
  return empty.scatter(-1, c[1].reshape(rows), x.reshape(rows)).reshape(x.sizes_with(first, to_end, image));
}

DIMGUARD_INLINE void add_pooling(const Table& add) {
  add("max_pool1d max_pool2d max_pool3d max_pool1d_with_indices max_pool2d_with_indices max_pool3d_with_indices",
      max_pool);
  add("avg_pool1d avg_pool2d avg_pool3d", average_pool);
  add("adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d _adaptive_avg_pool2d _adaptive_avg_pool3d",
      adaptive_average_pool);
  add("adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d", adaptive_max_pool);
  add("max_unpool2d max_unpool3d", max_unpool);
}

}  // namespace dimguard::pt2::detail
