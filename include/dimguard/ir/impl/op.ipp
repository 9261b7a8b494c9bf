#pragma once

#include <algorithm>

#include "dimguard/ir/op.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE Op find_op(std::string_view name, int opset) {
  const OpInfo* end = op_infos + op_count;
  const OpInfo* found =
      std::lower_bound(op_infos, end, name, [](const OpInfo& info, std::string_view key) { return info.name < key; });
  if (found == end || found->name != name || opset < found->first_opset || opset > newest_opset) return op::Other;
  return static_cast<Op>(found - op_infos);
}

}  // namespace dimguard::detail
