// Operators that read or write a tensor at given positions.
#pragma once

#include <algorithm>
#include <utility>

#include "dimguard/infer/impl/rules/families.hpp"
#include "dimguard/infer/impl/rules/followed.hpp"

namespace dimguard::detail::rules {

/// Requires the indices in input 1 to be within `sizes`, which they address in turn, unless `excused` holds.
inline void require_indices_within(ShapeContext& ctx, std::span<const Dim> sizes, Cond excused = Cond(false)) {
  const Value indices = ctx.input(1);
  const bool strict = identical(excused, Cond(false));
  const auto require = [&](Cond cond) { ctx.require(strict ? cond : cond || excused); };
  const Dims* formulas = indices.elements();
  const Tensor* tensor = is_integer(indices.element_type()) ? indices.tensor() : nullptr;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const Dim size = sizes[axis];
    if (formulas == nullptr && tensor == nullptr) {
      if (indices.shape().ranked() && !ctx.proven(size >= 1)) require(size >= 1 || any_zero(indices.shape().dims()));
      continue;
    }
    std::int64_t last = -1;  // the axis must be longer than this
    for (std::size_t at = axis; at < (formulas != nullptr ? formulas->size() : tensor->count()); at += sizes.size()) {
      const Dim index = formulas != nullptr ? (*formulas)[at] : Dim(tensor->integer_at(at));
      if (const MaybeConstant number = constant(index)) {
        last = std::max(last, number.value() < 0 ? -(number.value() + 1) : number.value());
      } else {
        require(index < size);
        require(index >= -size);
      }
    }
    if (strict && constant(size) && last >= constant(size).value())
      ctx.fail("an index is out of range for size ", size);
    if (last >= 0) require(size > last);
  }
}

/// The numbers in input 1 counted from the front of `sizes`, which they address in turn; nothing if one is outside.
inline std::optional<Ints> known_positions(const ShapeContext& ctx, std::span<const std::int64_t> sizes) {
  const MaybeIntegers given = ctx.input(1).elements() == nullptr ? MaybeIntegers() : ctx.input(1).constant_integers();
  if (!given) return {};
  Ints positions = *given;
  for (std::size_t at = 0; at < positions.size(); ++at) {
    const std::int64_t size = sizes[at % sizes.size()];
    std::int64_t& position = positions[at];
    if (position < -size || position >= size) return {};
    if (position < 0) position += size;
  }
  return positions;
}

inline void infer_gather(ShapeContext& ctx) {
  expect_index_type(ctx, 1);
  const Shape& data = ctx.shape(0);
  const Shape& indices = ctx.shape(1);
  if (!data.ranked()) return ctx.set_output(0, ctx.element_type(0), {});
  const std::size_t axis = checked_axis(ctx, ctx.node().int_attribute("axis", 0), data.rank());
  require_indices_within(ctx, data.dims().subspan(axis, 1));
  if (data.rank() == 1) {
    ctx.set_output(0, ctx.element_type(0), indices);
  } else if (indices.ranked()) {
    Dims sizes(data.begin(), data.begin() + axis);
    sizes.insert(sizes.end(), indices.begin(), indices.end());
    sizes.insert(sizes.end(), data.begin() + axis + 1, data.end());
    ctx.set_output(0, ctx.element_type(0), sizes);
  } else {
    ctx.set_output(0, ctx.element_type(0), {});
  }
  const Followed contents = followed(ctx.input(0));
  const std::optional<Ints> from = contents ? small_sizes(data) : std::nullopt;
  if (!from) return;
  if (const std::optional<Ints> positions = known_positions(ctx, std::span(*from).subspan(axis, 1))) {
    set_followed(ctx, 0, take_along(*contents, *from, axis, *positions));
  }
}

/// What GatherElements and ScatterElements share.
struct ElementAccess {
  Shape data;
  Shape indices;
  std::optional<Ints> offsets{};  ///< into the data, one for each index, if they are known
};

inline ElementAccess element_access(ShapeContext& ctx) {
  expect_index_type(ctx, 1);
  const Shape& ranked = ctx.shape(ctx.shape(0).ranked() ? 0 : 1);
  if (!ranked.ranked()) {
    require_unseen(ctx);
    return {ctx.shape(0), ctx.shape(1)};
  }
  const std::size_t rank = ranked.rank();
  ElementAccess access{shape_of_rank(ctx, 0, rank), shape_of_rank(ctx, 1, rank)};
  const std::size_t axis = checked_axis(ctx, ctx.node().int_attribute("axis", 0), rank);
  require_indices_within(ctx, access.data.dims().subspan(axis, 1));
  for (std::size_t other = 0; other < rank; ++other) {
    if (other == axis || identical(access.indices[other], access.data[other])) continue;
    ctx.require(access.indices[other] <= access.data[other] || any_zero(access.indices.dims()));
  }

  const std::optional<Ints> from = small_sizes(access.data);
  const std::optional<Ints> to = from ? small_sizes(access.indices) : std::nullopt;
  const std::optional<Ints> positions = to ? known_positions(ctx, std::span(*from).subspan(axis, 1)) : std::nullopt;
  if (!positions) return access;
  Ints strides = row_major_strides(*from);
  const std::int64_t stride = std::exchange(strides[axis], 0);
  access.offsets = strided_offsets(*to, strides);
  for (std::size_t at = 0; at < positions->size(); ++at) (*access.offsets)[at] += (*positions)[at] * stride;
  return access;
}

inline void infer_gather_elements(ShapeContext& ctx) {
  const ElementAccess access = element_access(ctx);
  ctx.set_output(0, ctx.element_type(0), access.indices);
  if (const Followed contents = access.offsets ? followed(ctx.input(0)) : nullptr) {
    set_followed(ctx, 0, take(*contents, *access.offsets));
  }
}

/// Follows the writing of input 2 at `offsets` into input 0.
inline void follow_scatter(ShapeContext& ctx, const std::optional<Ints>& offsets) {
  const Dims* data = ctx.input(0).elements();
  const Dims* updates = ctx.input(2).elements();
  if (!offsets || data == nullptr || updates == nullptr || updates->size() != offsets->size()) return;
  if (ctx.node().string_attribute("reduction", "none") != "none") return;
  Dims values = *data;
  std::vector<bool> written(values.size());
  for (std::size_t at = 0; at < updates->size(); ++at) {
    const auto offset = static_cast<std::size_t>((*offsets)[at]);
    if (written[offset]) return;  // which update wins is not specified
    written[offset] = true;
    values[offset] = (*updates)[at];
  }
  ctx.set_elements(0, std::move(values));
}

inline void infer_scatter_elements(ShapeContext& ctx) {
  const ElementAccess access = element_access(ctx);
  require_shape(ctx, 2, access.indices);
  ctx.set_output(0, shared_type(ctx, {0, 2}), access.data);
  follow_scatter(ctx, access.offsets);
}

/// The shape of the slices that GatherND reads and ScatterND writes. The last size of the indices says how many axes
/// they address, so the rank is known only if that size is.
inline Shape addressed_shape(ShapeContext& ctx, std::int64_t batch_axes) {
  expect_index_type(ctx, 1);
  expect_least_rank(ctx, 0, 1);
  expect_least_rank(ctx, 1, 1);
  const Shape& data = ctx.shape(0);
  const Shape& indices = ctx.shape(1);
  if (!data.ranked() || !indices.ranked()) return {};
  if (batch_axes < 0 || static_cast<std::size_t>(batch_axes) >= std::min(data.rank(), indices.rank())) {
    ctx.fail("batch_dims is ", batch_axes, " for ", data, " and ", indices);
  }
  const auto batch = static_cast<std::size_t>(batch_axes);
  const std::size_t free_axes = data.rank() - batch;
  ctx.require(indices[-1] <= free_axes);
  Dim depth = indices[-1];
  if (ctx.node().op() == op::GatherND && !constant(depth)) {
    ctx.require(depth >= 1);
    if (free_axes == 1) depth = 1;
  }
  if (!constant(depth)) return {};
  const auto addressed = static_cast<std::size_t>(constant(depth).value());
  Dims sizes(indices.begin(), indices.end() - 1);
  for (std::size_t axis = 0; axis < batch; ++axis) require_of_new_node(ctx, data[axis] == indices[axis]);
  sizes.insert(sizes.end(), data.begin() + batch + addressed, data.end());
  require_indices_within(ctx, data.dims().subspan(batch, addressed), any_zero(data.dims().subspan(batch + addressed)));
  return sizes;
}

/// The offsets of the elements in those slices, if they are known and there are no batch axes.
inline std::optional<Ints> addressed_offsets(const ShapeContext& ctx, const Shape& slices) {
  const std::optional<Ints> from = small_sizes(ctx.shape(0));
  if (!from || !small_sizes(slices) || !constant(ctx.shape(1)[-1]) || ctx.shape(1)[-1].is(0)) return {};
  const auto depth = static_cast<std::size_t>(constant(ctx.shape(1)[-1]).value());
  const std::optional<Ints> positions = known_positions(ctx, std::span(*from).first(depth));
  if (!positions) return {};
  const Ints strides = row_major_strides(*from);
  Ints offsets;
  for (std::size_t at = 0; at < positions->size(); at += depth) {
    std::int64_t first = 0;
    for (std::size_t axis = 0; axis < depth; ++axis) first += (*positions)[at + axis] * strides[axis];
    for (std::int64_t step = 0; step < strides[depth - 1]; ++step) offsets.push_back(first + step);
  }
  return offsets;
}

inline void infer_gather_nd(ShapeContext& ctx) {
  const std::int64_t batch_axes = ctx.node().int_attribute("batch_dims", 0);
  const Shape slices = addressed_shape(ctx, batch_axes);
  ctx.set_output(0, ctx.element_type(0), slices);
  const Followed contents = batch_axes == 0 ? followed(ctx.input(0)) : nullptr;
  if (const std::optional<Ints> offsets = contents ? addressed_offsets(ctx, slices) : std::nullopt) {
    set_followed(ctx, 0, take(*contents, *offsets));
  }
}

inline void infer_scatter_nd(ShapeContext& ctx) {
  const Shape slices = addressed_shape(ctx, 0);
  require_shape(ctx, 2, slices);
  ctx.set_output(0, shared_type(ctx, {0, 2}), ctx.shape(0));
  follow_scatter(ctx, addressed_offsets(ctx, slices));
}

inline void infer_tensor_scatter(ShapeContext& ctx) {
  const Shape& cache = ctx.shape(0);
  ctx.set_output(0, shared_type(ctx, {0, 1}), cache);
  if (!cache.ranked()) return require_unseen(ctx);
  const std::size_t axis = checked_axis(ctx, ctx.node().int_attribute("axis", -2), cache.rank());
  const Dim length = shape_of_rank(ctx, 1, cache.rank())[axis];
  ctx.require(length <= cache[axis]);
  require_shape(ctx, 1, with_size(cache, axis, length));
  require_shape(ctx, 2, {cache[0]});
}

inline void infer_trilu(ShapeContext& ctx) {
  expect_least_rank(ctx, 0, 2);
  require_single(ctx, 1);
  ctx.set_output(0, ctx.element_type(0), ctx.shape(0));
}

inline void infer_reverse_sequence(ShapeContext& ctx) {
  expect_least_rank(ctx, 0, 2);
  const Shape& shape = ctx.shape(0);
  ctx.set_output(0, ctx.element_type(0), shape);
  if (!shape.ranked()) return require_unseen(ctx);
  require_shape(ctx, 1, {shape[checked_axis(ctx, ctx.node().int_attribute("batch_axis", 1), 2)]});
}

DIMGUARD_INLINE void add_indexing_rules(ShapeRules& rules) {
  add_rule(rules, {op::Gather}, infer_gather);
  add_rule(rules, {op::GatherElements}, infer_gather_elements);
  add_rule(rules, {op::GatherND}, infer_gather_nd);
  add_rule(rules, {op::ReverseSequence}, infer_reverse_sequence);
  add_rule(rules, {op::Scatter, op::ScatterElements}, infer_scatter_elements);
  add_rule(rules, {op::ScatterND}, infer_scatter_nd);
  add_rule(rules, {op::TensorScatter}, infer_tensor_scatter);
  add_rule(rules, {op::Trilu}, infer_trilu);
}

}  // namespace dimguard::detail::rules
