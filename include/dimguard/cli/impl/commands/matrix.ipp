#pragma once

#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/matrix_options.hpp"

namespace dimguard::detail::cli {

inline int run_matrix_command(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  return report_matrix(invocation, onnx_cases(arguments.all("CASES"), load_flags(arguments).options.dimensions));
}

/// The matrix varies the policy, the strictness and the default hint itself, so it takes only some of the common flags.
DIMGUARD_INLINE Command matrix_command() {
  std::vector<Option> options = matrix_options();
  options.insert(options.begin(), {.names = "CASES",
                                   .help = "Folders with a model.onnx and test_data_set_N, or folders of those",
                                   .required = true,
                                   .repeated = true});
  options.push_back({.names = "--dim",
                     .value = "NAME=WHAT",
                     .help = "For the cases that have this dimension: auto, a size, a range MIN..MAX, or a formula",
                     .repeated = true});
  options.push_back({"--trust-declared", "", "Believe the declared shapes of operators that have no rule"});
  return {.name = "matrix",
          .summary = "Check ONNX test cases under each policy and pipeline",
          .example = "dimguard matrix cases --exporter 'oblivious-*-optimized-*' -o matrix.md",
          .options = std::move(options),
          .loads_models = false,
          .run = run_matrix_command};
}

}  // namespace dimguard::detail::cli
