#pragma once

#include "dimguard/passes/all.hpp"

namespace dimguard {

DIMGUARD_INLINE void passes::Optimize::run_parts(dimguard::detail::PassCaller& runner) const {
  // clang-format off
  runner.run(Repeat{Pipeline{
      RemoveDeadCode{},
      InlineFunctions{},
      FoldShapes{},
      InlineBranches{},
      RemoveIdentities{},
      RemoveSequences{},
      SimplifyCasts{},
      MergeDuplicates{},
      FoldConstants{},
      RemoveReshape{},
      FoldRanges{},
      SimplifyExpands{},
      FuseNorms{.spelled_layer_norms = false},
      FuseGelu{},
      SimplifyAlgebra{},
      SimplifySlices{},
      SimplifyTransposes{},
      FoldPads{},
      FoldIntoWeights{},
      FuseMatMulAdd{},
      Normalize{},
      FuseChunkSqueezeConcat{},
      FuseSplitLinearAdd{},
      FuseParallelLinears{},
      SimplifySplitConcat{},
      RemoveSplit{},
      // Tidying up once more saves most models a whole round.
      RemoveReshape{},
      FoldShapes{},
      MergeDuplicates{}
  }});
  // clang-format on
}

DIMGUARD_INLINE std::vector<detail::AnyPass> detail::builtin_passes() {
  // clang-format off
  return {
      make_any_pass(passes::Optimize{}),
      make_any_pass(passes::RemoveDeadCode{}),
      make_any_pass(passes::InlineFunctions{}),
      make_any_pass(passes::FoldShapes{}),
      make_any_pass(passes::InlineBranches{}),
      make_any_pass(passes::RemoveIdentities{}),
      make_any_pass(passes::RemoveSequences{}),
      make_any_pass(passes::SimplifyCasts{}),
      make_any_pass(passes::MergeDuplicates{}),
      make_any_pass(passes::FoldConstants{}),
      make_any_pass(passes::FoldRanges{}),
      make_any_pass(passes::SimplifyExpands{}),
      make_any_pass(passes::SimplifyAlgebra{}),
      make_any_pass(passes::SimplifySlices{}),
      make_any_pass(passes::SimplifyTransposes{}),
      make_any_pass(passes::FoldPads{}),
      make_any_pass(passes::FoldIntoWeights{}),
      make_any_pass(passes::FuseMatMulAdd{}),
      make_any_pass(passes::RemoveReshape{}),
      make_any_pass(passes::Decompose{}),
      make_any_pass(passes::DecomposeAll{}),
      make_any_pass(passes::UnflattenProducts{}),
      make_any_pass(passes::FuseNorms{}),
      make_any_pass(passes::FuseGelu{}),
      make_any_pass(passes::Normalize{}),
      make_any_pass(passes::FuseChunkSqueezeConcat{}),
      make_any_pass(passes::FuseSplitLinearAdd{}),
      make_any_pass(passes::FuseParallelLinears{}),
      make_any_pass(passes::FuseBatches{}),
      make_any_pass(passes::SimplifySplitConcat{}),
      make_any_pass(passes::RemoveSplit{}),
      make_any_pass(passes::FreezeShapes{}),
      make_any_pass(passes::FreezeAuto{}),
  };
  // clang-format on
}

}  // namespace dimguard
