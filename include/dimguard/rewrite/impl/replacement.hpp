// One replacement: first planned without touching the graph, then carried out without a way to fail.
#pragma once

#include <algorithm>

#include "dimguard/rewrite/impl/index_check.hpp"
#include "dimguard/rewrite/impl/interchange.hpp"
#include "dimguard/rewrite/impl/proposed_if.hpp"
#include "dimguard/rewrite/impl/rehearsal.hpp"
#include "dimguard/rewrite/impl/removal.hpp"
#include "dimguard/rewrite/impl/size_dependence.hpp"

namespace dimguard::detail {

/// A check teaches its own condition, so it always looks redundant. It keeps its inputs and its readers.
inline bool is_run_time_check(const NodeData* node) {
  return node != nullptr && node->name.starts_with("dimguard_check");
}

class Replacement {
 public:
  explicit Replacement(ProgramState& state)
      : state_(state), proposals_(proposals_of(state)), attempt_(++proposals_.attempt) {}

  /// Returns why the replacement is refused, or nothing.
  std::string plan(const Values& old_values, const Values& new_values, bool same_by_construction) {
    if (old_values.size() != new_values.size()) return "the numbers of old and new values differ";
    for (std::size_t i = 0; i < old_values.size() && refusal_.empty(); ++i) {
      if (!old_values[i]) continue;
      if (!new_values[i]) return concat("there is no value to replace ", quote(old_values[i].name()));
      add_pair(*data_of(old_values[i]), current_value(*data_of(new_values[i])));
    }
    for (const Pair& pair : pairs_) {
      if (refusal_.empty()) collect_new_nodes(*pair.new_value);
      if (refusal_.empty() && !same_by_construction)
        refusal_ = interchange_refusal(state_, *pair.old_value, *pair.new_value);
    }
    if (refusal_.empty() && !same_by_construction) check_randomness();
    if (refusal_.empty()) collect_late_nodes();
    if (refusal_.empty() && !same_by_construction && !pairs_.empty()) check_dimensions();
    return refusal_;
  }

  bool changes_nothing() const { return pairs_.empty(); }

  /// Whether nothing will read `value` afterwards.
  bool frees(const ValueData& value) const {
    const auto is_whole = [&](const Pair& pair) {
      return pair.old_value == &value && pair.uses.size() == value.uses.size();
    };
    return std::ranges::any_of(pairs_, is_whole) && std::ranges::count(leaves_, &value) == 0;
  }

  void list_values(Values& old_values, Values& new_values) const {
    for (const Pair& pair : pairs_) {
      old_values.emplace_back(pair.old_value);
      new_values.emplace_back(pair.new_value);
    }
  }

  void carry_out() {
    state_.names.prepare(state_.model);
    attach_new_nodes();
    std::vector<NodeData*> informed;
    std::vector<ValueData*> replaced;
    replaced.reserve(16);  // it also takes the operands of what is removed
    for (Pair& pair : pairs_) {
      const bool tells_more = learn_from_replacement(*graph_->facts, *pair.old_value, *pair.new_value);
      redirect(pair);
      for (const Use& use : pair.uses) {
        NodeData* reader = use.node == use.node->graph->result ? use.node->graph->owner : use.node;
        if (tells_more && reader != nullptr) informed.push_back(reader);
      }
      replaced.push_back(pair.old_value);
    }
    remove_unused(state_, std::move(replaced));
    settle_names();
    ++state_.edits;
    ShortList<ValueData*, 8> heirs;
    for (const Pair& pair : pairs_) heirs.push_back(pair.new_value);
    state_.inference.simplify_from({heirs.begin(), heirs.end()});
    std::erase_if(informed, [](const NodeData* node) { return node->graph == nullptr; });
    if (!informed.empty()) state_.inference.refine(informed);
  }

 private:
  /// How a replaced output of the graph keeps its name.
  enum class Naming : std::uint8_t { NotAnOutput, RenameNew, AddCopy };

  struct Pair {
    ValueData* old_value;
    ValueData* new_value;
    std::vector<Use> uses{};
    Naming naming = Naming::NotAnOutput;
    ValueData* heir = nullptr;  // takes the old value's name
  };

  bool can_be_renamed(const ValueData& value) {
    const auto claims = [&](const Pair& pair) { return pair.new_value == &value && pair.naming == Naming::RenameNew; };
    if (value.is_input || value.is_pinned || value.output_uses > 0 || std::any_of(pairs_.begin(), pairs_.end(), claims))
      return false;
    if (value.graph != nullptr)
      return value.graph == graph_ && (value.producer != nullptr || graph_ == state_.model.main);
    return graph_ == state_.model.main ||
           (value.producer != nullptr && !proposals_.notes(*value.producer).computes_sizes);
  }

  void add_pair(ValueData& old_value, ValueData& new_value) {
    if (old_value.graph == nullptr || (graph_ != nullptr && graph_ != old_value.graph)) {
      refusal_ = concat(quote(old_value.name),
                        graph_ == nullptr ? " is not in the graph" : " is not in the same graph as the others");
      return;
    }
    graph_ = old_value.graph;
    if (&old_value == &new_value || is_run_time_check(old_value.producer)) return;
    if (old_value.is_pinned)
      refusal_ = concat("a part of the model that is kept as it is relies on ", quote(old_value.name));
    Pair pair{&old_value, &new_value, {old_value.uses.begin(), old_value.uses.end()}};
    std::erase_if(pair.uses, [](const Use& use) { return is_run_time_check(use.node); });
    const auto is_own_output = [&](const Use& use) { return use.node == graph_->result; };
    if (old_value.output_uses > 0 && std::any_of(pair.uses.begin(), pair.uses.end(), is_own_output)) {
      const NodeData* producer = old_value.producer;
      const bool is_copy =
          producer != nullptr && producer->op == op::Identity && producer->inputs[0].value == &new_value;
      const int identity_since = old_value.type.optional ? 16 : old_value.type.kind == Type::Kind::Sequence ? 14 : 1;
      const bool has_identity = state_.model.opset() >= identity_since && old_value.type.kind != Type::Kind::Other;
      if (!old_value.is_input && can_be_renamed(new_value)) {
        pair.naming = Naming::RenameNew;
      } else if (old_value.is_input || is_copy || old_value.constant || !has_identity) {
        std::erase_if(pair.uses, is_own_output);
      } else {
        pair.naming = Naming::AddCopy;
      }
    }
    for (const Use& use : pair.uses) {
      NodeData* reader = ancestor_in(*graph_, *use.node);
      proposals_.notes(*reader).reader = attempt_;
      if (first_reader_ == nullptr || reader->position < first_reader_->position) first_reader_ = reader;
    }
    if (!pair.uses.empty()) pairs_.push_back(std::move(pair));
  }

  bool first_visit(const NodeData& node) { return std::exchange(proposals_.notes(node).seen, attempt_) != attempt_; }

  /// The node of `graph` before which everything that the replacement needs from that graph must stand.
  NodeData& anchor_in(const GraphData& graph) const { return *ancestor_in(graph, *first_reader_); }

  bool is_late(const NodeData* node) const {
    return node != nullptr && node->position >= anchor_in(*node->graph).position;
  }

  void check_new_node(NodeData& node) {
    const Cond required = proposals_.requirements[proposals_.notes(node).unproven];
    if (!graph_->facts->proven(required)) {
      refusal_ = concat("could not prove ", required, ", which the new ", node.op_type(), " requires");
    } else if (proposals_.notes(node).branch != nullptr) {
      refusal_ = concat("the new ", node.op_type(), " can't be read outside its branch");
    } else if ((node.has_subgraphs && proposed_if(proposals_, node) == nullptr) ||
               (!proposals_.notes(node).proposed && !is_deterministic(Node(&node)))) {
      refusal_ = concat(label(node), " has been removed, and can't be brought back");
    }
  }

  /// Lists the detached nodes behind `root` in topological order, and the attached values that they start from.
  void collect_new_nodes(ValueData& root) {
    struct Visit {
      NodeData* node;
      std::size_t next_input;
    };
    ShortList<Visit, 8> stack;
    const auto visit = [&](ValueData& value) {
      if (value.graph != nullptr) {
        if (!encloses(*value.graph, *graph_))
          refusal_ = concat(quote(value.name), " can't be read outside its subgraph");
        leaves_.push_back(&value);
      } else if (value.producer == nullptr) {
        if (!value.constant) refusal_ = concat("the input ", quote(value.name), " has been removed");
        constants_.push_back(&value);
      } else if (value.producer->graph != nullptr) {
        refusal_ = concat("the output ", quote(value.name), " has been omitted");
      } else if (first_visit(*value.producer)) {
        check_new_node(*value.producer);
        stack.push_back({value.producer, 0});
      }
    };
    visit(root);
    while (!stack.empty() && refusal_.empty()) {
      NodeData& node = *stack.back().node;
      const std::size_t index = stack[stack.size() - 1].next_input++;
      if (index == node.inputs.size()) {
        new_nodes_.push_back(&node);
        stack.pop_back();
      } else if (ValueData*& input = node.inputs[index].value; input != nullptr) {
        input = &current_value(*input);
        visit(*input);
      }
    }
  }

  /// A random result can give way only to a new draw, or to a function of itself.
  void check_randomness() {
    const auto is_random = [](NodeData* node) {
      return node != nullptr && node->op != op::Other && !node->has_subgraphs && !is_deterministic(Node(node));
    };
    for (const Pair& pair : pairs_) {
      if (!is_random(pair.old_value->producer) || std::any_of(new_nodes_.begin(), new_nodes_.end(), is_random))
        continue;
      if (std::find(leaves_.begin(), leaves_.end(), pair.old_value) != leaves_.end()) continue;
      refusal_ = concat(quote(pair.old_value->name), " is a random draw, and the replacement makes no new one");
    }
  }

  /// The ways in which a replacement of the right type could still bake in a dimension, or narrow it.
  void check_dimensions() {
    if (state_.dimensions.empty()) return;
    Substitutes substitutes;
    for (const Pair& pair : pairs_) substitutes.emplace_back(pair.old_value, pair.new_value);
    for (const Pair& pair : pairs_) {
      if (refusal_.empty()) refusal_ = SizeDependence(state_, *graph_).loss(*pair.old_value, *pair.new_value);
    }
    if (refusal_.empty())
      refusal_ = IndexCheck(state_, *graph_, substitutes).refusal({new_nodes_.begin(), new_nodes_.end()});
    for (const NodeData* node : new_nodes_) {
      for_each_branch_node(proposals_, *node, [&](NodeData& inner, GraphData& branch) {
        if (refusal_.empty()) refusal_ = IndexCheck(state_, branch, {}, graph_).refusal(std::array{&inner});
      });
    }
    if (refusal_.empty()) refusal_ = Rehearsal(state_, *graph_).refusal(substitutes);
  }

  /// Lists the nodes that the replacement needs but that come after its first reader. They will move up, which is
  /// possible unless one of them reads a replaced value.
  void collect_late_nodes() {
    std::vector<ValueData*> pending;
    for (ValueData* leaf : leaves_) {
      if (is_late(leaf->producer)) pending.push_back(leaf);
    }
    while (!pending.empty()) {
      NodeData* node = pending.back()->producer;
      pending.pop_back();
      if (!is_late(node) || !first_visit(*node)) continue;
      if (node == &anchor_in(*node->graph) || proposals_.notes(*node).reader == attempt_) {
        refusal_ = concat("the replacement depends on ", label(*node), ", which reads what it replaces");
        return;
      }
      late_nodes_.push_back(node);
      collect_dependencies(*node, pending);
    }
  }

  /// A size computation goes to the outermost graph that has its inputs, so that all scopes can share it.
  GraphData& home_of(const NodeData& node) {
    if (!proposals_.notes(node).computes_sizes) return *graph_;
    GraphData* home = state_.model.main;
    for (const Operand& operand : node.inputs) {
      if (operand.value != nullptr && encloses(*home, *operand.value->graph)) home = operand.value->graph;
    }
    return *home;
  }

  void attach_new_nodes() {
    std::sort(late_nodes_.begin(), late_nodes_.end(), [](auto* a, auto* b) { return a->position < b->position; });
    for (NodeData* node : late_nodes_) {
      GraphData& graph = *node->graph;
      detach(*node);
      attach(graph, *node, &anchor_in(graph));
    }
    for (ValueData* value : constants_) {
      if (value->graph != nullptr) continue;
      admit_initializer(state_, *value);
      value->name.clear();
    }
    std::vector<NodeData*> branch_nodes;
    const NodeData* replaced = pairs_.front().old_value->producer;
    for (NodeData* node : new_nodes_) {
      GraphData& home = home_of(*node);
      fill_branches(proposals_, *node);
      attach(home, *node, &anchor_in(home));
      for_each_branch_node(proposals_, *node, [&](NodeData& inner, GraphData&) { branch_nodes.push_back(&inner); });
    }
    for (NodeData* node : branch_nodes) new_nodes_.push_back(node);
    for (NodeData* node : new_nodes_) {
      proposals_.notes(*node) = {.computes_sizes = proposals_.notes(*node).computes_sizes,
                                 .unproven = proposals_.notes(*node).unproven};
      if (node->has_subgraphs) proposals_.ifs.erase(node);
      import_domain_of(state_.model, *node);
      if (replaced != nullptr && !node->source) node->source = replaced->source;
      node->name.clear();
      for (ValueData* output : node->outputs) {
        if (output != nullptr) output->name.clear();
      }
    }
  }

  ValueData& add_copy(ValueData& input) {
    if (input.constant && input.constant->count() <= limits::symbolic_elements && graph_ == state_.model.main) {
      ValueData& stored = state_.model.new_value();
      stored.initializer = input.constant;
      state_.inference.infer_initializer(stored);
      add_initializer(*graph_, stored);
      return stored;
    }
    NodeData& node = state_.model.new_node(op::Identity);
    ValueData& output = state_.model.new_value();
    output.type = input.type;
    output.elements = input.elements;
    add_input(node, &input);
    add_output(node, &output);
    attach(*graph_, node);
    return output;
  }

  void redirect(Pair& pair) {
    ValueData& old_value = *pair.old_value;
    if (pair.naming == Naming::AddCopy) {
      pair.heir = &add_copy(*pair.new_value);
    } else if (pair.naming == Naming::RenameNew) {
      pair.heir = pair.new_value;
    }
    for (const Use& use : pair.uses) {
      set_input(*use.node, use.input, use.node == graph_->result ? pair.heir : pair.new_value);
    }
    if (old_value.uses.empty()) old_value.replaced_by = pair.new_value;
  }

  /// The heir takes the old value's name and annotations, and a new node those of the node that it replaces.
  void inherit(ValueData& heir, ValueData& old_value) {
    heir.name = old_value.name;
    heir.declared = old_value.declared;
    heir.extra = old_value.extra;
    if (old_value.graph != nullptr) old_value.name = state_.names.take(old_value.name);
    NodeData* gone = old_value.producer;
    NodeData* made = heir.producer;
    if (gone == nullptr || gone->graph != nullptr || made == nullptr || !made->name.empty()) return;
    made->name = std::exchange(gone->name, {});
    if (made->extra.empty()) made->extra = gone->extra;
  }

  void settle_names() {
    for (const Pair& pair : pairs_) {
      if (pair.heir != nullptr) inherit(*pair.heir, *pair.old_value);
    }
    for (const Pair& pair : pairs_) {
      const bool is_free = pair.heir == nullptr && pair.old_value->graph == nullptr;
      if (is_free && pair.new_value->name.empty()) inherit(*pair.new_value, *pair.old_value);
    }
    for (ValueData* value : constants_) {
      if (value->name.empty()) value->name = state_.names.take("const");
    }
    for (const NodeData* node : new_nodes_) {
      for (ValueData* output : node->outputs) {
        if (output != nullptr && output->name.empty()) output->name = state_.names.take(node->op_type());
      }
    }
  }

  ProgramState& state_;
  Proposals& proposals_;
  std::uint32_t attempt_;
  std::string refusal_;
  GraphData* graph_ = nullptr;        // that of the old values
  NodeData* first_reader_ = nullptr;  // in `graph_`, of any old value
  std::vector<Pair> pairs_;
  ShortList<NodeData*, 8> new_nodes_;
  std::vector<NodeData*> late_nodes_;
  ShortList<ValueData*, 8> constants_;
  ShortList<ValueData*, 8> leaves_;
};

}  // namespace dimguard::detail
