// Bounds on the elements of an integer tensor of any size, as formulas: `Range(past, past + n)` is within
// `past .. past + n - 1`.
#pragma once

#include <cmath>
#include <unordered_map>

#include "dimguard/rewrite/impl/size_derived.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard::detail {

/// Holds wherever the tensor is not empty.
struct ValueRange {
  Dim least;
  Dim most;
  bool is_attained = false;  ///< both bounds are elements, and not merely bounds

  bool is_single() const { return identical(least, most); }
};
using MaybeRange = std::optional<ValueRange>;

class ValueRanges {
 public:
  /// The ranges are those that hold once the substitutes have taken their places.
  ValueRanges(const Facts& facts, Substitutes substitutes) : facts_(facts), substitutes_(std::move(substitutes)) {}

  MaybeRange of(const ValueData* value) {
    if (value == nullptr) return {};
    // A replacement may read the value that it replaces.
    for (std::size_t i = 0; i < substitutes_.size(); ++i) {
      if (substitutes_[i].first == value) return ValueRanges(facts_, {}).of(substitutes_[i].second);
    }
    if (const auto known = known_.find(value); known != known_.end()) return known->second;
    if (depth_ > limits::nesting) return {};
    ++depth_;
    MaybeRange range;
    try {
      range = compute(*value);
    } catch (const LimitError&) {
      range.reset();
    }
    --depth_;
    if (range) range = ValueRange{facts_.simplify(range->least), facts_.simplify(range->most), range->is_attained};
    if (range && !fits(*range, value->type.element)) range.reset();
    return known_[value] = range;
  }

 private:
  /// Sizes are taken to fit 32 bits where the model casts them so, and whole numbers to be exact as floats.
  bool fits(const ValueRange& range, ElementType type) const {
    if (type == ElementType::Bool) return facts_.proven(range.least >= 0 && range.most <= 1);
    if (!is_integer(type)) return type == ElementType::Float || type == ElementType::Double;
    if (!is_signed(type) && !facts_.proven(range.least >= 0)) return false;
    if (bit_width(type) >= 32) return true;
    const std::int64_t limit = std::int64_t{1} << (bit_width(type) - (is_signed(type) ? 1 : 0));
    return facts_.proven(range.least >= -limit && range.most < limit);
  }

  static MaybeRange of_tensor(const Tensor& tensor) {
    const bool is_real = is_floating(tensor.type());
    if (!tensor.has_data() || tensor.count() == 0) return {};
    if (!is_real && !is_integer(tensor.type()) && tensor.type() != ElementType::Bool) return {};
    std::int64_t least = INT64_MAX;
    std::int64_t most = INT64_MIN;
    for (std::size_t i = 0; i < tensor.count(); ++i) {
      const double real = is_real ? tensor.double_at(i) : 0;
      if (!(std::abs(real) <= 0x1p24) || real != std::floor(real)) return {};
      const std::int64_t element = is_real ? static_cast<std::int64_t>(real) : tensor.integer_at(i);
      least = std::min(least, element);
      most = std::max(most, element);
    }
    return ValueRange{least, most, true};
  }

  static MaybeRange joined(const MaybeRange& a, const MaybeRange& b) {
    if (!a || !b) return {};
    return ValueRange{min(a->least, b->least), max(a->most, b->most)};
  }

  MaybeRange compute(const ValueData& value) {
    if (value.constant) return of_tensor(*value.constant);
    if (value.elements && value.elements->denominator == 1 && !value.elements->values.empty() &&
        are_exact(value.elements->values)) {
      ValueRange range{value.elements->values[0], value.elements->values[0], true};
      for (const Dim element : value.elements->values)
        range = {min(range.least, element), max(range.most, element), true};
      return range;
    }
    if (value.producer == nullptr || value.index != 0) return {};
    const NodeData& node = *value.producer;
    const auto input = [&](std::size_t index) {
      return index < node.inputs.size() ? of(node.inputs[index].value) : MaybeRange();
    };
    if (has_trait(node.op, Trait::Rearrangement)) return input(0);
    if (has_trait(node.op, Trait::Selection)) return joined(input(0), input(0));
    switch (node.op) {
      case op::Cast:
      case op::CastLike:
      case op::Ceil:
      case op::Floor:
        return input(0);
      case op::ReduceMax:
      case op::ReduceMin:
        return joined(input(0), input(0));
      case op::Concat: {
        MaybeRange range = input(0);
        for (std::size_t i = 1; i < node.inputs.size(); ++i) range = joined(range, input(i));
        return range;
      }
      case op::ConstantOfShape: {
        const Tensor* fill = Node(value.producer).tensor_attribute("value");
        return fill == nullptr ? ValueRange{0, 0, true} : of_tensor(*fill);
      }
      case op::Range:
        return of_range(input(0), input(2), value.type.shape);
      case op::Where: {
        const MaybeRange condition = input(0);
        if (condition && condition->least.is(1)) return input(1);
        return condition && condition->most.is(0) ? input(2) : joined(input(1), input(2));
      }
      case op::Not:
        return of_binary(op::Sub, ValueRange{1, 1, true}, input(0).value_or(ValueRange{0, 1}));
      case op::Neg:
        return of_binary(op::Sub, ValueRange{0, 0, true}, input(0));
      case op::Abs: {
        const MaybeRange x = input(0);
        return x ? ValueRange{max(max(x->least, -x->most), 0), max(x->most, -x->least)} : x;
      }
      case op::Relu:
        return of_binary(op::Max, input(0), ValueRange{0, 0, true});
      case op::Clip:
        return of_clip(node, input(0), input(1), input(2));
      default:
        if (node.inputs.size() != 2) return {};
        if (node.op == op::Div && !is_integer(value.type.element)) return {};
        if (node.op == op::Mod && Node(value.producer).int_attribute("fmod", 0) != 0 && !is_nonnegative(input(0)))
          return {};
        if (value.type.element == ElementType::Bool) return of_test(node.op, input(0), input(1));
        return of_binary(node.op, input(0), input(1));
    }
  }

  bool is_nonnegative(const MaybeRange& range) const { return range && facts_.proven(range->least >= 0); }

  static MaybeRange of_range(const MaybeRange& start, const MaybeRange& step, const Shape& shape) {
    if (!start || !step || !start->is_single() || !step->is_single() || !shape.has_rank(1)) return {};
    const Dim last = start->least + (shape[0] - 1) * step->least;
    if (!constant(step->least)) return ValueRange{min(start->least, last), max(start->least, last), true};
    return constant(step->least).value() > 0 ? ValueRange{start->least, last, true}
                                             : ValueRange{last, start->least, true};
  }

  MaybeRange of_clip(const NodeData& node, MaybeRange x, const MaybeRange& low, const MaybeRange& high) const {
    if (!node.attributes.empty()) return {};
    if (!x && low && high) return ValueRange{min(low->least, high->least), high->most};
    if (node.inputs.size() > 1 && node.inputs[1].value != nullptr) x = of_binary(op::Max, x, low);
    if (node.inputs.size() > 2 && node.inputs[2].value != nullptr) x = of_binary(op::Min, x, high);
    return x;
  }

  MaybeRange of_binary(Op code, const MaybeRange& a, const MaybeRange& b) const {
    if (code == op::Mod && b && facts_.proven(b->least >= 0)) {
      return ValueRange{0, is_nonnegative(a) ? min(a->most, b->most - 1) : b->most - 1};
    }
    if (!a || !b) return {};
    const bool attained = a->is_attained && b->is_attained && (a->is_single() || b->is_single());
    switch (code) {
      case op::Add:
        return ValueRange{a->least + b->least, a->most + b->most, attained};
      case op::Sub:
        return ValueRange{a->least - b->most, a->most - b->least, attained};
      case op::Min:
        return ValueRange{min(a->least, b->least), min(a->most, b->most), attained};
      case op::Max:
        return ValueRange{max(a->least, b->least), max(a->most, b->most), attained};
      case op::Mul: {
        if (is_nonnegative(a) && is_nonnegative(b)) return ValueRange{a->least * b->least, a->most * b->most, attained};
        const Dim corners[] = {a->least * b->least, a->least * b->most, a->most * b->least, a->most * b->most};
        return ValueRange{min(min(corners[0], corners[1]), min(corners[2], corners[3])),
                          max(max(corners[0], corners[1]), max(corners[2], corners[3])), attained};
      }
      case op::Div:
        if (!b->is_single() || !is_nonnegative(b)) return {};
        if (is_nonnegative(a)) return ValueRange{floor_div(a->least, b->least), floor_div(a->most, b->least), attained};
        return ValueRange{trunc_div(a->least, b->least), trunc_div(a->most, b->least), attained};
      default:
        return {};
    }
  }

  ValueRange of_test(Op code, const MaybeRange& a, const MaybeRange& b) const {
    constexpr ValueRange either{0, 1};
    const auto decided = [&](Cond always, Cond never) {
      return facts_.proven(always) ? ValueRange{1, 1, true} : facts_.proven(never) ? ValueRange{0, 0, true} : either;
    };
    if (code == op::And || code == op::Or) {
      return *of_binary(code == op::And ? op::Min : op::Max, a.value_or(either), b.value_or(either));
    }
    if (!a || !b) return either;
    switch (code) {
      case op::Less:
        return decided(a->most < b->least, a->least >= b->most);
      case op::LessOrEqual:
        return decided(a->most <= b->least, a->least > b->most);
      case op::Greater:
        return of_test(op::Less, b, a);
      case op::GreaterOrEqual:
        return of_test(op::LessOrEqual, b, a);
      case op::Equal:
        return decided(a->least == b->most && a->most == b->least, a->most < b->least || b->most < a->least);
      default:
        return either;
    }
  }

  const Facts& facts_;
  Substitutes substitutes_;
  std::unordered_map<const ValueData*, MaybeRange> known_;
  std::size_t depth_ = 0;
};

}  // namespace dimguard::detail
