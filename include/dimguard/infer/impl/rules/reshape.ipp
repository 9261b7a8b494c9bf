// Reshape, whose target may be computed, and may then turn out to be 0 or -1 at some sizes.
#pragma once

#include <algorithm>
#include <utility>

#include "dimguard/infer/impl/rules/families.hpp"
#include "dimguard/infer/impl/rules/followed.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail::rules {

/// Removes the sizes that both lists have, and returns them.
inline Dims cancel_common_sizes(Dims& left, Dims& right) {
  Dims common;
  for (auto size = left.begin(); size != left.end();) {
    const auto twin = std::find_if(right.begin(), right.end(), [&](Dim other) { return identical(other, *size); });
    if (twin == right.end()) {
      ++size;
      continue;
    }
    common.push_back(*size);
    right.erase(twin);
    size = left.erase(size);
  }
  return common;
}

/// Requires two lists of sizes to have one product.
inline void require_same_count(ShapeContext& ctx, Dims from, Dims to) {
  const Dims common = cancel_common_sizes(from, to);
  const Dim before = product(from);
  const Dim after = product(to);
  if (!identical(before, after)) ctx.require(before == after || any_zero(common));
}

/// The product of the sizes, without a choice that it does not depend on: `n * select(n == 0, 1, n)`, which a computed
/// target leaves, is `n * n`.
inline Dim plain_product(const ShapeContext& ctx, Dims sizes) {
  const Dim whole = product(sizes);
  for (Dim& size : sizes) {
    const Syntax syntax = constant(size) || sizes.size() < 2 ? Syntax() : syntax_of(size);
    for (std::size_t arm = 1; syntax.kind == Syntax::Select && arm <= 2; ++arm) {
      const Dim choice = std::exchange(size, syntax.operands[arm]);
      if (ctx.proven(product(sizes) == whole)) break;
      size = choice;
    }
  }
  return product(sizes);
}

/// The size that -1 stands for beside `others`.
inline Dim remaining_size(ShapeContext& ctx, Dims from, Dims others) {
  for (const Dim size : others) {
    if (size.is(0)) ctx.fail("its target has -1 beside a size 0");
    if (!constant(size)) ctx.require(size >= 1);
  }
  for (Dim& size : others) size = ctx.simplify(size);
  for (Dim& size : from) size = ctx.simplify(size);
  cancel_common_sizes(from, others);
  return exact_quotient(ctx, plain_product(ctx, from), product(others));
}

/// What entry `axis` of the target stands for unless it is -1.
inline Dim stated_size(ShapeContext& ctx, Dim entry, std::size_t axis, bool allow_zero) {
  if (allow_zero || (constant(entry) && !entry.is(0))) return entry;
  const Shape& input = ctx.shape(0);
  if (!input.ranked()) return known_where(ctx, entry != 0, entry);
  if (axis < input.rank()) return entry.is(0) ? input[axis] : choose(ctx, entry == 0, input[axis], entry);
  if (entry.is(0)) ctx.fail("its target copies axis ", axis, " of ", input);
  ctx.require(entry != 0);
  return entry;
}

inline Dims sizes_but(Dims sizes, std::size_t axis) {
  sizes.erase(sizes.begin() + static_cast<std::ptrdiff_t>(axis));
  return sizes;
}

/// Resolves the entries at `undecided`, each of which is -1 at some sizes.
inline Dims resolve_undecided(ShapeContext& ctx, const Dims& target, const Dims& stated, const Axes& undecided,
                              Dim count) {
  Dims sizes = stated;
  Cond earlier(false);
  for (const std::size_t axis : undecided) {
    const Cond inferred = target[axis] == -1;
    const Dims others = sizes_but(stated, axis);
    ctx.require(!inferred || !(earlier || any_zero(others)));
    earlier = earlier || inferred;
    sizes[axis] = select(inferred, floor_div(count, product(others)), stated[axis]);
    ctx.require(sizes[axis] >= 0);
  }
  ctx.require(product(sizes) == count);
  return sizes;
}

inline Shape reshaped(ShapeContext& ctx, const Dims& target) {
  const bool allow_zero = ctx.node().opset() >= 14 && flag(ctx, "allowzero");
  const auto minus_one = [](Dim entry) { return entry.is(-1); };
  if (std::count_if(target.begin(), target.end(), minus_one) > 1) ctx.fail("its target has -1 more than once");
  const auto inferred =
      static_cast<std::size_t>(std::find_if(target.begin(), target.end(), minus_one) - target.begin());
  const bool infers = inferred < target.size();

  Dims sizes(target.size());
  Axes undecided;
  for (std::size_t axis = 0; axis < target.size(); ++axis) {
    const Dim entry = target[axis];
    if (constant(entry)) {
      if (constant(entry).value() < -1) ctx.fail("its target has the size ", entry);
    } else if (!ctx.proven(entry >= 0)) {
      ctx.require(entry >= (infers ? 0 : -1));
      if (!infers && !ctx.proven(entry >= 0)) undecided.push_back(axis);
    }
    sizes[axis] = stated_size(ctx, entry, axis, allow_zero);
  }

  const Shape& input = ctx.shape(0);
  Dims from;
  if (input.ranked()) {
    from = input.to_dims();
  } else if (const std::optional<Dim> count = element_count(ctx.input(0))) {
    from = {*count};
  } else {
    from = {ctx.unknown_size()};
  }
  if (!undecided.empty()) return resolve_undecided(ctx, target, sizes, undecided, product(from));
  if (infers) {
    sizes[inferred] = remaining_size(ctx, std::move(from), sizes_but(sizes, inferred));
  } else {
    require_same_count(ctx, std::move(from), sizes);
  }
  return sizes;
}

inline void infer_reshape(ShapeContext& ctx) {
  expect_type(ctx, 1, ElementType::Int64);
  const std::optional<std::size_t> rank = list_length(ctx, 1);
  if (const Dims* target = ctx.input(1).elements(); target != nullptr && target->size() <= limits::rank) {
    return set_reshaped(ctx, reshaped(ctx, *target));
  }
  const std::optional<Dim> count = element_count(ctx.input(0));
  require_unseen(ctx);
  if (rank == 1U && count) return set_reshaped(ctx, {*count});
  const Shape shape = rank ? unknown_shape(ctx, *rank) : Shape();
  if (shape.ranked() && count) ctx.require(shape.element_count() == *count);
  set_reshaped(ctx, shape);
}

DIMGUARD_INLINE void add_reshape_rule(ShapeRules& rules) { add_rule(rules, {op::Reshape}, infer_reshape); }

}  // namespace dimguard::detail::rules
