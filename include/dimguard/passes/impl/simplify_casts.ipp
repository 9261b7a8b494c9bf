#pragma once

#include "dimguard/passes/impl/peephole.hpp"
#include "dimguard/passes/simplify_casts.hpp"

namespace dimguard::detail::peephole {

/// The binary digits that an ordinary type holds exactly, without the sign.
inline std::size_t exact_digits(ElementType type) {
  switch (type) {
    case ElementType::Bool:
      return 1;
    case ElementType::BFloat16:
      return 8;
    case ElementType::Float16:
      return 11;
    case ElementType::Float:
      return 24;
    case ElementType::Double:
      return 53;
    default:
      return bit_width(type) - (is_signed(type) ? 1 : 0);
  }
}

/// Whether `to` has every value of `from`. Both are ordinary.
inline bool holds_every_value(ElementType to, ElementType from) {
  if (is_floating(from)) return to == from || (is_floating(to) && bit_width(to) > bit_width(from));
  return exact_digits(to) >= exact_digits(from) && (is_signed(to) || !is_signed(from));
}

inline bool name_cast_type(BasicRewriter& rw, Node node) {
  Attributes attributes = node.attributes();
  attributes.emplace_back("to", node.output().element_type());
  return rewrite_to(rw, node, rw.add(op::Cast, {node.input(0)}, std::move(attributes)), "cast-like");
}

inline bool merge_casts(BasicRewriter& rw, Node node) {
  const Node first = node.input(0).producer();
  if (first.op() != op::Cast) return false;
  const Value source = first.input(0);
  const ElementType from = source.element_type();
  const ElementType middle = first.output().element_type();
  const ElementType to = node.output().element_type();
  if (!is_ordinary(from) || !is_ordinary(middle) || !is_ordinary(to) || !holds_every_value(middle, from)) return false;
  // An integer that does not fit another wraps, but the same number as a float does not.
  if (!is_floating(from) && is_floating(middle) && is_integer(to) && !holds_every_value(to, from)) return false;
  return rewrite_to(rw, node, to == from ? source : with_input(rw, node, 0, source), "cast-chain");
}

/// QuantizeLinear(DequantizeLinear(q)) with one scale and zero point is `q`: 8 bits survive a float's rounding.
inline bool drop_requantization(BasicRewriter& rw, Node node) {
  const Node unpacking = node.input(0).producer();
  if (unpacking.op() != op::DequantizeLinear || node.input(0).element_type() != ElementType::Float) return false;
  if (node.input(1) != unpacking.input(1) || node.input(2) != unpacking.input(2)) return false;
  const ElementType type = node.output().element_type();
  const Tensor* scale = node.input(1).tensor();
  if (!is_integer(type) || bit_width(type) != 8 || node.int_attribute("precision", 0) != 0) return false;
  if (scale == nullptr || scale->count() != 1 || scale->type() != ElementType::Float) return false;
  return scale->double_at(0) > 1e-30 && scale->double_at(0) < 1e30 &&
         rewrite_to(rw, node, unpacking.input(0), "requantization");
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void SimplifyCasts::operator()(Rewriter<needs>& rw) const {
  namespace peephole = detail::peephole;
  peephole::run_rules(rw, rw.nodes(op::CastLike), peephole::name_cast_type);
  peephole::run_rules(rw, rw.nodes(op::Cast), peephole::merge_casts);
  peephole::run_rules(rw, rw.nodes(op::QuantizeLinear), peephole::drop_requantization);
}

}  // namespace dimguard::passes
