// If, Loop and Scan where all samples take the same way. The node stays, and its subgraphs get the batch.
#pragma once

#include <functional>

#include "dimguard/convert/impl/batching/values.hpp"

namespace dimguard::detail::batching {

class ControlFlowBatcher {
 public:
  /// `walk` gives the nodes of the current graph a batch.
  ControlFlowBatcher(BatchedValues& values, Node node, std::function<void()> walk)
      : values_(values), node_(node), data_(*data_of(node)), walk_(std::move(walk)) {}

  void run() { node_.op() == op::If ? branch() : iterate(); }

 private:
  void within(Graph graph, const std::function<void()>& work) {
    if (!data_of(graph)->facts) throw Obstacle("nothing is known about the shapes in its subgraph");
    GraphData& outer = values_.graph();
    values_.enter(*data_of(graph));
    work();
    values_.enter(outer);
  }

  /// A layout that stays valid when the sizes change from one iteration or branch to another.
  Layout lasting_layout(Value original) const {
    if (const Layout own = values_.of(original).layout; own.kind != Layout::Shared)
      return values_.frozen > 1 ? own : Layout{own.kind, own.axis};
    for (std::size_t axis = 0; original.shape().ranked() && axis < rank_of(original); ++axis) {
      if (original.shape()[axis].is(values_.frozen)) return Layout::joined(axis);
    }
    if (values_.frozen > 1) throw Obstacle(concat("no axis of ", quote(original.name()), " holds the samples"));
    return Layout::stacked();
  }

  /// Within `graph`, whose outputs must be its own values.
  void set_result(Graph graph, std::size_t index, const Layout& layout) {
    const Value original = graph.outputs()[index];
    Value result = values_.conformed(original, layout);
    if (data_of(result)->graph != data_of(graph) || result.is_output())
      result = values_.out().add(op::Identity, {result});
    BatchedValues::declare_open(*data_of(result), *data_of(original));
    set_input(*data_of(graph)->result, index, data_of(result));
  }

  void set_output(std::size_t index, const Layout& layout) {
    if (!node_.output(index)) return;
    ValueData& output = values_.stand_in(node_.output(index), layout);
    output.producer = &data_;
    output.index = static_cast<std::uint32_t>(index);
    data_.outputs[index] = &output;
  }

  void branch() {
    const std::vector<Graph> branches = node_.subgraphs();
    for (const Graph branch : branches) within(branch, walk_);
    for (std::size_t i = 0; i < node_.output_count(); ++i) {
      const auto varies = [&](Graph branch) { return !values_.of(branch.outputs()[i]).is_shared(); };
      const auto leading = std::ranges::find_if(branches, varies);
      if (leading == branches.end()) continue;
      const Layout layout = lasting_layout(leading->outputs()[i]);
      for (const Graph branch : branches) within(branch, [&] { set_result(branch, i, layout); });
      set_output(i, layout);
    }
  }

  Ints scan_axes(std::string_view attribute, std::size_t count) const {
    const Ints* given = node_.ints_attribute(attribute);
    return given != nullptr ? *given : Ints(count, 0);
  }

  void set_scan_axes(const char* attribute, const Ints& axes) {
    if (node_.op() != op::Scan || axes == scan_axes(attribute, axes.size())) return;
    std::erase_if(data_.attributes, [&](const Attribute& old) { return old.name == attribute; });
    data_.attributes.emplace_back(attribute, axes);
  }

  /// Gives the layout of the input's slices.
  Layout scan_input(std::size_t input, std::int64_t& axis) {
    const Batched given = values_.of(node_.input(input));
    const std::size_t scanned = from_front(axis, given.sample.size());
    if (given.layout.kind == Layout::Joined && given.layout.axis != scanned) {
      set_input(data_, input, data_of(given.value));
      return Layout::joined(given.layout.axis - (given.layout.axis > scanned ? 1 : 0), given.layout.outer);
    }
    if (values_.frozen > 1) throw Obstacle(values_.mixing());
    set_input(data_, input, data_of(values_.stacked(given)));
    axis = as_number(scanned) + 1;
    return Layout::stacked();
  }

  /// An output that collects results of the layout `each` along `axis`.
  void scan_output(std::size_t output, Layout each, std::int64_t& axis) {
    const Value original = node_.output(output);
    if (!original) return;
    const std::size_t collected = from_front(axis, rank_of(original));
    if (each.kind == Layout::Joined && each.axis >= collected) ++each.axis;
    if (each.kind == Layout::Stacked) axis = as_number(collected) + 1;
    set_output(output, each);
    const Dims sample = values_.of(original).sample;
    const bool is_behind = each.kind == Layout::Stacked && node_.op() == op::Loop;  // its iterations come first
    const Layout given = is_behind ? Layout{Layout::Stacked, 1} : each;
    Value result = node_.output(output);
    if (is_behind) data_of(result)->type.shape = inserted(sample, 1, values_.batch);
    if (!values_.out().proven(sample[collected] != 0)) result = with_stated_sizes(result, sample, given);
    values_.bind(original, is_behind ? values_.moved(result, sample, 1, 0) : result, each);
  }

  /// Without an iteration, a runtime gives 0 for each size that is no number, and so for the batch.
  Value with_stated_sizes(Value collected, const Dims& sample, const Layout& layout) const {
    Dims target = sample;
    for (Dim& size : target) size = constant(size) ? size : Dim(0);  // which a Reshape copies
    target = layout.kind == Layout::Stacked ? inserted(target, layout.axis, values_.batch)
                                            : values_.full_shape(target, layout);
    const Value result = values_.out().add(op::Reshape, {collected, values_.out().shape_value(target)});
    data_of(result)->type.shape = collected.shape();
    return result;
  }

  void iterate() {
    const Graph body = node_.graph_attribute("body");
    const Values inputs = body.inputs();
    const std::size_t first_input = node_.op() == op::Loop ? 2 : 0;
    const std::size_t first_result = first_input / 2;
    const std::size_t carried = carried_count(node_);
    const auto varies = [&](Value value) { return values_.dependence.varies(value); };
    if (first_input > 0 && (varies(node_.input(0)) || varies(node_.input(1)) || varies(body.outputs()[0])))
      throw Obstacle("each sample's data decides how often it runs");

    std::vector<Layout> layouts(inputs.size());
    Ints input_axes = scan_axes("scan_input_axes", inputs.size() - first_input - carried);
    for (std::size_t i = first_input; i < inputs.size(); ++i) {
      if (!varies(inputs[i])) continue;
      if (i < first_input + carried) {
        layouts[i] = lasting_layout(varies(node_.input(i)) ? node_.input(i) : inputs[i]);
        set_input(data_, i, data_of(values_.conformed(node_.input(i), layouts[i])));
      } else {
        layouts[i] = scan_input(i, input_axes.at(i - carried));
      }
      data_of(body)->inputs[i] = &values_.stand_in(inputs[i], layouts[i]);
    }
    set_scan_axes("scan_input_axes", input_axes);
    within(body, walk_);

    const Values results = body.outputs();
    Ints output_axes = scan_axes("scan_output_axes", results.size() - first_result - carried);
    for (std::size_t i = 0; first_result + i < results.size(); ++i) {
      if (!varies(i < carried ? inputs[first_input + i] : results[first_result + i])) continue;
      const Layout layout = i < carried ? layouts[first_input + i] : lasting_layout(results[first_result + i]);
      within(body, [&] { set_result(body, first_result + i, layout); });
      i < carried ? set_output(i, layout) : scan_output(i, layout, output_axes.at(i - carried));
    }
    set_scan_axes("scan_output_axes", output_axes);
  }

  BatchedValues& values_;
  Node node_;
  NodeData& data_;
  std::function<void()> walk_;
};

}  // namespace dimguard::detail::batching
