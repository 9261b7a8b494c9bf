// What an operator does with its operands' axes, by family.
#pragma once

#include <algorithm>
#include <numeric>

#include "dimguard/convert/impl/batching/layout.hpp"
#include "dimguard/ir/impl/einsum_equation.hpp"

namespace dimguard::detail::batching {

using Indices = std::vector<std::size_t>;

inline Indices counting(std::size_t first, std::size_t end) {
  Indices indices(end - std::min(first, end));
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

inline bool holds(const Indices& indices, std::size_t index) { return std::ranges::count(indices, index) > 0; }
inline std::size_t rank_of(Value value) { return value.shape().rank(); }
inline std::size_t from_front(std::int64_t axis, std::size_t rank) {
  return static_cast<std::size_t>(axis < 0 ? axis + as_number(rank) : axis);
}
inline std::size_t axis_attribute(Node node, std::int64_t fallback) {
  return from_front(node.int_attribute("axis", fallback), rank_of(node.input(0)));
}

/// As `qualified_op_type`, but empty for a node that may mean something else than its name says.
inline std::string known_name(Node node) {
  const NodeData& data = *data_of(node);
  if (data.is_unknown_variant() || node.calls_function()) return {};
  const std::string name = qualified_op_type(data);
  const bool is_runtimes_own = name.ends_with("LayerNormalization") && node.opset() <= newest_opset;
  return node.op() != op::Other || !node.domain().empty() || is_runtimes_own ? name : "";
}

inline bool is_named(Node node, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, known_name(node)) > 0;
}

/// A list that older opsets have as an attribute, and newer ones as an input. Nothing if it is absent.
inline std::optional<Ints> listed(Node node, std::string_view attribute, std::size_t input) {
  if (const Ints* list = node.ints_attribute(attribute)) return *list;
  if (!node.input(input)) return std::nullopt;
  if (std::optional<Ints> list = node.input(input).integers()) return list;
  const bool is_default = data_of(node.input(input))->initializer != nullptr;
  throw Obstacle(concat("its ", attribute, " input ", quote(node.input(input).name()), " is no constant",
                        is_default ? ", since a caller may override it; if none does, use --constant-weights" : ""));
}

inline Indices from_front(const Ints& axes, std::size_t rank) {
  Indices indices;
  for (const std::int64_t axis : axes) indices.push_back(from_front(axis, rank));
  return indices;
}

/// Whether an element of such a list is known to be `number`.
inline bool lists(Node node, std::string_view attribute, std::size_t input, std::size_t place, std::int64_t number) {
  if (const Attribute* list = node.attribute(attribute)) {
    if (list->kind != Attribute::Kind::Floats) return list->integers.at(place) == number;
    return node.floats_attribute(attribute)->at(place) == static_cast<float>(number);
  }
  const Value list = node.input(input);
  if (const Tensor* tensor = list.tensor()) return tensor->double_at(place) == static_cast<double>(number);
  const Elements* known = data_of(list)->elements.get();
  return known != nullptr && known->values.at(place).is(number * known->denominator);
}

inline std::size_t length_of(Value list) {
  const MaybeConstant length = constant(list.shape().element_count());
  if (!length) throw Obstacle(concat("the length of ", quote(list.name()), " is not known"));
  return static_cast<std::size_t>(length.value());
}

/// The axes of which the lists of a Slice, Pad, Resize or CenterCropPad speak.
inline Indices listed_axes(Node node) {
  const std::size_t rank = rank_of(node.input(0));
  const bool has_input = node.op() == op::Slice || node.op() == op::Pad;
  if (const std::optional<Ints> axes = listed(node, "axes", has_input ? 3 : SIZE_MAX)) return from_front(*axes, rank);
  if (node.op() != op::Slice) return counting(0, rank);
  return counting(0, node.input(1) ? length_of(node.input(1)) : node.ints_attribute("starts")->size());
}

inline bool resizes_to_sizes(Node node) { return node.input(3) && length_of(node.input(3)) > 0; }
inline std::size_t scales_input(Node node) { return node.op() == op::Resize && node.opset() >= 11 ? 2 : 1; }
inline bool crops(Node node) {
  return node.string_attribute("coordinate_transformation_mode", "") == "tf_crop_and_resize";
}

/// Whether a Resize leaves an axis of scale 1 as it is. One mode shifts it by half an element.
inline bool keeps_unscaled_axes(Node node) {
  return node.string_attribute("coordinate_transformation_mode", "") != "tf_half_pixel_for_nn" ||
         (node.string_attribute("mode", "nearest") == "nearest" &&
          node.string_attribute("nearest_mode", "floor").ends_with("floor"));
}

/// Whether an operator with such lists leaves the axis at `place` in them as it is.
inline bool leaves_alone(Node node, const Indices& axes, std::size_t place) {
  const bool keeps_size = identical(node.input(0).shape()[axes[place]], node.output().shape()[axes[place]]);
  switch (node.op()) {
    case op::Slice:
      return keeps_size && lists(node, "starts", 1, place, 0) && (!node.input(4) || lists(node, "steps", 4, place, 1));
    case op::Pad:
      return lists(node, "pads", 1, place, 0) && lists(node, "pads", 1, axes.size() + place, 0);
    case op::Tile:
      return lists(node, "repeats", 1, place, 1);
    case op::CenterCropPad:
      return false;
    default:
      if (crops(node) || !keeps_unscaled_axes(node)) return false;
      if (!resizes_to_sizes(node)) return lists(node, "scales", scales_input(node), place, 1);
      return keeps_size && node.string_attribute("keep_aspect_ratio_policy", "stretch") == "stretch";
  }
}

/// An operator that works along some axes of operands of one rank, and treats each index of the others alike.
struct Along {
  Indices axes{};
  std::optional<std::size_t> attribute{};  ///< its attribute `axis`, if that names the axes
  Indices operands{0};
  bool drops_axes = false;
};

inline Along along_axis(Node node, std::int64_t fallback, Indices operands = {0}) {
  const std::size_t axis = axis_attribute(node, fallback);
  return {{axis}, axis, std::move(operands)};
}

inline Along from_axis_on(Node node, std::int64_t fallback) {
  const std::size_t axis = axis_attribute(node, fallback);
  return {counting(axis, rank_of(node.input(0))), axis};
}

inline Along along_reduced(Node node) {
  const std::size_t rank = rank_of(node.input(0));
  Along along = node.op() == op::ArgMax || node.op() == op::ArgMin
                    ? along_axis(node, 0)
                    : Along{from_front(listed(node, "axes", 1).value_or(Ints()), rank)};
  if (along.axes.empty() && node.int_attribute("noop_with_empty_axes", 0) == 0) along.axes = counting(0, rank);
  along.drops_axes = node.int_attribute("keepdims", 1) == 0;
  return along;
}

inline Along along_listed(Node node) {
  const Indices axes = listed_axes(node);
  Along along;
  for (std::size_t place = 0; place < axes.size(); ++place) {
    if (!leaves_alone(node, axes, place)) along.axes.push_back(axes[place]);
  }
  return along;
}

inline Along along_quantized(Node node) {
  if (node.int_attribute("block_size", 0) > 0) return along_axis(node, 1, counting(0, node.input_count()));
  return node.input(1).shape().element_count().is(1) ? Along() : along_axis(node, 1);
}

inline bool is_layer_norm(Node node) {
  return is_named(node, {"LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization"});
}

inline std::optional<Along> along_of_other_domain(Node node) {
  const std::size_t rank = rank_of(node.input(0));
  if (is_named(node, {"com.microsoft.QLinearSigmoid", "com.microsoft.QLinearLeakyRelu", "ai.onnx.ml.LabelEncoder",
                      "ai.onnx.ml.CategoryMapper", "ai.onnx.ml.Binarizer", "ai.onnx.ml.OneHotEncoder"}))
    return Along();
  if (is_named(node, {"com.microsoft.MatMulNBits", "com.microsoft.BiasGelu", "com.microsoft.FastGelu"}))
    return Along{{rank - 1}};
  if (is_named(node, {"com.microsoft.QuantizeLinear", "com.microsoft.DequantizeLinear"})) return along_quantized(node);
  if (is_named(node, {"com.microsoft.QLinearSoftmax"}))
    return node.int_attribute("opset") < 13 ? from_axis_on(node, -1) : along_axis(node, -1);
  if (!is_named(node, {"com.microsoft.QLinearConcat"})) return std::nullopt;
  Along along{{}, from_front(node.int_attribute("axis"), rank_of(node.output())), {}};
  along.axes = {*along.attribute};
  for (std::size_t input = 2; input < node.input_count(); input += 3) along.operands.push_back(input);
  return along;
}

inline std::optional<Along> along_of(Node node) {
  if (!node.input(0) || !node.input(0).shape().ranked()) return std::nullopt;
  if (node.is(Trait::Unary)) return Along();
  if (node.op() != op::Other && node.is(Trait::Reduction)) return along_reduced(node);
  if (is_layer_norm(node)) return from_axis_on(node, -1);
  const std::size_t rank = rank_of(node.input(0));
  switch (node.op()) {
    case op::Identity:
    case op::CastLike:
    case op::BitCast:
    case op::Dropout:
    case op::Bernoulli:
    case op::RandomNormalLike:
    case op::RandomUniformLike:
      return Along();
    case op::Max:
    case op::Mean:
    case op::Min:
    case op::Sum:  // they broadcast from opset 8
      return node.opset() < 8 ? std::optional(Along{.operands = counting(0, node.input_count())}) : std::nullopt;
    case op::Softmax:
    case op::LogSoftmax:
    case op::Hardmax:
      return node.opset() < 13 ? from_axis_on(node, 1) : along_axis(node, -1);
    case op::LpNormalization:
    case op::TopK:
      return along_axis(node, -1);
    case op::Split:
      return along_axis(node, 0);
    case op::Compress:
      return node.attribute("axis") != nullptr ? std::optional(along_axis(node, 0)) : std::nullopt;
    case op::Concat:
    case op::GatherElements:
    case op::ScatterElements:
    case op::Scatter:
      return along_axis(node, 0, counting(0, node.input_count()));
    case op::CumSum:
    case op::CumProd:
      return Along{from_front(listed(node, "axis", 1).value_or(Ints()), rank)};
    case op::DFT:
      if (node.opset() < 20) return Along{{axis_attribute(node, 1), rank - 1}, axis_attribute(node, 1)};
      return Along{{from_front(listed(node, "axis", 2).value_or(Ints{-2}).at(0), rank), rank - 1}};
    case op::MeanVarianceNormalization:
      return Along{from_front(listed(node, "axes", 1).value_or(Ints{0, 2, 3}), rank)};
    case op::Trilu:
    case op::Det:
      return Along{{rank - 2, rank - 1}};
    case op::TfIdfVectorizer:
      return rank == 1 ? std::optional(Along{{0}}) : std::nullopt;
    case op::QuantizeLinear:
    case op::DequantizeLinear:
      return along_quantized(node);
    case op::Slice:
    case op::Pad:
    case op::Tile:
    case op::CenterCropPad:
    case op::Resize:
    case op::Upsample:
      return along_listed(node);
    default:
      return along_of_other_domain(node);
  }
}

/// The operands of an operator that broadcasts them against each other; none for any other.
inline Indices broadcast_operands(Node node) {
  if (node.is(Trait::Broadcasting) || node.op() == op::PRelu || node.op() == op::SwiGLU)
    return counting(0, node.input_count());
  return is_named(node, {"com.microsoft.QLinearAdd", "com.microsoft.QLinearMul"}) ? Indices{0, 3} : Indices();
}

/// The two factors of an operator that multiplies as MatMul does; none for any other.
inline Indices matrix_operands(Node node) {
  if (node.op() == op::QLinearMatMul) return {0, 3};
  if (is_named(node, {"MatMul", "MatMulInteger", "com.microsoft.MatMulIntegerToFloat"})) return {0, 1};
  if (!is_named(node, {"com.microsoft.FusedMatMul"})) return {};
  const bool is_plain = node.int_attribute("transBatchA", 0) == 0 && node.int_attribute("transBatchB", 0) == 0 &&
                        rank_of(node.input(0)) > 1 && rank_of(node.input(1)) > 1;
  return is_plain ? Indices{0, 1} : Indices();
}

/// An Einsum's terms, with the output's last. One that the equation leaves out is spelled out.
inline std::vector<std::string> einsum_terms(Node node) {
  const std::optional<EinsumEquation> equation = parse_einsum(node.string_attribute("equation"));
  if (!equation) throw Obstacle("its equation is malformed");
  std::vector<std::string> terms = equation->inputs;
  const bool has_ellipsis =
      std::ranges::any_of(terms, [](const std::string& term) { return term.find('.') != std::string::npos; });
  terms.push_back(equation->output);
  for (std::string& term : terms) {
    if (const std::size_t dot = term.find('.'); dot != std::string::npos)
      term.replace(dot, 1, has_ellipsis ? "..." : "");
  }
  return terms;
}

}  // namespace dimguard::detail::batching
