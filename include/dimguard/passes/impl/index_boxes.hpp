// Recognizing the indices of a ScatterND that list each place of a box once, in order.
#pragma once

#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes::detail::scatters {

/// Integers that count up from `start` along one axis, and are the same along all others.
struct Ramp {
  Dim start = 0;
  Dim length = 1;
  /// Which of the long axes it is, the ones whose size is not the number 1. Views that add and drop axes of size 1
  /// keep that. Nothing if all integers are `start`.
  std::optional<std::size_t> long_axis{};
};

inline Dims long_sizes(std::span<const Dim> sizes) {
  Dims found;
  std::copy_if(sizes.begin(), sizes.end(), std::back_inserter(found), [](Dim size) { return !size.is(1); });
  return found;
}

/// The ramp of every `stride`-th element of a constant, from `offset` on, which have the long `sizes`.
inline std::optional<Ramp> ramp_in(const Tensor& tensor, const Dims& sizes, std::size_t offset, std::size_t stride) {
  if (tensor.count() == 0 || !may_copy(tensor)) return std::nullopt;
  const std::int64_t start = tensor.integer_at(offset);
  if (start < -INT32_MAX || start > INT32_MAX) return std::nullopt;
  const auto counts_up = [&](std::size_t run, std::size_t length) {
    for (std::size_t i = 0; i < tensor.count() / stride; ++i) {
      if (tensor.integer_at(offset + i * stride) != start + static_cast<std::int64_t>(i / run % length)) return false;
    }
    return true;
  };
  if (counts_up(1, 1)) return Ramp{start};
  std::size_t run = 1;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    const auto length = static_cast<std::size_t>(constant(sizes[axis]).value());
    if (counts_up(run, length)) return Ramp{start, sizes[axis], axis};
    run *= length;
  }
  return std::nullopt;
}

/// The ramp that `from` has, after a broadcast to `to`.
inline std::optional<Ramp> broadcast_ramp(BasicRewriter& rw, Node scope, Ramp ramp, const Shape& from,
                                          const Shape& to) {
  if (!ramp.long_axis) return ramp;
  std::size_t axis = 0;
  for (std::size_t passed = 0; from[axis].is(1) || passed++ < *ramp.long_axis;) ++axis;
  axis += to.rank() - from.rank();
  if (to[axis].is(1) || !same_size(rw, scope, to[axis], ramp.length)) return std::nullopt;
  ramp.long_axis = long_sizes(to.dims().first(axis)).size();
  return ramp;
}

inline std::optional<Ramp> ramp_of(BasicRewriter& rw, Node scope, Value value, int steps_left = 10) {
  const Shape& sizes = value.shape();
  if (!sizes.ranked() || steps_left == 0 || value.element_type() != ElementType::Int64) return std::nullopt;
  if (value.tensor() != nullptr) return ramp_in(*value.tensor(), long_sizes(sizes.dims()), 0, 1);
  if (is_single(value) && value.elements() != nullptr) return Ramp{value.elements()->front()};
  const Node node = value.producer();
  const auto ramp_of_input = [&](std::size_t index) { return ramp_of(rw, scope, node.input(index), steps_left - 1); };
  if (node.op() == op::Range) {
    const std::optional<Ramp> start = ramp_of_input(0);
    if (!start || !is_filled_with(node.input(2), 1)) return std::nullopt;
    return Ramp{start->start, sizes[0], 0};
  }
  if (node.op() == op::ConstantOfShape) return ramp_in(fill_of(value).value(), {}, 0, 1);
  const bool is_cut = node.op() == op::Slice && piece_of(value) && sizes.has_rank(1);
  if (!is_cut && !node.is(Trait::View) && node.op() != op::Expand && node.op() != op::Add) return std::nullopt;
  std::optional<Ramp> ramp = ramp_of_input(0);
  if (!ramp) return std::nullopt;
  const Shape& from = node.input(0).shape();
  if (is_cut) return ramp->long_axis ? Ramp{ramp->start + piece_of(value)->begin, sizes[0], 0} : ramp;
  if (node.is(Trait::View))
    return same_shape(rw, scope, long_sizes(from.dims()), long_sizes(sizes.dims())) ? ramp : std::nullopt;
  ramp = broadcast_ramp(rw, scope, *ramp, from, sizes);
  if (node.op() == op::Expand || !ramp) return ramp;
  std::optional<Ramp> other = ramp_of_input(1);
  if (other) other = broadcast_ramp(rw, scope, *other, node.input(1).shape(), sizes);
  if (!other || (other->long_axis && ramp->long_axis)) return std::nullopt;
  if (other->long_axis) std::swap(ramp, other);
  ramp->start += other->start;
  return ramp;
}

/// The places from `begin` to `end` along an axis.
struct Extent {
  Dim begin;
  Dim end;
};

/// For each of the first axes of its data, the places that the node assigns to. Nothing unless they are a box that
/// provably lies within the data, in the order of the updates.
inline std::optional<std::vector<Extent>> assigned_box(BasicRewriter& rw, Node scatter) {
  const Shape& data = scatter.input(0).shape();
  const Value indices = scatter.input(1);
  const Shape& sizes = indices.shape();
  if (scatter.string_attribute("reduction", "none") != "none" || !data.ranked() || !sizes.ranked() ||
      sizes.rank() == 0 || !constant(sizes[-1]) || !scatter.input(2).shape().ranked()) {
    return std::nullopt;
  }
  const auto depth = static_cast<std::size_t>(constant(sizes[-1]).value());
  const Dims grid = long_sizes(sizes.dims().first(sizes.rank() - 1));
  const Node join = indices.producer();
  const bool is_joined = join.op() == op::Concat && join.input_count() == depth && axis_of(join) == sizes.rank() - 1;
  std::vector<Extent> box;
  std::size_t walked = 0;
  for (std::size_t axis = 0; axis < depth; ++axis) {
    std::optional<Ramp> ramp;
    if (indices.tensor() != nullptr) {
      ramp = ramp_in(*indices.tensor(), grid, axis, depth);
    } else if (depth == 1 || is_joined) {
      const Value part = depth == 1 ? indices : join.input(axis);
      const bool fits =
          part.shape().ranked() && part.shape()[-1].is(1) && long_sizes(part.shape().dims()).size() == grid.size();
      if (fits) ramp = ramp_of(rw, scatter, part);
    }
    if (!ramp || (ramp->long_axis && *ramp->long_axis != walked++)) return std::nullopt;
    const bool is_from_back = rw.proven(ramp->start < 0 && ramp->start + ramp->length <= 0, scatter);
    const Dim begin = is_from_back ? ramp->start + data[axis] : ramp->start;
    if (!rw.proven(begin >= 0 && begin + ramp->length <= data[axis], scatter)) return std::nullopt;
    box.push_back({begin, begin + ramp->length});
  }
  return depth > 0 && walked == grid.size() ? std::optional(box) : std::nullopt;
}

}  // namespace dimguard::passes::detail::scatters
