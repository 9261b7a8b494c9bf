// Copying nodes, graphs and models, and expanding function calls. What inference found is never copied.
#pragma once

#include "dimguard/ir/impl/model.hpp"

namespace dimguard::detail {

/// Copies into `target`, which may be the source's own model, and remembers what became of each value.
class Copier {
 public:
  DIMGUARD_INLINE explicit Copier(Model& target);
  DIMGUARD_INLINE ~Copier();
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;

  /// Copies use `to` where the original uses `from`; null omits the input. A value that is neither mapped nor copied
  /// is used as it is.
  DIMGUARD_INLINE void map(const ValueData& from, ValueData* to);
  DIMGUARD_INLINE ValueData* mapped(ValueData* from) const;
  /// Copies the model's header and functions, so that copied calls refer to the target's own functions.
  DIMGUARD_INLINE void copy_header(const Model& source);
  /// From now on, references to attributes get their values from `call`, or from the function's defaults.
  DIMGUARD_INLINE void bind_call(const NodeData& call);

  /// A value of the same name, declaration and initializer, in no graph.
  DIMGUARD_INLINE ValueData& copy_value(const ValueData& value);
  /// A detached copy with new outputs and subgraphs.
  DIMGUARD_INLINE NodeData& copy_node(const NodeData& node);
  /// Fills the empty graph `into`.
  DIMGUARD_INLINE void copy_graph(const GraphData& graph, GraphData& into);
  /// Fills the empty target. All that this copier is asked about from then on must be of `source`.
  DIMGUARD_INLINE void copy_all(const Model& source);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Shares only the tensors' storage with `model`.
DIMGUARD_INLINE Model copy_model(const Model& model);

/// The body of the function that `call` calls, as a graph of `target` with the attributes filled in. Its inputs are
/// those that the call does not omit, in order; its outputs are all of the function's.
DIMGUARD_INLINE GraphData& instantiate(Model& target, const NodeData& call);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/ir/impl/copy.ipp"
#endif
