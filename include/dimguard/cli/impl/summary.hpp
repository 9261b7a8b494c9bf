// What the terminal, the JSON and the HTML report all say about a program and its passes.
#pragma once

#include <optional>

#include "dimguard/program/program.hpp"
#include "dimguard/rewrite/observer.hpp"

namespace dimguard::detail::cli {

/// All the runs of one pass.
struct PassTotal {
  std::string pass;
  std::size_t runs = 0;
  std::size_t changes = 0;  ///< the runs that changed the graph
  double seconds = 0;
  std::int64_t node_change = 0;
  std::vector<RuleCount> rules{};
};

/// In the order of their first runs.
DIMGUARD_INLINE std::vector<PassTotal> total_by_pass(const PipelineReport& report);
/// As in "reshape-chain 4, idle-cast 1".
DIMGUARD_INLINE std::string describe(const std::vector<RuleCount>& rules);
/// As in "+3", "0" or "-12".
DIMGUARD_INLINE std::string with_sign(std::int64_t number);
/// As in "1,024", or "?".
DIMGUARD_INLINE std::string with_commas(std::optional<std::int64_t> count);
/// As in "12.3".
DIMGUARD_INLINE std::string milliseconds(double seconds);

/// What has become of a dimension: "dynamic", "dynamic, 1..512", "past + seq" or "1, frozen by Reshape 'r'".
DIMGUARD_INLINE std::string describe(const AnyProgram& program, const Dimension& dimension);

}  // namespace dimguard::detail::cli

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/cli/impl/summary.ipp"
#endif
