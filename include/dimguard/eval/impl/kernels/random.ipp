#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "dimguard/eval/impl/kernel_frame.hpp"
#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

/// SplitMix64. Unlike the standard distributions, it gives the same numbers with every library.
class RandomSource {
 public:
  explicit RandomSource(Context& c) {
    const Attribute* seed = c.node().attribute("seed");
    state_ = seed == nullptr ? frame_of(c).draw_seed()
                             : static_cast<std::uint64_t>(seed->integer) ^ std::bit_cast<std::uint32_t>(seed->real);
  }

  /// From 0 up to 1, in steps of `2^-bits`.
  double uniform(unsigned bits = 53) {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EBU;
    return static_cast<double>((mixed ^ (mixed >> 31U)) >> (64 - bits)) / static_cast<double>(std::uint64_t{1} << bits);
  }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::uint64_t state_;
};

inline void run_random(Context& c) {
  const Op op = c.node().op();
  const bool like = op == op::RandomNormalLike || op == op::RandomUniformLike;
  const bool normal = op == op::RandomNormal || op == op::RandomNormalLike;
  const ElementType type = type_of(c, "dtype", like ? c.input(0).type() : ElementType::Float);
  // No more bits than the type keeps, or rounding would reach the upper end.
  const unsigned bits = working_type(type) == ElementType::Double ? 53 : type == ElementType::Float ? 24 : 8;
  const Reals y = Reals::zeros(c, like ? c.input(0).sizes() : ints_of(c, "shape"));
  const double offset = real_of(c, normal ? "mean" : "low", 0);
  const double scale = normal ? real_of(c, "scale", 1) : real_of(c, "high", 1) - offset;
  RandomSource source(c);
  for (Index i = 0; i < y.count(); ++i) y[i] = offset + scale * (normal ? source.normal() : source.uniform(bits));
  c.set_output(0, convert(c, y.tensor, type));
}

inline void run_bernoulli(Context& c) {
  const Reals chance(c, working_input(c, 0));
  const auto y = Array<bool>::zeros(c, chance.tensor.sizes());
  RandomSource source(c);
  for (Index i = 0; i < y.count(); ++i) y[i] = source.uniform() < chance[i];
  c.set_output(0, convert(c, y.tensor, type_of(c, "dtype", c.input(0).type())));
}

inline void run_multinomial(Context& c) {
  require_rank(c.input(0), 2, "the input");
  const Index classes = size_of(c.input(0), 1);
  const Index samples = int_of(c, "sample_size", 1);
  require(classes > 0, "there are no classes to draw from");
  const Reals chance(c, softmax(c, working_input(c, 0), 1));
  const Indices y = Indices::zeros(c, {size_of(c.input(0), 0), samples});
  RandomSource source(c);
  for (Index i = 0; i < y.count(); ++i) {
    const double* row = chance.data + i / samples * classes;
    double rest = source.uniform();
    for (Index k = 0; k < classes && rest >= 0; rest -= row[k++]) {
      if (row[k] > 0) y[i] = k;
    }
  }
  c.set_output(0, convert(c, y.tensor, type_of(c, "dtype", ElementType::Int32)));
}

inline void run_dropout(Context& c) {
  const Tensor& x = c.input(0);
  const double ratio = scalar_real(c, 2, 0) != 0 ? scalar_real(c, 1, 0.5) : 0;
  require(ratio >= 0 && ratio < 1, "the ratio must be at least 0, and below 1");
  c.set_output(0, x);
  if (ratio == 0 && !wants(c, 1)) return;
  const auto keeps = Array<bool>::zeros(c, x.sizes());
  std::fill_n(keeps.data, keeps.count(), true);
  if (ratio > 0) {
    RandomSource source(c);
    for (Index i = 0; i < keeps.count(); ++i) keeps[i] = source.uniform() >= ratio;
    const Tensor scaled = combine(c, op::Div, working_input(c, 0), 1 - ratio);
    finish(c, 0, combine(c, op::Mul, scaled, convert(c, keeps.tensor, scaled.type())));
  }
  c.set_output(1, c.node().opset() < 10 ? convert(c, keeps.tensor, x.type()) : keeps.tensor);
}

DIMGUARD_INLINE void add_random_kernels(Kernels& table) {
  add_all(table, {{op::Bernoulli, run_bernoulli},
                  {op::Dropout, run_dropout},
                  {op::Multinomial, run_multinomial},
                  {op::RandomNormal, run_random},
                  {op::RandomNormalLike, run_random},
                  {op::RandomUniform, run_random},
                  {op::RandomUniformLike, run_random}});
}

}  // namespace dimguard::detail::kernels
