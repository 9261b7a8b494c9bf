#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <tuple>
#include <unordered_map>

#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/passes/simplify_slices.hpp"

namespace dimguard::passes {
namespace detail {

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
  const MaybeIntegers starts = list_of(slice, "starts", 1);
  const MaybeIntegers ends = list_of(slice, "ends", 2);
  const MaybeIntegers axes = list_of(slice, "axes", 3);
  const MaybeIntegers steps = list_of(slice, "steps", 4);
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

inline Result merged_slices(BasicRewriter& rw, Node first, Node second) {
  std::vector<Window> windows = windows_of(first);
  const std::vector<Window> later = windows.empty() ? windows : windows_of(second);
  if (later.empty()) return decline("an argument is no constant");
  for (const Window& window : later) {
    const auto twin =
        std::find_if(windows.begin(), windows.end(), [&](auto& each) { return each.axis == window.axis; });
    if (twin == windows.end()) {
      windows.push_back(window);
    } else if (!narrow(*twin, window)) {
      return decline("on one axis, the bounds count from the back or the first Slice skips");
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
  return rw.slice(first.input(0), starts, ends, axes, steps);
}

/// The only window of a Slice, if it has step 1.
inline std::optional<Window> plain_window(Node slice) {
  const std::vector<Window> windows = windows_of(slice);
  return windows.size() == 1 && windows[0].step == 1 ? std::optional(windows[0]) : std::nullopt;
}

/// Where the parts of each Concat start, so that a thousand Slices of one don't each add up its parts. A part is only
/// ever replaced by one of its shape, so the starts stay true.
class PartStarts {
 public:
  /// The places among the inputs of the parts that start at `start`. There are several if some are empty.
  const std::vector<std::size_t>& parts_at(Node concat, std::size_t axis, Dim start) {
    const auto [entry, is_new] = by_concat_.try_emplace(concat.id());
    Dim offset = 0;
    for (std::size_t i = 0; is_new && i < concat.input_count() && concat.input(i).shape().ranked(); ++i) {
      entry->second[offset].push_back(i);
      offset += concat.input(i).shape()[axis];
    }
    return entry->second[start];
  }

 private:
  std::unordered_map<std::size_t, std::unordered_map<Dim, std::vector<std::size_t>>> by_concat_;
};

/// A Slice that takes just one part of a Concat is that part.
inline Result sliced_part(BasicRewriter& rw, Node slice, Node concat, PartStarts& starts) {
  const std::optional<Window> window = plain_window(slice);
  if (!window || window->axis != axis_of(concat)) return decline("it is no plain Slice along the Concat's axis");
  const Dim start = window->start < 0 ? concat.output().shape()[window->axis] + window->start : Dim(window->start);
  for (const std::size_t place : starts.parts_at(concat, window->axis, start)) {
    if (same_shape(rw, slice, concat.input(place).shape(), slice.output().shape())) return concat.input(place);
  }
  return decline("it does not provably take just one part");
}

/// Makes one Split of the Slices beside `node` that cover an axis of fixed size without gap or overlap.
inline bool split_instead_of_slices(BasicRewriter& rw, Node node) {
  struct Cut {
    Window window;
    std::size_t id;
    Value value;
  };
  const Value source = node.input(0);
  if (!source.shape().ranked() || !is_ordinary(source.element_type())) return false;
  std::vector<Cut> pieces;
  for (const Node reader : source.users()) {
    if (reader.op() != op::Slice || reader.input(0) != source || reader.graph() != node.graph()) continue;
    const std::optional<Window> window = plain_window(reader);
    if (window && window->start < window->end && constant(source.shape()[window->axis])) {
      pieces.push_back({*window, reader.id(), reader.output()});
    }
  }
  const auto key = [](const Cut& piece) {
    return std::tie(piece.window.axis, piece.window.start, piece.window.end, piece.id);
  };
  std::sort(pieces.begin(), pieces.end(), [&](const Cut& a, const Cut& b) { return key(a) < key(b); });
  for (std::size_t axis = 0; axis < source.shape().rank(); ++axis) {
    Values old_values;
    Ints sizes;
    std::int64_t covered = 0;
    for (const Cut& piece : pieces) {
      if (piece.window.axis != axis || piece.window.start != covered) continue;
      old_values.push_back(piece.value);
      sizes.push_back(piece.window.end - covered);
      covered = piece.window.end;
    }
    if (sizes.size() > 1 && source.shape()[axis].is(covered)) {
      return rw.try_replace(old_values, rw.split(source, static_cast<std::int64_t>(axis), sizes), "slices-into-split");
    }
  }
  rw.decline("slices-into-split", node, "the Slices of its input do not tile an axis of fixed size");
  return false;
}

inline Result without_empty_parts(BasicRewriter& rw, Node concat) {
  const std::optional<std::size_t> axis = axis_of(concat);
  Values parts = concat.inputs();
  const auto is_empty = [&](Value part) { return axis && part.shape().ranked() && part.shape()[*axis].is(0); };
  if (std::erase_if(parts, is_empty) == 0 || parts.empty()) return decline("no part is empty, or all are");
  return joined(rw, concat, parts);
}

inline bool is_nested(Node part, Node concat) {
  constexpr std::size_t most_parts = 256;  // or a long chain would be copied once for each link
  return part.op() == op::Concat && have_same_axis(part, concat) && part.input_count() < most_parts;
}

inline Value flattened_concat(BasicRewriter& rw, Node concat) {
  Values parts;
  for (const Value part : concat.inputs()) {
    const Values own = is_nested(private_producer(part, concat), concat) ? part.producer().inputs() : Values{part};
    parts.insert(parts.end(), own.begin(), own.end());
  }
  return joined(rw, concat, parts);
}

}  // namespace detail

DIMGUARD_INLINE void SimplifySlices::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  PartStarts starts;
  const auto one_part = [&](BasicRewriter& rewriter, Node slice, Node concat) {
    return sliced_part(rewriter, slice, concat, starts);
  };
  const auto rules =
      rule_set(rule("slice-of-concat", Slice(Concat(etc).as(inner), etc)).to(one_part, matched, inner),
               rule("slice-chain", Slice(Slice(etc).exclusive().as(inner), etc)).to(merged_slices, inner, matched),
               rule("empty-part", Concat(etc)).to(without_empty_parts, matched),
               rule("concat-chain", Concat(etc, Concat(etc).exclusive().as(inner), etc))
                   .when("the inner one is short, and has the same axis", is_nested, inner, matched)
                   .to(flattened_concat, matched));
  rules(rw);
  boost::unordered_flat_set<std::pair<std::size_t, std::size_t>> seen;  // each source, once for each graph
  for (const Node node : rw.nodes(op::Slice)) {
    const Node owner = node.graph().owner();
    if (!is_inferred(node) || node.input(0).use_count() < 2) continue;
    if (seen.emplace(node.input(0).id(), owner ? owner.id() + 1 : 0).second)
      if_possible([&] { return split_instead_of_slices(rw, node); });
  }
}

}  // namespace dimguard::passes
