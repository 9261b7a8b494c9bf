// Operators that join, split and pad tensors.
#pragma once

#include <algorithm>

#include "dimguard/infer/impl/rules/families.hpp"
#include "dimguard/infer/impl/rules/followed.hpp"

namespace dimguard::detail::rules {

inline void follow_concat(ShapeContext& ctx, const Ints& sizes, std::size_t axis) {
  const std::size_t count = ctx.node().input_count();
  std::vector<Followed> parts(count);
  for (std::size_t index = 0; index < count; ++index) parts[index] = followed(ctx.input(index));
  if (std::none_of(parts.begin(), parts.end(), [](const Followed& part) { return part != nullptr; })) return;
  for (std::size_t index = 0; index < count; ++index) {
    if (parts[index]) continue;
    // One unknown entry of a shape should not hide the others.
    const Dims* symbols = sizes.size() == 1 ? ctx.elements_or_symbols(index) : nullptr;
    if (symbols == nullptr) return;
    parts[index] = std::make_shared<const Elements>(Elements{*symbols});
  }
  std::size_t blocks = 1;
  for (std::size_t outer = 0; outer < axis; ++outer) blocks *= static_cast<std::size_t>(sizes[outer]);
  Fractions joined;
  for (std::size_t block = 0; block < blocks; ++block) {
    for (const Followed& part : parts) {
      const std::size_t length = part->values.size() / blocks;
      for (std::size_t index = 0; index < length; ++index) joined.push_back(fraction_at(*part, block * length + index));
    }
  }
  set_followed(ctx, 0, from_fractions(joined));
}

inline bool is_plainly_empty(const Shape& shape) {
  return std::any_of(shape.begin(), shape.end(), [](Dim size) { return size.is(0); });
}

inline void infer_concat(ShapeContext& ctx) {
  const ElementType type = shared_type(ctx);
  const std::size_t count = ctx.node().input_count();
  const Shape* model = nullptr;  // the first input that is not plainly empty, or else any of known rank
  for (std::size_t index = 0; index < count; ++index) {
    const Shape& shape = ctx.shape(index);
    if (shape.ranked() && (model == nullptr || (is_plainly_empty(*model) && !is_plainly_empty(shape)))) model = &shape;
  }
  if (model == nullptr) return ctx.set_output(0, type, {});
  const std::size_t axis = checked_axis(ctx, ctx.node().int_attribute("axis"), model->rank());
  Dims sizes = model->to_dims();
  sizes[axis] = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const Shape shape = shape_of_rank(ctx, index, sizes.size());
    sizes[axis] += shape[axis];
    // Exporters start a concatenation with an empty tensor of any sizes, and runtimes let them.
    if (shape[axis].is(0) && !is_plainly_empty(*model)) continue;
    for (std::size_t other = 0; other < sizes.size(); ++other) {
      if (other != axis && !identical(sizes[other], shape[other])) sizes[other] = ctx.unify(sizes[other], shape[other]);
    }
  }
  const Shape shape(sizes);
  ctx.set_output(0, type, shape);
  if (const std::optional<Ints> small = small_sizes(shape)) follow_concat(ctx, *small, axis);
}

inline Dims split_lengths(ShapeContext& ctx, Dim size) {
  const std::size_t count = ctx.node().output_count();
  if (count == 0) ctx.fail("it has no outputs");
  std::optional<Dims> lengths = formula_list_argument(ctx, "split", 1, 13);
  if (!lengths && has_input(ctx, 1)) {
    lengths.emplace(count);
    for (Dim& length : *lengths) length = ctx.data_dependent_size(0, size);
  }
  if (lengths && !lengths->empty()) {
    if (lengths->size() != count) ctx.fail("it has ", lengths->size(), " lengths for ", count, " outputs");
    Dim total = 0;
    for (const Dim length : *lengths) {
      ctx.require(length >= 0);
      total += length;
    }
    ctx.unify(size, total);
    return *lengths;
  }
  Dims equal(count);
  if (ctx.node().attribute("num_outputs") == nullptr) {
    std::fill(equal.begin(), equal.end(), exact_quotient(ctx, size, count));
    return equal;
  }
  if (const std::int64_t stated = ctx.node().int_attribute("num_outputs"); !Dim(count).is(stated)) {
    ctx.fail("num_outputs is ", stated, ", but it has ", count, " outputs");
  }
  std::fill(equal.begin(), equal.end(), ceil_div(size, count));
  equal.back() = size - equal.front() * (count - 1);
  ctx.require(equal.back() >= 0);
  return equal;
}

inline void infer_split(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  const ElementType type = ctx.element_type(0);
  if (!shape.ranked()) {
    for (std::size_t output = 0; output < ctx.node().output_count(); ++output) ctx.set_output(output, type, {});
    return;
  }
  const std::size_t axis = checked_axis(ctx, ctx.node().int_attribute("axis", 0), shape.rank());
  const Dims lengths = split_lengths(ctx, shape[axis]);
  for (std::size_t output = 0; output < lengths.size(); ++output) {
    ctx.set_output(output, type, with_size(shape, axis, lengths[output]));
  }
  const Followed contents = followed(ctx.input(0));
  const std::optional<Ints> sizes = contents ? small_sizes(shape) : std::nullopt;
  std::int64_t next = 0;
  for (std::size_t output = 0; sizes && output < lengths.size(); ++output) {
    const MaybeConstant length = constant(lengths[output]);
    if (!length || length.value() > (*sizes)[axis] - next) return;
    Ints positions(static_cast<std::size_t>(length.value()));
    for (std::int64_t& position : positions) position = next++;
    set_followed(ctx, output, take_along(*contents, *sizes, axis, positions));
  }
}

/// Follows padding with a constant, of integers.
inline void follow_pad(ShapeContext& ctx, const Axes& axes, const Dims& pads, const Shape& padded) {
  const std::optional<Ints> to = small_sizes(padded);
  if (!to || ctx.input(0).elements() == nullptr || ctx.node().opset() < 11) return;
  const Dims* fill = has_input(ctx, 2) ? ctx.input(2).elements() : nullptr;
  if (has_input(ctx, 2) && (fill == nullptr || fill->size() != 1)) return;
  Followed contents = followed(ctx.input(0));
  std::optional<Ints> current = small_sizes(ctx.shape(0));
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const std::size_t axis = axes[index];
    if (!current || !constant(pads[index])) return;
    Ints positions;
    for (std::int64_t position = 0; position < (*to)[axis]; ++position) {
      const std::int64_t source = constant(position - pads[index]).value();
      positions.push_back(source >= 0 && source < (*current)[axis] ? source : -1);
    }
    contents = take_along(*contents, *current, axis, positions, fill == nullptr ? Dim(0) : fill->front());
    (*current)[axis] = (*to)[axis];
  }
  set_followed(ctx, 0, contents);
}

inline void infer_pad(ShapeContext& ctx) {
  const ElementType type = shared_type(ctx, {0, 2});
  const std::optional<Dims> pads = formula_list_argument(ctx, "pads", 1, 11);
  const ListArgument given_axes = list_argument(ctx, "axes", 3, 18);
  const Shape shape = pads && !given_axes.given ? shape_of_rank(ctx, 0, pads->size() / 2) : ctx.shape(0);
  if (!shape.ranked()) return ctx.set_output(0, type, {});
  const Axes axes =
      given_axes.values ? checked_axes(ctx, *given_axes.values, shape.rank()) : leading_axes(shape.rank());
  Dims sizes = shape.to_dims();
  if (!pads || (given_axes.given && !given_axes.values)) {
    for (const std::size_t axis : axes) sizes[axis] = ctx.data_dependent_size();
    return ctx.set_output(0, type, sizes);
  }
  if (pads->size() != 2 * axes.size()) ctx.fail("it has ", pads->size(), " pads for ", axes.size(), " axes");
  const bool fills = ctx.node().string_attribute("mode", "constant") == "constant";
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const Dim added = (*pads)[index] + (*pads)[index + axes.size()];
    if (added.is(0)) continue;
    Dim& size = sizes[axes[index]];
    size = with_one_unknown(ctx, size + added, any_size);
    ctx.require(size >= 0);
  }
  if (!fills) {  // the other modes copy elements, so there must be some
    for (const std::size_t axis : axes) {
      if (!identical(sizes[axis], shape[axis])) ctx.require(shape[axis] >= 1 || any_zero(sizes));
    }
  }
  ctx.set_output(0, type, sizes);
  if (fills) follow_pad(ctx, axes, *pads, sizes);
}

inline void infer_center_crop_pad(ShapeContext& ctx) {
  const std::optional<Dims> target = formula_list_argument(ctx, {}, 1, 0);
  const Ints* given_axes = ctx.node().ints_attribute("axes");
  const Shape shape = target && given_axes == nullptr ? shape_of_rank(ctx, 0, target->size()) : ctx.shape(0);
  if (!shape.ranked()) return ctx.set_output(0, ctx.element_type(0), {});
  const Axes axes = given_axes == nullptr ? leading_axes(shape.rank()) : checked_axes(ctx, *given_axes, shape.rank());
  if (target && target->size() != axes.size()) ctx.fail("it has ", target->size(), " sizes for ", axes.size(), " axes");
  Dims sizes = shape.to_dims();
  for (std::size_t index = 0; index < axes.size(); ++index) {
    sizes[axes[index]] = target ? (*target)[index] : ctx.data_dependent_size();
    ctx.require(sizes[axes[index]] >= 0);
  }
  ctx.set_output(0, ctx.element_type(0), sizes);
}

DIMGUARD_INLINE void add_joining_rules(ShapeRules& rules) {
  add_rule(rules, {op::CenterCropPad}, infer_center_crop_pad);
  add_rule(rules, {op::Concat}, infer_concat);
  add_rule(rules, {op::Pad}, infer_pad);
  add_rule(rules, {op::Split}, infer_split);
}

}  // namespace dimguard::detail::rules
