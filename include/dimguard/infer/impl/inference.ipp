#pragma once

#include <utility>

#include "dimguard/infer/impl/engine.hpp"
#include "dimguard/infer/impl/inference.hpp"
#include "dimguard/infer/impl/refinement.hpp"
#include "dimguard/ir/impl/pins.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

struct Inference::State {
  State(Model& model, SymbolTable& symbols, InferenceSettings given)
      : settings(std::move(given)), engine(model, symbols, settings.builtin, settings.own, settings.trust_declared) {}

  GraphData& main() const { return *engine.ledger.model.main; }

  bool is_simplified() const { return !engine.ledger.has_learned && simplified_at == main().facts->revision(); }

  [[noreturn]] void rethrow_with_file(const ModelError& error) const {
    const std::string& path = engine.ledger.model.path;
    throw ModelError(path.empty() ? error.what() : concat(printable(path), ": ", error.what()));
  }

  InferenceSettings settings;
  Engine engine;
  std::uint64_t simplified_at = 0;  // the revision of the main graph's facts
};

/// Whether the rule of a node that has just been inferred might find more under more facts. It would not for a size
/// that data decides, nor for what it merely passes on: that improves when its source does.
inline bool may_close_later(const NodeData& node, const SymbolTable& symbols, std::uint32_t first_symbol) {
  if (node.has_subgraphs) return true;
  const auto lacks_rank = [](const ValueData* value) { return value != nullptr && value->type.shape.identity() != 0; };
  bool has_lost = false;
  for (const ValueData* output : node.outputs) has_lost |= lacks_rank(output);
  for (std::uint32_t i = first_symbol; i < symbols.symbol_count(); ++i) {
    has_lost |= symbols.symbol(i).kind == SymbolKind::Unknown;
  }
  if (!has_lost) return false;
  for (const Operand& operand : node.inputs) {
    if (lacks_rank(operand.value)) return false;
  }
  return true;
}

/// Says whether the shape or the elements changed.
inline bool respell_value(ValueData* value) {
  if (value == nullptr || value->constant || value->graph == nullptr || !value->graph->facts) return false;
  const Facts& facts = *value->graph->facts;
  const bool has_new_shape = facts.respell(value->type.shape);
  if (value->type.items) respell(value->type, facts);
  const Elements* elements = value->elements.get();
  if (elements != nullptr) respell(value->elements, facts);
  return has_new_shape || elements != value->elements.get();
}

inline void respell_within(GraphData& outermost) {
  for_each_graph(outermost, [](const GraphData& graph) {
    for (ValueData* input : graph.inputs) respell_value(input);
    for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
      for (ValueData* output : node->outputs) respell_value(output);
    }
  });
}

inline bool has_open_output(const NodeData& node) {
  for (const ValueData* output : node.outputs) {
    if (output == nullptr) continue;
    if (!output->type.shape.ranked()) return true;
    for (const Dim size : output->type.shape) {
      if (!is_exact(size)) return true;
    }
  }
  return false;
}

DIMGUARD_INLINE Inference::Inference(Model& model, SymbolTable& symbols, InferenceSettings settings)
    : state_(std::make_unique<State>(model, symbols, std::move(settings))) {
  model.main->facts = std::make_shared<Facts>(symbols);
}

DIMGUARD_INLINE Inference::~Inference() = default;

DIMGUARD_INLINE Cond Inference::infer_model() {
  Engine& engine = state_->engine;
  GraphData& main = state_->main();
  Facts& facts = *main.facts;
  engine.renew_budget();
  engine.ledger.assumed = Cond(true);
  for (ValueData* input : main.inputs) engine.complete(*input);
  for (ValueData* stored : main.initializers) {
    if (stored->graph != nullptr && !stored->is_input) engine.infer_initializer(*stored);
  }

  struct Candidate {
    NodeData* node;
    std::uint64_t revision;  // of the facts that it has seen
  };
  std::vector<Candidate> candidates;
  try {
    for (NodeData* node = main.first; node != nullptr; node = node->next) {
      const std::uint32_t first_symbol = symbols().symbol_count();
      engine.infer_in_order(*node, {.facts = &facts});
      if (may_close_later(*node, symbols(), first_symbol) && has_rule(*node)) {
        candidates.push_back({node, facts.revision()});
      }
    }
    // Each round can feed the next, but real models are done after one.
    constexpr int most_rounds = 3;
    for (int round = 0; round < most_rounds; ++round) {
      simplify_all();
      std::vector<NodeData*> again;
      for (const Candidate& candidate : candidates) {
        if (candidate.revision != facts.revision() && has_open_output(*candidate.node)) again.push_back(candidate.node);
      }
      if (again.empty()) break;
      const std::size_t required = requirements().size();
      refine_nodes(engine, again);
      if (requirements().size() == required) break;
    }
  } catch (const ModelError& error) {
    state_->rethrow_with_file(error);
  }
  simplify_all();
  // A runtime checks a body that is never entered too, and loads the model only while it can't see what is wrong there.
  for (ValueData* value : values_leading_to(engine.ledger.with_dead_bodies)) value->is_pinned = true;
  // Likewise, a runtime that infers a wrong size would refuse the model if it saw the right one in a constant.
  const auto is_wrong_size = [](const Dispute& dispute) { return !dispute.is_about_rank && dispute.is_certain(); };
  if (std::ranges::any_of(disputes(), is_wrong_size)) pin_computed_sizes(main);
  return std::exchange(engine.ledger.assumed, {}).value_or(Cond(true));
}

DIMGUARD_INLINE void Inference::infer_initializer(ValueData& value) { state_->engine.infer_initializer(value); }

DIMGUARD_INLINE void Inference::infer_original(NodeData& node) {
  Engine& engine = state_->engine;
  engine.renew_budget();
  for (const Operand& operand : node.inputs) {
    if (operand.value != nullptr && operand.value->is_input) engine.complete(*operand.value);
  }
  try {
    engine.infer_node(node, {.facts = node.graph->facts.get()});
  } catch (const ModelError& error) {
    state_->rethrow_with_file(error);
  }
}

DIMGUARD_INLINE std::vector<Cond> Inference::infer_proposed(NodeData& node, Facts& facts) {
  std::vector<Cond> unproven;
  state_->engine.renew_budget();
  state_->engine.infer_node(node, {.facts = &facts, .unproven = &unproven});
  return unproven;
}

DIMGUARD_INLINE std::vector<Cond> Inference::infer_on_trial(NodeData& copy, Facts& facts) {
  Ledger& ledger = state_->engine.ledger;
  const std::size_t first_symbol = ledger.symbols.symbol_count();
  const std::size_t dead_ends = ledger.with_dead_ends.size();
  ledger.trial_facts = &facts;
  state_->engine.renew_budget();
  try {
    state_->engine.infer_node(copy, {.facts = &facts});
  } catch (const Error&) {
    ledger.taught_on_trial.emplace_back(false);
  }
  ledger.trial_facts = nullptr;
  ledger.with_dead_ends.resize(dead_ends);
  for (std::size_t i = first_symbol; i < ledger.records.size(); ++i) ledger.records[i].origin = {};
  return std::exchange(ledger.taught_on_trial, {});
}

DIMGUARD_INLINE void Inference::refine(std::span<NodeData* const> nodes) {
  state_->engine.renew_budget();
  try {
    refine_nodes(state_->engine, nodes);
  } catch (const ModelError& error) {
    state_->rethrow_with_file(error);
  }
}

DIMGUARD_INLINE void Inference::simplify_all() {
  if (state_->is_simplified()) return;
  respell_within(state_->main());
  state_->engine.ledger.has_learned = false;
  state_->simplified_at = state_->main().facts->revision();
}

DIMGUARD_INLINE void Inference::simplify_from(std::span<ValueData* const> first) {
  if (state_->is_simplified()) return;
  std::vector<ValueData*> values(first.begin(), first.end());
  for (ValueData* value : values) respell_value(value);
  while (!values.empty()) {
    const ValueData& value = *values.back();
    values.pop_back();
    for (const Use& use : value.uses) {
      const NodeData* reader = use.node == use.node->graph->result ? use.node->graph->owner : use.node;
      if (reader == nullptr) continue;
      for_each_subgraph(*reader, respell_within);
      for (ValueData* output : reader->outputs) {
        if (respell_value(output)) values.push_back(output);
      }
    }
  }
}

DIMGUARD_INLINE const InferenceSettings& Inference::settings() const { return state_->settings; }
DIMGUARD_INLINE SymbolTable& Inference::symbols() const { return state_->engine.ledger.symbols; }

DIMGUARD_INLINE bool Inference::has_rule(const NodeData& node) const {
  return node.function != nullptr || state_->engine.find_rule(node) != nullptr;
}

DIMGUARD_INLINE std::span<const Requirement> Inference::requirements() const {
  return state_->engine.ledger.requirements;
}

DIMGUARD_INLINE std::span<const Freeze> Inference::freezes() const { return state_->engine.ledger.freezes; }

DIMGUARD_INLINE std::span<const NodeData* const> Inference::nodes_with_dead_ends() const {
  return state_->engine.ledger.with_dead_ends;
}

DIMGUARD_INLINE std::span<const Dispute> Inference::disputes() const { return state_->engine.ledger.disputes; }

DIMGUARD_INLINE SymbolOrigin Inference::origin(const Symbol& symbol) const {
  const auto& records = state_->engine.ledger.records;
  return symbol.index < records.size() ? records[symbol.index].origin : SymbolOrigin{};
}

DIMGUARD_INLINE bool Inference::varies(const Symbol& symbol) const {
  const auto& records = state_->engine.ledger.records;
  return symbol.index < records.size() && records[symbol.index].varies;
}

}  // namespace dimguard::detail
