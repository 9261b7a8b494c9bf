// The table that says how each of PyTorch's operators becomes ONNX nodes.
#pragma once

#include <map>

#include "dimguard/torch/call.hpp"

namespace dimguard {

/// Lowerings by the operator's name. "aten.max.dim" is one overload, and "aten.max" is every overload that has no entry
/// of its own. An in-place operator (`aten.add_`) and a copying view (`aten.slice_copy`) use the plain one's entry.
/// Calls with a complex argument or result use only the entries whose names start with "complex.".
class TorchOperators {
 public:
  /// Adds an entry, or replaces the one of this name.
  void add(const std::string& name, TorchLowering lowering) { entries_.insert_or_assign(name, std::move(lowering)); }
  /// All entries.
  const std::map<std::string, TorchLowering, std::less<>>& entries() const { return entries_; }

 private:
  std::map<std::string, TorchLowering, std::less<>> entries_;
};

}  // namespace dimguard
