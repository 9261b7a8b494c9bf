// Inferring one node, with its subgraphs or its function's body. The rules of control flow build on this.
#pragma once

#include <unordered_map>

#include "dimguard/infer/impl/rule_frame.hpp"
#include "dimguard/infer/shape_rule.hpp"

namespace dimguard::detail {

/// What inference knows about a value, apart from the value.
struct Inferred {
  Type type{};
  std::shared_ptr<const Elements> elements{};
};

/// Respells the sizes and elements in the plainest way. Storage that does not change stays shared.
DIMGUARD_INLINE void respell(Type& type, const Facts& facts);
DIMGUARD_INLINE void respell(std::shared_ptr<const Elements>& elements, const Facts& facts);

/// What is known about a subgraph's output, spelled by that graph's facts.
DIMGUARD_INLINE Inferred graph_output(const GraphData& graph, std::size_t index);

class Engine {
 public:
  Engine(Model& model, SymbolTable& symbols, const ShapeRules* builtin, const ShapeRules& own, bool trust_declared)
      : ledger{model, symbols}, builtin_(builtin), own_(own), trust_declared_(trust_declared) {}

  /// Forgets what was known about the outputs, and infers them. If it throws `ModelError` they are unknown, and the
  /// subgraphs have been inferred all the same.
  DIMGUARD_INLINE void infer_node(NodeData& node, const InferenceScope& scope);
  /// Likewise, for a node after which all of its graph will be inferred. So if it is an If whose branches differ in
  /// rank, each can be tried on the nodes that follow: one that they can't work with is never taken.
  DIMGUARD_INLINE void infer_in_order(NodeData& node, const InferenceScope& scope);
  DIMGUARD_INLINE void infer_initializer(ValueData& value);
  /// Gives a shape identity to what has no rank, a length to a sequence, and elements to a small constant.
  DIMGUARD_INLINE void complete(ValueData& value);
  /// Null for an operator that we don't know, and for a call whose function's body decides.
  DIMGUARD_INLINE const ShapeRule* find_rule(const NodeData& node) const;

  /// Gives a subgraph a new scope, within that of its owner.
  DIMGUARD_INLINE Facts& open_scope(const RuleFrame& frame, GraphData& graph);
  /// Gives a subgraph that is sure to run once the very scope of its owner.
  DIMGUARD_INLINE void share_scope(const RuleFrame& frame, GraphData& graph);
  /// Infers a subgraph in the scope that it has been given; inputs past `inputs` are unknown. Returns why it can't
  /// run, or nothing.
  DIMGUARD_INLINE std::optional<std::string> infer_subgraph(RuleFrame& frame, GraphData& graph,
                                                            std::span<const Inferred> inputs = {});
  /// Notes that the symbols from `first` on stand for other sizes each time that `body` runs.
  DIMGUARD_INLINE void mark_varying(const GraphData& body, std::uint32_t first);

  /// Counts the nodes of a function's body, or of one more pass over a loop's, against `limits::expanded_nodes`.
  /// Either could take exponential time. False once the limit is passed.
  DIMGUARD_INLINE bool afford(const GraphData& graph);
  void renew_budget() { expanded_ = tried_ = 0; }

  Ledger ledger;

 private:
  DIMGUARD_INLINE void apply_rule(RuleFrame& frame);
  DIMGUARD_INLINE bool fails_after(NodeData& choice, const GraphData& branch, InferenceScope scope);
  DIMGUARD_INLINE void infer_call(RuleFrame& frame);
  DIMGUARD_INLINE void finish_node(RuleFrame& frame, std::uint32_t first_symbol);
  DIMGUARD_INLINE Type trusted_type(const ValueData& value, bool share_labels);
  DIMGUARD_INLINE void note_origins(ValueData& value, std::uint32_t first_symbol, bool replace);

  const ShapeRules* builtin_;
  const ShapeRules& own_;
  bool trust_declared_;
  std::size_t expanded_ = 0;
  std::size_t tried_ = 0;  // nodes, by `fails_after`
  bool is_trying_ = false;
  std::unordered_map<std::string, Dim> labels_;    // of trusted declarations
  std::vector<std::shared_ptr<Facts>> old_facts_;  // a pass, or the scope of an erased subgraph, may refer to them
};

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/engine.ipp"
#include "dimguard/infer/impl/lookahead.ipp"
#endif
