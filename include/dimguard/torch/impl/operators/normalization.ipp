// Normalization over batches, layers, groups and instances.
#pragma once

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

/// A vector with one element for each channel, in a shape that broadcasts to `x`.
inline Term by_channel(const Term& x, const Term& vector) { return x.like(vector).unsqueeze(1, x.rank() - 2); }

inline Term with_channel_weights(Call c, Term x) {
  if (c->has("weight")) x = x * by_channel(x, c["weight"]);
  return c->has("bias") ? x + by_channel(x, c["bias"]) : x;
}

inline Term channel_vector(Call c, const char* key, double fallback) {
  return c->has(key) ? c.cast(key) : c.zero().full({c[0].size(1)}, fallback);
}

/// The mean, and the variance without correction.
inline Terms moments(const Term& x, const Ints& axes) {
  const Term mean = x.mean(axes, true);
  const Term centred = x - mean;
  return {mean, (centred * centred).mean(axes, true)};
}

inline Term with_running_statistics(Call c) {
  const Values others{channel_vector(c, "weight", 1), channel_vector(c, "bias", 0), c.cast("running_mean"),
                      c.cast("running_var")};
  return c[0].apply(op::BatchNormalization, others, {{"epsilon", c->real("eps")}});
}

/// The running mean and variance after `statistics`, which are of `count` elements each.
inline Terms updated_statistics(Call c, const Terms& statistics, Dim count) {
  const double momentum = c->real("momentum");
  const Term variance = statistics[1] * count / (count - 1);
  return {c["running_mean"] * (1 - momentum) + statistics[0] * momentum,
          c["running_var"] * (1 - momentum) + variance * momentum};
}

/// The result, the batch's mean and reciprocal deviation, and the new running mean and variance.
inline Terms batch_norm(Call c) {
  if (!c->flag("training")) {
    const Term none = c.zero().full({0}, 0);
    return {with_running_statistics(c), none, none, c["running_mean"], c["running_var"]};
  }
  const Term x = c[0].precise();
  Ints axes = x.axes();
  std::erase(axes, 1);
  const Terms batch = moments(x, axes);
  const Term scale = (batch[1] + c->real("eps")).rsqrt();
  Terms results{with_channel_weights(c, (x - batch[0]) * scale), batch[0].flat(), scale.flat()};
  if (!c->has("running_mean")) return results;
  const Terms updated = updated_statistics(c, {batch[0].flat(), batch[1].flat()}, x.count(axes));
  if (!c.is("functional")) {
    c->assign("running_mean", updated[0]);
    c->assign("running_var", updated[1]);
  }
  results.insert(results.end(), updated.begin(), updated.end());
  return results;
}

inline Term instance_norm(Call c) {
  if (!c->flag("use_input_stats")) return with_running_statistics(c);
  const Term x = c[0];
  if (c->has("running_mean")) {
    const Terms each = moments(x, x.axes(2));
    const Terms updated =
        updated_statistics(c, {each[0].mean({0}).flat(), each[1].mean({0}).flat()}, x.count(x.axes(2)));
    c->assign("running_mean", updated[0]);
    c->assign("running_var", updated[1]);
  }
  return x.apply(op::InstanceNormalization, {channel_vector(c, "weight", 1), channel_vector(c, "bias", 0)},
                 {{"epsilon", c->real("eps")}});
}

inline Terms group_norm(Call c) {
  const Term x = c[0];
  const Dim groups = c->size(c->has("group") ? "group" : "num_groups");
  const Term grouped = x.reshape({x.size(0), groups, floor_div(x.size(1), groups) * x.count(x.axes(2))});
  const double epsilon = c->real("eps", 1e-5);
  const Term normal =
      grouped.apply(op::InstanceNormalization, {x.full({groups}, 1), x.full({groups}, 0)}, {{"epsilon", epsilon}});
  const Term result = with_channel_weights(c, normal.reshape(x.sizes()));
  if (!c->is_used(1) && !c->is_used(2)) return {result};
  const Terms statistics = moments(grouped.precise(), {2});
  return {result, statistics[0].squeeze({2}), (statistics[1] + epsilon).rsqrt().squeeze({2})};
}

inline Terms layer_norm(Call c) {
  const Dims sizes = c->sizes(1);
  const Term weight = c->has("weight") ? c.cast("weight") : c.zero().full(sizes, 1);
  const Attributes attributes{{"axis", -static_cast<std::int64_t>(sizes.size())}, {"epsilon", c->real("eps", 1e-5)}};
  return c.cast(0).apply(op::LayerNormalization, {weight, c.optional("bias")}, attributes,
                         c->is_used(1) || c->is_used(2) ? 3 : 1);
}

inline Terms rms_norm(Call c) {
  const Term x = c[0].precise();
  const double epsilon = c->real("eps", x.is(ElementType::Double) ? 0x1p-52 : 0x1p-23);
  const Term scale =
      (x.pow(2).mean(x.axes(x.rank() - static_cast<std::int64_t>(c->sizes(1).size())), true) + epsilon).rsqrt();
  return {c->has("weight") ? x * scale * c["weight"] : x * scale, scale};
}

inline Terms weight_norm(Call c) {
  Ints axes = c[0].axes();
  if (c->integer("dim", 0) != -1 || c[1].rank() > 0) std::erase(axes, c.dim(0));
  const Term norm = vector_norm(c[0], 2, axes, true);
  return {c[0] * (c[1] / norm), norm};
}

DIMGUARD_INLINE void add_normalization(const Table& add) {
  add("batch_norm native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_no_training "
      "_native_batch_norm_legit_functional",
      batch_norm);
  add("instance_norm", instance_norm);
  add("group_norm native_group_norm", group_norm);
  add("layer_norm native_layer_norm", layer_norm);
  add("rms_norm _fused_rms_norm", rms_norm);
  add("_weight_norm _weight_norm_interface", weight_norm);
}

}  // namespace dimguard::pt2::detail
