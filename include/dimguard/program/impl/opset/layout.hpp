// What changed between opsets in the operators that move data. `raise_` goes past a change, and `lower_` back.
#pragma once

#include "dimguard/program/impl/opset/respelling.hpp"

namespace dimguard::detail::opsets {

inline void raise_axes(Respelling& r) { r.list_to_input("axes", 1); }
inline void lower_axes(Respelling& r) { r.input_to_list(1, "axes"); }

inline void raise_slice(Respelling& r) {
  r.list_to_input("starts", 1);
  r.list_to_input("ends", 2);
  r.list_to_input("axes", 3);
}

inline void raise_scatter(Respelling& r) { r.become(op::ScatterElements); }

inline void lower_scatter_reduction(Respelling& r) {
  const std::string_view reduction = r.node.string_attribute("reduction", "none");
  if (reduction == "min" || reduction == "max") r.fail(concat("that has no reduction ", quote(reduction)));
}

inline void lower_constant(Respelling& r) {
  if (r.node.attribute("value") != nullptr || r.node.attribute("sparse_value") != nullptr) return;
  if (const Tensor* tensor = r.node.output().tensor()) r.data().attributes = {{"value", *tensor}};
}

inline void lower_shape(Respelling& r) {
  if (r.node.attribute("start") == nullptr && r.node.attribute("end") == nullptr) return;
  const Value all = r.add(op::Shape, {r.input()});
  r.replace({r.slice(all, {r.node.int_attribute("start", 0)}, {r.node.int_attribute("end", INT64_MAX)}, {0})});
}

/// Without `allowzero`, a 0 in the target copies the input's size. So the input is first given a 0 on those axes, which
/// loses nothing: it is empty if there is one.
inline Value reshape_keeping_zeros(Respelling& r, Value x, Value sizes) {
  const Value zero_or_one = r.cast(r.cast(sizes, ElementType::Bool), ElementType::Int64);
  return r.add(op::Reshape, {r.add(op::Expand, {r.add(op::Reshape, {x, r.integers({-1})}), zero_or_one}), sizes});
}

inline bool zeros_are_copied(const Respelling& r) {
  const Shape& shape = r.input().shape();
  const Dims* sizes = r.input(1).elements();
  if (r.is_never_empty(r.input())) return true;
  for (std::size_t axis = 0; sizes != nullptr && axis < sizes->size(); ++axis) {
    const Cond copied = shape.ranked() && axis < shape.rank() ? shape[axis] == 0 : Cond(false);
    if (!r.proven((*sizes)[axis] != 0 || copied)) return false;
  }
  return sizes != nullptr;
}

inline void lower_reshape(Respelling& r) {
  if (r.node.int_attribute("allowzero", 0) == 0 || zeros_are_copied(r)) return r.drop("allowzero");
  const Shape& result = r.node.output().shape();
  if (const auto numbers = result.ranked() ? r.constant_reshape_target(r.input().shape(), result.dims()) : std::nullopt)
    return r.replace({r.add(op::Reshape, {r.input(), r.integers(*numbers)})});
  r.replace({reshape_keeping_zeros(r, r.input(), r.input(1))});
}

inline void raise_split_sizes(Respelling& r) { r.list_to_input("split", 1); }

inline void lower_split_sizes(Respelling& r) {
  // A negative size, in a branch that is never taken, would as an attribute keep the model from loading.
  const MaybeIntegers sizes = r.input(1) ? r.input(1).constant_integers() : MaybeIntegers(Ints());
  if (sizes && std::ranges::none_of(*sizes, [](std::int64_t size) { return size < 0; }))
    return r.input_to_list(1, "split");
  const Value axis = r.integers({r.node.int_attribute("axis", 0)});
  Value start = r.integers({0});
  Values parts;
  while (parts.size() < r.node.output_count()) {
    const Value size = r.add(op::Gather, {r.input(1), r.integers({std::ssize(parts)})});
    const Value end = parts.empty() ? size : r.add(op::Add, {start, size});
    parts.push_back(r.add(op::Slice, {r.input(), std::exchange(start, end), end, axis}));
  }
  r.replace(parts);
}

/// With `num_outputs`, ONNX Runtime refuses an empty axis.
inline void raise_split_count(Respelling& r) {
  if (r.input(1)) return;
  const std::int64_t axis = r.node.int_attribute("axis", 0);
  if (r.input().shape().ranked() && r.proven(r.input().shape()[axis] != 0))
    return r.set({"num_outputs", r.node.output_count()});
  const Value count = r.integers({static_cast<std::int64_t>(r.node.output_count())});
  r.give_input(1, r.add(op::Expand, {r.add(op::Div, {r.size_of(r.input(), axis), count}), count}));
}

/// Before opset 18, parts without sizes must be equal.
inline void lower_split_count(Respelling& r) {
  r.drop("num_outputs");
  const Shape& shape = r.input().shape();
  const std::int64_t axis = r.node.int_attribute("axis", 0);
  const auto count = static_cast<std::int64_t>(r.node.output_count());
  if (r.input(1) || (shape.ranked() && r.proven(shape[axis] % count == 0))) return;
  const Value size = r.size_of(r.input(), axis);
  if (const MaybeIntegers known = size.constant_integers()) {
    Ints parts(r.node.output_count(), (known->front() + count - 1) / count);
    parts.back() = known->front() - (parts.back() * (count - 1));
    return r.give_input(1, r.integers(parts));
  }
  const Value all_but_one = r.integers({count - 1});
  Values parts(r.node.output_count(), r.add(op::Div, {r.add(op::Add, {size, all_but_one}), r.integers({count})}));
  parts.back() = r.add(op::Sub, {size, r.add(op::Mul, {parts.front(), all_but_one})});
  r.give_input(1, r.add(op::Concat, parts, {{"axis", 0}}));
}

/// Turns an input that lists only `axes` into one for all axes, taking the other entries from `fill`. A list of pairs
/// has all its first entries before all its second ones.
inline void spread_over_axes(Respelling& r, std::size_t index, const Ints& axes, bool of_pairs, Value fill) {
  Ints places;
  for (const std::int64_t axis : axes) places.push_back(r.from_front(axis));
  for (std::size_t i = 0; of_pairs && i < axes.size(); ++i) places.push_back(places[i] + r.rank_of(r.input()));
  const Tensor* given = r.input(index).tensor();
  if (given == nullptr || fill.tensor() == nullptr || given->count() != places.size())
    return r.give_input(index, r.add(op::ScatterElements, {fill, r.integers(places), r.input(index)}));
  std::vector<double> all = fill.tensor()->to_doubles();
  for (std::size_t i = 0; i < places.size(); ++i) all.at(static_cast<std::size_t>(places[i])) = given->double_at(i);
  r.give_input(index, r.literal(Tensor::from_doubles(given->type(), {std::ssize(all)}, all)));
}

inline void raise_pad(Respelling& r) {
  r.give_input(1, r.integers(*r.node.ints_attribute("pads")));
  if (const float value = r.node.float_attribute("value", 0); value != 0)
    r.give_input(2, r.number_like(r.input(), value));
  r.drop("pads");
  r.drop("value");
}

inline void lower_pad_axes(Respelling& r) {
  if (!r.input(3)) return;
  const Value zeros = r.literal(Tensor(ElementType::Int64, {2 * r.rank_of(r.input())}));
  spread_over_axes(r, 1, r.constant_input(3), true, zeros);
  r.give_input(3, {});
}

inline void lower_pad_mode(Respelling& r) {
  if (r.node.string_attribute("mode", "") == "wrap") r.expand_or_fail("that has no mode 'wrap'");
}

inline void lower_optional(Respelling& r) {
  if (r.input() && (r.input().type().optional || r.input().type().kind == Type::Kind::Unknown)) return;
  r.replace(
      {r.node.op() == op::OptionalGetElement ? r.input() : r.literal(Tensor::scalar(static_cast<bool>(r.input())))});
}

/// For each sample, the pads that fill a sequence of its length up to the longest, in `result`.
inline Value pads_to_longest(Respelling& r, Value lengths, Value result) {
  Ints ends(2 * static_cast<std::size_t>(r.rank_of(result) - 1));
  ends.at(ends.size() / 2) = 1;
  const Value longest = r.size_of(r.input(r.node.input_count() - 1), 1);
  return r.add(op::Mul, {r.add(op::Sub, {longest, lengths}), r.integers(ends)});
}

/// At opset 8 every input has a batch axis in front, over which an outer Scan now runs. If the samples have lengths,
/// its body cuts their sequences short, and fills the results up with zeros.
inline void raise_scan(Respelling& r) {
  if (r.input(0) && r.target < 11) r.fail("sequence lengths need the Pad of opset 11");
  NodeData& outer = r.data();
  const std::size_t operands = outer.inputs.size() - 1;
  const std::size_t states = operands - static_cast<std::size_t>(r.node.int_attribute("num_scan_inputs"));
  Values lists;  // the lengths, and the pads of each result
  if (r.input(0)) lists.push_back(r.unsqueeze(r.input(0), {1}));
  for (std::size_t index = states; r.input(0) && index < outer.outputs.size(); ++index)
    lists.push_back(r.node.output(index) ? pads_to_longest(r, lists[0], r.node.output(index)) : lists[0]);
  remove_input(outer, 0);
  for (const Value list : lists) add_input(outer, data_of(list));
  if (const Ints* directions = r.node.ints_attribute("directions")) r.set({"scan_input_directions", *directions});
  r.drop("directions");

  GraphData& body = r.model().new_graph();
  body.name = "each_sample";
  while (body.inputs.size() < outer.inputs.size()) add_graph_input(body, r.new_value("sample"));
  const auto append = [&](Op op, std::initializer_list<ValueData*> inputs) {
    NodeData& made = r.model().new_node(op);
    for (ValueData* input : inputs) add_input(made, input);
    add_output(made, &r.new_value(made.op_type()));
    attach(body, made);
    return made.outputs[0];
  };
  NodeData& inner = r.model().new_node(op::Scan);
  set_attributes(inner, outer.attributes);
  for (std::size_t index = 0; index < operands; ++index) {
    ValueData* whole = body.inputs[index];
    const bool is_cut = !lists.empty() && index >= states;
    add_input(inner, is_cut ? append(op::Slice, {whole, data_of(r.integers({0})), body.inputs[operands]}) : whole);
  }
  attach(body, inner);
  for (std::size_t index = 0; index < outer.outputs.size(); ++index) {
    ValueData* result = &r.new_value("sample_result");
    add_output(inner, result);
    const bool is_short = !lists.empty() && index >= states && r.node.output(index);
    add_input(*body.result, is_short ? append(op::Pad, {result, body.inputs[operands + 1 + index - states]}) : result);
  }
  set_attributes(outer, {{"body", body}, {"num_scan_inputs", outer.inputs.size()}});
}

}  // namespace dimguard::detail::opsets
