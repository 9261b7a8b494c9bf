// The inner loops that go through Eigen, which only their bodies include. No result depends on an address.
#pragma once

#include <cstdint>

#include "dimguard/support/config.hpp"

namespace dimguard::detail::kernels {

/// The sizes of a product of row-major matrices, and the distances between the stored rows of each.
struct Product {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  std::int64_t a_stride = depth;
  std::int64_t b_stride = columns;
  std::int64_t out_stride = columns;
};

/// `out += a * b`. Integers wrap.
DIMGUARD_INLINE void multiply_add(const Product& shape, const float* a, const float* b, float* out);
DIMGUARD_INLINE void multiply_add(const Product& shape, const double* a, const double* b, double* out);
DIMGUARD_INLINE void multiply_add(const Product& shape, const std::int64_t* a, const std::int64_t* b,
                                  std::int64_t* out);
/// Likewise, where `b` is stored transposed.
DIMGUARD_INLINE void multiply_add_transposed(const Product& shape, const float* a, const float* b, float* out);

/// `y` may be `x`.
DIMGUARD_INLINE void exp_of(const float* x, float* y, std::int64_t count);
DIMGUARD_INLINE void exp_of(const double* x, double* y, std::int64_t count);
DIMGUARD_INLINE void erf_of(const float* x, float* y, std::int64_t count);
DIMGUARD_INLINE void tanh_of(const float* x, float* y, std::int64_t count);

/// Adds in halves, so the rounding error grows only with the logarithm of the count.
template <class T>
T sum_of(const T* x, std::int64_t count) {
  constexpr std::int64_t width = 16;
  if (count > 64 * width) return sum_of(x, count / 2) + sum_of(x + count / 2, count - count / 2);
  T partial[width] = {};
  std::int64_t i = 0;
  for (; i + width <= count; i += width) {
    for (std::int64_t k = 0; k < width; ++k) partial[k] += x[i + k];
  }
  T sum = 0;
  for (; i < count; ++i) sum += x[i];
  for (const T part : partial) sum += part;
  return sum;
}

}  // namespace dimguard::detail::kernels

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/eval/impl/kernels/vector_math.ipp"
#endif
