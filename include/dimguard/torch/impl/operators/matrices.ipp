// Products of matrices, distances and attention.
#pragma once

#include <cmath>

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

DIMGUARD_INLINE Term linear(const Term& rows, const Term& weight, const Term& bias) {
  if (rows.rank() == 2 && weight.rank() == 2 && is_floating(rows.element_type())) {
    return rows.apply(op::Gemm, {weight, bias}, {{"transB", 1}});
  }
  const Term product = rows.matmul(weight.swap_axes(0, -1));
  return bias ? product + bias : product;
}

/// `beta * self + alpha * product`, where a `beta` of 0 also discards NaN.
inline Term added_to(Call c, const Term& product) {
  const Term scaled = product * c.cast("alpha", 1);
  return c->real("beta", 1) == 0 ? scaled : scaled + c.cast(0) * c.cast("beta", 1);
}

inline Term tensordot(Call c) {
  // With the summed axes last, and merged.
  const auto matrix = [&](int index, Dims& kept) {
    const Term x = c.cast(index);
    Ints order = x.axes();
    const Ints summed = c->integers(index + 2);
    for (const std::int64_t axis : summed) std::erase(order, x.axis(axis));
    const Dim rows = x.count(order);
    for (const std::int64_t axis : order) kept.push_back(x.size(axis));
    order.insert(order.end(), summed.begin(), summed.end());
    return x.permute(order).reshape({rows, x.count(summed)});
  };
  Dims sizes;
  const Term left = matrix(0, sizes);
  return left.matmul(matrix(1, sizes).swap_axes(0, 1)).reshape(sizes);
}

inline Term kronecker(Term a, Term b) {
  Dims left;
  Dims right;
  Dims merged;
  for (std::int64_t axis = -std::max(a.rank(), b.rank()); axis < 0; ++axis) {
    const Dim outer = -axis <= a.rank() ? a.size(axis) : Dim(1);
    const Dim inner = -axis <= b.rank() ? b.size(axis) : Dim(1);
    left.insert(left.end(), {outer, 1});
    right.insert(right.end(), {1, inner});
    merged.push_back(outer * inner);
  }
  return (a.reshape(left) * b.reshape(right)).reshape(merged);
}

inline Term matrix_power(Call c) {
  expect(c->integer(1) >= 0, "a negative power has no lowering");
  Term square = c[0];
  Term result;
  for (std::int64_t rest = c->integer(1); rest > 0; rest /= 2) {
    if (rest % 2 == 1) result = result ? result.matmul(square) : square;
    if (rest > 1) square = square.matmul(square);
  }
  return result ? result : square.coordinates(-2).eq(square.coordinates(-1)).expand(square.sizes());
}

/// Runs of rows, which end at "offs", each times a matrix of its own. The rows after the last run give zeros.
inline Term grouped_product(Call c) {
  const Term rows = c[0];
  const MaybeConstant groups = constant(c[1].size(0));
  expect(rows.rank() == 2 && c[1].rank() == 3 && !c->has("bias"),
         "it has a lowering only for rows and a stack of matrices");
  expect(groups && groups.value() <= 4096, "it needs a fixed number of groups, of at most 4096");
  const Term ends = c.as("offs", ElementType::Int64);
  const Dims sizes{rows.size(0), c[1].size(2)};
  Term start = rows.list({0});
  Terms parts;
  for (std::int64_t group = 0; group < groups.value(); ++group) {
    const Term end = ends.slice(0, group, group + 1);
    parts.push_back(rows.apply(op::Slice, {start, end, rows.list({0})}).matmul(c[1].at(0, group)));
    start = end;
  }
  parts.push_back(rows.full(sizes, 0).apply(op::Slice, {start, rows.list({to_end}), rows.list({0})}));
  return cat(parts, 0).reshape(sizes);
}

inline Term einsum(Call c) {
  std::string equation = c->text(0);
  std::erase(equation, ' ');
  Values operands;
  for (const Term& each : c.list(1, c->result_type())) operands.push_back(each.widened());
  return c.term(c.builder().add(op::Einsum, operands, {{"equation", equation}}));
}

inline Term cross(Call c) {
  const Dims sizes = broadcast_sizes({c[0], c[1]});
  std::int64_t axis = c->integer("dim", c.is("linalg") ? -1 : 0);
  while (!c->has("dim") && !c[0].size(axis).is(3)) ++axis;
  const auto turned = [&](int index, const Dims& order) {
    return c.cast(index).expand(sizes).take(axis, c[0].list(order));
  };
  return turned(0, {1, 2, 0}) * turned(1, {2, 0, 1}) - turned(0, {2, 0, 1}) * turned(1, {1, 2, 0});
}

inline Term distances(const Term& a, const Term& b, double order) {
  return vector_norm(a.unsqueeze(-2) - b.unsqueeze(-3), order, {-1}, false);
}

inline Term attention(Call c) {
  const Term query = c[0];
  const auto for_each_head = [&](const Term& x) {
    return c->flag("enable_gqa") ? x.repeat_each(-3, floor_div(query.size(-3), x.size(-3))) : x;
  };
  const Term keys = for_each_head(c[1]);
  const Term values = for_each_head(c[2]);
  const MaybeConstant width = constant(query.size(-1));
  const Operand scale = c->has("scale") ? Operand(c.cast("scale"))
                        : width         ? Operand(1 / std::sqrt(static_cast<double>(width.value())))
                                        : Operand(query.like(query.size(-1)).rsqrt());
  // Sums of halves overflow unless they are scaled first.
  const bool is_narrow = bit_width(query.element_type()) < 32;
  Term scores =
      is_narrow ? (query * scale).matmul(keys.swap_axes(-2, -1)) : query.matmul(keys.swap_axes(-2, -1)) * scale;
  const auto bias_of = [&](const Term& mask) {
    return mask.is(ElementType::Bool) ? where(mask, query.like(0), -infinity) : mask;
  };
  if (c->flag("is_causal")) scores = scores + bias_of(scores.coordinates(-2).ge(scores.coordinates(-1)));
  if (c->has("attn_mask")) scores = scores + bias_of(c["attn_mask"]);
  Term weights = scores.apply(op::Softmax, {}, {{"axis", -1}});
  // A query that may attend to nothing gives zeros.
  if (c->has("attn_mask")) weights = where(weights.is_nan(), 0, weights);
  return dropout(c, weights, c->real("dropout_p", 0), weights.sizes()).matmul(values);
}

DIMGUARD_INLINE void add_matrices(const Table& add) {
  add("matmul linalg_matmul mm bmm mv dot vdot", [](Term a, Term b) { return a.matmul(b); });
  add("linear", [](Call c) { return linear(c.cast(0), c.cast(1), c.optional("bias")); });
  add("addmm", [](Call c) {
    const bool is_plain = is_floating(c->result_type()) && !c->has("alpha") && !c->has("beta");
    if (is_plain && c.builder().proven(c[1].size(1) > 0)) return c.cast(1).apply(op::Gemm, {c.cast(2), c.cast(0)});
    return added_to(c, c.cast(1).matmul(c.cast(2)));
  });
  add("baddbmm addmv", [](Call c) { return added_to(c, c.cast(1).matmul(c.cast(2))); });
  add("addbmm", [](Call c) { return added_to(c, c.cast(1).matmul(c.cast(2)).sum({0})); });
  add("addr", [](Call c) { return added_to(c, c.cast(1).unsqueeze(1) * c.cast(2)); });
  add("outer ger", [](Term a, Term b) { return a.unsqueeze(1) * b; });
  add("linalg_vecdot", [](Call c) { return (c.cast(0) * c.cast(1)).sum({c->integer("dim", -1)}); });
  add("bilinear", [](Call c) {
    const Term pairs = c[0].unsqueeze(-1) * c[1].unsqueeze(-2);
    const Dim width = c[2].count({1, 2});
    const Term rows = pairs.reshape(pairs.sizes_with(pairs.rank() - 2, to_end, {width}));
    return linear(rows, c[2].reshape({c[2].size(0), width}), c.optional("bias"));
  });
  add("_trilinear", [](Call c) {
    const auto spread = [&](int index) { return c.term(c.builder().unsqueeze(c[index], c->integers(index + 3))); };
    return (spread(0) * spread(1) * spread(2)).sum(c->integers(6));
  });
  add("inner", [](Term a, Term b) {
    if (a.rank() == 0 || b.rank() == 0) return a * b;
    const Dims kept = b.sizes(0, b.rank() - 1);
    return a.matmul(b.reshape({product(kept), b.size(-1)}).swap_axes(0, 1))
        .reshape(a.sizes_with(a.rank() - 1, to_end, kept));
  });
  add("_grouped_mm", grouped_product);
  add.under("transformers.")("grouped_mm_fallback", grouped_product);  // its mixtures of experts, on the CPU
  add("kron", kronecker);
  add("linalg_multi_dot chain_matmul", [](Call c) {
    const Terms factors = c.list(0);
    Term result = factors.at(0);
    for (std::size_t i = 1; i < factors.size(); ++i) result = result.matmul(factors[i]);
    return result;
  });
  add("matrix_power linalg_matrix_power", matrix_power);
  add("tensordot", tensordot);
  add("einsum", einsum);
  add("cross linalg_cross", cross);
  add("det linalg_det _linalg_det", op::Det);

  add("dist", [](Call c) { return vector_norm((c.cast(0) - c.cast(1)).flat(), c->real("p", 2), {0}, false); });
  add("cdist _cdist_forward", [](Call c) { return distances(c[0], c[1], c->real("p", 2)); });
  add("pdist _pdist_forward", [](Call c) {
    const Term all = distances(c[0], c[0], c->real("p", 2));
    return all.flat().take(0, all.coordinates(0).lt(all.coordinates(1)).flat().apply(op::NonZero).at(0, 0));
  });
  add("pairwise_distance", [](Call c) {
    return vector_norm(c.cast(0) - c.cast(1) + c->real("eps", 1e-6), c->real("p", 2), {-1}, c.keepdim());
  });
  add("cosine_similarity", [](Call c) {
    const Dims sizes = broadcast_sizes({c[0], c[1]});
    const Ints axes{c->integer("dim", 1)};
    const auto unit = [&](const Term& x) { return x / vector_norm(x, 2, axes, true).at_least(c->real("eps", 1e-8)); };
    return (unit(c.cast(0).expand(sizes)) * unit(c.cast(1).expand(sizes))).sum(axes);
  });

  add("scaled_dot_product_attention _scaled_dot_product_flash_attention_for_cpu", attention);
}

}  // namespace dimguard::pt2::detail
