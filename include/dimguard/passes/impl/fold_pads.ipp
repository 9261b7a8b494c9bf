#pragma once

#include <cmath>

#include "dimguard/passes/fold_pads.hpp"
#include "dimguard/passes/impl/peephole.hpp"

namespace dimguard::detail::peephole {

/// Sums of so few can't overflow.
inline bool is_modest_padding(std::int64_t amount) { return amount >= 0 && amount <= INT32_MAX; }

/// The amounts before and then after all axes, if `node` is a Pad with a constant fill that cuts nothing off.
inline std::optional<Ints> added_padding(Node node) {
  if (node.op() != op::Pad || node.string_attribute("mode", "constant") != "constant") return std::nullopt;
  const Shape& shape = node.input(0).shape();
  std::optional<Ints> given = list_of(node, "pads", 1);
  if (!given || !shape.ranked() || !std::all_of(given->begin(), given->end(), is_modest_padding)) return std::nullopt;
  if (!node.input(3)) return given->size() == 2 * shape.rank() ? given : std::nullopt;
  const std::optional<Ints> axes = node.input(3).integers();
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

inline bool merge_pads(BasicRewriter& rw, Node node) {
  if (node.op() != op::Pad) return false;
  const Node first = private_producer(node.input(0), node);
  const std::optional<Ints> earlier = added_padding(first);
  std::optional<Ints> pads = earlier ? added_padding(node) : std::nullopt;
  if (!earlier || !pads) return false;
  const bool same_argument =
      first.input(2) == node.input(2) && first.float_attribute("value", 0) == node.float_attribute("value", 0);
  if (!same_argument && !(pads_with_zero(first) && pads_with_zero(node))) return false;
  std::transform(pads->begin(), pads->end(), earlier->begin(), pads->begin(), std::plus<>());
  const Node merged = node.opset() < 11 ? rw.add_like(node, {first.input(0)}, {{"pads", *pads}})
                                        : rw.add_like(node, {first.input(0), rw.integers(*pads), node.input(2)});
  return rewrite_to(rw, node, merged.output(), "pad-chain");
}

/// A MaxPool's own padding never wins the maximum, while a zero can, so it is not among the readers.
inline bool move_pad_into_window(BasicRewriter& rw, Node node) {
  if (node.op() == op::Pad || node.string_attribute("auto_pad", "NOTSET") != "NOTSET") return false;
  const Node pad = private_producer(node.input(0), node);
  const std::optional<Ints> added = added_padding(pad);
  if (!added || added->size() < 6 || !pads_with_zero(pad)) return false;
  const std::size_t rank = added->size() / 2;
  if (!all_are({(*added)[0], (*added)[1], (*added)[rank], (*added)[rank + 1]}, 0)) return false;
  const std::size_t spatial = rank - 2;
  const Ints* own = node.ints_attribute("pads");
  Ints pads = own != nullptr ? *own : Ints(2 * spatial);
  if (pads.size() != 2 * spatial || !std::all_of(pads.begin(), pads.end(), is_modest_padding)) return false;

  Attributes changed;
  const bool pools = node.op() == op::AveragePool;
  if (pools) {
    if (node.int_attribute("ceil_mode", 0) != 0) return false;  // which drops a window that starts in the padding
    if (node.int_attribute("count_include_pad", 0) == 0 && !all_are(pads, 0)) return false;
    changed.emplace_back("count_include_pad", 1);
  }
  for (std::size_t axis = 0; axis < spatial; ++axis) {
    pads[axis] += (*added)[2 + axis];
    pads[spatial + axis] += (*added)[rank + 2 + axis];
    if (!pools) continue;
    // Runtimes refuse to pool an empty image, or with as much padding as the window is wide.
    const Ints* kernel = node.ints_attribute("kernel_shape");
    if (kernel == nullptr || kernel->size() != spatial) return false;
    if (std::max(pads[axis], pads[spatial + axis]) >= (*kernel)[axis]) return false;
    if (!rw.proven(pad.input(0).shape()[2 + axis] != 0, node)) return false;
  }
  changed.emplace_back("pads", pads);
  return rewrite_to(rw, node, with_input(rw, node, 0, pad.input(0), changed),
                    pools ? "pad-into-pool" : "pad-into-conv");
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void FoldPads::operator()(Rewriter<needs>& rw) const {
  namespace peephole = detail::peephole;
  peephole::run_rules(rw, rw.nodes({op::Pad, op::Conv, op::AveragePool}), peephole::merge_pads,
                      peephole::move_pad_into_window);
}

}  // namespace dimguard::passes
