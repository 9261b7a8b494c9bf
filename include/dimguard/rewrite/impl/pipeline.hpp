// Pipelines on programs.
#pragma once

#include "dimguard/rewrite/impl/pass_runner.hpp"
#include "dimguard/sizes/pipeline.hpp"

namespace dimguard::detail {

template <class... Passes>
struct PassCheck<Pipeline<Passes...>> : std::bool_constant<(PassCheck<Passes>::value && ...)> {};
template <class Pass>
struct PassCheck<Repeat<Pass>> : PassCheck<Pass> {};

template <class P>
struct ProgramRun {
  template <class... Passes>
  static PipelineReport run(const Pipeline<Passes...>& pipeline, const AnyProgram& program,
                            const PipelineOptions& options) {
    PassRunner runner(program, options);
    if constexpr ((PassCheck<Passes>::value && ...)) PartsAccess::run(pipeline, runner);
    return runner.take_report();
  }
};

}  // namespace dimguard::detail
