// Taking one sample out of a tensor, and joining samples.
#pragma once

#include <algorithm>

#include "dimguard/ir/tensor.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::batching {

/// An axis that runs over [groups, samples, the rest].
struct SampleAxis {
  std::size_t axis = 0;
  std::size_t groups = 1;

  /// How many separate runs of elements one sample has.
  std::size_t runs(const Tensor& tensor) const {
    std::size_t count = groups;
    for (std::size_t i = 0; i < axis; ++i) count *= static_cast<std::size_t>(tensor.sizes()[i]);
    return count;
  }
};

inline void copy_elements(const Tensor& from, std::size_t first, std::size_t count, Tensor& to, std::size_t place) {
  if (from.type() == ElementType::String) {
    std::ranges::copy(from.data<std::string>().subspan(first, count),
                      to.mutable_data<std::string>().subspan(place).begin());
    return;
  }
  const std::size_t width = bit_width(from.type()) / 8;
  if (width == 0) throw EvaluationError(concat("the samples of a tensor of ", from.type(), " can't be taken apart"));
  std::ranges::copy(from.bytes().subspan(first * width, count * width),
                    to.mutable_bytes().subspan(place * width).begin());
}

inline Tensor sample_of(const Tensor& batch, SampleAxis along, std::size_t samples, std::size_t index) {
  Ints sizes = batch.sizes();
  sizes[along.axis] /= static_cast<std::int64_t>(samples);
  Tensor sample(batch.type(), sizes);
  const std::size_t runs = sample.count() == 0 ? 0 : along.runs(sample);
  for (std::size_t run = 0; run < runs; ++run) {
    const std::size_t length = sample.count() / runs;
    copy_elements(batch, (run * samples + index) * length, length, sample, run * length);
  }
  return sample;
}

inline Tensor joined(const std::vector<Tensor>& samples, SampleAxis along) {
  Ints sizes = samples.at(0).sizes();
  sizes[along.axis] *= static_cast<std::int64_t>(samples.size());
  Tensor batch(samples[0].type(), sizes);
  const std::size_t runs = batch.count() == 0 ? 0 : along.runs(batch);
  for (std::size_t index = 0; index < samples.size(); ++index) {
    if (samples[index].sizes() != samples[0].sizes()) throw EvaluationError("the samples' results differ in size");
    for (std::size_t run = 0; run < runs; ++run) {
      const std::size_t length = samples[0].count() / runs;
      copy_elements(samples[index], run * length, length, batch, (run * samples.size() + index) * length);
    }
  }
  return batch;
}

}  // namespace dimguard::detail::batching
