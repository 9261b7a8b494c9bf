#pragma once

#include <algorithm>

#include "dimguard/ir/impl/copy.hpp"
#include "dimguard/rewrite/impl/inlined_names.hpp"
#include "dimguard/rewrite/impl/removal.hpp"
#include "dimguard/rewrite/rewriter.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard {
namespace detail {

/// Whether the body means the same in the model, and gives every output that the call has.
inline bool can_inline(const Model& model, const NodeData& call) {
  const Function& function = *call.function;
  for (const OpsetImport& imported : function.opsets) {
    const int version = model.opset(imported.domain);
    if (version != 0 && version != imported.version) return false;
  }
  const auto& results = function.body->result->inputs;
  const auto is_computed = [](const Operand& result) { return result.value != nullptr && !result.value->is_input; };
  return call.outputs.size() <= results.size() && std::all_of(results.begin(), results.end(), is_computed) &&
         !call.has_subgraphs;
}

}  // namespace detail

DIMGUARD_EMITTED bool BasicRewriter::inline_node(Node node) {
  expect_no_open_branch();
  if (!node.attached() || detail::holds_pinned(*detail::data_of(node))) return false;
  if (node.calls_function()) return inline_call(*detail::data_of(node));
  return node.op() == op::If && inline_branch(*detail::data_of(node));
}

DIMGUARD_EMITTED void BasicRewriter::finish_inlining(detail::NodeData& node, const Values& results,
                                                     std::string_view rule) {
  attempt(Node(&node).outputs(), results, rule, true);
  if (node.graph != nullptr && detail::is_unused(node)) detail::remove_node(state(), node);
  state().inference.simplify_all();
}

DIMGUARD_EMITTED bool BasicRewriter::inline_call(detail::NodeData& call) {
  detail::Model& model = state().model;
  std::size_t& expanded = detail::proposals_of(state()).inlined_nodes;
  const detail::GraphData& body = *call.function->body;
  if (!detail::can_inline(model, call) || expanded + body.node_count > limits::expanded_nodes) return false;
  expanded += body.node_count;
  state().names.prepare(model);

  detail::Copier copier(model);
  copier.bind_call(call);
  for (std::size_t i = 0; i < body.inputs.size(); ++i) {
    copier.map(*body.inputs[i], i < call.inputs.size() ? call.inputs[i].value : nullptr);
  }
  for (const detail::OpsetImport& imported : call.function->opsets) {
    if (model.opset(imported.domain) == 0) model.opsets.push_back(imported);
  }
  const std::string prefix = detail::concat(call.name.empty() ? call.op_type() : call.name, '/');
  for (const detail::NodeData* original = body.first; original != nullptr; original = original->next) {
    detail::NodeData& copy = copier.copy_node(*original);
    copy.source = call.source;
    detail::rename_inlined(state().names, copy, prefix);
    detail::attach(*call.graph, copy, &call);
    ++state().edits;
    state().inference.infer_original(copy);  // it ran in the original, so it may teach
  }
  Values results;
  for (std::size_t i = 0; i < call.outputs.size(); ++i)
    results.emplace_back(copier.mapped(body.result->inputs[i].value));
  finish_inlining(call, results, "inline-function");
  return true;
}

DIMGUARD_EMITTED bool BasicRewriter::inline_branch(detail::NodeData& node) {
  const Node choice(&node);
  const Dims* condition = choice.input(0) ? choice.input(0).elements() : nullptr;
  if (condition == nullptr || condition->size() != 1) return false;
  const Truth truth = node.graph->facts->decide(condition->front() != 0);
  if (truth == Truth::Unknown) return false;
  const Graph taken = choice.graph_attribute(truth == Truth::True ? "then_branch" : "else_branch");
  const Values results = taken.outputs();
  // An output of the graph may need an Identity to keep its name, and that does not take every type.
  const auto can_keep_name = [&](Value value) {
    if (!value || !value.is_output()) return true;
    return !detail::data_of(value)->constant &&
           (value.type().is_tensor() || (opset() >= 16 && value.type().kind != Type::Kind::Other));
  };
  const Values outputs = choice.outputs();
  if (results.size() != outputs.size() || !taken.inputs().empty()) return false;
  if (!std::all_of(outputs.begin(), outputs.end(), can_keep_name)) return false;

  state().names.prepare(state().model);
  detail::GraphData& branch = *detail::data_of(taken);
  for (detail::ValueData* stored : std::exchange(branch.initializers, {})) {
    if (stored->graph != nullptr) detail::add_initializer(*state().model.main, *stored);
  }
  std::vector<detail::NodeData*> arrived;
  while (detail::NodeData* moved = branch.first) {
    arrived.push_back(moved);
    detail::detach(*moved);
    detail::attach(*node.graph, *moved, &node);
    if (!moved->name.empty()) moved->name = state().names.take(moved->name);
  }
  // The results are no longer outputs of the branch, so they are free to take the names of the If's outputs.
  for (std::size_t i = 0; i < results.size(); ++i) detail::set_input(*branch.result, i, nullptr);
  ++state().edits;
  finish_inlining(node, results, "inline-branch");
  // What they require now holds in their new graph too.
  std::erase_if(arrived, [](const detail::NodeData* moved) { return moved->graph == nullptr; });
  state().inference.refine(arrived);
  return true;
}

DIMGUARD_EMITTED void BasicRewriter::remove_unused_functions() {
  detail::Model& model = state().model;
  if (model.functions.empty()) return;
  std::vector<const detail::Function*> called;
  const auto note_call = [&](const detail::NodeData& node) {
    if (node.function != nullptr && std::find(called.begin(), called.end(), node.function) == called.end()) {
      called.push_back(node.function);
    }
  };
  detail::for_each_node(*model.main, note_call);
  for (std::size_t done = 0; done < called.size();) detail::for_each_node(*called[done++]->body, note_call);
  for (std::unique_ptr<detail::Function>& function : model.functions) {
    if (std::find(called.begin(), called.end(), function.get()) != called.end()) continue;
    detail::proposals_of(state()).removed_functions.push_back(std::move(function));
    ++state().edits;
  }
  std::erase(model.functions, nullptr);
}

}  // namespace dimguard
