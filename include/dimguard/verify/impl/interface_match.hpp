// Which input or output of a rewritten graph stands for which of the original's. They are matched by name.
#pragma once

#include <unordered_map>

#include "dimguard/support/finding.hpp"
#include "dimguard/verify/impl/contents.hpp"

namespace dimguard::detail::checking {

inline ValueList results_of(const GraphData& graph) {
  ValueList values;
  for (const Operand& output : graph.result->inputs) values.push_back(output.value);
  return values;
}

class InterfaceMatch {
 public:
  InterfaceMatch(const GraphData& original, const GraphData& rewritten) {
    places_of(original.inputs, rewritten.inputs, "the rewritten model has no input");
    input_places_ = places_of(rewritten.inputs, original.inputs, "the original has no input");
    output_places_ = places_of(results_of(original), results_of(rewritten), "the rewritten model has no output");
    places_of(results_of(rewritten), results_of(original), "the original has no output");
  }

  /// If there are any, the rest means nothing.
  std::vector<Finding> mismatches;

  Data as_rewritten_inputs(const Data& inputs) const { return picked(inputs, input_places_); }
  template <class Item>
  std::vector<Item> as_original_outputs(const std::vector<Item>& outputs) const {
    return picked(outputs, output_places_);
  }

 private:
  template <class Item>
  static std::vector<Item> picked(const std::vector<Item>& items, const std::vector<std::size_t>& places) {
    std::vector<Item> result;
    for (const std::size_t place : places) result.push_back(items.at(place));
    return result;
  }

  /// For each of `wanted`, the place of its namesake among `values`.
  std::vector<std::size_t> places_of(const ValueList& wanted, const ValueList& values, std::string_view complaint) {
    std::unordered_map<std::string_view, std::size_t> by_name;
    for (std::size_t i = 0; i < values.size(); ++i) by_name.emplace(values[i]->name, i);
    std::vector<std::size_t> places;
    for (const ValueData* value : wanted) {
      const auto found = by_name.find(value->name);
      if (found == by_name.end())
        mismatches.push_back({Level::Error, "interface-mismatch", concat(complaint, ' ', quote(value->name))});
      places.push_back(found == by_name.end() ? 0 : found->second);
    }
    return places;
  }

  std::vector<std::size_t> input_places_;   // by the rewritten graph's inputs, among the original's
  std::vector<std::size_t> output_places_;  // by the original's outputs, among the rewritten graph's
};

}  // namespace dimguard::detail::checking
