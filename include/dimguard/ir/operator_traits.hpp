// Traits for operators of the caller's own.
#pragma once

#include <string>
#include <vector>

#include "dimguard/ir/impl/model.hpp"

namespace dimguard {

class OperatorTraits;

namespace detail {
/// Records in each node the traits that `given` has for its operator.
DIMGUARD_INLINE void give_traits(const OperatorTraits& given, NodeData& node);
DIMGUARD_INLINE void give_traits(const OperatorTraits& given, Model& model);
}  // namespace detail

/// The traits of operators that are not ONNX's. The caller vouches for them, and the passes rely on them.
class OperatorTraits {
 public:
  /// Sets an operator's traits, for the versions of its domain up to `newest`. Of two entries the later counts. Throws
  /// `UsageError` for traits that contradict each other.
  DIMGUARD_INLINE OperatorTraits& add(std::string domain, std::string op_type, Trait traits, int newest = INT32_MAX);

 private:
  friend void detail::give_traits(const OperatorTraits& given, detail::NodeData& node);
  friend void detail::give_traits(const OperatorTraits& given, detail::Model& model);
  struct Entry {
    std::string domain;
    std::string op_type;
    Trait traits;
    int newest;
  };
  std::vector<Entry> entries_;
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/ir/impl/operator_traits.ipp"
#endif
