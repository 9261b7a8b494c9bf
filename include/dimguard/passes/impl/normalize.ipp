#pragma once

#include "dimguard/passes/impl/scalar_bounds.hpp"
#include "dimguard/passes/normalize.hpp"

namespace dimguard::passes {
namespace detail {

inline Result respelled_split(BasicRewriter& rw, Node split) {
  const std::optional<std::size_t> axis = axis_of(split);
  const bool from_front = split.int_attribute("axis", 0) >= 0;
  const bool stated = split.attribute("split") != nullptr || (split.input(1) && split.input(1).tensor() != nullptr);
  const std::optional<Ints> sections = from_front && stated ? std::nullopt : sections_of(split);
  if (!axis || (from_front && !sections)) return decline("it says all that is known");
  return replacing(split.outputs(), sections ? rw.split(split.input(0), static_cast<std::int64_t>(*axis), *sections)
                                             : rw.add_like(split, split.inputs(), {{"axis", *axis}}).outputs());
}

inline Result respelled_axes(BasicRewriter& rw, Node node) {
  const bool removes = node.op() == op::Squeeze;
  const Shape& longer = removes ? node.input(0).shape() : node.output().shape();
  const MaybeIntegers given = list_of(node, "axes", 1);
  if (!given || !longer.ranked() || !node.output().shape().ranked()) return decline("the axes are not known");
  Ints axes = *given;
  for (std::int64_t& axis : axes) axis += axis < 0 ? static_cast<std::int64_t>(longer.rank()) : 0;
  for (std::size_t axis = 0; removes && given->empty() && axis < longer.rank(); ++axis) {
    if (longer[axis].is(1)) axes.push_back(static_cast<std::int64_t>(axis));
  }
  std::sort(axes.begin(), axes.end());
  if (given.is(axes)) return decline("the axes are in order, from the front");
  return removes ? rw.squeeze(node.input(0), axes) : rw.unsqueeze(node.input(0), axes);
}

}  // namespace detail

DIMGUARD_INLINE void Normalize::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  static const auto rules = rule_set(
      rule("split-spelling", Split(etc)).to(respelled_split, matched),
      rule("concat-spelling", Concat(others))
          .when(attribute(matched, "axis") < 0)
          .to(Concat(others).with("axis", attribute(matched, "axis") + rank(matched))),
      rule("range-spelling", Range(etc))
          .to([](BasicRewriter& rewriter, Node range) { return with_scalar_bounds(rewriter, range, false); }, matched),
      rule("axes-spelling", one_of(Squeeze, Unsqueeze)(etc)).to(respelled_axes, matched));
  rules(rw);
}

}  // namespace dimguard::passes
