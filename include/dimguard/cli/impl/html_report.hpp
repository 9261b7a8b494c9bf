// The page that `optimize --report` writes.
#pragma once

#include "dimguard/cli/impl/summary.hpp"
#include "dimguard/report/cost.hpp"

namespace dimguard::detail::cli {

/// What the page says about the program as it was read.
struct ReportBaseline {
  OperatorCounts operators;
  Cost cost;
  std::string plotted;  ///< the dimension that the costs are plotted against; if empty, the longest
};

/// Throws `UsageError` if `plotted` is neither empty nor a free dimension.
DIMGUARD_INLINE ReportBaseline report_baseline(const AnyProgram& program, const std::vector<NamedSize>& sizes,
                                               std::string plotted);

/// One file, with no script and nothing to fetch. `before` was taken before `passes` ran on `program`.
DIMGUARD_INLINE std::string html_report(const AnyProgram& program, const ReportBaseline& before,
                                        const PipelineReport& passes);

}  // namespace dimguard::detail::cli

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/cli/impl/html_report.ipp"
#endif
