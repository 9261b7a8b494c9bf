// For pass authors: views, which give the same elements, in the same order, under another shape.
#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::rewriting {

/// A Transpose's permutation; empty if the rank is unknown.
DIMGUARD_INLINE Ints order_of(Node transpose);

/// Whether it gives the same elements, in the same order, under another shape. Beside the operators that have
/// `Trait::View`, that is a Transpose that moves only axes of size 1.
DIMGUARD_INLINE bool is_view(Node node);

/// `source` under the shape `target`, by at most one node that reads only constants; no value if none is right at
/// every size.
DIMGUARD_INLINE Value view_as(BasicRewriter& rw, Node scope, Value source, const Shape& target);

}  // namespace dimguard::rewriting

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/rewrite/helpers/impl/views.ipp"
#endif
