#pragma once

#include "dimguard/trace/impl/lowering.hpp"
#include "dimguard/trace/layers.hpp"

namespace dimguard::detail {
namespace lowering {

/// The mask in the form that every runtime takes: numbers to add, with all queries and keys spelled out.
inline Value attention_bias(BasicBuilder& out, Value mask, ElementType type, bool causal, Dim queries, Dim keys) {
  const auto as_bias = [&](Value seen) {
    return out.add(op::Where, {seen, out.scalar(type, 0), out.scalar(type, -std::numeric_limits<double>::infinity())});
  };
  if (mask && mask.element_type() == ElementType::Bool) mask = as_bias(mask);
  if (causal) {
    const Value own_place = out.add(op::Add, {counted(out, 0, queries), out.size_value(keys - queries)});
    const Value earlier = as_bias(out.add(op::LessOrEqual, {counted(out, 0, keys), out.unsqueeze(own_place, {1})}));
    mask = mask ? out.add(op::Add, {mask, earlier}) : earlier;
  }
  Dims sizes = sizes_in(out, mask);
  sizes.resize(sizes.size() < 2 ? 0 : sizes.size() - 2);
  sizes.insert(sizes.end(), {queries, keys});
  return stretched(out, mask, sizes);
}

/// ONNX Runtime's MatMul fails on an empty batch that the operands don't share, and leaves a batch of sums over nothing
/// uninitialized. It is right for matrices, and for a batch on the left that it need not transpose.
inline Value product_of(BasicBuilder& out, Value a, Value b) {
  const std::size_t left = a.shape().rank();
  const std::size_t right = b.shape().rank();
  if (left == 1 && right > 2)
    return out.squeeze(product_of(out, out.unsqueeze(a, {0}), b), {static_cast<std::int64_t>(right) - 2});
  if (left > 1 && right == 1)
    return out.squeeze(product_of(out, a, out.unsqueeze(b, {1})), {static_cast<std::int64_t>(left) - 1});
  const Value result = out.add(op::MatMul, {a, b});
  if (left <= 2 && right <= 2) return result;
  const bool shares_batch =
      out.proven(Shape(a.shape().dims().first(left - 2)) == Shape(b.shape().dims().first(right - 2)));
  Node maker = a.producer();
  if (maker.op() == op::Cast) maker = maker.input(0).producer();
  const bool takes_empty_batch = shares_batch || (right == 2 && maker.op() != op::Transpose);
  const std::span<const Dim> batch = result.shape().dims().first(takes_empty_batch ? 0 : result.shape().rank() - 2);
  return sparing_empty(out, result.producer(), a.shape()[-1] == 0 || any_is_zero(batch))[0];
}

}  // namespace lowering

DIMGUARD_INLINE Handle matrix_product(const Here& here, const Handle& a, const Handle& b) {
  return apply(here, {a, b}, {}, [](const Operands& in) { return lowering::product_of(in.builder, in[0], in[1]); });
}

DIMGUARD_INLINE Handle affine(const Here& here, const Handle& x, const Handle& weight, const Handle& bias) {
  return apply(here, {x, weight, bias ? bias : absent_operand()}, {}, [](const Operands& in) {
    BasicBuilder& out = in.builder;
    if (in[0].shape().has_rank(2)) return out.add(op::Gemm, in.values, {{"transB", 1}});
    const Value product = lowering::product_of(out, in[0], out.add(op::Transpose, {in[1]}, {{"perm", Ints{1, 0}}}));
    return in[2] ? out.add(op::Add, {product, in[2]}) : product;
  });
}

DIMGUARD_INLINE Handle normalized(const Here& here, Op op, Handles operands, float epsilon) {
  return apply(here, std::move(operands), {}, [op, epsilon](const Operands& in) {
    return in.builder.add(op, in.values, {{"axis", in[0].shape().rank() - in[1].shape().rank()}, {"epsilon", epsilon}});
  });
}

DIMGUARD_INLINE Handle group_normalized(const Here& here, Handles operands, std::int64_t groups, float epsilon) {
  return apply(here, std::move(operands), {}, [groups, epsilon](const Operands& in) {
    const Value result =
        in.builder.add(op::GroupNormalization, in.values, {{"num_groups", groups}, {"epsilon", epsilon}});
    return lowering::sparing_empty(in.builder, result.producer(), lowering::any_is_zero(result.shape().dims()))[0];
  });
}

DIMGUARD_INLINE Handle attended(const Here& here, const Handle& query, const Handle& key, const Handle& value,
                                const Handle& mask, const AttentionOptions& options) {
  return apply(here, {query, key, value, mask ? mask : absent_operand()}, {}, [options](const Operands& in) {
    BasicBuilder& out = in.builder;
    const Dim queries = out.simplify(in[0].shape()[2]);
    const Dim keys = out.simplify(in[1].shape()[2]);
    Attributes attributes;
    if (options.scale) attributes.emplace_back("scale", *options.scale);
    // The operator's own flag puts the queries at the first positions.
    const bool by_flag = options.causal && !in[3] && out.proven(queries == keys);
    if (by_flag) attributes.emplace_back("is_causal", 1);
    const bool masked = in[3] || (options.causal && !by_flag);
    const Value bias =
        masked ? lowering::attention_bias(out, in[3], in[0].element_type(), options.causal, queries, keys) : Value();
    const Value result = out.add(op::Attention, {in[0], in[1], in[2], bias}, attributes);
    return lowering::sparing_empty(out, result.producer(),
                                   keys == 0 || lowering::any_is_zero(result.shape().dims()))[0];
  });
}

}  // namespace dimguard::detail
