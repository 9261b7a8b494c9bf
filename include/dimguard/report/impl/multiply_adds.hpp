// The multiply-adds of one run of one node, by the textbook algorithm: padding and masked positions count too.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <map>

#include "dimguard/ir/graph.hpp"
#include "dimguard/ir/impl/einsum_equation.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::costs {

/// Says why something can't be counted.
struct Uncountable : Error {
  using Error::Error;
};

inline const Shape& known_shape(Value value) {
  if (!value) throw Uncountable("an input or output that tells its sizes is omitted");
  if (!value.shape().ranked()) throw Uncountable(concat("the shape of ", quote(value.name()), " is not known"));
  return value.shape();
}

inline Dim count_of(Value value) { return known_shape(value).element_count(); }

inline Dim count_but_first(Value value) {
  const std::span<const Dim> sizes = known_shape(value).dims();
  return product(sizes.subspan(std::min<std::size_t>(sizes.size(), 1)));
}

/// Each element of the result sums over one axis of the left operand.
inline Dim matrix_product(Node node) {
  const Shape& left = known_shape(node.input(0));
  if (node.int_attribute("transA", 0) == 0 || left.rank() < 2) return count_of(node.output()) * left[-1];
  return count_of(node.output()) * left[node.int_attribute("transBatchA", 0) == 0 ? -2 : 0];
}

/// A weight is [output channels, input channels of a group, kernel...].
inline Dim convolution(Node node, std::size_t weight) {
  return count_of(node.output()) * count_but_first(node.input(weight));
}

/// Each step of each sample meets every weight once.
inline Dim recurrence(Node node) {
  const Shape& x = known_shape(node.input(0));
  return x[0] * x[1] * (count_of(node.input(1)) + count_of(node.input(2)));
}

/// The result's elements, times the sizes of the labels that the result lacks.
inline Dim einsum(Node node) {
  if (node.input_count() == 1) return 0;
  if (node.input_count() > 2) throw Uncountable("with over two operands, the count depends on the runtime's order");
  const std::optional<EinsumEquation> equation = parse_einsum(node.string_attribute("equation"));
  if (!equation || equation->inputs.size() != 2) throw Uncountable("its equation is malformed");
  std::map<std::int64_t, Dim> summed;
  for (std::size_t which = 0; which < 2; ++which) {
    const std::string& term = equation->inputs[which];
    const Shape& shape = known_shape(node.input(which));
    const Ints labels = axis_labels(term, ellipsis_rank(term, shape.rank()));
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      if (labels[axis] < 0 || equation->output.find(static_cast<char>(labels[axis])) != std::string::npos) continue;
      Dim& size = summed.try_emplace(labels[axis], 1).first->second;
      size = broadcast(size, shape[axis]);
    }
  }
  Dim count = count_of(node.output());
  for (const auto& [letter, size] : summed) count *= size;
  return count;
}

/// Every element of the queries and of the result meets every position of the keys, those in the cache included.
inline Dim attention(Node node, std::size_t cache) {
  const Shape& keys = known_shape(node.input(1));
  const Dim past = node.input(cache) ? known_shape(node.input(cache))[2] : Dim(0);
  return (count_of(node.input(0)) + count_of(node.output())) * (keys[keys.rank() == 4 ? 2 : 1] + past);
}

/// ONNX Runtime's Attention, which projects its input by one packed weight first.
inline Dim projecting_attention(Node node, std::size_t cache) {
  if (node.int_attribute("past_present_share_buffer", 0) != 0) throw Uncountable("data tells how full its cache is");
  const Shape& x = known_shape(node.input(0));
  const Dim values = known_shape(node.output())[2];
  const Dim queries = floor_div(known_shape(node.input(1))[1] - values, 2);
  const Dim past = node.input(cache) ? known_shape(node.input(cache))[3] : Dim(0);
  return x[0] * x[1] * (count_of(node.input(1)) + (queries + values) * (x[1] + past));
}

inline bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

[[noreturn]] inline void refuse_operator() { throw Uncountable("there is no formula for this operator"); }

inline Dim microsoft_multiply_adds(Node node) {
  const std::string& name = node.op_type();
  if (is_one_of(name, {"DynamicQuantizeMatMul", "FusedGemm", "FusedMatMul", "FusedMatMulActivation", "GemmFastGelu",
                       "MatMulBnb4", "MatMulIntegerToFloat", "MatMulNBits", "QGemm", "TransposeMatMul"})) {
    return matrix_product(node);
  }
  if (name == "FusedConv" || name == "QLinearConv") return convolution(node, name == "FusedConv" ? 1 : 3);
  if (name == "DynamicQuantizeLSTM") return recurrence(node);
  if (name == "Attention" || name == "QAttention") return projecting_attention(node, name == "Attention" ? 4 : 8);
  if (name == "MultiHeadAttention") {
    if (node.input(8)) throw Uncountable("data tells how full its cache is");
    return node.input(1) ? attention(node, 6) : 2 * count_of(node.output()) * known_shape(node.input(0))[1];
  }
  if (name == "GroupQueryAttention") {
    const Dims* total = node.input(6) ? node.input(6).elements() : nullptr;
    if (total == nullptr || total->size() != 1) throw Uncountable("data tells how full its cache is");
    return 2 * count_of(node.output()) * total->front();
  }
  if (name.ends_with("Gelu") || name.ends_with("LayerNormalization") || name.ends_with("GroupNorm") ||
      name.ends_with("Pool") || name.ends_with("uantizeLinear") ||
      is_one_of(name,
                {"BiasAdd", "BiasDropout", "BiasSoftmax", "GatherBlockQuantized", "NGramRepeatBlock", "QLinearAdd",
                 "QLinearConcat", "QLinearLeakyRelu", "QLinearMul", "QLinearReduceMean", "QLinearSigmoid",
                 "QLinearSoftmax", "QLinearWhere", "RelativePositionBias", "RotaryEmbedding", "Trilu"})) {
    return 0;
  }
  refuse_operator();
}

/// The classical models of `ai.onnx.ml`, which hold what they learned in attributes.
inline bool has_learned_attributes(Node node) {
  const std::string& name = node.op_type();
  return node.domain() == "ai.onnx.ml" &&
         (name.starts_with("Linear") || name.starts_with("SVM") || name.starts_with("TreeEnsemble"));
}

/// Throws `Uncountable`. `is_known`: the operator has a built-in shape rule.
inline Dim multiply_adds_of(Node node, bool is_known) {
  if (!is_known) refuse_operator();
  if (has_trait(node.op(), Trait::Recurrent)) return recurrence(node);
  switch (node.op()) {
    case op::Gemm:
    case op::MatMul:
    case op::MatMulInteger:
    case op::QLinearMatMul:
      return matrix_product(node);
    case op::CausalConvWithState:
    case op::Conv:
    case op::ConvInteger:
    case op::DeformConv:
      return convolution(node, 1);
    case op::QLinearConv:
      return convolution(node, 3);
    case op::ConvTranspose:
      return count_of(node.input(0)) * count_but_first(node.input(1));
    case op::Einsum:
      return einsum(node);
    case op::Attention:
      return attention(node, 4);
    case op::AffineGrid:
      return count_of(node.output()) * known_shape(node.input(0))[-1];
    case op::DFT:
    case op::Det:
    case op::LinearAttention:
    case op::STFT:
      refuse_operator();
    case op::Other:
      break;
    default:
      if (node.is(Trait::Product)) refuse_operator();
      return 0;
  }
  if (node.domain() == "com.microsoft") return microsoft_multiply_adds(node);
  const bool is_classical = node.domain() == "ai.onnx.ml";
  if (is_classical && has_learned_attributes(node) && !node.op_type().starts_with("TreeEnsemble")) refuse_operator();
  if (!is_classical && !node.domain().empty()) refuse_operator();
  return 0;
}

}  // namespace dimguard::detail::costs
