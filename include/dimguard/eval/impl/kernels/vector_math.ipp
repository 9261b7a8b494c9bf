#pragma once

// GCC 12 takes the undefined halves in its own AVX-512 headers for uninitialized variables.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/kernels/vector_math.hpp"

namespace dimguard::detail::kernels {

/// For integers, and for a single row, where packing `b` would cost more than the product.
template <class T>
void multiply_add_by_rows(const Product& shape, const T* a, const T* b, T* out) {
  const std::int64_t columns = shape.columns;
  for (std::int64_t i = 0; i < shape.rows; ++i) {
    T* sums = out + i * shape.out_stride;
    for (std::int64_t k = 0; k < shape.depth; ++k) {
      const T factor = a[i * shape.a_stride + k];
      const T* row = b + k * shape.b_stride;
      for (std::int64_t j = 0; j < columns; ++j) sums[j] += factor * row[j];
    }
  }
}

/// Eigen's blocked product, called directly: its expressions would add the compile time of several other products,
/// whose rounding depends on the operands' alignment.
template <int OrderOfB, class T>
void multiply_add_blocked(const Product& shape, const T* a, const T* b, T* out) {
  using Eigen::Dynamic;
  using Eigen::RowMajor;
  if (shape.rows == 0 || shape.columns == 0 || shape.depth == 0) return;
  Eigen::internal::gemm_blocking_space<RowMajor, T, T, Dynamic, Dynamic, Dynamic> blocking(shape.rows, shape.columns,
                                                                                           shape.depth, 1, true);
  Eigen::internal::general_matrix_matrix_product<Eigen::Index, T, RowMajor, false, T, OrderOfB, false, RowMajor,
                                                 1>::run(shape.rows, shape.columns, shape.depth, a, shape.a_stride, b,
                                                         shape.b_stride, out, 1, shape.out_stride, T{1}, blocking);
}

DIMGUARD_INLINE void multiply_add(const Product& shape, const float* a, const float* b, float* out) {
  if (shape.rows == 1) return multiply_add_by_rows(shape, a, b, out);
  multiply_add_blocked<Eigen::RowMajor>(shape, a, b, out);
}

DIMGUARD_INLINE void multiply_add(const Product& shape, const double* a, const double* b, double* out) {
  if (shape.rows == 1) return multiply_add_by_rows(shape, a, b, out);
  multiply_add_blocked<Eigen::RowMajor>(shape, a, b, out);
}

DIMGUARD_INLINE void multiply_add(const Product& shape, const std::int64_t* a, const std::int64_t* b,
                                  std::int64_t* out) {
  multiply_add_by_rows(shape, reinterpret_cast<const std::uint64_t*>(a), reinterpret_cast<const std::uint64_t*>(b),
                       reinterpret_cast<std::uint64_t*>(out));
}

DIMGUARD_INLINE void multiply_add_transposed(const Product& shape, const float* a, const float* b, float* out) {
  multiply_add_blocked<Eigen::ColMajor>(shape, a, b, out);
}

using Packet = Eigen::internal::packet_traits<float>::type;

/// The last elements go through a padded packet too, so equal inputs give equal results wherever they stand.
template <class Function>
void map_packets(const float* x, float* y, std::int64_t count, const Function& function) {
  constexpr std::int64_t width = Eigen::internal::packet_traits<float>::size;
  float padded[width] = {};
  for (std::int64_t i = 0; i < count; i += width) {
    const bool whole = i + width <= count;
    if (!whole) std::copy(x + i, x + count, padded);
    Eigen::internal::pstoreu(whole ? y + i : padded, function(Eigen::internal::ploadu<Packet>(whole ? x + i : padded)));
    if (!whole) std::copy_n(padded, count - i, y + i);
  }
}

/// `otherwise`, but exactly -1 or 1 past `limit`, where a rational approximation may be an ulp off; and NaN for NaN.
inline Packet saturated(const Packet& x, float limit, const Packet& otherwise) {
  using namespace Eigen::internal;
  Packet y = pselect(pcmp_lt(pset1<Packet>(limit), x), pset1<Packet>(1), otherwise);
  y = pselect(pcmp_lt(x, pset1<Packet>(-limit)), pset1<Packet>(-1), y);
  return pselect(pcmp_eq(x, x), y, x);
}

DIMGUARD_INLINE void exp_of(const float* x, float* y, std::int64_t count) {
  using namespace Eigen::internal;
  map_packets(x, y, count, [](const Packet& p) {
    // Eigen clamps the argument, which would leave a masked logit a tiny weight, and a large one finite.
    const Packet vanishes = pcmp_lt(p, pset1<Packet>(-103.9F));
    const Packet power = pselect(vanishes, pzero(p), pexp(pselect(vanishes, pzero(p), p)));
    return pselect(pcmp_le(p, pset1<Packet>(88.72283F)), power, padd(p, pset1<Packet>(INFINITY)));
  });
}

DIMGUARD_INLINE void exp_of(const double* x, double* y, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) y[i] = std::exp(x[i]);
}

DIMGUARD_INLINE void erf_of(const float* x, float* y, std::int64_t count) {
  map_packets(x, y, count, [](const Packet& p) { return saturated(p, 3.85F, Eigen::internal::perf(p)); });
}

DIMGUARD_INLINE void tanh_of(const float* x, float* y, std::int64_t count) {
  map_packets(x, y, count, [](const Packet& p) { return saturated(p, 9, Eigen::internal::ptanh(p)); });
}

}  // namespace dimguard::detail::kernels
