#pragma once

#include <algorithm>

#include "dimguard/eval/impl/kernel_frame.hpp"
#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

DIMGUARD_INLINE Data run_body(Context& c, const char* attribute, Data arguments) {
  return frame_of(c).run_subgraph(*data_of(c.node().graph_attribute(attribute)), std::move(arguments));
}

DIMGUARD_INLINE ElementType expected_element(Value output) {
  const DeclaredTypePtr& declared = data_of(output)->declared;
  const ElementType element =
      output.element_type() != ElementType::Undefined || !declared ? output.element_type() : declared->element;
  if (element == ElementType::Undefined) unsupported({"a body that never runs, and whose output has no known type"});
  return element;
}

DIMGUARD_INLINE Tensor reserve_items(Context& c, Index count) { return c.allocate(ElementType::UInt8, {count, 256}); }

inline bool truth_of(const Tensor& condition) {
  require(condition.count() == 1, "the condition must have one element");
  return *elements<const bool>(condition);
}

inline void run_if(Context& c) {
  Data results = run_body(c, truth_of(c.input(0)) ? "then_branch" : "else_branch", {});
  require(results.size() == c.node().output_count(), "the branch has another number of outputs than the node");
  for (std::size_t i = 0; i < results.size(); ++i) c.set_output(i, std::move(results[i]));
}

/// The stack of no iterations' outputs. ONNX leaves its other sizes open; like ONNX Runtime, we take those that are
/// inferred or declared to be numbers, and 0 for the rest.
inline Tensor empty_stack(Context& c, Value output, Index axis) {
  const ElementType element = expected_element(output);
  const DeclaredTypePtr& declared = data_of(output)->declared;
  Ints sizes;
  if (declared && declared->shape) {
    for (const DeclaredDim& size : *declared->shape) sizes.push_back(std::max<Index>(size.value.value_or(0), 0));
  }
  if (const Shape& inferred = output.shape(); inferred.ranked()) {
    if (sizes.size() != inferred.rank()) sizes.assign(inferred.rank(), 0);
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (constant(inferred[i])) sizes[i] = constant(inferred[i]).value();
    }
  }
  const std::size_t place = axis_of(axis, sizes.size() + 1);
  return c.allocate(element, joined(joined(sublist(sizes, 0, place), {0}), sublist(sizes, place)));
}

/// What the iterations of a body leave: its last state, and their other outputs.
class Iterations {
 public:
  /// The body's outputs are `skipped` ones, then the state, then those to stack.
  Iterations(Context& c, Data first_state, std::size_t skipped)
      : state(std::move(first_state)), c_(c), outputs_(c.node().graph_attribute("body").outputs()), skipped_(skipped) {
    require(outputs_.size() >= skipped + state.size() && outputs_.size() - skipped >= c.node().output_count(),
            "the body has too few outputs");
    items.resize(outputs_.size() - skipped - state.size());
  }

  /// Gives the body's first output.
  Datum step(Data arguments) {
    Data results = run_body(c_, "body", std::move(arguments));
    for (std::size_t i = 0; i < state.size(); ++i) state[i] = results[skipped_ + i];
    for (std::size_t i = 0; i < items.size(); ++i) items[i].push_back(results[skipped_ + state.size() + i].tensor());
    if (!items.empty() && items[0].size() % 1024 == 0) reserved_.push_back(reserve_items(c_, 1024 * std::ssize(items)));
    return results.empty() ? Datum() : results[0];
  }

  Tensor stacked(std::size_t index, Index axis) const {
    return items[index].empty() ? empty_stack(c_, outputs_[skipped_ + state.size() + index], axis)
                                : stack(c_, items[index], axis);
  }

  Data state;
  std::vector<std::vector<Tensor>> items;

 private:
  Context& c_;
  Values outputs_;
  std::size_t skipped_;
  std::vector<Tensor> reserved_;
};

inline Data inputs_between(Context& c, std::size_t first, std::size_t last) {
  Data data;
  for (std::size_t i = first; i < last; ++i) data.push_back(c.datum(i));
  return data;
}

inline void run_loop(Context& c) {
  const Index trips = scalar_integer(c, 0, INT64_MAX);
  Tensor condition = c.has_input(1) ? c.input(1) : Tensor::scalar(true);
  Iterations loop(c, inputs_between(c, 2, c.node().input_count()), 1);
  for (Index i = 0; i < trips; ++i) {
    if (!truth_of(condition)) {
      // With a trip count alone, ONNX ignores the body's condition, and runtimes obey it.
      if (!c.has_input(1)) unsupported({"a loop without a condition whose body asks to stop"});
      break;
    }
    Data arguments{Tensor::scalar(i), condition};
    for (const Datum& datum : loop.state) arguments.push_back(datum);
    condition = loop.step(std::move(arguments)).tensor();
  }
  for (std::size_t i = 0; i < loop.state.size(); ++i) c.set_output(i, loop.state[i]);
  for (std::size_t i = 0; i < loop.items.size(); ++i) c.set_output(loop.state.size() + i, loop.stacked(i, 0));
}

inline Ints scan_list(Context& c, const char* attribute, std::size_t length) {
  Ints list = ints_of(c, attribute, Ints(length));
  if (list.size() != length) fail({"attribute '", attribute, "' must have ", length, " entries"});
  return list;
}

/// Scans once, as from opset 9 on. The last `scanned` of `inputs` are sliced; the others are the state.
inline Data scan(Context& c, const Data& inputs, std::size_t scanned) {
  const std::size_t carried = inputs.size() - scanned;
  Iterations loop(c, Data(inputs.data(), inputs.data() + carried), 0);
  const Ints axes = scan_list(c, "scan_input_axes", scanned);
  const Ints backwards = scan_list(c, c.node().opset() < 9 ? "directions" : "scan_input_directions", scanned);
  const Index length = size_of(inputs[carried].tensor(), axes[0]);
  for (std::size_t i = 0; i < scanned; ++i) {
    require(size_of(inputs[carried + i].tensor(), axes[i]) == length, "the scanned inputs differ in length");
  }
  for (Index t = 0; t < length; ++t) {
    Data arguments = loop.state;
    for (std::size_t i = 0; i < scanned; ++i) {
      const Tensor& x = inputs[carried + i].tensor();
      const std::size_t axis = axis_of(axes[i], x.rank());
      arguments.emplace_back(without_axis(slice_axis(c, x, axis, backwards[i] != 0 ? length - 1 - t : t, 1), axis));
    }
    loop.step(std::move(arguments));
  }
  const Ints output_axes = scan_list(c, "scan_output_axes", loop.items.size());
  const Ints prepends = scan_list(c, "scan_output_directions", loop.items.size());
  Data results = loop.state;
  for (std::size_t i = 0; i < loop.items.size(); ++i) {
    if (prepends[i] != 0) std::reverse(loop.items[i].begin(), loop.items[i].end());
    results.emplace_back(loop.stacked(i, output_axes[i]));
  }
  return results;
}

/// Opset 8 scans each index of a batch axis on its own, up to a length of its own, and pads with zeros.
inline Data scan_batches(Context& c, const Data& inputs, std::size_t scanned) {
  const Index batches = size_of(inputs.back().tensor(), 0);
  const Index longest = size_of(inputs.back().tensor(), 1);
  if (batches == 0) unsupported({"an empty batch at opset 8"});
  const Tensor reserved = reserve_items(c, batches);
  const Indices lengths(c, c.has_input(0) ? c.input(0) : expand(c, Tensor::scalar(longest), {batches}));
  require_sizes(lengths.tensor, {batches}, "the lengths");
  const std::size_t carried = inputs.size() - scanned;
  std::vector<std::vector<Tensor>> parts;
  for (Index b = 0; b < batches; ++b) {
    Data own;
    for (const Datum& input : inputs) {
      require(size_of(input.tensor(), 0) == batches, "the inputs differ in their batch size");
      const Tensor x = without_axis(slice_axis(c, input.tensor(), 0, b, 1), 0);
      own.emplace_back(own.size() < carried ? x : slice_axis(c, x, axis_of(0, x.rank()), 0, lengths[b]));
    }
    const Data results = scan(c, own, scanned);
    parts.resize(results.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Tensor& y = results[i].tensor();
      parts[i].push_back(
          i < carried
              ? y
              : concatenate(c, y, c.allocate(y.type(), joined({longest - lengths[b]}, sublist(y.sizes(), 1))), 0));
    }
  }
  Data stacked;
  for (const std::vector<Tensor>& part : parts) stacked.emplace_back(stack(c, part, 0));
  return stacked;
}

inline void run_scan(Context& c) {
  const bool batched = c.node().opset() < 9;
  const Data inputs = inputs_between(c, batched ? 1 : 0, c.node().input_count());
  const Index scanned = int_of(c, "num_scan_inputs");
  require(scanned > 0 && scanned <= std::ssize(inputs), "num_scan_inputs is out of range");
  Data results = (batched ? scan_batches : scan)(c, inputs, static_cast<std::size_t>(scanned));
  for (std::size_t i = 0; i < results.size(); ++i) c.set_output(i, std::move(results[i]));
}

DIMGUARD_INLINE void add_control_flow_kernels(Kernels& table) {
  add_all(table, {{op::If, run_if}, {op::Loop, run_loop}, {op::Scan, run_scan}});
}

}  // namespace dimguard::detail::kernels
