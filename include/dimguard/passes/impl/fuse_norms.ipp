#pragma once

#include "dimguard/passes/fuse_norms.hpp"
#include "dimguard/passes/impl/peephole.hpp"
#include "dimguard/passes/impl/runtime_fusions.hpp"
#include "dimguard/pattern.hpp"

namespace dimguard::detail::fusions {

/// How many axes the ReduceMean behind `mean` takes, if they are the last ones and stay as size 1; else 0.
inline std::size_t trailing_axes(Value mean) {
  const Node node = mean.producer();
  const Shape& shape = node.input(0).shape();
  std::optional<Ints> axes = peephole::list_of(node, "axes", 1);
  if (!axes || axes->empty() || !shape.ranked() || node.int_attribute("keepdims", 1) == 0) return 0;
  const auto rank = static_cast<std::int64_t>(shape.rank());
  for (std::int64_t& axis : *axes) axis -= axis < 0 ? 0 : rank;
  std::sort(axes->begin(), axes->end());
  const bool distinct = std::adjacent_find(axes->begin(), axes->end()) == axes->end();
  return distinct && axes->front() == -static_cast<std::int64_t>(axes->size()) && axes->back() == -1 ? axes->size() : 0;
}

/// A norm of `x` over its last `axes`, with a scale of ones that a later rule replaces. Only for float: the fused
/// operators compute in float whatever they are given.
inline Value add_plain_norm(BasicRewriter& rw, Op norm, Value x, std::size_t axes, Value epsilon) {
  constexpr std::int64_t most_elements = 16384;
  if (axes == 0 || !rw.has(norm) || x.element_type() != ElementType::Float || epsilon.tensor()->count() != 1) return {};
  Ints sizes;
  std::int64_t count = 1;
  for (const Dim size : x.shape().dims().last(axes)) {
    if (!constant(size) || size.is(0) || constant(size).value() > most_elements / count) return {};
    count *= sizes.emplace_back(constant(size).value());
  }
  const Value ones = rw.literal(Tensor::of(sizes, std::vector<float>(static_cast<std::size_t>(count), 1)));
  return rw.add(norm, {x, ones},
                {{"axis", -static_cast<std::int64_t>(axes)}, {"epsilon", epsilon.tensor()->double_at(0)}});
}

inline pattern::Rules<Needs<>> norm_rules(bool spelled_layer_norms) {
  using namespace pattern;
  static constexpr auto x = pattern::any<"x">;
  static constexpr auto mean = pattern::any<"mean">;
  static constexpr auto mean_square = pattern::any<"mean_square">;
  static constexpr auto norm = pattern::any<"norm">;
  static constexpr auto epsilon = pattern::literal<"epsilon">;
  static constexpr auto scale = pattern::literal<"scale">;
  static constexpr auto weight = pattern::literal<"weight">;

  const auto normalized = [](const auto& value) {
    const auto shifted =
        ReduceMean(either(Pow(value, 2), value * value), maybe<"square_axes">).as(mean_square) + epsilon;
    return either(value / Sqrt(shifted),
                  value * either(Reciprocal(Sqrt(shifted)), 1 / Sqrt(shifted), Pow(shifted, -0.5)));
  };
  const auto layer_norm = normalized(Sub(x, ReduceMean(x, maybe<"mean_axes">).as(mean)));
  const auto is_one = [](const auto& m) { return peephole::is_filled_with(m[scale], 1); };
  const auto fits = pattern::shape(weight) == pattern::shape(scale) && element_type(x) == ElementType::Float;

  return Rules(
      "",
      rule("layer-norm", layer_norm)
          .exclusive()
          .when("the pass fuse-norms is asked for by name", [=](const auto& /*m*/) { return spelled_layer_norms; })
          .when("both means are over the same last axes",
                [](const auto& m) { return trailing_axes(m[mean]) == trailing_axes(m[mean_square]); })
          .to([](const auto& m) {
            return add_plain_norm(m.rewriter(), op::LayerNormalization, m[x], trailing_axes(m[mean]), m[epsilon]);
          }),
      rule("rms-norm", normalized(x))
          .exclusive()
          .when("it is no part of a layer norm", [](const auto& m) { return !peephole::is_centered(m[x]); })
          .to([](const auto& m) {
            return add_plain_norm(m.rewriter(), op::RMSNormalization, m[x], trailing_axes(m[mean_square]), m[epsilon]);
          }),
      rule("layer-norm-scale", LayerNormalization(x, scale).outputs(1).as(norm) * weight)
          .exclusive()
          .when(fits)
          .when("the scale is 1", is_one)
          .to(LayerNormalization(x, weight).like(norm)),
      rule("layer-norm-bias", LayerNormalization(x, scale).outputs(1).as(norm) + weight)
          .exclusive()
          .when(fits)
          .to(LayerNormalization(x, scale, weight).like(norm)),
      rule("rms-norm-scale", RMSNormalization(x, scale).as(norm) * weight)
          .exclusive()
          .when(fits)
          .when("the scale is 1", is_one)
          .to(RMSNormalization(x, weight).like(norm)));
}

}  // namespace dimguard::detail::fusions

namespace dimguard::passes {

DIMGUARD_INLINE void FuseNorms::operator()(Rewriter<needs>& rw) const {
  if (rw.has(op::LayerNormalization)) detail::fusions::norm_rules(spelled_layer_norms)(rw);
}

}  // namespace dimguard::passes
