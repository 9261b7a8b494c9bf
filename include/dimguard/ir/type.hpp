// What is known about a value's type.
#pragma once

#include <memory>
#include <optional>

#include "dimguard/ir/impl/declared_type.hpp"
#include "dimguard/symbolic/shape.hpp"

namespace dimguard {

/// What is known about the tensors of a sequence.
struct SequenceItems {
  std::optional<Dim> length{};  ///< The number of items, if it is known.
  /// Each item's shape, if the length is a small number.
  std::optional<std::vector<Shape>> each{};
  /// If all items have one rank: per axis, the size that all of them have, if they do.
  std::optional<std::vector<std::optional<Dim>>> common{};
};

/// A value's type. Every part may be unknown.
struct Type {
  /// Maps and optionals are `Other`.
  enum class Kind : std::uint8_t { Unknown, Tensor, Sequence, Other };

  Kind kind = Kind::Unknown;                            ///< What sort of value it is.
  bool optional = false;                                ///< The tensor or sequence is wrapped in ONNX's `optional`.
  ElementType element = ElementType::Undefined;         ///< Of the tensor, or of the sequence's tensors.
  Shape shape{};                                        ///< Of a tensor. Unranked for all other kinds.
  std::shared_ptr<const SequenceItems> items{};         ///< Set for a sequence.
  std::shared_ptr<const detail::DeclaredType> other{};  ///< Set for maps, sparse tensors and deeper nestings.

  /// A tensor's type.
  static Type tensor(ElementType element, Shape shape = {}) {
    return {.kind = Kind::Tensor, .element = element, .shape = std::move(shape)};
  }
  /// The type of a sequence of tensors.
  static DIMGUARD_INLINE Type sequence(ElementType element, SequenceItems items = {});

  /// Whether it is known to be a plain tensor.
  bool is_tensor() const { return kind == Kind::Tensor && !optional; }
};

/// As in `float[batch, 64]` or `seq(int64[?, 4])`; `?` if nothing is known.
DIMGUARD_INLINE std::string to_string(const Type& type);
template <>
inline constexpr bool detail::is_printable<Type> = true;

namespace detail {

/// The contents of a small tensor of static shape, as formulas, in row-major order. Booleans are 0 and 1.
struct Elements {
  Dims values;
  /// 1, except in a floating-point tensor, whose elements are exactly `values[i] / denominator`.
  std::int64_t denominator = 1;
};

}  // namespace detail
}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/ir/impl/type.ipp"
#endif
