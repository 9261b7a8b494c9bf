// The shape rules that dimguard comes with.
#pragma once

#include "dimguard/infer/shape_rule.hpp"

namespace dimguard::detail {

/// Built on first use, and immutable.
DIMGUARD_INLINE const ShapeRules& builtin_rules();

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/builtin_rules.ipp"
#endif
