#pragma once

#include "dimguard/rewrite/impl/proposals.hpp"
#include "dimguard/rewrite/pass_runner.hpp"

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
    return false;
  });
  done.nodes_before = nodes_before;
  done.nodes_after = node_count();
  for (Observer* observer : options_.observers) observer->after_pass(done, program_);
}

}  // namespace dimguard::detail
