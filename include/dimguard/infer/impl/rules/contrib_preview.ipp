// ONNX's preview domains: optimizers, gradients and FlexAttention.
#pragma once

#include "dimguard/infer/impl/rules/contrib.hpp"
#include "dimguard/infer/impl/rules/control_flow.hpp"

namespace dimguard::detail::rules {
namespace preview {

/// After the rate and the step come all tensors, all gradients, and then each kind of state; the outputs are the new
/// tensors and states. The updates are elementwise, and broadcast.
inline void set_optimizer_outputs(ShapeContext& ctx, std::size_t states) {
  const std::size_t inputs = ctx.node().input_count();
  if (inputs <= 2 || (inputs - 2) % (2 + states) != 0) ctx.fail("it can't have ", inputs, " inputs");
  const std::size_t count = (inputs - 2) / (2 + states);
  for (std::size_t i = 0; i < count; ++i) {
    const Shape gradient = broadcast_shapes(ctx, ctx.shape(2 + i), ctx.shape(2 + count + i));
    Shape updated = gradient;
    for (std::size_t state = 0; state < states; ++state) {
      const std::size_t index = 2 + (2 + state) * count + i;
      const Shape shape = broadcast_shapes(ctx, gradient, ctx.shape(index));
      ctx.set_output((1 + state) * count + i, ctx.element_type(index), shape);
      updated = state == 0 ? shape : broadcast_shapes(ctx, updated, shape);
    }
    ctx.set_output(i, ctx.element_type(2 + i), updated);
  }
}

inline void gradient(ShapeContext& ctx) {
  for (std::size_t i = 0; i < ctx.node().output_count(); ++i) ctx.set_output(i, ctx.element_type(i), ctx.shape(i));
}

inline void flex_attention(ShapeContext& ctx) {
  const Shape query = shape_of_rank(ctx, 0, 4);
  const Shape key = shape_of_rank(ctx, 1, 4);
  const Shape value = shape_of_rank(ctx, 2, 4);
  const Dim batch = ctx.unify(ctx.unify(query[0], key[0]), value[0]);
  exact_quotient(ctx, query[1], ctx.unify(key[1], value[1]));
  const Dim length = ctx.unify(key[2], value[2]);
  ctx.unify(query[3], key[3]);
  const ElementType element = shared_type(ctx);
  ctx.set_output(0, element, {batch, query[1], query[2], value[3]});

  const bool keeps_type = element == ElementType::Double || element == ElementType::Undefined;
  const ElementType precision = type_attribute(ctx, "softmax_precision", keeps_type ? element : ElementType::Float);
  const Inferred scores{Type::tensor(precision, {batch, query[1], query[2], length})};
  RuleFrame& frame = frame_of(ctx);
  for (const char* name : {"score_mod", "prob_mod"}) {
    if (ctx.node().attribute(name) == nullptr) continue;
    GraphData& modifier = checked_subgraph(ctx, name, 1, 1);
    frame.engine.open_scope(frame, modifier);
    frame.engine.infer_subgraph(frame, modifier, {&scores, 1});
  }
}

}  // namespace preview

DIMGUARD_INLINE void add_preview_rules(ShapeRules& rules) {
  const std::string training = "ai.onnx.preview.training";
  const auto with_one_state = [](ShapeContext& ctx) { preview::set_optimizer_outputs(ctx, 1); };
  const auto with_two_states = [](ShapeContext& ctx) { preview::set_optimizer_outputs(ctx, 2); };
  rules.add(training, "Adagrad", with_one_state, 1)
      .add(training, "Momentum", with_one_state, 1)
      .add(training, "Adam", with_two_states, 1)
      .add(training, "Gradient", preview::gradient, 1)
      .add("ai.onnx.preview", "FlexAttention", preview::flex_attention, 1);
}

}  // namespace dimguard::detail::rules
