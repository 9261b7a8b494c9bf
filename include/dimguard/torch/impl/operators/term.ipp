#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "dimguard/torch/impl/operators/term.hpp"

namespace dimguard::pt2::detail {

DIMGUARD_INLINE void expect(bool holds, const char* otherwise) {
  if (!holds) throw ModelError(otherwise);
}
DIMGUARD_INLINE Dim item(const Dims& list, std::int64_t index) { return list.at(static_cast<std::size_t>(index)); }
DIMGUARD_INLINE std::int64_t item(const Ints& list, std::int64_t index) {
  return list.at(static_cast<std::size_t>(index));
}

DIMGUARD_INLINE Dims joined(Dims first, const Dims& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

DIMGUARD_INLINE Ints inverse(const Ints& order) {
  Ints back(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    back.at(static_cast<std::size_t>(order[i])) = static_cast<std::int64_t>(i);
  }
  return back;
}

// ---- Sizes

DIMGUARD_INLINE std::int64_t Term::axis(std::int64_t given) const {
  const std::int64_t axes = std::max<std::int64_t>(rank(), 1);
  if (given < -axes || given >= axes) throw ModelError(concat("the shape ", shape(), " has no axis ", given));
  return given < 0 ? given + axes : given;
}

DIMGUARD_INLINE Dim Term::size(std::int64_t given) const {
  const std::int64_t index = axis(given);
  return rank() == 0 ? Dim(1) : builder_->simplify(shape()[index]);
}

DIMGUARD_INLINE Dims Term::sizes(std::int64_t first, std::int64_t last) const {
  Dims part;
  for (std::int64_t i = first; i < std::min(last, rank()); ++i) part.push_back(size(i));
  return part;
}

DIMGUARD_INLINE Dims Term::sizes_with(std::int64_t first, std::int64_t last, const Dims& others) const {
  return joined(joined(sizes(0, first), others), sizes(last));
}

DIMGUARD_INLINE Dim Term::count(const Ints& axes) const {
  Dim all = 1;
  for (const std::int64_t each : axes) all *= size(each);
  return all;
}

DIMGUARD_INLINE Ints Term::axes(std::int64_t first) const {
  Ints list;
  for (std::int64_t i = first; i < rank(); ++i) list.push_back(axis(i));
  return list;
}

DIMGUARD_INLINE Dims broadcast_sizes(const Terms& terms) {
  Dims sizes;
  for (const Term& term : terms) {
    if (term.shape().rank() > sizes.size()) sizes.insert(sizes.begin(), term.shape().rank() - sizes.size(), 1);
    auto place = sizes.end() - term.rank();
    for (const Dim size : term.sizes()) {
      *place = term.builder().simplify(broadcast(*place, size));
      ++place;
    }
  }
  return sizes;
}

// ---- Nodes and types

DIMGUARD_INLINE Terms Term::apply(Op op, const Values& others, Attributes attributes, std::size_t outputs) const {
  expect(static_cast<bool>(*this), "a tensor is missing");
  Values inputs{*this};
  inputs.insert(inputs.end(), others.begin(), others.end());
  Terms results;
  for (const Value output : builder_->add_node(op, inputs, std::move(attributes), outputs).outputs()) {
    results.push_back(with(output));
  }
  return results;
}

DIMGUARD_INLINE Term Term::apply(Op op, const Values& others, Attributes attributes) const {
  return apply(op, others, std::move(attributes), 1)[0];
}

DIMGUARD_INLINE Term Term::to(ElementType type) const { return is(type) ? *this : apply(op::Cast, {}, {{"to", type}}); }

DIMGUARD_INLINE Term Term::widened() const {
  return !is_floating(element_type()) && bit_width(element_type()) < 32 ? to(ElementType::Int32) : *this;
}

DIMGUARD_INLINE Term Term::precise() const {
  return is_floating(element_type()) && bit_width(element_type()) < 32 ? to(ElementType::Float) : *this;
}

// ---- New tensors

DIMGUARD_INLINE Term Term::like(const Operand& number) const {
  const ElementType type = element_type();
  if (number.term) return number.term.to(type);
  return with(number.size ? TorchValue(*number.size).to_tensor(*builder_, type) : builder_->scalar(type, number.real));
}

DIMGUARD_INLINE Term Term::full(const Dims& sizes, const Operand& number) const { return like(number).expand(sizes); }

DIMGUARD_INLINE Term Term::extreme(bool greatest) const {
  if (is_floating(element_type())) return like(greatest ? infinity : -infinity);
  if (!is_signed(element_type())) return like(std::int64_t{greatest ? -1 : 0});
  const std::int64_t most = INT64_MAX >> (64 - bit_width(element_type()));
  return with(builder_->literal(Tensor::from_integers(element_type(), {}, Ints{greatest ? most : -most - 1})));
}

DIMGUARD_INLINE Term Term::list(const Dims& elements) const { return with(builder_->shape_value(elements)); }

DIMGUARD_INLINE Term Term::iota(Dim count) const {
  return with(builder_->size_value(0)).apply(op::Range, {builder_->size_value(count), builder_->size_value(1)});
}

DIMGUARD_INLINE Term Term::coordinates(std::int64_t given) const {
  return iota(size(given)).unsqueeze(1, rank() - 1 - axis(given));
}

// ---- Layout

DIMGUARD_INLINE Term Term::reshape(const Dims& target) const {
  return builder_->proven(shape() == Shape(target)) ? *this : with(builder_->reshape(*this, target));
}

DIMGUARD_INLINE Term Term::expand(const Dims& target) const {
  expect(target.size() >= shape().rank(), "a tensor has more axes than the shape that it is broadcast to");
  // A size that stays is written as 1, so that the target is a constant where it can be.
  Dims needed = target;
  auto place = needed.end() - rank();
  for (const Dim size : shape()) {
    if (builder_->proven(size == *place)) *place = 1;
    ++place;
  }
  const bool only_ones = std::all_of(needed.begin(), needed.end(), [](Dim size) { return size.is(1); });
  if (only_ones) return unsqueeze(0, static_cast<std::int64_t>(needed.size()) - rank());
  return apply(op::Expand, {list(needed)});
}

DIMGUARD_INLINE Term Term::permute(Ints order) const {
  for (std::int64_t& each : order) each = axis(each);
  return order == axes() ? *this : apply(op::Transpose, {}, {{"perm", std::move(order)}});
}

DIMGUARD_INLINE Term Term::swap_axes(std::int64_t a, std::int64_t b) const {
  if (axis(a) == axis(b)) return *this;
  Ints order = axes();
  std::iter_swap(order.begin() + axis(a), order.begin() + axis(b));
  return permute(order);
}

DIMGUARD_INLINE Term Term::move(std::int64_t from, std::int64_t to) const {
  if (axis(from) == axis(to)) return *this;
  Ints order = axes();
  order.erase(order.begin() + axis(from));
  order.insert(order.begin() + axis(to), axis(from));
  return permute(order);
}

DIMGUARD_INLINE Term Term::unsqueeze(std::int64_t given, std::int64_t count) const {
  if (count <= 0) return *this;
  expect(given >= -rank() - 1 && given <= rank(), "the new axis is out of range");
  Ints added(static_cast<std::size_t>(count));
  std::iota(added.begin(), added.end(), given < 0 ? given + rank() + 1 : given);
  return with(builder_->unsqueeze(*this, added));
}

DIMGUARD_INLINE Term Term::squeeze(const Ints& axes) const { return with(builder_->squeeze(*this, axes)); }

DIMGUARD_INLINE Term Term::repeat_each(std::int64_t given, Dim times) const {
  if (times.is(1)) return *this;
  const std::int64_t along = axis(given);
  return unsqueeze(along + 1)
      .expand(sizes_with(along + 1, along + 1, {times}))
      .reshape(sizes_with(along, along + 1, {size(along) * times}));
}

// ---- Parts

DIMGUARD_INLINE Term Term::slice(std::int64_t along, Dim start, Dim end, Dim step) const {
  if (end.is(to_end) || builder_->proven(end >= size(along))) end = to_end;
  if (start.is(0) && end.is(to_end) && step.is(1)) return *this;
  return apply(op::Slice, {list({start}), list({end}), list({axis(along)}), step.is(1) ? Term() : list({step})});
}

DIMGUARD_INLINE Term Term::flip(const Ints& axes) const {
  if (axes.empty() || rank() == 0) return *this;
  const Ints back(axes.size(), -1);
  return with(builder_->slice(*this, back, Ints(axes.size(), -to_end), axes, back));
}

DIMGUARD_INLINE Terms Term::split(std::int64_t along, const Dims& lengths) const {
  if (lengths.size() <= 1) return Terms(lengths.size(), *this);
  return apply(op::Split, {list(lengths)}, {{"axis", axis(along)}}, lengths.size());
}

DIMGUARD_INLINE Terms Term::split_evenly(std::int64_t along, std::size_t parts) const {
  return split(along, Dims(parts, floor_div(size(along), parts)));
}

DIMGUARD_INLINE Term Term::pad(std::int64_t along, Dim before, Dim after) const {
  if (builder_->proven(before == 0 && after == 0)) return *this;
  const Dims none(shape().rank(), 0);
  Dims pads = joined(none, none);
  pads.at(static_cast<std::size_t>(axis(along))) = before;
  pads.at(static_cast<std::size_t>(axis(along) + rank())) = after;
  return apply(op::Pad, {list(pads)});
}

DIMGUARD_INLINE Term cat(const Terms& parts, std::int64_t axis) {
  Values rest;
  for (const Term& part : parts) {
    if (!part.size(axis).is(0)) rest.push_back(part);
  }
  if (rest.size() <= 1) return rest.empty() ? parts.at(0) : Term(parts[0].builder(), rest[0]);
  return {parts[0].builder(), parts[0].builder().add(op::Concat, rest, {{"axis", parts[0].axis(axis)}})};
}

DIMGUARD_INLINE Term stack(Terms parts, std::int64_t axis) {
  for (Term& part : parts) part = part.unsqueeze(axis);
  return cat(parts, axis);
}

inline Term as_indices(const Term& indices) {
  return indices.is(ElementType::Int32) ? indices : indices.to(ElementType::Int64);
}

DIMGUARD_INLINE Term Term::take(std::int64_t along, const Term& indices) const {
  return apply(op::Gather, {as_indices(indices)}, {{"axis", axis(along)}});
}

DIMGUARD_INLINE Term Term::at(std::int64_t along, Dim index) const {
  return take(along, with(builder_->size_value(index)));
}

DIMGUARD_INLINE Term Term::pick(std::int64_t along, const Term& indices) const {
  if (rank() == 0) return expand(indices.sizes());
  if (indices.rank() == 0) return take(along, indices);
  return apply(op::GatherElements, {as_indices(indices)}, {{"axis", axis(along)}});
}

DIMGUARD_INLINE Term Term::scatter(std::int64_t along, const Term& indices, const Operand& values,
                                   const std::string& reduction) const {
  if (rank() == 0) return flat().scatter(0, indices.flat(), like(values).flat(), reduction).reshape({});
  if (indices.rank() == 0) return scatter(along, indices.flat(), values, reduction);
  Attributes attributes{{"axis", axis(along)}};
  if (reduction != "none") attributes.emplace_back("reduction", reduction);
  const Term data = reduction == "none" ? *this : widened().precise();
  const Term updates = data.like(like(values)).expand(indices.sizes());
  return data.apply(op::ScatterElements, {as_indices(indices), updates}, attributes).to(element_type());
}

// Not a ScatterND, whose reductions in ONNX Runtime race where indices repeat.
DIMGUARD_INLINE Term Term::scatter_items(std::int64_t along, const Term& indices, const Term& values,
                                         const std::string& reduction) const {
  const std::int64_t index = axis(along);
  const Term places = indices.flat().unsqueeze(1, rank() - 1 - index);
  return scatter(index, places.expand(sizes_with(index, index + 1, {indices.count()})), values, reduction);
}

DIMGUARD_INLINE Term Term::put(const Term& places, const Term& values, const std::string& reduction) const {
  return flat().scatter(0, places.flat(), values.flat(), reduction).reshape(sizes());
}

// ---- Reductions

DIMGUARD_INLINE Term Term::reduce(Op op, const Ints& axes, bool keep) const {
  if (axes.empty() || rank() == 0) return *this;
  // ONNX Runtime overlooks a negative axis of an empty tensor.
  Ints plain;
  for (const std::int64_t each : axes) plain.push_back(axis(each));
  return with(builder_->reduce(op, widened(), plain, keep)).to(element_type());
}

DIMGUARD_INLINE Term Term::mean(const Ints& axes, bool keep) const {
  // ONNX leaves the mean of nothing undefined, and PyTorch's is NaN.
  if (builder_->proven(count(axes) > 0)) return reduce(op::ReduceMean, axes, keep);
  return (precise().sum(axes, keep) / count(axes)).to(element_type());
}

DIMGUARD_INLINE Term Term::any(const Ints& axes, bool keep) const {
  const Term ones = to(ElementType::Bool).widened();
  return ones.reduce(builder_->proven(count(axes) > 0) ? op::ReduceMax : op::ReduceSum, axes, keep)
      .to(ElementType::Bool);
}

DIMGUARD_INLINE Term Term::running_sum(std::int64_t along) const {
  return rank() == 0 ? *this : widened().apply(op::CumSum, {builder_->size_value(axis(along))});
}

// ---- Arithmetic

DIMGUARD_INLINE Term binary(Op op, const Operand& a, const Operand& b, Attributes attributes) {
  const Term& lead = a.term ? a.term : b.term;
  expect(static_cast<bool>(lead), "a tensor is missing");
  const Term left = lead.like(a);
  const Term right = lead.like(b);
  const Term result = left.widened().apply(op, {right.widened()}, std::move(attributes));
  return result.is(ElementType::Bool) ? result : result.to(lead.element_type());
}

DIMGUARD_INLINE Term operator+(const Operand& a, const Operand& b) {
  return b.is(0) && a.term ? a.term : binary(op::Add, a, b);
}
DIMGUARD_INLINE Term operator-(const Operand& a, const Operand& b) {
  return b.is(0) && a.term ? a.term : binary(op::Sub, a, b);
}
DIMGUARD_INLINE Term operator*(const Operand& a, const Operand& b) {
  return b.is(1) && a.term ? a.term : binary(op::Mul, a, b);
}
DIMGUARD_INLINE Term operator/(const Operand& a, const Operand& b) {
  return b.is(1) && a.term ? a.term : binary(op::Div, a, b);
}
DIMGUARD_INLINE Term operator-(const Term& a) { return a.widened().apply(op::Neg).to(a.element_type()); }

DIMGUARD_INLINE Term operator&(const Term& a, const Term& b) {
  return a.apply(a.is(ElementType::Bool) ? op::And : op::BitwiseAnd, {b});
}
DIMGUARD_INLINE Term operator|(const Term& a, const Term& b) {
  return a.apply(a.is(ElementType::Bool) ? op::Or : op::BitwiseOr, {b});
}
DIMGUARD_INLINE Term operator~(const Term& a) { return a.apply(a.is(ElementType::Bool) ? op::Not : op::BitwiseNot); }

DIMGUARD_INLINE Term where(const Term& holds, const Operand& yes, const Operand& no) {
  const Term& lead = yes.term ? yes.term : no.term;
  expect(static_cast<bool>(lead), "a tensor is missing");
  const Term test = holds.to(ElementType::Bool);
  const Term first = lead.like(yes).widened();
  const Term second = lead.like(no).widened();
  return test.apply(op::Where, {first, second}).to(lead.element_type());
}

DIMGUARD_INLINE Term Term::eq(const Operand& other) const {
  return is(ElementType::Bool) ? apply(op::Equal, {like(other)}) : binary(op::Equal, *this, other);
}
DIMGUARD_INLINE Term Term::lt(const Operand& other) const { return binary(op::Less, *this, other); }
DIMGUARD_INLINE Term Term::le(const Operand& other) const { return binary(op::LessOrEqual, *this, other); }
DIMGUARD_INLINE Term Term::gt(const Operand& other) const { return binary(op::Greater, *this, other); }
DIMGUARD_INLINE Term Term::ge(const Operand& other) const { return binary(op::GreaterOrEqual, *this, other); }
DIMGUARD_INLINE Term Term::at_least(const Operand& other) const { return binary(op::Max, *this, other); }
DIMGUARD_INLINE Term Term::at_most(const Operand& other) const { return binary(op::Min, *this, other); }
DIMGUARD_INLINE Term Term::pow(const Operand& exponent) const { return binary(op::Pow, *this, exponent); }

DIMGUARD_INLINE Term Term::matmul(const Term& other) const {
  // ONNX Runtime mishandles vectors beside empty tensors, and does not broadcast 1 to 0 among the leading axes.
  if (other.rank() == 1) return matmul(other.unsqueeze(1)).squeeze({-1});
  if (rank() == 1) return unsqueeze(0).matmul(other).squeeze({-2});
  if (rank() <= 2 && other.rank() <= 2) return binary(op::MatMul, *this, other);
  if (other.rank() == 2) return binary(op::MatMul, *this, other);
  const std::int64_t most = std::max(rank(), other.rank());
  Dims leading;
  bool is_safe = true;
  for (std::int64_t i = -most; i < -2; ++i) {
    const Dim a = -i <= rank() ? size(i) : Dim(1);
    const Dim b = -i <= other.rank() ? other.size(i) : Dim(1);
    leading.push_back(builder_->simplify(broadcast(a, b)));
    is_safe = is_safe && (builder_->proven(a == b) || builder_->proven(a > 0 && b > 0));
  }
  if (is_safe) return binary(op::MatMul, *this, other);
  const Term left = expand(joined(leading, sizes(rank() - 2)));
  return binary(op::MatMul, left, other.expand(joined(leading, other.sizes(other.rank() - 2))));
}

DIMGUARD_INLINE Term Term::abs() const { return is_signed(element_type()) ? apply(op::Abs) : *this; }

DIMGUARD_INLINE Term Term::is_nan() const {
  return is_floating(element_type()) ? apply(op::IsNaN) : with(builder_->scalar(ElementType::Bool, 0)).expand(sizes());
}

DIMGUARD_INLINE Term Term::is_infinite() const { return is_floating(element_type()) ? apply(op::IsInf) : is_nan(); }

// These two keep their digits near 0: the rounding error of 1 + x cancels in the quotient.
DIMGUARD_INLINE Term Term::log1p() const {
  const Term sum = *this + 1;
  const Term corrected = sum.log() * (*this / (sum - 1));
  return where(sum.eq(1) | eq(infinity), *this, corrected);
}

DIMGUARD_INLINE Term Term::expm1() const {
  const Term power = exp();
  const Term near_zero = (*this * 0.5).apply(op::Tanh);
  const Term small = near_zero * (power + 1);
  const Term large = power - 1;
  return where(abs().lt(0.5), small, large);
}

DIMGUARD_INLINE Term Term::trunc() const {
  if (!is_floating(element_type())) return *this;
  const Term up = apply(op::Ceil);
  const Term down = floor();
  return where(lt(0), up, down);
}

}  // namespace dimguard::pt2::detail
