// Every built-in pass, and the default pipeline.
#pragma once

#include "dimguard/passes/decompose.hpp"
#include "dimguard/passes/fold_constants.hpp"
#include "dimguard/passes/fold_into_convolutions.hpp"
#include "dimguard/passes/fold_into_weights.hpp"
#include "dimguard/passes/fold_pads.hpp"
#include "dimguard/passes/fold_ranges.hpp"
#include "dimguard/passes/fold_shapes.hpp"
#include "dimguard/passes/freeze_shapes.hpp"
#include "dimguard/passes/fuse_activations.hpp"
#include "dimguard/passes/fuse_attention.hpp"
#include "dimguard/passes/fuse_batches.hpp"
#include "dimguard/passes/fuse_chunk_squeeze_concat.hpp"
#include "dimguard/passes/fuse_gelu.hpp"
#include "dimguard/passes/fuse_group_norms.hpp"
#include "dimguard/passes/fuse_matmul_add.hpp"
#include "dimguard/passes/fuse_norms.hpp"
#include "dimguard/passes/fuse_parallel_linears.hpp"
#include "dimguard/passes/fuse_rotary_embeddings.hpp"
#include "dimguard/passes/fuse_split_linear_add.hpp"
#include "dimguard/passes/fuse_swish.hpp"
#include "dimguard/passes/inline_branches.hpp"
#include "dimguard/passes/inline_functions.hpp"
#include "dimguard/passes/merge_duplicates.hpp"
#include "dimguard/passes/move_quantized_views.hpp"
#include "dimguard/passes/normalize.hpp"
#include "dimguard/passes/remove_dead_code.hpp"
#include "dimguard/passes/remove_identities.hpp"
#include "dimguard/passes/remove_reshape.hpp"
#include "dimguard/passes/remove_scatters.hpp"
#include "dimguard/passes/remove_sequences.hpp"
#include "dimguard/passes/remove_split.hpp"
#include "dimguard/passes/remove_zero_states.hpp"
#include "dimguard/passes/simplify_algebra.hpp"
#include "dimguard/passes/simplify_casts.hpp"
#include "dimguard/passes/simplify_expands.hpp"
#include "dimguard/passes/simplify_slices.hpp"
#include "dimguard/passes/simplify_split_concat.hpp"
#include "dimguard/passes/simplify_transposes.hpp"
#include "dimguard/passes/unflatten_products.hpp"
#include "dimguard/passes/unroll_loops.hpp"
#include "dimguard/pipeline.hpp"
#include "dimguard/rewrite/pass_list.hpp"

namespace dimguard::passes {

/// Where a built-in pass is used.
enum class Use : std::uint8_t {
  Step,          ///< In the default pipeline, and by its name on the command line.
  UnlistedStep,  ///< In the default pipeline alone: it is another run of a listed pass, or one with other settings.
  OnRequest,     ///< By its name alone.
};

/// The list of the built-in passes: calls `visit(pass, use)` for each, in the order of the default pipeline.
template <class Visitor>
void for_each_builtin(const Visitor& visit, Target target = Target::Standard) {
  constexpr std::integral_constant<Use, Use::Step> step;
  constexpr std::integral_constant<Use, Use::UnlistedStep> unlisted_step;
  constexpr std::integral_constant<Use, Use::OnRequest> on_request;
  visit(RemoveDeadCode{}, step);
  visit(InlineFunctions{}, step);
  visit(FoldShapes{}, step);
  visit(UnrollLoops{.most_trips = 8, .only_constant_indices = true}, unlisted_step);
  visit(InlineBranches{}, step);
  visit(RemoveIdentities{}, step);
  visit(RemoveSequences{}, step);
  visit(MoveQuantizedViews{}, step);
  visit(SimplifyCasts{}, step);
  visit(MergeDuplicates{}, step);
  visit(FoldConstants{}, step);
  visit(RemoveReshape{}, step);
  visit(FoldRanges{}, step);
  visit(RemoveScatters{}, step);
  visit(RemoveZeroStates{}, step);
  visit(SimplifyExpands{}, step);
  visit(FuseNorms{.spelled_layer_norms = false, .target = target}, unlisted_step);
  visit(FuseGelu{target}, step);
  visit(FuseActivations{}, step);
  if (target == Target::OnnxRuntime) visit(FuseSwish{target}, unlisted_step);
  visit(FuseRotaryEmbeddings{target}, step);
  visit(FuseAttention{target}, step);
  visit(SimplifyAlgebra{}, step);
  visit(SimplifySlices{}, step);
  visit(SimplifyTransposes{}, step);
  visit(FoldPads{}, step);
  visit(FoldIntoWeights{}, step);
  visit(FoldIntoConvolutions{}, step);
  visit(FuseMatMulAdd{}, step);
  visit(Normalize{}, step);
  visit(FuseChunkSqueezeConcat{}, step);
  visit(FuseSplitLinearAdd{}, step);
  visit(FuseParallelLinears{}, step);
  visit(SimplifySplitConcat{}, step);
  visit(RemoveSplit{}, step);
  // Tidying up once more saves most models a whole round.
  visit(RemoveReshape{}, unlisted_step);
  visit(FoldShapes{}, unlisted_step);
  visit(MergeDuplicates{}, unlisted_step);

  visit(Decompose{}, on_request);
  visit(DecomposeAll{}, on_request);
  visit(UnflattenProducts{}, on_request);
  visit(FuseNorms{.target = target}, on_request);
  visit(FuseGroupNorms{}, on_request);
  visit(FuseSwish{target}, on_request);
  visit(FuseBatches{}, on_request);
  visit(UnrollLoops{}, on_request);
  visit(FreezeShapes{}, on_request);
  visit(FreezeAuto{}, on_request);
}

/// The default pipeline. It needs nothing and keeps the opset.
struct Optimize {
  using needs = Needs<>;
  static constexpr std::string_view name = "optimize";
  static constexpr std::string_view summary = "The default pipeline, repeated until nothing changes";
  /// With `Standard`, it adds no domain.
  Target target = Target::Standard;
  /// What it runs.
  DIMGUARD_INLINE PassList parts() const;
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/all.ipp"
#endif
