// Outputs that depend on a random draw. Two models may draw differently, and that is no fault.
#pragma once

#include <algorithm>
#include <unordered_set>

#include "dimguard/symbolic/formula.hpp"
#include "dimguard/verify/compare.hpp"
#include "dimguard/verify/impl/interface_match.hpp"

namespace dimguard::detail::checking {

/// The values whose contents depend on a random draw.
inline std::unordered_set<const ValueData*> random_values(const GraphData& graph) {
  std::unordered_set<const ValueData*> random;
  for (NodeData* node = graph.first; node != nullptr; node = node->next) {
    const ValueList operands = dependencies_of(*node);
    const auto is_random = [&](const ValueData* value) { return random.contains(value); };
    if (!draws_at_random(*node) && std::none_of(operands.begin(), operands.end(), is_random)) continue;
    for (const ValueData* output : outputs_of(*node)) {
      const Elements* known = output->elements.get();
      if (known == nullptr || !std::all_of(known->values.begin(), known->values.end(), is_exact)) random.insert(output);
    }
  }
  return random;
}

class RandomOutputs {
 public:
  explicit RandomOutputs(const GraphData& original)
      : outputs_(results_of(original)), random_(random_values(original)) {}

  /// Gives each that differs the expected contents, with a note the first time. Returns whether any output is left.
  bool set_aside(const Data& expected, Data& actual, const Tolerance& tolerance, std::vector<Finding>& findings) {
    std::size_t count = 0;
    for (std::size_t n = 0; n < outputs_.size(); ++n) {
      if (!random_.contains(outputs_[n])) continue;
      const Comparison comparison = compare({expected[n]}, {actual[n]}, tolerance);
      const Shape& shape = outputs_[n]->type.shape;
      const bool has_fixed_shape = shape.ranked() && std::all_of(shape.begin(), shape.end(), is_exact);
      if (comparison.agrees() || (has_fixed_shape && !comparison.mismatch.empty())) continue;
      actual[n] = expected[n];
      ++count;
      if (!noted_.insert(outputs_[n]).second) continue;
      findings.push_back(
          {Level::Note, "not-checked",
           concat("output ", quote(outputs_[n]->name), " is random, and the two models draw differently")});
    }
    return count == 0 || count < outputs_.size();
  }

 private:
  ValueList outputs_;
  std::unordered_set<const ValueData*> random_;
  std::unordered_set<const ValueData*> noted_;
};

}  // namespace dimguard::detail::checking
