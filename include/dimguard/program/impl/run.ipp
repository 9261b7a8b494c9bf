#pragma once

#include "dimguard/eval/impl/evaluator.hpp"
#include "dimguard/program/run.hpp"

namespace dimguard {

DIMGUARD_INLINE Data run(const AnyProgram& program, const Inputs& inputs, const RunOptions& options) {
  const detail::ProgramState& state = detail::state_of(program);
  const Data arranged = detail::arrange_inputs(*state.model.main, inputs);
  detail::check_inputs(state, arranged);
  return detail::run_graph(*state.model.main, arranged, options);
}

}  // namespace dimguard
