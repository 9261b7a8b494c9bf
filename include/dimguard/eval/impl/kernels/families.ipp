#pragma once

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

DIMGUARD_INLINE const Kernels& builtin_kernels() {
  static const Kernels all;
  return all;
}

}  // namespace dimguard::detail::kernels
