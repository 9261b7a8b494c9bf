// The rules of sequences and optionals, and what control flow needs to know about them.
#pragma once

#include "dimguard/infer/shape_rule.hpp"

namespace dimguard::detail {

/// Per axis, the size that all items of a sequence have, if they do.
using CommonSizes = std::vector<std::optional<Dim>>;

/// What is known about the items of a value, which need not be known to be a sequence.
DIMGUARD_INLINE const SequenceItems& items_of(const Type& type);
/// The shape of an arbitrary item, with a new symbol for each size in which the items may differ.
DIMGUARD_INLINE Shape any_item(ShapeContext& context, const SequenceItems& items);
/// Nothing for an unknown rank.
DIMGUARD_INLINE std::optional<CommonSizes> sizes_of_item(const Shape& shape);

DIMGUARD_INLINE void add_sequence_rules(ShapeRules& rules);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/rules/sequence.ipp"
#endif
