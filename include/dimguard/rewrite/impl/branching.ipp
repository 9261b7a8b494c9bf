// A fast path for some sizes, with a fallback for the others.
#pragma once

#include "dimguard/rewrite/impl/proposed_if.hpp"
#include "dimguard/rewrite/rewriter.hpp"

namespace dimguard {

DIMGUARD_EMITTED detail::ProposedBranch BasicRewriter::make_branch(const char* name, Cond holds, const Branch& body) {
  detail::ProposedBranch branch{.graph = &state().model.new_graph(), .outer = context_.branch};
  branch.graph->name = state().names.take(name);
  branch.graph->facts = std::make_shared<detail::Facts>(state().symbols, facts());
  branch.graph->facts->assume(holds);
  struct Within {
    detail::PassContext& context;
    ~Within() { context.branch = context.branch->outer; }
  } const within{context_};
  context_.branch = &branch;
  for (Value result : body()) {
    if (!result) refuse("a result of a branch is missing");
    // A graph's outputs are its own values, each listed once.
    const detail::NodeData* producer = detail::data_of(result)->producer;
    const bool is_own = producer != nullptr && detail::proposals_of(state()).notes(*producer).branch == branch.graph;
    if (!is_own || std::ranges::count(branch.results, detail::data_of(result)) > 0)
      result = add(op::Identity, {result});
    branch.results.push_back(detail::data_of(result));
  }
  return branch;
}

DIMGUARD_EMITTED Values BasicRewriter::cond(Cond holds, const Branch& then, const Branch& otherwise) {
  if (const Truth truth = decide(holds); truth != Truth::Unknown) return truth == Truth::True ? then() : otherwise();
  state().names.prepare(state().model);
  const Value flag = cond_value(holds);
  detail::ProposedIf branches{make_branch("then_branch", holds, then), make_branch("else_branch", !holds, otherwise)};
  const auto same_type = [](auto* a, auto* b) {
    return a->type.kind == b->type.kind && a->type.element == b->type.element;
  };
  if (branches[0].results.empty() || !std::ranges::equal(branches[0].results, branches[1].results, same_type))
    refuse("the branches must give as many results as each other, of the same element types");

  detail::Proposals& proposals = detail::proposals_of(state());
  detail::NodeData& node = state().model.new_node(op::If);
  Values captured;
  for (detail::ProposedBranch& branch : branches) detail::close_branch(proposals, branch, captured);
  detail::add_input(node, detail::data_of(flag));
  for (const Value value : captured) detail::add_input(node, detail::data_of(value));
  detail::set_attributes(node, {{"then_branch", *branches[0].graph}, {"else_branch", *branches[1].graph}});
  while (node.outputs.size() < branches[0].results.size()) detail::add_output(node, &state().model.new_value());
  proposals.ifs.emplace(&node, std::move(branches));
  place(node);
  return Node(&node).outputs();
}

}  // namespace dimguard
