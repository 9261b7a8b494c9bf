// Moving elements of any type, strings and packed ones included, by their width alone.
#pragma once

#include "dimguard/eval/impl/kernels/common.hpp"

namespace dimguard::detail::kernels {

/// Copies runs of elements into a tensor that the kernel has allocated. The caller keeps them in range.
class Mover {
 public:
  /// Fails unless the types agree.
  DIMGUARD_INLINE Mover(const Tensor& to, const Tensor& from);
  DIMGUARD_INLINE void copy(Index to, Index from, Index count = 1, Index from_step = 1, Index to_step = 1) const;

 private:
  std::byte* to_;
  const std::byte* from_;
  std::size_t width_;  // 0 for strings
};

/// A copy that may be written.
DIMGUARD_INLINE Tensor duplicate(Context& c, const Tensor& x);
/// The elements of `x` at `offset` and the given strides, all of which must be in range.
DIMGUARD_INLINE Tensor read_strided(Context& c, const Tensor& x, const Ints& sizes, const Ints& strides,
                                    Index offset = 0);
DIMGUARD_INLINE Tensor expand(Context& c, const Tensor& x, const Ints& sizes);
DIMGUARD_INLINE Tensor transpose(Context& c, const Tensor& x, const Ints& permutation);
/// Swaps the last two axes.
DIMGUARD_INLINE Tensor transpose_matrices(Context& c, const Tensor& x);
DIMGUARD_INLINE Tensor move_axis(Context& c, const Tensor& x, std::size_t from, std::size_t to);
DIMGUARD_INLINE Tensor slice_axis(Context& c, const Tensor& x, std::size_t axis, Index first, Index length);
/// Picks along an axis, as Gather does.
DIMGUARD_INLINE Tensor gather(Context& c, const Tensor& x, std::size_t axis, const Indices& indices);
DIMGUARD_INLINE Tensor concatenate(Context& c, std::span<const Tensor> parts, Index axis);
DIMGUARD_INLINE Tensor concatenate(Context& c, const Tensor& front, const Tensor& back, Index axis);
/// Joins along a new axis.
DIMGUARD_INLINE Tensor stack(Context& c, std::span<const Tensor> parts, Index axis);
DIMGUARD_INLINE Tensor with_axis(const Tensor& x, std::size_t axis);
/// The axis must have size 1.
DIMGUARD_INLINE Tensor without_axis(const Tensor& x, std::size_t axis);

}  // namespace dimguard::detail::kernels

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/eval/impl/kernels/movement.ipp"
#endif
