// Running a program on the reference evaluator.
#pragma once

#include "dimguard/eval/options.hpp"
#include "dimguard/program/inputs.hpp"

namespace dimguard {

/// The program's outputs, in order. Before anything runs, the inputs are checked against their declared types, and
/// against the program's ranges and guards. Throws `EvaluationError`, which names the input or node and the cause;
/// `LimitError` past a cap of `options`; and `FileError` if weights are missing.
DIMGUARD_INLINE Data run(const AnyProgram& program, const Inputs& inputs, const RunOptions& options = {});

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/run.ipp"
#endif
