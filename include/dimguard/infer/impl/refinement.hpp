// Inferring nodes a second time, without losing what the first time found.
#pragma once

#include "dimguard/infer/impl/engine.hpp"

namespace dimguard::detail {

/// See `Inference::refine`.
DIMGUARD_INLINE void refine_nodes(Engine& engine, std::span<NodeData* const> nodes);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/refinement.ipp"
#endif
