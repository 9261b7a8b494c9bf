// Operators that another opset lacks, in terms of those that it has. The composite ones are `passes::Decompose`'s;
// these are no simpler afterwards, so only a conversion wants them replaced.
#pragma once

#include <numbers>

#include "dimguard/convert/impl/expansions/einsum.hpp"
#include "dimguard/convert/impl/expansions/fourier.hpp"
#include "dimguard/convert/impl/expansions/indexing.hpp"
#include "dimguard/convert/impl/expansions/sampling.hpp"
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

inline Value bernoulli(Respelling& r) {
  Attributes attributes{{"dtype", r.type_of(r.input())}};
  if (const Attribute* seed = r.node.attribute("seed")) attributes.push_back(*seed);
  const Value drawn = r.add(op::RandomUniformLike, {r.input()}, std::move(attributes));
  return r.cast(r.add(op::Less, {drawn, r.input()}), r.type_of(r.node.output()));
}

/// `constant - first * cos(x) + second * cos(2 * x)`, where x goes once around the circle.
inline Value cosine_window(Respelling& r, double constant, double first, double second) {
  if (!is_floating(r.type_of(r.node.output()))) return {};  // the last bit would decide between 0 and 1
  const Value size = r.cast(r.input(), ElementType::Float);
  const auto times = [&](Value value, double factor) { return r.add(op::Mul, {value, r.number_like(size, factor)}); };
  const Value period = r.node.int_attribute("periodic", 1) != 0 ? size : r.add(op::Sub, {size, r.number_like(size, 1)});
  const Value x = r.add(op::Div, {times(r.count_up_to(size), 2 * std::numbers::pi), period});
  Value window = r.add(op::Sub, {r.number_like(size, constant), times(r.add(op::Cos, {x}), first)});
  if (second != 0) window = r.add(op::Add, {window, times(r.add(op::Cos, {times(x, 2)}), second)});
  return r.cast(window, r.type_of(r.node.output()));
}

inline Value bitwise_not(Respelling& r) {
  const ElementType type = r.type_of(r.input());
  const Value all_ones = r.literal(Tensor::from_integers(type, {}, Ints{-1}));
  return r.add(op::Sub, {all_ones, r.input()});
}

/// A depthwise Conv over the state and the input, whose last columns are the next state.
inline void causal_convolution(Respelling& r) {
  const MaybeConstant channels = r.rank_of(r.input(1)) == 3 ? r.constant(r.input(1).shape()[0]) : MaybeConstant();
  if (!channels || r.rank_of(r.input()) != 3) return;
  const auto zeros_in_front = [&] {
    const Value count = r.add(op::Sub, {r.size_of(r.input(1), 2), r.integers({1})});
    return r.add(op::Concat, {r.integers({0, 0}), count, r.integers({0, 0, 0})}, {{"axis", 0}});
  };
  const Value all = r.input(3) ? r.add(op::Concat, {r.input(3), r.input()}, {{"axis", 2}})
                               : r.add(op::Pad, {r.input(), zeros_in_front()});
  // Conv refuses an input that is shorter than its kernel.
  if (!r.proven(r.input().shape()[2] > 0)) r.fail("that has it only as a Conv, for sequences that are never empty");
  Value y = r.add(op::Conv, {all, r.input(1), r.input(2)}, {{"group", channels.value()}});
  if (r.node.string_attribute("activation", "none") != "none") y = r.add(op::Mul, {y, r.add(op::Sigmoid, {y})});
  r.replace({y, r.add(op::Slice, {all, r.size_of(r.input(), 2), r.integers({INT64_MAX}), r.integers({2})})});
}

inline Value expand_standard(Respelling& r) {
  switch (r.node.op()) {
    case op::AffineGrid:
      return affine_grid(r);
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
    case op::CenterCropPad:
      return center_crop_pad(r);
    case op::DFT:
      return fourier_transform(r);
    case op::Einsum:
      return einsum(r);
    case op::GridSample:
      return grid_sample(r);
    case op::GreaterOrEqual:
    case op::LessOrEqual:
      return compare_or_equal(r);
    case op::HammingWindow:
      return cosine_window(r, 25.0 / 46, 21.0 / 46, 0);
    case op::HannWindow:
      return cosine_window(r, 0.5, 0.5, 0);
    case op::Pad:
      return wrapped(r);
    case op::STFT:
      return short_time_transform(r);
    case op::TensorScatter:
      return tensor_scatter(r);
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
  if (r.node.op() == op::CausalConvWithState) return causal_convolution(r);
  if (r.node.opset() > newest_opset || !r.input() || r.node.output_count() != 1) return;
  if (const Value result = r.node.op() == op::Other ? expand_withdrawn(r) : expand_standard(r)) r.replace({result});
}

}  // namespace dimguard::detail::opsets
