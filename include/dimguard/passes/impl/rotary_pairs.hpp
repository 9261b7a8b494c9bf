// The two ways to pair the features of a head for a rotation: its halves, or its even and odd features.
#pragma once

#include "dimguard/passes/impl/heads.hpp"

namespace dimguard::passes::detail::rotary {

using namespace attention;

/// Features of `source`, along its last axis.
struct Stretch {
  Value source;
  std::int64_t begin;
  std::int64_t end;
  bool operator==(const Stretch&) const = default;
};

struct Pairs {
  Stretch features;  ///< if its source has rank 5, the last axis holds the pairs
  bool is_interleaved;
};

inline bool has_fixed_width(Value value) {
  return value.shape().ranked() && value.shape().rank() > 0 && is_positive_number(value.shape()[-1]);
}
inline std::int64_t width_of(Value value) { return constant(value.shape()[-1]).value(); }

/// `value`, which has a fixed width, as a stretch of the tensor that it was first cut from.
inline Stretch stretch_of(Value value) {
  Stretch stretch{value, 0, width_of(value)};
  for (;;) {
    const std::optional<Piece> piece = piece_of(stretch.source);
    if (!piece || !piece->source.shape().has_rank(value.shape().rank()) || piece->axis + 1 != value.shape().rank() ||
        !constant(piece->begin) || !has_fixed_width(piece->source)) {
      return stretch;
    }
    const std::int64_t offset = constant(piece->begin).value();
    stretch = {piece->source, stretch.begin + offset, stretch.end + offset};
  }
}

/// `value` before the views that only add or drop a last axis of size 1.
inline Value behind_unit_axis(Value value) {
  for (Node view; (view = value.producer()).is(Trait::View); value = view.input(0)) {
    const Shape& from = view.input(0).shape();
    const Shape& to = value.shape();
    const Shape& longer = from.has_rank(5) ? from : to;
    const Shape& shorter = from.has_rank(5) ? to : from;
    if (!longer.has_rank(5) || !shorter.has_rank(4) || !longer[4].is(1)) break;
    if (!identical(Shape(longer.dims().first(4)), shorter)) break;
  }
  return value;
}

/// Where a Slice of every second feature starts, with twice its width.
inline std::optional<Stretch> every_second(Value value) {
  const Node slice = value.producer();
  if (slice.op() != op::Slice || !value.shape().has_rank(4) || !has_fixed_width(slice.input(0))) return std::nullopt;
  const MaybeIntegers starts = list_of(slice, "starts", 1);
  const MaybeIntegers axes = list_of(slice, "axes", 3);
  const MaybeIntegers steps = list_of(slice, "steps", 4);
  if (!starts || !axes || axes->size() != 1 || axis_in(value.shape(), axes->front()) != 3U || !steps.is({2}) ||
      starts->front() < 0) {
    return std::nullopt;
  }
  const Stretch whole = stretch_of(slice.input(0));
  return Stretch{whole.source, whole.begin + starts->front(), whole.begin + starts->front() + 2 * width_of(value)};
}

/// The features whose pairs have their first members in `first` and their second ones in `second`.
inline std::optional<Pairs> pairs_of(Value first, Value second) {
  first = behind_unit_axis(first);
  second = behind_unit_axis(second);
  if (!has_fixed_width(first) || !identical(first.shape(), second.shape())) return std::nullopt;
  const std::optional<Piece> left = piece_of(first);
  const std::optional<Piece> right = piece_of(second);
  if (left && right && left->axis == 4 && right->axis == 4 && left->source == right->source) {
    const Shape& sizes = left->source.shape();
    if (!sizes.has_rank(5) || !sizes[4].is(2) || !is_positive_number(sizes[3])) return std::nullopt;
    if (!left->begin.is(0) || !left->end.is(1) || !right->begin.is(1)) return std::nullopt;
    return Pairs{{left->source, 0, 2 * constant(sizes[3]).value()}, true};
  }
  if (!first.shape().has_rank(4)) return std::nullopt;
  if (const std::optional<Stretch> even = every_second(first)) {
    const bool are_neighbours = every_second(second) == Stretch{even->source, even->begin + 1, even->end + 1};
    return are_neighbours ? std::optional(Pairs{*even, true}) : std::nullopt;
  }
  const Stretch front = stretch_of(first);
  const Stretch back = stretch_of(second);
  if (front.source != back.source || front.end != back.begin) return std::nullopt;
  return Pairs{{front.source, front.begin, back.end}, false};
}

/// The members that a value of rank 4 is put together from.
struct Joined {
  Value first;
  Value second;
  bool is_interleaved;
};

inline std::optional<Joined> members_of(Value value) {
  const bool is_interleaved = value.producer().is(Trait::View);
  const Node join = is_interleaved ? value.producer().input(0).producer() : value.producer();
  if (join.op() != op::Concat || join.input_count() != 2 || !value.shape().has_rank(4)) return std::nullopt;
  const Shape& sizes = join.output().shape();
  if (!sizes.has_rank(is_interleaved ? 5 : 4) || axis_of(join) != sizes.rank() - 1) return std::nullopt;
  if (!identical(join.input(0).shape(), join.input(1).shape())) return std::nullopt;
  if (is_interleaved && (!sizes[4].is(2) || !identical(sizes[3] * 2, value.shape()[3]))) return std::nullopt;
  return Joined{behind_unit_axis(join.input(0)), behind_unit_axis(join.input(1)), is_interleaved};
}

inline bool holds_each_twice(const Tensor& table, bool is_interleaved) {
  const auto width = static_cast<std::size_t>(table.sizes().back());
  for (std::size_t i = 0; i < table.count(); ++i) {
    const std::size_t first = is_interleaved ? i - i % 2 : i - i % width + i % (width / 2);
    if (table.double_at(i) != table.double_at(first)) return false;
  }
  return true;
}

/// Whether a table of even width provably has one entry for both members of each pair.
inline bool agrees_within_pairs(Value table, bool is_interleaved) {
  constexpr int most_steps = 16;
  const Dim width = table.shape()[-1];
  std::int64_t axis = -1;
  for (int step = 0; step < most_steps; ++step) {
    if (const Tensor* tensor = table.tensor())
      return axis == -1 && may_copy(*tensor) && holds_each_twice(*tensor, is_interleaved);
    const Node node = table.producer();
    if (!node || !node.input(0) || !node.input(0).shape().ranked()) return false;
    const auto rank = static_cast<std::int64_t>(table.shape().rank());
    if (node.op() == op::Concat) {
      return !is_interleaved && node.input_count() == 2 && node.input(0) == node.input(1) &&
             axis_of(node) == static_cast<std::size_t>(rank + axis);
    }
    const Value source = node.input(lone_operand(node).value_or(0));
    const Shape& from = source.shape();
    if (!from.ranked()) return false;
    if (node.is(Trait::View) && is_interleaved && axis == -1 && from.rank() > 0 && from[-1].is(2) && !width.is(2)) {
      const Node copy = source.producer();
      if (copy.op() == op::Concat)
        return copy.input_count() == 2 && copy.input(0) == copy.input(1) && axis_of(copy) == from.rank() - 1;
      return (copy.op() == op::Expand || copy.op() == op::Tile) && has_fixed_width(copy.input(0)) &&
             width_of(copy.input(0)) == 1;
    }
    if (node.op() == op::Transpose) {
      axis = order_of(node)[static_cast<std::size_t>(rank + axis)] - rank;
    } else if (node.op() == op::Gather) {
      if (axis != -1 || axis_in(from, node.int_attribute("axis", 0)) == from.rank() - 1) return false;
    } else if (!lone_operand(node) && node.op() != op::Slice && node.op() != op::Expand &&
               !(node.is(Trait::View) && axis == -1)) {
      return false;
    }
    if (!axis_in(from, axis) || !identical(from[axis], width)) return false;
    table = source;
  }
  return false;
}

}  // namespace dimguard::passes::detail::rotary
