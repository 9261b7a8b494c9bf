// The `dimguard` program as a function, so that a user's `main` can add its own passes.
#pragma once

#include <iosfwd>

#include "dimguard/pipeline.hpp"

namespace dimguard {
namespace detail::cli {

DIMGUARD_INLINE int run(const std::vector<std::string>& words, std::ostream& out, std::ostream& err,
                        std::vector<AnyPass> own_passes);
[[noreturn]] DIMGUARD_INLINE void run_and_exit(int argc, const char* const* argv, std::vector<AnyPass> own_passes);

}  // namespace detail::cli

/// Does what the `dimguard` program does with these arguments, and returns its exit status: 0 done, 1 the model or a
/// check failed, 2 wrong usage. `passes` are listed beside the built-in ones, and join the default run of `optimize`.
template <class... Passes>
int run_command_line(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err,
                     const Passes&... passes) {
  return detail::cli::run(arguments, out, err, {detail::make_any_pass(passes)...});
}

/// The body of a `main`: `run_command_line` on the standard streams, then `std::exit`, which spares the time that
/// taking a large graph apart would cost.
template <class... Passes>
[[noreturn]] void command_line_main(int argc, const char* const* argv, const Passes&... passes) {
  detail::cli::run_and_exit(argc, argv, {detail::make_any_pass(passes)...});
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/cli/impl/command_line.ipp"
#endif
