// Where the samples lie in a value of the unfrozen model, and moving them elsewhere.
#pragma once

#include <map>
#include <numeric>
#include <unordered_set>

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/program/impl/appender.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail::batching {

/// Why the node at hand can't be given a batch. Who catches it names the node.
struct Obstacle : Error {
  using Error::Error;
};

/// For a sample of the shape [6, 8] and a batch of N: shared is [6, 8], stacked [N, 6, 8], and joined along axis 0
/// [N*6, 8]. With an `outer` of 2, that axis runs over [2, N, 3].
struct Layout {
  enum Kind : std::uint8_t { Shared, Stacked, Joined };
  Kind kind = Shared;
  std::size_t axis = 0;
  Dim outer = 1;

  static Layout stacked() { return {Stacked}; }
  static Layout joined(std::size_t axis, Dim outer = 1) { return {Joined, axis, outer}; }
  bool is_joined_along(std::size_t wanted) const { return kind == Joined && axis == wanted; }
};

/// A value of the unfrozen model.
struct Batched {
  Value value{};
  Layout layout{};
  Dims sample{};  ///< one sample's shape; empty if it is no tensor, or is shared and has no known rank

  bool is_shared() const { return layout.kind == Layout::Shared; }
};

inline std::int64_t as_number(std::size_t index) { return static_cast<std::int64_t>(index); }

inline Dims inserted(Dims dims, std::size_t place, Dim size) {
  dims.insert(dims.begin() + as_number(place), size);
  return dims;
}

inline Value cast_to(Emitter& out, Value value, ElementType type) {
  return value.element_type() == type ? value : out.add(op::Cast, {value}, {{"to", type}});
}

/// Makes the nodes that change layouts. They go last in the current graph.
class Arranger {
 public:
  Arranger(ProgramState& state, Dim size) : batch(size), state_(state) { enter(*state.model.main); }

  void enter(GraphData& graph) {
    graph_ = &graph;
    graph.facts->assume(batch >= 1);
    appender_ = std::make_unique<Appender>(state_, graph);
  }
  GraphData& graph() const { return *graph_; }
  Appender& out() const { return *appender_; }

  bool equal(Dim a, Dim b) const { return identical(a, b) || out().proven(a == b); }
  bool same(const Layout& a, const Layout& b) const {
    return a.kind == b.kind && a.axis == b.axis && equal(a.outer, b.outer);
  }

  /// `a / b`, if that is proven to leave no remainder.
  std::optional<Dim> quotient(Dim a, Dim b) const {
    if (equal(a, b)) return Dim(1);
    const Dim whole = out().simplify(floor_div(a, b));
    return equal(whole * b, a) ? std::optional(whole) : std::nullopt;
  }

  Dims full_shape(Dims sample, const Layout& layout) const {
    if (layout.kind == Layout::Stacked) return inserted(std::move(sample), 0, batch);
    if (layout.kind == Layout::Joined) sample[layout.axis] *= batch;
    return sample;
  }

  /// How often the batch is run through, in row-major order. Layouts that agree in it differ only by a Reshape.
  static Dim depth(const Dims& sample, const Layout& layout) {
    return product(std::span(sample).first(layout.axis)) * layout.outer;
  }

  /// The layout along `axis` that has this depth, if there is one.
  std::optional<Layout> joined_at_depth(const Dims& sample, std::size_t axis, Dim wanted) const {
    const Dim before = depth(sample, Layout::joined(axis));
    if (equal(before, wanted)) return Layout::joined(axis);
    if (equal(before * sample[axis], wanted)) return Layout::joined(axis, sample[axis]);
    const std::optional<Dim> outer = quotient(wanted, before);
    return outer && quotient(sample[axis], *outer) ? std::optional(Layout::joined(axis, *outer)) : std::nullopt;
  }

  /// A Reshape, unless the shape is that already. One of a Reshape that was made here reads that one's input.
  Value view(Value value, const Dims& shape) {
    if (identical(value.shape(), shape)) return value;
    if (views_.contains(value)) value = value.producer().input(0);
    if (identical(value.shape(), shape)) return value;
    const Value result = reshaped(value, shape);
    data_of(result)->type.shape = shape;
    if (result.producer().input(0) == value) views_.insert(result);
    return result;
  }

  /// `value` holds `sample` with the batch inserted at `from`. Gives it with the batch at `to`.
  Value moved(Value value, const Dims& sample, std::size_t from, std::size_t to) {
    if (from == to) return value;
    Ints order(sample.size() + 1);
    std::iota(order.begin(), order.end(), 0);
    order.erase(order.begin() + as_number(from));
    order.insert(order.begin() + as_number(to), as_number(from));
    return out().add(op::Transpose, {view(value, inserted(sample, from, batch))}, {{"perm", order}});
  }

  /// Repeats an axis of size 1.
  Value repeated(Value value, std::size_t axis, Dim times) const {
    Dims counts(value.shape().rank(), 1);
    counts[axis] = times;
    return out().add(out().has(op::Expand) ? op::Expand : op::Tile, {value, out().shape_value(counts)});
  }

  /// The same samples in a layout that is not `Shared`.
  Value arranged(const Batched& given, const Layout& wanted) {
    if (same(given.layout, wanted)) return given.value;
    if (given.value.producer().op() == op::SequenceEmpty) return given.value;
    if (!given.value.type().is_tensor())
      throw Obstacle(concat(quote(given.value.name()), " would have to be repeated for each sample, but is no tensor"));
    Value& known = arranged_[concat(given.value.id(), ' ', static_cast<int>(given.layout.kind), given.layout.axis, ' ',
                                    given.layout.outer, ' ', Shape(given.sample), static_cast<int>(wanted.kind),
                                    wanted.axis, ' ', wanted.outer)];
    if (!known || !encloses(*data_of(known)->graph, graph()))
      known = given.is_shared() ? spread(given, wanted) : rearranged(given, wanted);
    return known;
  }
  Value stacked(const Batched& given) { return arranged(given, Layout::stacked()); }

  /// For broadcasting with samples of `rank` axes: stacked, with the axes that it lacks. A shared value stays as it is.
  Value aligned(const Batched& given, std::size_t rank) {
    if (given.is_shared()) return given.value;
    Dims sample = given.sample;
    sample.insert(sample.begin(), rank - std::min(rank, sample.size()), 1);
    return view(stacked(given), inserted(sample, 0, batch));
  }

  /// 0, `step`, 2 * `step` and so on, stacked as samples of `rank` axes and one element.
  Value offsets(Dim step, std::size_t rank) {
    Emitter& to = out();
    Value numbers;
    if (to.has(op::Range)) {
      numbers = to.add(op::Range, {to.size_value(0), to.size_value(batch), to.size_value(1)});
    } else {
      const Value ones =
          to.add(op::ConstantOfShape, {to.shape_value({batch})}, {{"value", Tensor::of<float>({1}, {1})}});
      numbers = to.add(op::NonZero, {ones});
    }
    if (!step.is(1)) numbers = to.add(op::Mul, {numbers, to.size_value(step)});
    return view(numbers, inserted(Dims(rank, 1), 0, batch));
  }

  const Dim batch;

 private:
  /// Before opset 14, a size of 0 in a Reshape's target means the input's size at that place.
  Value reshaped(Value value, const Dims& shape) {
    Emitter& to = out();
    const Shape& given = value.shape();
    std::vector<std::size_t> zeros;
    bool copies_right = true;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (to.proven(shape[axis] != 0)) continue;
      zeros.push_back(axis);
      copies_right &= given.ranked() && axis < given.rank() && to.proven(shape[axis] != 0 || given[axis] == 0);
    }
    if (to.opset() >= 14 || copies_right) return to.reshape(value, shape);
    if (zeros.size() == 1) {
      Dims target = shape;
      target[zeros[0]] = -1;
      return to.add(op::Reshape, {value, to.shape_value(target)});
    }
    Ints row(shape.size(), 1);
    row.back() = -1;
    const Value target = to.shape_value(shape);
    // Puts the zeros where they will be copied from. Integers can't be compared before opset 9.
    const Value counts = cast_to(to, cast_to(to, target, ElementType::Bool), ElementType::Int64);
    return to.add(op::Reshape, {to.add(op::Tile, {to.add(op::Reshape, {value, to.integers(row)}), counts}), target});
  }

  Value spread(const Batched& given, const Layout& wanted) {
    if (wanted.kind == Layout::Joined && given.sample[wanted.axis].is(1))
      return repeated(given.value, wanted.axis, batch);
    const Value all = repeated(out().unsqueeze(given.value, {0}), 0, batch);
    return arranged({all, Layout::stacked(), given.sample}, wanted);
  }

  Value rearranged(const Batched& given, const Layout& wanted) {
    const Layout& from = given.layout;
    const Dims& sample = given.sample;
    const Dims shape = full_shape(sample, wanted);
    if (equal(depth(sample, from), depth(sample, wanted))) return view(given.value, shape);
    const bool are_joined = from.kind == Layout::Joined && wanted.kind == Layout::Joined;
    if (are_joined && sample[from.axis].is(1) && sample[wanted.axis].is(1)) {
      Ints order(sample.size());
      std::iota(order.begin(), order.end(), 0);
      std::swap(order[from.axis], order[wanted.axis]);
      return out().add(op::Transpose, {given.value}, {{"perm", order}});
    }
    if (from.outer.is(1) && wanted.outer.is(1)) return view(moved(given.value, sample, from.axis, wanted.axis), shape);
    if (are_joined) return arranged({stacked(given), Layout::stacked(), sample}, wanted);

    const Layout& within = from.kind == Layout::Joined ? from : wanted;
    Dims parted = inserted(sample, within.axis, within.outer);
    const std::size_t place = within.axis + 1;
    parted[place] = quotient(sample[within.axis], within.outer).value_or(floor_div(parted[place], within.outer));
    return view(&within == &from ? moved(given.value, parted, place, 0) : moved(given.value, parted, 0, place), shape);
  }

  ProgramState& state_;
  GraphData* graph_ = nullptr;
  std::unique_ptr<Appender> appender_;
  std::unordered_set<Value> views_;
  std::map<std::string, Value> arranged_;
};

}  // namespace dimguard::detail::batching
