#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "dimguard/ir/op.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE Op find_op(std::string_view name, int opset) {
  static const auto places = [] {
    boost::unordered_flat_map<std::string_view, std::size_t, std::hash<std::string_view>> all(2 * op_count);
    for (std::size_t place = 0; place < op_count; ++place) all.emplace(op_infos[place].name, place);
    return all;
  }();
  const auto found = places.find(name);
  if (found == places.end() || opset < op_infos[found->second].first_opset || opset > newest_opset) return op::Other;
  return static_cast<Op>(found->second);
}

}  // namespace dimguard::detail
