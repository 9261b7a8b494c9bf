#pragma once

#include "dimguard/passes/impl/pieces.hpp"
#include "dimguard/passes/normalize.hpp"

namespace dimguard::detail::peephole {

inline bool normalize_split(BasicRewriter& rw, Node node) {
  if (node.op() != op::Split) return false;
  const std::optional<std::size_t> axis = axis_of(node);
  const std::optional<Ints> sections = sections_of(node);
  const bool from_front = node.int_attribute("axis", 0) >= 0;
  const bool stated = node.attribute("split") != nullptr || (node.input(1) && node.input(1).tensor() != nullptr);
  if (!axis || (from_front && (stated || !sections))) return false;
  const Values pieces = sections ? rw.split(node.input(0), static_cast<std::int64_t>(*axis), *sections)
                                 : rw.add_like(node, node.inputs(), {{"axis", *axis}}).outputs();
  return rw.try_replace(node.outputs(), pieces, "split-spelling");
}

inline bool normalize_concat(BasicRewriter& rw, Node node) {
  if (node.op() != op::Concat || node.int_attribute("axis") >= 0 || !axis_of(node)) return false;
  return rewrite_to(rw, node, rw.add_like(node, node.inputs(), {{"axis", *axis_of(node)}}).output(), "concat-spelling");
}

inline bool normalize_unit_axes(BasicRewriter& rw, Node node) {
  const bool removes = node.op() == op::Squeeze;
  if (!removes && node.op() != op::Unsqueeze) return false;
  const Shape& longer = removes ? node.input(0).shape() : node.output().shape();
  const std::optional<Ints> given = list_of(node, "axes", 1);
  if (!given || !longer.ranked() || !node.output().shape().ranked()) return false;
  Ints axes = *given;
  for (std::int64_t& axis : axes) axis += axis < 0 ? static_cast<std::int64_t>(longer.rank()) : 0;
  for (std::size_t axis = 0; removes && given->empty() && axis < longer.rank(); ++axis) {
    if (longer[axis].is(1)) axes.push_back(static_cast<std::int64_t>(axis));
  }
  std::sort(axes.begin(), axes.end());
  if (axes == *given) return false;
  return rewrite_to(rw, node, removes ? rw.squeeze(node.input(0), axes) : rw.unsqueeze(node.input(0), axes),
                    "axes-spelling");
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void Normalize::operator()(Rewriter<needs>& rw) const {
  using namespace detail::peephole;
  run_rules(rw, rw.nodes({op::Split, op::Concat, op::Squeeze, op::Unsqueeze}), normalize_split, normalize_concat,
            normalize_unit_axes);
}

}  // namespace dimguard::passes
