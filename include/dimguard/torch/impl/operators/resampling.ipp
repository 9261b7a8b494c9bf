// Interpolation, sampling and shuffling pixels.
#pragma once

#include <cmath>

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

/// The new size of each spatial axis, and its scale if one was given; else 0.
struct Scaling {
  explicit Scaling(Call c) : sizes(c->sizes("output_size")) {
    const Term x = c[0];
    for (const TorchValue& factor : c->argument("scale_factors").items) {
      expect(!factor.tensor, "a scale that is computed at run time has no lowering; give the size instead");
      scales.push_back(factor.real);
    }
    for (const char* key : {"scales", "scales_d", "scales_h", "scales_w"}) {
      if (c->has(key)) scales.push_back(c->real(key));
    }
    expect(scales.empty() || std::ssize(scales) == x.rank() - 2, "it needs a scale for each spatial axis, or for none");
    for (const double scale : scales) expect(scale > 0 && scale < 0x1p31, "a scale is out of range");
    is_by_scale = sizes.empty();
    for (std::size_t i = 0; is_by_scale && i < scales.size(); ++i) {
      sizes.push_back(scaled(x, x.size(static_cast<std::int64_t>(i) + 2), scales[i]));
    }
    expect(std::ssize(sizes) == x.rank() - 2, "it needs a size for each spatial axis");
    scales.resize(sizes.size());
  }

  static Dim scaled(const Term& x, Dim size, double scale) {
    constexpr std::int64_t denominator = 1024;
    const double numerator = scale * denominator;
    if (numerator == std::floor(numerator)) return floor_div(size * static_cast<std::int64_t>(numerator), denominator);
    const Term exact(x.builder(), x.builder().scalar(ElementType::Double, scale));
    return x.builder().item((exact * size).to(ElementType::Int64));
  }

  Dims sizes;
  std::vector<double> scales;
  bool is_by_scale = false;
};

inline Term resized_by(const Term& x, std::vector<double> scales, const Attributes& attributes) {
  scales.insert(scales.begin(), 2, 1);
  return x.apply(op::Resize,
                 {Value(), x.builder().literal(Tensor::from_doubles(ElementType::Float, {x.rank()}, scales))},
                 attributes);
}

inline Term nearest(Call c) {
  const Scaling scaling(c);
  Term x = c[0];
  std::vector<double> factors;
  for (const std::int64_t axis : x.axes(2)) {
    const Dim from = x.size(axis);
    const Dim to = item(scaling.sizes, axis - 2);
    const double scale = scaling.scales[static_cast<std::size_t>(axis - 2)];
    for (std::int64_t factor = 1; factor <= 32; ++factor) {
      const auto real = static_cast<double>(factor);
      if ((scale == 0 || scale == real) && identical(to, from * factor) && !from.is(0)) factors.push_back(real);
    }
  }
  if (factors.size() == scaling.sizes.size()) {
    return resized_by(
        x, factors, {{"mode", "nearest"}, {"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
  }
  // Which pixel is nearest hangs on rounding, so this repeats PyTorch's arithmetic in float.
  const Term one = c.term(c.builder().scalar(ElementType::Float, 1));
  for (const std::int64_t axis : x.axes(2)) {
    const Dim from = x.size(axis);
    const Dim to = item(scaling.sizes, axis - 2);
    const double scale = scaling.scales[static_cast<std::size_t>(axis - 2)];
    const Term step = scale > 0 ? one.like(1 / scale) : one.like(from) / one.like(to);
    const Term places = (one.like(x.iota(to)) + (c.is("exact") ? 0.5 : 0)) * step;
    x = x.take(axis, places.to(ElementType::Int64).at_most(from - 1));
  }
  return x;
}

inline Term interpolated(Call c) {
  Scaling scaling(c);
  const Term x = c[0];
  const bool aligns = c->flag("align_corners");
  Attributes attributes{{"mode", c.is("cubic") ? "cubic" : "linear"},
                        {"coordinate_transformation_mode", aligns ? "align_corners" : "half_pixel"}};
  if (c.is("_aa"))
    attributes.insert(attributes.end(), {{"antialias", 1}, {"exclude_outside", 1}, {"cubic_coeff_a", -0.5}});
  if (aligns || scaling.scales.at(0) == 0) {
    attributes.emplace_back("axes", x.axes(2));
    return x.apply(op::Resize, {Value(), Value(), x.list(scaling.sizes)}, attributes);
  }
  // ONNX's scales are floats. One that was rounded down would lose a pixel where the product is whole.
  for (double& scale : scaling.scales) {
    const auto rounded = static_cast<float>(scale);
    scale = rounded < scale ? std::nextafter(rounded, 2 * rounded) : rounded;
  }
  const Term result = resized_by(x, scaling.scales, attributes);
  for (const std::int64_t axis : x.axes(2)) {
    if (!scaling.is_by_scale) c->require(result.size(axis) == item(scaling.sizes, axis - 2));
  }
  return result;
}

inline Term sampled(Call c) {
  const std::vector<std::string> modes{"linear", "nearest", "cubic"};
  const std::vector<std::string> paddings{"zeros", "border", "reflection"};
  return c[0].apply(op::GridSample, {c[1]},
                    {{"mode", modes.at(static_cast<std::size_t>(c->integer(2)))},
                     {"padding_mode", paddings.at(static_cast<std::size_t>(c->integer(3)))},
                     {"align_corners", c->flag(4)}});
}

inline Term affine_grid(Call c) {
  const Term theta = c[0];
  const Dims sizes = c->sizes(1);
  expect(sizes.size() == 4 || sizes.size() == 5, "the size must have four or five numbers");
  const Dims image(sizes.begin() + 2, sizes.end());
  Terms columns{theta.full(image, 1)};
  auto after = static_cast<std::int64_t>(image.size());
  for (const Dim size : image) {
    const Term centred = theta.like(theta.iota(size) * 2 + (1 - size)) / (c->flag(2) ? max(size - 1, 1) : size);
    columns.insert(columns.begin(), centred.unsqueeze(1, --after).expand(image));
  }
  const Term points = stack(columns, -1).reshape({product(image), columns.size()});
  return points.matmul(theta.swap_axes(1, 2)).reshape(joined(joined({theta.size(0)}, image), {image.size()}));
}

inline Term pixel_shuffle(Call c) {
  const Term x = c[0];
  const Dim factor = c->size(1);
  if (x.rank() == 4 && x.is(ElementType::Float)) {
    return x.apply(op::DepthToSpace, {}, {{"blocksize", c->integer(1)}, {"mode", "CRD"}});
  }
  const std::int64_t channel = x.axis(-3);
  const Dim channels = floor_div(x.size(-3), factor * factor);
  const Term parts = x.reshape(x.sizes_with(channel, channel + 1, {channels, factor, factor}));
  return parts.move(-3, -1).move(-4, -3).reshape(
      x.sizes_with(channel, to_end, {channels, x.size(-2) * factor, x.size(-1) * factor}));
}

inline Term pixel_unshuffle(Call c) {
  const Term x = c[0];
  const Dim factor = c->size(1);
  const Dim height = floor_div(x.size(-2), factor);
  const Dim width = floor_div(x.size(-1), factor);
  const Term parts = x.reshape(x.sizes_with(x.axis(-2), to_end, {height, factor, width, factor}));
  return parts.move(-3, -4).move(-1, -3).reshape(
      x.sizes_with(x.axis(-3), to_end, {x.size(-3) * factor * factor, height, width}));
}

DIMGUARD_INLINE void add_resampling(const Table& add) {
  add("upsample_nearest1d upsample_nearest2d upsample_nearest3d _upsample_nearest_exact1d _upsample_nearest_exact2d "
      "_upsample_nearest_exact3d",
      nearest);
  add("upsample_linear1d upsample_bilinear2d upsample_trilinear3d upsample_bicubic2d _upsample_bilinear2d_aa "
      "_upsample_bicubic2d_aa",
      interpolated);
  add("grid_sampler grid_sampler_2d grid_sampler_3d", sampled);
  add("affine_grid_generator", affine_grid);
  add("pixel_shuffle", pixel_shuffle);
  add("pixel_unshuffle", pixel_unshuffle);
  add("channel_shuffle native_channel_shuffle", [](Call c) {
    const Term x = c[0];
    return x.reshape(x.sizes_with(1, 2, {c->size(1), floor_div(x.size(1), c->size(1))}))
        .swap_axes(1, 2)
        .reshape(x.sizes());
  });
}

}  // namespace dimguard::pt2::detail
