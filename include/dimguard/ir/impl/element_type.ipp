#pragma once

#include <iterator>

#include "dimguard/ir/element_type.hpp"

namespace dimguard {
namespace detail {

struct ElementInfo {
  enum Family : std::uint8_t { Other, Signed, Unsigned, Floating, UnsignedFloating, Complex };
  std::string_view name;
  std::size_t bits;
  Family family;
};

/// By code.
inline constexpr ElementInfo element_infos[] = {
    {"undefined", 0, ElementInfo::Other},
    {"float", 32, ElementInfo::Floating},
    {"uint8", 8, ElementInfo::Unsigned},
    {"int8", 8, ElementInfo::Signed},
    {"uint16", 16, ElementInfo::Unsigned},
    {"int16", 16, ElementInfo::Signed},
    {"int32", 32, ElementInfo::Signed},
    {"int64", 64, ElementInfo::Signed},
    {"string", 0, ElementInfo::Other},
    {"bool", 8, ElementInfo::Other},
    {"float16", 16, ElementInfo::Floating},
    {"double", 64, ElementInfo::Floating},
    {"uint32", 32, ElementInfo::Unsigned},
    {"uint64", 64, ElementInfo::Unsigned},
    {"complex64", 64, ElementInfo::Complex},
    {"complex128", 128, ElementInfo::Complex},
    {"bfloat16", 16, ElementInfo::Floating},
    {"float8e4m3fn", 8, ElementInfo::Floating},
    {"float8e4m3fnuz", 8, ElementInfo::Floating},
    {"float8e5m2", 8, ElementInfo::Floating},
    {"float8e5m2fnuz", 8, ElementInfo::Floating},
    {"uint4", 4, ElementInfo::Unsigned},
    {"int4", 4, ElementInfo::Signed},
    {"float4e2m1", 4, ElementInfo::Floating},
    {"float8e8m0", 8, ElementInfo::UnsignedFloating},
    {"uint2", 2, ElementInfo::Unsigned},
    {"int2", 2, ElementInfo::Signed},
};

inline const ElementInfo& element_info(ElementType type) {
  const auto code = static_cast<std::size_t>(type);
  return element_infos[code < std::size(element_infos) ? code : 0];
}

DIMGUARD_INLINE ElementType find_element_type(std::string_view name) {
  for (const ElementInfo& info : element_infos) {
    if (info.name == name) return static_cast<ElementType>(&info - element_infos);
  }
  return ElementType::Undefined;
}

}  // namespace detail

DIMGUARD_INLINE std::string to_string(ElementType type) {
  if (static_cast<std::size_t>(type) >= std::size(detail::element_infos)) {
    return "type" + std::to_string(static_cast<std::int32_t>(type));
  }
  return std::string(detail::element_info(type).name);
}

DIMGUARD_INLINE std::size_t bit_width(ElementType type) { return detail::element_info(type).bits; }

DIMGUARD_INLINE bool is_floating(ElementType type) {
  const auto family = detail::element_info(type).family;
  return family == detail::ElementInfo::Floating || family == detail::ElementInfo::UnsignedFloating;
}

DIMGUARD_INLINE bool is_integer(ElementType type) {
  const auto family = detail::element_info(type).family;
  return family == detail::ElementInfo::Signed || family == detail::ElementInfo::Unsigned;
}

DIMGUARD_INLINE bool is_signed(ElementType type) {
  using Info = detail::ElementInfo;
  const auto family = detail::element_info(type).family;
  return family == Info::Signed || family == Info::Floating || family == Info::Complex;
}

}  // namespace dimguard
