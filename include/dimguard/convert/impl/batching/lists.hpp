// Editing the lists of sizes, scales and bounds that operators take as inputs.
#pragma once

#include "dimguard/convert/impl/batching/operands.hpp"

namespace dimguard::detail::batching {

/// An integer list with `size` at one place.
inline Value with_element(Emitter& out, Value list, std::size_t place, Dim size) {
  const ElementType type = list.element_type();
  const Ints length{as_number(length_of(list))};
  if (std::optional<Ints> numbers = list.integers(); numbers && constant(size)) {
    numbers->at(place) = constant(size).value();
    return out.literal(Tensor::from_integers(type, length, *numbers));
  }
  if (const Dims* known = list.elements(); known != nullptr && std::ranges::all_of(*known, is_exact)) {
    Dims sizes = *known;
    sizes.at(place) = size;
    return cast_to(out, out.shape_value(sizes), type);
  }
  Ints kept(length_of(list), 1);
  Dims added(kept.size(), 0);
  kept.at(place) = 0;
  added.at(place) = size;
  const Value others = out.add(op::Mul, {list, out.literal(Tensor::from_integers(type, length, kept))});
  return out.add(op::Add, {others, cast_to(out, out.shape_value(added), type)});
}

/// The list has one equal part for each of `firsts`, which is put before it.
inline Value with_first(Emitter& out, Value list, const std::vector<double>& firsts) {
  const ElementType type = list.element_type();
  const std::size_t part = length_of(list) / firsts.size();
  if (const Tensor* known = list.tensor(); known != nullptr && (is_floating(type) || type == ElementType::Int64)) {
    std::vector<double> elements = known->to_doubles();
    for (std::size_t i = firsts.size(); i-- > 0;) elements.insert(elements.begin() + as_number(i * part), firsts[i]);
    return out.literal(Tensor::from_doubles(type, {as_number(elements.size())}, elements));
  }
  Values pieces;
  for (std::size_t i = 0; i < firsts.size(); ++i) {
    pieces.push_back(out.literal(Tensor::from_doubles(type, {1}, std::span(firsts).subspan(i, 1))));
    pieces.push_back(firsts.size() == 1 ? list
                                        : out.slice(list, {as_number(i * part)}, {as_number((i + 1) * part)}, {0}));
  }
  return out.add(op::Concat, pieces, {{"axis", 0}});
}

/// A node's inputs and changed attributes, on their way to a new node.
struct Draft {
  Values inputs{};
  Attributes changed{};
};

/// Makes the lists of `node` fit an operand whose `axis` now has `size`, and is still to be left as it is.
inline void fit_lists(Emitter& out, Node node, std::size_t axis, Dim size, Draft& draft) {
  Values& inputs = draft.inputs;
  if (node.op() == op::AffineGrid) inputs[1] = with_element(out, inputs[1], 0, size);
  if (node.op() == op::Expand) {
    const std::size_t from_back = rank_of(node.input(0)) - axis;
    const std::size_t length = length_of(inputs[1]);
    if (from_back <= length && !lists(node, "shape", 1, length - from_back, 1))
      inputs[1] = with_element(out, inputs[1], length - from_back, 1);
  }
  if (node.op() != op::Slice && (node.op() != op::Resize || !resizes_to_sizes(node))) return;
  const Indices axes = listed_axes(node);
  const auto place = static_cast<std::size_t>(std::ranges::find(axes, axis) - axes.begin());
  if (place == axes.size()) return;
  if (node.op() == op::Resize) {
    inputs[3] = with_element(out, inputs[3], place, size);
  } else if (const Ints* ends = node.ints_attribute("ends")) {
    draft.changed.emplace_back("ends", *ends).integers[place] = INT64_MAX;
  } else {
    inputs[2] =
        with_element(out, inputs[2], place, inputs[2].element_type() == ElementType::Int64 ? INT64_MAX : INT32_MAX);
  }
}

}  // namespace dimguard::detail::batching
