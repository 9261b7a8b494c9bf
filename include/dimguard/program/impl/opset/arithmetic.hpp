// What changed between opsets in elementwise operators, reductions and quantization.
#pragma once

#include "dimguard/program/impl/opset/layout.hpp"

namespace dimguard::detail::opsets {

/// In the narrowest type for which runtimes have every operator.
inline Value widened_integer(Respelling& r, Value value) {
  return bit_width(value.element_type()) < 32 ? r.cast(value, ElementType::Int32) : value;
}

inline void raise_clip(Respelling& r) {
  for (const std::size_t index : {1U, 2U}) {
    const char* name = index == 1 ? "min" : "max";
    if (r.node.attribute(name) != nullptr) r.give_input(index, r.number_like(r.input(), r.node.float_attribute(name)));
    r.drop(name);
  }
}

/// Before opset 12 it takes no integers, and in ONNX Runtime no doubles.
inline void lower_clip(Respelling& r) {
  if (!is_integer(r.input().element_type()) && r.input().element_type() != ElementType::Double) return;
  Value result = r.input();
  if (r.input(1)) result = r.add(op::Max, {result, r.input(1)});
  r.replace({r.input(2) ? r.add(op::Min, {result, r.input(2)}) : result});
}

inline void lower_integer_extreme(Respelling& r) {
  const ElementType type = r.input().element_type();
  if (!is_integer(type)) return;
  // ONNX Runtime has no Where for the wide unsigned types. Casts keep their bits.
  const auto as_chosen = [&](Value value) {
    return is_signed(value.element_type()) ? value : r.cast(value, ElementType::Int64);
  };
  Value result = widened_integer(r, r.input());
  for (std::size_t index = 1; index < r.node.input_count(); ++index) {
    const Value other = widened_integer(r, r.input(index));
    const Value wins = r.add(r.node.op() == op::Max ? op::Greater : op::Less, {other, result});
    result = r.cast(r.add(op::Where, {wins, as_chosen(other), as_chosen(result)}), other.element_type());
  }
  r.replace({r.cast(result, type)});
}

inline void lower_integer_relu(Respelling& r) {
  if (!is_integer(r.input().element_type())) return;
  const Value x = widened_integer(r, r.input());
  r.replace({r.cast(r.add(op::Max, {x, r.number_like(x, 0)}), r.input().element_type())});
}

inline void raise_integer_erf(Respelling& r) {
  if (!is_integer(r.input().element_type())) return;
  r.replace({r.cast(r.add(op::Erf, {r.cast(r.input(), ElementType::Float)}), r.input().element_type())});
}

/// Before opset 12, base and exponent have one floating-point type.
inline void lower_pow(Respelling& r) {
  const ElementType base = r.type_of(r.input());
  if (is_floating(base) && base == r.type_of(r.input(1))) return;
  if (is_integer(base) && bit_width(base) > 32) r.fail(concat("there it does not take ", base));
  const Values operands{r.cast(r.input(0), ElementType::Double), r.cast(r.input(1), ElementType::Double)};
  r.replace({r.cast(r.add(op::Pow, operands), base)});
}

inline void lower_reduction(Respelling& r) {
  if (r.constant_input(1).empty() && r.node.int_attribute("noop_with_empty_axes", 0) != 0)
    return r.replace({r.reduce(r.node.op(), r.unsqueeze(r.input(), {0}), {0}, false)});
  r.drop("noop_with_empty_axes");
  lower_axes(r);
}

/// The last extreme is the first one of the reversed axis.
inline void lower_last_index(Respelling& r) {
  if (r.node.int_attribute("select_last_index", 0) == 0) return;
  const std::int64_t axis = r.node.int_attribute("axis", 0);
  r.drop("select_last_index");
  const Value first = r.add_like(r.node, {r.slice(r.input(), {-1}, {INT64_MIN}, {axis}, {-1})}).output();
  const Value last = r.add(op::Sub, {r.squeeze(r.size_of(r.input(), axis), {0}), r.scalar(ElementType::Int64, 1)});
  r.replace({r.add(op::Sub, {last, first})});
}

inline void raise_top_k(Respelling& r) {
  r.give_input(1, r.integers({r.node.int_attribute("k")}));
  r.drop("k");
}

inline void raise_dft(Respelling& r) {
  r.give_input(2, r.literal(Tensor::scalar(r.node.int_attribute("axis", 1))));
  r.drop("axis");
}

inline void lower_dft(Respelling& r) {
  r.set({"axis", r.input(2) ? r.constant_input(2).at(0) : -2});
  r.give_input(2, {});
}

/// Before opset 13 there is one scale for the whole tensor, so one for each channel is applied by arithmetic.
inline void lower_quantization_axis(Respelling& r) {
  if (r.rank_of(r.input(1)) == 0 || r.proven(r.input(1).shape().element_count() == 1)) return r.drop("axis");
  const std::int64_t axis = r.from_front(r.node.int_attribute("axis", 1));
  const auto along_axis = [&](Value list) {
    return r.along_axis(r.cast(list, ElementType::Float), axis, r.rank_of(r.input()));
  };
  const Value scale = along_axis(r.input(1));
  const ElementType type = r.type_of(r.node.output());
  if (type != ElementType::Float && type != ElementType::Int8 && type != ElementType::UInt8)
    r.fail(concat("there it does not give ", type));
  Value x = r.cast(r.input(), ElementType::Float);
  if (r.node.op() == op::DequantizeLinear)
    return r.replace({r.add(op::Mul, {r.input(2) ? r.add(op::Sub, {x, along_axis(r.input(2))}) : x, scale})});
  x = r.add(op::Round, {r.add(op::Div, {x, scale})});
  if (r.input(2)) x = r.add(op::Add, {x, along_axis(r.input(2))});
  const double least = type == ElementType::Int8 ? -128 : 0;
  r.replace({r.cast(r.add(op::Clip, {x, r.number_like(scale, least), r.number_like(scale, least + 255)}), type)});
}

inline void lower_quantization_blocks(Respelling& r) {
  if (r.node.int_attribute("block_size", 0) != 0) r.fail("there it has no blocks");
  if (r.node.op() != op::QuantizeLinear || r.node.attribute("output_dtype") == nullptr) return;
  r.drop("output_dtype");
  if (r.input(2)) return;
  const Value zero = r.literal(Tensor(r.type_of(r.node.output()), {}));  // its type is that of the result
  r.give_input(2, r.rank_of(r.input(1)) == 0 ? zero : r.add(op::Expand, {zero, r.add(op::Shape, {r.input(1)})}));
}

/// Before opset 23, the scale's type is that of the arithmetic and of the real numbers.
inline void lower_quantization_types(Respelling& r) {
  const bool quantizes = r.node.op() == op::QuantizeLinear;
  const char* name = quantizes ? "precision" : "output_dtype";
  const ElementType scale = r.type_of(r.input(1));
  const auto stated = static_cast<ElementType>(r.node.int_attribute(name, 0));
  if (stated == ElementType::Undefined || stated == scale) r.drop(name);
  if (quantizes && is_floating(r.input().element_type()) && r.input().element_type() != scale)
    r.fail("there its input and its scale must have one type");
}

}  // namespace dimguard::detail::opsets
