// What stands behind a `ShapeContext`.
#pragma once

#include <array>
#include <boost/container_hash/hash.hpp>
#include <optional>
#include <vector>

#include "dimguard/infer/impl/records.hpp"
#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "dimguard/symbolic/impl/facts.hpp"

namespace dimguard::detail {

class Engine;

/// What is noted about one model while it is inferred.
struct Ledger {
  struct SymbolRecord {
    SymbolOrigin origin;
    bool varies = false;
  };

  Model& model;
  SymbolTable& symbols;
  std::vector<Requirement> requirements{};
  std::vector<Freeze> freezes{};
  std::vector<const NodeData*> with_dead_ends{};
  std::vector<const NodeData*> with_dead_bodies{};  ///< those of `with_dead_ends` where it is no branch of an If
  std::vector<Dispute> disputes{};
  std::vector<SymbolRecord> records{};  ///< by symbol; may be shorter than the table
  bool has_learned = false;             ///< in any scope, since all types were last simplified
  const Facts* trial_facts = nullptr;   ///< set within `Inference::infer_on_trial`
  std::vector<Cond> taught_on_trial{};
  std::array<Shape, 64> recent_shapes{};  ///< by hash
  std::optional<Cond> assumed{};          ///< set only within `Inference::infer_model`

  /// A graph repeats a few shapes, so a value takes the storage of a recent equal one if it can.
  const Shape& shared(const Shape& shape) {
    std::size_t hash = shape.rank();
    for (const Dim size : shape) boost::hash_combine(hash, DimHash{}(size));
    Shape& recent = recent_shapes[hash % recent_shapes.size()];
    if (!identical(recent, shape)) recent = shape;
    return recent;
  }

  SymbolRecord& record(std::uint32_t symbol) {
    if (records.size() <= symbol) records.resize(symbols.symbol_count());
    return records[symbol];
  }
  Dim fresh(SymbolKind kind, Interval bounds = any_size) const {
    return symbols.fresh(kind, kind == SymbolKind::DataDependent ? "u" : "unk__", bounds);
  }
};

/// Where a node is inferred.
struct InferenceScope {
  Facts* facts = nullptr;
  /// Set for a proposed node, and for all within it: their requirements are collected here, and not learned.
  std::vector<Cond>* unproven = nullptr;
  /// The outermost node being inferred. Unlike a node of an expanded function, it outlives the inference.
  const NodeData* outermost = nullptr;
  std::size_t depth = 0;  ///< of subgraphs and calls
};

struct RuleFrame {
  Engine& engine;
  Ledger& ledger;
  NodeData& node;
  InferenceScope scope;
  std::vector<const GraphData*> inferred{};  ///< the subgraphs that the rule has dealt with
};

/// Assumes `cond`, and notes the input dimensions that it fixes. False if it can't hold.
inline bool learn(Ledger& ledger, const InferenceScope& scope, Cond cond) {
  Facts& facts = *scope.facts;
  const std::size_t fixed_before = facts.fixed_inputs().size();
  if (!facts.assume(cond)) return false;
  if (&facts == ledger.trial_facts) ledger.taught_on_trial.push_back(cond);
  ledger.has_learned |= ledger.trial_facts == nullptr;
  if (&facts != ledger.model.main->facts.get()) return true;
  for (std::size_t i = fixed_before; i < facts.fixed_inputs().size(); ++i) {
    const Symbol* symbol = facts.fixed_inputs()[i];
    ledger.freezes.push_back({symbol, facts.bounds(symbol->dim).min, scope.outermost});
  }
  return true;
}

/// Takes a condition on the input sizes for granted, though the node would run without it. Only where the node is sure
/// to run, and is the original's. False if it was not assumed.
inline bool assume_for_node(const RuleFrame& frame, Cond cond) {
  Ledger& ledger = frame.ledger;
  const InferenceScope& scope = frame.scope;
  if (scope.unproven != nullptr || scope.facts != ledger.model.main->facts.get()) return false;
  const Truth truth = scope.facts->decide(cond);
  if (truth != Truth::Unknown) return truth == Truth::True;
  if (!ledger.assumed) return false;
  const Cond all = *ledger.assumed && cond;
  if (!is_exact(all) || !learn(ledger, scope, cond)) return false;
  ledger.assumed = all;
  ledger.requirements.push_back({cond, scope.outermost});
  return true;
}

/// Notes that ONNX's own inference gives the rule's node another size, or rank, wherever `agrees` does not hold.
inline void note_dispute(const RuleFrame& frame, Cond agrees, bool is_about_rank = false) {
  if (!frame.scope.facts->proven(agrees)) {
    // A node of an expanded function does not outlive the inference.
    const bool is_lasting = frame.node.graph == nullptr || encloses(*frame.ledger.model.main, *frame.node.graph);
    frame.ledger.disputes.push_back({is_lasting ? &frame.node : frame.scope.outermost, agrees, is_about_rank});
  }
}

/// The number of elements of a shape that is static and small enough for them to be followed; else nothing.
inline std::optional<std::size_t> followed_element_count(const Shape& shape) {
  if (!shape.ranked()) return std::nullopt;
  std::size_t count = 1;
  for (const Dim size : shape) {
    if (!constant(size)) return std::nullopt;
    const auto factor = static_cast<std::size_t>(constant(size).value());
    if (factor > limits::symbolic_elements) return std::nullopt;
    count *= factor;
    if (count > limits::symbolic_elements) return std::nullopt;
  }
  return count;
}

}  // namespace dimguard::detail
