// Operators on stacked samples: the same operator with one more axis in front, where it takes that.
#pragma once

#include "dimguard/convert/impl/batching/lanes.hpp"
#include "dimguard/convert/impl/batching/lists.hpp"

namespace dimguard::detail::batching {

/// Makes the nodes for one node of the original.
class Stacker {
 public:
  Stacker(Arranger& arranger, Node node, const std::vector<Batched>& inputs)
      : arranger_(arranger), out_(arranger.out()), node_(node), inputs_(inputs) {
    for (const Batched& input : inputs) draft_.inputs.push_back(input.value);
  }

  /// The stacked outputs; none if there is no rule, or an input differs between samples that must not.
  Values run() {
    if (const std::optional<Along> along = along_of(node_)) return stack_along(*along);
    if (const Indices operands = broadcast_operands(node_); !operands.empty()) return broadcast(operands);
    if (const Indices factors = matrix_operands(node_); !factors.empty()) return multiply(factors);
    switch (node_.op()) {
      case op::Transpose:
        draft_.changed.emplace_back("perm", shifted(permutation_of(node_), {0}));
        return stack({0});
      case op::OneHot:
        return stack_with_axis(-1, rank_of(node_.output()));
      case op::Expand:
        if (!vary_only({0})) return {};
        draft_.inputs[0] = arranger_.aligned(inputs_[0], rank_of(node_.output()));
        return finish();
      case op::Einsum:
        return einsum();
      case op::Gather:
        return gather();
      case op::GatherND:
      case op::ScatterND:
        return index_by_rows();
      case op::MaxPool:
      case op::MaxUnpool:
        return pool_with_indices();
      case op::RoiAlign:
        return align_regions();
      default:
        return on_sequences();
    }
  }

 private:
  bool varies(std::size_t input) const { return input < inputs_.size() && !inputs_[input].is_shared(); }
  bool vary_only(const Indices& operands) const {
    return std::ranges::all_of(counting(0, inputs_.size()),
                               [&](std::size_t i) { return !varies(i) || holds(operands, i); });
  }
  Values finish() const { return out_.add_like(node_, draft_.inputs, draft_.changed).outputs(); }

  Values stack(const Indices& operands) {
    if (!vary_only(operands)) return {};
    for (const std::size_t input : operands) draft_.inputs[input] = arranger_.stacked(inputs_[input]);
    return finish();
  }

  Values stack_with_axis(std::int64_t fallback, std::size_t rank) {
    draft_.changed.emplace_back("axis", from_front(node_.int_attribute("axis", fallback), rank) + 1);
    return stack({0});
  }

  static Ints shifted(const Indices& axes, Ints start = {}) {
    for (const std::size_t axis : axes) start.push_back(as_number(axis) + 1);
    return start;
  }

  void set_input(std::size_t input, Value value) {
    draft_.inputs.resize(std::max(draft_.inputs.size(), input + 1));
    draft_.inputs[input] = value;
  }

  void set_axes(const Indices& axes, std::size_t input, int input_since, ElementType type = ElementType::Int64) {
    if (out_.opset() < input_since) {
      draft_.changed.emplace_back("axes", shifted(axes));
    } else {
      set_input(input, out_.literal(Tensor::from_integers(type, {as_number(axes.size())}, shifted(axes))));
    }
  }

  Values stack_along(const Along& along) {
    if (!vary_only(along.operands)) return {};
    if (along.attribute) {
      draft_.changed.emplace_back("axis", *along.attribute + 1);
    } else if (node_.op() != op::Other && node_.is(Trait::Reduction)) {
      if (inputs_[0].sample.empty()) {  // a list of no axes would mean all
        const Value column = arranger_.aligned(inputs_[0], 1);
        return {out_.reduce(node_.op(), column, {1}, false)};
      }
      if (!along.axes.empty()) set_axes(along.axes, 1, node_.op() == op::ReduceSum ? 13 : 18);
    } else if (!shift_lists(along)) {
      return {};
    }
    return stack(along.operands);
  }

  bool shift_lists(const Along& along) {
    switch (node_.op()) {
      case op::CumSum:
      case op::CumProd:
      case op::DFT:
        set_input(node_.op() == op::DFT ? 2 : 1, out_.literal(Tensor::scalar(as_number(along.axes.at(0)) + 1)));
        return true;
      case op::MeanVarianceNormalization:
        set_axes(along.axes, 0, INT32_MAX);
        return true;
      case op::CenterCropPad:
        set_axes(listed_axes(node_), 0, INT32_MAX);
        return true;
      case op::Slice:
        set_axes(listed_axes(node_), 3, 10, node_.input(1) ? node_.input(1).element_type() : ElementType::Int64);
        return true;
      case op::Tile:
        set_input(1, with_first(out_, node_.input(1), {1}));
        return true;
      case op::Pad:
        shift_pads();
        return true;
      case op::Resize:
      case op::Upsample:
        return shift_scales(along);
      default:
        return true;
    }
  }

  void shift_pads() {
    if (const Ints* given = node_.ints_attribute("pads")) {
      Ints& pads = draft_.changed.emplace_back("pads", *given).integers;
      pads.insert(pads.begin() + as_number(pads.size() / 2), 0);
      pads.insert(pads.begin(), 0);
    } else if (node_.input(3)) {
      set_axes(listed_axes(node_), 3, 18);
    } else {
      set_input(1, with_first(out_, node_.input(1), {0, 0}));
    }
  }

  /// Runtimes interpolate only at some ranks, so a lane is better wherever there is one.
  bool shift_scales(const Along& along) {
    if (along.axes.size() < inputs_[0].sample.size() || !keeps_unscaled_axes(node_)) return false;
    if (const std::vector<float>* given = node_.floats_attribute("scales")) {
      std::vector<float> scales{1};
      scales.insert(scales.end(), given->begin(), given->end());
      draft_.changed.emplace_back("scales", std::move(scales));
    } else if (node_.attribute("axes") != nullptr || node_.attribute("keep_aspect_ratio_policy") != nullptr) {
      set_axes(listed_axes(node_), 0, INT32_MAX);
    } else {
      const std::size_t list = resizes_to_sizes(node_) ? 3 : scales_input(node_);
      set_input(list, with_first(out_, node_.input(list), {1}));
      if (list == 3) set_input(3, with_element(out_, draft_.inputs[3], 0, arranger_.batch));
      if (crops(node_)) set_input(1, with_first(out_, node_.input(1), {0, 1}));
    }
    return true;
  }

  Values broadcast(const Indices& operands) {
    if (!vary_only(operands)) return {};
    for (const std::size_t input : operands)
      draft_.inputs[input] = arranger_.aligned(inputs_[input], rank_of(node_.output()));
    if (node_.op() == op::PRelu) draft_.inputs[0] = arranger_.stacked(inputs_[0]);
    return finish();
  }

  Values multiply(const Indices& factors) {
    const Batched& left = inputs_[factors[0]];
    const Batched& right = inputs_[factors[1]];
    const std::size_t rank = std::max(rank_of(node_.input(factors[0])), rank_of(node_.input(factors[1])));
    if (!vary_only(factors) || (!right.is_shared() && right.sample.size() == 1)) return {};
    if (!left.is_shared() && left.sample.size() == 1)  // stacked vectors are the rows of one matrix
      return right.is_shared() && rank <= 2 ? stack({factors[0]}) : Values();
    for (const std::size_t input : factors) draft_.inputs[input] = arranger_.aligned(inputs_[input], rank);
    return finish();
  }

  Values einsum() {
    std::vector<std::string> terms = einsum_terms(node_);
    const std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const std::size_t unused = letters.find_first_not_of(node_.string_attribute("equation"));
    if (unused == std::string_view::npos) throw Obstacle("its equation leaves no letter for the batch");
    const std::string result = letters[unused] + terms.back();
    terms.pop_back();
    for (std::size_t input = 0; input < terms.size(); ++input) {
      if (!varies(input)) continue;
      terms[input].insert(0, 1, letters[unused]);
      draft_.inputs[input] = arranger_.stacked(inputs_[input]);
    }
    draft_.changed.emplace_back("equation", concat(join(terms, ","), "->", result));
    return finish();
  }

  /// Stacked indices into samples of `size` each, as indices into those samples joined.
  Value into_joined(const Batched& indices, Dim size) const {
    const Value own = cast_to(out_, arranger_.stacked(indices), ElementType::Int64);
    const ElementType comparable = out_.opset() >= 9 ? ElementType::Int64 : ElementType::Float;
    const Value is_below = out_.add(op::Less, {cast_to(out_, own, comparable), out_.scalar(comparable, 0)});
    const Value is_negative = cast_to(out_, is_below, ElementType::Int64);
    const Value forward = out_.add(op::Add, {own, out_.add(op::Mul, {is_negative, out_.size_value(size)})});
    return out_.add(op::Add, {forward, arranger_.offsets(size, indices.sample.size())});
  }

  Values gather() {
    const std::size_t axis = axis_attribute(node_, 0);
    if (!varies(1)) return stack_with_axis(0, inputs_[0].sample.size());
    if (varies(0)) draft_.inputs[0] = arranger_.arranged(inputs_[0], Layout::joined(axis));
    draft_.inputs[1] = varies(0) ? into_joined(inputs_[1], inputs_[0].sample[axis]) : arranger_.stacked(inputs_[1]);
    return {arranger_.moved(finish()[0], node_.output().shape().to_dims(), axis, 0)};
  }

  Values index_by_rows() {
    const std::int64_t common = node_.int_attribute("batch_dims", 0);
    if (node_.op() == op::GatherND && !varies(0) && common == 0) return stack({1});
    if (node_.op() == op::GatherND && out_.opset() >= 12) {
      draft_.changed.emplace_back("batch_dims", common + 1);
      return stack({0, 1});
    }
    for (std::size_t input = 0; input < inputs_.size(); ++input)
      draft_.inputs[input] = arranger_.stacked(inputs_[input]);
    Dims column = inputs_[1].sample;
    column.back() = 1;
    const Value numbers = out_.add(op::Expand, {arranger_.offsets(1, column.size()), out_.shape_value(column)});
    draft_.inputs[1] = out_.add(op::Concat, {numbers, draft_.inputs[1]}, {{"axis", column.size()}});
    return finish();
  }

  /// An output that is joined along axis 0, stacked.
  Value parted(Value joined, std::size_t output) const {
    return arranger_.view(joined, inserted(node_.output(output).shape().to_dims(), 0, arranger_.batch));
  }

  /// Their indices count the elements of the whole batch.
  Values pool_with_indices() {
    if (node_.op() == op::MaxPool ? !node_.output(1) : static_cast<bool>(node_.input(2))) return {};
    draft_.inputs[0] = arranger_.arranged(inputs_[0], Layout::joined(0));
    if (node_.op() == op::MaxUnpool) {
      const Value indices = into_joined(inputs_[1], node_.output().shape().element_count());
      draft_.inputs[1] = arranger_.arranged({indices, Layout::stacked(), inputs_[1].sample}, Layout::joined(0));
      return {parted(finish()[0], 0)};
    }
    const Values results = finish();
    const Value offsets = arranger_.offsets(product(inputs_[0].sample), inputs_[0].sample.size());
    return {parted(results[0], 0), out_.add(op::Sub, {parted(results[1], 1), offsets})};
  }

  Values align_regions() {
    if (varies(0)) draft_.inputs[0] = arranger_.arranged(inputs_[0], Layout::joined(0));
    draft_.inputs[1] = arranger_.arranged(inputs_[1], Layout::joined(0));
    const Value images = varies(0) ? into_joined(inputs_[2], inputs_[0].sample[0]) : arranger_.stacked(inputs_[2]);
    draft_.inputs[2] = arranger_.arranged({images, Layout::stacked(), inputs_[2].sample}, Layout::joined(0));
    return {parted(finish()[0], 0)};
  }

  /// The items of a sequence are stacked.
  Values on_sequences() {
    switch (node_.op()) {
      case op::SplitToSequence:
        return stack_with_axis(0, inputs_[0].sample.size());
      case op::ConcatFromSequence:
        return stack_with_axis(0, rank_of(node_.output()));
      case op::SequenceConstruct:
        return stack(counting(0, inputs_.size()));
      case op::SequenceInsert:
        return stack({0, 1});
      case op::SequenceAt:
      case op::SequenceErase:
      case op::Identity:
        return stack({0});
      default:
        return {};
    }
  }

  Arranger& arranger_;
  Emitter& out_;
  Node node_;
  const std::vector<Batched>& inputs_;
  Draft draft_;
};

}  // namespace dimguard::detail::batching
