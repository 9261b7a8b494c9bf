#pragma once

#include <algorithm>

#include "dimguard/ir/impl/largest_finite.hpp"
#include "dimguard/rewrite/helpers/constants.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard::detail::helpers {

/// The element of a tensor all of whose elements have the same bits, at rank 0.
inline std::optional<Tensor> only_element(const Tensor& tensor) {
  if (tensor.count() == 0 || !rewriting::is_ordinary(tensor.type()) || !tensor.has_data() ||
      !rewriting::may_copy(tensor))
    return std::nullopt;
  const std::span<const std::byte> bytes = tensor.bytes();
  const std::span<const std::byte> rest = bytes.subspan(bit_width(tensor.type()) / 8);
  if (std::mismatch(rest.begin(), rest.end(), bytes.begin()).first != rest.end()) return std::nullopt;
  Tensor element(tensor.type(), {});
  std::copy_n(bytes.begin(), element.byte_size(), element.mutable_bytes().begin());
  return element;
}

}  // namespace dimguard::detail::helpers

namespace dimguard::rewriting {

DIMGUARD_INLINE bool is_ordinary(ElementType type) {
  return type == ElementType::Bool || bit_width(type) >= (is_integer(type) ? 8U : is_floating(type) ? 16U : SIZE_MAX);
}

DIMGUARD_INLINE bool is_exotic(ElementType type) { return type != ElementType::String && !is_ordinary(type); }

DIMGUARD_INLINE bool is_common_float(ElementType type) {
  return type == ElementType::Float || type == ElementType::Double || type == ElementType::Float16;
}

DIMGUARD_INLINE double largest_number(ElementType type) { return detail::largest_finite(type); }

DIMGUARD_INLINE double largest_movable_term(ElementType type) {
  return type == ElementType::Float16 ? 16 : type == ElementType::Float ? 0x1p9 : 0x1p24;
}

DIMGUARD_INLINE bool may_copy(const Tensor& tensor) {
  constexpr std::size_t most_external_bytes = std::size_t{16} << 20U;
  return tensor.byte_size() <= (tensor.is_external() ? most_external_bytes : limits::folded_bytes);
}

DIMGUARD_INLINE bool is_filled_with(Value value, double number) {
  const Tensor* tensor = value.tensor();
  if (tensor == nullptr || !is_ordinary(tensor->type()) || !may_copy(*tensor)) return false;
  for (std::size_t i = 0; i < tensor->count(); ++i) {
    if (tensor->double_at(i) != number) return false;
  }
  return true;
}

DIMGUARD_INLINE std::optional<Tensor> fill_of(Value value) {
  constexpr int most_steps = 6;
  for (int step = 0; step < most_steps && value.tensor() == nullptr; ++step) {
    const Node node = value.producer();
    if (node.op() == op::ConstantOfShape) {
      const Tensor* fill = node.tensor_attribute("value");
      return fill == nullptr ? Tensor::scalar(0.0F) : detail::helpers::only_element(*fill);
    }
    if (!node.is(Trait::Selection)) return std::nullopt;
    value = node.input(0);
  }
  return value.tensor() == nullptr ? std::nullopt : detail::helpers::only_element(*value.tensor());
}

DIMGUARD_INLINE std::size_t hash_of(const Tensor& tensor) { return detail::hash(tensor); }

}  // namespace dimguard::rewriting
