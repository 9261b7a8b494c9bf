// The axes along which an operator treats each index alone and alike. A batch can ride in any of them.
#pragma once

#include "dimguard/convert/impl/batching/operands.hpp"

namespace dimguard::detail::batching {

/// Index `i` of the outputs' axes is computed from index `i` of the operands' axes, and from all of the other inputs.
struct Lane {
  struct Operand {
    std::size_t input;
    std::size_t axis;
    bool broadcasts = false;  ///< the operator stretches a size of 1 there
  };
  std::vector<Operand> operands;
  Indices outputs;  ///< the last holds for all further outputs

  std::size_t output_axis(std::size_t output) const { return outputs[std::min(output, outputs.size() - 1)]; }
  const Operand* find(std::size_t input) const {
    const auto found = std::ranges::find(operands, input, &Operand::input);
    return found == operands.end() ? nullptr : &*found;
  }
};
using Lanes = std::vector<Lane>;

/// An operator with one batch axis. For each input and output, a digit is that axis, and `-` says that there is none.
/// A letter is axis 0 of an input that has it only at some rank: `b` at 2, `d` at 4, `s` at that of input 0.
struct BatchSignature {
  std::string_view name;
  std::string_view inputs = "0";
  std::string_view outputs = "0";
};

// clang-format off
inline constexpr BatchSignature batch_signatures[] = {
    {"AffineGrid"}, {"Attention", "000d000"}, {"AveragePool"}, {"BatchNormalization"}, {"CausalConvWithState", "0--0"},
    {"Col2Im"}, {"Conv"}, {"ConvInteger"}, {"ConvTranspose"}, {"DeformConv", "0-0-0"}, {"DepthToSpace"},
    {"GRU", "1---01", "21"}, {"GlobalAveragePool"}, {"GlobalLpPool"}, {"GlobalMaxPool"}, {"GridSample", "00"},
    {"GroupNormalization"}, {"InstanceNormalization"}, {"LRN"}, {"LSTM", "1---011", "21"},
    {"LinearAttention", "000000"}, {"LpPool"}, {"MaxPool"}, {"Multinomial"}, {"NegativeLogLikelihoodLoss", "00"},
    {"QLinearConv"}, {"RNN", "1---01", "21"}, {"ReverseSequence", "10", "1"}, {"RotaryEmbedding", "0--0"}, {"STFT"},
    {"SoftmaxCrossEntropyLoss", "00"}, {"SpaceToDepth"}, {"TensorScatter", "000"}, {"TfIdfVectorizer", "b"},
    {"ai.onnx.ml.ArrayFeatureExtractor", "b"}, {"ai.onnx.ml.Imputer", "b"}, {"ai.onnx.ml.LinearClassifier", "b"},
    {"ai.onnx.ml.LinearRegressor", "b"}, {"ai.onnx.ml.Normalizer", "b"}, {"ai.onnx.ml.SVMClassifier", "b"},
    {"ai.onnx.ml.SVMRegressor", "b"}, {"ai.onnx.ml.Scaler", "b"}, {"ai.onnx.ml.TreeEnsemble", "b"},
    {"ai.onnx.ml.TreeEnsembleClassifier", "b"}, {"ai.onnx.ml.TreeEnsembleRegressor", "b"},
    {"com.microsoft.Attention", "0--010", "01"}, {"com.microsoft.EmbedLayerNormalization", "00-----00"},
    {"com.microsoft.FusedConv", "0--0"}, {"com.microsoft.GroupNorm"}, {"com.microsoft.MultiHeadAttention", "000-0000"},
    {"com.microsoft.NhwcMaxPool"}, {"com.microsoft.QLinearAveragePool"}, {"com.microsoft.QLinearGlobalAveragePool"},
    {"com.microsoft.RotaryEmbedding", "0b"}, {"com.microsoft.SkipLayerNormalization", "0s"},
    {"com.microsoft.SkipSimplifiedLayerNormalization", "0s"}};
// clang-format on

inline std::optional<BatchSignature> batch_signature(Node node) {
  const std::string name = known_name(node);
  const auto* found = std::ranges::find(batch_signatures, name, &BatchSignature::name);
  if (found == std::end(batch_signatures)) return std::nullopt;
  const bool has_statistics = node.int_attribute("training_mode", 0) != 0 || node.output(1);
  if (node.op() == op::BatchNormalization && has_statistics) return std::nullopt;
  if (node.op() == op::MaxPool && node.output(1)) return std::nullopt;  // the indices count through the batch
  if (name.ends_with("Loss") && node.string_attribute("reduction", "mean") != "none") return std::nullopt;
  if (name == "com.microsoft.MultiHeadAttention" && node.input(9)) return std::nullopt;
  if (node.is(Trait::Recurrent) && node.int_attribute("layout", 0) == 1) return BatchSignature{{}, "0---000"};
  if (node.op() == op::ReverseSequence && node.int_attribute("batch_axis", 1) == 0) return BatchSignature{{}, "00"};
  if (node.op() == op::RotaryEmbedding && !node.input(3)) return BatchSignature{{}, "000"};
  return *found;
}

inline Lane lane_of(Node node, const BatchSignature& signature) {
  Lane lane;
  for (std::size_t input = 0; input < signature.inputs.size(); ++input) {
    const char sign = signature.inputs[input];
    if (sign == '-' || !node.input(input)) continue;
    const std::size_t rank = sign == 's' ? rank_of(node.input(0)) : sign == 'b' ? 2 : 4;
    if (sign <= '9') lane.operands.push_back({input, static_cast<std::size_t>(sign - '0')});
    if (sign > '9' && rank_of(node.input(input)) == rank) lane.operands.push_back({input, 0});
  }
  for (const char sign : signature.outputs) lane.outputs.push_back(static_cast<std::size_t>(sign - '0'));
  return lane;
}

/// Adds the input's axis that lies `from_back` before its end, if it has that many.
inline void add_from_back(Lane& lane, Node node, std::size_t input, std::size_t from_back, bool broadcasts = true) {
  if (node.input(input) && rank_of(node.input(input)) >= from_back)
    lane.operands.push_back({input, rank_of(node.input(input)) - from_back, broadcasts});
}

inline Lanes lanes_along(Node node, const Along& along) {
  const std::size_t rank = rank_of(node.input(along.operands[0]));
  Lanes lanes;
  std::size_t dropped = 0;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (holds(along.axes, axis)) {
      dropped += along.drops_axes ? 1 : 0;
      continue;
    }
    Lane& lane = lanes.emplace_back(Lane{{}, {axis - dropped}});
    for (const std::size_t input : along.operands) lane.operands.push_back({input, axis});
    for (std::size_t input = 1; is_layer_norm(node) && input < node.input_count(); ++input) {
      const Shape& shape = node.input(input).shape();
      if (shape.rank() >= rank - axis && !shape[shape.rank() + axis - rank].is(1))
        add_from_back(lane, node, input, rank - axis);
    }
  }
  return lanes;
}

inline Lanes broadcast_lanes(Node node, const Indices& operands) {
  const std::size_t rank = rank_of(node.output());
  Lanes lanes;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    Lane& lane = lanes.emplace_back(Lane{{}, {axis}});
    for (const std::size_t input : operands)
      add_from_back(lane, node, input, rank - axis,
                    node.is(Trait::Broadcasting) || input > 0 || node.op() == op::Other);
  }
  return lanes;
}

inline Lanes matrix_lanes(Node node, const Indices& factors) {
  const std::size_t left = rank_of(node.input(factors[0]));
  const std::size_t right = rank_of(node.input(factors[1]));
  const std::size_t rank = std::max(left, right);
  bool has_one_scale = true;  // else scales and zero points may go by row or by column
  for (std::size_t input = 0; input < node.input_count(); ++input) {
    if (holds(factors, input) || !node.input(input)) continue;
    if (rank_of(node.input(input)) > 1) return {};
    has_one_scale &= node.input(input).shape().element_count().is(1);
  }
  Lanes lanes;
  for (std::size_t axis = 0; axis + 2 < rank; ++axis) {
    Lane& lane = lanes.emplace_back(Lane{{}, {axis}});
    for (const std::size_t input : factors) add_from_back(lane, node, input, rank - axis);
  }
  const auto transposed = [&](const char* name) -> std::size_t { return node.int_attribute(name, 0) != 0 ? 1 : 0; };
  const Value row_zero = node.input(node.op() == op::MatMulInteger || node.op() == op::QLinearMatMul ? 2 : 4);
  if (left > 1 && (!row_zero || row_zero.shape().element_count().is(1)))
    lanes.push_back({{{factors[0], left - 2 + transposed("transA")}}, {rank - 2}});
  if (right > 1 && has_one_scale)
    lanes.push_back({{{factors[1], right - 1 - transposed("transB")}}, {rank_of(node.output()) - 1}});
  return lanes;
}

inline Lanes gemm_lanes(Node node) {
  Lanes lanes{{{{0, node.int_attribute("transA", 0) != 0 ? 1U : 0U}}, {0}},
              {{{1, node.int_attribute("transB", 0) != 0 ? 0U : 1U}}, {1}}};
  add_from_back(lanes[0], node, 2, 2);
  add_from_back(lanes[1], node, 2, 1);
  return lanes;
}

inline Lanes einsum_lanes(Node node) {
  std::vector<std::string> terms = einsum_terms(node);
  for (std::size_t i = 0; i < terms.size(); ++i) {  // the axes of an ellipsis are numbered from its end
    const std::size_t dots = terms[i].find("...");
    if (dots == std::string::npos) continue;
    terms[i].erase(dots, 3);
    const std::size_t rank = rank_of(i < node.input_count() ? node.input(i) : node.output());
    for (char label = 1; terms[i].size() < rank; ++label) terms[i].insert(dots, 1, label);
  }
  Lanes lanes;
  for (std::size_t axis = 0; axis < terms.back().size(); ++axis) {
    const char label = terms.back()[axis];
    const auto repeats = [&](const std::string& term) { return std::ranges::count(term, label) > 1; };
    if (std::ranges::any_of(terms, repeats)) continue;
    Lane& lane = lanes.emplace_back(Lane{{}, {axis}});
    for (std::size_t input = 0; input < node.input_count(); ++input) {
      if (const std::size_t at = terms[input].find(label); at != std::string::npos)
        lane.operands.push_back({input, at});
    }
  }
  return lanes;
}

inline Indices permutation_of(Node node) {
  const std::size_t rank = rank_of(node.input(0));
  if (const Ints* order = node.ints_attribute("perm")) return from_front(*order, rank);
  const Indices order = counting(0, rank);
  return {order.rbegin(), order.rend()};
}

/// A lane for each of `count` axes of one input, which follow each other in it and in the output.
inline void add_run(Lanes& lanes, std::size_t input, std::size_t first, std::size_t count, std::size_t first_output) {
  for (std::size_t i = 0; i < count; ++i) lanes.push_back({{{input, first + i}}, {first_output + i}});
}

inline Lanes indexing_lanes(Node node) {
  const std::size_t data = rank_of(node.input(0));
  const std::size_t indices = rank_of(node.input(1));
  Lanes lanes;
  if (node.op() == op::Gather) {
    const std::size_t axis = axis_attribute(node, 0);
    add_run(lanes, 0, 0, axis, 0);
    add_run(lanes, 1, 0, indices, axis);
    add_run(lanes, 0, axis + 1, data - axis - 1, axis + indices);
    return lanes;
  }
  const auto common = static_cast<std::size_t>(node.int_attribute("batch_dims", 0));
  const MaybeConstant columns = constant(node.input(1).shape()[-1]);
  const std::size_t indexed = columns ? common + static_cast<std::size_t>(columns.value()) : data;
  if (node.op() == op::ScatterND) {
    for (std::size_t axis = indexed; axis < data; ++axis)
      lanes.push_back({{{0, axis}, {2, indices - 1 + axis - indexed}}, {axis}});
    return lanes;
  }
  for (std::size_t axis = 0; axis < common; ++axis) lanes.push_back({{{0, axis}, {1, axis}}, {axis}});
  add_run(lanes, 1, common, indices - 1 - common, common);
  add_run(lanes, 0, indexed, data - indexed, indices - 1);
  return lanes;
}

inline Lanes lanes_of(Node node) {
  if (const std::optional<Along> along = along_of(node)) return lanes_along(node, *along);
  if (const Indices operands = broadcast_operands(node); !operands.empty()) return broadcast_lanes(node, operands);
  if (const Indices factors = matrix_operands(node); !factors.empty()) return matrix_lanes(node, factors);
  if (const std::optional<BatchSignature> signature = batch_signature(node)) return {lane_of(node, *signature)};
  if (is_named(node, {"Gemm", "com.microsoft.FusedGemm"})) return gemm_lanes(node);
  Lanes lanes;
  switch (node.op()) {
    case op::Einsum:
      return einsum_lanes(node);
    case op::Gather:
    case op::GatherND:
    case op::ScatterND:
      return indexing_lanes(node);
    case op::Transpose:
      for (const std::size_t axis : permutation_of(node)) lanes.push_back({{{0, axis}}, {lanes.size()}});
      return lanes;
    case op::Expand:
      add_run(lanes, 0, 0, rank_of(node.input(0)), rank_of(node.output()) - rank_of(node.input(0)));
      return lanes;
    case op::OneHot: {
      const std::size_t axis = from_front(node.int_attribute("axis", -1), rank_of(node.output()));
      add_run(lanes, 0, 0, axis, 0);
      add_run(lanes, 0, axis, rank_of(node.input(0)) - axis, axis + 1);
      return lanes;
    }
    default:
      return lanes;
  }
}

}  // namespace dimguard::detail::batching
