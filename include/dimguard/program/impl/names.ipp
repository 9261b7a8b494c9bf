#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <unordered_map>
#include <utility>

#include "dimguard/ir/impl/defined_values.hpp"
#include "dimguard/ir/impl/pins.hpp"
#include "dimguard/program/impl/names.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail {

/// Names by hash. A collision only skips a free name.
struct FreshNames::Taken {
  boost::unordered_flat_set<std::size_t> names;
  std::unordered_map<std::size_t, std::size_t> last_numbers;  // tried for a stem

  bool claim(std::string_view name) { return names.insert(std::hash<std::string_view>{}(name)).second; }
};

DIMGUARD_INLINE FreshNames::FreshNames() : taken_(std::make_unique<Taken>()) {}
DIMGUARD_INLINE FreshNames::~FreshNames() = default;

DIMGUARD_INLINE void FreshNames::prepare(Model& model) {
  if (std::exchange(prepared_, true)) return;
  taken_->names.reserve(model.value_ids());
  std::vector<ValueData*> repeated;
  for_each_graph(*model.main, [&](const GraphData& graph) {
    for_each_defined_value(graph, [&](ValueData& value) {
      if (!taken_->claim(value.name) && &graph != model.main && !is_held_by_opaque(value)) repeated.push_back(&value);
    });
  });
  for (ValueData* value : repeated) value->name = take(value->name);
}

DIMGUARD_INLINE std::string FreshNames::take(std::string_view stem) {
  if (taken_->claim(stem)) return std::string(stem);
  std::size_t& number = taken_->last_numbers[std::hash<std::string_view>{}(stem)];
  while (true) {
    std::string name = concat(stem, '_', ++number);
    if (taken_->claim(name)) return name;
  }
}

}  // namespace dimguard::detail
