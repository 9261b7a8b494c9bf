#pragma once

#include "dimguard/passes/fold_shapes.hpp"
#include "dimguard/passes/impl/size_rebuilder.hpp"
#include "dimguard/passes/impl/views.hpp"

namespace dimguard::detail::peephole {

inline std::optional<Ints> numbers_of(std::span<const Dim> dims) {
  if (!std::all_of(dims.begin(), dims.end(), [](Dim dim) { return static_cast<bool>(constant(dim)); })) return {};
  Ints numbers;
  numbers.reserve(dims.size());
  for (const Dim dim : dims) numbers.push_back(constant(dim).value());
  return numbers;
}

inline bool is_computed(Value argument) { return argument && argument.tensor() == nullptr; }

inline bool fold_contents(BasicRewriter& rw, Value value) {
  const std::optional<Ints> numbers = numbers_of(*value.elements());
  const std::optional<Ints> sizes = numbers ? numbers_of(value.shape().dims()) : std::nullopt;
  return numbers && sizes &&
         rw.try_replace(value, rw.literal(Tensor::from_integers(value.element_type(), *sizes, *numbers)),
                        "constant-contents");
}

inline bool fold_reshape_target(BasicRewriter& rw, Node node) {
  if (!is_computed(node.input(1))) return false;
  const Shape& shape = node.output().shape();
  if (!shape.ranked()) return false;
  // Runtimes recognize the Reshapes of attention, so one stays a Reshape if it can.
  const std::optional<Ints> target = rw.constant_reshape_target(node.input(0).shape(), shape.dims());
  const Value view =
      target ? rw.add(op::Reshape, {node.input(0), rw.integers(*target)}) : view_as(rw, node, node.input(0), shape);
  return rewrite_to(rw, node, view, "reshape-target");
}

/// A size that the input has already can be asked for as 1.
inline bool fold_expand_target(BasicRewriter& rw, Node node) {
  const Shape& input = node.input(0).shape();
  const Shape& result = node.output().shape();
  if (!is_computed(node.input(1)) || !input.ranked() || !result.ranked()) return false;
  Dims target = result.to_dims();
  for (std::size_t axis = 0; axis < target.size(); ++axis) {
    if (same_size(rw, node, size_from_back(input, target.size() - 1 - axis), target[axis])) target[axis] = 1;
  }
  const std::optional<Ints> numbers = numbers_of(target);
  // ONNX Runtime takes an Expand from 1 to a constant 0 for a no-op.
  if (!numbers || std::find(numbers->begin(), numbers->end(), 0) != numbers->end()) return false;
  const bool is_idle = all_are(*numbers, 1) && input.rank() == result.rank();
  return rewrite_to(rw, node, is_idle ? node.input(0) : with_input(rw, node, 1, rw.integers(*numbers)),
                    "expand-target");
}

/// The bounds of a forward Slice as constants: one at or past the end is "no bound", and one at a fixed distance
/// before the end counts from there. That takes `bound >= 0`, or it counts from the end already.
inline std::optional<Ints> constant_bounds(const BasicRewriter& rw, Node slice, Value bounds, const Ints& axes) {
  if (bounds.elements() == nullptr || bounds.element_type() != ElementType::Int64) return std::nullopt;
  const Shape& shape = slice.input(0).shape();
  Dims plain = *bounds.elements();
  for (std::size_t i = 0; i < plain.size(); ++i) {
    if (constant(plain[i])) continue;
    const std::optional<std::size_t> axis = axis_in(shape, i < axes.size() ? axes[i] : static_cast<std::int64_t>(i));
    if (!axis) return std::nullopt;
    if (rw.proven(plain[i] >= shape[*axis], slice)) {
      plain[i] = INT64_MAX;
    } else if (rw.proven(plain[i] >= 0, slice)) {
      const MaybeConstant distance = rw.constant(plain[i] - shape[*axis]);
      if (distance && distance.value() < 0) plain[i] = distance.value();
    }
  }
  return numbers_of(plain);
}

inline bool fold_slice_bounds(BasicRewriter& rw, Node node) {
  if (!is_computed(node.input(1)) && !is_computed(node.input(2))) return false;
  const std::optional<Ints> axes = list_of(node, "axes", 3);
  const std::optional<Ints> steps = list_of(node, "steps", 4);
  if (!axes || !steps || std::any_of(steps->begin(), steps->end(), [](std::int64_t step) { return step < 1; }))
    return false;
  Values inputs = node.inputs();
  for (std::size_t i = 1; i <= 2; ++i) {
    const std::optional<Ints> bounds =
        is_computed(inputs[i]) ? constant_bounds(rw, node, inputs[i], *axes) : std::nullopt;
    if (bounds) inputs[i] = rw.integers(*bounds);
  }
  return inputs != node.inputs() && rewrite_to(rw, node, rw.add_like(node, inputs).output(), "slice-bounds");
}

inline bool fold_arguments(BasicRewriter& rw, Node node) {
  if (node.op() == op::Reshape) return fold_reshape_target(rw, node);
  return node.op() == op::Expand ? fold_expand_target(rw, node) : fold_slice_bounds(rw, node);
}

inline std::size_t contents_hash(Value value) {
  std::size_t hash = static_cast<std::size_t>(value.element_type()) + 64 * value.shape().rank();
  for (const Dim dim : *value.elements()) hash = hash * 31 + DimHash{}(dim);
  return hash;
}

inline bool has_same_contents(Value a, Value b) {
  return a.element_type() == b.element_type() && identical(a.shape(), b.shape()) &&
         std::equal(a.elements()->begin(), a.elements()->end(), b.elements()->begin(), b.elements()->end(),
                    DimIdentical{});
}

inline void share_equal_contents(BasicRewriter& rw, const Values& values) {
  boost::unordered_flat_map<std::size_t, Values> earlier;
  for (const Value value : values) {
    if (value.use_count() == 0 || value.elements() == nullptr) continue;
    Values& alike = earlier[contents_hash(value)];
    const auto twin =
        std::find_if(alike.begin(), alike.end(), [&](Value other) { return has_same_contents(other, value); });
    if (twin == alike.end()) {
      alike.push_back(value);
    } else if (!twin->producer().attached() || !rw.try_replace(value, *twin, "equal-contents")) {
      *twin = value;  // the earlier one is gone, or in another branch
    }
  }
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void FoldShapes::operator()(Rewriter<needs>& rw) const {
  namespace peephole = detail::peephole;
  // Readers first, and then from the back: most arithmetic loses its readers and goes without being looked at.
  peephole::run_rules(rw, rw.nodes({op::Reshape, op::Expand, op::Slice}), [](BasicRewriter& rewriter, Node node) {
    return !peephole::only_computes_sizes(node) && peephole::fold_arguments(rewriter, node);
  });
  Values followed;
  std::vector<Graph> graphs{rw.graph()};
  for (const Node node : rw.nodes()) {
    if (node.op() == op::Constant || peephole::names_an_output(node)) continue;
    for (const Graph graph : node.subgraphs()) graphs.push_back(graph);
    for (std::size_t i = 0; i < node.output_count(); ++i) {
      if (node.output(i) && node.output(i).elements() != nullptr) followed.push_back(node.output(i));
    }
  }
  for (auto value = followed.rbegin(); value != followed.rend(); ++value) {
    if (value->use_count() > 0 && value->elements() != nullptr) peephole::fold_contents(rw, *value);
  }
  peephole::share_equal_contents(rw, followed);
  if (std::none_of(followed.begin(), followed.end(), [](Value value) { return value.use_count() > 0; })) return;
  for (const Graph graph : graphs) {
    if (!graph.owner() || graph.owner().attached()) peephole::SizeRebuilder(rw, graph).run();
  }
}

}  // namespace dimguard::passes
