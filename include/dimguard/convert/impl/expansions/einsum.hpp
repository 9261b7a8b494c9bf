// Einsum as Transposes, MatMuls and sums. There is no Reshape, so it holds for empty operands at every opset.
#pragma once

#include "dimguard/ir/impl/einsum_equation.hpp"
#include "dimguard/program/impl/opset/respelling.hpp"

namespace dimguard::detail::opsets {

/// An operand, with the labels of its axes.
struct Labelled {
  Value value;
  Ints labels;

  std::size_t axis_of(std::int64_t label) const {
    return static_cast<std::size_t>(std::find(labels.begin(), labels.end(), label) - labels.begin());
  }
  bool has(std::int64_t label) const { return axis_of(label) < labels.size(); }
};

/// One axis for each of `order`, which has all the operand's labels. Those that it lacks get size 1.
inline Value arranged(Respelling& r, const Labelled& x, const Ints& order) {
  Ints permutation;
  Ints lacking;
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    const bool is_there = x.has(order[axis]);
    (is_there ? permutation : lacking).push_back(static_cast<std::int64_t>(is_there ? x.axis_of(order[axis]) : axis));
  }
  const Value ordered =
      std::is_sorted(permutation.begin(), permutation.end()) ? x.value : r.transpose(x.value, permutation);
  return lacking.empty() ? ordered : r.unsqueeze(ordered, lacking);
}

/// Sums over the axes whose labels are not `needed`.
inline Labelled summed(Respelling& r, const Labelled& x, const Ints& needed) {
  Ints axes;
  Ints kept;
  for (std::int64_t axis = 0; const std::int64_t label : x.labels) {
    const bool stays = std::find(needed.begin(), needed.end(), label) != needed.end();
    (stays ? kept : axes).push_back(stays ? label : axis);
    ++axis;
  }
  return {axes.empty() ? x.value : r.reduce(op::ReduceSum, x.value, axes, false), kept};
}

/// Of two axes with one label, the later one goes, and only the diagonal stays.
inline Labelled diagonals(Respelling& r, Labelled x) {
  for (std::size_t later = x.labels.size(); later-- > 0;) {
    const auto first = static_cast<std::int64_t>(x.axis_of(x.labels[later]));
    const auto axis = static_cast<std::int64_t>(later);
    if (first == axis) continue;
    const Value line = r.slice(x.value, {0}, {1}, {axis});
    const Value places = r.along_axis(r.places_along(x.value, axis), first, std::ssize(x.labels));
    const Value indices = r.add(op::Expand, {places, r.add(op::Shape, {line})});
    // The sum of one element; unlike Squeeze, it takes an empty axis too.
    x.value = r.reduce(op::ReduceSum, r.add(op::GatherElements, {x.value, indices}, {{"axis", axis}}), {axis}, false);
    x.labels.erase(x.labels.begin() + axis);
  }
  return x;
}

/// MatMul sums over one label, and takes one of each operand's own as rows and columns. The others are its batch.
inline Labelled product(Respelling& r, const Labelled& a, const Labelled& b, const Ints& needed) {
  constexpr std::int64_t none = 0;
  std::int64_t rows = none;
  std::int64_t columns = none;
  std::int64_t depth = none;
  Labelled result{{}, a.labels};
  for (const std::int64_t label : a.labels) {
    if (!b.has(label)) rows = label;
    if (!b.has(label) || std::find(needed.begin(), needed.end(), label) != needed.end()) continue;
    // Einsum broadcasts a summed axis, and MatMul does not.
    if (r.proven(a.value.shape()[a.axis_of(label)] == b.value.shape()[b.axis_of(label)])) depth = label;
  }
  for (const std::int64_t label : b.labels) {
    if (!a.has(label)) result.labels.push_back(columns = label);
  }
  if (depth == none) {
    result.value = r.add(op::Mul, {arranged(r, a, result.labels), arranged(r, b, result.labels)});
    return summed(r, result, needed);
  }
  std::erase_if(result.labels, [&](std::int64_t label) { return label == rows || label == columns || label == depth; });
  const auto batch_and = [&](std::int64_t second_last, std::int64_t last) {
    Ints order = result.labels;
    order.insert(order.end(), {second_last, last});
    return order;
  };
  result.value = r.add(op::MatMul, {arranged(r, a, batch_and(rows, depth)), arranged(r, b, batch_and(depth, columns))});
  result.labels = batch_and(rows, columns);
  return summed(r, result, needed);
}

inline Value einsum(Respelling& r) {
  const std::optional<EinsumEquation> equation = parse_einsum(r.node.string_attribute("equation"));
  if (!equation || equation->inputs.size() != r.node.input_count()) return {};
  std::vector<Labelled> operands;
  std::int64_t most_unnamed = 0;
  for (const std::string& term : equation->inputs) {
    const Value input = r.input(operands.size());
    const std::int64_t unnamed = ellipsis_rank(term, static_cast<std::size_t>(r.rank_of(input)));
    operands.push_back(diagonals(r, {input, axis_labels(term, unnamed)}));
    most_unnamed = std::max(most_unnamed, unnamed);
  }
  const Ints output = axis_labels(equation->output, most_unnamed);
  const auto needed_from = [&](std::size_t first, Ints also = {}) {
    also.insert(also.end(), output.begin(), output.end());
    for (; first < operands.size(); ++first)
      also.insert(also.end(), operands[first].labels.begin(), operands[first].labels.end());
    return also;
  };
  Labelled result = summed(r, operands[0], needed_from(1));
  for (std::size_t next = 1; next < operands.size(); ++next)
    result = product(r, result, summed(r, operands[next], needed_from(next + 1, result.labels)), needed_from(next + 1));
  return arranged(r, result, output);
}

}  // namespace dimguard::detail::opsets
