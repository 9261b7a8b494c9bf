#pragma once

#include <algorithm>
#include <ctime>

#include "dimguard/rewrite/impl/proposals.hpp"
#include "dimguard/rewrite/pass_runner.hpp"

namespace dimguard::detail {

/// <chrono> would add a tenth to the compile time of a pass.
inline double monotonic_seconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

DIMGUARD_INLINE std::string_view bare_type_name(std::string_view signature) {
  std::string_view name = signature.substr(signature.find("T = ") + 4);
  name = name.substr(0, name.find_first_of("<];"));
  const std::size_t scope = name.rfind("::");
  return scope == std::string_view::npos ? name : name.substr(scope + 2);
}

DIMGUARD_INLINE PassRunner::PassRunner(const AnyProgram& program, const PipelineOptions& options)
    : program_(program), options_(options) {}
DIMGUARD_INLINE PassRunner::~PassRunner() = default;

DIMGUARD_INLINE std::size_t PassRunner::edits() const { return state_of(program_).edits; }

DIMGUARD_INLINE std::size_t PassRunner::node_count() { return node_index(state_of(program_)).working; }

DIMGUARD_INLINE void PassRunner::report_endless(std::size_t rounds) {
  report_.converged = false;
  const auto last =
      std::find_if(report_.passes.rbegin(), report_.passes.rend(), [](const PassReport& pass) { return pass.changed; });
  state_of(program_).findings.push_back({.rule = "not-converged",
                                         .message = concat("the passes still changed the graph in round ", rounds),
                                         .pass = last == report_.passes.rend() ? "" : last->pass});
}

DIMGUARD_INLINE void PassRunner::run_one(std::string_view name, const void* pass,
                                         void (*call)(const void*, PassContext&)) {
  if (std::find(options_.skip.begin(), options_.skip.end(), name) != options_.skip.end()) return;
  for (Observer* observer : options_.observers) observer->before_pass(name, program_);
  PassReport report{.pass = std::string(name), .nodes_before = node_count()};
  PassContext context{program_, options_, report};
  const std::size_t edits_before = edits();
  const double start = monotonic_seconds();
  call(pass, context);
  report.seconds = monotonic_seconds() - start;
  report.changed = edits() != edits_before;
  report.nodes_after = node_count();
  report_.changed |= report.changed;
  report_.converged &= report.converged;
  report_.passes.push_back(std::move(report));
  for (Observer* observer : options_.observers) observer->after_pass(report_.passes.back(), program_);
}

}  // namespace dimguard::detail
