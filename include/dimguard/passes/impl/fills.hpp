// Fills: tensors that hold one element again and again.
#pragma once

#include "dimguard/passes/impl/views.hpp"

namespace dimguard::detail::peephole {

/// The element of a tensor all of whose elements have the same bits, at rank 0.
inline std::optional<Tensor> only_element(const Tensor& tensor) {
  if (tensor.count() == 0 || !is_ordinary(tensor.type()) || !tensor.has_data() || !may_copy(tensor))
    return std::nullopt;
  const std::span<const std::byte> bytes = tensor.bytes();
  const std::span<const std::byte> rest = bytes.subspan(bit_width(tensor.type()) / 8);
  if (std::mismatch(rest.begin(), rest.end(), bytes.begin()).first != rest.end()) return std::nullopt;
  Tensor element(tensor.type(), {});
  std::copy_n(bytes.begin(), element.byte_size(), element.mutable_bytes().begin());
  return element;
}

/// The one element that fills a value, if it is a selection from a constant that has no other.
inline std::optional<Tensor> fill_of(Value value) {
  constexpr int most_steps = 6;
  for (int step = 0; step < most_steps && value.tensor() == nullptr; ++step) {
    const Node node = value.producer();
    const Op op = node.op();
    if (op == op::ConstantOfShape) {
      const Tensor* fill = node.tensor_attribute("value");
      return fill == nullptr ? Tensor::scalar(0.0F) : only_element(*fill);
    }
    const bool selects = is_reshaping(op) || op == op::Expand || op == op::Tile || op == op::Transpose ||
                         op == op::Slice || op == op::Gather || op == op::GatherElements;
    if (!selects) return std::nullopt;
    value = node.input(0);
  }
  return value.tensor() == nullptr ? std::nullopt : only_element(*value.tensor());
}

}  // namespace dimguard::detail::peephole
