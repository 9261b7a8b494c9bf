// Seeded numbers that are the same with every standard library.
#pragma once

#include <cstdint>

namespace dimguard::detail::checking {

/// A hash of two numbers in which every bit depends on every other (SplitMix64's finalizer).
inline std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
  std::uint64_t z = a * 0xD1B54A32D192ED03U + (b + 1) * 0x9E3779B97F4A7C15U;
  z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
  z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
  return z ^ (z >> 31U);
}

class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_(seed) {}

  std::uint64_t bits() { return mix(seed_, count_++); }
  /// From `low` to `high`, inclusive.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return high <= low ? low : low + static_cast<std::int64_t>(bits() % (static_cast<std::uint64_t>(high - low) + 1));
  }
  /// Bell-shaped, with mean 0 and variance 1: the sum of three uniform numbers.
  double bell() {
    constexpr std::uint64_t part = (1U << 21U) - 1;
    const std::uint64_t all = bits();
    return static_cast<double>((all & part) + ((all >> 21U) & part) + ((all >> 42U) & part)) * (2.0 / part) - 3;
  }

 private:
  std::uint64_t seed_;
  std::uint64_t count_ = 0;
};

}  // namespace dimguard::detail::checking
