#pragma once

#include "dimguard/passes/fold_ranges.hpp"
#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::passes {
namespace detail {

/// An int64 tensor whose element at the coordinates `i` is `offset + sum(strides[axis] * i[axis])`.
struct Grid {
  Dim offset{};
  Dims strides{};  ///< 0 along an axis of size 1
};

/// Sizes and small numbers don't overflow, but what a tensor holds at run time may.
inline bool is_safe(Dim number) {
  const MaybeConstant known = constant(number);
  return known ? known.value() >= INT32_MIN && known.value() <= INT32_MAX : is_exact(number);
}

inline std::optional<Dim> only_formula(Value value) {
  const Dims* elements = value.elements();
  return elements != nullptr && elements->size() == 1 ? std::optional(elements->front()) : std::nullopt;
}

inline bool are_safe_scalars(Value a, Value b) {
  const auto fits = [](Value value) {
    const std::optional<Dim> number = only_formula(value);
    return number && is_safe(*number) && value.shape().has_rank(0) && value.element_type() == ElementType::Int64;
  };
  return fits(a) && fits(b);
}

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
        return node.is(Trait::View) ? read_view(node.input(0), value.shape()) : std::nullopt;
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

inline Result decided_comparison(BasicRewriter& rw, Node node) {
  const Value result = node.output();
  if (result.elements() != nullptr || result.use_count() == 0) return {};
  const std::optional<bool> answer = uniform_answer(rw, node);
  if (!answer) return decline("no one answer is proven for all positions");
  const Value fill = rw.add(op::Expand, {rw.literal(Tensor::scalar(*answer)), rw.shape_value(result.shape().dims())});
  // Computing the fill's shape may cost a node or two, but these readers absorb the fill.
  const Op reader = result.use_count() == 1 && !result.is_output() ? result.users().front().op() : op::Other;
  const bool is_absorbed = reader == (*answer ? op::And : op::Or) || reader == op::Where || reader == op::Expand;
  return is_absorbed || is_cheaper({result}, {fill}) ? fill : decline("it would save no node");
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

/// The result of `node`, which takes the first `extents` positions along the leading axes of `data`, in order.
inline Result corner_of(BasicRewriter& rw, Node node, Value data, const Dims& extents) {
  const auto number = [&](std::int64_t value) { return rw.literal(Tensor::scalar(value)); };
  Value corner = data;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (same_size(rw, node, extents[axis], data.shape()[axis])) continue;
    // The original ran, so its positions were in range, unless another axis left it none to check.
    Dims others = extents;
    others[axis] = 1;
    if (!rw.proven(product(others) != 0, node) && !rw.proven(extents[axis] <= data.shape()[axis], node))
      return decline("the positions may be out of range");
    const Value positions = rw.add(op::Range, {number(0), rw.size_value(extents[axis]), number(1)});
    corner = rw.add(op::Gather, {corner, positions}, {{"axis", axis}});
  }
  const Value result = view_as(rw, node, corner, node.output().shape());
  return result && (corner == data || is_cheaper({node.output()}, {result})) ? result
                                                                             : decline("it would save no node");
}

/// The `moving_axes` of indices that start at 0 and whose last such axis counts by 1.
inline std::optional<std::pair<Dims, Dims>> counting_axes(Value indices) {
  const std::optional<Grid> grid = GridReader().read(indices, indices.shape());
  if (!grid || !grid->offset.is(0)) return std::nullopt;
  std::pair<Dims, Dims> axes = moving_axes(*grid, indices.shape());
  return axes.second.empty() || axes.second.back().is(1) ? std::optional(std::move(axes)) : std::nullopt;
}

inline Result all_gathered(BasicRewriter& rw, Node node, Value data, Value indices) {
  const std::optional<std::size_t> axis = axis_in(data.shape(), node.int_attribute("axis", 0));
  const auto axes = axis ? counting_axes(indices) : std::nullopt;
  if (!axis || !axes || axes->first.size() > 1 || !same_size(rw, node, product(axes->first), data.shape()[*axis]))
    return decline("the indices are not provably 0, 1, 2 and so on to the end");
  return view_as(rw, node, data, node.output().shape());
}

/// Position `i * columns + j` of a flattened matrix. A `j` past the columns would be out of range in the last row.
inline Result gathered_from_matrix(BasicRewriter& rw, Node node, Value matrix, Value indices) {
  const Shape& flat = node.input(0).shape();
  const auto axes = axis_in(flat, node.int_attribute("axis", 0)) == 0 ? counting_axes(indices) : std::nullopt;
  if (!axes || axes->first.size() != 2 || !product(flat.dims().subspan(1)).is(1) ||
      !same_shape(rw, node, matrix.shape(), {axes->first[0], axes->second[0]})) {
    return decline("the indices are not provably row * columns + column");
  }
  return corner_of(rw, node, matrix, axes->first);
}

/// GatherND whose coordinates each count along an axis of their own, as `x[rows[:, None], columns]` is exported.
inline Result gathered_grid(BasicRewriter& rw, Node node, Value data, Node stack) {
  constexpr const char* no_grid = "the coordinates do not each count along an axis of their own";
  const std::size_t count = stack.input_count();
  if (!axis_of(stack) || *axis_of(stack) + 1 != stack.output().shape().rank() || count > data.shape().rank())
    return decline(no_grid);
  Dims extents;
  for (std::size_t i = 0; i < count; ++i) {
    const Value coordinate = stack.input(i);
    const std::optional<Grid> grid = GridReader().read(coordinate, coordinate.shape());
    if (!grid || !grid->offset.is(0) || !coordinate.shape()[-1].is(1)) return decline(no_grid);
    const auto [sizes, strides] = moving_axes(*grid, coordinate.shape());
    if (sizes.size() != count) return decline(no_grid);
    for (std::size_t along = 0; along < count; ++along) {
      if (!strides[along].is(along == i ? 1 : 0)) return decline(no_grid);
    }
    extents.push_back(sizes[i]);
  }
  return corner_of(rw, node, data, extents);
}

}  // namespace detail

DIMGUARD_INLINE void FoldRanges::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  static const auto rules =
      rule_set(rule("decided-comparison", one_of(Equal, Less, LessOrEqual, Greater, GreaterOrEqual)(etc))
                   .to(decided_comparison, matched),
               // A model with a cache has the new limit already, as the length of its keys.
               rule("shifted-range", Range(0, x, z).exclusive() + y)
                   .when("the limit and the shift are sizes or small numbers", are_safe_scalars, x, y)
                   .to(Range(y, x + y, z)),
               rule("gather-all", Gather(x, y)).to(all_gathered, matched, x, y),
               rule("gather-flattened", Gather(having(Trait::View)(x, etc), y)).to(gathered_from_matrix, matched, x, y),
               rule("gather-grid", GatherND(x, Concat(etc).as(inner)))
                   .when(rank(x) > 0 && attribute(matched, "batch_dims", 0) == 0)
                   .to(gathered_grid, matched, x, inner));
  rules(rw);
}

}  // namespace dimguard::passes
