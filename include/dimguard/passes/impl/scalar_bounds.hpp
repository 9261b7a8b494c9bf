// ONNX Runtime runs a Range whose bounds are lists of one number, but refuses to load it once they are all constants.
#pragma once

#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes::detail {

/// The Range with scalars for its constant lists and, with `squeezes`, for computed ones, which takes a node each.
inline Result with_scalar_bounds(BasicRewriter& rw, Node range, bool squeezes) {
  Values bounds = range.inputs();
  for (Value& bound : bounds) {
    if (!bound.shape().has_rank(1) || !bound.shape()[0].is(1)) continue;
    if (bound.tensor() != nullptr) {
      bound = rw.literal(bound.tensor()->reshaped({}));
    } else if (squeezes) {
      bound = rw.squeeze(bound, {0});
    }
  }
  return bounds != range.inputs() ? rw.add_like(range, bounds).output() : decline("no bound is such a list");
}

}  // namespace dimguard::passes::detail
