// Names for new values and nodes.
#pragma once

#include <unordered_map>

#include "dimguard/ir/model.hpp"

namespace dimguard::detail {

class FreshNames {
 public:
  /// Learns the model's names, once. Values of subgraphs that share a name are told apart, so that from then on a
  /// node can move between scopes without being captured by another's name.
  DIMGUARD_INLINE void prepare(Model& model);
  /// `stem`, or else `stem` and a number: a name that nothing in the prepared model has had.
  DIMGUARD_INLINE std::string take(std::string_view stem);

 private:
  bool prepared_ = false;
  // By hash, with the last number tried for that stem. A collision only skips a free name.
  std::unordered_map<std::size_t, std::size_t> taken_;
};

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/names.ipp"
#endif
