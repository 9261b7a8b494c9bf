// What has become of a program's sizes, for people to read.
#pragma once

#include "dimguard/program/program.hpp"

namespace dimguard {

/// One line for each input dimension, with its hint, its range and what it is now. Then one for each check, guard,
/// requirement of an operator and specialization, with the pass, node and source line behind it.
DIMGUARD_INLINE std::string size_report(const AnyProgram& program);

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/report.ipp"
#endif
