#pragma once

#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/passes/move_quantized_views.hpp"

namespace dimguard::passes::detail::quantization {

/// Moves the selections between a DequantizeLinear and `quantize` before both, which then cancel.
inline Result selecting_integers(BasicRewriter& rw, Node quantize) {
  constexpr std::size_t most_steps = 8;
  std::vector<Node> steps;
  Node source = private_producer(quantize.input(0), quantize);
  while (source.is(Trait::Selection) && source.output_count() == 1 && steps.size() < most_steps) {
    const Value before = steps.emplace_back(source).input(0);
    source = before.producer().op() == op::DequantizeLinear ? before.producer() : private_producer(before, quantize);
  }
  if (source.op() != op::DequantizeLinear || source.input(1) != quantize.input(1) ||
      source.input(2) != quantize.input(2))
    return decline("it selects from no DequantizeLinear with the same scale and zero point");
  Value integers = source.input(0);
  if (integers.element_type() != quantize.output().element_type()) return decline("the integers change their type");
  // On x86, ONNX Runtime makes signed pairs unsigned before it looks for quantized operators, but only adjacent ones.
  if (integers.element_type() == ElementType::Int8 && integers.producer().op() == op::QuantizeLinear)
    return decline("ONNX Runtime needs a signed QuantizeLinear right before its DequantizeLinear");
  for (; !steps.empty(); steps.pop_back()) {
    if (!steps.back().is(Trait::View) && steps.back().op() != op::Transpose && steps.back().op() != op::Slice &&
        steps.back().op() != op::Gather) {
      return decline("runtimes may lack this selection for integers");
    }
    integers = with_input(rw, steps.back(), 0, integers);
  }
  return with_input(rw, quantize, 0, with_input(rw, source, 0, integers));
}

inline Result without_first_view(BasicRewriter& rw, Node last, Node conversion, Value source) {
  return view_as(rw, last, with_input(rw, conversion, 0, source), last.output().shape());
}

/// One scale for 8 bits.
inline bool is_plain(Node conversion) {
  const ElementType type =
      (conversion.op() == op::QuantizeLinear ? conversion.output() : conversion.input(0)).element_type();
  return (type == ElementType::Int8 || type == ElementType::UInt8) && is_single(conversion.input(1)) &&
         conversion.int_attribute("block_size", 0) == 0;
}

inline Rules<Needs<>> view_rules() {
  constexpr const char* plain = "it has 8 bits and one scale";
  const auto view = having(Trait::View);
  return rule_set(
      rule("quantized-selection", QuantizeLinear(having(Trait::Selection)(etc), c, etc))
          .when(plain, is_plain, matched)
          .to(selecting_integers, matched),
      rule("view-across-quantization", view(one_of(QuantizeLinear, DequantizeLinear)(view(x, etc), etc).as(inner), etc))
          .when(plain, is_plain, inner)
          .exclusive()
          .to(without_first_view, matched, inner, x));
}

}  // namespace dimguard::passes::detail::quantization

namespace dimguard::passes {

DIMGUARD_INLINE void MoveQuantizedViews::operator()(Rewriter<needs>& rw) const {
  static const auto rules = detail::quantization::view_rules();
  rules(rw);
}

}  // namespace dimguard::passes
