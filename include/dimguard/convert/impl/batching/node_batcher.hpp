// Gives one node without subgraphs a batch: in a lane where that costs nothing, else on stacked samples, else in any
// lane. Above a frozen size of 1, only the lane in which the samples lie proves that they don't mix.
#pragma once

#include "dimguard/convert/impl/batching/own_indices.hpp"
#include "dimguard/convert/impl/batching/stacking.hpp"

namespace dimguard::detail::batching {

class NodeBatcher {
 public:
  NodeBatcher(BatchedValues& values, Node node)
      : values_(values), node_(node), inputs_(values.inputs_of(node)), lanes_(lanes_of(node)) {
    for (std::size_t input = 0; input < inputs_.size(); ++input) {
      if (!inputs_[input].is_shared()) varying_.push_back(input);
    }
    const auto is_sure = [&](std::size_t input) { return !values.is_guessed(node.input(input)); };
    if (const auto sure = std::ranges::find_if(varying_, is_sure); sure != varying_.end())
      std::iter_swap(varying_.begin(), sure);
  }

  /// False if there is no way.
  bool run() { return values_.frozen > 1 ? keep_lane() || read_own_samples() : free_lane() || stack() || any_lane(); }

  /// Why there is no way.
  std::string obstacle() const {
    for (const Value input : node_.inputs()) {
      if (input && input.type().is_tensor() && !input.shape().ranked())
        return concat("the rank of ", quote(input.name()), " is not known");
    }
    if (values_.frozen > 1 && (node_.op() != op::Other || !lanes_.empty() || along_of(node_))) return values_.mixing();
    for (const std::size_t input : varying_) {
      if (!lanes_.empty() && std::ranges::none_of(lanes_, [&](const Lane& lane) { return lane.find(input); })) {
        return concat("its input ", quote(node_.input(input).name()),
                      " differs between samples, and the operator takes one for the whole batch");
      }
    }
    if (node_.op() == op::BatchNormalization) return "in training mode, it takes its statistics from the whole batch";
    return "there is no rule by which this operator keeps the samples of a batch apart";
  }

 private:
  /// The original's size of the lane.
  Dim size_of(const Lane& lane) const {
    std::size_t output = 0;
    while (!node_.output(output)) ++output;
    return node_.output(output).shape()[lane.output_axis(output)];
  }
  Dim size_of(const Lane::Operand& operand) const { return node_.input(operand.input).shape()[operand.axis]; }
  bool fills(const Lane::Operand& operand, const Lane& lane) const {
    return values_.equal(size_of(operand), size_of(lane));
  }

  bool can_take(const Lane& lane) const {
    const bool may_stretch = node_.op() != op::Expand && !along_of(node_);
    const auto fits = [&](const Lane::Operand& operand) {
      return fills(operand, lane) || (may_stretch && size_of(operand).is(1));
    };
    return std::ranges::all_of(varying_, [&](std::size_t input) { return lane.find(input); }) &&
           std::ranges::all_of(lane.operands, fits);
  }

  bool lies_in(std::size_t input, const Lane& lane) const {
    const Lane::Operand* operand = lane.find(input);
    return operand != nullptr && inputs_[input].layout.is_joined_along(operand->axis) && fills(*operand, lane);
  }

  bool keep_lane() {
    const Dim outer = inputs_[varying_.at(0)].layout.outer;
    for (const Lane& lane : lanes_) {
      const auto agrees = [&](std::size_t input) {
        return lies_in(input, lane) && values_.equal(inputs_[input].layout.outer, outer);
      };
      if (std::ranges::all_of(varying_, agrees) && can_take(lane)) return ride(lane, outer);
    }
    return false;
  }

  /// A lane in which an input lies, and for which no weight has to be repeated.
  bool free_lane() {
    for (const std::size_t input : varying_) {
      for (const Lane& lane : lanes_) {
        if (!lies_in(input, lane) || !can_take(lane)) continue;
        const auto is_ready = [&](const Lane::Operand& operand) {
          return inputs_[operand.input].is_shared() ? operand.broadcasts && size_of(operand).is(1)
                                                    : fills(operand, lane);
        };
        if (size_of(lane).is(1) || std::ranges::all_of(lane.operands, is_ready))
          return ride(lane, inputs_[input].layout.outer);
      }
    }
    return false;
  }

  /// The first lane that a Reshape reaches, or else the first.
  bool any_lane() {
    Lanes possible = lanes_;
    std::erase_if(possible, [&](const Lane& lane) { return !can_take(lane); });
    if (possible.empty()) return false;
    for (const Lane& lane : possible) {
      if (varying_.empty() || !fills(*lane.find(varying_[0]), lane)) continue;
      const Batched& first = inputs_[varying_[0]];
      const Dim depth = Arranger::depth(first.sample, first.layout);
      if (const std::optional<Layout> layout =
              values_.joined_at_depth(first.sample, lane.find(varying_[0])->axis, depth))
        return ride(lane, layout->outer);
    }
    return ride(possible[0], 1);
  }

  Value operand_in_lane(const Lane::Operand& operand, Dim size, Dim outer) {
    const Layout layout = Layout::joined(operand.axis, outer);
    Batched given = inputs_[operand.input];
    if (given.is_shared() && !size_of(operand).is(1)) given = values_.per_sample(given, layout);
    if (given.is_shared() && operand.broadcasts && given.sample[operand.axis].is(1)) return given.value;
    if (given.sample[operand.axis].is(1) && !values_.equal(size, 1)) {
      given.value = given.is_shared() ? values_.repeated(given.value, operand.axis, size)
                                      : values_.repeated(values_.stacked(given), operand.axis + 1, size);
      if (!given.is_shared()) given.layout = Layout::stacked();
      given.sample[operand.axis] = size;
    }
    return values_.arranged(given, layout);
  }

  bool ride(const Lane& lane, Dim outer) {
    const Dim size = values_.out().simplify(floor_div(size_of(lane), values_.frozen));
    Draft draft;
    for (const Batched& input : inputs_) draft.inputs.push_back(input.value);
    for (const Lane::Operand& operand : lane.operands)
      draft.inputs[operand.input] = operand_in_lane(operand, size, outer);
    fit_lists(values_.out(), node_, lane.operands.at(0).axis, size * values_.batch, draft);
    const Node made = values_.out().add_like(node_, draft.inputs, draft.changed);
    const auto is_stacked = [&](std::size_t input) { return inputs_[input].layout.kind == Layout::Stacked; };
    const bool stays_stacked = std::ranges::all_of(varying_, is_stacked) && !size.is(1);
    for (std::size_t i = 0; i < node_.output_count(); ++i) {
      const Value output = node_.output(i);
      if (!output) continue;
      values_.bind(output, made.output(i), Layout::joined(lane.output_axis(i), outer));
      if (stays_stacked) values_.bind(output, values_.stacked(values_.of(output)), Layout::stacked());
    }
    return true;
  }

  /// The axis of an output to which the inputs' batch axis leads, or else a first axis of size 1.
  Layout home_of(std::size_t output) const {
    if (!node_.output(output).type().is_tensor()) return Layout::stacked();
    const Shape& shape = node_.output(output).shape();
    for (const std::size_t input : varying_) {
      const Batched& given = inputs_[input];
      if (given.layout.kind != Layout::Joined) continue;
      for (const Lane& lane : lanes_) {
        const Lane::Operand* operand = lane.find(input);
        if (operand != nullptr && operand->axis == given.layout.axis) return Layout::joined(lane.output_axis(output));
      }
      if (given.sample.size() == shape.rank()) return Layout::joined(given.layout.axis);
    }
    return shape.rank() > 0 && shape[0].is(1) ? Layout::joined(0) : Layout::stacked();
  }

  void bind_stacked(std::size_t output, Value stacked, const Layout& home) {
    const Value original = node_.output(output);
    values_.bind(original, {stacked, Layout::stacked(), values_.sample_shape(original, home)});
    values_.bind(original, values_.arranged(values_.of(original), home), home);
  }

  bool stack() {
    const Values results = Stacker(values_, node_, inputs_).run();
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (node_.output(i)) bind_stacked(i, results[i], home_of(i));
    }
    return !results.empty();
  }

  /// Shared indices along the batch's own axis. A ScatterND may write into a shared tensor, along any axis.
  bool read_own_samples() {
    const bool by_rows = node_.op() == op::GatherND || node_.op() == op::ScatterND;
    if ((!by_rows && node_.op() != op::Gather) || node_.int_attribute("batch_dims", 0) != 0) return false;
    if (!inputs_[1].is_shared() || !inputs_[0].layout.outer.is(1)) return false;
    const std::size_t first = by_rows ? 0 : axis_attribute(node_, 0);
    const MaybeConstant count = constant(by_rows ? node_.input(1).shape()[-1] : Dim(1));
    for (std::size_t axis = first; count && as_number(axis - first) < count.value(); ++axis) {
      if (!inputs_[0].is_shared() && inputs_[0].layout.axis != axis) continue;
      const std::optional<Dim> size = values_.quotient(node_.input(0).shape()[axis], values_.frozen);
      if (!size) continue;
      const std::optional<std::size_t> column = by_rows ? std::optional(axis) : std::nullopt;
      if (const std::optional<OwnIndices> own = OwnIndexFinder(values_, *size).find(node_.input(1), column))
        return index_with(*own, Layout::joined(axis), Layout::joined(first + own->axis));
    }
    return false;
  }

  bool index_with(const OwnIndices& own, const Layout& data, const Layout& picked) {
    const bool writes = node_.op() == op::ScatterND;
    const auto conform = [&](std::size_t input, const Layout& layout) {
      inputs_[input] = {values_.conformed(node_.input(input), layout), layout,
                        values_.sample_shape(node_.input(input), layout)};
    };
    conform(0, data);
    inputs_[1] = own.indices;
    if (writes) conform(2, picked);
    bind_stacked(0, Stacker(values_, node_, inputs_).run().at(0), writes ? data : picked);
    return true;
  }

  BatchedValues& values_;
  Node node_;
  std::vector<Batched> inputs_;
  Lanes lanes_;
  Indices varying_;  // the inputs that are not shared; the first has the most say in the result's layout
};

}  // namespace dimguard::detail::batching
