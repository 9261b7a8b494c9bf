// Whether an unfrozen program gives each sample the result that the original gives it.
#pragma once

#include "dimguard/convert/unfreeze.hpp"
#include "dimguard/verify/report.hpp"

namespace dimguard {

/// As `verify`, for what `unfreeze` made of `original`. Each batch is taken apart, the original runs on as many samples
/// at a time as it was frozen at, and its results are joined as `batching` says. The sizes and inputs in `options` are
/// those of `unfrozen`. The report has no reproducers.
DIMGUARD_INLINE CheckReport verify_unfrozen(const AnyProgram& original, const AnyProgram& unfrozen,
                                            const Batching& batching, const CheckOptions& options = {});

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/verify/impl/unfrozen.ipp"
#endif
