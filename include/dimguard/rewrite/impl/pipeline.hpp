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
  using Runner = PassRunner;
  template <class... Passes>
  static constexpr bool can_run = (PassCheck<Passes>::value && ...);
};

}  // namespace dimguard::detail
