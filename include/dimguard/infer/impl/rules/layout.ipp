// Operators that read a tensor's shape, or rearrange and repeat its axes.
#pragma once

#include <algorithm>

#include "dimguard/infer/impl/rules/families.hpp"
#include "dimguard/infer/impl/rules/followed.hpp"

namespace dimguard::detail::rules {

/// The rank of a value whose shape has none. After a Squeeze of all axes of size 1, it is a formula.
inline Dim open_rank(ShapeContext& ctx, Value value) {
  const Node source = value.producer();
  const bool squeezes_all = source.op() == op::Squeeze && !source.input(1) && source.attributes().empty();
  if (!squeezes_all || !source.input(0).shape().ranked()) return ctx.unknown_size();
  Dim rank = 0;
  for (const Dim size : source.input(0).shape()) rank += choose(ctx, size == 1, 0, 1);
  return rank;
}

inline void infer_shape(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  if (!shape.ranked()) {
    const bool whole = ctx.node().attributes().empty();
    return ctx.set_output(0, ElementType::Int64, {whole ? open_rank(ctx, ctx.input(0)) : ctx.unknown_size()});
  }
  const auto rank = static_cast<std::int64_t>(shape.rank());
  const auto bound = [&](std::string_view name, std::int64_t fallback) {
    const std::int64_t axis = ctx.node().int_attribute(name, fallback);
    return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const std::int64_t start = bound("start", 0);
  const std::int64_t end = std::max(start, bound("end", rank));
  ctx.set_output(0, ElementType::Int64, {end - start});
  ctx.set_elements(0, Dims(shape.begin() + start, shape.begin() + end));
}

inline void infer_size(ShapeContext& ctx) {
  ctx.set_output(0, ElementType::Int64, Shape::scalar());
  const std::optional<Dim> count = element_count(ctx.input(0));
  ctx.set_elements(0, {count ? *count : ctx.unknown_size()});
}

inline void infer_flatten(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  const std::int64_t given = ctx.node().int_attribute("axis", 1);
  if (!shape.ranked() && given == 1)
    return set_reshaped(ctx, {first_size_of_unranked(ctx, ctx.input(0)), ctx.unknown_size()});
  if (!shape.ranked()) return set_reshaped(ctx, {given == 0 ? Dim(1) : ctx.unknown_size(), ctx.unknown_size()});
  const std::size_t axis = checked_axis(ctx, given, given < 0 ? shape.rank() : shape.rank() + 1);
  set_reshaped(ctx, {product(shape.dims().first(axis)), product(shape.dims().subspan(axis))});
}

inline Shape squeezed_everywhere(const ShapeContext& ctx, const Shape& shape) {
  Dims sizes;
  for (const Dim size : shape) {
    const Truth one = ctx.decide(size == 1);
    if (one == Truth::Unknown) return {};
    if (one == Truth::False) sizes.push_back(size);
  }
  return sizes;
}

inline Shape squeezed(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  const ListArgument axes = list_argument(ctx, "axes", 1, 13);
  if (!shape.ranked()) return {};
  if (!axes.given) return squeezed_everywhere(ctx, shape);
  if (axes.length == 0U) {  // the spec removes no axis here, and ONNX Runtime all of size 1
    return squeezed_everywhere(ctx, shape).has_rank(shape.rank()) ? shape : Shape();
  }
  if (!axes.values)
    return axes.length && *axes.length <= shape.rank() ? unknown_shape(ctx, shape.rank() - *axes.length) : Shape();
  for (const std::int64_t given : *axes.values) {
    const Dim size = shape[checked_axis(ctx, given, shape.rank())];
    if (constant(size) && !size.is(1)) ctx.fail("axis ", given, " of ", shape, " is not 1");
    if (!size.is(1)) ctx.require(size == 1);
  }
  Dims sizes;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    const auto names_axis = [&](std::int64_t given) { return checked_axis(ctx, given, shape.rank()) == axis; };
    if (std::none_of(axes.values->begin(), axes.values->end(), names_axis)) sizes.push_back(shape[axis]);
  }
  return sizes;
}

inline void infer_squeeze(ShapeContext& ctx) { set_reshaped(ctx, squeezed(ctx)); }

inline void infer_unsqueeze(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  const ListArgument axes = list_argument(ctx, "axes", 1, 13);
  if (!axes.given) ctx.fail("it has no axes");
  if (!shape.ranked() || !axes.length || *axes.length > limits::rank) return set_reshaped(ctx, {});
  const std::size_t rank = shape.rank() + *axes.length;
  if (!axes.values) return set_reshaped(ctx, unknown_shape(ctx, rank));
  const Axes added = checked_axes(ctx, *axes.values, rank);
  Dims sizes(rank, Dim(1));
  const Dim* next = shape.begin();
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (std::find(added.begin(), added.end(), axis) == added.end()) sizes[axis] = *next++;
  }
  set_reshaped(ctx, sizes);
}

inline void infer_transpose(ShapeContext& ctx) {
  const Ints* perm = ctx.node().ints_attribute("perm");
  if (perm != nullptr && perm->empty()) perm = nullptr;
  // Unlike the axes of other operators, these do not count from the back.
  if (perm != nullptr && *std::min_element(perm->begin(), perm->end()) < 0) ctx.fail("perm has a negative axis");
  if (perm == nullptr && !ctx.shape(0).ranked()) return ctx.set_output(0, ctx.element_type(0), {});
  const Shape shape = perm == nullptr ? ctx.shape(0) : shape_of_rank(ctx, 0, perm->size());
  Axes order = perm == nullptr ? leading_axes(shape.rank()) : checked_axes(ctx, *perm, shape.rank());
  if (perm == nullptr) std::reverse(order.begin(), order.end());
  Dims sizes(order.size());
  for (std::size_t axis = 0; axis < order.size(); ++axis) sizes[axis] = shape[order[axis]];
  ctx.set_output(0, ctx.element_type(0), sizes);

  const Followed contents = followed(ctx.input(0));
  const std::optional<Ints> from = contents ? small_sizes(shape) : std::nullopt;
  if (!from) return;
  const Ints strides = row_major_strides(*from);
  Ints permuted;
  for (const std::size_t axis : order) permuted.push_back(strides[axis]);
  set_followed(ctx, 0, take(*contents, strided_offsets(*small_sizes(sizes), permuted)));
}

inline void infer_expand(ShapeContext& ctx) {
  expect_type(ctx, 1, ElementType::Int64);
  const std::optional<Dims> target = formula_list_argument(ctx, {}, 1, 0);
  if (!target) return ctx.set_output(0, ctx.element_type(0), {});
  for (const Dim size : *target) ctx.require(size >= 0);
  const Shape shape = broadcast_shapes(ctx, ctx.shape(0), *target);
  ctx.set_output(0, ctx.element_type(0), shape);
  const std::optional<Ints> sizes = small_sizes(shape);
  if (const Followed contents = sizes ? followed(ctx.input(0)) : nullptr) {
    set_followed(ctx, 0, take(*contents, broadcast_offsets(ctx.shape(0), *sizes)));
  }
}

inline void infer_tile(ShapeContext& ctx) {
  expect_type(ctx, 1, ElementType::Int64);
  const std::optional<Dims> repeats = formula_list_argument(ctx, {}, 1, 0);
  if (!repeats) {
    return ctx.set_output(0, ctx.element_type(0),
                          ctx.shape(0).ranked() ? unknown_shape(ctx, ctx.shape(0).rank()) : Shape());
  }
  const Shape shape = shape_of_rank(ctx, 0, repeats->size());
  Dims sizes = shape.to_dims();
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    ctx.require((*repeats)[axis] >= 0);
    sizes[axis] *= (*repeats)[axis];
  }
  ctx.set_output(0, ctx.element_type(0), sizes);

  const std::optional<Ints> to = small_sizes(sizes);
  Followed contents = to ? followed(ctx.input(0)) : nullptr;
  std::optional<Ints> current = contents ? small_sizes(shape) : std::nullopt;
  if (!current) return;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    Ints positions;
    for (std::int64_t position = 0; position < (*to)[axis]; ++position)
      positions.push_back(position % (*current)[axis]);
    contents = take_along(*contents, *current, axis, positions);
    (*current)[axis] = (*to)[axis];
  }
  set_followed(ctx, 0, contents);
}

inline void infer_depth_to_space(ShapeContext& ctx) {
  const Shape x = shape_of_rank(ctx, 0, 4);
  const Dim block = positive_attribute(ctx, "blocksize");
  ctx.set_output(0, ctx.element_type(0), {x[0], exact_quotient(ctx, x[1], block * block), x[2] * block, x[3] * block});
}

inline void infer_space_to_depth(ShapeContext& ctx) {
  const Shape x = shape_of_rank(ctx, 0, 4);
  const Dim block = positive_attribute(ctx, "blocksize");
  ctx.set_output(0, ctx.element_type(0),
                 {x[0], x[1] * block * block, exact_quotient(ctx, x[2], block), exact_quotient(ctx, x[3], block)});
}

DIMGUARD_INLINE void add_layout_rules(ShapeRules& rules) {
  add_rule(rules, {op::DepthToSpace}, infer_depth_to_space);
  add_rule(rules, {op::Expand}, infer_expand);
  add_rule(rules, {op::Flatten}, infer_flatten);
  add_rule(rules, {op::Shape}, infer_shape);
  add_rule(rules, {op::Size}, infer_size);
  add_rule(rules, {op::SpaceToDepth}, infer_space_to_depth);
  add_rule(rules, {op::Squeeze}, infer_squeeze);
  add_rule(rules, {op::Tile}, infer_tile);
  add_rule(rules, {op::Transpose}, infer_transpose);
  add_rule(rules, {op::Unsqueeze}, infer_unsqueeze);
}

}  // namespace dimguard::detail::rules
