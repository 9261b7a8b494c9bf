// Constants that vary along the channels of an image, which are its axis 1.
#pragma once

#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes::detail {

/// A number for each channel of `image`, if `value` is a constant that gives nothing else when it is broadcast there.
inline std::optional<std::vector<double>> by_channel(Value value, const Shape& image) {
  const Tensor* tensor = value.tensor();
  if (tensor == nullptr || !is_common_float(tensor->type()) || !image.ranked() || image.rank() < 2) return std::nullopt;
  if (tensor->rank() > image.rank() || !constant(image[1]) || image[1].is(0)) return std::nullopt;
  const std::int64_t channels = constant(image[1]).value();
  constexpr std::int64_t most_channels = 1 << 20;
  if (channels > most_channels) return std::nullopt;
  if (tensor->count() == 1) return std::vector(static_cast<std::size_t>(channels), tensor->double_at(0));
  const bool fits = tensor->count() == static_cast<std::size_t>(channels) &&
                    size_from_back(value.shape(), image.rank() - 2).is(channels);
  return fits ? std::optional(tensor->to_doubles()) : std::nullopt;
}

}  // namespace dimguard::passes::detail
