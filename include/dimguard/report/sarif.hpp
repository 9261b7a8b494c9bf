// Findings in the format that code scanners and editors read.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "dimguard/support/finding.hpp"

namespace dimguard {

/// A SARIF 2.1.0 log with one result for each finding. A result lies at its traced source line, or else in the file
/// `model`, if that is not empty. Its node is a logical location; pass, sizes and seed are properties.
DIMGUARD_INLINE std::string to_sarif(std::span<const Finding> findings, std::string_view model = {});

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/report/impl/sarif.ipp"
#endif
