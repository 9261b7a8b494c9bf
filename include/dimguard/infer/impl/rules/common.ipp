#pragma once

#include <algorithm>
#include <numeric>

#include "dimguard/infer/impl/rule_frame.hpp"
#include "dimguard/infer/impl/rules/common.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail::rules {

DIMGUARD_INLINE void add_rule(ShapeRules& rules, std::initializer_list<Op> ops, void (*rule)(ShapeContext&)) {
  for (const Op code : ops) rules.add(code, rule);
}

DIMGUARD_INLINE std::int64_t positive_attribute(const ShapeContext& ctx, std::string_view name,
                                                std::optional<std::int64_t> fallback) {
  const std::int64_t value = ctx.node().int_attribute(name, fallback);
  if (value < 1) ctx.fail("attribute ", name, " is ", value, " but must be positive");
  return value;
}

inline void merge_input_type(const ShapeContext& ctx, std::size_t index, ElementType& shared) {
  const Value value = ctx.node().input(index);
  if (!value || value.element_type() == ElementType::Undefined) return;
  if (shared != ElementType::Undefined && shared != value.element_type()) {
    ctx.fail("its inputs must have one element type, but are ", shared, " and ", value.element_type());
  }
  shared = value.element_type();
}

DIMGUARD_INLINE ElementType shared_type(const ShapeContext& ctx, std::initializer_list<std::size_t> inputs) {
  ElementType shared = ElementType::Undefined;
  for (const std::size_t index : inputs) merge_input_type(ctx, index, shared);
  return shared;
}

DIMGUARD_INLINE ElementType shared_type(const ShapeContext& ctx) {
  ElementType shared = ElementType::Undefined;
  for (std::size_t index = 0; index < ctx.node().input_count(); ++index) merge_input_type(ctx, index, shared);
  return shared;
}

DIMGUARD_INLINE ElementType type_attribute(const ShapeContext& ctx, std::string_view name, ElementType fallback) {
  const std::int64_t code = ctx.node().int_attribute(name, 0);
  if (code < 0 || code > INT32_MAX) ctx.fail("attribute ", name, " is ", code, ", which is no element type");
  return code == 0 ? fallback : static_cast<ElementType>(code);
}

DIMGUARD_INLINE void expect_type(const ShapeContext& ctx, std::size_t index, ElementType type) {
  if (!has_input(ctx, index)) return;
  const ElementType actual = ctx.element_type(index);
  if (actual != ElementType::Undefined && actual != type)
    ctx.fail("input ", index, " must be ", type, ", not ", actual);
}

DIMGUARD_INLINE void expect_index_type(const ShapeContext& ctx, std::size_t index) {
  if (has_input(ctx, index) && ctx.element_type(index) != ElementType::Int32)
    expect_type(ctx, index, ElementType::Int64);
}

DIMGUARD_INLINE std::size_t checked_axis(const ShapeContext& ctx, std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) ctx.fail("axis ", axis, " is out of range for rank ", rank);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

DIMGUARD_INLINE Axes checked_axes(const ShapeContext& ctx, std::span<const std::int64_t> axes, std::size_t rank) {
  Axes checked;
  checked.reserve(std::min(axes.size(), rank));
  for (const std::int64_t given : axes) {
    const std::size_t axis = checked_axis(ctx, given, rank);
    if (std::find(checked.begin(), checked.end(), axis) != checked.end()) ctx.fail("axis ", axis, " is named twice");
    checked.push_back(axis);
  }
  return checked;
}

DIMGUARD_INLINE Axes leading_axes(std::size_t count) {
  Axes axes(count);
  std::iota(axes.begin(), axes.end(), std::size_t{0});
  return axes;
}

DIMGUARD_INLINE Shape unknown_shape(ShapeContext& ctx, std::size_t rank) {
  if (rank > limits::rank) return {};
  Dims sizes(rank);
  for (Dim& size : sizes) size = ctx.unknown_size();
  return sizes;
}

DIMGUARD_INLINE Shape shape_of_rank(ShapeContext& ctx, std::size_t index, std::size_t rank) {
  const Shape& shape = ctx.shape(index);
  if (shape.has_rank(rank)) return shape;
  if (shape.ranked() || rank > limits::rank) ctx.fail("input ", index, " must have rank ", rank, ", but is ", shape);
  return unknown_shape(ctx, rank);
}

DIMGUARD_INLINE void expect_least_rank(const ShapeContext& ctx, std::size_t index, std::size_t rank) {
  const Shape& shape = ctx.shape(index);
  if (shape.ranked() && shape.rank() < rank)
    ctx.fail("input ", index, " needs rank ", rank, " or more, but is ", shape);
}

DIMGUARD_INLINE void require_shape(ShapeContext& ctx, std::size_t index, const Shape& sizes) {
  if (!has_input(ctx, index) || identical(ctx.shape(index), sizes)) return;
  if (!sizes.ranked() || !ctx.shape(index).ranked()) return require_unseen(ctx);
  const Shape actual = shape_of_rank(ctx, index, sizes.rank());
  for (std::size_t axis = 0; axis < sizes.rank(); ++axis) ctx.unify(actual[axis], sizes[axis]);
}

DIMGUARD_INLINE void require_single(ShapeContext& ctx, std::size_t index) {
  if (!has_input(ctx, index) || !ctx.shape(index).ranked()) return;
  for (const Dim size : ctx.shape(index)) {
    if (constant(size) && !size.is(1)) ctx.fail("input ", index, " must be a scalar, but is ", ctx.shape(index));
    if (!size.is(1)) ctx.require(size == 1);
  }
}

DIMGUARD_INLINE void require_of_new_node(ShapeContext& ctx, Cond cond) {
  if (frame_of(ctx).scope.unproven != nullptr) ctx.require(cond);
}

DIMGUARD_INLINE void require_unseen(ShapeContext& ctx) {
  if (frame_of(ctx).scope.unproven != nullptr) ctx.require(ctx.unknown_size() == 0);
}

DIMGUARD_INLINE std::optional<std::size_t> list_length(const ShapeContext& ctx, std::size_t index) {
  const Shape& shape = ctx.shape(index);
  if (!shape.ranked()) return {};
  if (shape.rank() > 1) ctx.fail("input ", index, " must be a list, but is ", shape);
  if (shape.rank() == 0) return 1;
  const MaybeConstant length = constant(shape[0]);
  if (!length) return {};
  return static_cast<std::size_t>(length.value());
}

DIMGUARD_INLINE ListArgument list_argument(const ShapeContext& ctx, std::string_view attribute, std::size_t index,
                                           int input_since) {
  if (ctx.node().opset() < input_since) {
    const Ints* values = ctx.node().ints_attribute(attribute);
    return values == nullptr ? ListArgument{} : ListArgument{true, values->size(), *values};
  }
  if (!has_input(ctx, index)) return {};
  expect_index_type(ctx, index);
  ListArgument list{true, list_length(ctx, index)};
  if (const MaybeIntegers values = ctx.input(index).constant_integers()) list.values = *values;
  if (list.length == 0U) list.values.emplace();
  return list;
}

DIMGUARD_INLINE std::optional<Dims> formula_list_argument(ShapeContext& ctx, std::string_view attribute,
                                                          std::size_t index, int input_since) {
  if (ctx.node().opset() >= input_since && has_input(ctx, index)) {
    expect_index_type(ctx, index);
    if (!list_length(ctx, index)) return {};
    if (const Dims* formulas = ctx.elements_or_symbols(index)) return *formulas;
  }
  const ListArgument list = list_argument(ctx, attribute, index, input_since);
  if (!list.values) return {};
  return Dims(list.values->begin(), list.values->end());
}

DIMGUARD_INLINE Dim size_argument(ShapeContext& ctx, std::size_t index, std::int64_t least) {
  require_single(ctx, index);
  const Dims* formulas = ctx.elements_or_symbols(index);
  if (formulas == nullptr || formulas->size() != 1) return ctx.data_dependent_size(least);
  const Dim size = formulas->front();
  ctx.require(size >= least);
  return size;
}

DIMGUARD_INLINE Dim choose(const ShapeContext& ctx, Cond cond, Dim yes, Dim no) {
  if (identical(yes, no)) return yes;
  const Truth truth = ctx.decide(cond);
  if (truth == Truth::Unknown) return select(cond, yes, no);
  return truth == Truth::True ? yes : no;
}

/// Where the innermost choices between an exact size and an open one take the exact.
inline Cond choosing_exact_arms(Dim size) {
  Cond all(true);
  if (is_exact(size)) return all;
  const auto [kind, parts, number, symbol] = syntax_of(size);
  if (kind == Syntax::Select && is_exact(parts[0]) && is_exact(parts[1]) != is_exact(parts[2])) {
    return is_exact(parts[1]) ? parts[0] != 0 : parts[0] == 0;
  }
  for (const Dim part : parts) all = all && choosing_exact_arms(part);
  return all;
}

/// Narrows `valid` to where `size` takes its exact arms, and gives the size there.
inline Dim on_exact_arms(const ShapeContext& ctx, Cond& valid, Dim size) {
  const RuleFrame& frame = frame_of(ctx);
  constexpr int most_levels = 3;
  for (int level = 0; level < most_levels; ++level) {
    const Cond exact = choosing_exact_arms(size);
    if (identical(exact, Cond(true))) break;
    Facts there(frame.ledger.symbols, *frame.scope.facts);
    if (!there.assume(exact)) break;
    size = there.simplify(size);
    valid = exact && there.simplify(valid);
  }
  return size;
}

// The new unknown also covers the cases in which `size` is open already. Kept inside, they would double with each node.
DIMGUARD_INLINE Dim known_where(ShapeContext& ctx, Cond valid, Dim size) {
  if (ctx.proven(valid)) return size;
  size = on_exact_arms(ctx, valid, size);
  return choose(ctx, valid, size, ctx.unknown_size());
}

DIMGUARD_INLINE Dim with_one_unknown(ShapeContext& ctx, Dim number, Interval bounds) {
  const auto is_unknown = [](const Symbol* symbol) { return symbol->kind == SymbolKind::Unknown; };
  if (is_exact(number) || std::ranges::count_if(symbols_of(number), is_unknown) < 2) return number;
  Cond valid(true);
  const Dim exact = on_exact_arms(ctx, valid, number);
  if (!is_exact(exact) || !is_exact(valid)) return number;
  // Made of sizes, since an unknown of any magnitude would make all arithmetic on it look as if it overflowed.
  const Dim first = ctx.unknown_size();
  if (bounds.min >= INT32_MIN) return choose(ctx, valid, exact, bounds.min + first);
  return choose(ctx, valid, exact, (bounds.max <= INT32_MAX ? Dim(bounds.max) : ctx.unknown_size()) - first);
}

DIMGUARD_INLINE Cond any_zero(std::span<const Dim> sizes) {
  Cond any(false);
  for (const Dim size : sizes) {
    if (size.is(0)) return Cond(true);
    if (!constant(size)) any = any || size == 0;
  }
  return any;
}

DIMGUARD_INLINE Dim exact_quotient(ShapeContext& ctx, Dim size, Dim divisor) {
  if (divisor.is(1)) return size;
  ctx.require(size % divisor == 0);
  return floor_div(size, divisor);
}

DIMGUARD_INLINE std::optional<Dim> element_count(Value value) {
  // Bounded, so that a long chain costs no quadratic time.
  for (int step = 0; step < 8 && value && !value.shape().ranked() && value.producer(); ++step) {
    const Node node = value.producer();
    const bool picks_from_list =
        is_known_as(node, "ai.onnx.ml", "ArrayFeatureExtractor") && node.input(0) && node.input(0).shape().has_rank(1);
    if (!picks_from_list && node.op() != op::Squeeze && node.op() != op::Cast && node.op() != op::Identity) break;
    value = node.input(picks_from_list ? 1 : 0);
  }
  if (!value || !value.shape().ranked()) return {};
  return value.shape().element_count();
}

DIMGUARD_INLINE Shape with_size(const Shape& shape, std::size_t axis, Dim size) {
  if (identical(shape[axis], size)) return shape;
  Dims sizes = shape.to_dims();
  sizes[axis] = size;
  return sizes;
}

DIMGUARD_INLINE Dim broadcast_sizes(ShapeContext& ctx, Dim a, Dim b) {
  if (b.is(1) || identical(a, b)) return a;
  if (a.is(1)) return b;
  if (constant(a) && constant(b)) ctx.fail("sizes ", a, " and ", b, " do not broadcast");
  ctx.require(broadcastable(a, b));
  if (constant(a)) return a;
  return constant(b) ? b : broadcast(a, b);
}

/// Whether broadcasting with `narrow` plainly leaves `wide` as it is.
inline bool absorbs(std::span<const Dim> wide, std::span<const Dim> narrow) {
  return narrow.size() <= wide.size() && std::equal(narrow.rbegin(), narrow.rend(), wide.rbegin(),
                                                    [](Dim n, Dim w) { return n.is(1) || identical(n, w); });
}

DIMGUARD_INLINE Shape broadcast_shapes(ShapeContext& ctx, const Shape& a, const Shape& b) {
  if (!a.ranked() || !b.ranked()) {
    if (b.has_rank(0) || (a.identity() != 0 && a.identity() == b.identity())) return a;
    return a.has_rank(0) ? b : Shape();
  }
  if (absorbs(a.dims(), b.dims())) return a;
  if (absorbs(b.dims(), a.dims())) return b;
  const std::size_t rank = std::max(a.rank(), b.rank());
  const auto aligned = [rank](const Shape& shape, std::size_t axis) {
    return axis + shape.rank() < rank ? Dim(1) : shape[axis + shape.rank() - rank];
  };
  Dims sizes(rank);
  for (std::size_t axis = 0; axis < rank; ++axis)
    sizes[axis] = broadcast_sizes(ctx, aligned(a, axis), aligned(b, axis));
  return sizes;
}

DIMGUARD_INLINE void require_broadcast_to(ShapeContext& ctx, std::size_t index, const Shape& target) {
  if (!has_input(ctx, index)) return;
  const Shape& shape = ctx.shape(index);
  if (shape.has_rank(0) || identical(shape, target)) return;
  if (!shape.ranked() || !target.ranked()) return require_unseen(ctx);
  if (shape.rank() > target.rank()) ctx.fail("input ", index, " is ", shape, ", which does not broadcast to ", target);
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    const Dim size = shape[axis];
    const Dim wanted = target[axis + target.rank() - shape.rank()];
    if (!size.is(1) && !identical(size, wanted)) ctx.require(size == wanted || size == 1);
  }
}

}  // namespace dimguard::detail::rules
