// What `dimguard matrix` and `matrix_main` share.
#pragma once

#include "dimguard/cli/impl/invocation.hpp"
#include "dimguard/matrix/matrix.hpp"

namespace dimguard::detail::cli {

/// The options that choose cells and the forms of output.
DIMGUARD_INLINE std::vector<Option> matrix_options();

/// Runs and prints what those options ask for. Gives the exit status.
DIMGUARD_INLINE int report_matrix(Invocation& invocation, const std::vector<MatrixCase>& cases);

}  // namespace dimguard::detail::cli

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/cli/impl/matrix_options.ipp"
#endif
