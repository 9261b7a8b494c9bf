#pragma once

#include <algorithm>
#include <utility>

#include "dimguard/ir/impl/copy.hpp"
#include "dimguard/rewrite/impl/inlined_names.hpp"
#include "dimguard/rewrite/impl/removal.hpp"
#include "dimguard/rewrite/rewriter.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard {
namespace detail {

/// Puts copies of a loop's body before the loop. Each is inferred before the next, so its condition tells whether there
/// is a next. Only trips that provably run are copied, so what they teach is true even if they are taken out again.
class Unroller {
 public:
  Unroller(ProgramState& state, Node loop)
      : state_(state), loop_(loop), body_(*data_of(loop.graph_attribute("body"))), first_state_(is_scan() ? 0 : 2) {
    const auto scanned = static_cast<std::size_t>(is_scan() ? loop.int_attribute("num_scan_inputs") : 0);
    for (std::size_t i = first_state_; i + scanned < loop.input_count(); ++i) states_.push_back(loop.input(i));
    stacks_.resize(body_.result->inputs.size() - states_.size() - (is_scan() ? 0 : 1));
  }

  /// Whether all trips are copied.
  bool copy_trips(std::size_t most_trips) {
    const Value counted = loop_.input(is_scan() ? states_.size() : 0);
    const std::optional<Dim> limit = is_scan() ? scanned_size(counted) : counted ? only_element(counted) : INT64_MAX;
    Value goes_on = is_scan() ? Value() : loop_.input(1);
    for (const ValueData* stored : body_.initializers) {
      if (stored->is_input || !stored->constant) return false;
      weights_.emplace_back(stored, store(*stored->constant));
    }
    for (std::int64_t trip = 0; limit; ++trip) {
      const Facts& facts = *data_of(loop_.graph())->facts;
      const std::optional<Dim> flag = goes_on ? only_element(goes_on) : Dim(1);
      if (facts.proven(*limit <= trip)) return true;
      // Without a condition among the inputs the spec ignores the body's, while ONNX Runtime obeys it.
      if (flag && facts.proven(*flag == 0)) return static_cast<bool>(loop_.input(1));
      if (!flag || !facts.proven(*flag != 0 && *limit > trip)) return false;
      if (std::cmp_greater_equal(trip, most_trips) || nodes_.size() > limits::expanded_nodes) return false;
      goes_on = copy_trip(trip);
    }
    return false;
  }

  /// What stands for the loop's outputs; empty if a stack has no items, and so no shape.
  Values results(Emitter& emitter) {
    Values found = states_;
    for (std::size_t i = 0; i < stacks_.size() && loop_.output_count() > found.size(); ++i) {
      if (stacks_[i].empty()) return {};
      const std::int64_t axis = entry("scan_output_axes", i);
      Values items;
      for (const Value item : stacks_[i]) items.push_back(emitter.unsqueeze(item, {axis}));
      if (entry("scan_output_directions", i) != 0) std::reverse(items.begin(), items.end());
      found.push_back(emitter.add(op::Concat, items, {{"axis", axis}}));
    }
    found.resize(loop_.output_count());
    return found;
  }

  /// Takes out the copies that nothing reads.
  void remove_unread() {
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      if ((*node)->graph != nullptr && is_unused(**node)) erase(**node);
    }
    remove_unused(state_, constants_);
  }

 private:
  bool is_scan() const { return loop_.op() == op::Scan; }

  std::int64_t entry(std::string_view attribute, std::size_t index) const {
    const Ints* list = loop_.ints_attribute(attribute);
    return list != nullptr && index < list->size() ? (*list)[index] : 0;
  }

  std::optional<Dim> scanned_size(Value first) const {
    return first.shape().ranked() ? std::optional(first.shape()[entry("scan_input_axes", 0)]) : std::nullopt;
  }

  static std::optional<Dim> only_element(Value value) {
    const Dims* elements = value.elements();
    return elements != nullptr && elements->size() == 1 ? std::optional(elements->front()) : std::nullopt;
  }

  ValueData* store(const Tensor& tensor) {
    ValueData& stored = state_.model.new_value(state_.names.take("const"));
    stored.initializer = std::make_shared<Tensor>(tensor);
    state_.inference.infer_initializer(stored);
    add_initializer(*state_.model.main, stored);
    return constants_.emplace_back(&stored);
  }

  void insert(NodeData& node) {
    attach(*data_of(loop_.graph()), node, data_of(loop_));
    nodes_.push_back(&node);
    state_.inference.infer_original(node);
  }

  /// The item of the Scan's input `index` that a trip reads.
  ValueData* item(std::size_t index, std::int64_t trip) {
    const std::size_t scanned = index - states_.size();
    const Ints place{entry("scan_input_directions", scanned) != 0 ? -1 - trip : trip};
    NodeData& gather = state_.model.new_node(op::Gather);
    add_input(gather, data_of(loop_.input(index)));
    add_input(gather, store(Tensor::from_integers(ElementType::Int64, {}, place)));
    add_output(gather, &state_.model.new_value(state_.names.take("item")));
    set_attributes(gather, {{"axis", entry("scan_input_axes", scanned)}});
    insert(gather);
    return gather.outputs[0];
  }

  /// Returns a Loop's condition after the trip.
  Value copy_trip(std::int64_t trip) {
    Copier copier(state_.model);
    for (const auto& [stored, copy] : weights_) copier.map(*stored, copy);
    for (std::size_t i = 0; i < body_.inputs.size(); ++i) {
      const ValueData& input = *body_.inputs[i];
      if (i < first_state_) {
        const Ints sizes(input.type.shape.has_rank(1) ? 1 : 0, 1);
        copier.map(input, store(Tensor::from_integers(input.type.element, sizes, Ints{i == 0 ? trip : 1})));
      } else {
        copier.map(input, i - first_state_ < states_.size() ? data_of(states_[i - first_state_]) : item(i, trip));
      }
    }
    for (const NodeData* original = body_.first; original != nullptr; original = original->next) {
      NodeData& copy = copier.copy_node(*original);
      for (ValueData* output : copy.outputs) {
        if (output != nullptr) output->declared = nullptr;  // a size of one name may differ from trip to trip
      }
      rename_inlined(state_.names, copy, concat("trip", trip, '/'));
      insert(copy);
    }
    std::size_t next = 0;
    const auto result = [&] { return Value(copier.mapped(body_.result->inputs[next++].value)); };
    const Value goes_on = is_scan() ? Value() : result();
    for (Value& carried : states_) carried = result();
    for (Values& stack : stacks_) stack.push_back(result());
    return goes_on;
  }

  ProgramState& state_;
  Node loop_;
  const GraphData& body_;
  std::size_t first_state_;  ///< among the inputs, of the loop and of its body alike
  Values states_;
  std::vector<Values> stacks_;
  std::vector<std::pair<const ValueData*, ValueData*>> weights_;
  std::vector<NodeData*> nodes_;
  std::vector<ValueData*> constants_;
};

}  // namespace detail

DIMGUARD_EMITTED bool BasicRewriter::unroll(Node loop, std::size_t most_trips) {
  expect_no_open_branch();
  // Gather and Unsqueeze count from the back since opset 11. Copies of a seeded draw would all give the first numbers.
  if (loop.op() != op::Loop && (loop.op() != op::Scan || opset() < 11)) return false;
  if (!loop.attached() || detail::holds_pinned(*detail::data_of(loop)) || !is_deterministic(loop)) return false;
  // A runtime wraps a state in an optional, or unwraps it, between the trips.
  const auto is_plain = [](Value value) { return value && !value.type().optional; };
  const Graph body = loop.graph_attribute("body");
  if (!std::ranges::all_of(body.inputs(), is_plain) || !std::ranges::all_of(body.outputs(), is_plain)) return false;
  const auto is_inferred = [](Value value) { return !value || value.element_type() != ElementType::Undefined; };
  if (!std::ranges::all_of(loop.outputs(), is_inferred)) return false;

  state().names.prepare(state().model);
  detail::Unroller unroller(state(), loop);
  bool is_done = false;
  try {
    const Values results = unroller.copy_trips(most_trips) ? unroller.results(*this) : Values();
    is_done = !results.empty() && attempt(loop.outputs(), results, "unrolled-loop", true) == Outcome::Changed;
  } catch (const Error&) {
    is_done = false;  // a trip that can't run, or whose items can't be stacked
  }
  unroller.remove_unread();
  return is_done;
}

}  // namespace dimguard
