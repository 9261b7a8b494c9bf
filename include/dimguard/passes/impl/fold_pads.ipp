#pragma once

#include <cmath>

#include "dimguard/passes/fold_pads.hpp"
#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes {
namespace detail {

/// Sums of so few can't overflow.
inline bool is_modest_padding(std::int64_t amount) { return amount >= 0 && amount <= INT32_MAX; }

/// The amounts before and then after all axes, if the Pad has a constant fill and cuts nothing off.
inline std::optional<Ints> added_padding(Node node) {
  if (node.string_attribute("mode", "constant") != "constant") return std::nullopt;
  const Shape& shape = node.input(0).shape();
  const MaybeIntegers given = list_of(node, "pads", 1);
  if (!given || !shape.ranked() || !std::all_of(given->begin(), given->end(), is_modest_padding)) return std::nullopt;
  if (!node.input(3)) return given->size() == 2 * shape.rank() ? std::optional(*given) : std::nullopt;
  const MaybeIntegers axes = node.input(3).constant_integers();
  if (!axes || given->size() != 2 * axes->size()) return std::nullopt;
  Ints pads(2 * shape.rank());
  for (std::size_t i = 0; i < axes->size(); ++i) {
    const std::optional<std::size_t> axis = axis_in(shape, (*axes)[i]);
    if (!axis) return std::nullopt;
    pads[*axis] = (*given)[i];
    pads[shape.rank() + *axis] = (*given)[axes->size() + i];
  }
  return pads;
}

inline bool pads_with_zero(Node pad) {
  const Value fill = pad.input(2);
  if (!fill) return pad.float_attribute("value", 0) == 0;
  return is_filled_with(fill, 0) && is_single(fill) && !std::signbit(fill.tensor()->double_at(0));
}

inline Result merged_pads(BasicRewriter& rw, Node first, Node second) {
  const std::optional<Ints> earlier = added_padding(first);
  std::optional<Ints> pads = added_padding(second);
  if (!earlier || !pads) return decline("a Pad does not only add a known amount of a constant");
  const bool same_argument =
      first.input(2) == second.input(2) && first.float_attribute("value", 0) == second.float_attribute("value", 0);
  if (!same_argument && !(pads_with_zero(first) && pads_with_zero(second))) return decline("the fills may differ");
  std::transform(pads->begin(), pads->end(), earlier->begin(), pads->begin(), std::plus<>());
  if (second.opset() < 11) return rw.add_like(second, {first.input(0)}, {{"pads", *pads}}).output();
  return rw.add_like(second, {first.input(0), rw.integers(*pads), second.input(2)}).output();
}

inline Result with_own_padding(BasicRewriter& rw, Node node, Node pad) {
  if (node.string_attribute("auto_pad", "NOTSET") != "NOTSET") return decline("it pads automatically");
  const std::optional<Ints> added = added_padding(pad);
  if (!added || added->size() < 6 || !pads_with_zero(pad)) return decline("the Pad does not only add zeros");
  const std::size_t axes = added->size() / 2;
  if (!all_are({(*added)[0], (*added)[1], (*added)[axes], (*added)[axes + 1]}, 0))
    return decline("the Pad adds to the batch or the channels");
  const std::size_t spatial = axes - 2;
  const Ints* own = node.ints_attribute("pads");
  Ints pads = own != nullptr ? *own : Ints(2 * spatial);
  if (pads.size() != 2 * spatial || !std::all_of(pads.begin(), pads.end(), is_modest_padding)) return {};
  const bool pools = node.op() == op::AveragePool;
  if (pools && node.int_attribute("count_include_pad", 0) == 0 && !all_are(pads, 0))
    return decline("its own padding does not count in the average");
  for (std::size_t axis = 0; axis < spatial; ++axis) {
    pads[axis] += (*added)[2 + axis];
    pads[spatial + axis] += (*added)[axes + 2 + axis];
    if (!pools) continue;
    const Ints* kernel = node.ints_attribute("kernel_shape");
    if (kernel == nullptr || kernel->size() != spatial || std::max(pads[axis], pads[spatial + axis]) >= (*kernel)[axis])
      return decline("runtimes refuse as much padding as the window is wide");
    if (!rw.proven(pad.input(0).shape()[2 + axis] != 0, node)) return decline("runtimes refuse to pool an empty image");
  }
  Attributes changed{{"pads", pads}};
  if (pools) changed.emplace_back("count_include_pad", 1);
  return with_input(rw, node, 0, pad.input(0), changed);
}

}  // namespace detail

DIMGUARD_INLINE void FoldPads::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  static const auto padded = Pad(etc).exclusive().as(inner);
  // A MaxPool's own padding never wins the maximum, while a zero can, so it has no rule.
  static const auto rules =
      rule_set(rule("pad-chain", Pad(padded, etc)).to(merged_pads, inner, matched),
               rule("pad-into-conv", Conv(padded, etc)).to(with_own_padding, matched, inner),
               rule("pad-into-pool", AveragePool(padded))
                   .when(attribute(matched, "ceil_mode", 0) == 0)  // which drops a window that starts in the padding
                   .to(with_own_padding, matched, inner));
  rules(rw);
}

}  // namespace dimguard::passes
