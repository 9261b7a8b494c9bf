#pragma once

#include "dimguard/convert/impl/batching/tensor_parts.hpp"
#include "dimguard/verify/impl/contents.hpp"
#include "dimguard/verify/unfrozen.hpp"
#include "dimguard/verify/verify.hpp"

namespace dimguard::detail::checking {

/// Runs a frozen model on a batch of any size.
class SampleBySample {
 public:
  SampleBySample(Runner original, const Batching& batching)
      : original_(std::move(original)), batching_(batching), frozen_(static_cast<std::size_t>(batching.frozen_at)) {}

  Data operator()(const Data& inputs) const {
    const std::size_t count = sample_count(inputs);
    if (count == 0) throw EvaluationError("the batch is empty");
    std::vector<std::vector<Tensor>> samples(batching_.outputs.size());
    Data outputs;
    for (std::size_t first = 0; first < count; first += frozen_) {
      outputs = original_(group_from(first, count, inputs));
      for (std::size_t n = 0; n < outputs.size(); ++n) {
        const BatchAxis& output = batching_.outputs.at(n);
        for (std::size_t i = 0; output.axis && i < std::min(frozen_, count - first); ++i)
          samples[n].push_back(part_of(outputs[n].tensor(), output, i));
      }
    }
    for (std::size_t n = 0; n < outputs.size(); ++n) {
      if (!samples[n].empty()) outputs[n] = batching::joined(samples[n], along(batching_.outputs[n]));
    }
    return outputs;
  }

 private:
  static batching::SampleAxis along(const BatchAxis& value) {
    return {value.axis.value_or(0), static_cast<std::size_t>(value.groups)};
  }

  std::size_t sample_count(const Data& inputs) const {
    for (std::size_t n = 0; n < inputs.size(); ++n) {
      if (const std::optional<std::size_t> axis = batching_.inputs.at(n).axis)
        return static_cast<std::size_t>(inputs[n].tensor().sizes().at(*axis));
    }
    throw UsageError("no input has a batch axis");
  }

  /// The last group is filled up with the first samples.
  Inputs group_from(std::size_t first, std::size_t count, const Data& inputs) const {
    Inputs group;
    for (std::size_t n = 0; n < inputs.size(); ++n) {
      const BatchAxis& input = batching_.inputs.at(n);
      std::vector<Tensor> samples;
      for (std::size_t i = 0; input.axis && i < frozen_; ++i)
        samples.push_back(batching::sample_of(inputs[n].tensor(), along(input), count, (first + i) % count));
      if (inputs[n]) group.add(input.name, input.axis ? Datum(batching::joined(samples, along(input))) : inputs[n]);
    }
    return group;
  }

  Tensor part_of(const Tensor& result, const BatchAxis& output, std::size_t index) const {
    if (!output.is_new) return batching::sample_of(result, along(output), frozen_, index);
    Ints sizes = result.sizes();
    sizes.insert(sizes.begin(), 1);
    return result.reshaped(sizes);
  }

  Runner original_;
  const Batching& batching_;
  std::size_t frozen_;
};

}  // namespace dimguard::detail::checking

namespace dimguard {

DIMGUARD_INLINE CheckReport verify_unfrozen(const AnyProgram& original, const AnyProgram& unfrozen,
                                            const Batching& batching, const CheckOptions& options) {
  using namespace detail::checking;
  const Graph graph = unfrozen.graph();
  if (batching.frozen_at < 1 || batching.inputs.size() != graph.inputs().size() ||
      batching.outputs.size() != graph.outputs().size())
    throw UsageError("the batching is not that of the unfrozen program");
  Runner runner;
  try {
    runner = options.backend.value_or(Evaluator{with_step_cap(options.run)}).prepare(original);
  } catch (const EvaluationError& error) {
    return {{{Level::Error, "nothing-compared", detail::concat("the back end refuses the original: ", error.what())}}};
  }
  return detail::verify_against(SampleBySample(std::move(runner), batching), detail::state_of(unfrozen), options);
}

}  // namespace dimguard
