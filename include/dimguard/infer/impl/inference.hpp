// The engine that runs shape rules over a model, and keeps what they find current. It knows no rule itself, so that
// a pass does not pay for compiling them.
#pragma once

#include <memory>
#include <span>

#include "dimguard/infer/impl/records.hpp"
#include "dimguard/infer/shape_rule.hpp"
#include "dimguard/symbolic/impl/facts.hpp"

namespace dimguard::detail {

struct InferenceSettings {
  const ShapeRules* builtin = nullptr;  ///< outlives the engine: see `builtin_rules.hpp`
  ShapeRules own;
  bool trust_declared = false;  ///< believe the declared types of outputs that have no rule
};

/// After any call, each value that it covers has its `type`, `constant` and `elements`, simplified by the facts of its
/// graph; an unranked tensor or unknown type has a shape identity. Constants of small integer type have elements.
class Inference {
 public:
  /// Gives the main graph its `facts`.
  DIMGUARD_INLINE Inference(Model& model, SymbolTable& symbols, InferenceSettings settings);
  DIMGUARD_INLINE ~Inference();
  Inference(const Inference&) = delete;
  Inference& operator=(const Inference&) = delete;

  /// Infers everything, once the caller has typed the main graph's inputs and assumed their ranges. Throws
  /// `ModelError` if a node of the main graph is invalid or can't run at any size. Returns what it assumed of the
  /// input sizes so that those in int32 fit, which the caller must record. Nothing is assumed later.
  [[nodiscard]] DIMGUARD_INLINE Cond infer_model();
  /// Infers an initializer that is no input.
  DIMGUARD_INLINE void infer_initializer(ValueData& value);
  /// Infers an attached node of the original program, with its subgraphs, and learns what it requires. Its graph must
  /// have `facts`.
  DIMGUARD_INLINE void infer_original(NodeData& node);
  /// Infers a detached node under `facts`, and learns nothing but the bounds of its own new symbols. Returns the
  /// requirements that are not proven. Throws `ModelError` if it is invalid.
  DIMGUARD_INLINE std::vector<Cond> infer_proposed(NodeData& node, Facts& facts);
  /// Infers a short-lived copy of a node as an original one, under `facts` that are thrown away afterwards. Returns
  /// what it teaches them; a condition that never holds if it can't run.
  DIMGUARD_INLINE std::vector<Cond> infer_on_trial(NodeData& copy, Facts& facts);
  /// Infers attached nodes again because more is known about their inputs, then their users as far as anything
  /// improves. Types only get more exact: a size that was a symbol stays provably equal to what it becomes. Only the
  /// symbols local to a subgraph are replaced, along with its `facts`, when its owner is inferred again.
  DIMGUARD_INLINE void refine(std::span<NodeData* const> nodes);
  /// Respells every type and element if facts have been learned since the last time; else takes constant time.
  DIMGUARD_INLINE void simplify_all();
  /// The part of that which can't wait after an edit: respells these values, and those computed from them as far as
  /// anything changes. A pass may teach a fact with each edit, and can't afford the whole graph each time.
  DIMGUARD_INLINE void simplify_from(std::span<ValueData* const> first);

  DIMGUARD_INLINE const InferenceSettings& settings() const;
  DIMGUARD_INLINE bool has_rule(const NodeData& node) const;
  DIMGUARD_INLINE std::span<const Requirement> requirements() const;
  DIMGUARD_INLINE std::span<const Freeze> freezes() const;
  /// The nodes of the main graph that hold, at any depth, a subgraph with a node that can't run.
  DIMGUARD_INLINE std::span<const NodeData* const> nodes_with_dead_ends() const;
  DIMGUARD_INLINE std::span<const Dispute> disputes() const;
  DIMGUARD_INLINE SymbolOrigin origin(const Symbol& symbol) const;
  /// Whether the symbol belongs to a loop body, and so may stand for another size in each iteration.
  DIMGUARD_INLINE bool varies(const Symbol& symbol) const;
  DIMGUARD_INLINE SymbolTable& symbols() const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/inference.ipp"
#endif
