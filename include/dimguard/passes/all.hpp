// Every built-in pass, and the default pipeline.
#pragma once

#include "dimguard/passes/decompose.hpp"
#include "dimguard/passes/fold_constants.hpp"
#include "dimguard/passes/fold_into_weights.hpp"
#include "dimguard/passes/fold_pads.hpp"
#include "dimguard/passes/fold_ranges.hpp"
#include "dimguard/passes/fold_shapes.hpp"
#include "dimguard/passes/freeze_shapes.hpp"
#include "dimguard/passes/fuse_batches.hpp"
#include "dimguard/passes/fuse_chunk_squeeze_concat.hpp"
#include "dimguard/passes/fuse_gelu.hpp"
#include "dimguard/passes/fuse_matmul_add.hpp"
#include "dimguard/passes/fuse_norms.hpp"
#include "dimguard/passes/fuse_parallel_linears.hpp"
#include "dimguard/passes/fuse_split_linear_add.hpp"
#include "dimguard/passes/inline_branches.hpp"
#include "dimguard/passes/inline_functions.hpp"
#include "dimguard/passes/merge_duplicates.hpp"
#include "dimguard/passes/normalize.hpp"
#include "dimguard/passes/remove_dead_code.hpp"
#include "dimguard/passes/remove_identities.hpp"
#include "dimguard/passes/remove_reshape.hpp"
#include "dimguard/passes/remove_sequences.hpp"
#include "dimguard/passes/remove_split.hpp"
#include "dimguard/passes/simplify_algebra.hpp"
#include "dimguard/passes/simplify_casts.hpp"
#include "dimguard/passes/simplify_expands.hpp"
#include "dimguard/passes/simplify_slices.hpp"
#include "dimguard/passes/simplify_split_concat.hpp"
#include "dimguard/passes/simplify_transposes.hpp"
#include "dimguard/passes/unflatten_products.hpp"
#include "dimguard/pipeline.hpp"

namespace dimguard::passes {

/// The default pipeline. It needs nothing, keeps the opset and adds no domain.
class Optimize {
 public:
  using needs = Needs<>;
  static constexpr std::string_view name = "optimize";
  static constexpr std::string_view summary = "The default pipeline, repeated until nothing changes";

 private:
  friend struct dimguard::detail::PartsAccess;
  DIMGUARD_INLINE void run_parts(dimguard::detail::PassCaller& runner) const;
};

}  // namespace dimguard::passes

namespace dimguard::detail {

template <>
inline constexpr bool is_composite<passes::Optimize> = true;
template <>
struct PassCheck<passes::Optimize> : std::true_type {};

/// What `dimguard passes` lists; `Optimize` is first.
DIMGUARD_INLINE std::vector<AnyPass> builtin_passes();

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/all.ipp"
#endif
