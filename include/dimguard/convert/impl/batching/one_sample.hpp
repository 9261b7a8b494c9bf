// In a model that is frozen above 1, a value that no input changes may still have a part for each sample. This proves
// that the parts are alike, and gives one of them.
#pragma once

#include "dimguard/convert/impl/batching/lanes.hpp"
#include "dimguard/convert/impl/batching/tensor_parts.hpp"
#include "dimguard/eval/impl/evaluator.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard::detail::batching {

class OneSample {
 public:
  OneSample(Arranger& arranger, std::int64_t frozen) : arranger_(arranger), frozen_(frozen) {}

  /// What each sample has of a shared value whose samples would lie as `layout` says; nothing unless all have the same.
  std::optional<Batched> part_of(Value whole, const Layout& layout) {
    Dims sample = whole.shape().to_dims();
    const std::optional<Dim> size = arranger_.quotient(sample[layout.axis], frozen_);
    if (!size) return std::nullopt;
    sample[layout.axis] = *size;
    Emitter& out = arranger_.out();
    if (whole.tensor() == nullptr && constant(*size) && is_uniform(whole, layout.axis))
      return Batched{out.slice(whole, {0}, {constant(*size).value()}, {as_number(layout.axis)}), {}, sample};
    const Tensor* known = contents(whole);
    if (known == nullptr || !constant(layout.outer)) return std::nullopt;
    const SampleAxis along{layout.axis, static_cast<std::size_t>(constant(layout.outer).value())};
    const std::optional<Tensor> part = repeated_part(*known, along, static_cast<std::size_t>(frozen_));
    return part ? std::optional(Batched{out.literal(*part), {}, sample}) : std::nullopt;
  }

  /// Null unless it follows from constants and static shapes.
  const Tensor* contents(Value value, std::size_t depth = 0) {
    if (value.tensor() != nullptr) return value.tensor();
    const auto [entry, is_new] = contents_.try_emplace(value);
    if (is_new && depth < limits::nesting) entry->second = computed(value, depth);
    return entry->second.is_tensor() ? &entry->second.tensor() : nullptr;
  }

  /// Whether all indices of the axis hold the same, at every size.
  bool is_uniform(Value value, std::size_t axis, std::size_t depth = 0) {
    const auto [entry, is_new] = uniform_.try_emplace({value, axis}, false);
    if (is_new && depth < limits::nesting) entry->second = find_uniform(value, axis, depth + 1);
    return entry->second;
  }

  /// The axis of a view's input that becomes `axis`, if that is neither split nor merged.
  std::optional<std::size_t> axis_before(Node view, std::size_t axis) const {
    const Dims before = view.input(0).shape().to_dims();
    const Dims after = view.output().shape().to_dims();
    for (std::size_t from = 0; from < before.size(); ++from) {
      if (arranger_.equal(before[from], after[axis]) &&
          arranger_.equal(Arranger::depth(before, Layout::joined(from)), Arranger::depth(after, Layout::joined(axis))))
        return from;
    }
    return std::nullopt;
  }

 private:
  static std::optional<Tensor> repeated_part(const Tensor& whole, SampleAxis along, std::size_t parts) {
    Tensor first = sample_of(whole, along, parts, 0);
    for (std::size_t index = 1; index < parts; ++index) {
      if (!identical(first, sample_of(whole, along, parts, index))) return std::nullopt;
    }
    return first;
  }

  Datum computed(Value value, std::size_t depth) {
    if (const std::optional<Ints> numbers = value.integers()) {
      Ints sizes;
      for (const Dim size : value.shape()) sizes.push_back(constant(size).value());
      return Tensor::from_integers(value.element_type(), sizes, *numbers);
    }
    const Node node = value.producer();
    if (!node || data_of(node)->has_subgraphs || !is_deterministic(node) || !has_kernel(node)) return {};
    Data inputs;
    for (const Value input : node.inputs()) {
      const Tensor* known = input ? contents(input, depth + 1) : nullptr;
      if (input && known == nullptr) return {};
      inputs.push_back(input ? Datum(*known) : Datum());
    }
    return run_node(node, inputs).at(value.output_index());
  }

  bool find_uniform(Value value, std::size_t axis, std::size_t depth) {
    const Dims shape = value.shape().to_dims();
    const Node node = value.producer();
    if (shape[axis].is(1) || node.op() == op::ConstantOfShape) return true;
    if (const Tensor* known = value.tensor())
      return known->count() > 0 && repeated_part(*known, {axis}, static_cast<std::size_t>(known->sizes()[axis]));
    if (!node || !is_deterministic(node)) return false;
    if (!std::ranges::all_of(node.inputs(), [](Value input) { return !input || input.shape().ranked(); })) return false;
    if (node.op() == op::Expand && axis + rank_of(node.input(0)) < shape.size()) return true;
    if (node.is(Trait::View)) {
      const std::optional<std::size_t> from = axis_before(node, axis);
      return from && is_uniform(node.input(0), *from, depth);
    }
    return std::ranges::any_of(lanes_of(node), [&](const Lane& lane) {
      return lane.output_axis(value.output_index()) == axis && !lane.operands.empty() &&
             std::ranges::all_of(lane.operands, [&](const Lane::Operand& operand) {
               return is_uniform(node.input(operand.input), operand.axis, depth);
             });
    });
  }

  Arranger& arranger_;
  std::int64_t frozen_;
  std::map<Value, Datum> contents_;
  std::map<std::pair<Value, std::size_t>, bool> uniform_;
};

}  // namespace dimguard::detail::batching
