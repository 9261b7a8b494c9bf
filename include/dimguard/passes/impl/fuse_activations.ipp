#pragma once

#include <cmath>

#include "dimguard/passes/fuse_activations.hpp"
#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes::detail::activations {

inline bool is_float(Value value) { return value.element_type() == ElementType::Float; }
inline bool are_numbers(Value first, Value second) { return is_single(first) && is_single(second); }

/// A Clip's bounds are attributes until opset 11.
inline bool clips_to(Node clip, double high) {
  if (clip.opset() < 11) return clip.float_attribute("min", -1) == 0 && clip.float_attribute("max", -1) == high;
  return clip.input(1) && clip.input(2) && is_filled_with(clip.input(1), 0) && is_filled_with(clip.input(2), high);
}
inline bool clips_to_one(Node clip) { return clips_to(clip, 1); }
inline bool clips_to_six(Node clip) { return clips_to(clip, 6); }

inline Result clipped(BasicRewriter& rw, Value value, Value low, Value high) {
  if (!are_numbers(low, high)) return decline("a bound has several elements");
  const ElementType type = value.element_type();
  const bool is_whole = type == ElementType::Int32 || type == ElementType::Int64;
  if (!is_float(value) && (rw.opset() < 12 || (!is_common_float(type) && !is_whole)))
    return decline("runtimes have no Clip of this type");
  const Tensor& from = *low.tensor();
  const Tensor& to = *high.tensor();
  if (is_whole ? from.integer_at(0) > to.integer_at(0) : !(from.double_at(0) <= to.double_at(0)))
    return decline("the bounds are not in order");
  if (rw.opset() < 11) return rw.add(op::Clip, {value}, {{"min", from.double_at(0)}, {"max", to.double_at(0)}});
  return rw.add(op::Clip, {value, rw.literal(from.reshaped({})), rw.literal(to.reshaped({}))});
}

/// A bound that a Clip lacks is the type's largest finite number, so it shows beside an infinite one.
inline bool are_finite(Value low, Value high) {
  return are_numbers(low, high) && std::isfinite(low.tensor()->double_at(0)) &&
         std::isfinite(high.tensor()->double_at(0));
}

inline Result clipped_from_zero(BasicRewriter& rw, Value value, Value high) {
  return clipped(rw, value, rw.scalar(value.element_type(), 0), high);
}

inline Value ramp(BasicRewriter& rw, Value value, Value slope, Value offset) {
  return rw.add(op::HardSigmoid, {value},
                {{"alpha", slope.tensor()->double_at(0)}, {"beta", offset.tensor()->double_at(0)}});
}

inline bool is_gate_of_hard_swish(Node gate) {
  return std::abs(gate.float_attribute("alpha", 0.2F) - 1.0F / 6) < 1e-7F && gate.float_attribute("beta", 0.5F) == 0.5F;
}

inline void fuse(Rewriter<Needs<>>& rw) {
  static const auto rules = [] {
    const auto sixth = [](const auto& value) { return either(value / 6, value * (1.0 / 6)); };
    const auto relu6 = Clip(x + 3, etc).as(inner);
    const auto gate = HardSigmoid(x).with({"alpha", 1.0F / 6}).with({"beta", 0.5F});
    return rule_set(rule("max-min", either(Min(Max(x, c), k), Max(Min(x, k), c))).exclusive().to(clipped, x, c, k),
                    rule("relu-min", either(Min(Relu(x), k), Relu(Min(x, k)))).exclusive().to(clipped_from_zero, x, k),
                    rule("clip-chain", either(Clip(Clip(x, c), absent, k), Clip(Clip(x, absent, k), c)))
                        .when("the bounds are finite", are_finite, c, k)
                        .exclusive()
                        .to(clipped, x, c, k),
                    rule("hard-sigmoid", sixth(relu6))
                        .when("it is float", is_float, x)
                        .when("the Clip is from 0 to 6", clips_to_six, inner)
                        .exclusive()
                        .to(gate),
                    rule("clipped-line", Clip(x * c + k, etc))
                        .when("it is float", is_float, x)
                        .when("the Clip is from 0 to 1", clips_to_one, matched)
                        .when("slope and offset are numbers", are_numbers, c, k)
                        .exclusive()
                        .to(ramp, x, c, k),
                    rule("hard-gate", either(sixth(x * relu6), sixth(x) * relu6))
                        .when("it is float", is_float, x)
                        .when("the Clip is from 0 to 6", clips_to_six, inner)
                        .exclusive()
                        .to(x * gate),
                    rule("hard-swish", x * HardSigmoid(x).as(inner))
                        .when("it is float", is_float, x)
                        .when("the HardSigmoid is (x + 3) / 6", is_gate_of_hard_swish, inner)
                        .exclusive()
                        .to(HardSwish(x)));
  }();
  rules(rw);
}

}  // namespace dimguard::passes::detail::activations

namespace dimguard::passes {

DIMGUARD_INLINE void FuseActivations::operator()(Rewriter<needs>& rw) const { detail::activations::fuse(rw); }

}  // namespace dimguard::passes
