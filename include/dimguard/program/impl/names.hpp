// Names for new values and nodes.
#pragma once

#include "dimguard/ir/impl/model.hpp"

namespace dimguard::detail {

class FreshNames {
 public:
  DIMGUARD_INLINE FreshNames();
  DIMGUARD_INLINE ~FreshNames();

  /// Learns the model's names, once. Values of subgraphs that share a name are told apart, so that from then on a
  /// node can move between scopes without being captured by another's name.
  DIMGUARD_INLINE void prepare(Model& model);
  /// `stem`, or else `stem` and a number: a name that no value of the prepared model has had, and that was not
  /// taken before. A node of the model may have it: the writer tells nodes apart.
  DIMGUARD_INLINE std::string take(std::string_view stem);

 private:
  struct Taken;
  std::unique_ptr<Taken> taken_;
  bool prepared_ = false;
};

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/names.ipp"
#endif
