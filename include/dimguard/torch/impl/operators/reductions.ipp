// Reductions, norms and running totals.
#pragma once

#include <cmath>

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

inline Term reduced(Call c, Op op) { return c.cast(0).reduce(op, c.dims(), c.keepdim()); }

/// The position of the first greatest or least element.
inline Term position_of(Call c, Op op) {
  const Term x = c[0].widened();
  if (c->has("dim") && x.rank() > 0) return x.apply(op, {}, {{"axis", c.dim()}, {"keepdims", c.keepdim()}});
  return x.flat().apply(op, {}, {{"axis", 0}, {"keepdims", 0}}).unsqueeze(0, c.keepdim() ? x.rank() : 0);
}

inline Terms extreme_with_position(Call c, Op value, Op position) {
  return {c->is_used(0) ? reduced(c, value) : Term(), c->is_used(1) ? position_of(c, position) : Term()};
}

/// For `any` and `all`, an empty list of axes means none.
inline Ints tested_axes(Call c) { return c->has("dim") ? c->integers("dim") : c.dims(); }

inline Terms spread(Call c) {
  const Term x = c[0].precise();
  const Ints axes = c.dims();
  const Term mean = x.mean(axes, true);
  const Term centred = x - mean;
  const double correction = c->real("correction", c->flag("unbiased", true) ? 1 : 0);
  const Term squares = centred * centred;
  const Term variance = correction == 0
                            ? squares.mean(axes, c.keepdim())
                            : squares.sum(axes, c.keepdim()) / (x.like(x.count(axes)) - correction).at_least(0);
  return {c.is("std") ? variance.sqrt() : variance, c.keepdim() || x.rank() == 0 ? mean : mean.squeeze(axes)};
}

DIMGUARD_INLINE Term vector_norm(const Term& x, double order, const Ints& axes, bool keep) {
  if (axes.empty() || x.rank() == 0) return order == 0 ? x.like(~x.eq(0)) : x.abs();
  if (order == 0) return x.like(~x.eq(0)).sum(axes, keep);
  if (order == 1 || order == 2) return x.reduce(order == 1 ? op::ReduceL1 : op::ReduceL2, axes, keep);
  if (std::isinf(order)) return x.abs().reduce(order > 0 ? op::ReduceMax : op::ReduceMin, axes, keep);
  return x.abs().pow(order).sum(axes, keep).pow(1 / order);
}

inline Term matrix_norm(Call c, const Ints& axes) {
  const Term x = c.cast(0);
  if (c->argument("ord").kind == TorchValue::Kind::Text || !c->has("ord")) {
    expect(c->text("ord", "fro") == "fro", "the nuclear norm has no lowering");
    return vector_norm(x, 2, axes, c.keepdim());
  }
  const double order = c->real("ord");
  if (axes.size() != 2) return vector_norm(x, order, axes, c.keepdim());
  expect(std::abs(order) != 2, "the spectral norm has no lowering");
  const Term sums = vector_norm(x, 1, {axes[std::isinf(order) ? 1 : 0]}, true);
  return sums.reduce(order > 0 ? op::ReduceMax : op::ReduceMin, axes, c.keepdim());
}

/// Runs `step` along the axis "dim", from the state `initial`. It takes the state, an item and the item's position.
inline Terms running(Call c, Terms initial, Terms (*step)(const Terms&, const Term&, const Term&)) {
  const Term x = c.cast(0).widened();
  const Term items = x.unsqueeze(0, 1 - x.rank()).move(c.dim(), 0);
  Values first;
  for (const Term& each : initial) first.push_back(each.widened().expand(items.sizes(1)));
  const auto body = [&](const Values& before, const Values& now) {
    Terms state;
    for (const Value each : before) state.push_back(c.term(each));
    state = step(state, c.term(now[0]), c.term(now[1]));
    Values twice(state.begin(), state.end());
    twice.insert(twice.end(), state.begin(), state.end());
    return twice;
  };
  const Values results = c.builder().scan(first, {items, items.iota(items.size(0))}, body);
  for (std::size_t i = 0; i < initial.size(); ++i) {
    initial[i] = c.term(results[initial.size() + i]).move(0, c.dim()).reshape(x.sizes());
  }
  return initial;
}

inline Terms keep_where(const Term& takes, const Terms& state, const Term& item, const Term& position) {
  const Term is_new = takes | item.is_nan();
  return {where(is_new, item, state[0]), where(is_new, position, state[1])};
}

inline void add_running(const Table& add) {
  add("cumsum", [](Call c) { return c.cast(0).running_sum(c.dim()); });
  add("cumprod", [](Call c) {
    return running(c, {c.zero().like(1)},
                   [](const Terms& state, const Term& x, const Term&) { return Terms{state[0] * x}; });
  });
  add("logcumsumexp", [](Call c) {
    return running(c, {c.zero().like(-infinity)},
                   [](const Terms& state, const Term& x, const Term&) { return Terms{log_add_exp(state[0], x)}; });
  });
  add("cummax", [](Call c) {
    return running(
        c, {c.zero().extreme(false), c.term(c.builder().size_value(0))},
        [](const Terms& state, const Term& x, const Term& at) { return keep_where(x.ge(state[0]), state, x, at); });
  });
  add("cummin", [](Call c) {
    return running(
        c, {c.zero().extreme(true), c.term(c.builder().size_value(0))},
        [](const Terms& state, const Term& x, const Term& at) { return keep_where(x.le(state[0]), state, x, at); });
  });
  add("diff", [](Call c) {
    const std::int64_t axis = c.dim(-1);
    Terms parts{c.optional("prepend"), c.cast(0), c.optional("append")};
    std::erase_if(parts, [](const Term& part) { return !part; });
    Term x = cat(parts, axis);
    expect(c->integer("n", 1) <= 1024, "the order is too high");
    for (std::int64_t i = 0; i < c->integer("n", 1); ++i) x = x.slice(axis, 1, to_end) - x.slice(axis, 0, -1);
    return x;
  });
}

DIMGUARD_INLINE void add_reductions(const Table& add) {
  add_running(add);
  add("sum", [](Call c) { return reduced(c, op::ReduceSum); });
  add("prod", [](Call c) { return reduced(c, op::ReduceProd); });
  add("mean", [](Call c) { return c.cast(0).mean(c.dims(), c.keepdim()); });
  add("amax max.default", [](Call c) { return reduced(c, op::ReduceMax); });
  add("amin min.default", [](Call c) { return reduced(c, op::ReduceMin); });
  add("aminmax", [](Call c) { return Terms{reduced(c, op::ReduceMin), reduced(c, op::ReduceMax)}; });
  add("max.dim", [](Call c) { return extreme_with_position(c, op::ReduceMax, op::ArgMax); });
  add("min.dim", [](Call c) { return extreme_with_position(c, op::ReduceMin, op::ArgMin); });
  add("argmax", [](Call c) { return position_of(c, op::ArgMax); });
  add("argmin", [](Call c) { return position_of(c, op::ArgMin); });
  add("any", [](Call c) { return c[0].any(tested_axes(c), c.keepdim()); });
  add("all", [](Call c) { return ~(~c.as(0, ElementType::Bool)).any(tested_axes(c), c.keepdim()); });
  add("count_nonzero", [](Call c) { return c.as(0, ElementType::Bool).to(ElementType::Int64).sum(c.dims()); });
  add("logsumexp special_logsumexp", [](Call c) { return reduced(c, op::ReduceLogSumExp); });
  add("sum_to_size", [](Call c) {
    const Dims sizes =
        joined(Dims(c[0].shape().rank() - std::min(c->sizes(1).size(), c[0].shape().rank()), 1), c->sizes(1));
    Ints axes = c[0].axes();
    std::erase_if(axes, [&](std::int64_t axis) { return !item(sizes, axis).is(1); });
    return c[0].sum(axes, true).reshape(c->sizes(1));
  });
  add("nansum nanmean", [](Call c) {
    const Term x = c.cast(0);
    const Term sum = where(x.is_nan(), 0, x).sum(c.dims(), c.keepdim());
    return c.is("mean") ? sum / x.like(~x.is_nan()).sum(c.dims(), c.keepdim()) : sum;
  });
  add("var std var_mean std_mean", spread);
  add.under("prims.")("var", [](Call c) {
    c->set("dim", c->argument("dims"));
    return spread(c);
  });

  add.under("prims.")("sum", [](Call c) { return c.cast(0).sum(c->integers("dims")); });
  add("linalg_vector_norm", [](Call c) { return vector_norm(c.cast(0), c->real("ord", 2), c.dims(), c.keepdim()); });
  add("norm", [](Call c) { return vector_norm(c.cast(0), c->real("p", 2), c.dims(), c.keepdim()); });
  add("renorm", [](Call c) {
    Ints others = c[0].axes();
    std::erase(others, c.dim());
    const Term norms = vector_norm(c[0], c->real("p"), others, true);
    return c[0] * where(norms.gt(c->real("maxnorm")), c->real("maxnorm") / (norms + 1e-7), 1);
  });
  add("linalg_norm", [](Call c) { return matrix_norm(c, c.dims()); });
  add("linalg_matrix_norm", [](Call c) { return matrix_norm(c, c->has("dim") ? c.dims() : Ints{-2, -1}); });
}

}  // namespace dimguard::pt2::detail
