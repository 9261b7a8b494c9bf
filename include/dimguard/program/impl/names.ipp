#pragma once

#include <utility>

#include "dimguard/ir/defined_values.hpp"
#include "dimguard/program/names.hpp"
#include "dimguard/support/text.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE void FreshNames::prepare(Model& model) {
  if (std::exchange(prepared_, true)) return;
  const auto claim = [&](std::string_view name) {
    return taken_.emplace(std::hash<std::string_view>{}(name), 0).second;
  };
  taken_.reserve(model.value_ids() + model.node_ids());
  std::vector<ValueData*> repeated;
  for_each_graph(*model.main, [&](const GraphData& graph) {
    for_each_defined_value(graph, [&](ValueData& value) {
      if (!claim(value.name) && &graph != model.main) repeated.push_back(&value);
    });
  });
  for_each_node(*model.main, [&](const NodeData& node) { claim(node.name); });
  for (ValueData* value : repeated) value->name = take(value->name);
}

DIMGUARD_INLINE std::string FreshNames::take(std::string_view stem) {
  const std::hash<std::string_view> hash;
  const auto [entry, is_new] = taken_.emplace(hash(stem), 0);
  if (is_new) return std::string(stem);
  std::size_t& number = entry->second;
  while (true) {
    std::string name = concat(stem, '_', ++number);
    if (taken_.emplace(hash(name), 0).second) return name;
  }
}

}  // namespace dimguard::detail
