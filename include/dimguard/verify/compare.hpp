// Compares nested results: lists of tensors and of sequences of tensors.
#pragma once

#include <optional>

#include "dimguard/eval/datum.hpp"

namespace dimguard {

/// Two floating-point numbers agree if they are within `absolute + relative * max(|expected|, typical)`, where
/// `typical` is the mean magnitude in the expected tensor: the rounding error of a sum follows its terms, however small
/// the sum is. All other elements must be equal.
struct Tolerance {
  /// If absent, by type: 1e-4 for float, 1e-7 for double, 1e-2 for float16, 5e-2 for bfloat16, 0 for narrower types.
  std::optional<double> relative{};
  /// If absent, a hundredth of the type's default relative tolerance.
  std::optional<double> absolute{};
};

/// A place in a list of results.
struct ResultPlace {
  std::size_t result = 0;             ///< The result's place in the list.
  std::optional<std::size_t> item{};  ///< In a sequence.
  Ints index{};                       ///< In the tensor; empty if whole results are meant.
};

/// How far two lists of results are apart.
struct Comparison {
  /// The first disagreement in length, kind, type or sizes, as in "float[2, 3] instead of float[3, 2]"; else empty.
  std::string mismatch{};
  std::size_t elements = 0;           ///< How many were compared.
  std::size_t differing = 0;          ///< How many are outside the tolerance, NaN disagreements included.
  std::size_t nan_disagreements = 0;  ///< Where only one side is NaN. Two NaNs agree.
  double max_absolute = 0;            ///< Over all elements that are no NaN, within the tolerance or not.
  double max_relative = 0;            ///< Likewise, where the expected number is not 0.
  /// Of the mismatch; else of the largest error outside the tolerance; else of the largest error.
  ResultPlace where{};
  std::string expected{};  ///< The element at `where`, as text.
  std::string actual{};    ///< What was found there instead.

  /// Whether all results match within the tolerance.
  bool agrees() const { return mismatch.empty() && differing == 0; }
};

/// Compares result by result. Those that mismatch are left out of the counts.
DIMGUARD_INLINE Comparison compare(const Data& expected, const Data& actual, const Tolerance& tolerance = {});
/// One line, as in `2 of 6 elements differ; at [0, 1], 3 instead of 2.5; largest error 0.5 (relative 0.2)`. It does
/// not say which result is meant.
DIMGUARD_INLINE std::string to_string(const Comparison& comparison);

namespace detail {

/// As `compare`, where each of `variants` is what `expected` became under other rounding errors. An element may be
/// off by a few times as much as it moved in any of them. If it `scales`, the default absolute tolerance shrinks with
/// a tensor whose elements are all tiny.
DIMGUARD_INLINE Comparison compare_allowing(const Data& expected, const Data& actual, const Tolerance& tolerance,
                                            std::span<const Data> variants, bool scales = false);

}  // namespace detail
}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/verify/impl/compare.ipp"
#endif
