// Turning a node: making it compute `Transpose(output, order)` from `Transpose(operand, order)`.
#pragma once

#include "dimguard/passes/impl/orders.hpp"

namespace dimguard::passes::detail::layouts {

/// How many of its first inputs are operands, which take the new order. 0 if the operator can't be turned.
inline std::size_t operand_count(Node node) {
  if (node.is(Trait::Broadcasting) || node.op() == op::Concat || (node.op() == op::PRelu && node.opset() >= 7))
    return node.input_count();
  // clang-format off
  switch (node.op()) {
    case op::DequantizeLinear: case op::Gather: case op::LogSoftmax: case op::Pad: case op::QuantizeLinear:
    case op::Resize: case op::Slice: case op::Softmax: case op::Split: case op::Tile:
      return 1;
    default:
      return node.is(Trait::Unary | Trait::Reduction) ? 1 : 0;
  }
  // clang-format on
}

/// Such a node can be turned only if the axes that are left stay in order, and then its output is the same.
inline bool drops_axes(Node node) { return node.is(Trait::Reduction) && node.int_attribute("keepdims", 1) == 0; }

class Turner {
 public:
  /// The operands among `inputs` have the new order already.
  Turner(BasicRewriter& rw, Node node, const Ints& order, Values inputs)
      : rw_(rw), node_(node), order_(order), places_(inverse(order)), inputs_(std::move(inputs)) {}

  /// The turned node; no node if there is none.
  Node build() { return adapt() ? rw_.add_like(node_, inputs_, changed_) : Node(); }

 private:
  bool adapt() {
    switch (node_.op()) {
      case op::Concat:
      case op::Split:
        return move_axis(0);
      case op::Gather:
        return node_.input(1).shape().has_rank(1) && move_axis(0);
      case op::Softmax:
      case op::LogSoftmax:  // along any axis but the last, runtimes transpose there and back themselves
        return node_.opset() >= 13 && move_axis(-1) && changed_.back().integer + 1 == std::ssize(order_);
      case op::QuantizeLinear:
      case op::DequantizeLinear:
        return node_.int_attribute("block_size", 0) == 0 && (is_single(node_.input(1)) || move_axis(1));
      case op::Tile:
        return permute_input(1, 1);
      case op::Pad:
        return adapt_pad();
      case op::Resize:
        return adapt_resize();
      case op::Slice:
        return adapt_slice();
      default:
        return !node_.is(Trait::Reduction) || adapt_reduction();
    }
  }

  std::optional<Ints> moved(const MaybeIntegers& axes) const { return axes ? moved(*axes) : std::nullopt; }

  std::optional<Ints> moved(Ints axes) const {
    for (std::int64_t& axis : axes) {
      if (axis < -std::ssize(order_) || axis >= std::ssize(order_)) return std::nullopt;
      axis = places_[static_cast<std::size_t>(axis < 0 ? axis + std::ssize(order_) : axis)];
    }
    return axes;
  }

  bool move_axis(std::int64_t fallback) {
    const std::optional<Ints> axis = moved(Ints{node_.int_attribute("axis", fallback)});
    if (axis) changed_.emplace_back("axis", axis->front());
    return axis.has_value();
  }

  /// The positions that permute a list of `blocks` entries for each axis, such as the starts and ends of a Pad.
  Ints positions(std::int64_t blocks) const {
    Ints all;
    for (std::int64_t block = 0; block < blocks; ++block) {
      for (const std::int64_t axis : order_) all.push_back(block * std::ssize(order_) + axis);
    }
    return all;
  }

  bool permute_input(std::size_t index, std::int64_t blocks) {
    const Value list = node_.input(index);
    if (!list) return true;
    const Ints picked = positions(blocks);
    if (!list.shape().has_rank(1)) return false;
    if (list.shape()[0].is(0)) return true;  // how opset 11 omits an input of Resize
    if (!list.shape()[0].is(std::ssize(picked))) return false;
    if (const Tensor* tensor = list.tensor(); tensor == nullptr) {
      inputs_[index] = rw_.add(op::Gather, {list, rw_.integers(picked)});
    } else if (is_floating(tensor->type())) {
      inputs_[index] =
          rw_.literal(Tensor::from_doubles(tensor->type(), tensor->sizes(), permuted(tensor->to_doubles(), picked)));
    } else {
      inputs_[index] = rw_.integers(permuted(tensor->to_integers(), picked));
    }
    return true;
  }

  bool adapt_pad() {
    // Runtimes differ on whether a border is mirrored before or after cropping, and ONNX Runtime's axes do too.
    if (node_.string_attribute("mode", "constant") != "constant") {
      const MaybeIntegers pads = list_of(node_, "pads", 1);
      if (!pads || std::any_of(pads->begin(), pads->end(), [](std::int64_t pad) { return pad < 0; })) return false;
    }
    if (node_.input(3)) {
      const std::optional<Ints> axes = moved(list_of(node_, "axes", 3));
      if (axes) inputs_[3] = rw_.integers(*axes);
      return axes.has_value();
    }
    if (node_.input(1)) return permute_input(1, 2);
    const Ints* pads = node_.ints_attribute("pads");
    if (pads == nullptr || pads->size() != 2 * order_.size()) return false;
    changed_.emplace_back("pads", permuted(*pads, positions(2)));
    return true;
  }

  /// Only toward channels first, which is the one layout that runtimes have in every mode. ONNX Runtime interpolates
  /// integers with other rounding in each layout.
  bool adapt_resize() {
    const Shape& from = node_.input(0).shape();
    const Shape& to = node_.output().shape();
    if (order_.size() != 4 && order_.size() != 5) return false;
    const Tensor* scales =
        node_.input(node_.opset() >= 11 ? 2 : 1) ? node_.input(node_.opset() >= 11 ? 2 : 1).tensor() : nullptr;
    const Ints* axes = node_.ints_attribute("axes");
    for (const std::int64_t axis : {order_[0], order_[1]}) {
      if (!same_size(rw_, node_, from[axis], to[axis])) return false;
      const bool has_scale = axes == nullptr && scales != nullptr && scales->count() == order_.size();
      if (has_scale && scales->double_at(static_cast<std::size_t>(axis)) != 1) return false;
    }
    if (node_.string_attribute("coordinate_transformation_mode", "") == "tf_crop_and_resize") return false;
    const bool is_nearest = node_.string_attribute("mode", "nearest") == "nearest";
    if (node_.int_attribute("antialias", 0) != 0 || (!is_nearest && !is_floating(node_.output().element_type())))
      return false;
    if (axes == nullptr)
      return permute_input(1, node_.opset() >= 11 ? 2 : 1) && permute_input(2, 1) && permute_input(3, 1);
    const std::optional<Ints> resized = moved(*axes);
    if (resized) changed_.emplace_back("axes", *resized);
    return resized.has_value();
  }

  bool adapt_slice() {
    const MaybeIntegers stated = list_of(node_, "axes", 3);
    std::optional<Ints> axes = moved(stated);
    const Value starts = node_.input(1);
    if (stated.is({})) {
      if (starts && (!starts.shape().has_rank(1) || !constant(starts.shape()[0]))) return false;
      axes = moved(in_order(starts ? static_cast<std::size_t>(constant(starts.shape()[0]).value())
                                   : node_.ints_attribute("starts")->size()));
    }
    if (!axes) return false;
    if (starts) {
      inputs_.resize(std::max<std::size_t>(inputs_.size(), 4));
      inputs_[3] = rw_.literal(Tensor::from_integers(starts.element_type(), {std::ssize(*axes)}, *axes));
    } else {
      changed_.emplace_back("axes", *axes);
    }
    return true;
  }

  bool adapt_reduction() {
    const bool has_one_axis = node_.op() == op::ArgMax || node_.op() == op::ArgMin;
    std::optional<Ints> axes =
        has_one_axis ? moved(Ints{node_.int_attribute("axis", 0)}) : moved(list_of(node_, "axes", 1));
    if (!axes || axes->empty()) return false;
    std::sort(axes->begin(), axes->end());
    Ints left = order_;
    for (const std::int64_t axis : *axes) std::erase(left, order_[static_cast<std::size_t>(axis)]);
    if (drops_axes(node_) && !is_in_order(left)) return false;
    if (has_one_axis) return move_axis(0);
    if (node_.input(1)) {
      inputs_[1] = rw_.integers(*axes);
    } else {
      changed_.emplace_back("axes", *axes);
    }
    return true;
  }

  BasicRewriter& rw_;
  Node node_;
  Ints order_;
  Ints places_;
  Values inputs_;
  Attributes changed_;
};

}  // namespace dimguard::passes::detail::layouts
