// What the commands that check have in common.
#pragma once

#include "dimguard/cli/impl/json.hpp"
#include "dimguard/verify/report.hpp"

namespace dimguard::detail::cli {

/// --seed, --sizes, --inputs, the tolerances, --sarif and --save.
DIMGUARD_INLINE std::vector<Option> check_flags();

/// What those flags and --backend say. Progress goes to `line`.
DIMGUARD_INLINE CheckOptions check_options(const Invocation& invocation, const AnyProgram& program, ProgressLine& line);

DIMGUARD_INLINE bool compared_nothing(const CheckReport& report);

/// As `verify`. If the evaluator compares nothing and --backend is not given, ONNX Runtime is tried, and left in
/// `options`.
DIMGUARD_INLINE CheckReport verify_on_any_backend(const Invocation& invocation, const AnyProgram& original,
                                                  const AnyProgram& rewritten, CheckOptions& options);

/// Likewise for any check that reads `options`.
DIMGUARD_INLINE CheckReport verify_on_any_backend(const Invocation& invocation,
                                                  const std::function<CheckReport()>& check, CheckOptions& options);

/// For a command with --verify: throws `UsageError` for a flag that has no effect without it.
DIMGUARD_INLINE void refuse_idle_check_flags(const Arguments& arguments);

/// Says that nothing was written, and gives the exit status.
DIMGUARD_INLINE int fail_verification(Invocation& invocation, std::span<const Finding> findings);

/// Adds the findings and reproducers of `part`, but for those that `all` has already.
DIMGUARD_INLINE void merge_into(CheckReport& all, const CheckReport& part);

/// Writes what --sarif and --save ask for. Gives the folders of the saved reproducers.
DIMGUARD_INLINE std::vector<std::string> write_check_files(const Invocation& invocation, const CheckReport& report,
                                                           const std::string& model);

DIMGUARD_INLINE Json sizes_json(const std::vector<NamedSizes>& all);

}  // namespace dimguard::detail::cli

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/cli/impl/commands/checking.ipp"
#endif
