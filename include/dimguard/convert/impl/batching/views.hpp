// Reshape, Flatten, Squeeze and Unsqueeze. They keep the order of the elements, and so the depth of the batch.
#pragma once

#include "dimguard/convert/impl/batching/lists.hpp"
#include "dimguard/convert/impl/batching/values.hpp"

namespace dimguard::detail::batching {

class ViewBatcher {
 public:
  ViewBatcher(BatchedValues& values, Node node)
      : values_(values), node_(node), input_(values.of(node.input(0))), shape_(node.output().shape().to_dims()) {}

  void run() {
    if (node_.op() == op::Squeeze || node_.op() == op::Unsqueeze) {
      if (keep_axis()) return;
    } else if (node_.op() == op::Reshape && shows_own_sizes()) {
      return reshape_by_target();
    }
    const Dim depth = Arranger::depth(input_.sample, input_.layout);
    std::optional<Layout> layout = values_.frozen > 1 ? among_frozen(depth) : place_at(depth);
    if (!layout && values_.frozen > 1)
      throw Obstacle(concat("no axis of its result holds the ", values_.frozen, " samples"));
    const Value source = layout ? input_.value : values_.stacked(input_);
    if (!layout) layout = place_at(1);
    if (values_.frozen == 1 && has_twin(*layout)) values_.mark_guessed(node_);
    const Dims sample = values_.sample_shape(node_.output(), *layout);
    values_.bind(node_.output(), values_.view(source, values_.full_shape(sample, *layout)), *layout);
  }

 private:
  /// Whether the next axis has the size 1 as well.
  bool has_twin(const Layout& layout) const {
    return layout.kind == Layout::Joined && layout.axis + 1 < shape_.size() && shape_[layout.axis].is(1) &&
           shape_[layout.axis + 1].is(1);
  }

  /// Whether only the result itself tells one of its sizes.
  bool shows_own_sizes() const {
    return std::ranges::any_of(shape_, [&](Dim size) {
      return std::ranges::any_of(symbols_of(size), [&](const Symbol* symbol) {
        if (symbol->kind == SymbolKind::Input) return false;
        const SymbolOrigin origin = values_.state.inference.origin(*symbol);
        return origin.value == nullptr || origin.value == data_of(node_.output());
      });
    });
  }

  /// In stacked samples, each 0 of the target still copies the right size.
  void reshape_by_target() {
    if (values_.frozen > 1) throw Obstacle("the sizes of its result are not known");
    Emitter& out = values_.out();
    const Value target = out.add(op::Concat, {out.shape_value({values_.batch}), node_.input(1)}, {{"axis", 0}});
    const Value stacked = out.add_like(node_, {values_.stacked(input_), target}).output();
    const Layout layout = *place_at(1);
    if (layout.kind == Layout::Stacked || !shape_[0].is(1))
      return values_.bind(node_.output(), stacked, Layout::stacked());
    values_.bind(node_.output(), out.squeeze(stacked, {1}), layout);
  }

  /// The axes are spelled out, since a Squeeze without them would drop a batch of 1.
  Indices changed_axes() const {
    const std::size_t rank = std::max(shape_.size(), input_.sample.size());
    if (const std::optional<Ints> axes = listed(node_, "axes", 1); axes && !axes->empty())
      return from_front(*axes, rank);
    if (shape_.size() == input_.sample.size()) return {};
    Indices ones = counting(0, rank);
    std::erase_if(ones, [&](std::size_t axis) { return !values_.equal(node_.input(0).shape()[axis], 1); });
    return ones;
  }

  /// False if a Squeeze drops the batch's axis, or an Unsqueeze gives it one.
  bool keep_axis() {
    const Indices changed = changed_axes();
    const bool squeezes = node_.op() == op::Squeeze;
    Layout layout = input_.layout;
    if (layout.kind == Layout::Stacked ? !squeezes && holds(changed, 0) : squeezes && holds(changed, layout.axis))
      return false;
    Indices kept = counting(0, std::max(shape_.size(), input_.sample.size()));
    std::erase_if(kept, [&](std::size_t axis) { return holds(changed, axis); });
    if (layout.kind == Layout::Joined) {
      layout.axis =
          squeezes ? static_cast<std::size_t>(std::ranges::find(kept, layout.axis) - kept.begin()) : kept[layout.axis];
    }
    Ints axes;
    for (const std::size_t axis : changed) axes.push_back(as_number(axis) + (layout.kind == Layout::Stacked ? 1 : 0));
    Emitter& out = values_.out();
    values_.bind(node_.output(), squeezes ? out.squeeze(input_.value, axes) : out.unsqueeze(input_.value, axes),
                 layout);
    return true;
  }

  std::optional<Layout> among_frozen(Dim depth) const {
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      Dims sample = shape_;
      const std::optional<Dim> size = values_.quotient(shape_[axis], values_.frozen);
      if (!size) continue;
      sample[axis] = *size;
      if (const std::optional<Layout> layout = values_.joined_at_depth(sample, axis, depth)) return layout;
    }
    return std::nullopt;
  }

  /// Any layout of the right depth is correct. This picks the one that the model's author most likely meant: an axis
  /// of size 1; else the later of two neighbours, as in [seq, batch * heads, 8], unless that is the last axis.
  std::optional<Layout> place_at(Dim depth) const {
    std::vector<Layout> layouts;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      const std::optional<Layout> layout = values_.joined_at_depth(shape_, axis, depth);
      if (layout && shape_[axis].is(1)) return layout;
      if (layout) layouts.push_back(*layout);
    }
    const bool has_lost_axis = input_.layout.kind == Layout::Stacked || node_.op() == op::Squeeze || shape_.empty();
    if (has_lost_axis) return values_.equal(depth, 1) ? std::optional(Layout::stacked()) : std::nullopt;
    if (layouts.size() > 1 && layouts.back().axis + 1 == shape_.size()) layouts.pop_back();
    return layouts.empty() ? std::nullopt : std::optional(layouts.back());
  }

  BatchedValues& values_;
  Node node_;
  Batched input_;
  Dims shape_;  // of the original's result
};

}  // namespace dimguard::detail::batching
