#pragma once

#include "dimguard/passes/freeze_shapes.hpp"

namespace dimguard::passes {

DIMGUARD_INLINE void FreezeShapes::operator()(Rewriter<needs>& rw) const {
  for (const Dimension& dimension : rw.program().dimensions()) rw.specialize(dimension.size);
}

DIMGUARD_INLINE void FreezeAuto::operator()(Rewriter<needs>& rw) const {
  for (const Dimension& dimension : rw.program().dimensions()) {
    if (dimension.hint == Hint::Auto) rw.specialize(dimension.size);
  }
}

}  // namespace dimguard::passes
