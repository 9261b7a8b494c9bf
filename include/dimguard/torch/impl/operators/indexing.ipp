// Reading and writing by index and by mask.
#pragma once

#include <algorithm>

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

inline bool is_mask(const Term& index) { return index.is(ElementType::Bool) || index.is(ElementType::UInt8); }

/// One vector for each axis, with the coordinates of the elements that are not zero.
inline Terms nonzero_coordinates(const Term& x) {
  const Term rows = x.to(ElementType::Bool).unsqueeze(0, 1 - x.rank()).apply(op::NonZero);
  Terms coordinates;
  for (std::int64_t axis = 0; axis < std::max<std::int64_t>(x.rank(), 1); ++axis)
    coordinates.push_back(rows.at(0, axis));
  return coordinates;
}

inline Term nonzero_rows(const Term& x) {
  const Term rows = x.to(ElementType::Bool).unsqueeze(0, 1 - x.rank()).apply(op::NonZero).swap_axes(0, 1);
  return x.rank() == 0 ? rows.slice(1, 0, 0) : rows;
}

/// NumPy's advanced indexing, as in `x[:, i, :, j]`.
class Selection {
 public:
  Selection(const Term& x, const Terms& given) {
    Ints others;
    std::int64_t axis = 0;
    for (const Term& index : given) {
      if (!index) {
        others.push_back(axis++);
        continue;
      }
      expect(!is_mask(index) || index.rank() > 0, "a mask without axes has no lowering");
      for (const Term& each : is_mask(index) ? nonzero_coordinates(index) : Terms{index}) {
        indices_.push_back(each.to(ElementType::Int64));
        order_.push_back(axis++);
      }
    }
    expect(!indices_.empty() && axis <= x.rank(), "the indices do not fit the tensor");
    count_ = static_cast<std::int64_t>(order_.size());
    // The indices' axes take the place of the indexed ones if those are neighbours, and else come first.
    place_ = order_.back() - order_.front() + 1 == count_ ? order_.front() : 0;
    while (axis < x.rank()) others.push_back(axis++);
    order_.insert(order_.end(), others.begin(), others.end());
    sizes_ = broadcast_sizes(indices_);
  }

  Term read(const Term& x) const {
    if (count_ == 1) return x.take(place_, indices_[0]);
    const Term picked = x.permute(order_).apply(op::GatherND, {tuples()});
    return picked.permute(result_order(picked));
  }

  Term write(const Term& x, const Term& values, bool accumulates) const {
    const Term front = x.permute(order_);
    const Dims rest = front.sizes(count_);
    Dims sizes = rest;
    sizes.insert(sizes.begin() + place_, sizes_.begin(), sizes_.end());
    const std::int64_t surplus = std::max<std::int64_t>(values.rank() - static_cast<std::int64_t>(sizes.size()), 0);
    Term updates = values.reshape(values.sizes(surplus)).expand(sizes);
    updates = updates.permute(inverse(result_order(updates)));
    if (!accumulates) return front.apply(op::ScatterND, {tuples(), updates}).permute(inverse(order_));

    Term row = indices_[0];
    for (std::int64_t i = 1; i < count_; ++i) {
      // Only the first may stay negative: it then counts from the end of all rows.
      const Term& index = indices_[static_cast<std::size_t>(i)];
      row = row * front.size(i) + where(index.lt(0), index + front.size(i), index);
    }
    const Term rows = front.reshape(joined({product(front.sizes(0, count_))}, rest));
    const Term sums = rows.scatter_items(0, row, updates.reshape(joined({product(sizes_)}, rest)), "add");
    return sums.reshape(front.sizes()).permute(inverse(order_));
  }

 private:
  Term tuples() const {
    Terms all = indices_;
    for (Term& index : all) index = index.expand(sizes_);
    return stack(all, -1);
  }

  /// From the indices' axes first to PyTorch's order.
  Ints result_order(const Term& picked) const {
    Ints order = picked.axes();
    const auto own = static_cast<std::int64_t>(sizes_.size());
    std::rotate(order.begin(), order.begin() + own, order.begin() + own + place_);
    return order;
  }

  Terms indices_;
  Ints order_;  // the indexed axes, then the others
  std::int64_t count_ = 0;
  std::int64_t place_ = 0;
  Dims sizes_;  // of the indices, broadcast
};

/// The axis at which the only index stands, if that is a mask; else -1.
inline std::int64_t lone_mask_axis(const Terms& indices) {
  const auto is_given = [](const Term& index) { return static_cast<bool>(index); };
  const auto first = std::find_if(indices.begin(), indices.end(), is_given);
  const bool is_lone = std::count_if(indices.begin(), indices.end(), is_given) == 1 && is_mask(*first);
  return is_lone ? first - indices.begin() : -1;
}

/// The items that `mask` marks, along the axes from `axis` on that it covers.
inline Term masked(const Term& x, std::int64_t axis, const Term& mask) {
  const Term merged = x.reshape(x.sizes_with(axis, axis + mask.rank(), {product(x.sizes(axis, axis + mask.rank()))}));
  return merged.take(axis, nonzero_coordinates(mask.flat())[0]);
}

inline Term indexed(Call c) {
  const Terms indices = c.list(1);
  const std::int64_t axis = lone_mask_axis(indices);
  return axis >= 0 ? masked(c[0], axis, indices[static_cast<std::size_t>(axis)]) : Selection(c[0], indices).read(c[0]);
}

inline Term index_put(Call c) {
  const Term x = c[0];
  const Terms indices = c.list(1);
  const Term values = c.cast(2);
  if (const std::int64_t axis = lone_mask_axis(indices); axis >= 0) {
    const Term& mask = indices[static_cast<std::size_t>(axis)];
    const std::int64_t after = x.rank() - axis - mask.rank();
    // Every marked item gets the same values.
    if (values.rank() <= after || values.count().is(1)) {
      const Term each = values.count().is(1) ? values.reshape({}) : values;
      return where(mask.unsqueeze(-1, after), c->flag("accumulate") ? x + each : each, x);
    }
  }
  return Selection(x, indices).write(x, values, c->flag("accumulate"));
}

/// Reduces `values` into `x` with `scatter`, which takes the tensor, the values and ONNX's name for the reduction.
inline Term reduced_into(Call c, const Term& x, const Term& values,
                         Term (*scatter)(Call, const Term&, const Term&, const std::string&)) {
  const std::string given = c.is("_add") ? "sum" : c->text("reduce", "none");
  const std::string reduction = given == "sum" || given == "mean"        ? "add"
                                : given == "prod" || given == "multiply" ? "mul"
                                : given == "amax" || given == "amin"     ? given.substr(1)
                                                                         : given;
  const bool includes_self = c->flag("include_self", true);
  const Term neutral = reduction == "add" ? x.like(0) : reduction == "mul" ? x.like(1) : x.extreme(reduction == "min");
  const Term result = scatter(c, includes_self ? x : scatter(c, x, neutral, "none"), values, reduction);
  if (given != "mean") return result;
  const Term counts = scatter(c, x.full(x.sizes(), includes_self ? 1 : 0), x.like(1), "add").at_least(1);
  return is_floating(x.element_type()) ? result / counts : floored_quotient(result, counts);
}

inline Term scattered(Call c) {
  Term values = c.cast(3);
  for (const std::int64_t axis : values.axes()) values = values.slice(axis, 0, c[2].size(axis));
  return reduced_into(c, c[0], values, [](Call call, const Term& x, const Term& updates, const std::string& reduction) {
    return x.scatter(call.dim(), call[2], updates, reduction);
  });
}

inline Term scattered_items(Call c) {
  const Term values = c.cast(3) * c.cast("alpha", 1);
  return reduced_into(c, c[0], values, [](Call call, const Term& x, const Term& updates, const std::string& reduction) {
    return x.scatter_items(call.dim(), call[2], updates, reduction);
  });
}

inline Term masked_scatter(Call c) {
  const Term mask = c[1].expand(c[0].sizes());
  const Term places = nonzero_coordinates(mask.flat())[0];
  return c[0].put(places, c[2].flat().take(0, places.iota(places.size(0))));
}

inline Terms embedding_bags(Call c) {
  const Term indices = c.as(1, ElementType::Int64);
  const Term offsets = c.as(2, ElementType::Int64);
  const Dim bags = offsets.size(0) - (c->flag("include_last_offset") ? 1 : 0);
  const std::int64_t mode = c->integer("mode", 0);
  const Term starts = indices.full({indices.size(0) + 1}, 0).scatter(0, offsets.slice(0, 1, to_end), 1, "add");
  // What belongs to no bag goes to one more, which is dropped.
  Term bag = starts.running_sum(0).slice(0, 0, -1);
  if (c->integer("padding_idx", -1) >= 0) bag = where(indices.eq(c->integer("padding_idx")), bags, bag);
  Term rows = c[0].take(0, indices);
  if (c->has("per_sample_weights")) rows = rows * c["per_sample_weights"].unsqueeze(1);
  const Term counts = indices.full({bags + 1}, 0).scatter(0, bag, 1, "add").unsqueeze(1);
  Term result = rows.full({bags + 1, rows.size(1)}, mode == 2 ? -infinity : 0)
                    .scatter_items(0, bag, rows, mode == 2 ? "max" : "add");
  if (mode == 1) result = result / counts.at_least(1);
  if (mode == 2) result = where(counts.eq(0), 0, result);
  return {result.slice(0, 0, -1)};
}

DIMGUARD_INLINE void add_indexing(const Table& add) {
  add("index _unsafe_index", indexed);
  add("index_put _unsafe_index_put", index_put);
  add("index_select", [](Call c) { return c[0].rank() == 0 ? c[0] : c[0].take(c.dim(), c[2].flat()); });
  add("index_add index_copy index_fill index_reduce", scattered_items);
  add("gather", [](Call c) { return c[0].pick(c.dim(), c[2]); });
  add("scatter scatter_add scatter_reduce", scattered);
  add("take", [](Call c) { return c[0].flat().take(0, c[1]); });
  add("put", [](Call c) { return c[0].put(c[1], c[2], c->flag("accumulate") ? "add" : "none"); });
  add("take_along_dim", [](Call c) {
    if (!c->has("dim")) return c[0].flat().take(0, c[1].flat());
    Dims sizes = broadcast_sizes({c[0], c[1]});
    Dim& along = sizes.at(static_cast<std::size_t>(c.dim()));
    along = c[0].size(c.dim());
    const Term x = c[0].expand(sizes);
    along = c[1].size(c.dim());
    return x.pick(c.dim(), c[1].expand(sizes));
  });

  add("embedding", [](Call c) { return c[0].take(0, c[1]); });
  add("embedding_bag _embedding_bag _embedding_bag_forward_only", embedding_bags);
  add("one_hot", [](Call c) {
    const Dim given = c->size("num_classes", -1);
    const Dim classes = given.is(-1) ? c.builder().item(c[0].reduce(op::ReduceMax, c[0].axes())) + 1 : given;
    return c[0].unsqueeze(-1).eq(c[0].iota(classes));
  });

  add("nonzero argwhere", [](Call c) { return nonzero_rows(c[0]); });
  add("where.default nonzero_numpy", [](Call c) { return nonzero_coordinates(c[0]); });
  add("nonzero_static", [](Call c) {
    const Term rows = nonzero_rows(c[0]);
    const Term filling = rows.full({c->size("size"), c[0].rank()}, c->size("fill_value", -1));
    return cat({rows, filling}, 0).take(0, rows.iota(c->size("size")));
  });
  add("masked_select", [](Call c) {
    const Dims sizes = broadcast_sizes({c[0], c[1]});
    return masked(c[0].expand(sizes), 0, c[1].expand(sizes));
  });
  add("masked_scatter", masked_scatter);
}

}  // namespace dimguard::pt2::detail
