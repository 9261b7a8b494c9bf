#pragma once

#include "dimguard/passes/fold_ranges.hpp"
#include "dimguard/passes/impl/cost.hpp"
#include "dimguard/passes/impl/views.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail::peephole {

/// An int64 tensor whose element at the coordinates `i` is `offset + sum(strides[axis] * i[axis])`.
struct Grid {
  Dim offset{};
  Dims strides{};  ///< 0 along an axis of size 1
};

/// Reads a value as a grid, by looking at a few nodes behind it.
class GridReader {
 public:
  /// The grid that `value` is when it is broadcast to `shape`.
  std::optional<Grid> read(Value value, const Shape& shape) {
    if (!shape.ranked() || !value.shape().ranked() || value.shape().rank() > shape.rank()) return std::nullopt;
    if (value.element_type() != ElementType::Int64 || budget_-- <= 0) return std::nullopt;
    std::optional<Grid> grid = read_own(value);
    if (!grid || !is_safe(grid->offset)) return std::nullopt;
    grid->strides.insert(grid->strides.begin(), shape.rank() - value.shape().rank(), 0);
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
      const Dim size = size_from_back(value.shape(), shape.rank() - 1 - axis);
      if (size.is(1)) grid->strides[axis] = 0;
      // An axis of another size may be 1 at run time, and be repeated.
      if (!is_safe(grid->strides[axis]) || (!grid->strides[axis].is(0) && !identical(size, shape[axis])))
        return std::nullopt;
    }
    return grid;
  }

  /// The grid of the difference, or of the sum, of a node's two inputs.
  std::optional<Grid> combine(Node node, int sign) {
    std::optional<Grid> left = read(node.input(0), node.output().shape());
    const std::optional<Grid> right = left ? read(node.input(1), node.output().shape()) : std::nullopt;
    if (!left || !right) return std::nullopt;
    left->offset += sign * right->offset;
    for (std::size_t axis = 0; axis < left->strides.size(); ++axis) left->strides[axis] += sign * right->strides[axis];
    return left;
  }

 private:
  /// Sizes and small numbers don't overflow, but what a tensor holds at run time may.
  static bool is_safe(Dim number) {
    const MaybeConstant known = constant(number);
    return known ? known.value() >= INT32_MIN && known.value() <= INT32_MAX : is_exact(number);
  }

  static std::optional<Dim> only_formula(Value value) {
    const Dims* elements = value.elements();
    return elements != nullptr && elements->size() == 1 ? std::optional(elements->front()) : std::nullopt;
  }

  std::optional<Grid> read_own(Value value) {
    if (const std::optional<Dim> number = only_formula(value)) return Grid{*number, Dims(value.shape().rank())};
    const Node node = value.producer();
    switch (node.op()) {
      case op::Range: {
        const std::optional<Dim> start = only_formula(node.input(0));
        const std::optional<Dim> step = only_formula(node.input(2));
        return start && step ? std::optional(Grid{*start, {*step}}) : std::nullopt;
      }
      case op::Expand:
        return read(node.input(0), value.shape());
      case op::Add:
      case op::Sub:
        return combine(node, node.op() == op::Add ? 1 : -1);
      case op::Mul:
        return read_product(node);
      default:
        return is_reshaping(node.op()) ? read_view(node.input(0), value.shape()) : std::nullopt;
    }
  }

  std::optional<Grid> read_product(Node node) {
    for (std::size_t i = 0; i < 2; ++i) {
      const std::optional<Dim> factor = only_formula(node.input(i));
      if (!factor) continue;
      std::optional<Grid> grid = read(node.input(1 - i), node.output().shape());
      if (!grid || !is_safe(*factor)) return std::nullopt;
      // Only one factor may be a formula, so that `is_safe` sees every large number.
      const auto is_number = [](Dim term) { return static_cast<bool>(constant(term)); };
      if (!is_number(grid->offset) || !std::all_of(grid->strides.begin(), grid->strides.end(), is_number)) break;
      grid->offset *= *factor;
      for (Dim& stride : grid->strides) stride *= *factor;
      return grid;
    }
    return std::nullopt;
  }

  /// Follows a view that only adds and drops axes of size 1.
  std::optional<Grid> read_view(Value source, const Shape& shape) {
    const Shape& before = source.shape();
    const std::optional<Grid> inner = read(source, before);
    if (!inner) return std::nullopt;
    Grid grid{inner->offset, Dims(shape.rank())};
    std::size_t next = 0;
    for (std::size_t axis = 0; axis < before.rank(); ++axis) {
      if (before[axis].is(1)) continue;
      while (next < shape.rank() && shape[next].is(1)) ++next;
      if (next == shape.rank() || !identical(shape[next], before[axis])) return std::nullopt;
      grid.strides[next++] = inner->strides[axis];
    }
    return grid;
  }

  int budget_ = 32;
};

/// What a comparison gives at every position, if that is one answer. If there is no position, any answer is right.
inline std::optional<bool> uniform_answer(const BasicRewriter& rw, Node node) {
  const std::optional<Grid> difference = GridReader().combine(node, -1);
  if (!difference) return std::nullopt;
  Dim least = difference->offset;
  Dim most = difference->offset;
  for (std::size_t axis = 0; axis < difference->strides.size(); ++axis) {
    const Dim stride = difference->strides[axis];
    const bool rises = rw.proven(stride >= 0, node);
    if (!rises && !rw.proven(stride <= 0, node)) return std::nullopt;
    (rises ? most : least) += stride * (node.output().shape()[axis] - 1);
  }
  const Op op = node.op();
  const bool holds_below = op == op::Less || op == op::LessOrEqual;
  const bool holds_above = op == op::Greater || op == op::GreaterOrEqual;
  const bool holds_at_zero = op != op::Less && op != op::Greater;
  if (rw.proven(holds_above == holds_at_zero ? least >= 0 : least > 0, node)) return holds_above;
  if (rw.proven(holds_below == holds_at_zero ? most <= 0 : most < 0, node)) return holds_below;
  return std::nullopt;
}

inline bool decide_comparison(BasicRewriter& rw, Node node) {
  const Value result = node.output();
  if (result.elements() != nullptr || result.use_count() == 0) return false;
  const std::optional<bool> answer = uniform_answer(rw, node);
  if (!answer) return false;
  const Value fill = rw.add(op::Expand, {rw.literal(Tensor::scalar(*answer)), rw.shape_value(result.shape().dims())});
  // Computing the fill's shape may cost a node or two, but these readers absorb the fill.
  const Op reader = result.use_count() == 1 && !result.is_output() ? result.users().front().op() : op::Other;
  const bool is_absorbed = reader == (*answer ? op::And : op::Or) || reader == op::Where || reader == op::Expand;
  return (is_absorbed || is_cheaper({result}, {fill})) && rewrite_to(rw, node, fill, "decided-comparison");
}

/// The sizes of the axes that are not 1, and the grid's strides along them.
inline std::pair<Dims, Dims> moving_axes(const Grid& grid, const Shape& shape) {
  std::pair<Dims, Dims> axes;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis].is(1)) continue;
    axes.first.push_back(shape[axis]);
    axes.second.push_back(grid.strides[axis]);
  }
  return axes;
}

/// Replaces `node`, which takes the first `extents` positions along the leading axes of `data`, in order.
inline bool take_corner(BasicRewriter& rw, Node node, Value data, const Dims& extents, std::string_view rule) {
  const auto number = [&](std::int64_t value) { return rw.literal(Tensor::scalar(value)); };
  Value corner = data;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (same_size(rw, node, extents[axis], data.shape()[axis])) continue;
    // The original ran, so its positions were in range, unless another axis left it none to check.
    Dims others = extents;
    others[axis] = 1;
    if (!rw.proven(product(others) != 0, node) && !rw.proven(extents[axis] <= data.shape()[axis], node)) return false;
    const Value positions = rw.add(op::Range, {number(0), rw.size_value(extents[axis]), number(1)});
    corner = rw.add(op::Gather, {corner, positions}, {{"axis", axis}});
  }
  const Value result = view_as(rw, node, corner, node.output().shape());
  return result && (corner == data || is_cheaper({node.output()}, {result})) && rewrite_to(rw, node, result, rule);
}

inline bool simplify_gather(BasicRewriter& rw, Node node) {
  const Value data = node.input(0);
  const Value indices = node.input(1);
  const std::optional<std::size_t> axis = axis_in(data.shape(), node.int_attribute("axis", 0));
  const std::optional<Grid> grid = axis ? GridReader().read(indices, indices.shape()) : std::nullopt;
  if (!axis || !grid || !grid->offset.is(0)) return false;
  const auto [extents, strides] = moving_axes(*grid, indices.shape());
  if (extents.size() > 2 || (!strides.empty() && !strides.back().is(1))) return false;
  if (extents.size() < 2) {
    return same_size(rw, node, product(extents), data.shape()[*axis]) &&
           rewrite_to(rw, node, view_as(rw, node, data, node.output().shape()), "gather-all");
  }
  // Position `i * columns + j` of a flattened matrix. A `j` past the columns would be out of range in the last row.
  const Value matrix = is_reshaping(data.producer().op()) ? data.producer().input(0) : Value();
  if (*axis != 0 || !matrix || !same_shape(rw, node, matrix.shape(), {extents[0], strides[0]})) return false;
  return product(data.shape().dims().subspan(1)).is(1) && take_corner(rw, node, matrix, extents, "gather-flattened");
}

/// GatherND whose coordinates each count along an axis of their own, as `x[rows[:, None], columns]` is exported.
inline bool simplify_gather_nd(BasicRewriter& rw, Node node) {
  const Value data = node.input(0);
  const Shape& shape = node.input(1).shape();
  const Node stack = node.input(1).producer();
  if (stack.op() != op::Concat || node.int_attribute("batch_dims", 0) != 0 || !data.shape().ranked()) return false;
  const std::size_t count = stack.input_count();
  const std::optional<std::size_t> axis = axis_in(shape, stack.int_attribute("axis"));
  if (!axis || *axis + 1 != shape.rank() || count > data.shape().rank()) return false;
  Dims extents;
  for (std::size_t i = 0; i < count; ++i) {
    const Value coordinate = stack.input(i);
    const std::optional<Grid> grid = GridReader().read(coordinate, coordinate.shape());
    if (!grid || !grid->offset.is(0) || !coordinate.shape()[-1].is(1)) return false;
    const auto [sizes, strides] = moving_axes(*grid, coordinate.shape());
    if (sizes.size() != count) return false;
    for (std::size_t along = 0; along < count; ++along) {
      if (!strides[along].is(along == i ? 1 : 0)) return false;
    }
    extents.push_back(sizes[i]);
  }
  return take_corner(rw, node, data, extents, "gather-grid");
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void FoldRanges::operator()(Rewriter<needs>& rw) const {
  namespace peephole = detail::peephole;
  peephole::run_rules(
      rw, rw.nodes({op::Gather, op::GatherND, op::Equal, op::Less, op::LessOrEqual, op::Greater, op::GreaterOrEqual}),
      [](BasicRewriter& rewriter, Node node) {
        if (node.op() == op::Gather) return peephole::simplify_gather(rewriter, node);
        if (node.op() == op::GatherND) return peephole::simplify_gather_nd(rewriter, node);
        return peephole::decide_comparison(rewriter, node);
      });
}

}  // namespace dimguard::passes
