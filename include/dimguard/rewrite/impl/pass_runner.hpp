// The non-template core of a pipeline: it hands each pass its rewriter, times it and tells the observers.
#pragma once

#include <functional>

#include "dimguard/program/program.hpp"
#include "dimguard/rewrite/rewriter.hpp"
#include "dimguard/sizes/impl/pass_log.hpp"

namespace dimguard::detail {

class PassRunner final : public PassCaller, private PassLog {
 public:
  PassRunner(const AnyProgram& program, const PipelineOptions& options)
      : PassLog(state_of(program), options), program_(program) {}

  std::size_t edits() const override { return PassLog::edits(); }
  void report_endless(std::size_t rounds) override { PassLog::report_endless(rounds); }
  using PassLog::take_report;

 private:
  DIMGUARD_INLINE void run_one(std::string_view name, NeedsValue needs, const void* pass,
                               void (*call)(const void*, PassContext&)) override;
  DIMGUARD_INLINE std::size_t node_count();

  const AnyProgram& program_;
};

/// A pass chosen at run time, by the command line. `refusal_by_dimension(needs)` stands in for the compiler.
struct AnyPass {
  std::string name;
  std::string summary;
  NeedsValue needs;
  std::function<void(PassCaller&)> run;
};

template <class Pass>
AnyPass make_any_pass(const Pass& pass) {
  AnyPass erased{std::string(pass_name(pass)), "", needs_value<NeedsOf<Pass>>, {}};
  if constexpr (requires { std::string_view(pass.summary); }) erased.summary = pass.summary;
  if constexpr (PassCheck<Pass>::value) erased.run = [pass](PassCaller& runner) { runner.run(pass); };
  return erased;
}

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/rewrite/impl/branching.ipp"
#include "dimguard/rewrite/impl/inlining.ipp"
#include "dimguard/rewrite/impl/model_editor.ipp"
#include "dimguard/rewrite/impl/pass_runner.ipp"
#include "dimguard/rewrite/impl/rewriter.ipp"
#include "dimguard/rewrite/impl/unrolling.ipp"
#endif
