// Sorting, searching and counting.
#pragma once

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

DIMGUARD_INLINE Terms first_in_order(const Term& x, std::int64_t axis, Dim count, bool descending) {
  if (x.rank() == 0) return {x, Term(x.builder(), x.builder().size_value(0))};
  // ONNX Runtime divides by the number of rows, so where there may be none, one is added.
  const std::int64_t along = x.axis(axis);
  Term filled = x.widened();
  Ints padded_axes;
  for (const std::int64_t other : x.axes()) {
    if (other >= along || x.builder().proven(x.size(other) > 0)) continue;
    filled = filled.pad(other, 0, 1);
    padded_axes.push_back(other);
  }
  Terms results = filled.apply(op::TopK, {x.list({count})}, {{"axis", along}, {"largest", descending}}, 2);
  for (Term& result : results) {
    for (const std::int64_t other : padded_axes) result = result.slice(other, 0, -1);
  }
  return results;
}

inline Terms sorted(Call c) { return first_in_order(c[0], c.dim(-1), c[0].size(c.dim(-1)), c->flag("descending")); }

/// The `count`th least, from 1.
inline Terms ranked(Call c, const Term& x, std::int64_t axis, Dim count) {
  Terms results = first_in_order(x, axis, count, false);
  if (x.rank() == 0) return results;
  for (Term& result : results) result = c.keepdim() ? result.slice(axis, -1, to_end) : result.at(axis, -1);
  return results;
}

/// How many of `bounds` lie before each of `values`, along their last axes.
inline Term insertion_points(Call c, TorchKey bounds, TorchKey values) {
  const ElementType type = c.promoted(bounds, values);
  const Term limits = c[bounds].rank() > 1 ? c.as(bounds, type).unsqueeze(-2) : c.as(bounds, type);
  const Term column = c.as(values, type).unsqueeze(-1);
  const bool right = c->flag("right") || c->text("side") == "right";
  return (~(right ? limits.gt(column) : limits.ge(column))).to(ElementType::Int64).sum({-1});
}

inline Terms unique(Call c) {
  const bool whole = !c->has("dim");
  const Term x = is_floating(c[0].element_type()) ? c[0] : c.as(0, ElementType::Int64);
  const Terms found = x.apply(op::Unique, {}, whole ? Attributes{} : Attributes{{"axis", c.dim()}}, 4);
  const Term none = x.list({});
  const Term back = whole ? found[2].reshape(x.sizes()) : found[2];
  const bool has_inverse = c->flag("return_inverse") || c->result_layout(1).sizes != Ints{0};
  const bool has_counts = c->result_count() > 2 && (c->flag("return_counts") || c->result_layout(2).sizes != Ints{0});
  return {found[0], has_inverse ? back : none, has_counts ? found[3] : none};
}

inline Terms unique_neighbours(Call c) {
  expect(!c->has("dim") || c[0].rank() == 1, "it has a lowering only for single elements, not along an axis");
  const Term x = c[0].flat();
  const Term positions = x.iota(x.size(0));
  const Term is_new = positions.eq(0) | ~x.eq(x.take(0, positions - 1));
  const Term starts = is_new.apply(op::NonZero).at(0, 0);
  const Term runs = is_new.to(ElementType::Int64).running_sum(0) - 1;
  const Term none = x.list({});
  return {x.take(0, starts), c->flag("return_inverse") ? runs.reshape(c[0].sizes()) : none,
          c->flag("return_counts") ? starts.full(starts.sizes(), 0).scatter(0, runs, 1, "add") : none};
}

inline Term quantile(Call c) {
  const Term x = c->has("dim") ? c[0] : c[0].flat();
  const std::int64_t axis = c.dim(0);
  const Term ordered = first_in_order(x, axis, x.size(axis), false)[0].move(axis, 0);
  const Term exact = c.cast("q") * (x.size(axis) - 1);
  const std::string mode = c->text("interpolation", "linear");
  const Term place = mode == "lower"     ? exact.floor()
                     : mode == "higher"  ? exact.apply(op::Ceil)
                     : mode == "nearest" ? exact.apply(op::Round)
                                         : exact;
  const Term below = ordered.take(0, place);
  const Term share = mode == "midpoint" ? x.like(0.5) : (place - place.floor()).unsqueeze(-1, x.rank() - 1);
  const Term result = below + (ordered.take(0, place.apply(op::Ceil)) - below) * share;
  return c.keepdim() ? result.unsqueeze(exact.rank() + axis, c->has("dim") ? 1 : c[0].rank()) : result;
}

inline Term histogram(Call c) {
  const Term x = (is_floating(c[0].element_type()) ? c[0].precise() : c.as(0, ElementType::Double)).flat();
  const Dim bins = c->size("bins", 100);
  const bool is_bounded = c->real("min", 0) != c->real("max", 0);
  const Term least = is_bounded ? x.like(c->real("min", 0)) : x.reduce(op::ReduceMin, {0});
  const Term most = is_bounded ? x.like(c->real("max", 0)) : x.reduce(op::ReduceMax, {0});
  const Term margin = x.like(least.eq(most));
  const Term bin = ((x - least + margin) * bins / (most - least + margin * 2)).to(ElementType::Int64).at_most(bins - 1);
  const Term is_inside = x.ge(least) & x.le(most);
  return x.full({bins}, 0).scatter(0, where(is_inside, bin, 0), is_inside, "add");
}

inline Term bincount(Call c) {
  const Term x = c.as(0, ElementType::Int64);
  const Term needed = cat({x + 1, x.list({c->size("minlength", 0)})}, 0).reduce(op::ReduceMax, {0});
  return c.zero().full({c.builder().item(needed)}, 0).scatter(0, x, c.cast("weights", 1), "add");
}

DIMGUARD_INLINE void add_sorting(const Table& add) {
  add("topk", [](Call c) { return first_in_order(c[0], c.dim(-1), c->size("k"), c->flag("largest", true)); });
  add("sort", sorted);
  add("msort", [](Call c) { return first_in_order(c[0], 0, c[0].size(0), false)[0]; });
  add("argsort", [](Call c) { return sorted(c)[1]; });
  add("kthvalue", [](Call c) { return ranked(c, c[0], c.dim(-1), c->size("k")); });
  add("median", [](Call c) {
    Term x = c->has("dim") ? c[0] : c[0].flat();
    if (!c->has("dim") && is_floating(x.element_type())) x = cat({x, x.full({max(1 - x.size(0), 0)}, not_a_number)}, 0);
    return ranked(c, x, c.dim(0), floor_div(x.size(c.dim(0)) + 1, 2));
  });
  add("searchsorted", [](Call c) { return insertion_points(c, 0, 1); });
  add("bucketize", [](Call c) { return insertion_points(c, 1, 0); });
  add("_unique _unique2 unique_dim", unique);
  add("unique_consecutive", unique_neighbours);
  add("quantile", quantile);
  add("histc", histogram);
  add("bincount", bincount);
}

}  // namespace dimguard::pt2::detail
