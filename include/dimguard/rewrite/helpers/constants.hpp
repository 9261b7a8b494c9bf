// For pass authors: element types, constants, and fills, which hold one element again and again.
#pragma once

#include "dimguard/ir/graph.hpp"

namespace dimguard::rewriting {

/// Bool, or a number of 8 bits or more that runtimes compute with.
DIMGUARD_INLINE bool is_ordinary(ElementType type);

/// The floats of 8 bits and all narrower types. Runtimes have few of the kernels that ONNX allows for them.
DIMGUARD_INLINE bool is_exotic(ElementType type);

/// The floating-point types for which every runtime has Gemm and Conv.
DIMGUARD_INLINE bool is_common_float(ElementType type);

/// The largest finite number of float16, bfloat16, float or double.
DIMGUARD_INLINE double largest_number(ElementType type);

/// The largest constant term that a rule may move within a sum. A larger one absorbs the digits of what it is added to,
/// so that the order shows: `(x + 1e9) - 1e9` is 0, and `(x + 12582912) - 12582912` is a way to round.
DIMGUARD_INLINE double largest_movable_term(ElementType type);

/// Whether a pass may read a weight and hold a changed copy. The large ones of an external file are left there, so
/// that a model need not fit in memory.
DIMGUARD_INLINE bool may_copy(const Tensor& tensor);

/// Whether it is a constant all of whose elements equal `number`.
DIMGUARD_INLINE bool is_filled_with(Value value, double number);

/// The one element that fills a value, if it is a selection from a constant that has no other.
DIMGUARD_INLINE std::optional<Tensor> fill_of(Value value);

/// A hash that is equal for identical tensors. It reads only a bounded sample of the elements.
DIMGUARD_INLINE std::size_t hash_of(const Tensor& tensor);

}  // namespace dimguard::rewriting

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/rewrite/helpers/impl/constants.ipp"
#endif
