#pragma once

#include "dimguard/trace/impl/lowering.hpp"
#include "dimguard/trace/recurrent.hpp"

namespace dimguard::detail {
namespace lowering {

/// The gates of each of `weights` in ONNX's order, all in one row, with an axis for the direction in front.
inline Value in_onnx_order(BasicBuilder& out, Op op, std::int64_t width, const Values& weights) {
  const Ints sources = op == op::LSTM ? Ints{0, 3, 1, 2} : Ints{1, 0, 2};
  Values parts;
  for (const Value weight : weights) {
    const Values gates = out.split(weight, 0, Ints(sources.size(), width));
    for (const std::int64_t source : sources) parts.push_back(gates[static_cast<std::size_t>(source)]);
  }
  return out.unsqueeze(out.add(op::Concat, parts, {{"axis", 0}}), {0});
}

}  // namespace lowering

DIMGUARD_INLINE Handles recurred(const Here& here, Op op, Handles operands) {
  const std::size_t outputs = op == op::LSTM ? 3 : 2;
  return apply_many(here, std::move(operands), {}, outputs, [op, outputs](const Operands& in) {
    BasicBuilder& out = in.builder;
    const std::int64_t width = out.constant(in[2].shape()[1]).value();
    Values inputs{in[0], lowering::in_onnx_order(out, op, width, {in[1]}),
                  lowering::in_onnx_order(out, op, width, {in[2]}),
                  lowering::in_onnx_order(out, op, width, {in[3], in[4]}), Value()};
    // After no step, the last states are the initial ones.
    Values without_steps(1);
    for (std::size_t i = 5; i < in.values.size(); ++i) {
      inputs.push_back(out.unsqueeze(in[i], {0}));
      without_steps.push_back(inputs.back());
    }
    Attributes attributes{{"hidden_size", width}};
    if (op == op::GRU) attributes.emplace_back("linear_before_reset", 1);
    const Node node = out.add_node(op, inputs, attributes, outputs);
    Values results =
        lowering::sparing_empty(out, node, lowering::any_is_zero(in[0].shape().dims().first(2)), without_steps);
    for (std::size_t i = 0; i < outputs; ++i) results[i] = out.squeeze(results[i], {i == 0 ? 1 : 0});
    return results;
  });
}

}  // namespace dimguard::detail
