#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/kernels/families.hpp"
#include "dimguard/eval/impl/kernels/vector_math.hpp"

namespace dimguard::detail::kernels {

template <class T>
T largest_of(const T* x, Index n) {
  constexpr Index width = 16;
  T partial[width];
  std::fill_n(partial, width, x[0]);
  Index i = 0;
  for (; i + width <= n; i += width) {
    for (Index k = 0; k < width; ++k) partial[k] = partial[k] > x[i + k] ? partial[k] : x[i + k];
  }
  T largest = x[0];
  for (; i < n; ++i) largest = std::max(largest, x[i]);
  for (const T part : partial) largest = std::max(largest, part);
  return largest;
}

template <class T>
Tensor softmax_rows(Context& c, const Tensor& rows, Op op) {
  const Array<T> in(c, rows);
  const auto out = Array<T>::zeros(c, rows.sizes());
  const Index n = rows.sizes().back();
  for (Index start = 0; start < in.count(); start += n) {
    const T* x = in.data + start;
    T* y = out.data + start;
    if (op == op::Hardmax) {
      y[std::max_element(x, x + n) - x] = 1;
      continue;
    }
    const T largest = largest_of(x, n);
    for (Index i = 0; i < n; ++i) y[i] = x[i] - largest;
    exp_of(y, y, n);
    const T sum = sum_of(y, n);
    if (op == op::Softmax) {
      for (Index i = 0; i < n; ++i) y[i] /= sum;
    } else {
      const T log_sum = std::log(sum);
      for (Index i = 0; i < n; ++i) y[i] = x[i] - largest - log_sum;
    }
  }
  return convert(c, out.tensor, rows.type());
}

DIMGUARD_INLINE Tensor softmax(Context& c, const Tensor& x, std::size_t axis, Op op) {
  const Tensor rows = move_axis(c, x, axis, x.rank() - 1);
  const Tensor y = working_type(x.type()) == ElementType::Float ? softmax_rows<float>(c, rows, op)
                                                                : softmax_rows<double>(c, rows, op);
  return move_axis(c, y, x.rank() - 1, axis);
}

inline void run_softmax(Context& c) {
  const Tensor& x = c.input(0);
  const Op op = c.node().op();
  if (c.node().opset() >= 13) return c.set_output(0, softmax(c, x, axis_of(int_of(c, "axis", -1), x.rank()), op));
  // The old form takes all axes from this one on as one.
  const std::size_t axis = axis_of(int_of(c, "axis", 1), x.rank());
  const Tensor matrix = x.reshaped({product(x.sizes(), 0, axis), product(x.sizes(), axis)});
  c.set_output(0, softmax(c, matrix, 1, op).reshaped(x.sizes()));
}

template <class T>
Normalized normalize_in(Context& c, const Tensor& source, std::size_t axis, T epsilon, bool centered) {
  const Ints reduced = joined(sublist(source.sizes(), 0, axis), Ints(source.rank() - axis, 1));
  const Array<T> in(c, source);
  const auto out = Array<T>::zeros(c, source.sizes());
  const auto means = Array<T>::zeros(c, reduced);
  const auto factors = Array<T>::zeros(c, reduced);
  const Index n = product(source.sizes(), axis);
  for (Index row = 0; row < means.count(); ++row) {
    const T* x = in.data + row * n;
    T* y = out.data + row * n;
    const T mean = centered ? sum_of(x, n) / static_cast<T>(n) : 0;
    for (Index i = 0; i < n; ++i) y[i] = (x[i] - mean) * (x[i] - mean);
    const T factor = 1 / std::sqrt(sum_of(y, n) / static_cast<T>(n) + epsilon);
    for (Index i = 0; i < n; ++i) y[i] = (x[i] - mean) * factor;
    means[row] = mean;
    factors[row] = factor;
  }
  return {out.tensor, means.tensor, factors.tensor};
}

DIMGUARD_INLINE Normalized normalize(Context& c, const Tensor& x, std::size_t axis, double epsilon, bool centered) {
  return working_type(x.type()) == ElementType::Float ? normalize_in(c, x, axis, static_cast<float>(epsilon), centered)
                                                      : normalize_in(c, x, axis, epsilon, centered);
}

DIMGUARD_INLINE Tensor scale_and_shift(Context& c, const Tensor& x, std::size_t scale, std::size_t shift) {
  broadcast_strides(c.input(scale).sizes(), x.sizes());
  return add_input(c, combine(c, op::Mul, x, convert(c, c.input(scale), x.type())), shift);
}

DIMGUARD_INLINE Tensor per_channel(Context& c, const Tensor& list, const Tensor& x) {
  require_sizes(list, {size_of(x, 1)}, "a list of one number for each channel");
  return convert(c, list, x.type()).reshaped(joined(list.sizes(), Ints(x.rank() - 2, 1)));
}

/// Also RMSNormalization, and ONNX Runtime's older name for that.
inline void run_layer_normalization(Context& c) {
  const Tensor& x = c.input(0);
  const bool centered = c.node().op_type() == "LayerNormalization";
  const Normalized normalized =
      normalize(c, x, axis_of(int_of(c, "axis", -1), x.rank()), real_of(c, "epsilon", 1e-5F), centered);
  finish(c, 0, scale_and_shift(c, normalized.y, 1, 2), centered ? 0 : 1);
  const ElementType stash = type_of(c, "stash_type", ElementType::Float);
  if (centered && wants(c, 1)) c.set_output(1, convert(c, normalized.mean, stash));
  if (wants(c, centered ? 2 : 1)) c.set_output(centered ? 2 : 1, convert(c, normalized.inverse_deviation, stash));
}

/// Also InstanceNormalization, which has a group for each channel.
inline void run_group_normalization(Context& c) {
  const Tensor& x = c.input(0);
  const Index channels = size_of(x, 1);
  const bool by_instance = c.node().op() == op::InstanceNormalization;
  const Index groups = by_instance ? channels : int_of(c, "num_groups");
  require(by_instance || (groups > 0 && channels % groups == 0), "the number of groups must divide the channels");
  if (x.count() == 0) return c.set_output(0, x);
  const Tensor grouped = x.reshaped({x.sizes()[0], groups, product(x.sizes(), 1) / groups});
  Tensor y = normalize(c, grouped, 2, real_of(c, "epsilon", 1e-5F), true).y;
  // Until opset 21, there is one scale for each group.
  if (c.node().opset() >= 21) y = y.reshaped(x.sizes());
  y = combine(c, op::Add, combine(c, op::Mul, y, per_channel(c, c.input(1), y)), per_channel(c, c.input(2), y));
  finish(c, 0, y.reshaped(x.sizes()));
}

inline void run_batch_normalization(Context& c) {
  const Ints& sizes = c.input(0).sizes();
  const bool spatial = flag_of(c, "spatial", true);
  Tensor x = working_input(c, 0);
  if (x.rank() == 1 || !spatial) x = x.reshaped({size_of(x, 0), product(sizes, 1)});
  const auto parameter = [&](std::size_t input) {
    return per_channel(c, spatial ? c.input(input) : c.input(input).reshaped({count(c.input(input))}), x);
  };
  Tensor mean = parameter(3);
  Tensor variance = parameter(4);
  if (c.node().opset() < 14 && (wants(c, 1) || wants(c, 2) || wants(c, 3) || wants(c, 4)))
    unsupported({"training before opset 14"});
  if (flag_of(c, "training_mode")) {
    const Ints axes = joined({0}, sublist(all_axes(x.rank()), 2));
    const double momentum = real_of(c, "momentum", 0.9F);
    const auto update = [&](std::size_t output, Tensor& running, const Tensor& terms) {
      const Tensor current = reduce(c, op::ReduceMean, terms, axes).reshaped(running.sizes());
      const Tensor mixed =
          combine(c, op::Add, combine(c, op::Mul, running, momentum), combine(c, op::Mul, current, 1 - momentum));
      finish(c, output, mixed.reshaped({count(mixed)}), 3);
      running = current;
    };
    update(1, mean, x);
    const Tensor deviation = combine(c, op::Sub, x, mean);
    update(2, variance, combine(c, op::Mul, deviation, deviation));
  }
  const Tensor spread = apply(c, {op::Sqrt}, combine(c, op::Add, variance, real_of(c, "epsilon", 1e-5F)));
  const Tensor scaled = combine(c, op::Mul, combine(c, op::Sub, x, mean), combine(c, op::Div, parameter(1), spread));
  finish(c, 0, combine(c, op::Add, scaled, parameter(2)).reshaped(sizes));
}

inline void run_mean_variance_normalization(Context& c) {
  const Tensor x = working_input(c, 0);
  const Ints axes = ints_of(c, "axes", {0, 2, 3});
  const Tensor deviation = combine(c, op::Sub, x, reduce(c, op::ReduceMean, x, axes));
  const Tensor variance = reduce(c, op::ReduceMean, combine(c, op::Mul, deviation, deviation), axes);
  finish(c, 0, combine(c, op::Div, deviation, combine(c, op::Add, apply(c, {op::Sqrt}, variance), 1e-9)));
}

inline void run_lp_normalization(Context& c) {
  const Tensor x = working_input(c, 0);
  const Index p = int_of(c, "p", 2);
  require(p == 1 || p == 2, "p must be 1 or 2");
  const Tensor norm = reduce(c, p == 1 ? op::ReduceL1 : op::ReduceL2, x, {int_of(c, "axis", -1)});
  finish(c, 0, where(c, combine(c, op::Equal, norm, 0), norm, combine(c, op::Div, x, norm)));
}

inline void run_lrn(Context& c) {
  const Reals x(c, working_input(c, 0));
  const Reals y = Reals::zeros(c, x.tensor.sizes());
  const Lanes lanes = lanes_of(x.tensor.sizes(), axis_of(1, x.tensor.rank()));
  const Index size = int_of(c, "size");
  require(size > 0, "the size must be positive");
  const double alpha = real_of(c, "alpha", 1e-4F) / static_cast<double>(size);
  const double beta = real_of(c, "beta", 0.75F);
  const double bias = real_of(c, "bias", 1);
  for (Index i = 0; i < x.count(); ++i) {
    const Index channel = i / lanes.inner % lanes.length;
    double sum = 0;
    for (Index k = -std::min(channel, (size - 1) / 2); k <= std::min(lanes.length - 1 - channel, size / 2); ++k) {
      sum += x[i + k * lanes.inner] * x[i + k * lanes.inner];
    }
    y[i] = x[i] / std::pow(bias + alpha * sum, beta);
  }
  finish(c, 0, y.tensor);
}

DIMGUARD_INLINE void add_normalization_kernels(Kernels& table) {
  add_all(table, {{op::BatchNormalization, run_batch_normalization},
                  {op::GroupNormalization, run_group_normalization},
                  {op::Hardmax, run_softmax},
                  {op::InstanceNormalization, run_group_normalization},
                  {op::LayerNormalization, run_layer_normalization},
                  {op::LogSoftmax, run_softmax},
                  {op::LpNormalization, run_lp_normalization},
                  {op::LRN, run_lrn},
                  {op::MeanVarianceNormalization, run_mean_variance_normalization},
                  {op::RMSNormalization, run_layer_normalization},
                  {op::Softmax, run_softmax}});
  // ONNX Runtime puts these two into the default domain.
  add_all(table, "", 16, {{"LayerNormalization", run_layer_normalization}});
  add_all(table, "", newest_opset, {{"SimplifiedLayerNormalization", run_layer_normalization}});
}

}  // namespace dimguard::detail::kernels
