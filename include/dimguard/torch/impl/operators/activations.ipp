// Activations, softmax and dropout.
#pragma once

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

DIMGUARD_INLINE Term log_sigmoid(Term x) { return -(-x).apply(op::Softplus); }

inline Term softmax(Call c, Op op) {
  const Term x = c.cast(0);
  if (x.rank() == 0) return x.flat().apply(op).reshape({});
  return x.apply(op, {}, {{"axis", c.dim() == x.rank() - 1 ? -1 : c.dim()}});
}

inline Term clip(const Term& x, const Operand& low, const Operand& high) {
  const Term wide = x.widened();
  return wide.apply(op::Clip, {wide.like(low), wide.like(high)});
}

DIMGUARD_INLINE Term dropout(Call c, const Term& x, double probability, const Dims& noise_sizes) {
  if (probability == 0) return x;
  c->warn("this dropout is random, as in training; call eval() before exporting");
  const Term noise = x.full(noise_sizes, 0).apply(op::RandomUniformLike);
  return x * noise.ge(probability) * (probability < 1 ? 1 / (1 - probability) : 0);
}

inline TorchValue dropped(Call c) {
  if (!c->flag("train") || c->real("p") == 0) return c->argument(0);
  expect(!c.is("alpha"), "alpha dropout has a lowering only outside training; call eval() before exporting");
  Dims noise_sizes = c[0].sizes();
  for (std::size_t axis = 2; c.is("feature") && axis < noise_sizes.size(); ++axis) noise_sizes[axis] = 1;
  return dropout(c, c[0], c->real("p"), noise_sizes);
}

DIMGUARD_INLINE void add_activations(const Table& add) {
  add("relu", [](Term x) { return is_floating(x.element_type()) ? x.apply(op::Relu) : x.at_least(0); });
  add("relu6", [](Term x) { return clip(x, 0, 6); });
  add("hardtanh", [](Call c) { return clip(c[0], c.cast("min_val", -1), c.cast("max_val", 1)); });
  add("sigmoid special_expit", op::Sigmoid);
  add("log_sigmoid", log_sigmoid);
  add("hardsigmoid", [](Term x) { return x.apply(op::HardSigmoid, {}, {{"alpha", 1.0 / 6}, {"beta", 0.5}}); });
  add("hardswish", op::HardSwish);
  add("mish", op::Mish);
  add("selu", op::Selu);
  add("silu", [](Term x) { return x * x.apply(op::Sigmoid); });
  add("gelu", [](Call c) { return c[0].apply(op::Gelu, {}, {{"approximate", c->text("approximate", "none")}}); });
  add("celu", [](Call c) { return c[0].apply(op::Celu, {}, {{"alpha", c->real("alpha", 1)}}); });
  add("elu", [](Call c) {
    const Term x = c[0];
    const double inner = c->real("input_scale", 1);
    const Term curve = (x * inner).apply(op::Elu, {}, {{"alpha", c->real("alpha", 1)}});
    return (inner == 1 ? curve : where(x.gt(0), x, curve)) * c->real("scale", 1);
  });
  add("leaky_relu", [](Call c) { return c[0].apply(op::LeakyRelu, {}, {{"alpha", c->real("negative_slope", 0.01)}}); });
  add("rrelu rrelu_with_noise_functional", [](Call c) {
    expect(!c->flag("training"), "it has a lowering only outside training; call eval() before exporting");
    return c[0].apply(op::LeakyRelu, {}, {{"alpha", (c->real("lower", 0.125) + c->real("upper", 1.0 / 3)) / 2}});
  });
  add("prelu", [](Call c) {
    const Term slopes = c[0].rank() < 2 ? c[1].reshape({}) : c[1].flat().unsqueeze(1, c[0].rank() - 2);
    return c[0].apply(op::PRelu, {slopes});
  });
  add("softplus", [](Call c) {
    const double beta = c->real("beta", 1);
    const double threshold = c->real("threshold", 20);
    const Term scaled = c[0] * beta;
    const Term curve = scaled.apply(op::Softplus) / beta;
    // From 20 on, the curve and the line differ by less than a float's last digit.
    return threshold >= 20 && !curve.is(ElementType::Double) ? curve : where(scaled.gt(threshold), c[0], curve);
  });
  add("threshold", [](Call c) { return where(c[0].le(c.cast(1)), c.cast(2), c[0]); });
  add("hardshrink", [](Call c) { return where(c[0].abs().le(c->real("lambd", 0.5)), 0, c[0]); });
  add("softshrink", [](Call c) { return c[0] - clip(c[0], -c->real("lambd", 0.5), c->real("lambd", 0.5)); });
  add("glu", [](Call c) {
    const Terms halves = c[0].split_evenly(c.dim(-1), 2);
    return halves[0] * halves[1].apply(op::Sigmoid);
  });

  add("softmax _softmax special_softmax", [](Call c) { return softmax(c, op::Softmax); });
  add("log_softmax _log_softmax special_log_softmax", [](Call c) { return softmax(c, op::LogSoftmax); });
  add("_safe_softmax",
      [](Call c) { return where((~c[0].eq(-infinity)).any({c.dim()}, true), softmax(c, op::Softmax), 0); });

  add("dropout feature_dropout alpha_dropout feature_alpha_dropout", dropped);
  add("native_dropout", [](Call c) -> Terms {
    const Term ones = c[0].full(c[0].sizes(), 1);
    const Term factors = dropout(c, ones, c->flag("train", true) ? c->real("p") : 0, ones.sizes());
    return {c[0] * factors, factors};
  });
}

}  // namespace dimguard::pt2::detail
