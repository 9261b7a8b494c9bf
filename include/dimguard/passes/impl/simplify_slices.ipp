#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <tuple>

#include "dimguard/passes/impl/peephole.hpp"
#include "dimguard/passes/simplify_slices.hpp"

namespace dimguard::detail::peephole {

/// What a Slice takes along one axis. With step 1 on an axis of fixed size, `0 <= start <= end <= size`.
struct Window {
  std::size_t axis = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t step = 1;
};

/// Empty unless all arguments are constant.
inline std::vector<Window> windows_of(Node slice) {
  if (slice.op() != op::Slice || !is_inferred(slice)) return {};
  const Shape& shape = slice.input(0).shape();
  const std::optional<Ints> starts = list_of(slice, "starts", 1);
  const std::optional<Ints> ends = list_of(slice, "ends", 2);
  const std::optional<Ints> axes = list_of(slice, "axes", 3);
  const std::optional<Ints> steps = list_of(slice, "steps", 4);
  if (!starts || !ends || !axes || !steps || ends->size() != starts->size()) return {};
  std::vector<Window> windows;
  for (std::size_t i = 0; i < starts->size(); ++i) {
    const std::optional<std::size_t> axis =
        axis_in(shape, i < axes->size() ? (*axes)[i] : static_cast<std::int64_t>(i));
    if (!axis) return {};
    Window window{*axis, (*starts)[i], (*ends)[i], i < steps->size() ? (*steps)[i] : 1};
    if (const MaybeConstant size = constant(shape[*axis]); size && window.step == 1) {
      const auto position = [&](std::int64_t bound) {
        return std::clamp<std::int64_t>(bound < 0 ? bound + size.value() : bound, 0, size.value());
      };
      window.start = position(window.start);
      window.end = std::max(window.start, position(window.end));
    }
    windows.push_back(window);
  }
  return windows;
}

/// Narrows `outer` to what `inner` takes of it. Bounds that count from the back depend on the size, and don't add up.
inline bool narrow(Window& outer, const Window& inner) {
  if (outer.step != 1 || inner.step < 1 || std::min({outer.start, outer.end, inner.start, inner.end}) < 0) return false;
  const auto shifted = [&](std::int64_t bound) { return outer.start + std::min(bound, INT64_MAX - outer.start); };
  outer = {outer.axis, shifted(inner.start), std::min(outer.end, shifted(inner.end)), inner.step};
  return true;
}

inline bool merge_slices(BasicRewriter& rw, Node node) {
  const Node first = private_producer(node.input(0), node);
  std::vector<Window> windows = windows_of(first);
  const std::vector<Window> later = windows.empty() ? windows : windows_of(node);
  if (later.empty()) return false;
  for (const Window& window : later) {
    const auto twin =
        std::find_if(windows.begin(), windows.end(), [&](auto& each) { return each.axis == window.axis; });
    if (twin == windows.end()) {
      windows.push_back(window);
    } else if (!narrow(*twin, window)) {
      return false;
    }
  }
  Ints starts;
  Ints ends;
  Ints axes;
  Ints steps;
  for (const Window& window : windows) {
    starts.push_back(window.start);
    ends.push_back(window.end);
    axes.push_back(static_cast<std::int64_t>(window.axis));
    steps.push_back(window.step);
  }
  return rewrite_to(rw, node, rw.slice(first.input(0), starts, ends, axes, steps), "slice-chain");
}

/// The only window of a Slice, if it has step 1.
inline std::optional<Window> plain_window(Node slice) {
  const std::vector<Window> windows = windows_of(slice);
  return windows.size() == 1 && windows[0].step == 1 ? std::optional(windows[0]) : std::nullopt;
}

inline std::optional<std::size_t> concat_axis(Node node) {
  if (node.op() != op::Concat || !is_inferred(node)) return std::nullopt;
  return axis_in(node.output().shape(), node.int_attribute("axis"));
}

/// A Slice that takes just one part of a Concat is that part.
inline bool slice_of_concat(BasicRewriter& rw, Node node) {
  const Node concat = node.input(0).producer();
  const std::optional<std::size_t> axis = concat_axis(concat);
  const std::optional<Window> window = axis ? plain_window(node) : std::nullopt;
  if (!axis || !window || window->axis != *axis) return false;
  const Dim start = window->start < 0 ? concat.output().shape()[*axis] + window->start : Dim(window->start);
  Dim offset = 0;
  for (const Value part : concat.inputs()) {
    if (!part.shape().ranked()) return false;
    if (identical(offset, start) && same_shape(rw, node, part.shape(), node.output().shape())) {
      return rewrite_to(rw, node, part, "slice-of-concat");
    }
    offset += part.shape()[*axis];
  }
  return false;
}

/// Makes one Split of the Slices beside `node` that cover an axis of fixed size without gap or overlap.
inline bool split_instead_of_slices(BasicRewriter& rw, Node node) {
  struct Piece {
    Window window;
    std::size_t id;
    Value value;
  };
  const Value source = node.input(0);
  if (!source.shape().ranked() || !is_ordinary(source.element_type())) return false;
  std::vector<Piece> pieces;
  for (const Node reader : source.users()) {
    if (reader.op() != op::Slice || reader.input(0) != source || reader.graph() != node.graph()) continue;
    const std::optional<Window> window = plain_window(reader);
    if (window && window->start < window->end && constant(source.shape()[window->axis])) {
      pieces.push_back({*window, reader.id(), reader.output()});
    }
  }
  const auto key = [](const Piece& piece) {
    return std::tie(piece.window.axis, piece.window.start, piece.window.end, piece.id);
  };
  std::sort(pieces.begin(), pieces.end(), [&](const Piece& a, const Piece& b) { return key(a) < key(b); });
  for (std::size_t axis = 0; axis < source.shape().rank(); ++axis) {
    Values old_values;
    Ints sizes;
    std::int64_t covered = 0;
    for (const Piece& piece : pieces) {
      if (piece.window.axis != axis || piece.window.start != covered) continue;
      old_values.push_back(piece.value);
      sizes.push_back(piece.window.end - covered);
      covered = piece.window.end;
    }
    if (sizes.size() > 1 && source.shape()[axis].is(covered)) {
      return rw.try_replace(old_values, rw.split(source, static_cast<std::int64_t>(axis), sizes), "slices-into-split");
    }
  }
  return false;
}

inline Value joined(BasicRewriter& rw, Node concat, const Values& parts) {
  return parts.size() == 1 ? parts[0] : rw.add_like(concat, parts).output();
}

inline bool drop_empty_parts(BasicRewriter& rw, Node node) {
  const std::optional<std::size_t> axis = concat_axis(node);
  if (!axis) return false;
  Values parts = node.inputs();
  const auto is_empty = [&](Value part) { return part.shape().ranked() && part.shape()[*axis].is(0); };
  if (std::erase_if(parts, is_empty) == 0 || parts.empty()) return false;
  return rewrite_to(rw, node, joined(rw, node, parts), "empty-part");
}

inline bool merge_concats(BasicRewriter& rw, Node node) {
  constexpr std::size_t most_parts = 256;  // or a long chain would be copied once for each link
  const std::optional<std::size_t> axis = concat_axis(node);
  const auto is_nested = [&](Value part) {
    const Node inner = private_producer(part, node);
    return axis && concat_axis(inner) == axis && inner.input_count() < most_parts;
  };
  const Values old_parts = node.inputs();
  if (std::none_of(old_parts.begin(), old_parts.end(), is_nested)) return false;
  Values parts;
  for (const Value part : old_parts) {
    const Values inner = is_nested(part) ? part.producer().inputs() : Values{part};
    parts.insert(parts.end(), inner.begin(), inner.end());
  }
  return rewrite_to(rw, node, joined(rw, node, parts), "concat-chain");
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void SimplifySlices::operator()(Rewriter<needs>& rw) const {
  namespace peephole = detail::peephole;
  peephole::run_rules(rw, rw.nodes(op::Slice), peephole::slice_of_concat, peephole::merge_slices);
  peephole::run_rules(rw, rw.nodes(op::Concat), peephole::drop_empty_parts, peephole::merge_concats);
  boost::unordered_flat_set<std::pair<std::size_t, std::size_t>> seen;  // each source, once for each graph
  peephole::run_rules(rw, rw.nodes(op::Slice), [&](BasicRewriter& rewriter, Node node) {
    const Node owner = node.graph().owner();
    return node.input(0).use_count() > 1 && seen.emplace(node.input(0).id(), owner ? owner.id() + 1 : 0).second &&
           peephole::split_instead_of_slices(rewriter, node);
  });
}

}  // namespace dimguard::passes
