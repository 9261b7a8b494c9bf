// New tensors: filled, counted and random.
#pragma once

#include <numbers>

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

/// The sizes that a factory is asked for, or those of the tensor that it imitates.
inline Dims new_sizes(Call c) { return c->has("size") ? c->sizes("size") : c[0].sizes(); }
inline Term filled(Call c, const Operand& value) { return c.zero().full(new_sizes(c), value); }

inline Term arange(Call c) {
  bool whole = true;
  for (const char* key : {"start", "end", "step"}) whole = whole && c->argument(key).kind != TorchValue::Kind::Real;
  const auto bound = [&](const char* key, int fallback) {
    const ElementType type = whole ? ElementType::Int64 : ElementType::Double;
    return c->has(key) ? c.as(key, type) : c.term(c.builder().scalar(type, fallback));
  };
  const Term start = bound("start", 0);
  const Term end = bound("end", 0);
  const Term step = bound("step", 1);
  if (whole) return start.apply(op::Range, {end, step});
  // A Range adds up its steps, and with them their rounding errors.
  const Ints recorded = c->result_layout().sizes;
  const Dim count = item(recorded, 0) >= 0
                        ? Dim(recorded[0])
                        : c.builder().item(((end - start) / step).apply(op::Ceil).to(ElementType::Int64));
  return start + step * start.iota(count);
}

inline Term linspace(Call c) {
  const Term start = c.as(0, ElementType::Double);
  const Dim steps = c->size(2);
  return start + (c.as(1, ElementType::Double) - start) * start.iota(steps) / max(steps - 1, 1);
}

/// `weights` are those of cos(0), cos(x), cos(2x) and so on.
inline Term cosine_window(Call c, const std::vector<double>& weights) {
  const Dim length = c->size(0);
  const Term one = c.zero().precise().like(1);
  const Term angle =
      one * one.iota(length) * (2 * std::numbers::pi) / max(length - (c->flag("periodic", true) ? 0 : 1), 1);
  Term sum = one.like(weights[0]);
  for (std::size_t i = 1; i < weights.size(); ++i)
    sum = sum + (angle * static_cast<double>(i)).apply(op::Cos) * weights[i];
  return where(one.like(length).eq(1), 1, sum);
}

inline Term triangle_indices(Call c) {
  const Term zero = c.zero();
  const Term rows = (zero.iota(c->size(0)) + c->size("offset", 0)).unsqueeze(1);
  const Term columns = zero.iota(c->size(1));
  return (c.is("tril") ? rows.ge(columns) : rows.le(columns)).apply(op::NonZero);
}

inline Term noise(Call c, Op op, const Dims& sizes) {
  const ElementType type = c->result_type() == ElementType::Double ? ElementType::Double : ElementType::Float;
  return c.term(c.builder().scalar(type, 0)).expand(sizes).apply(op);
}

inline void add_random(const Table& add) {
  add("rand rand_like", [](Call c) { return noise(c, op::RandomUniformLike, new_sizes(c)); });
  add("randn randn_like", [](Call c) { return noise(c, op::RandomNormalLike, new_sizes(c)); });
  add("uniform", [](Call c) {
    return noise(c, op::RandomUniformLike, new_sizes(c)) * (c->real("to", 1) - c->real("from", 0)) + c->real("from", 0);
  });
  add("normal normal_functional", [](Call c) {
    const Term mean = c.zero().like(c.cast("mean", 0));
    const Term deviation = c.zero().like(c.cast("std", 1));
    const Dims sizes = c->has("size") || c->has("self") ? new_sizes(c) : broadcast_sizes({mean, deviation});
    return noise(c, op::RandomNormalLike, sizes) * deviation + mean;
  });
  add("randint randint_like", [](Call c) {
    const Dim low = c->size("low", 0);
    const Term fraction = noise(c, op::RandomUniformLike, new_sizes(c)).to(ElementType::Double);
    return ((fraction * (c->size("high") - low)).to(ElementType::Int64) + low).at_most(c->size("high") - 1);
  });
  add("bernoulli", [](Call c) {
    const Term chance = c->has("p") ? c["p"] : c[0];
    return noise(c, op::RandomUniformLike, new_sizes(c)).lt(chance);
  });
  add("bernoulli_", [](Call c) {
    const Term drawn = noise(c, op::RandomUniformLike, new_sizes(c));
    c->assign(0, c->has("p") ? drawn.lt(c["p"]) : drawn.lt(0.5));
    return c->argument(0);
  });
  add("multinomial", [](Call c) {
    // The greatest of the weights, each divided by exponential noise, is a fair draw; the next are those without it.
    const bool replaces = c->flag("replacement");
    const Term weights = replaces ? c[0].precise().unsqueeze(-2) : c[0].precise();
    const Dims sizes =
        replaces ? weights.sizes_with(weights.rank() - 2, weights.rank() - 1, {c->size(1)}) : weights.sizes();
    const Term keys = weights / -noise(c, op::RandomUniformLike, sizes).at_least(1e-30).log();
    if (replaces) return keys.apply(op::ArgMax, {}, {{"axis", keys.axis(-1)}, {"keepdims", 0}});
    return first_in_order(keys, -1, c->size(1), true)[1];
  });
  add("randperm", [](Call c) {
    const Term keys = noise(c, op::RandomUniformLike, {c->size(0)});
    return keys.apply(op::TopK, {keys.list({c->size(0)})}, {}, 2)[1];
  });
}

DIMGUARD_INLINE void add_creation(const Table& add) {
  add_random(add);
  add("zeros zeros_like new_zeros zero empty empty_like new_empty empty_strided new_empty_strided empty_permuted",
      [](Call c) { return filled(c, 0); });
  add("ones ones_like new_ones", [](Call c) { return filled(c, 1); });
  add("full full_like new_full", [](Call c) { return filled(c, c.cast("fill_value")); });
  add("fill", [](Call c) { return filled(c, c.cast(1)); });
  add("scalar_tensor", [](Term x) { return x; });
  add("arange", arange);
  add("linspace", linspace);
  add("logspace", [](Call c) {
    const Term exponents = linspace(c);
    return exponents.like(c->real("base", 10)).pow(exponents);
  });
  add("eye", [](Call c) { return c.zero().iota(c->size(0)).unsqueeze(1).eq(c.zero().iota(c->size("m", c->size(0)))); });
  add("tril_indices triu_indices", triangle_indices);
  add("fft_fftfreq fft_rfftfreq", [](Call c) {
    const Dim count = c->size(0);
    const Term steps = c.zero().iota(c.is("rfft") ? floor_div(count, 2) + 1 : count);
    const Term turns = c.is("rfft") ? steps : where(steps.lt(ceil_div(count, 2)), steps, steps - count);
    return c.zero().like(turns) / count / c->real("d", 1);
  });
  add("hann_window", [](Call c) { return cosine_window(c, {0.5, -0.5}); });
  add("hamming_window", [](Call c) { return cosine_window(c, {c->real("alpha", 0.54), -c->real("beta", 0.46)}); });
  add("blackman_window", [](Call c) { return cosine_window(c, {0.42, -0.5, 0.08}); });
}

}  // namespace dimguard::pt2::detail
