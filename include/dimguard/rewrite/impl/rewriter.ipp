#pragma once

#include <algorithm>

#include "dimguard/rewrite/impl/replacement.hpp"
#include "dimguard/rewrite/rewriter.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard {
namespace detail {

inline bool is_same_computation(const NodeData& a, const NodeData& b) {
  if (a.op != b.op || a.opset != b.opset || a.function != b.function || a.op_type() != b.op_type() ||
      a.domain() != b.domain()) {
    return false;
  }
  // The number of outputs is a parameter of Split, among others.
  if (a.outputs.size() != b.outputs.size() || a.attributes.size() != b.attributes.size()) return false;
  const auto same_value = [](const Operand& x, const Operand& y) { return x.value == y.value; };
  const auto is_in_b = [&](const Attribute& x) {
    return std::any_of(b.attributes.begin(), b.attributes.end(), [&](const Attribute& y) { return identical(x, y); });
  };
  return std::equal(a.inputs.begin(), a.inputs.end(), b.inputs.begin(), b.inputs.end(), same_value) &&
         std::all_of(a.attributes.begin(), a.attributes.end(), is_in_b);
}

}  // namespace detail

DIMGUARD_EMITTED BasicRewriter::BasicRewriter(detail::PassContext& context)
    : Emitter(detail::state_of(context.program)), context_(context), edits_at_start_(state().edits) {}

DIMGUARD_EMITTED NodeRange BasicRewriter::nodes() {
  NodeRange range(context_.current);
  range.nodes_ = detail::node_index(state()).nodes;
  return range;
}

DIMGUARD_EMITTED NodeRange BasicRewriter::nodes(std::initializer_list<Op> ops) {
  bool wanted[detail::op_count] = {};
  for (const Op op : ops) wanted[op] = true;
  NodeRange range(context_.current);
  const detail::NodeIndex& index = detail::node_index(state());
  for (std::size_t i = 0; i < index.ops.size(); ++i) {
    if (wanted[index.ops[i]]) range.nodes_.push_back(index.nodes[i]);
  }
  return range;
}

DIMGUARD_EMITTED bool BasicRewriter::proven(Cond cond, Node node) const {
  return detail::data_of(node.graph())->facts->proven(cond);
}

DIMGUARD_EMITTED bool BasicRewriter::changed() const { return state().edits != edits_at_start_; }
DIMGUARD_EMITTED detail::Facts& BasicRewriter::facts() const {
  return context_.branch == nullptr ? state().facts() : *context_.branch->graph->facts;
}

DIMGUARD_EMITTED void BasicRewriter::expect_no_open_branch() const {
  if (context_.branch != nullptr) refuse("the program can't change while a branch is being made");
}

DIMGUARD_EMITTED std::shared_ptr<const void> BasicRewriter::cached(
    const void* key, std::shared_ptr<const void> (*make)(const AnyProgram&)) const {
  auto& [edits, analysis] = detail::proposals_of(state()).analyses[key];
  if (!analysis || edits != state().edits) analysis = make(program());
  edits = state().edits;
  return analysis;
}

DIMGUARD_EMITTED bool BasicRewriter::guard_on_example(Cond cond, detail::NeedsValue needs) {
  const detail::RunningAs running(state(), context_.report.pass, needs);
  return state().take_guard(cond, asker());
}

DIMGUARD_EMITTED std::int64_t BasicRewriter::specialize_to_example(Dim dim, detail::NeedsValue needs) {
  const detail::RunningAs running(state(), context_.report.pass, needs);
  return state().take_specialization(dim, asker());
}

DIMGUARD_EMITTED Guard BasicRewriter::asker() const {
  if (!context_.current) return {.pass = context_.report.pass};
  return {.pass = context_.report.pass, .node = context_.current.label(), .source = context_.current.source()};
}

DIMGUARD_EMITTED void BasicRewriter::refuse(const std::string& reason) const {
  throw RewriteError(detail::concat("pass ", context_.report.pass, ": ",
                                    context_.current ? context_.current.label() + ": " : "",
                                    detail::printable(reason)));
}

DIMGUARD_EMITTED void BasicRewriter::report(Level level, std::string rule, std::string message, Node node) {
  state().findings.push_back({level, std::move(rule), std::move(message), node ? node.label() : "",
                              context_.report.pass, node ? node.source() : SourceLocation{}});
}

DIMGUARD_EMITTED void BasicRewriter::decline(std::string_view rule, Node node, std::string_view reason) {
  if (!explains(rule)) return;
  std::string message = detail::concat("rule ", rule, " did not fire: ", detail::printable(reason));
  const std::string label = node ? node.label() : "";
  const auto repeats = [&](const Finding& earlier) { return earlier.message == message && earlier.node == label; };
  if (std::any_of(state().findings.begin(), state().findings.end(), repeats)) return;
  report(Level::Note, "near-match", std::move(message), node);
}

DIMGUARD_EMITTED Ints BasicRewriter::static_sizes(Value value) const {
  const auto is_number = [&](Dim dim) { return static_cast<bool>(constant(dim)); };
  if (!value.shape().ranked() || !std::all_of(value.shape().begin(), value.shape().end(), is_number)) {
    throw PolicyError(detail::concat("pass ", context_.report.pass, ": the shape ", value.shape(), " of ",
                                     detail::quote(value.name()), " is decided at run time",
                                     value.producer() ? " by " + value.producer().label() : ""));
  }
  Ints sizes;
  for (const Dim dim : value.shape()) sizes.push_back(constant(dim).value());
  return sizes;
}

DIMGUARD_EMITTED detail::ValueData* BasicRewriter::reachable(detail::ValueData& value) {
  detail::ValueData& current = detail::current_value(value);
  const bool omitted = current.graph == nullptr && current.producer != nullptr && current.producer->graph != nullptr;
  const bool was_input = current.graph == nullptr && current.producer == nullptr && !current.constant;
  if (omitted || was_input) return nullptr;
  if (current.graph != nullptr || current.producer == nullptr) return &current;
  const detail::GraphData* home = detail::proposals_of(state()).notes(*current.producer).branch;
  const detail::ProposedBranch* open = context_.branch;
  while (home != nullptr && open != nullptr && open->graph != home) open = open->outer;
  return home == nullptr || open != nullptr ? &current : nullptr;
}

DIMGUARD_EMITTED void BasicRewriter::place(detail::NodeData& node) {
  // The node can only ever run inside the innermost graph that it reads from, so that graph's facts hold for it.
  detail::GraphData* scope = state().model.main;
  for (const detail::Operand& operand : node.inputs) {
    detail::GraphData* graph = operand.value == nullptr ? nullptr : operand.value->graph;
    if (graph != nullptr && detail::encloses(*scope, *graph)) scope = graph;
  }
  detail::Proposals& proposals = detail::proposals_of(state());
  proposals.notes(node).proposed = true;
  proposals.notes(node).computes_sizes = computing_sizes();
  // A size is computed once for all scopes, so what holds in a branch must not go into it.
  const auto is_of_branch = [&](const detail::Operand& operand) {
    const detail::NodeData* producer = operand.value == nullptr ? nullptr : operand.value->producer;
    return producer != nullptr && producer->graph == nullptr && proposals.notes(*producer).branch != nullptr;
  };
  if (context_.branch != nullptr && (!computing_sizes() || std::ranges::any_of(node.inputs, is_of_branch))) {
    scope = context_.branch->graph;
    proposals.notes(node).branch = scope;
    context_.branch->nodes.push_back(&node);
  }
  struct Filled {
    detail::Proposals& proposals;
    detail::NodeData& node;
    ~Filled() { detail::empty_branches(proposals, node); }
  } const filled{proposals, node};
  detail::fill_branches(proposals, node);
  try {
    Cond all(true);
    for (const Cond unproven : state().inference.infer_proposed(node, *scope->facts)) all = all && unproven;
    if (identical(all, Cond(true))) return;
    proposals.notes(node).unproven = static_cast<std::uint32_t>(proposals.requirements.size());
    proposals.requirements.push_back(all);
  } catch (const ModelError& error) {
    refuse(detail::concat("the new node is invalid: ", error.what()));
  }
}

DIMGUARD_EMITTED BasicRewriter::Outcome BasicRewriter::attempt(const Values& old_values, const Values& new_values,
                                                               std::string_view rule, bool same_by_construction) {
  expect_no_open_branch();
  detail::Replacement replacement(state());
  refusal_ = replacement.plan(old_values, new_values, same_by_construction);
  if (!refusal_.empty()) {
    if (explains(rule))
      decline(rule, old_values.empty() || !old_values[0] ? Node() : old_values[0].producer(), refusal_);
    return Outcome::Refused;
  }
  if (replacement.changes_nothing()) {
    refusal_ = "there is nothing to change";
    return Outcome::Unchanged;
  }
  if (!context_.options.observers.empty()) {
    Values before;
    Values after;
    replacement.list_values(before, after);
    const detail::RunningAs owner(state());
    for (Observer* observer : context_.options.observers) {
      observer->before_edit({context_.report.pass, rule, before, after}, program());
    }
  }
  replacement.carry_out();
  detail::report_freezes(state(), Hint::Auto);
  detail::count_rule(context_.report, rule);
  return Outcome::Changed;
}

DIMGUARD_EMITTED void BasicRewriter::replace(const Values& old_values, const Values& new_values,
                                             std::string_view rule) {
  if (attempt(old_values, new_values, rule, false) != Outcome::Refused) return;
  if (!old_values.empty() && old_values[0] && old_values[0].producer()) context_.current = old_values[0].producer();
  refuse(refusal_);
}

DIMGUARD_EMITTED bool BasicRewriter::try_replace(const Values& old_values, const Values& new_values,
                                                 std::string_view rule) {
  return attempt(old_values, new_values, rule, false) == Outcome::Changed;
}

DIMGUARD_EMITTED bool BasicRewriter::merge(Node duplicate, Node original) {
  if (!duplicate.attached() || !original.attached() || duplicate == original) return false;
  if (!detail::is_same_computation(*detail::data_of(duplicate), *detail::data_of(original)) ||
      !is_deterministic(original))
    return false;
  return attempt(duplicate.outputs(), original.outputs(), "equal-nodes", true) == Outcome::Changed;
}

DIMGUARD_EMITTED bool BasicRewriter::remove(Node node) {
  expect_no_open_branch();
  if (!node.attached() || !detail::is_unused(*detail::data_of(node)) || !is_removable(node)) return false;
  detail::remove_node(state(), *detail::data_of(node));
  return true;
}

DIMGUARD_EMITTED bool BasicRewriter::remove(Value value) {
  expect_no_open_branch();
  if (value.use_count() > 0 || value.is_input() || detail::data_of(value)->graph == nullptr) return false;
  detail::ValueData& data = *detail::data_of(value);
  if (data.is_pinned) return false;
  if (data.producer == nullptr) {
    detail::drop_initializer(state(), data);
  } else if (detail::is_optional_output(*data.producer, data.index)) {
    auto& outputs = data.producer->outputs;
    outputs[data.index] = nullptr;
    while (!outputs.empty() && outputs.back() == nullptr) outputs.pop_back();
    data.graph = nullptr;
  } else {
    return false;
  }
  ++state().edits;
  return true;
}

}  // namespace dimguard
