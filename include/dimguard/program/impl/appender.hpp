// Adding to the original program: the nodes go last in their graph, and what they require is learned.
#pragma once

#include "dimguard/program/emitter.hpp"
#include "dimguard/program/program.hpp"

namespace dimguard::detail {

class Appender : public Emitter {
 public:
  /// `graph` must have `facts`.
  DIMGUARD_INLINE Appender(ProgramState& state, GraphData& graph);
  virtual ~Appender() = default;

  /// Adds a node called `name` that fails in any runtime unless `cond` holds, and learns `cond`. Gives its result, the
  /// int64 scalar 0, on which the outputs must be made to depend.
  DIMGUARD_INLINE Value add_check(Cond cond, std::string_view name);

  /// Where the nodes that follow come from.
  std::shared_ptr<const SourceLocation> source;

 private:
  friend class dimguard::BasicBuilder;
  GraphData& scope() const { return *graph_; }
  /// The nodes that follow go to `graph`, which must have `facts`.
  void set_scope(GraphData& graph) { graph_ = &graph; }

  Facts& facts() const override { return *graph_->facts; }
  DIMGUARD_INLINE void place(NodeData& node) override;
  DIMGUARD_INLINE void place(ValueData& literal) override;
  DIMGUARD_INLINE ValueData* reachable(ValueData& value) override;
  [[noreturn]] DIMGUARD_INLINE void refuse(const std::string& reason) const override;

  GraphData* graph_;
};

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/appender.ipp"
#endif
