#pragma once

#include "dimguard/rewrite/impl/pass_runner.hpp"
#include "dimguard/rewrite/impl/proposals.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE std::size_t PassRunner::node_count() { return node_index(state_of(program_)).working; }

DIMGUARD_INLINE void PassRunner::run_one(std::string_view name, NeedsValue needs, const void* pass,
                                         void (*call)(const void*, PassContext&)) {
  if (skips(name)) return;
  for (Observer* observer : options_.observers) observer->before_pass(name, program_);
  const std::size_t nodes_before = node_count();
  PassReport& done = run_with_rights(name, needs, [&](PassReport& report) {
    PassContext context{program_, options_, report};
    call(pass, context);
    state_of(program_).inference.simplify_all();
    return false;
  });
  done.nodes_before = nodes_before;
  done.nodes_after = node_count();
  for (Observer* observer : options_.observers) observer->after_pass(done, program_);
}

}  // namespace dimguard::detail

namespace dimguard {

DIMGUARD_EMITTED PipelineReport BasicRewriter::run_nested(const void* pass,
                                                          void (*call)(const void*, detail::PassCaller&)) {
  if (context_.branch != nullptr) refuse("a pass can't run within a branch that is being made");
  detail::PassRunner runner(program(), context_.options);
  call(pass, runner);
  PipelineReport report = runner.take_report();
  context_.report.converged = context_.report.converged && report.converged;
  for (const PassReport& inner : report.passes) {
    for (const RuleCount& fired : inner.rules) detail::count_rule(context_.report, fired.rule, fired.count);
  }
  return report;
}

}  // namespace dimguard
