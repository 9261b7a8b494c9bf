// Watching a pipeline: the hooks around passes and edits.
#pragma once

#include "dimguard/program/any_program.hpp"
#include "dimguard/sizes/pipeline_report.hpp"

namespace dimguard {

/// A replacement that the rewriter has accepted and is about to make. The old values are still in the graph, and the
/// nodes that are new are not attached yet.
struct Edit {
  std::string_view pass;              ///< The name of the pass that makes it.
  std::string_view rule;              ///< Empty if the pass named none.
  std::span<const Value> old_values;  ///< What is replaced.
  std::span<const Value> new_values;  ///< What takes their places, in the same order.
};

/// Override the hooks that you need. An exception from one stops the pipeline, and leaves a valid program.
class Observer {
 public:
  virtual ~Observer() = default;
  /// Called with the program that the pass will get.
  virtual void before_pass(std::string_view /*pass*/, const AnyProgram& /*program*/) {}
  /// Called when a replacement has been accepted, and both sides still exist.
  virtual void before_edit(const Edit& /*edit*/, const AnyProgram& /*program*/) {}
  /// Called with the program that the pass left.
  virtual void after_pass(const PassReport& /*report*/, const AnyProgram& /*program*/) {}
};

}  // namespace dimguard
