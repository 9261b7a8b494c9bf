// Finds the operands on which a replacement can be checked alone, and which of them may be given other contents.
#pragma once

#include <map>
#include <tuple>

#include "dimguard/symbolic/formula.hpp"
#include "dimguard/verify/impl/contents.hpp"

namespace dimguard::detail::checking {

struct CutOperand {
  ValueData* value;
  /// Whether the replacement must be right for any contents. Others keep their true ones: sizes, indices, and values
  /// of which a pass may know more than their shape, as that a Relu's result is not negative.
  bool is_free;
};

/// Whether a value may hold any numbers, as far as a pass can tell from the nodes just before it.
inline bool is_unconstrained(const ValueData& value, int depth = 0) {
  if (stored_tensor(value) != nullptr || value.elements) return false;
  const NodeData* node = value.producer;
  if (node == nullptr || node->op == op::Other || node->has_subgraphs || depth == 6) return true;
  const auto operand_is = [&](const Operand& operand) {
    return operand.value != nullptr && is_unconstrained(*operand.value, depth + 1);
  };
  if (has_trait(node->op, Trait::Product | Trait::Normalization)) return true;
  switch (node->op) {
    case op::Gather:
      return stored_tensor(*node->inputs[0].value) != nullptr && !node->inputs[1].value->elements;
    case op::Add:
    case op::Sub:
    case op::Mul:
    case op::Div:
      return node->inputs[0].value != node->inputs[1].value &&
             std::any_of(node->inputs.begin(), node->inputs.end(), operand_is);
    case op::Identity:
    case op::Reshape:
    case op::Transpose:
      return depth > 0 && operand_is(node->inputs[0]);
    default:
      return false;
  }
}

/// Walks back from the old and the new values, latest node first, to the values that both are computed from.
class Cutter {
 public:
  Cutter(const ValueList& old_values, const ValueList& new_values) {
    const auto is_attached = [](const ValueData& value) { return value.graph != nullptr; };
    for (ValueData* value : old_values) reach(*value, old_side, 0, true);
    for (ValueData* value : new_values) reach(*value, new_side, 0, true);
    for (NodeData* node : nodes_behind(new_values, is_attached)) expand(*node, new_side, 0);
    while (!pending_.empty()) {
      const auto latest = std::prev(pending_.end());
      NodeData& node = *latest->second;
      pending_.erase(latest);
      settle(node);
    }
    for (ValueData* input : inputs_) add_operand(*input);
    for (CutOperand& operand : operands_) operand.is_free &= !needs_true_contents_;
  }

  const std::vector<CutOperand>& operands() const { return operands_; }
  /// A random operator among the old or new nodes, if there is one.
  const NodeData* random_node() const { return random_node_; }

 private:
  static constexpr unsigned old_side = 1;
  static constexpr unsigned new_side = 2;
  static constexpr unsigned both_sides = 3;

  struct Reach {
    unsigned sides = 0;  // none if only its shape is read
    int depth = 0;       // nodes behind the first value that both sides read
    bool is_root = false;
  };

  static bool is_size_value(const ValueData& value) { return static_cast<bool>(value.elements); }

  void reach(ValueData& value, unsigned sides, int depth, bool is_root = false) {
    if (stored_tensor(value) != nullptr || value.graph == nullptr) return;
    const auto [entry, is_new] = reached_.try_emplace(&value);
    Reach& reach = entry->second;
    if (!is_size_value(value)) count_open(sides & ~reach.sides, 1);
    reach = {reach.sides | sides, std::max(reach.depth, depth), reach.is_root || is_root};
    if (!is_new) return;
    if (value.producer == nullptr) return inputs_.push_back(&value);
    std::size_t nesting = 0;
    for (const GraphData* graph = value.graph; graph != nullptr; graph = parent_of(*graph)) ++nesting;
    pending_.emplace(std::tuple(nesting, value.producer->position), value.producer);
  }

  void count_open(unsigned sides, int change) {
    if ((sides & old_side) != 0) open_old_ += change;
    if ((sides & new_side) != 0) open_new_ += change;
  }

  void expand(NodeData& node, unsigned sides, int depth) {
    if (random_node_ == nullptr && draws_at_random(node)) random_node_ = &node;
    const bool reads_only_shape = node.op == op::Shape || node.op == op::Size;
    for (ValueData* operand : dependencies_of(node)) reach(*operand, reads_only_shape ? 0 : sides, depth);
  }

  bool wants_expanding(NodeData& node, const ValueData& value, const Reach& reach) {
    if (reach.is_root && reach.sides != both_sides) return true;
    if (reach.sides == 0 || is_size_value(value) || draws_at_random(node)) return false;
    if (reach.sides != both_sides) {
      if ((reach.sides == old_side ? open_new_ : open_old_) == 0) return false;
      // Past the budget, it may be computed from an operand that would otherwise be free.
      needs_true_contents_ |= ++expanded_ > 256 || !has_kernel(Node(&node));
      return !needs_true_contents_;
    }
    if (reach.depth >= 4 || !is_floating(value.type.element) || node.op == op::Other || node.has_subgraphs)
      return false;
    const auto is_read = [&](const Operand& operand) {
      const auto found = reached_.find(operand.value);
      return found != reached_.end() && found->second.sides != 0;
    };
    return !is_unconstrained(value) || std::any_of(node.inputs.begin(), node.inputs.end(), is_read);
  }

  void settle(NodeData& node) {
    ValueList outputs = outputs_of(node);
    std::erase_if(outputs, [&](const ValueData* output) { return !reached_.contains(output); });
    Reach all;
    bool expands = false;
    for (const ValueData* output : outputs) {
      const Reach reach = reached_[output];
      all = {all.sides | reach.sides, std::max(all.depth, reach.depth)};
      expands |= wants_expanding(node, *output, reach);
    }
    for (ValueData* output : outputs) {
      if (!is_size_value(*output)) count_open(reached_[output].sides, -1);
      if (!expands) add_operand(*output);
    }
    if (expands) expand(node, all.sides, all.sides == both_sides ? all.depth + 1 : 0);
  }

  void add_operand(ValueData& value) {
    const unsigned sides = reached_[&value].sides;
    const bool may_vary = is_floating(value.type.element) || (value.is_input && value.graph->owner == nullptr);
    const bool is_free = sides == both_sides && may_vary && value.type.is_tensor() && is_unconstrained(value);
    operands_.push_back({&value, is_free});
    // A size that depends on data would not fit other data.
    const Shape& shape = value.type.shape;
    if (value.is_input) return;
    if (value.elements) {
      needs_true_contents_ |= !std::all_of(value.elements->values.begin(), value.elements->values.end(), is_exact);
    } else if (sides == 0) {
      needs_true_contents_ |= !shape.ranked() || !std::all_of(shape.begin(), shape.end(), is_exact);
    }
  }

  std::unordered_map<const ValueData*, Reach> reached_;
  std::map<std::tuple<std::size_t, std::uint64_t>, NodeData*> pending_;  // by nesting and position
  ValueList inputs_;
  int open_old_ = 0;  // values of each side that are not settled, and that the other side may still come to
  int open_new_ = 0;
  std::size_t expanded_ = 0;
  bool needs_true_contents_ = false;
  const NodeData* random_node_ = nullptr;
  std::vector<CutOperand> operands_;
};

}  // namespace dimguard::detail::checking
