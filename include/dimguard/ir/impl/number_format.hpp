// Between numbers and the bit patterns of every real element type, with the rounding of ONNX's Cast.
#pragma once

#include <cstddef>
#include <cstdint>

#include "dimguard/ir/element_type.hpp"

namespace dimguard::detail {

/// Cast's `round_mode`, which only Float8E8M0 heeds. Every other floating type rounds to nearest, ties to even.
enum class PowerRounding : std::uint8_t { Up, Down, Nearest };

struct Narrowing {
  /// For the 8-bit floats: what is too large becomes the largest number, not infinity or NaN. Float4E2M1 has neither,
  /// and always saturates; wider floats never do.
  bool saturate = true;
  PowerRounding rounding = PowerRounding::Up;
};

/// Whether the functions below take this type: any floating or integer type, and Bool.
DIMGUARD_INLINE bool is_real(ElementType type);

/// The pattern of element `index` in a packed array of elements of `width` bits, at any alignment.
DIMGUARD_INLINE std::uint64_t load_bits(const std::byte* array, std::size_t width, std::size_t index);
/// Stores the low `width` bits, and leaves the neighbouring elements as they are.
DIMGUARD_INLINE void store_bits(std::byte* array, std::size_t width, std::size_t index, std::uint64_t bits);

DIMGUARD_INLINE double decode_double(ElementType type, std::uint64_t bits);
/// Floats are truncated, and clamped to 64 bits, with NaN as 0. UInt64 wraps.
DIMGUARD_INLINE std::int64_t decode_integer(ElementType type, std::uint64_t bits);
/// For an integer type, the number is truncated as in `decode_integer`, then wrapped. To saturate, clamp it first.
DIMGUARD_INLINE std::uint64_t encode_double(ElementType type, double number, Narrowing narrowing = {});
/// For a narrower integer type, the number wraps.
DIMGUARD_INLINE std::uint64_t encode_integer(ElementType type, std::int64_t number, Narrowing narrowing = {});

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/ir/impl/number_format.ipp"
#endif
