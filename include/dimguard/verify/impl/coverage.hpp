// What the runs of a verification did not reach: sizes outside a range, branches, and outputs that were never numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "dimguard/eval/datum.hpp"
#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/verify/impl/size_search.hpp"

namespace dimguard::detail::checking {

/// Whether the user bounded a dimension that the goal speaks of.
inline bool has_stated_bound(const ProgramState& state, const SizeGoal& goal) {
  for (const Symbol* symbol : symbols_of(goal.left)) {
    const auto is_bounded = [&](const DimensionState& each) {
      return each.stated.name == symbol->name && each.stated.max;
    };
    if (std::any_of(state.dimensions.begin(), state.dimensions.end(), is_bounded)) return true;
  }
  return false;
}

/// A warning for each stated bound that the file's own ranges cut short.
inline void find_overruled_bounds(const ProgramState& state, std::vector<Finding>& findings) {
  const SizeSearch search(state);
  for (const std::size_t i : search.free()) {
    const DimensionState& dimension = search.dimensions()[i];
    const auto is_alone = [&](Dim side) { return constant(side) || identical(side, dimension.symbol); };
    for (const std::int64_t bound : {dimension.stated.min, dimension.stated.max.value_or(0)}) {
      const Ints sizes = search.with(Ints(search.dimensions().size(), 1), i, bound);
      const auto excludes = [&](const SizeGoal& goal) {
        return is_alone(goal.left) && is_alone(goal.right) && !search.holds(goal, sizes);
      };
      for (const Cond range : state.ranges) {
        if (bound == 0 || std::ranges::none_of(goals_of(range), excludes)) continue;
        findings.push_back({Level::Warning, "narrowed-range",
                            concat(dimension.stated.name, " = ", bound,
                                   " was stated, but is not compared: the original was saved for ", range)});
      }
    }
  }
}

/// A finding for each range of the rewritten program that leaves out sizes of the original. It is an error if the user
/// asked for those sizes by an upper bound.
inline void find_narrowed_ranges(const ProgramState& original, const ProgramState& rewritten,
                                 std::vector<Finding>& findings) {
  find_overruled_bounds(original, findings);
  const SizeSearch search(original);
  for (const Cond range : rewritten.ranges) {
    std::optional<Finding> finding;
    for (const SizeGoal& goal : goals_of(range)) {
      const SizeGoal opposite =
          goal.relation == SizeGoal::AtMost
              ? SizeGoal{goal.right, SizeGoal::Less, goal.left}
              : SizeGoal{goal.left, goal.relation == SizeGoal::Equal ? SizeGoal::Unequal : SizeGoal::Equal, goal.right};
      const std::optional<Ints> outside = search.solve(Ints(search.dimensions().size(), 2), {opposite});
      if (!outside || search.holds(goal, *outside) || (finding && finding->level == Level::Error)) continue;
      const bool was_asked_for = goal.relation == SizeGoal::AtMost && has_stated_bound(original, goal);
      finding = {was_asked_for ? Level::Error : Level::Warning, "narrowed-range",
                 concat("the rewritten model holds only where ", range, ", so it is not compared")};
      for (std::size_t i = 0; i < outside->size(); ++i)
        finding->sizes.push_back({search.dimensions()[i].stated.name, (*outside)[i]});
    }
    if (finding) findings.push_back(std::move(*finding));
  }
}

/// The subgraphs that ran in runs that were compared.
class BranchLog {
 public:
  void begin_run() { pending_.clear(); }

  void note(Node node, const Data& inputs) {
    if (const GraphData* graph = data_of(node)->graph; graph != nullptr && graph->owner != nullptr)
      pending_.insert(graph);
    // A branch may have no nodes.
    if (node.op() == op::If)
      pending_.insert(
          data_of(node.graph_attribute(inputs[0].tensor().integer_at(0) != 0 ? "then_branch" : "else_branch")));
  }

  void keep_run() { taken_.insert(pending_.begin(), pending_.end()); }
  std::size_t count() const { return taken_.size(); }

  /// A note for each outermost subgraph that could have run, and has not.
  void find_missed(const GraphData& graph, std::string_view model, std::vector<Finding>& findings) const {
    for (NodeData* data = graph.first; data != nullptr; data = data->next) {
      const Node node(data);
      for (const Attribute& attribute : node.attributes()) {
        if (attribute.kind != Attribute::Kind::Graph || node.op() == op::Other) continue;
        const GraphData* inner = data_of(node.graph_attribute(attribute.name));
        const auto names_it = [&](const Finding& finding) { return finding.node == node.label(); };
        if (taken_.contains(inner)) {
          find_missed(*inner, model, findings);
        } else if (node.op() == op::If ? !node.input(0).constant_integers() : inner->first != nullptr) {
          if (std::any_of(findings.begin(), findings.end(), names_it)) continue;
          findings.push_back({.level = Level::Note,
                              .rule = "not-checked",
                              .message = concat("no input reached its ", attribute.name, " in ", model),
                              .node = node.label()});
        }
      }
    }
  }

 private:
  std::unordered_set<const GraphData*> pending_;
  std::unordered_set<const GraphData*> taken_;
};

/// The kinds of elements that one output has had. Two NaNs agree, and so show nothing.
struct SeenElements {
  bool finite = false;
  bool infinite = false;
  bool nan = false;

  void note(const Datum& datum) {
    if (!datum) return;
    for (const Tensor& tensor : datum.is_tensor() ? std::span(&datum.tensor(), 1) : datum.items()) {
      if (!is_floating(tensor.type())) {
        finite |= tensor.count() > 0;
        continue;
      }
      for (const double number : tensor.to_doubles())
        (std::isnan(number) ? nan : std::isinf(number) ? infinite : finite) = true;
    }
  }

  bool lacks_numbers() const { return !finite && (nan || infinite); }
};

}  // namespace dimguard::detail::checking
