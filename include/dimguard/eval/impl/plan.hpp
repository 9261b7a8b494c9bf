// A graph as a list of steps over numbered slots, with the step after which each slot is freed.
#pragma once

#include <unordered_map>

#include "dimguard/eval/kernel.hpp"

namespace dimguard::detail {

/// Where a step finds a value, or leaves one.
struct Place {
  enum class Kind : std::uint8_t { Omitted, Slot, Weight };
  Kind kind = Kind::Omitted;
  std::size_t index = 0;
};

struct Plan;

struct PlannedSubgraph {
  const GraphData* graph = nullptr;
  std::unique_ptr<Plan> plan;
  std::vector<Place> captures;  ///< in the outer plan, one for each of `plan->captures`
};

struct Step {
  NodeData* node = nullptr;
  std::vector<Place> inputs;
  std::vector<Place> outputs;
  std::vector<PlannedSubgraph> subgraphs;
  std::vector<std::size_t> last_uses;  ///< slots
  // Found when the step first runs.
  const Kernel* kernel = nullptr;
  std::unique_ptr<Plan> callee;
};

struct Plan {
  struct Binding {
    ValueData* value;
    std::size_t slot;
  };
  std::vector<Binding> inputs;
  std::vector<Binding> captures;  ///< the outer values that it uses
  std::vector<Tensor> weights;
  std::vector<Step> steps;
  std::vector<Place> outputs;
  std::size_t slot_count = 0;
};

class Planner {
 public:
  static std::unique_ptr<Plan> plan_graph(const GraphData& graph) {
    Planner planner;
    Plan& plan = *planner.plan_;
    for (ValueData* input : graph.inputs) plan.inputs.push_back({input, planner.define(input).index});
    plan.steps.reserve(graph.node_count);
    for (NodeData* node = graph.first; node != nullptr; node = node->next) {
      Step step;
      for (const Operand& operand : node->inputs) step.inputs.push_back(planner.use(operand.value));
      planner.add(*node, std::move(step));
    }
    for (const Operand& output : graph.result->inputs) plan.outputs.push_back(planner.use(output.value));
    return planner.finish();
  }

  /// A plan with one input and one output for each of the node's.
  static std::unique_ptr<Plan> plan_node(NodeData& node) {
    Planner planner;
    Plan& plan = *planner.plan_;
    Step step;
    for (const Operand& operand : node.inputs) {
      step.inputs.push_back(planner.define(operand.value));
      plan.inputs.push_back({operand.value, step.inputs.back().index});
    }
    planner.add(node, std::move(step));
    for (ValueData* output : node.outputs) plan.outputs.push_back(planner.use(output));
    return planner.finish();
  }

 private:
  Place define(const ValueData* value) {
    last_step_.push_back(plan_->steps.size());
    return places_[value] = {Place::Kind::Slot, plan_->slot_count++};
  }

  Place use(ValueData* value) {
    if (value == nullptr) return {};
    if (!places_.contains(value)) {
      if (value->initializer && !value->is_input) {
        places_[value] = {Place::Kind::Weight, plan_->weights.size()};
        plan_->weights.push_back(*value->initializer);
      } else {
        plan_->captures.push_back({value, define(value).index});
      }
    }
    const Place place = places_[value];
    if (place.kind == Place::Kind::Slot) last_step_[place.index] = plan_->steps.size();
    return place;
  }

  void add(NodeData& node, Step step) {
    step.node = &node;
    for_each_subgraph(node, [&](const GraphData& graph) {
      PlannedSubgraph inner{&graph, plan_graph(graph), {}};
      for (const Plan::Binding& capture : inner.plan->captures) inner.captures.push_back(use(capture.value));
      step.subgraphs.push_back(std::move(inner));
    });
    for (const ValueData* output : node.outputs) step.outputs.push_back(output == nullptr ? Place{} : define(output));
    plan_->steps.push_back(std::move(step));
  }

  std::unique_ptr<Plan> finish() {
    for (std::size_t slot = 0; slot < last_step_.size(); ++slot) {
      if (last_step_[slot] < plan_->steps.size()) plan_->steps[last_step_[slot]].last_uses.push_back(slot);
    }
    return std::move(plan_);
  }

  std::unique_ptr<Plan> plan_ = std::make_unique<Plan>();
  std::unordered_map<const ValueData*, Place> places_;
  std::vector<std::size_t> last_step_;  // by slot; past the last step for an output
};

}  // namespace dimguard::detail
