#pragma once

#include "dimguard/ir/impl/other_schemas.hpp"
#include "dimguard/program/impl/opset/changes.hpp"
#include "dimguard/program/impl/opset/element_types.hpp"
#include "dimguard/program/open.hpp"
#include "dimguard/program/opset.hpp"

namespace dimguard::detail {
namespace opsets {

inline void import_default_domain(std::vector<OpsetImport>& imports, int version) {
  std::erase_if(imports, [](const OpsetImport& import) { return import.domain.empty(); });
  imports.insert(imports.begin(), {"", version});
}

inline std::string mismatch_at(const NodeData& node, int opset) {
  return signature_mismatch(node.op, opset, node.inputs.size(), std::max<std::size_t>(node.outputs.size(), 1),
                            node.attributes);
}

class Conversion {
 public:
  Conversion(ProgramState& state, int target, Expander expand) : state_(state), target_(target), expand_(expand) {}

  /// Subgraphs come before their node, which may wrap them.
  void convert(GraphData& graph) {
    for (NodeData* node = graph.first; node != nullptr;) {
      NodeData* const next = node->next;
      for_each_subgraph(*node, [&](GraphData& inner) { convert(inner); });
      if (node->domain().empty() && node->function == nullptr) convert_with_offspring(*node, label(*node));
      node = next;
    }
  }

 private:
  /// This ends, since a change makes only nodes that it would leave alone.
  void convert_with_offspring(NodeData& node, const std::string& blamed) {
    GraphData& graph = *node.graph;
    const NodeData* const next = node.next;
    const std::size_t first_new = state_.model.node_ids();
    Respelling respelling(state_, node, target_, expand_, blamed);
    convert_node(respelling);
    std::vector<NodeData*> made;
    NodeData* last = node.graph != nullptr ? node.previous : next != nullptr ? next->previous : graph.last;
    for (; last != nullptr && last->id >= first_new; last = last->previous) made.push_back(last);
    for (auto each = made.rbegin(); each != made.rend(); ++each) convert_with_offspring(**each, blamed);
  }

  void convert_node(Respelling& r) const {
    NodeData& node = r.data();
    const int from = node.opset;
    if (node.op == op::Other || op_infos[node.op].first_opset > target_) return convert_foreign(r);
    std::erase_if(node.attributes, [&](const Attribute& attribute) {
      return !has_attribute(node.op, target_, attribute.name) && from > target_ && is_idle(r.node, attribute);
    });
    for (std::size_t step = 0; step < std::size(changes); ++step) {
      const Change& change = changes[from < target_ ? step : std::size(changes) - 1 - step];
      if (change.lies_between(node.op, from, target_)) (from < target_ ? change.raise : change.lower)(r);
      if (node.graph == nullptr) return;
    }
    while (node.op != op::Loop && !node.inputs.empty() && node.inputs.back().value == nullptr) node.inputs.pop_back();
    if (const std::string mismatch = mismatch_at(node, target_); !mismatch.empty())
      r.fail(concat(node.op_type(), " can't have ", mismatch));
    node.opset = target_;
    if (target_ < state_.model.opset()) fit_element_types(r);
  }

  /// A node whose operator the target lacks, or that is no standard one at its own opset.
  void convert_foreign(Respelling& r) const {
    NodeData& node = r.data();
    const std::string_view name = node.op_type();
    if (node.is_unknown_variant()) r.fail("it has an attribute whose meaning is not known");
    if (node.op == op::Other && stays_as_it_is(node)) {
      if (const Op standard = find_op(name, target_); standard != op::Other) r.become(standard);
      node.opset = target_;
      return;
    }
    r.expand_or_fail(node.op == op::Other ? concat("its meaning at opset ", node.opset, " is not known")
                                          : concat("that has no ", name));
  }

  /// ONNX Runtime's own operators in the default domain. Some became standard later, with the same meaning.
  bool stays_as_it_is(const NodeData& node) const {
    const std::string_view name = node.op_type();
    if (node.opset > newest_opset || find_other_schema("", name) == nullptr) return false;
    if (name == "MeanVarianceNormalization") return target_ < 9;
    return target_ < 10 || name.ends_with("LayerNormalization") || name.starts_with("Memcpy") ||
           name == "ThresholdedRelu";
  }

  ProgramState& state_;
  int target_;
  Expander expand_;
};

}  // namespace opsets

DIMGUARD_INLINE void expect_reachable_opset(int from, int to) {
  const int least = std::clamp(from, 7, 11);
  if (to != from && (to < least || to > newest_opset))
    throw UsageError(concat("a model at opset ", from, " converts to ", least, " to ", newest_opset, ", not to ", to));
}

DIMGUARD_INLINE bool retarget(Function& function, int opset) {
  const int from = find_opset(function.opsets, "");
  if (from == 0 || from == opset) return true;
  std::vector<NodeData*> nodes;
  for_each_node(*function.body, [&](NodeData& node) {
    if (node.domain().empty() && node.function == nullptr) nodes.push_back(&node);
  });
  const auto differs = [&](const NodeData* node) {
    const auto is_passed = [&](const opsets::Change& change) { return change.lies_between(node->op, from, opset); };
    return node->op == op::Other || op_infos[node->op].first_opset > opset ||
           !opsets::mismatch_at(*node, opset).empty() || std::ranges::any_of(opsets::changes, is_passed);
  };
  if (std::ranges::any_of(nodes, differs)) return false;
  for (NodeData* node : nodes) node->opset = opset;
  opsets::import_default_domain(function.opsets, opset);
  return true;
}

DIMGUARD_INLINE std::unique_ptr<ProgramState> move_to_opset(ProgramState& state, int opset, Expander expand) {
  Model& model = state.model;
  for (const auto& function : model.functions) {
    if (opset > model.opset() && retarget(*function, opset)) continue;
    throw ModelError(concat("the local function ", quote(function->name), " can't be converted to opset ", opset,
                            "; use convert_opset, or inline it first"));
  }
  const std::size_t first_new = model.value_ids();
  opsets::import_default_domain(model.opsets, std::max(opset, model.opset()));
  opsets::Conversion(state, opset, expand).convert(*model.main);
  opsets::import_default_domain(model.opsets, opset);
  for (ValueData* stored : model.main->initializers) {
    if (stored->id >= first_new && stored->uses.empty()) stored->graph = nullptr;
  }
  model.ir_version = opsets::least_ir_version(model);
  ++state.edits;
  return copy_program(state, state.policy);
}

DIMGUARD_INLINE std::unique_ptr<ProgramState> copy_at_opset(const ProgramState& state, int opset) {
  expect_reachable_opset(state.model.opset(), opset);
  std::unique_ptr<ProgramState> copy = copy_program(state, state.policy);
  if (opset == state.model.opset()) return copy;
  return move_to_opset(*copy, opset, nullptr);
}

}  // namespace dimguard::detail
