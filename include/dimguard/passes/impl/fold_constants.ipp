#pragma once

#include <cmath>

#include "dimguard/eval/evaluator.hpp"
#include "dimguard/passes/fold_constants.hpp"
#include "dimguard/passes/impl/cost.hpp"
#include "dimguard/passes/impl/disputed_variants.hpp"

namespace dimguard::detail::peephole {

inline bool reads_only_constants(Node node) {
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    if (node.input(i) && node.input(i).tensor() == nullptr) return false;
  }
  return node.input_count() > 0;
}

/// Whether the node unpacks a weight that was stored in fewer bits on purpose. Runtimes look for DequantizeLinear, so
/// it stays at any size.
inline bool undoes_compression(Node node) {
  constexpr std::size_t most_plain_elements = 16;
  if (node.op() == op::DequantizeLinear) return true;
  if (node.op() != op::Cast && node.op() != op::CastLike) return false;
  const Tensor& stored = *node.input(0).tensor();
  const std::size_t bits = bit_width(stored.type());
  return stored.count() > most_plain_elements && stored.type() != ElementType::Bool && bits <= 16 &&
         bit_width(node.output().element_type()) > bits;
}

/// Such a fill is better left to its reader's broadcasting: ONNX Runtime takes adding an empty constant for a no-op.
inline bool is_empty_fill(Node node) {
  const Shape& shape = node.output().shape();
  return (node.op() == op::Expand || node.op() == op::ConstantOfShape) && shape.ranked() &&
         std::any_of(shape.begin(), shape.end(), [](Dim size) { return size.is(0); });
}

/// The bytes of the constants that go with the node. Readers that will all be folded share the credit.
inline std::size_t freed_bytes(Node node) {
  constexpr std::size_t most_sharers = 64;
  std::size_t bytes = 0;
  for (const Value input : node.inputs()) {
    if (!input || input.is_output() || input.use_count() > most_sharers) continue;
    const std::vector<Node> readers = input.users();
    if (std::all_of(readers.begin(), readers.end(), reads_only_constants))
      bytes += input.tensor()->byte_size() / readers.size();
  }
  return bytes;
}

/// The bytes of the results, as far as their shapes tell; past the limit, just more than that.
inline std::size_t expected_bytes(Node node) {
  double bytes = 0;
  for (const Value output : node.outputs()) {
    if (!output || output.use_count() == 0 || !output.shape().ranked()) continue;
    double bits = static_cast<double>(bit_width(output.element_type()));
    for (const Dim size : output.shape()) bits *= constant(size) ? static_cast<double>(constant(size).value()) : 0;
    bytes += bits / 8;
  }
  return bytes <= limits::folded_bytes ? static_cast<std::size_t>(bytes) : limits::folded_bytes + 1;
}

inline std::size_t stored_bytes(const Tensor& tensor) {
  if (tensor.type() != ElementType::String) return tensor.byte_size();
  std::size_t bytes = 0;
  for (const std::string& text : tensor.data<std::string>()) bytes += text.size() + 2;
  return bytes;
}

/// The node's results; none if its kernel fails, which is then left to happen at run time.
inline Data evaluated(Node node) {
  Data inputs;
  for (const Value input : node.inputs()) inputs.push_back(input ? Datum(*input.tensor()) : Datum());
  try {
    return run_node(node, inputs, {.memory_cap = limits::folded_bytes});
  } catch (const OutOfMemory&) {
    throw std::bad_alloc();  // not an `Error`, which callers take for a fold that does not apply
  } catch (const Error&) {
    return {};
  }
}

/// The mean of nothing is undefined in ONNX: NumPy gives NaN and ONNX Runtime 0, so the runtime must decide.
inline bool averages_nothing(Node node) { return node.op() == op::ReduceMean && node.input(0).tensor()->count() == 0; }

/// Given constants, inference leaves a size open only if it counts contents, or if runtimes disagree on it: a backward
/// Slice to INT_MAX is empty by the spec, and whole in ONNX Runtime. In that case too the runtime must decide.
inline bool has_disputed_shape(Node node) {
  // clang-format off
  switch (node.op()) {
    case op::Compress: case op::NonMaxSuppression: case op::Unique:
      return false;
    case op::NonZero:
      return node.input(0).shape().has_rank(0);
    default:
      break;
  }
  // clang-format on
  for (const Value output : node.outputs()) {
    if (!output) continue;
    if (!output.shape().ranked()) return true;
    for (const Dim size : output.shape()) {
      if (!constant(size)) return true;
    }
  }
  return false;
}

/// ONNX does not say how NaN and infinities are ordered, nor which integer a float becomes that none is near.
inline bool has_disputed_values(Node node) {
  const Tensor* input = node.input(0) ? node.input(0).tensor() : nullptr;
  if (input == nullptr || !is_floating(input->type())) return false;
  double least = -HUGE_VAL;
  double most = HUGE_VAL;
  // clang-format off
  switch (node.op()) {
    case op::ArgMax: case op::ArgMin: case op::DynamicQuantizeLinear: case op::GlobalMaxPool: case op::Hardmax:
    case op::MaxPool: case op::QuantizeLinear: case op::ReduceLogSumExp: case op::ReduceMax: case op::ReduceMin:
    case op::Sign: case op::TopK: case op::Unique:
      break;
    case op::Cast: case op::CastLike: {
      const ElementType type = node.output().element_type();
      if (!is_integer(type)) return false;
      most = std::ldexp(1.0, static_cast<int>(bit_width(type)) - (is_signed(type) ? 1 : 0));
      least = is_signed(type) ? -most - 1 : -1;
      break;
    }
    default:
      return false;
  }
  // clang-format on
  for (std::size_t i = 0; i < input->count(); ++i) {
    const double number = input->double_at(i);
    if (std::isnan(number) || number <= least || number >= most) return true;
  }
  return false;
}

/// The memory cap does not bound the time of these: a Conv of two constants of 10 MB takes an hour, and a RoiAlign as
/// long as its few numbers say.
inline bool may_take_long(Node node, std::size_t result_bytes) {
  // clang-format off
  switch (node.op()) {
    case op::MaxRoiPool: case op::RoiAlign:
      return true;
    case op::Attention: case op::AveragePool: case op::CausalConvWithState: case op::Conv: case op::ConvInteger:
    case op::ConvTranspose: case op::DFT: case op::DeformConv: case op::Einsum: case op::GRU: case op::LRN:
    case op::LSTM: case op::LinearAttention: case op::LpPool: case op::MaxPool: case op::NonMaxSuppression:
    case op::QLinearConv: case op::RNN: case op::STFT:
      break;
    default:
      return false;
  }
  // clang-format on
  std::size_t elements = result_bytes / sizeof(float);
  for (const Value input : node.inputs()) elements += input ? input.tensor()->count() : 0;
  return elements > limits::quadratic_elements;
}

inline bool fold_node(BasicRewriter& rw, Node node, GrowthLimit& growth) {
  if (node.op() == op::Other || names_an_output(node) || !reads_only_constants(node) || !node.subgraphs().empty())
    return false;
  if (undoes_compression(node) || !is_deterministic(node) || !has_kernel(node)) return false;
  const Values inputs = node.inputs();
  const Values outputs = node.outputs();
  if (std::any_of(inputs.begin(), inputs.end(), [](Value v) { return v && !may_copy(*v.tensor()); })) return false;
  if (std::any_of(outputs.begin(), outputs.end(), [](Value v) { return v && !v.type().is_tensor(); })) return false;
  if (is_empty_fill(node) || averages_nothing(node) || has_disputed_shape(node) || is_disputed_variant(node))
    return false;
  const std::size_t freed = freed_bytes(node);
  const std::size_t expected = expected_bytes(node);
  if (expected > limits::folded_bytes || may_take_long(node, expected) || !growth.allows(expected, freed)) return false;

  const Data results = evaluated(node);
  if (results.empty() || has_disputed_values(node)) return false;
  Values old_values;
  Values new_values;
  std::size_t added = 0;
  for (std::size_t i = 0; i < std::min(results.size(), outputs.size()); ++i) {
    if (!outputs[i] || outputs[i].use_count() == 0) continue;
    if (!results[i].is_tensor()) return false;
    added += stored_bytes(results[i].tensor());
    old_values.push_back(outputs[i]);
    new_values.push_back(rw.literal(results[i].tensor()));
  }
  if (!growth.allows(added, freed) || !rw.try_replace(old_values, new_values, "constant-inputs")) return false;
  growth.record(added, freed);
  return true;
}

/// ONNX Runtime's optimizer drops arithmetic with an empty constant, and with it the broadcast. The result has no
/// elements, so any operator that broadcasts gives it.
inline bool respell_empty_arithmetic(BasicRewriter& rw, Node node) {
  if (node.op() != op::Add && node.op() != op::Sub && node.op() != op::Mul && node.op() != op::Div) return false;
  const auto is_empty = [](Value operand) { return operand.tensor() != nullptr && operand.tensor()->count() == 0; };
  const ElementType type = node.output().element_type();
  const bool has_max = is_floating(type) ? node.opset() >= 8 : node.opset() >= 12 && bit_width(type) >= 32;
  return has_max && (is_empty(node.input(0)) || is_empty(node.input(1))) &&
         rewrite_to(rw, node, rw.add(op::Max, node.inputs()), "empty-operand");
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void FoldConstants::operator()(Rewriter<needs>& rw) const {
  detail::peephole::GrowthLimit growth(rw);
  detail::peephole::run_rules(rw, rw.nodes(), [&](BasicRewriter& rewriter, Node node) {
    return detail::peephole::fold_node(rewriter, node, growth) ||
           detail::peephole::respell_empty_arithmetic(rewriter, node);
  });
}

}  // namespace dimguard::passes
