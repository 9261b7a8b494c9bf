#pragma once

#include <algorithm>
#include <chrono>

#include "dimguard/sizes/impl/ledger.hpp"
#include "dimguard/sizes/impl/pass_log.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE std::size_t PassLog::edits() const { return ledger_.edits; }

DIMGUARD_INLINE void PassLog::report_endless(std::size_t rounds) {
  report_.converged = false;
  const auto last =
      std::find_if(report_.passes.rbegin(), report_.passes.rend(), [](const PassReport& pass) { return pass.changed; });
  ledger_.findings.push_back({.rule = "not-converged",
                              .message = concat("the passes still changed the graph in round ", rounds),
                              .pass = last == report_.passes.rend() ? "" : last->pass});
}

DIMGUARD_INLINE bool PassLog::skips(std::string_view name) const {
  return std::find(options_.skip.begin(), options_.skip.end(), name) != options_.skip.end();
}

DIMGUARD_INLINE PassReport& PassLog::run_with_rights(std::string_view name, NeedsValue needs,
                                                     const std::function<bool(PassReport&)>& pass) {
  PassReport report{.pass = std::string(name)};
  const std::size_t edits_before = edits();
  const RunningAs running(ledger_, name, needs);
  const auto start = std::chrono::steady_clock::now();
  if (pass(report)) ++ledger_.edits;
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  report.changed = edits() != edits_before;
  report_.changed |= report.changed;
  report_.converged &= report.converged;
  return report_.passes.emplace_back(std::move(report));
}

}  // namespace dimguard::detail
