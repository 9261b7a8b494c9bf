// Attention for an opset that lacks it. `passes::Decompose` follows the specification, and ONNX Runtime differs from
// that in how it masks, so each node is first brought into a form on which the two agree.
#pragma once

#include <algorithm>
#include <limits>

#include "dimguard/passes/impl/decompose_attention.hpp"
#include "dimguard/pipeline.hpp"

namespace dimguard::detail::opsets {

struct SpellOutMasks {
  using needs = Needs<>;
  static constexpr std::string_view name = "convert-opset";

  void operator()(Rewriter<needs>& rw) const {
    Node first;
    for (const Node node : rw.nodes(op::Attention)) {
      if (!is_decomposable(node)) continue;
      refuse_disputed(rw, node);
      if (!passes::detail::decomposition::may_hide_all_keys(node)) continue;
      Values inputs = node.inputs();
      inputs[3] = as_one_bias(rw, node);
      if (!first) rw.report(Level::Note, "masked-queries", note, first = node);
      rw.replace(node.outputs(), rw.add_like(node, inputs, {{"is_causal", 0}}).outputs());
    }
  }

  int target;

 private:
  static constexpr const char* note =
      "a query whose keys are all masked gives the mean of the values, as in ONNX Runtime; the specification says "
      "zeros";

  static bool is_causal(Node node) { return node.int_attribute("is_causal", 0) != 0; }
  static Dim past_of(Node node) { return node.input(4) ? node.input(4).shape()[2] : Dim(0); }
  static bool is_decomposable(Node node) {
    return std::ranges::all_of(node.inputs(), [](Value input) { return !input || input.shape().ranked(); });
  }

  void refuse_disputed(const Rewriter<needs>& rw, Node node) const {
    const auto refuse = [&](const char* reason) {
      throw ModelError(concat(node.label(), " can't be converted to opset ", target, ": ", reason));
    };
    const Dim keys = node.input(1).shape()[-2];
    const Value mask = node.input(3);
    if (const char* reason = passes::detail::decomposition::masking_dispute(rw, node)) refuse(reason);
    if (mask && (mask.shape().has_rank(0) || !rw.proven(mask.shape()[-1] == keys + past_of(node))))
      refuse("its mask may be shorter than the keys");
  }

  /// ONNX Runtime hides a key with the lowest finite number, not with minus infinity.
  static Value as_one_bias(Rewriter<needs>& rw, Node node) {
    const ElementType type =
        node.input(3).element_type() == ElementType::Double ? ElementType::Double : ElementType::Float;
    const Value lowest = rw.scalar(type, std::numeric_limits<float>::lowest());
    Value bias = node.input(3);
    if (bias.element_type() == ElementType::Bool) bias = rw.add(op::Where, {bias, rw.scalar(type, 0), lowest});
    if (!is_causal(node)) return bias;
    if (bias.element_type() != type) bias = rw.add(op::Cast, {bias}, {{"to", type}});
    const auto places = [&](Dim start, Dim count) {
      return rw.add(op::Range, {rw.size_value(start), rw.size_value(start + count), rw.size_value(1)});
    };
    const Value queries = rw.unsqueeze(places(past_of(node), node.input(0).shape()[-2]), {1});
    return rw.add(op::Where, {rw.add(op::Greater, {places(0, bias.shape()[-1]), queries}), lowest, bias});
  }
};

}  // namespace dimguard::detail::opsets
