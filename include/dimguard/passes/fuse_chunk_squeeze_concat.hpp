#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::passes {

/// Replaces a Concat of all the equal pieces of one tensor, each perhaps squeezed or unsqueezed, by a Reshape, with a
/// Transpose if the elements change their order. This also cancels unbinding into stacking.
struct FuseChunkSqueezeConcat {
  using needs = Needs<>;
  static constexpr std::string_view name = "chunk-squeeze-concat";
  static constexpr std::string_view summary = "Turn cutting, squeezing and joining into a Reshape";
  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/fuse_chunk_squeeze_concat.ipp"
#endif
