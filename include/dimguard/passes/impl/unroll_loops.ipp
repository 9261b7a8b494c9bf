#pragma once

#include "dimguard/passes/unroll_loops.hpp"

namespace dimguard::passes {

DIMGUARD_INLINE void UnrollLoops::operator()(Rewriter<needs>& rw) const {
  // A loop within a loop is copied, and its copies are unrolled in the next round.
  for (bool changed = true; changed;) {
    changed = false;
    for (const Node loop : rw.nodes({op::Loop, op::Scan})) changed |= rw.unroll(loop, most_trips);
  }
  for (const Node loop : rw.nodes({op::Loop, op::Scan}))
    rw.decline("unrolled-loop", loop, "could not prove one small number of trips, whose copies would do the same");
}

}  // namespace dimguard::passes
