// The ends of the range of the floating-point types that arithmetic takes.
#pragma once

#include <limits>

#include "dimguard/ir/element_type.hpp"

namespace dimguard::detail {

/// For float16, bfloat16, float and double.
constexpr double largest_finite(ElementType type) {
  if (type == ElementType::Float16) return 65504;
  if (type == ElementType::BFloat16) return 0x1.FEp127;
  return type == ElementType::Float ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

}  // namespace dimguard::detail
