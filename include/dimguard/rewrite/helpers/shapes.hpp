// For pass authors: questions about shapes.
#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::rewriting {

/// Whether the sizes are equal whenever `scope` runs.
DIMGUARD_INLINE bool same_size(const BasicRewriter& rw, Node scope, Dim a, Dim b);

/// Whether the shapes are equal whenever `scope` runs. Asks the prover only if no two numbers differ.
DIMGUARD_INLINE bool same_shape(const BasicRewriter& rw, Node scope, const Shape& a, const Shape& b);

/// Whether it has one element, at any rank.
DIMGUARD_INLINE bool is_single(Value value);

/// The axis counted from the front; nothing if `shape` has no such axis.
DIMGUARD_INLINE std::optional<std::size_t> axis_in(const Shape& shape, std::int64_t axis);

/// The size that `shape` offers for the axis that is `from_back` before the end, in a broadcast.
DIMGUARD_INLINE Dim size_from_back(const Shape& shape, std::size_t from_back);

}  // namespace dimguard::rewriting

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/rewrite/helpers/impl/shapes.ipp"
#endif
