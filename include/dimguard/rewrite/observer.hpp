// Watching a pipeline: reports, and the hooks around passes and edits.
#pragma once

#include "dimguard/program/any_program.hpp"

namespace dimguard {

/// How often one rule of a pass fired.
struct RuleCount {
  std::string rule;
  std::size_t count = 0;
};

/// What one run of one pass did.
struct PassReport {
  std::string pass;
  double seconds = 0;
  bool changed = false;
  bool converged = true;  ///< False if it stopped at a cap on its work.
  std::size_t nodes_before = 0;
  std::size_t nodes_after = 0;
  std::vector<RuleCount> rules{};  ///< In the order in which they first fired.
};

/// What a pipeline did.
struct PipelineReport {
  std::vector<PassReport> passes;  ///< In the order in which they ran.
  bool changed = false;
  bool converged = true;  ///< False if a pass or a `Repeat` stopped at its cap.
};

/// A replacement that the rewriter has accepted and is about to make. The old values are still in the graph, and the
/// nodes that are new are not attached yet.
struct Edit {
  std::string_view pass;
  std::string_view rule;  ///< Empty if the pass named none.
  std::span<const Value> old_values;
  std::span<const Value> new_values;
};

/// Override the hooks that you need. An exception from one stops the pipeline, and leaves a valid program.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void before_pass(std::string_view /*pass*/, const AnyProgram& /*program*/) {}
  virtual void before_edit(const Edit& /*edit*/, const AnyProgram& /*program*/) {}
  virtual void after_pass(const PassReport& /*report*/, const AnyProgram& /*program*/) {}
};

/// How a pipeline is run.
struct PipelineOptions {
  std::vector<Observer*> observers{};  ///< They must outlive the run.
  std::vector<std::string> skip{};     ///< The names of passes to leave out.
  /// The name of a rule. Each near match of it that does not fire adds a note to the program's findings.
  std::string explain{};
};

}  // namespace dimguard
