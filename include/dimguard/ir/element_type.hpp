// The types of a tensor's elements.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "dimguard/support/config.hpp"
#include "dimguard/support/impl/printable.hpp"

namespace dimguard {

// clang-format off
/// The values are ONNX's. A file may hold a later one, which is kept.
enum class ElementType : std::int32_t {
  Undefined, Float, UInt8, Int8, UInt16, Int16, Int32, Int64, String, Bool, Float16, Double, UInt32, UInt64,
  Complex64, Complex128, BFloat16, Float8E4M3FN, Float8E4M3FNUZ, Float8E5M2, Float8E5M2FNUZ, UInt4, Int4,
  Float4E2M1, Float8E8M0, UInt2, Int2,
};
// clang-format on

/// The name in ONNX's text syntax, such as "float16".
DIMGUARD_INLINE std::string to_string(ElementType type);
template <>
inline constexpr bool detail::is_printable<ElementType> = true;
/// Bits per stored element: 8 for Bool, 4 for Int4; 0 for String and for types that we don't know.
DIMGUARD_INLINE std::size_t bit_width(ElementType type);
/// Whether it is a real floating-point type of any width.
DIMGUARD_INLINE bool is_floating(ElementType type);
/// Whether it is an integer type of any width. Bool is none.
DIMGUARD_INLINE bool is_integer(ElementType type);
/// Whether it has negative values.
DIMGUARD_INLINE bool is_signed(ElementType type);

/// The element type of a C++ type; `Undefined` if it has none.
template <class T>
inline constexpr ElementType element_type_of = [] {
  if constexpr (std::is_same_v<T, bool>) return ElementType::Bool;
  if constexpr (std::is_same_v<T, float>) return ElementType::Float;
  if constexpr (std::is_same_v<T, double>) return ElementType::Double;
  if constexpr (std::is_same_v<T, std::string>) return ElementType::String;
  if constexpr (std::is_integral_v<T>) {
    constexpr bool sign = std::is_signed_v<T>;
    if constexpr (sizeof(T) == 1) return sign ? ElementType::Int8 : ElementType::UInt8;
    if constexpr (sizeof(T) == 2) return sign ? ElementType::Int16 : ElementType::UInt16;
    if constexpr (sizeof(T) == 4) return sign ? ElementType::Int32 : ElementType::UInt32;
    if constexpr (sizeof(T) == 8) return sign ? ElementType::Int64 : ElementType::UInt64;
  }
  return ElementType::Undefined;
}();

namespace detail {

/// The inverse of `to_string`; `Undefined` for any other name.
DIMGUARD_INLINE ElementType find_element_type(std::string_view name);

}  // namespace detail
}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/ir/impl/element_type.ipp"
#endif
