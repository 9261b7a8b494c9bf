// Operators that only move elements, as those that an earlier opset has.
#pragma once

#include "dimguard/program/impl/opset/respelling.hpp"

namespace dimguard::detail::opsets {

inline Value triangle(Respelling& r) {
  const Value diagonal =
      r.add(op::Sub, {r.places_along(r.input(), -1), r.unsqueeze(r.places_along(r.input(), -2), {1})});
  const Value kept = r.input(1) ? r.input(1) : r.scalar(ElementType::Int64, 0);
  const Value cleared = r.add(r.node.int_attribute("upper", 1) != 0 ? op::Less : op::Greater, {diagonal, kept});
  const ElementType type = r.type_of(r.input());
  if (type == ElementType::Bool) return r.add(op::And, {r.input(), r.add(op::Not, {cleared})});
  return r.add(op::Where, {cleared, r.literal(Tensor(type, {})), r.input()});
}

/// A negative padding crops. The odd element is added or removed at the end, since Div truncates.
inline Value center_crop_pad(Respelling& r) {
  const Ints* listed = r.node.ints_attribute("axes");
  const Value axes = listed != nullptr ? r.integers(*listed) : Value();
  const Value all = r.add(op::Shape, {r.input()});
  const Value growth =
      r.add(op::Sub, {r.cast(r.input(1), ElementType::Int64), axes ? r.add(op::Gather, {all, axes}) : all});
  const Value before = r.add(op::Div, {growth, r.integers({2})});
  const Value pads = r.add(op::Concat, {before, r.add(op::Sub, {growth, before})}, {{"axis", 0}});
  return r.add(op::Pad, axes ? Values{r.input(), pads, Value(), axes} : Values{r.input(), pads});
}

inline Value tensor_scatter(Respelling& r) {
  const std::int64_t rank = r.rank_of(r.input());
  const std::int64_t axis = r.from_front(r.node.int_attribute("axis", -2));
  Value places = r.along_axis(r.places_along(r.input(1), axis), axis, rank);
  if (r.input(2)) places = r.add(op::Add, {places, r.along_axis(r.input(2), 0, rank)});
  if (r.node.string_attribute("mode", "") == "circular") places = r.add(op::Mod, {places, r.size_of(r.input(), axis)});
  const Value indices = r.add(op::Expand, {places, r.add(op::Shape, {r.input(1)})});
  return r.add(op::ScatterElements, {r.input(), indices, r.input(1)}, {{"axis", axis}});
}

/// A Pad that wraps around. With negative pads, runtimes and the specification differ on what it wraps.
inline Value wrapped(Respelling& r) {
  const MaybeIntegers pads = r.input(1).constant_integers();
  if (!pads || std::ranges::any_of(*pads, [](std::int64_t pad) { return pad < 0; })) return {};
  const Ints axes = r.constant_input(3);
  Value result = r.input();
  for (std::size_t at = 0; at < pads->size() / 2; ++at) {
    const std::int64_t before = (*pads)[at];
    const std::int64_t after = (*pads)[at + (pads->size() / 2)];
    if (before == 0 && after == 0) continue;
    const std::int64_t axis = axes.empty() ? static_cast<std::int64_t>(at) : axes.at(at);
    const Value size = r.squeeze(r.size_of(r.input(), axis), {0});
    const Value end = r.add(op::Add, {size, r.literal(Tensor::scalar(after))});
    const Value places = r.add(op::Range, {r.literal(Tensor::scalar(-before)), end, r.number_like(size, 1)});
    result = r.add(op::Gather, {result, r.add(op::Mod, {places, size})}, {{"axis", axis}});
  }
  return result;
}

}  // namespace dimguard::detail::opsets
