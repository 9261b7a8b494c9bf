#pragma once

#include "dimguard/passes/impl/index_boxes.hpp"
#include "dimguard/passes/remove_scatters.hpp"

namespace dimguard::passes::detail::scatters {

class Assignment {
 public:
  Assignment(BasicRewriter& rw, Node scatter, std::vector<Extent> box)
      : rw_(rw), scatter_(scatter), box_(std::move(box)) {}

  /// `data` with `updates` in the box, of which it spans the axes before `axis` exactly.
  Value into(Value data, Value updates, std::size_t axis = 0) const {
    if (axis == box_.size()) return updates;
    const auto [begin, end] = box_[axis];
    Values parts = cut(data, axis, {0, begin});
    const bool is_innermost = std::all_of(
        box_.begin() + static_cast<std::ptrdiff_t>(axis) + 1, box_.end(),
        [&](const Extent& extent) { return same(extent.end - extent.begin, data.shape()[&extent - box_.data()]); });
    parts.push_back(is_innermost ? updates : into(joined(cut(data, axis, box_[axis]), axis), updates, axis + 1));
    for (const Value part : cut(data, axis, {end, data.shape()[axis]})) parts.push_back(part);
    return joined(parts, axis);
  }

 private:
  bool same(Dim a, Dim b) const { return same_size(rw_, scatter_, a, b); }

  Value joined(const Values& parts, std::size_t axis) const {
    return parts.size() == 1 ? parts.front() : rw_.add(op::Concat, parts, {{"axis", axis}});
  }

  /// An extent of `data`, in no parts if it is empty. If `data` is an earlier assignment, the parts are of its parts,
  /// so that a run of assignments ends as one Concat.
  Values cut(Value data, std::size_t axis, Extent extent) const {
    const Dim size = data.shape()[axis];
    if (same(extent.begin, extent.end)) return {};
    if (same(extent.begin, 0) && same(extent.end, size)) return {data};
    const auto number = static_cast<std::int64_t>(axis);
    if (!constant(extent.begin) || !(constant(extent.end) || same(extent.end, size))) {
      const auto bound = [&](Dim place) { return rw_.shape_value(Dims{place}); };
      return {rw_.add(op::Slice, {data, bound(extent.begin), bound(extent.end), rw_.integers({number})})};
    }
    const std::int64_t begin = constant(extent.begin).value();
    const std::int64_t end = constant(extent.end) ? constant(extent.end).value() : INT64_MAX;
    const Node join = data.producer();
    const Values parts = join.op() == op::Concat && axis_of(join) == axis ? join.inputs() : Values{};
    const auto is_fixed = [&](Value part) { return part.shape().ranked() && constant(part.shape()[axis]); };
    if (parts.empty() || !std::all_of(parts.begin(), parts.end(), is_fixed))
      return {rw_.slice(data, {begin}, {end}, {number})};
    Values found;
    std::int64_t offset = 0;
    for (const Value part : parts) {
      const std::int64_t length = constant(part.shape()[axis]).value();
      const auto within = [&](std::int64_t place) { return std::clamp<std::int64_t>(place - offset, 0, length); };
      for (const Value piece : cut(part, axis, {within(begin), within(end)})) found.push_back(piece);
      offset += length;
    }
    return found;
  }

  BasicRewriter& rw_;
  Node scatter_;
  std::vector<Extent> box_;
};

inline Result as_slices(BasicRewriter& rw, Node scatter) {
  const std::optional<std::vector<Extent>> box = assigned_box(rw, scatter);
  if (!box) return decline("could not prove that the indices list a box within the data, in order");
  Dims sizes = scatter.input(0).shape().to_dims();
  for (std::size_t axis = 0; axis < box->size(); ++axis) {
    sizes[axis] = (*box)[axis].end - (*box)[axis].begin;
    if (sizes[axis].is(0)) return scatter.input(0);
  }
  const Value updates = view_as(rw, scatter, scatter.input(2), sizes);
  if (!updates) return decline("no view gives the updates the shape of the box");
  return Assignment(rw, scatter, *box).into(scatter.input(0), updates);
}

/// A piece that an assignment does not touch is read from the tensor before it.
inline Result read_earlier(BasicRewriter& rw, Value read, Node scatter) {
  const std::optional<Piece> piece = piece_of(read);
  const std::optional<std::vector<Extent>> box = piece ? assigned_box(rw, scatter) : std::nullopt;
  if (!box || piece->axis >= box->size()) return decline("the read is no piece, or the assignment no box");
  const Extent& assigned = (*box)[piece->axis];
  if (!rw.proven(piece->end <= assigned.begin || assigned.end <= piece->begin, scatter))
    return decline("they may overlap");
  return with_input(rw, read.producer(), 0, scatter.input(0));
}

inline void remove(Rewriter<Needs<>>& rw) {
  static const auto reads =
      rule_set(rule("read-beside-assignment", one_of(Slice, Gather)(ScatterND(etc).as(inner), etc))
                   .to(read_earlier, matched, inner));
  static const auto writes = rule_set(rule("slice-assignment", ScatterND(etc)).to(as_slices, matched));
  reads(rw);
  writes(rw);
}

}  // namespace dimguard::passes::detail::scatters

namespace dimguard::passes {

DIMGUARD_INLINE void RemoveScatters::operator()(Rewriter<needs>& rw) const { detail::scatters::remove(rw); }

}  // namespace dimguard::passes
