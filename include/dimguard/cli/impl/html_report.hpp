// The page that `optimize --report` writes.
#pragma once

#include "dimguard/cli/impl/summary.hpp"

namespace dimguard::detail::cli {

/// One file, with no script and nothing to fetch. `before` was counted before `passes` ran on `program`.
DIMGUARD_INLINE std::string html_report(const AnyProgram& program, const OperatorCounts& before,
                                        const PipelineReport& passes);

}  // namespace dimguard::detail::cli

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/cli/impl/html_report.ipp"
#endif
