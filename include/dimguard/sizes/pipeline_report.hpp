// What a pipeline is told, and what it tells.
#pragma once

#include <string>
#include <vector>

namespace dimguard {

class Observer;

/// How a pipeline is run.
struct PipelineOptions {
  std::vector<Observer*> observers{};  ///< Only for a `Program`. They must outlive the run.
  std::vector<std::string> skip{};     ///< The names of passes to leave out.
  /// The name of a rule. Each near match of it that does not fire adds a note to the program's findings.
  std::string explain{};
};

/// How often one rule of a pass fired.
struct RuleCount {
  std::string rule;       ///< Its name.
  std::size_t count = 0;  ///< How often it fired.
};

/// What one run of one pass did.
struct PassReport {
  std::string pass;                ///< Its name.
  double seconds = 0;              ///< The time that it took.
  bool changed = false;            ///< Whether it made an edit.
  bool converged = true;           ///< False if it stopped at a cap on its work.
  std::size_t nodes_before = 0;    ///< 0 for an IR that is no graph of ours.
  std::size_t nodes_after = 0;     ///< Likewise.
  std::vector<RuleCount> rules{};  ///< In the order in which they first fired.
};

/// What a pipeline did.
struct PipelineReport {
  std::vector<PassReport> passes;  ///< In the order in which they ran.
  bool changed = false;            ///< Whether any pass made an edit.
  bool converged = true;           ///< False if a pass or a `Repeat` stopped at its cap.
};

}  // namespace dimguard
