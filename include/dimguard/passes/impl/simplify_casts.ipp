#pragma once

#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/passes/simplify_casts.hpp"

namespace dimguard::passes {
namespace detail {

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

inline bool can_skip_middle(Value source, Value between, Value result) {
  const ElementType from = source.element_type();
  const ElementType middle = between.element_type();
  const ElementType to = result.element_type();
  if (!is_ordinary(from) || !is_ordinary(middle) || !is_ordinary(to) || !holds_every_value(middle, from)) return false;
  // An integer that does not fit another wraps, but the same number as a float does not.
  return is_floating(from) || !is_floating(middle) || !is_integer(to) || holds_every_value(to, from);
}

/// 8 bits survive a float's rounding.
inline bool survives_scale(Value quantized, Value scale) {
  return is_integer(quantized.element_type()) && bit_width(quantized.element_type()) == 8 && is_single(scale) &&
         scale.tensor()->double_at(0) > 1e-30 && scale.tensor()->double_at(0) < 1e30;
}

inline Rules<Needs<>> cast_rules() {
  constexpr auto zero = maybe<"zero">;
  const auto chain = [] {
    return rule("cast-chain", Cast(Cast(x).as(inner)))
        .when("the first Cast loses nothing", can_skip_middle, x, inner, matched);
  };
  return rule_set(rule("cast-like", CastLike(x, anything)).to(Cast(x).like(matched).with("to", element_type(matched))),
                  chain().when(element_type(x) == element_type(matched)).to(x), chain().to(like(matched)(x)),
                  rule("requantization", QuantizeLinear(DequantizeLinear(x, c, zero).as(inner), c, zero))
                      .when(element_type(inner) == ElementType::Float && element_type(c) == ElementType::Float)
                      .when(attribute(matched, "precision", 0) == 0)
                      .when("it has 8 bits, and one moderate scale", survives_scale, matched, c)
                      .to(x));
}

}  // namespace detail

DIMGUARD_INLINE void SimplifyCasts::operator()(Rewriter<needs>& rw) const {
  static const auto rules = detail::cast_rules();
  rules(rw);
}

}  // namespace dimguard::passes
