// The variants of operators whose values ONNX Runtime computes otherwise than the specification says, or that the
// specification leaves open. test/peer/check_random_attributes.py finds them.
#pragma once

#include <algorithm>
#include <functional>

#include "dimguard/ir/graph.hpp"

namespace dimguard::passes::detail {

/// Whether `holds(entry, stride)` on some axis, for a list attribute with an entry for each axis.
template <class Test>
bool on_some_axis(Node node, std::string_view attribute, const Test& holds) {
  const Ints* entries = node.ints_attribute(attribute);
  const Ints* strides = node.ints_attribute("strides");
  for (std::size_t axis = 0; entries != nullptr && axis < entries->size(); ++axis) {
    if (holds((*entries)[axis], strides != nullptr && axis < strides->size() ? (*strides)[axis] : 1)) return true;
  }
  return false;
}

/// `SAME_*` then asks for a padding below -1, by which ONNX Runtime shifts the windows.
inline bool may_pad_negatively(Node node) {
  const Ints* strides = node.ints_attribute("strides");
  if (strides == nullptr || !node.string_attribute("auto_pad", "").starts_with("SAME")) return false;
  if (node.attribute("kernel_shape") == nullptr) return std::ranges::any_of(*strides, [](auto s) { return s > 2; });
  return on_some_axis(node, "kernel_shape", [](std::int64_t size, std::int64_t stride) { return stride - 1 > size; });
}

/// Such a node of constants is left to the runtime. Each comment says what ONNX Runtime does.
inline bool is_disputed_variant(Node node) {
  const auto is_set = [&](std::string_view name) { return node.int_attribute(name, 0) != 0; };
  const auto has = [&](std::string_view name) { return node.attribute(name) != nullptr; };
  switch (node.op()) {
    case op::AffineGrid: {  // puts a single aligned pixel at 1, not at -1
      const MaybeIntegers sizes = node.input(1).constant_integers();
      return is_set("align_corners") &&
             (!sizes || sizes->size() < 2 || std::count(sizes->begin() + 2, sizes->end(), 1) > 0);
    }
    case op::Attention:  // masks before the softcap, and numbers the stages of the scores otherwise
      return node.float_attribute("softcap", 0) != 0 || static_cast<bool>(node.output(3));
    case op::AveragePool:  // before opset 19, divides a last window that overhangs by its whole size
      return (is_set("ceil_mode") && is_set("count_include_pad")) || may_pad_negatively(node);
    case op::Conv:
    case op::ConvInteger:
    case op::LpPool:
    case op::MaxPool:
    case op::QLinearConv:
      return may_pad_negatively(node);
    case op::ConvTranspose:  // misplaces the elements of an output that has room for one more window
      return has("output_shape") || on_some_axis(node, "output_padding", std::greater_equal<>());
    case op::DFT:  // has no inverse of a one-sided transform
      return is_set("inverse") && is_set("onesided");
    case op::Dropout:  // before opset 12, gives a mask of zeros
      return node.opset() < 12 && node.output(1);
    case op::GridSample:  // rounds before it reflects
      return node.string_attribute("mode", "") == "nearest" &&
             node.string_attribute("padding_mode", "") == "reflection";
    case op::MaxUnpool:  // counts the indices in the stated shape
      return static_cast<bool>(node.input(2));
    case op::MeanVarianceNormalization:  // adds no epsilon
      return true;
    case op::OneHot:  // counts negative indices from the end, also before opset 11
      return node.opset() < 11;
    case op::QuantizeLinear:  // truncates a float16 quotient
      return node.input(0).element_type() == ElementType::Float16;
    case op::ReduceLogSum:  // rounds each term of an integer type
    case op::ReduceLogSumExp:
      return is_integer(node.input(0).element_type());
    case op::Resize:  // aligns the corners of the rounded size, and breaks ties otherwise at a scale that it derives
      return (node.string_attribute("coordinate_transformation_mode", "") == "align_corners" && !node.input(3)) ||
             node.string_attribute("keep_aspect_ratio_policy", "stretch") != "stretch";
    case op::RNN:  // takes 0 for the activations' parameters that are left out
      return has("activations") && !(has("activation_alpha") && has("activation_beta"));
    case op::STFT:  // misplaces the frames of a complex signal
      return node.input(0).shape().has_rank(3) && !node.input(0).shape()[2].is(1);
    case op::TopK:  // has an order of its own
      return node.int_attribute("sorted", 1) == 0;
    default:
      return false;
  }
}

}  // namespace dimguard::passes::detail
