#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "dimguard/ir/impl/number_format.hpp"

namespace dimguard::detail {
namespace numbers {

/// A float narrower than 32 bits. Patterns are without the sign.
struct SmallFloat {
  std::uint64_t sign;
  unsigned mantissa_bits;
  int bias;
  std::uint64_t largest;  ///< Patterns above it are NaN, but for the first if there is an infinity.
  std::uint64_t nan;      ///< If it is `sign`, it takes the place of -0.
  bool has_infinity;
};

inline SmallFloat small_float(ElementType type) {
  switch (type) {
    case ElementType::Float16:
      return {0x8000, 10, 15, 0x7BFF, 0x7E00, true};
    case ElementType::BFloat16:
      return {0x8000, 7, 127, 0x7F7F, 0x7FC0, true};
    case ElementType::Float8E4M3FN:
      return {0x80, 3, 7, 0x7E, 0x7F, false};
    case ElementType::Float8E4M3FNUZ:
      return {0x80, 3, 8, 0x7F, 0x80, false};
    case ElementType::Float8E5M2:
      return {0x80, 2, 15, 0x7B, 0x7E, true};
    case ElementType::Float8E5M2FNUZ:
      return {0x80, 2, 16, 0x7F, 0x80, false};
    default:
      return {0x8, 1, 1, 0x7, 0, false};
  }
}

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr std::uint64_t power_nan = 0xFF;
inline constexpr int power_bias = 127;

inline std::uint64_t low_bits(std::uint64_t bits, std::size_t width) {
  return width >= 64 ? bits : bits & ((std::uint64_t{1} << width) - 1);
}

inline double power_of_two(int exponent) {
  const int biased = exponent + 1023;
  return std::bit_cast<double>(static_cast<std::uint64_t>(biased) << 52U);
}

/// The floor of the binary logarithm of a normal magnitude.
inline int exponent_of(double magnitude) {
  return static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> 52U) - 1023;
}

inline double decode_small(const SmallFloat& format, std::uint64_t bits) {
  if (format.nan == format.sign && bits == format.nan) return not_a_number;
  const std::uint64_t pattern = bits & (format.sign - 1);
  double magnitude = not_a_number;
  if (pattern <= format.largest) {
    const std::uint64_t exponent = std::max<std::uint64_t>(pattern >> format.mantissa_bits, 1);
    const std::uint64_t steps = pattern - ((exponent - 1) << format.mantissa_bits);
    magnitude = static_cast<double>(steps) *
                power_of_two(static_cast<int>(exponent) - format.bias - static_cast<int>(format.mantissa_bits));
  } else if (format.has_infinity && pattern == format.largest + 1) {
    magnitude = std::numeric_limits<double>::infinity();
  }
  return (bits & format.sign) != 0 ? -magnitude : magnitude;
}

inline std::uint64_t encode_small(const SmallFloat& format, double number, bool saturate) {
  const std::uint64_t sign = std::signbit(number) ? format.sign : 0;
  // Float4E2M1 has no NaN. ONNX's reference gives the zero of the other sign.
  if (std::isnan(number)) return format.nan == 0 ? sign ^ format.sign : sign | format.nan;
  const double magnitude = std::min(std::fabs(number), 0x1p200);
  const int exponent = std::max(exponent_of(magnitude), 1 - format.bias);
  // Patterns count the representable magnitudes in order, so a rounding that carries moves on to the next exponent.
  const double steps = std::nearbyint(magnitude * power_of_two(static_cast<int>(format.mantissa_bits) - exponent));
  const int binades = exponent + format.bias - 1;
  const std::uint64_t pattern =
      (static_cast<std::uint64_t>(binades) << format.mantissa_bits) + static_cast<std::uint64_t>(steps);
  if (pattern == 0 && format.nan == format.sign) return 0;
  if (pattern <= format.largest) return sign | pattern;
  if (saturate) return sign | format.largest;
  return sign | (format.has_infinity ? format.largest + 1 : format.nan);
}

/// Float8E8M0 has no sign, and ONNX leaves negative numbers open. As in its reference, the magnitude counts.
inline std::uint64_t encode_power(double number, Narrowing narrowing) {
  if (std::isnan(number)) return power_nan;
  const double magnitude = std::fabs(number);
  if (magnitude < power_of_two(-power_bias)) return narrowing.saturate ? 0 : power_nan;
  if (magnitude > power_of_two(power_bias)) return narrowing.saturate ? power_nan - 1 : power_nan;
  const int exponent = exponent_of(magnitude);
  const double fraction = magnitude * power_of_two(-exponent);
  const bool up = narrowing.rounding == PowerRounding::Up
                      ? fraction > 1
                      : narrowing.rounding == PowerRounding::Nearest && fraction >= 1.5;
  const int biased = exponent + power_bias + (up ? 1 : 0);
  return static_cast<std::uint64_t>(biased);
}

inline std::int64_t truncate(double number) {
  if (std::isnan(number)) return 0;
  if (number >= 0x1p63) return std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(std::max(number, -0x1p63));
}

template <class Word>
std::uint64_t load_word(const std::byte* array, std::size_t index) {
  Word word = 0;
  std::memcpy(&word, array + index * sizeof(Word), sizeof(Word));
  return word;
}

template <class Word>
void store_word(std::byte* array, std::size_t index, std::uint64_t bits) {
  const auto word = static_cast<Word>(bits);
  std::memcpy(array + index * sizeof(Word), &word, sizeof(Word));
}

}  // namespace numbers

DIMGUARD_INLINE bool is_real(ElementType type) {
  return is_floating(type) || is_integer(type) || type == ElementType::Bool;
}

DIMGUARD_INLINE std::uint64_t load_bits(const std::byte* array, std::size_t width, std::size_t index) {
  if (width == 64) return numbers::load_word<std::uint64_t>(array, index);
  if (width == 32) return numbers::load_word<std::uint32_t>(array, index);
  if (width == 16) return numbers::load_word<std::uint16_t>(array, index);
  return numbers::low_bits(std::to_integer<std::uint64_t>(array[index * width / 8]) >> (index * width % 8), width);
}

DIMGUARD_INLINE void store_bits(std::byte* array, std::size_t width, std::size_t index, std::uint64_t bits) {
  if (width == 64) return numbers::store_word<std::uint64_t>(array, index, bits);
  if (width == 32) return numbers::store_word<std::uint32_t>(array, index, bits);
  if (width == 16) return numbers::store_word<std::uint16_t>(array, index, bits);
  const std::size_t shift = index * width % 8;
  const auto mask = static_cast<std::byte>(numbers::low_bits(0xFF, width) << shift);
  std::byte& byte = array[index * width / 8];
  byte = (byte & ~mask) | (static_cast<std::byte>(bits << shift & 0xFFU) & mask);
}

DIMGUARD_INLINE double decode_double(ElementType type, std::uint64_t bits) {
  switch (type) {
    case ElementType::Float:
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case ElementType::Double:
      return std::bit_cast<double>(bits);
    case ElementType::UInt64:
      return static_cast<double>(bits);
    case ElementType::Float8E8M0:
      if (bits == numbers::power_nan) return numbers::not_a_number;
      return numbers::power_of_two(static_cast<int>(bits) - numbers::power_bias);
    default:
      if (is_floating(type)) return numbers::decode_small(numbers::small_float(type), bits);
      return static_cast<double>(decode_integer(type, bits));
  }
}

DIMGUARD_INLINE std::int64_t decode_integer(ElementType type, std::uint64_t bits) {
  if (type == ElementType::Int64) return static_cast<std::int64_t>(bits);
  if (type == ElementType::Bool) return bits != 0 ? 1 : 0;
  if (is_floating(type)) return numbers::truncate(decode_double(type, bits));
  const std::size_t unused = is_integer(type) && is_signed(type) ? 64 - bit_width(type) : 0;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

DIMGUARD_INLINE std::uint64_t encode_double(ElementType type, double number, Narrowing narrowing) {
  if (type == ElementType::Float) return std::bit_cast<std::uint32_t>(static_cast<float>(number));
  if (type == ElementType::Double) return std::bit_cast<std::uint64_t>(number);
  if (type == ElementType::Bool) return number != 0 ? 1 : 0;
  if (type == ElementType::Float8E8M0) return numbers::encode_power(number, narrowing);
  if (type == ElementType::UInt64 && number >= 0x1p63) {
    return number < 0x1p64 ? static_cast<std::uint64_t>(number) : std::numeric_limits<std::uint64_t>::max();
  }
  if (!is_floating(type)) return encode_integer(type, numbers::truncate(number));
  const std::size_t width = bit_width(type);
  return numbers::encode_small(numbers::small_float(type), number, width < 8 || (width == 8 && narrowing.saturate));
}

DIMGUARD_INLINE std::uint64_t encode_integer(ElementType type, std::int64_t number, Narrowing narrowing) {
  if (type == ElementType::Bool) return number != 0 ? 1 : 0;
  // By way of a double, a large integer would be rounded twice.
  if (type == ElementType::Float) return std::bit_cast<std::uint32_t>(static_cast<float>(number));
  if (is_floating(type)) return encode_double(type, static_cast<double>(number), narrowing);
  return numbers::low_bits(static_cast<std::uint64_t>(number), bit_width(type));
}

}  // namespace dimguard::detail
