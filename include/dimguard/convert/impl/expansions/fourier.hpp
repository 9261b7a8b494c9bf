// DFT and STFT, as products with tables of cosines and sines. They compute in float, so doubles are left alone.
#pragma once

#include <numbers>
#include <numeric>

#include "dimguard/program/impl/opset/respelling.hpp"

namespace dimguard::detail::opsets {

/// A row for each sample and a column for each frequency, of a transform of `length`. Both are int64 scalars.
inline Value fourier_angles(Respelling& r, Value samples, Value length, bool is_onesided, bool is_inverse) {
  const auto number = [&](double value) { return r.number_like(length, value); };
  const Value frequencies = is_onesided ? r.add(op::Add, {r.add(op::Div, {length, number(2)}), number(1)}) : length;
  // Whole turns go while the numbers are exact.
  const Value steps = r.add(op::Mul, {r.unsqueeze(r.count_up_to(samples), {1}), r.count_up_to(frequencies)});
  const Value turn = r.scalar(ElementType::Float, (is_inverse ? 2 : -2) * std::numbers::pi);
  return r.add(op::Mul, {r.cast(r.add(op::Mod, {steps, length}), ElementType::Float),
                         r.add(op::Div, {turn, r.cast(length, ElementType::Float)})});
}

/// With a new last axis for the two parts.
inline Value as_complex(Respelling& r, Value real, Value imaginary) {
  const std::int64_t last = r.rank_of(real);
  return r.add(op::Concat, {r.unsqueeze(real, {last}), r.unsqueeze(imaginary, {last})}, {{"axis", last}});
}

inline Value fourier_transform(Respelling& r) {
  const bool is_inverse = r.node.int_attribute("inverse", 0) != 0;
  const bool is_onesided = r.node.int_attribute("onesided", 0) != 0;
  const std::int64_t last = r.rank_of(r.input()) - 1;
  const MaybeConstant parts = r.constant(r.input().shape()[-1]);
  if (!parts || (is_inverse && is_onesided) || r.type_of(r.input()) == ElementType::Double) return {};
  const std::int64_t axis =
      r.from_front(r.input(2) ? r.constant_input(2).at(0) : r.node.int_attribute("axis", r.node.opset() < 20 ? 1 : -2));
  Ints order(static_cast<std::size_t>(last + 1));
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.at(static_cast<std::size_t>(axis)), order[order.size() - 2]);
  const auto swapped = [&](Value value) { return axis == last - 1 ? value : r.transpose(value, order); };

  Value x = swapped(r.cast(r.input(), ElementType::Float));
  const Value length = r.input(1) ? r.add(op::Reshape, {r.cast(r.input(1), ElementType::Int64), r.integers({1})})
                                  : r.size_of(x, last - 1);
  if (r.input(1)) x = r.add(op::Slice, {x, r.integers({0}), length, r.integers({last - 1})});
  const Value angles =
      fourier_angles(r, r.squeeze(r.size_of(x, last - 1), {0}), r.squeeze(length, {0}), is_onesided, is_inverse);
  const Value cosines = r.add(op::Cos, {angles});
  const Value sines = r.add(op::Sin, {angles});
  const auto part = [&](std::int64_t index) {
    return r.add(op::Gather, {x, r.literal(Tensor::scalar(index))}, {{"axis", last}});
  };
  const Value first = part(0);
  Value real = r.add(op::MatMul, {first, cosines});
  Value imaginary = r.add(op::MatMul, {first, sines});
  if (parts.value() == 2) {
    const Value second = part(1);
    real = r.add(op::Sub, {real, r.add(op::MatMul, {second, sines})});
    imaginary = r.add(op::Add, {imaginary, r.add(op::MatMul, {second, cosines})});
  }
  const Value sums = swapped(as_complex(r, real, imaginary));
  return r.cast(is_inverse ? r.add(op::Div, {sums, r.cast(length, ElementType::Float)}) : sums, r.type_of(r.input()));
}

/// A Conv with a filter for each part of each frequency. Runtimes disagree on a complex signal.
inline Value short_time_transform(Respelling& r) {
  const bool has_parts = r.rank_of(r.input()) == 3;
  if ((has_parts && !r.proven(r.input().shape()[2] == 1)) || r.type_of(r.input()) == ElementType::Double) return {};
  const Ints step = r.constant_input(1);
  const Value length = r.input(2) ? r.size_of(r.input(2), 0) : r.integers(r.constant_input(3));
  const Value samples = r.squeeze(length, {0});
  const Value angles = fourier_angles(r, samples, samples, r.node.int_attribute("onesided", 1) != 0, false);
  const Value table = r.add(op::Flatten, {as_complex(r, r.add(op::Cos, {angles}), r.add(op::Sin, {angles}))});
  Value filters = r.unsqueeze(r.transpose(table, {1, 0}), {1});
  if (r.input(2)) filters = r.add(op::Mul, {filters, r.cast(r.input(2), ElementType::Float)});
  const Value signal = r.cast(r.input(), ElementType::Float);
  const Value frames = r.add(op::Conv, {has_parts ? r.transpose(signal, {0, 2, 1}) : r.unsqueeze(signal, {1}), filters},
                             {{"strides", step}});
  const Value sizes = r.add(op::Concat, {r.integers({0, 0}), r.size_of(angles, 1), r.integers({2})}, {{"axis", 0}});
  return r.cast(r.add(op::Reshape, {r.transpose(frames, {0, 2, 1}), sizes}), r.type_of(r.input()));
}

}  // namespace dimguard::detail::opsets
