#pragma once

#include "dimguard/ir/type.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard {

DIMGUARD_INLINE Type Type::sequence(ElementType element, SequenceItems items) {
  return {.kind = Kind::Sequence, .element = element, .items = std::make_shared<SequenceItems>(std::move(items))};
}

namespace detail {

inline std::string describe_declared(const DeclaredType* type) {
  if (type == nullptr) return "?";
  switch (type->kind) {
    case DeclaredType::Kind::Tensor:
      return to_string(type->element);
    case DeclaredType::Kind::SparseTensor:
      return concat("sparse_tensor(", type->element, ')');
    case DeclaredType::Kind::Sequence:
      return concat("seq(", describe_declared(type->inner.get()), ')');
    case DeclaredType::Kind::Optional:
      return concat("optional(", describe_declared(type->inner.get()), ')');
    case DeclaredType::Kind::Map:
      return concat("map(", type->element, ", ", describe_declared(type->inner.get()), ')');
    default:
      return "?";
  }
}

inline std::string describe_items(const SequenceItems* items) {
  if (items == nullptr || !items->common) return "[...]";
  std::vector<std::string> axes;
  for (const std::optional<Dim>& size : *items->common) axes.push_back(size ? to_string(*size) : "?");
  return concat('[', join(axes), ']');
}

}  // namespace detail

DIMGUARD_INLINE std::string to_string(const Type& type) {
  using detail::concat;
  if (type.kind == Type::Kind::Unknown || type.kind == Type::Kind::Other) {
    return detail::describe_declared(type.other.get());
  }
  const std::string element = type.element == ElementType::Undefined ? "?" : to_string(type.element);
  const std::string content = type.kind == Type::Kind::Tensor
                                  ? concat(element, type.shape)
                                  : concat("seq(", element, detail::describe_items(type.items.get()), ')');
  return type.optional ? concat("optional(", content, ')') : content;
}

}  // namespace dimguard
