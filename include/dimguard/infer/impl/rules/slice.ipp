// Slice, whose bounds count from the back where they are negative, and are then clamped.
#pragma once

#include <algorithm>

#include "dimguard/infer/impl/rule_frame.hpp"
#include "dimguard/infer/impl/rules/families.hpp"
#include "dimguard/infer/impl/rules/followed.hpp"

namespace dimguard::detail::rules {

/// No axis is this long. Bounds past it mean "to the end", and arithmetic on them would overflow.
inline constexpr std::int64_t beyond_any_size = std::int64_t{1} << 62U;

inline bool is_far_ahead(Dim bound) { return constant(bound) && constant(bound).value() >= beyond_any_size; }
inline bool is_far_behind(Dim bound) { return constant(bound) && constant(bound).value() <= -beyond_any_size; }
/// The spec recommends INT_MAX for an open end, and runtimes take it so at either width.
inline bool is_open_end(Dim end) { return is_far_ahead(end) || end.is(INT32_MAX); }

/// `if_negative()` where `bound` is negative, else `otherwise()`.
template <class Negative, class Other>
Dim by_sign(const ShapeContext& ctx, Dim bound, Negative if_negative, Other otherwise) {
  const Truth negative = ctx.decide(bound < 0);
  if (negative == Truth::Unknown) return select(bound < 0, if_negative(), otherwise());
  return negative == Truth::True ? if_negative() : otherwise();
}

/// How many positions a forward slice spans. Clamps that only matter when the span is empty are left to the last one.
inline Dim forward_span(const ShapeContext& ctx, Dim size, Dim start, Dim end) {
  if (is_far_ahead(start) || is_far_behind(end)) return 0;
  const Dim stop =
      is_open_end(end) ? size : by_sign(ctx, end, [&] { return size + end; }, [&] { return min(end, size); });
  if (is_far_behind(start)) return max(stop, 0);
  return max(by_sign(ctx, start, [&] { return min(stop - size - start, stop); }, [&] { return stop - start; }), 0);
}

/// Where a backward slice starts. Unlike in Python, a start before the first element is that element.
inline Dim backward_start(const ShapeContext& ctx, Dim size, Dim start) {
  if (is_far_ahead(start) || start.is(-1)) return size - 1;
  if (is_far_behind(start)) return min(0, size - 1);
  return min(by_sign(ctx, start, [&] { return max(size + start, 0); }, [&] { return start; }), size - 1);
}

inline Dim backward_span(ShapeContext& ctx, Dim size, Dim start, Dim end) {
  if (is_open_end(end)) {  // empty by the spec, but not in ONNX Runtime
    const Dim span = ctx.data_dependent_size(0, size);
    note_dispute(frame_of(ctx), span == 0);
    return span;
  }
  const Dim stop =
      is_far_behind(end) ? Dim(-1) : by_sign(ctx, end, [&] { return max(size + end, -1); }, [&] { return end; });
  return max(backward_start(ctx, size, start) - stop, 0);
}

inline Dim slice_length(ShapeContext& ctx, Dim size, Dim start, Dim end, Dim step) {
  if (step.is(0)) ctx.fail("a step is 0");
  if (!constant(step)) ctx.require(step != 0);
  const auto forward = [&] {
    const Dim span = forward_span(ctx, size, start, end);
    return is_far_ahead(step) ? min(span, 1) : divide(span, step, Rounding::Up);
  };
  const auto backward = [&] {
    const Dim span = backward_span(ctx, size, start, end);
    return is_far_behind(step) ? min(span, 1) : divide(span, -step, Rounding::Up);
  };
  const Dim length = by_sign(ctx, step, backward, forward);
  if (!constant(step)) ctx.require(length >= 0);  // true, but hard to see
  return length;
}

/// The positions that a slice of known bounds takes.
inline std::optional<Ints> slice_positions(std::int64_t size, Dim start, Dim step, Dim length) {
  if (!constant(start) || !constant(step) || !constant(length)) return {};
  const std::int64_t given = constant(start).value();
  const std::int64_t first = std::min(std::max<std::int64_t>(given < 0 ? given + size : given, 0), size - 1);
  Ints positions;
  for (std::int64_t index = 0; index < constant(length).value(); ++index) {
    positions.push_back(first + index * constant(step).value());
  }
  return positions;
}

inline void infer_slice(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  const ElementType type = ctx.element_type(0);
  shared_type(ctx, {1, 2, 3, 4});
  if (!shape.ranked()) return ctx.set_output(0, type, {});
  const std::optional<Dims> starts = formula_list_argument(ctx, "starts", 1, 10);
  const std::optional<Dims> ends = formula_list_argument(ctx, "ends", 2, 10);
  const std::optional<Dims> steps = formula_list_argument(ctx, "steps", 4, 10);
  const ListArgument given_axes = list_argument(ctx, "axes", 3, 10);
  Dims sizes = shape.to_dims();

  Axes axes;
  if (given_axes.values) {
    axes = checked_axes(ctx, *given_axes.values, shape.rank());
  } else {
    axes = leading_axes(starts && !given_axes.given ? starts->size() : shape.rank());
    if (axes.size() > shape.rank()) ctx.fail("it has ", axes.size(), " starts for ", shape);
  }
  if (!starts || !ends || (!steps && has_input(ctx, 4)) || (given_axes.given && !given_axes.values)) {
    for (const std::size_t axis : axes) sizes[axis] = ctx.data_dependent_size(0, sizes[axis]);
    return ctx.set_output(0, type, sizes);
  }
  if (starts->size() != axes.size() || ends->size() != axes.size() || (steps && steps->size() != axes.size())) {
    ctx.fail("its starts, ends, axes and steps differ in length");
  }

  Followed contents = followed(ctx.input(0));
  std::optional<Ints> current = contents ? small_sizes(shape) : std::nullopt;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const std::size_t axis = axes[index];
    const Dim step = steps ? (*steps)[index] : Dim(1);
    sizes[axis] = slice_length(ctx, sizes[axis], (*starts)[index], (*ends)[index], step);
    if (!current) continue;
    if (const std::optional<Ints> positions = slice_positions((*current)[axis], (*starts)[index], step, sizes[axis])) {
      contents = take_along(*contents, *current, axis, *positions);
      (*current)[axis] = static_cast<std::int64_t>(positions->size());
    } else {
      current.reset();
    }
  }
  ctx.set_output(0, type, sizes);
  if (current) set_followed(ctx, 0, contents);
}

DIMGUARD_INLINE void add_slice_rule(ShapeRules& rules) { add_rule(rules, {op::Slice}, infer_slice); }

}  // namespace dimguard::detail::rules
