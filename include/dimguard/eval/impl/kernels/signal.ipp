#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

/// Transforms `n` complex numbers, each two doubles, that lie `step` apart. `roots` has the `n * step` roots of unity.
/// It halves the length while that is even, so a power of two takes `n log n`.
inline void fourier(const double* x, double* y, Index n, Index step, const double* roots) {
  if (n % 2 != 0) {
    for (Index k = 0; k < n; ++k) {
      y[2 * k] = y[2 * k + 1] = 0;
      for (Index j = 0, turn = 0; j < n; ++j, turn = (turn + k) % n) {
        const double* in = x + 2 * j * step;
        const double* root = roots + 2 * turn * step;
        y[2 * k] += in[0] * root[0] - in[1] * root[1];
        y[2 * k + 1] += in[0] * root[1] + in[1] * root[0];
      }
    }
    return;
  }
  fourier(x, y, n / 2, 2 * step, roots);
  fourier(x + 2 * step, y + n, n / 2, 2 * step, roots);
  for (Index k = 0; k < n / 2; ++k) {
    double* even = y + 2 * k;
    double* odd = even + n;
    const double* root = roots + 2 * k * step;
    const double real = odd[0] * root[0] - odd[1] * root[1];
    const double imaginary = odd[0] * root[1] + odd[1] * root[0];
    odd[0] = even[0] - real;
    odd[1] = even[1] - imaginary;
    even[0] += real;
    even[1] += imaginary;
  }
}

/// Transforms `[..., length, 1 or 2]`, cut or padded to `n`.
inline Tensor transform_signals(Context& c, const Tensor& signals, Index n, bool inverse, bool onesided) {
  const Reals x(c, signals);
  const Index length = size_of(signals, -2);
  const Index parts = size_of(signals, -1);
  require(parts == 1 || parts == 2, "the last axis must have size 1 or 2");
  require(n > 0, "the length must be positive");
  const bool to_real = inverse && onesided;
  const Index kept = onesided && !inverse ? n / 2 + 1 : n;
  const Index out_parts = to_real ? 1 : 2;
  const Reals y = Reals::zeros(c, joined(sublist(signals.sizes(), 0, signals.rank() - 2), {kept, out_parts}));
  if (y.count() == 0) return y.tensor;
  // An odd factor takes quadratic time.
  if (n / (n & -n) > (1 << 16)) throw LimitError("the length has an odd factor past 65536");
  const Reals roots = Reals::zeros(c, {n, 2});
  const Reals in = Reals::zeros(c, {n, 2});
  const Reals out = Reals::zeros(c, {n, 2});
  for (Index k = 0; k < n; ++k) {
    const double angle = (inverse ? 2 : -2) * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n);
    roots[2 * k] = std::cos(angle);
    roots[2 * k + 1] = std::sin(angle);
  }
  for (Index row = 0; row < y.count() / (kept * out_parts); ++row) {
    for (Index k = 0; k < n; ++k) {
      const bool mirrored = to_real && k > n / 2;  // the spectrum of a real signal is its own conjugate, reversed
      const Index from = mirrored ? n - k : k;
      for (Index part = 0; from < length && part < parts; ++part) {
        in[2 * k + part] = x[(row * length + from) * parts + part] * (mirrored && part == 1 ? -1 : 1);
      }
    }
    fourier(in.data, out.data, n, 1, roots.data);
    for (Index i = 0; i < kept * out_parts; ++i) {
      y[row * kept * out_parts + i] = out[to_real ? 2 * i : i] / static_cast<double>(inverse ? n : 1);
    }
  }
  return y.tensor;
}

inline void run_dft(Context& c) {
  const Tensor x = working_input(c, 0);
  const std::size_t axis = axis_of(c.node().opset() < 20 ? int_of(c, "axis", 1) : scalar_integer(c, 2, -2), x.rank());
  require(axis + 1 < x.rank(), "the last axis can't be transformed");
  const bool inverse = flag_of(c, "inverse");
  const bool onesided = flag_of(c, "onesided");
  const Index n = scalar_integer(c, 1, inverse && onesided ? 2 * (x.sizes()[axis] - 1) : x.sizes()[axis]);
  finish(c, 0,
         move_axis(c, transform_signals(c, move_axis(c, x, axis, x.rank() - 2), n, inverse, onesided), x.rank() - 2,
                   axis));
}

inline void run_stft(Context& c) {
  // PyTorch exports a real signal without its last axis, and ONNX Runtime takes that.
  const Tensor x = c.input(0).rank() == 2 ? with_axis(working_input(c, 0), 2) : working_input(c, 0);
  require_rank(x, 3, "the signal");
  const Ints& sizes = x.sizes();
  const Index n = scalar_integer(c, 3, c.has_input(2) ? count(c.input(2)) : sizes[1]);
  const Index step = std::min(scalar_integer(c, 1), sizes[1]);
  require(step > 0 && n > 0 && n <= sizes[1], "the frames don't fit the signal");
  Tensor frames = read_strided(c, x, {sizes[0], (sizes[1] - n) / step + 1, n, sizes[2]},
                               {sizes[1] * sizes[2], step * sizes[2], sizes[2], 1});
  if (c.has_input(2)) frames = combine(c, op::Mul, frames, working_input(c, 2).reshaped({n, 1}));
  finish(c, 0, transform_signals(c, frames, n, false, flag_of(c, "onesided", true)));
}

inline void run_cosine_window(Context& c) {
  const Reals y = Reals::zeros(c, {scalar_integer(c, 0)});
  const auto period = static_cast<double>(y.count() - (flag_of(c, "periodic", true) ? 0 : 1));
  const Op op = c.node().op();
  const double level = op == op::HammingWindow ? 25.0 / 46 : op == op::HannWindow ? 0.5 : 0.42;
  const double second = op == op::BlackmanWindow ? 0.08 : 0;
  for (Index i = 0; i < y.count(); ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
    y[i] = level - (1 - level - second) * std::cos(angle) + second * std::cos(2 * angle);
  }
  c.set_output(0, convert(c, y.tensor, type_of(c, "output_datatype", ElementType::Float)));
}

inline void run_mel_weight_matrix(Context& c) {
  const Index bands = scalar_integer(c, 0);
  const Index length = scalar_integer(c, 1);
  require(length >= 0, "the length is negative");
  const Reals y = Reals::zeros(c, {length / 2 + 1, bands});
  const auto mel_of = [&](std::size_t input) { return 2595 * std::log10(1 + scalar_real(c, input) / 700); };
  const double lowest = mel_of(3);
  const double step = (mel_of(4) - lowest) / static_cast<double>(bands + 2);
  const auto bin_of = [&](Index edge) {
    const double hertz = 700 * (std::pow(10, (lowest + static_cast<double>(edge) * step) / 2595) - 1);
    const double bin = std::floor(static_cast<double>(length + 1) * hertz / scalar_real(c, 2));
    require(bin >= 0 && bin < static_cast<double>(size_of(y.tensor, 0)), "a frequency is outside the spectrum");
    return static_cast<Index>(bin);
  };
  for (Index band = 0; band < bands; ++band) {
    const Index low = bin_of(band);
    const Index centre = bin_of(band + 1);
    const Index high = bin_of(band + 2);
    for (Index bin = low; bin < centre; ++bin)
      y[bin * bands + band] = static_cast<double>(bin - low) / static_cast<double>(centre - low);
    y[centre * bands + band] = 1;
    for (Index bin = centre; bin < high; ++bin)
      y[bin * bands + band] = static_cast<double>(high - bin) / static_cast<double>(high - centre);
  }
  c.set_output(0, convert(c, y.tensor, type_of(c, "output_datatype", ElementType::Float)));
}

DIMGUARD_INLINE void add_signal_kernels(Kernels& table) {
  add_all(table, {{op::BlackmanWindow, run_cosine_window},
                  {op::DFT, run_dft},
                  {op::HammingWindow, run_cosine_window},
                  {op::HannWindow, run_cosine_window},
                  {op::MelWeightMatrix, run_mel_weight_matrix},
                  {op::STFT, run_stft}});
}

}  // namespace dimguard::detail::kernels
