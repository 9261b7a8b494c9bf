// Op-level debugging: which operator, shape rule or rewrite is at fault?
#pragma once

#include "dimguard/rewrite/observer.hpp"
#include "dimguard/verify/report.hpp"

namespace dimguard {

/// Runs the program at the sizes that `verify` would choose, and checks each node, those of subgraphs and functions
/// included: its real types, sizes and size values against the inferred ones and, if `options` has a back end, its
/// results there against the evaluator's. A node without a kernel is listed, and its outputs are made up.
DIMGUARD_INLINE CheckReport debug(const AnyProgram& program, const CheckOptions& options = {});

namespace detail::checking {
class EditChecker;
}  // namespace detail::checking

/// Checks each replacement on its own: it runs the old nodes and the new ones, at several sizes, on what their operands
/// really hold and on random tensors of those shapes. It reports, and never stops the pipeline. One observer serves one
/// program.
class DebugObserver : public Observer {
 public:
  /// Checks on inputs that are chosen by these options.
  explicit DebugObserver(CheckOptions options = {}) : options_(std::move(options)) {}
  DebugObserver(const DebugObserver&) = delete;
  DebugObserver& operator=(const DebugObserver&) = delete;

  /// Takes note of the guards that the program has by now.
  DIMGUARD_INLINE void before_pass(std::string_view pass, const AnyProgram& program) override;
  /// Runs both sides of the edit, and compares them.
  DIMGUARD_INLINE void before_edit(const Edit& edit, const AnyProgram& program) override;

  /// What it has found so far.
  const CheckReport& report() const { return report_; }

 private:
  CheckOptions options_;
  CheckReport report_;
  std::shared_ptr<detail::checking::EditChecker> checker_;
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/verify/impl/debug_edits.ipp"
#include "dimguard/verify/impl/debug_nodes.ipp"
#endif
