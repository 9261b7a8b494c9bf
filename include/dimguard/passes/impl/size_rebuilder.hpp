// Computes the sizes that a graph needs anew from their formulas, where that takes fewer nodes than it has.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <numeric>
#include <tuple>

#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes::detail {

/// Whether all that the node gives is known as formulas.
inline bool only_computes_sizes(Node node) {
  return node.output_count() == 1 && node.output() && node.output().elements() != nullptr && !names_an_output(node);
}

class SizeRebuilder {
 public:
  SizeRebuilder(BasicRewriter& rw, Graph graph) : rw_(rw), graph_(graph) {}

  void run() {
    const std::vector<Node> nodes = graph_.nodes();
    for (std::size_t position = 0; position < nodes.size(); ++position) {
      const Node node = nodes[position];
      if (node.op() == op::Shape || node.op() == op::Reshape || node.op() == op::Flatten)
        offer(node.input(0), position);
      if (is_needed_size(node)) plan(node.output(), position);
    }
    // Shared arithmetic goes only if all its readers change. But sizes can be replaced together only if the tensors
    // whose shapes they take stand before all their readers.
    for (auto first = plans_.begin(); first != plans_.end();) {
      const auto end =
          std::find_if(first + 1, plans_.end(), [&](const Plan& plan) { return plan.ready > first->position; });
      if (!carry_out({first, end}) && end - first > 1) {
        for (auto single = first; single != end; ++single) carry_out({single, 1});
      }
      first = end;
    }
  }

 private:
  /// An axis of a computed tensor.
  struct Source {
    Value tensor;
    std::size_t axis;
    std::size_t position;
  };
  struct Plan {
    Value old_value;
    Value new_value;
    std::size_t position;
    std::size_t ready;  ///< from where the new value can be computed
  };

  /// An int64 scalar or list that something else than shape arithmetic reads.
  static bool is_needed_size(Node node) {
    if (!only_computes_sizes(node) || node.op() == op::Constant) return false;
    const Value value = node.output();
    if (value.element_type() != ElementType::Int64 || value.shape().rank() > 1) return false;
    const std::vector<Node> readers = value.users();
    return value.is_output() || !std::all_of(readers.begin(), readers.end(), only_computes_sizes);
  }

  /// The number of nodes of shape arithmetic behind a value, as far as it matters.
  static std::size_t arithmetic_behind(Value value) {
    constexpr std::size_t enough = 64;
    std::vector<Node> nodes;
    const auto visit = [&](Value operand) {
      const Node node = operand && operand.tensor() == nullptr ? operand.producer() : Node();
      if (!node || nodes.size() >= enough || std::find(nodes.begin(), nodes.end(), node) != nodes.end()) return;
      // A tensor that is made only for its shape counts too.
      if (only_computes_sizes(node) || (node.attached() && !has_real_reader(operand))) nodes.push_back(node);
    };
    visit(value);
    for (std::size_t done = 0; done < nodes.size();) {
      for (const Value operand : nodes[done++].inputs()) visit(operand);
    }
    return nodes.size();
  }

  static bool has_real_reader(Value tensor) {
    constexpr std::size_t most_looked_at = 16;
    if (tensor.is_output() || tensor.use_count() > most_looked_at) return true;
    const std::vector<Node> readers = tensor.users();
    return !std::all_of(readers.begin(), readers.end(), only_computes_sizes);
  }

  /// Taking a size from a tensor that has it can be cheaper than its formula. Only tensors whose shape is taken or
  /// changed anyway are offered, so that no Conv is kept from its BatchNormalization.
  void offer(Value tensor, std::size_t position) {
    if (!tensor.shape().ranked() || !tensor.producer()) return;
    if (!has_seen_inputs_) {
      for (const Dimension& dimension : rw_.program().dimensions()) sources_.emplace(dimension.size, Source{});
      has_seen_inputs_ = true;
    }
    const auto is_new = [&](Dim size) { return !constant(size) && !sources_.contains(size); };
    if (std::none_of(tensor.shape().begin(), tensor.shape().end(), is_new) || !has_real_reader(tensor)) return;
    for (std::size_t axis = 0; axis < tensor.shape().rank(); ++axis) {
      if (is_new(tensor.shape()[axis])) sources_.emplace(tensor.shape()[axis], Source{tensor, axis, position});
    }
  }

  const Source* source_of(Dim size) const {
    const auto found = sources_.find(size);
    return found != sources_.end() && found->second.tensor ? &found->second : nullptr;
  }

  /// The sizes of the axes from `start` up to `end`, spelled as `shape_value` does.
  Value axes_of(Value tensor, std::size_t start, std::size_t end) {
    Value& known = taken_[{tensor.id(), start, end}];
    if (known) return known;
    if (end - start == tensor.shape().rank()) return known = rw_.add(op::Shape, {tensor});
    Ints axes(end - start);
    std::iota(axes.begin(), axes.end(), static_cast<std::int64_t>(start));
    return known = rw_.add(op::Gather, {axes_of(tensor, 0, tensor.shape().rank()), rw_.integers(axes)});
  }

  Value build_list(std::span<const Dim> sizes, std::size_t& ready) {
    Values parts;
    std::size_t done = 0;
    const auto add_formulas = [&](std::size_t end) {
      if (end == done) return;
      const Value list = rw_.shape_value(sizes.subspan(done, end - done));
      const Values pieces = list.producer().op() == op::Concat ? list.producer().inputs() : Values{list};
      parts.insert(parts.end(), pieces.begin(), pieces.end());
    };
    for (std::size_t i = 0; i < sizes.size(); i = std::max(i + 1, done)) {
      const Source* source = source_of(sizes[i]);
      if (source == nullptr) continue;
      const Shape& shape = source->tensor.shape();
      std::size_t before = 0;
      std::size_t after = 1;
      while (before < std::min(source->axis, i - done) &&
             identical(shape[source->axis - before - 1], sizes[i - before - 1])) {
        ++before;
      }
      while (after < std::min(shape.rank() - source->axis, sizes.size() - i) &&
             identical(shape[source->axis + after], sizes[i + after])) {
        ++after;
      }
      add_formulas(i - before);
      parts.push_back(axes_of(source->tensor, source->axis - before, source->axis + after));
      ready = std::max(ready, source->position);
      done = i + after;
    }
    if (parts.empty()) return rw_.shape_value(sizes);
    add_formulas(sizes.size());
    return parts.size() == 1 ? parts[0] : rw_.add(op::Concat, parts, {{"axis", 0}});
  }

  void plan(Value value, std::size_t position) {
    const Dims sizes = *value.elements();
    std::size_t ready = 0;
    const Value rebuilt = if_possible([&] {
      if (value.shape().has_rank(1)) return build_list(sizes, ready);
      const Source* source = source_of(sizes[0]);
      if (source == nullptr) return rw_.size_value(sizes[0]);
      ready = source->position;
      const Value axis = rw_.literal(Tensor::scalar(static_cast<std::int64_t>(source->axis)));
      return rw_.add(op::Gather, {axes_of(source->tensor, 0, source->tensor.shape().rank()), axis});
    });
    if (rebuilt && rebuilt != value && arithmetic_behind(rebuilt) <= arithmetic_behind(value) &&
        has_kernels({rebuilt}, value.producer())) {
      plans_.push_back({value, rebuilt, position, ready});
    } else {
      rw_.decline("rebuilt-sizes", value.producer(), "its formula takes no fewer nodes");
    }
  }

  bool carry_out(std::span<const Plan> plans) {
    Values old_values;
    Values new_values;
    for (const Plan& plan : plans) {
      if (!plan.old_value.producer().attached()) continue;
      old_values.push_back(plan.old_value);
      new_values.push_back(plan.new_value);
    }
    if (is_cheaper(old_values, new_values)) return rw_.try_replace(old_values, new_values, "rebuilt-sizes");
    rw_.decline("rebuilt-sizes", plans[0].old_value.producer(), "it would save no node");
    return false;
  }

  BasicRewriter& rw_;
  Graph graph_;
  bool has_seen_inputs_ = false;
  boost::unordered_flat_map<Dim, Source, std::hash<Dim>, std::equal_to<Dim>>
      sources_;  // without a tensor for the inputs' sizes
  std::map<std::tuple<std::size_t, std::size_t, std::size_t>, Value> taken_;
  std::vector<Plan> plans_;
};

}  // namespace dimguard::passes::detail
