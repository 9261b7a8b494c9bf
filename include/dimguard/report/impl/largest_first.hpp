// The order of a report's rows.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

namespace dimguard::detail {

/// The items by falling `count_of(item)`. Equal ones keep their order.
template <class Items, class Count>
auto largest_first(const Items& items, const Count& count_of) {
  using Item = typename Items::value_type;
  std::multimap<std::int64_t, const Item*, std::greater<>> ranked;
  for (const Item& item : items) ranked.emplace(count_of(item), &item);
  std::vector<Item> ordered;
  ordered.reserve(ranked.size());
  for (const auto& [count, item] : ranked) ordered.push_back(*item);
  return ordered;
}

}  // namespace dimguard::detail
