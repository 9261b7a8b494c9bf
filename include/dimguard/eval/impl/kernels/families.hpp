// The kernels that dimguard comes with, a file per operator family.
#pragma once

#include "dimguard/eval/kernel.hpp"

namespace dimguard::detail::kernels {

/// Built on first use, and immutable.
DIMGUARD_INLINE const Kernels& builtin_kernels();

}  // namespace dimguard::detail::kernels

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/eval/impl/kernels/families.ipp"
#endif
