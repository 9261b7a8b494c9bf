#pragma once

#include <unistd.h>

#include <iostream>

#include "dimguard/cli/impl/matrix_options.hpp"
#include "dimguard/cli/matrix_main.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::cli {

DIMGUARD_INLINE int run_matrix_main(int argc, const char* const* argv, const std::vector<MatrixCase>& cases,
                                    std::vector<AnyPass> own_passes) {
  Invocation invocation(std::cout, std::cerr, std::move(own_passes));
  invocation.err_is_terminal = ::isatty(STDERR_FILENO) == 1;
  const std::vector<Command> commands{
      {.name = "matrix",
       .summary = "Run each of this program's cases under each policy and pipeline",
       .example = concat(argc > 0 ? argv[0] : "", " --exporter 'oblivious-*' -o matrix.md"),
       .options = matrix_options(),
       .loads_models = false}};
  std::vector<std::string> words{"matrix"};
  words.insert(words.end(), argv + (argc > 0 ? 1 : 0), argv + argc);
  const auto fail_with = [&](const std::exception& error, int status) {
    invocation.err << "dimguard: " << printable(error.what()) << '\n';
    return status;
  };
  try {
    const bool wants_run = parse_words(words, commands, invocation.arguments, invocation.out) != nullptr;
    const int status = wants_run ? report_matrix(invocation, cases) : exit_done;
    if (!invocation.out.flush()) throw FileError("can't write to standard output");
    return status;
  } catch (const UsageError& error) {
    return fail_with(error, exit_usage);
  } catch (const std::exception& error) {
    return fail_with(error, exit_failed);
  }
}

}  // namespace dimguard::detail::cli
