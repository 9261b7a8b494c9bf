// For pass authors: whether a rewrite pays, in nodes and in the bytes of the file, and whether runtimes can run it.
#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::rewriting {

/// Whether the nodes that go if `old_values` are replaced cost more than those that come. Rules that fire only then
/// can't undo each other.
DIMGUARD_INLINE bool is_cheaper(const Values& old_values, const Values& new_values);

/// Whether a runtime that runs `replaced` has kernels for the new nodes behind `replacements`, as far as types tell.
DIMGUARD_INLINE bool has_kernels(const Values& replacements, Node replaced);

/// How much one rewrite may add to the stored constants: 512 bytes, or 1/512 of them all, or whatever leaves them under
/// 32 KiB. That depends on the model as it is now and not on earlier rewrites, so a second run allows nothing that the
/// first refused.
class GrowthLimit {
 public:
  /// For one run of a pass.
  explicit GrowthLimit(BasicRewriter& rw) : rw_(rw) {}

  /// Whether a rewrite may store `added` bytes while `freed` bytes go.
  DIMGUARD_INLINE bool allows(std::size_t added, std::size_t freed);
  /// Counts such a rewrite.
  void record(std::size_t added, std::size_t freed) {
    if (stored_ && added > freed) *stored_ += added - freed;
  }

 private:
  BasicRewriter& rw_;
  std::optional<std::size_t> stored_;
};

}  // namespace dimguard::rewriting

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/rewrite/helpers/impl/cost.ipp"
#endif
