#pragma once

#include "dimguard/passes/all.hpp"

namespace dimguard {

DIMGUARD_INLINE void passes::Optimize::run_parts(dimguard::detail::PassRunner& runner) const {
  runner.run(Repeat{Pipeline{RemoveDeadCode{}, RemoveIdentities{}, FoldShapes{}, MergeDuplicates{}}});
}

DIMGUARD_INLINE std::vector<detail::AnyPass> detail::builtin_passes() {
  return {make_any_pass(passes::Optimize{}),         make_any_pass(passes::RemoveDeadCode{}),
          make_any_pass(passes::RemoveIdentities{}), make_any_pass(passes::FoldShapes{}),
          make_any_pass(passes::MergeDuplicates{}),  make_any_pass(passes::FreezeShapes{})};
}

}  // namespace dimguard
