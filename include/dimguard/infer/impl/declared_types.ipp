#pragma once

#include <algorithm>
#include <cctype>

#include "dimguard/infer/impl/declared_types.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

inline Type declared_sequence(const DeclaredType* item) {
  if (item == nullptr) return Type::sequence(ElementType::Undefined);
  SequenceItems items;
  if (item->shape) {
    auto& common = items.common.emplace();
    for (const DeclaredDim& dim : *item->shape) {
      common.push_back(dim.value && *dim.value >= 0 ? std::optional<Dim>(*dim.value) : std::nullopt);
    }
  }
  return Type::sequence(item->element, std::move(items));
}

DIMGUARD_INLINE Type type_from_declared(const DeclaredTypePtr& declared,
                                        const std::function<Dim(const DeclaredDim&, std::size_t axis)>& size_of) {
  using Kind = DeclaredType::Kind;
  if (!declared || declared->kind == Kind::Other) return {};
  const bool optional = declared->kind == Kind::Optional;
  const DeclaredType* content = optional ? declared->inner.get() : declared.get();
  Type type;
  if (content != nullptr && content->kind == Kind::Tensor) {
    type = Type::tensor(content->element);
    if (content->shape) {
      Dims dims;
      for (const DeclaredDim& dim : *content->shape) dims.push_back(size_of(dim, dims.size()));
      type.shape = dims;
    }
  } else if (content != nullptr && content->kind == Kind::Sequence &&
             (!content->inner || content->inner->kind == Kind::Tensor)) {
    type = declared_sequence(content->inner.get());
  } else {
    return {.kind = Type::Kind::Other, .other = declared};
  }
  type.optional = optional;
  return type;
}

DIMGUARD_INLINE std::optional<Dim> stated_size(const DeclaredDim& dim, SymbolTable& symbols) {
  if (dim.value) return *dim.value >= 0 ? std::optional<Dim>(*dim.value) : std::nullopt;
  if (dim.name.empty() || dim.name == "?") return std::nullopt;
  if (const Symbol* named = symbols.find(dim.name)) {
    return named->kind == SymbolKind::Input ? std::optional<Dim>(named->dim) : std::nullopt;
  }
  // Most labels are plain names, and are not worth an exception each.
  const bool is_number = dim.name.find_first_not_of("0123456789") == std::string::npos;
  if (!is_number && dim.name.find_first_of("+-*/%(") == std::string::npos) return std::nullopt;
  try {
    const Dim formula = parse_dim(symbols, dim.name);
    const bool is_placeholder = constant(formula) && constant(formula).value() < 0;
    return is_exact(formula) && !is_placeholder ? std::optional<Dim>(formula) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

DIMGUARD_INLINE bool is_no_name(std::string_view label) {
  if (label.find_first_not_of(" ?*._-") == std::string_view::npos) return true;
  if (label.starts_with('-')) return label.find_first_not_of("0123456789", 1) == std::string_view::npos;
  constexpr std::string_view words[] = {"none", "null", "nan", "n/a", "unk", "unknown", "undefined", "dynamic"};
  return std::ranges::any_of(words, [&](std::string_view word) {
    return std::ranges::equal(word, label, [](char lower, unsigned char c) { return lower == std::tolower(c); });
  });
}

DIMGUARD_INLINE bool is_generated_label(std::string_view label) {
  if (is_no_name(label)) return true;
  const std::string_view stem = label.substr(0, label.find_last_not_of("0123456789") + 1);
  if (stem.size() == label.size()) return false;
  return stem == "u" || stem == "s" || stem == "_d" || stem.ends_with("DynamicDimension.") ||
         stem.starts_with("unk_") || stem.ends_with("_dim_") || stem.ends_with("__d");
}

}  // namespace dimguard::detail
