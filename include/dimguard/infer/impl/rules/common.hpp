// What the shape rules share: reading axes and arguments, ranks, element types and broadcasting.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>

#include "dimguard/infer/shape_rule.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/symbolic/symbol.hpp"

namespace dimguard::detail::rules {

using Axes = std::vector<std::size_t>;

DIMGUARD_INLINE void add_rule(ShapeRules& rules, std::initializer_list<Op> ops, void (*rule)(ShapeContext&));

inline bool has_input(const ShapeContext& ctx, std::size_t index) { return static_cast<bool>(ctx.node().input(index)); }
inline bool flag(const ShapeContext& ctx, std::string_view name, bool fallback = false) {
  return ctx.node().int_attribute(name, fallback ? 1 : 0) != 0;
}
/// An integer attribute that must be at least 1.
DIMGUARD_INLINE std::int64_t positive_attribute(const ShapeContext& ctx, std::string_view name,
                                                std::optional<std::int64_t> fallback = {});

// Element types

/// The type that those of the inputs that are there must share.
DIMGUARD_INLINE ElementType shared_type(const ShapeContext& ctx, std::initializer_list<std::size_t> inputs);
/// The type that all inputs must share.
DIMGUARD_INLINE ElementType shared_type(const ShapeContext& ctx);
/// The type that an attribute names; `fallback` if it is absent or 0.
DIMGUARD_INLINE ElementType type_attribute(const ShapeContext& ctx, std::string_view name, ElementType fallback);
/// Fails if the input is there and is known not to be of `type`.
DIMGUARD_INLINE void expect_type(const ShapeContext& ctx, std::size_t index, ElementType type);
/// Fails if the input is there and is known to be neither int32 nor int64.
DIMGUARD_INLINE void expect_index_type(const ShapeContext& ctx, std::size_t index);

// Ranks and axes

/// Counts a negative axis from the back; fails if it is out of range.
DIMGUARD_INLINE std::size_t checked_axis(const ShapeContext& ctx, std::int64_t axis, std::size_t rank);
/// Likewise, and fails if an axis is named twice.
DIMGUARD_INLINE Axes checked_axes(const ShapeContext& ctx, std::span<const std::int64_t> axes, std::size_t rank);
/// 0, 1, ... up to `count`.
DIMGUARD_INLINE Axes leading_axes(std::size_t count);
/// New unknown sizes; no rank if `rank` is past the limit.
DIMGUARD_INLINE Shape unknown_shape(ShapeContext& ctx, std::size_t rank);
/// The shape of an input that must have this rank. If its rank is unknown, so are the sizes.
DIMGUARD_INLINE Shape shape_of_rank(ShapeContext& ctx, std::size_t index, std::size_t rank);
/// Fails if the input is known to have fewer axes.
DIMGUARD_INLINE void expect_least_rank(const ShapeContext& ctx, std::size_t index, std::size_t rank);
/// Requires an input, if it is there, to have these sizes.
DIMGUARD_INLINE void require_shape(ShapeContext& ctx, std::size_t index, const Shape& sizes);
/// Requires an input, if it is there, to have one element. Runtimes take a `[1]` where the spec says scalar.
DIMGUARD_INLINE void require_single(ShapeContext& ctx, std::size_t index);
/// For what the spec requires and runtimes do without. It binds a node that a pass proposes, and teaches nothing.
DIMGUARD_INLINE void require_of_new_node(ShapeContext& ctx, Cond cond);
/// For a rule that knows its output but can't see what the operator requires, as of an input of unknown rank. It
/// teaches nothing, and keeps a pass from proposing the node.
DIMGUARD_INLINE void require_unseen(ShapeContext& ctx);

// Arguments

/// The length of a list input, if it is a number.
DIMGUARD_INLINE std::optional<std::size_t> list_length(const ShapeContext& ctx, std::size_t index);

/// A list of integers that older opsets take as an attribute and newer ones as an input.
struct ListArgument {
  bool given = false;
  std::optional<std::size_t> length{};
  std::optional<Ints> values{};
};
DIMGUARD_INLINE ListArgument list_argument(const ShapeContext& ctx, std::string_view attribute, std::size_t index,
                                           int input_since);
/// The same as formulas, with symbols for unknown entries; nothing if it is absent or its length is unknown.
DIMGUARD_INLINE std::optional<Dims> formula_list_argument(ShapeContext& ctx, std::string_view attribute,
                                                          std::size_t index, int input_since);
/// A one-element input that must be at least `least`, which is not negative.
DIMGUARD_INLINE Dim size_argument(ShapeContext& ctx, std::size_t index, std::int64_t least = 0);

// Sizes

/// `select`, with what is known applied to the condition first.
DIMGUARD_INLINE Dim choose(const ShapeContext& ctx, Cond cond, Dim yes, Dim no);
/// `size` where `valid` holds, and an unknown size elsewhere.
DIMGUARD_INLINE Dim known_where(ShapeContext& ctx, Cond valid, Dim size);
/// `number` as one choice between a formula and something unknown, if it has several such choices. It lies
/// within `bounds`.
DIMGUARD_INLINE Dim with_one_unknown(ShapeContext& ctx, Dim number, Interval bounds);
/// At least one of the sizes is 0.
DIMGUARD_INLINE Cond any_zero(std::span<const Dim> sizes);
/// Requires `size` to be a multiple of `divisor`, and gives the quotient.
DIMGUARD_INLINE Dim exact_quotient(ShapeContext& ctx, Dim size, Dim divisor);
/// Whether there is a node, and it is this operator of another domain as we know it.
inline bool is_known_as(Node node, std::string_view domain, std::string_view op_type) {
  return node && node.op_type() == op_type && node.domain() == domain && !node.calls_function() &&
         !data_of(node)->is_unknown_variant();
}
/// The number of elements, if it is known. That needs no rank after a Squeeze or an ArrayFeatureExtractor.
DIMGUARD_INLINE std::optional<Dim> element_count(Value value);
/// The first size of a value whose rank is unknown. A Tokenizer keeps it at either of its ranks.
inline Dim first_size_of_unranked(ShapeContext& ctx, Value value) {
  const Value text = is_known_as(value.producer(), "com.microsoft", "Tokenizer") ? value.producer().input(0) : Value();
  return text && text.shape().ranked() && text.shape().rank() > 0 ? text.shape()[0] : ctx.unknown_size();
}
/// `shape` with one size replaced.
DIMGUARD_INLINE Shape with_size(const Shape& shape, std::size_t axis, Dim size);

/// Requires two sizes to broadcast, and gives the result.
DIMGUARD_INLINE Dim broadcast_sizes(ShapeContext& ctx, Dim a, Dim b);
/// Likewise for shapes. The result shares the storage, or the identity, of an operand that it equals.
DIMGUARD_INLINE Shape broadcast_shapes(ShapeContext& ctx, const Shape& a, const Shape& b);
/// Requires an input, if it is there, to broadcast to `target` without widening it.
DIMGUARD_INLINE void require_broadcast_to(ShapeContext& ctx, std::size_t index, const Shape& target);

// Cores of operators that have fused and quantized relatives

/// The shape of `numpy.matmul`.
DIMGUARD_INLINE Shape matmul_shape(ShapeContext& ctx, const Shape& a, const Shape& b);
/// The shape of Gemm from inputs `a` and `b`, by the node's `transA` and `transB`. Input `c` may be absent.
DIMGUARD_INLINE Shape gemm_shape(ShapeContext& ctx, std::size_t a, std::size_t b, std::size_t c);
/// The shape of Conv from inputs `x` and `weight`, by the node's attributes. Input `bias` may be absent.
DIMGUARD_INLINE Shape conv_shape(ShapeContext& ctx, std::size_t x, std::size_t weight, std::size_t bias);
/// Likewise from shapes, which have one rank of at least 3.
DIMGUARD_INLINE Shape conv_shape(ShapeContext& ctx, const Shape& input, const Shape& filter, std::size_t bias);
/// The shape of MaxPool or AveragePool of `x`, by the node's attributes.
DIMGUARD_INLINE Shape pool_shape(ShapeContext& ctx, const Shape& x);

}  // namespace dimguard::detail::rules

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/rules/common.ipp"
#endif
