// In a model that is frozen above 1, indices that no input changes may run along the batch's own axis, as they do in
// `mask[arange(batch), positions]`. This proves that each sample reads only its own places.
#pragma once

#include "dimguard/convert/impl/batching/values.hpp"

namespace dimguard::detail::batching {

/// The indices of one sample, and the axis along which the whole has those of each.
struct OwnIndices {
  Batched indices;
  std::size_t axis;
};

class OwnIndexFinder {
 public:
  /// Each sample has `size` places.
  OwnIndexFinder(BatchedValues& values, Dim size) : values_(values), one_sample_(values.one_sample), size_(size) {}

  /// With a `column`, the last axis holds rows of indices, and the one there is meant.
  std::optional<OwnIndices> find(Value whole, std::optional<std::size_t> column) {
    for (std::size_t axis = 0; axis + (column ? 1 : 0) < rank_of(whole); ++axis) {
      const MaybeConstant length = constant(whole.shape()[axis]);
      if (!length || length.value() == 0 || length.value() % values_.frozen != 0) continue;
      if (!(column ? are_own_rows(whole, axis, *column) : is_own(ramp_of(whole, axis, 0)))) continue;
      const std::int64_t part = length.value() / values_.frozen;
      Dims sample = whole.shape().to_dims();
      sample[axis] = part;
      const Tensor* known = one_sample_.contents(whole);
      const Value first = known != nullptr ? values_.out().literal(sample_of(*known, {axis}, samples(), 0))
                                           : values_.out().slice(whole, {0}, {part}, {as_number(axis)});
      return OwnIndices{{first, {}, sample}, axis};
    }
    return std::nullopt;
  }

 private:
  /// The first sample's numbers lie from `least` to `most`, and each further sample's are greater by `step`.
  struct Ramp {
    Dim step;
    Dim least;
    Dim most;
  };
  using MaybeAxis = std::optional<std::size_t>;  // nothing if each sample has the whole

  std::size_t samples() const { return static_cast<std::size_t>(values_.frozen); }

  bool is_own(const std::optional<Ramp>& ramp) const {
    return ramp && values_.equal(ramp->step, size_) && values_.out().proven(ramp->least >= 0 && ramp->most < size_);
  }

  bool are_own_rows(Value whole, std::size_t axis, std::size_t column) {
    const std::size_t last = rank_of(whole) - 1;
    const Tensor* known = one_sample_.contents(whole);
    const Node node = whole.producer();
    if (known == nullptr && (node.op() != op::Concat || axis_attribute(node, 0) != last)) return false;
    const std::size_t columns = known != nullptr ? static_cast<std::size_t>(known->sizes()[last]) : node.input_count();
    return std::ranges::all_of(counting(0, columns), [&](std::size_t each) {
      if (known != nullptr) {
        const std::optional<Ramp> ramp = ramp_of(sample_of(*known, {last}, columns, each), axis);
        return each == column ? is_own(ramp) : ramp && ramp->step.is(0);
      }
      const Value part = node.input(each);
      if (!part.shape()[last].is(1)) return false;
      return each == column ? is_own(ramp_of(part, axis, 0)) : one_sample_.is_uniform(part, axis);
    });
  }

  std::optional<Ramp> ramp_of(const Tensor& whole, MaybeAxis axis) const {
    const auto part = [&](std::size_t index) {
      return (axis ? sample_of(whole, {*axis}, samples(), index) : whole).to_integers();
    };
    Ints expected = part(0);
    if (expected.empty()) return std::nullopt;
    const auto [least, most] = std::ranges::minmax(expected);
    const std::int64_t second = part(1)[0];
    if (std::min(least, second) < INT32_MIN || std::max(most, second) > INT32_MAX) return std::nullopt;
    const std::int64_t step = second - expected[0];
    for (std::size_t index = 1; index < samples(); ++index) {
      for (std::int64_t& number : expected) number += step;
      if (part(index) != expected) return std::nullopt;
    }
    return Ramp{step, least, most};
  }

  static std::optional<Dim> only_element(Value value) {
    const Dims* known = value.elements();
    return known != nullptr && known->size() == 1 ? std::optional(known->front()) : std::nullopt;
  }

  std::optional<Ramp> ramp_of(Value value, MaybeAxis axis, std::size_t depth) {
    if (const Tensor* known = one_sample_.contents(value)) return ramp_of(*known, axis);
    if (const std::optional<Dim> number = only_element(value)) return Ramp{0, *number, *number};
    const Node node = value.producer();
    constexpr std::size_t deepest = 12;  // nothing is remembered, and an Add doubles the work
    if (!node || depth > deepest || !node.input(0) || !node.input(0).shape().ranked()) return std::nullopt;
    if (node.is(Trait::View)) {
      const MaybeAxis from = axis ? one_sample_.axis_before(node, *axis) : axis;
      return axis && !from ? std::nullopt : ramp_of(node.input(0), from, depth + 1);
    }
    const auto operand = [&](std::size_t input) { return ramp_of_operand(node, input, axis, depth + 1); };
    if (node.op() == op::Expand) return operand(0);
    if (node.op() == op::Range && !axis) {
      const std::optional<Dim> start = only_element(node.input(0));
      const bool counts = start && only_element(node.input(2)).value_or(0).is(1);
      return counts ? std::optional(Ramp{0, *start, *start + value.shape()[0] - 1}) : std::nullopt;
    }
    if (node.op() != op::Add && node.op() != op::Mul) return std::nullopt;
    const std::optional<Ramp> a = operand(0);
    const std::optional<Ramp> b = operand(1);
    if (!a || !b) return std::nullopt;
    if (node.op() == op::Add) return Ramp{a->step + b->step, a->least + b->least, a->most + b->most};
    const std::optional<Ramp> product = scaled(*a, *b);
    return product ? product : scaled(*b, *a);
  }

  std::optional<Ramp> scaled(const Ramp& ramp, const Ramp& factor) const {
    const Dim by = factor.least;
    if (!factor.step.is(0) || !identical(by, factor.most) || !values_.out().proven(by >= 0)) return std::nullopt;
    return Ramp{ramp.step * by, ramp.least * by, ramp.most * by};
  }

  /// Of an input that is broadcast to the node's result.
  std::optional<Ramp> ramp_of_operand(Node node, std::size_t input, MaybeAxis axis, std::size_t depth) {
    const Value operand = node.input(input);
    const std::size_t missing = rank_of(node.output()) - rank_of(operand);
    if (!axis || *axis < missing || operand.shape()[*axis - missing].is(1)) return ramp_of(operand, {}, depth);
    if (!identical(operand.shape()[*axis - missing], node.output().shape()[*axis])) return std::nullopt;
    return ramp_of(operand, *axis - missing, depth);
  }

  BatchedValues& values_;
  OneSample& one_sample_;
  Dim size_;
};

}  // namespace dimguard::detail::batching
