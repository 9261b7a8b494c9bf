// Loss functions.
#pragma once

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

/// The argument "reduction" is 0 for none, 1 for the mean, which divides by `weight` if there is one, and 2 for the
/// sum.
inline Term total(Call c, const Term& losses, const Term& weight = {}) {
  const std::int64_t reduction = c->integer("reduction", 1);
  if (reduction == 0) return losses;
  if (reduction == 2) return losses.sum(losses.axes());
  return weight ? losses.sum(losses.axes()) / weight : losses.mean(losses.axes());
}

inline Term huber(Call c, double delta) {
  const Term distance = (c.cast(0) - c.cast(1)).abs();
  return where(distance.lt(delta), distance * distance * 0.5, (distance - delta / 2) * delta);
}

/// The loss for the logarithms of probabilities, and the sum of the targets' weights.
inline Terms class_loss(Call c, const Term& logarithms) {
  const std::int64_t axis = logarithms.rank() == 1 ? 0 : 1;
  const Dim classes = logarithms.size(axis);
  const double smoothing = c->real("label_smoothing", 0);
  const Term weights = c->has("weight") ? c.cast("weight") : logarithms.full({classes}, 1);
  const Term weighted = c->has("weight") ? logarithms * weights.unsqueeze(1, logarithms.rank() - 1 - axis) : logarithms;
  if (c[1].rank() == logarithms.rank()) {
    return {total(c, -(weighted * (c.cast(1) * (1 - smoothing) + logarithms.like(smoothing) / classes)).sum({axis}))};
  }
  const Term ignored = c[1].eq(c->size("ignore_index", -100));
  const Term target = where(ignored, 0, c[1]);
  Term losses = weighted.pick(axis, target.unsqueeze(axis)).squeeze({axis});
  if (smoothing != 0) losses = losses * (1 - smoothing) + weighted.sum({axis}) * smoothing / classes;
  const Term weight = where(ignored, 0, weights.take(0, target)).sum(target.axes());
  return {total(c, where(ignored, 0, -losses), weight), weight};
}

DIMGUARD_INLINE void add_losses(const Table& add) {
  add("mse_loss", [](Call c) { return total(c, (c.cast(0) - c.cast(1)).pow(2)); });
  add("l1_loss", [](Call c) { return total(c, (c.cast(0) - c.cast(1)).abs()); });
  add("huber_loss", [](Call c) { return total(c, huber(c, c->real("delta", 1))); });
  add("smooth_l1_loss", [](Call c) {
    const double beta = c->real("beta", 1);
    return total(c, beta == 0 ? (c.cast(0) - c.cast(1)).abs() : huber(c, beta) / beta);
  });
  add("kl_div", [](Call c) {
    const Term target = c.cast(1);
    if (c->flag("log_target")) return total(c, target.exp() * (target - c.cast(0)));
    return total(c, where(target.eq(0), 0, target * target.log()) - target * c.cast(0));
  });
  add("binary_cross_entropy", [](Call c) {
    const Term hit = c[1] * c[0].log().at_least(-100);
    return total(c, ((c[1] - 1) * (-c[0]).log1p().at_least(-100) - hit) * c.cast("weight", 1));
  });
  add("binary_cross_entropy_with_logits", [](Call c) {
    const Term hit = c.cast(1) * log_sigmoid(c.cast(0)) * c.cast("pos_weight", 1);
    return total(c, ((c.cast(1) - 1) * log_sigmoid(-c.cast(0)) - hit) * c.cast("weight", 1));
  });
  add("nll_loss nll_loss_nd nll_loss_forward", [](Call c) { return class_loss(c, c[0]); });
  add("cross_entropy_loss",
      [](Call c) { return class_loss(c, c[0].apply(op::LogSoftmax, {}, {{"axis", c[0].rank() == 1 ? 0 : 1}})); });
}

}  // namespace dimguard::pt2::detail
