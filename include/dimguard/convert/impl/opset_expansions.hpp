// Operators that another opset lacks, in terms of those that it has. The composite ones are `passes::Decompose`'s;
// these are no simpler afterwards, so only a conversion wants them replaced.
#pragma once

#include <numbers>

#include "dimguard/program/impl/opset/arithmetic.hpp"

namespace dimguard::detail::opsets {

inline Value compare_or_equal(Respelling& r) {
  const bool greater = r.node.op() == op::GreaterOrEqual;
  const Values pair = r.node.inputs();
  if (is_integer(r.input().element_type())) {
    const Values wide{widened_integer(r, pair[0]), widened_integer(r, pair[1])};
    return r.add(op::Not, {r.add(greater ? op::Less : op::Greater, wide)});
  }
  return r.add(op::Or, {r.add(greater ? op::Greater : op::Less, pair), r.add(op::Equal, pair)});  // false for NaN
}

inline Value count_up_to(Respelling& r, Value end) {
  return r.add(op::Range, {r.number_like(end, 0), end, r.number_like(end, 1)});
}

inline Value triangle(Respelling& r) {
  const auto places = [&](std::int64_t axis) { return count_up_to(r, r.squeeze(r.size_of(r.input(), axis), {0})); };
  const Value diagonal = r.add(op::Sub, {places(-1), r.unsqueeze(places(-2), {1})});
  const Value kept = r.input(1) ? r.input(1) : r.scalar(ElementType::Int64, 0);
  const Value cleared = r.add(r.node.int_attribute("upper", 1) != 0 ? op::Less : op::Greater, {diagonal, kept});
  const ElementType type = r.type_of(r.input());
  if (type == ElementType::Bool) return r.add(op::And, {r.input(), r.add(op::Not, {cleared})});
  return r.add(op::Where, {cleared, r.literal(Tensor(type, {})), r.input()});
}

inline Value bernoulli(Respelling& r) {
  Attributes attributes{{"dtype", r.type_of(r.input())}};
  if (const Attribute* seed = r.node.attribute("seed")) attributes.push_back(*seed);
  const Value drawn = r.add(op::RandomUniformLike, {r.input()}, std::move(attributes));
  return r.cast(r.add(op::Less, {drawn, r.input()}), r.type_of(r.node.output()));
}

/// `constant - first * cos(x) + second * cos(2 * x)`, where x goes once around the circle.
inline Value cosine_window(Respelling& r, double constant, double first, double second) {
  const Value size = r.cast(r.input(), ElementType::Float);
  const auto times = [&](Value value, double factor) { return r.add(op::Mul, {value, r.number_like(size, factor)}); };
  const Value period = r.node.int_attribute("periodic", 1) != 0 ? size : r.add(op::Sub, {size, r.number_like(size, 1)});
  const Value x = r.add(op::Div, {times(count_up_to(r, size), 2 * std::numbers::pi), period});
  Value window = r.add(op::Sub, {r.number_like(size, constant), times(r.add(op::Cos, {x}), first)});
  if (second != 0) window = r.add(op::Add, {window, times(r.add(op::Cos, {times(x, 2)}), second)});
  return r.cast(window, r.type_of(r.node.output()));
}

inline Value bitwise_not(Respelling& r) {
  const ElementType type = r.type_of(r.input());
  const Value all_ones = r.literal(Tensor::from_integers(type, {}, Ints{-1}));
  return r.add(op::Sub, {all_ones, r.input()});
}

inline Value expand_standard(Respelling& r) {
  switch (r.node.op()) {
    case op::Bernoulli:
      return bernoulli(r);
    case op::BitwiseNot:
      return bitwise_not(r);
    case op::BlackmanWindow:
      return cosine_window(r, 0.42, 0.5, 0.08);
    case op::CastLike: {
      Attributes attributes = r.node.attributes();
      attributes.emplace_back("to", r.type_of(r.input(1)));
      return r.add(op::Cast, {r.input()}, std::move(attributes));
    }
    case op::GreaterOrEqual:
    case op::LessOrEqual:
      return compare_or_equal(r);
    case op::HammingWindow:
      return cosine_window(r, 25.0 / 46, 21.0 / 46, 0);
    case op::HannWindow:
      return cosine_window(r, 0.5, 0.5, 0);
    case op::Trilu:
      return triangle(r);
    default:
      return {};
  }
}

inline Value crop(Respelling& r) {
  const Ints* border = r.node.ints_attribute("border");  // left, top, right, bottom
  const Ints* size = r.node.ints_attribute("scale");
  if (border == nullptr || border->size() != 4 || (size != nullptr && size->size() != 2)) return {};
  const Ints starts{(*border)[1], (*border)[0]};
  const auto end = [&](std::size_t axis) {
    const std::int64_t margin = (*border)[3 - axis];
    return size != nullptr ? starts[axis] + (*size)[axis] : margin == 0 ? INT64_MAX : -margin;
  };
  return r.slice(r.input(), starts, {end(0), end(1)}, {2, 3});
}

/// The experimental operators, which ONNX withdrew with opset 10.
inline Value expand_withdrawn(Respelling& r) {
  const std::string& name = r.node.op_type();
  const auto number = [&](const char* attribute, float fallback) {
    return r.number_like(r.input(), r.node.float_attribute(attribute, fallback));
  };
  const auto times = [&](Value value, const char* attribute) { return r.add(op::Mul, {value, number(attribute, 1)}); };
  if (name == "Affine") return r.add(op::Add, {times(r.input(), "alpha"), number("beta", 0)});
  if (name == "Crop") return crop(r);
  if (name == "DynamicSlice") return r.add(op::Slice, r.node.inputs());
  if (name == "ParametricSoftplus") return times(r.add(op::Softplus, {times(r.input(), "beta")}), "alpha");
  if (name == "Scale") return times(r.input(), "scale");
  if (name == "ScaledTanh") return times(r.add(op::Tanh, {times(r.input(), "beta")}), "alpha");
  if (name == "ImageScaler") {
    const std::vector<float>* bias = r.node.floats_attribute("bias");
    if (bias == nullptr) return times(r.input(), "scale");
    const Value by_channel = r.literal(Tensor::of({std::ssize(*bias), 1, 1}, *bias));
    return r.add(op::Add, {times(r.input(), "scale"), r.cast(by_channel, r.type_of(r.input()))});
  }
  if (name != "MeanVarianceNormalization") return {};
  const Ints axes = r.node.int_attribute("across_channels", 0) != 0 ? Ints{0, 1, 2, 3} : Ints{0, 2, 3};
  const Value centred = r.add(op::Sub, {r.input(), r.reduce(op::ReduceMean, r.input(), axes, true)});
  if (r.node.int_attribute("normalize_variance", 1) == 0) return centred;
  const Value variance = r.reduce(op::ReduceMean, r.add(op::Mul, {centred, centred}), axes, true);
  return r.add(op::Div, {centred, r.add(op::Sqrt, {variance})});
}

inline void expand(Respelling& r) {
  if (r.node.op() == op::OptionalGetElement || r.node.op() == op::OptionalHasElement) return lower_optional(r);
  if (r.node.opset() > newest_opset || !r.input() || r.node.output_count() != 1) return;
  if (const Value result = r.node.op() == op::Other ? expand_withdrawn(r) : expand_standard(r)) r.replace({result});
}

}  // namespace dimguard::detail::opsets
