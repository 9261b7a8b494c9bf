// Complex tensors, which have a further last axis for their two parts, and Fourier transforms.
#pragma once

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

struct Complex {
  Term real;
  Term imaginary;

  Term packed() const {
    const Dims sizes = broadcast_sizes({real, imaginary});
    return stack({real.expand(sizes), imaginary.expand(sizes)}, -1);
  }
  Term squared_length() const { return real * real + imaginary * imaginary; }
  Complex conjugate() const { return {real, -imaginary}; }
  Complex times(const Complex& other) const {
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
};

inline Complex unpacked(const Term& x) { return {x.at(-1, 0), x.at(-1, 1)}; }
inline Complex from_polar(const Term& length, const Term& angle) {
  return {length * angle.apply(op::Cos), length * angle.apply(op::Sin)};
}

inline bool is_complex_tensor(Call c, TorchKey key) {
  return c->argument(key).kind == TorchValue::Kind::Tensor && c->layout(key).is_complex;
}

/// A tensor or a number, real or complex.
inline Complex parts(Call c, TorchKey key) {
  if (c->argument(key).kind == TorchValue::Kind::List) {
    const Terms pair = c.list(key, c->result_type());
    return {pair.at(0), pair.at(1)};
  }
  return is_complex_tensor(c, key) ? unpacked(c.cast(key)) : Complex{c.cast(key), c.zero()};
}

inline Term packed(Call c, TorchKey key) { return is_complex_tensor(c, key) ? c.cast(key) : parts(c, key).packed(); }

/// Makes the negative axes among the arguments skip the axis of the parts.
inline void skip_last_axis(Call c) {
  for (const char* key : {"dim", "dim0", "dim1", "dims", "start_dim", "end_dim"}) {
    std::vector<TorchValue> axes;
    for (const std::int64_t axis : c->integers(key)) axes.emplace_back(Dim(axis < 0 ? axis - 1 : axis));
    if (!axes.empty()) c->set(key, c->argument(key).kind == TorchValue::Kind::List ? TorchValue(axes) : axes[0]);
  }
}

inline void append_to_list(Call c, Dim last) {
  std::vector<TorchValue> list = c->argument(1).items;
  list.emplace_back(last);
  c->set(1, list);
}

// ---- Fourier transforms

/// Which transform, over which axes, of which lengths.
struct Fourier {
  Ints axes;
  Dims lengths;
  bool is_inverse = false;
  bool from_half = false;  ///< The last axis holds half a spectrum, and the result is real.
  bool to_half = false;
  std::int64_t normalization = 0;  ///< 1 divides by the root of the lengths, and 2 by the lengths.
};

inline Term with_length(const Term& x, std::int64_t axis, Dim length) {
  return x.slice(axis, 0, length).pad(axis, 0, max(length - x.size(axis), 0));
}

/// `x` has a last axis of 1 if it is real, and else of 2.
inline Term transformed(Term x, const Fourier& plan) {
  for (std::size_t step = 0; step < plan.axes.size(); ++step) {
    // The axis of the half spectrum is transformed while the tensor is real.
    const std::size_t i = plan.from_half ? step : plan.axes.size() - 1 - step;
    const bool is_last = i + 1 == plan.axes.size();
    const std::int64_t axis = plan.axes[i];
    const Dim length = plan.lengths.at(i);
    if (is_last && plan.from_half) {
      x = with_length(x, axis, floor_div(length, 2) + 1);
      x = cat({x, unpacked(x.slice(axis, 1, ceil_div(length, 2)).flip({axis})).conjugate().packed()}, axis);
    }
    x = with_length(x, axis, length)
            .apply(op::DFT, {Value(), x.builder().size_value(axis)}, {{"inverse", plan.is_inverse}});
    if (is_last && plan.to_half) x = x.slice(axis, 0, floor_div(length, 2) + 1);
  }
  // ONNX's inverse has divided by the lengths.
  const std::int64_t roots = plan.normalization - (plan.is_inverse ? 2 : 0);
  if (roots != 0) x = x * x.like(product(plan.lengths)).pow(static_cast<double>(-roots) / 2);
  return plan.from_half ? x.at(-1, 0) : x;
}

inline Term fourier(Call c) {
  const Term x = is_complex_tensor(c, 0) ? c.cast(0) : c.cast(0).unsqueeze(-1);
  Fourier plan{.axes = c->integers("dim"), .lengths = c->sizes(c->has("n") ? "n" : "s")};
  plan.from_half = c.is("irfft") || c.is("c2r");
  plan.to_half = c.is("_rfft") || c->flag("onesided");
  plan.is_inverse = plan.from_half || c.is("ifft") || !c->flag("forward", true);
  const std::string norm = c->text("norm", "backward");
  plan.normalization = c->integer("normalization", norm == "ortho"                           ? 1
                                                   : (norm == "backward") == plan.is_inverse ? 2
                                                                                             : 0);
  if (plan.axes.empty()) {
    const std::int64_t all = plan.lengths.empty() ? x.rank() - 1 : std::ssize(plan.lengths);
    for (std::int64_t back = c.is("fftn") ? all : c.is("fft2") ? 2 : 1; back > 0; --back) plan.axes.push_back(-back);
  }
  plan.lengths.resize(plan.axes.size(), -1);
  for (std::size_t i = 0; i < plan.axes.size(); ++i) {
    plan.axes[i] = x.axis(plan.axes[i] < 0 ? plan.axes[i] - 1 : plan.axes[i]);
    const Dim size = x.size(plan.axes[i]);
    const bool is_half = plan.from_half && i + 1 == plan.axes.size();
    if (plan.lengths[i].is(-1)) plan.lengths[i] = is_half ? c->size("last_dim_size", 2 * (size - 1)) : size;
  }
  return transformed(x, plan);
}

inline Term short_time_fourier(Call c) {
  expect(!is_complex_tensor(c, 0) && !c->flag("align_to_window"),
         "it has a lowering only for a real, unaligned signal");
  const Dim length = c->size("n_fft");
  const Dim half = floor_div(length, 2);
  const Term signal = c->flag("center") ? padded(c[0], {half, half}, c->text("pad_mode", "reflect")) : c[0];
  const Term window = c->has("window") ? c.cast("window") : signal.full({c->size("win_length", length)}, 1);
  const Dim spare = length - window.size(0);
  const Term frames = windows(signal, -1, length, c->size("hop_length", floor_div(length, 4))) *
                      window.pad(0, floor_div(spare, 2), ceil_div(spare, 2));
  const Fourier plan{.axes = {frames.axis(-1)},
                     .lengths = {length},
                     .to_half = c->flag("onesided", true),
                     .normalization = c->flag("normalized") ? 1 : 0};
  return transformed(frames.unsqueeze(-1), plan).swap_axes(-3, -2);
}

inline void add_complex_arithmetic(const Table& add) {
  add("add", [](Call c) { return packed(c, 0) + packed(c, 1) * c.cast("alpha", 1); });
  add("sub", [](Call c) { return packed(c, 0) - packed(c, 1) * c.cast("alpha", 1); });
  add("neg", [](Term x) { return -x; });
  add("mul", [](Call c) { return parts(c, 0).times(parts(c, 1)).packed(); });
  add("div", [](Call c) {
    const Complex divisor = parts(c, 1);
    return parts(c, 0).times(divisor.conjugate()).packed() / divisor.squared_length().unsqueeze(-1);
  });
  add("exp", [](Call c) { return from_polar(parts(c, 0).real.exp(), parts(c, 0).imaginary).packed(); });
  add("abs", [](Term x) { return vector_norm(x, 2, {-1}, false); });
  add("angle", [](Term x) { return angle_of(x.at(-1, 1), x.at(-1, 0)); });
  add("conj _conj", [](Term x) { return unpacked(x).conjugate().packed(); });
}

inline Term part_of(Call c, Dim index) {
  c->results_are_views();
  return c[0].at(-1, index);
}

DIMGUARD_INLINE void add_complex(const Table& aten) {
  const Table add = aten.under("complex.aten.");
  add_complex_arithmetic(add);
  add("complex", [](Term real, Term imaginary) { return Complex{real, imaginary}.packed(); });
  add("polar", [](Term length, Term angle) { return from_polar(length, angle).packed(); });
  add("real", [](Call c) { return part_of(c, 0); });
  add("imag", [](Call c) { return part_of(c, 1); });
  add("view_as_real view_as_complex alias detach resolve_conj", [](Call c) { return c->argument(0); });
  add("to _to_copy clone contiguous",
      [](Call c) { return c->result_layout().is_complex ? packed(c, 0) : c[0].at(-1, 0); });
  add("_assert_tensor_metadata", [](Call) { return TorchValue(); });

  add.adapted("sym_size.int slice select unsqueeze transpose index index_select", skip_last_axis);
  add.adapted("cat stack", [](Call c) {
    const Terms all = c.list(0);
    for (const Term& each : all)
      expect(each.rank() == all[0].rank(), "it has a lowering only if all tensors are complex");
    skip_last_axis(c);
  });
  add.adapted("view reshape expand", [](Call c) { append_to_list(c, 2); });
  add.adapted("flatten", [](Call c) {
    c->set("end_dim", c->size("end_dim", -1));
    skip_last_axis(c);
  });
  add("t", [](Call c) {
    c->results_are_views();
    return c[0].swap_axes(0, -2);
  });
  add("constant_pad_nd", [](Call c) {
    expect(c->real("value", 0) == 0, "it has a lowering only for padding with 0");
    return padded(c[0], joined({0, 0}, c->sizes(1)), "constant");
  });
  add.adapted("permute", [](Call c) {
    skip_last_axis(c);
    append_to_list(c, -1);
  });

  add("_fft_r2c _fft_c2r _fft_c2c fft_fft fft_ifft fft_rfft fft_irfft fft_fft2 fft_ifft2 fft_rfft2 fft_irfft2 fft_fftn "
      "fft_ifftn fft_rfftn fft_irfftn",
      fourier);
  add("stft", short_time_fourier);
}

}  // namespace dimguard::pt2::detail
