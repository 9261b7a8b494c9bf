#pragma once

#include "dimguard/passes/fold_shapes.hpp"
#include "dimguard/passes/impl/size_rebuilder.hpp"

namespace dimguard::passes {
namespace detail {

inline std::optional<Ints> numbers_of(std::span<const Dim> dims) {
  if (!std::all_of(dims.begin(), dims.end(), [](Dim dim) { return static_cast<bool>(constant(dim)); })) return {};
  Ints numbers;
  numbers.reserve(dims.size());
  for (const Dim dim : dims) numbers.push_back(constant(dim).value());
  return numbers;
}

inline bool is_computed(Value argument) { return argument && argument.tensor() == nullptr; }

inline void fold_contents(BasicRewriter& rw, Value value) {
  const std::optional<Ints> numbers = numbers_of(*value.elements());
  const std::optional<Ints> sizes = numbers ? numbers_of(value.shape().dims()) : std::nullopt;
  if (!numbers || !sizes) return rw.decline("constant-contents", value.producer(), "it depends on the sizes");
  rw.try_replace(value, rw.literal(Tensor::from_integers(value.element_type(), *sizes, *numbers)), "constant-contents");
}

/// Runtimes recognize the Reshapes of attention, so one stays a Reshape if it can.
inline Result with_constant_target(BasicRewriter& rw, Value input, Value result) {
  if (!result.shape().ranked()) return decline("the rank is not known");
  if (const std::optional<Ints> target = rw.constant_reshape_target(input.shape(), result.shape().dims()))
    return rw.add(op::Reshape, {input, rw.integers(*target)});
  const Value view = view_as(rw, result.producer(), input, result.shape());
  return view ? view : decline("no constant target is right at every size");
}

/// A size that the input has already can be asked for as 1.
inline Result expanded_to_constant(BasicRewriter& rw, Node node) {
  const Shape& input = node.input(0).shape();
  const Shape& result = node.output().shape();
  if (!input.ranked() || !result.ranked()) return decline("the rank is not known");
  Dims target = result.to_dims();
  for (std::size_t axis = 0; axis < target.size(); ++axis) {
    if (same_size(rw, node, size_from_back(input, target.size() - 1 - axis), target[axis])) target[axis] = 1;
  }
  const std::optional<Ints> numbers = numbers_of(target);
  // ONNX Runtime takes an Expand from 1 to a constant 0 for a no-op.
  if (!numbers || std::count(numbers->begin(), numbers->end(), 0) > 0)
    return decline("a new size is no positive number");
  if (all_are(*numbers, 1) && input.rank() == result.rank()) return node.input(0);
  return with_input(rw, node, 1, rw.integers(*numbers));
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

inline Result with_constant_bounds(BasicRewriter& rw, Node node) {
  const MaybeIntegers axes = list_of(node, "axes", 3);
  const MaybeIntegers steps = list_of(node, "steps", 4);
  if (!axes || !steps || std::any_of(steps->begin(), steps->end(), [](std::int64_t step) { return step < 1; }))
    return decline("it is not known to go forward");
  Values inputs = node.inputs();
  for (std::size_t i = 1; i <= 2; ++i) {
    const std::optional<Ints> bounds =
        is_computed(inputs[i]) ? constant_bounds(rw, node, inputs[i], *axes) : std::nullopt;
    if (bounds) inputs[i] = rw.integers(*bounds);
  }
  return inputs != node.inputs() ? rw.add_like(node, inputs).output() : decline("no constant is right at every size");
}

/// One that only computes sizes goes with its readers.
inline bool has_computed_argument(Node node) {
  return (is_computed(node.input(1)) || is_computed(node.input(2))) && !only_computes_sizes(node);
}

inline Rules<Needs<>> argument_rules() {
  const auto folding = [](std::string_view name, const auto& pattern) {
    return rule(name, pattern).when("it applies a computed argument to data", has_computed_argument, matched);
  };
  return rule_set(folding("reshape-target", Reshape(x, etc)).to(with_constant_target, x, matched),
                  folding("expand-target", Expand(x, etc)).to(expanded_to_constant, matched),
                  folding("slice-bounds", Slice(x, etc)).to(with_constant_bounds, matched));
}

inline bool has_same_contents(Value a, Value b) {
  return a.element_type() == b.element_type() && identical(a.shape(), b.shape()) &&
         std::equal(a.elements()->begin(), a.elements()->end(), b.elements()->begin(), b.elements()->end(),
                    std::equal_to<Dim>{});
}

inline void share_equal_contents(BasicRewriter& rw, const Values& values) {
  boost::unordered_flat_map<std::size_t, Values> earlier;
  for (const Value value : values) {
    if (value.use_count() == 0 || value.elements() == nullptr) continue;
    Values& alike = earlier[hash_of_sizes(*value.elements(), value.shape().rank())];
    const auto twin =
        std::find_if(alike.begin(), alike.end(), [&](Value other) { return has_same_contents(other, value); });
    if (twin == alike.end()) {
      alike.push_back(value);
    } else if (!twin->producer().attached() || !rw.try_replace(value, *twin, "equal-contents")) {
      *twin = value;  // the earlier one is gone, or in another branch
    }
  }
}

}  // namespace detail

DIMGUARD_INLINE void FoldShapes::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  // Readers first, and then from the back: most arithmetic loses its readers and goes without being looked at.
  static const auto rules = argument_rules();
  rules(rw);
  Values followed;
  std::vector<Graph> graphs{rw.graph()};
  for (const Node node : rw.nodes()) {
    if (node.op() == op::Constant || names_an_output(node)) continue;
    for (const Graph graph : node.subgraphs()) graphs.push_back(graph);
    for (std::size_t i = 0; i < node.output_count(); ++i) {
      if (node.output(i) && node.output(i).elements() != nullptr) followed.push_back(node.output(i));
    }
  }
  for (auto value = followed.rbegin(); value != followed.rend(); ++value) {
    if (value->use_count() > 0 && value->elements() != nullptr) fold_contents(rw, *value);
  }
  share_equal_contents(rw, followed);
  if (std::none_of(followed.begin(), followed.end(), [](Value value) { return value.use_count() > 0; })) return;
  for (const Graph graph : graphs) {
    if (!graph.owner() || graph.owner().attached()) SizeRebuilder(rw, graph).run();
  }
}

}  // namespace dimguard::passes
