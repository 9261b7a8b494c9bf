// The command `dimguard matrix`, for cases that are written in C++.
#pragma once

#include "dimguard/matrix/matrix.hpp"

namespace dimguard {
namespace detail::cli {

DIMGUARD_INLINE int run_matrix_main(int argc, const char* const* argv, const std::vector<MatrixCase>& cases,
                                    std::vector<AnyPass> own_passes);

}  // namespace detail::cli

/// The body of a `main` that runs the matrix of `cases` with `passes`. It takes the options of `dimguard matrix`, shows
/// its progress on a terminal, and returns the exit status.
template <class... Passes>
int matrix_main(int argc, const char* const* argv, const std::vector<MatrixCase>& cases, const Passes&... passes) {
  return detail::cli::run_matrix_main(argc, argv, cases, {detail::make_any_pass(passes)...});
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/cli/impl/matrix_main.ipp"
#endif
