#pragma once

#include <cmath>

#include "dimguard/passes/fold_constants.hpp"
#include "dimguard/passes/impl/disputed_variants.hpp"
#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/rewrite/helpers/folding.hpp"

namespace dimguard::passes {
namespace detail {

inline bool reads_only_constants(Node node) {
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    if (node.input(i) && node.input(i).tensor() == nullptr) return false;
  }
  return node.input_count() > 0;
}

inline bool is_cast(Node node) { return node.op() == op::Cast || node.op() == op::CastLike; }

/// Whether the node unpacks a weight that was stored in fewer bits on purpose. Runtimes look for DequantizeLinear, so
/// it stays at any size.
inline bool undoes_compression(Node node) {
  constexpr std::size_t most_plain_elements = 16;
  if (node.op() == op::DequantizeLinear) return true;
  if (!is_cast(node)) return false;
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

/// The mean of nothing is undefined in ONNX: NumPy gives NaN and ONNX Runtime 0, so the runtime must decide.
inline bool averages_nothing(Node node) { return node.op() == op::ReduceMean && node.input(0).tensor()->count() == 0; }

/// Given constants, inference leaves a size open only if it counts contents, or if runtimes disagree on it: a backward
/// Slice to INT_MAX is empty by the spec, and whole in ONNX Runtime. In that case too the runtime must decide.
inline bool has_disputed_shape(Node node) {
  if (node.is(Trait::DataDependent)) return node.op() == op::NonZero && node.input(0).shape().has_rank(0);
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
  if (const ElementType type = node.output().element_type(); is_cast(node) && is_integer(type)) {
    most = std::ldexp(1.0, static_cast<int>(bit_width(type)) - (is_signed(type) ? 1 : 0));
    least = is_signed(type) ? -most - 1 : -1;
  } else if (!node.is(Trait::Ordering)) {
    return false;
  }
  for (std::size_t i = 0; i < input->count(); ++i) {
    const double number = input->double_at(i);
    if (std::isnan(number) || number <= least || number >= most) return true;
  }
  return false;
}

/// The memory cap does not bound the time of these: a Conv of two constants of 10 MB takes an hour, and a RoiAlign as
/// long as its few numbers say.
inline bool may_take_long(Node node) {
  if (!node.is(Trait::Superlinear)) return false;
  std::size_t elements = expected_bytes(node) / sizeof(float);
  for (const Value input : node.inputs()) elements += input ? input.tensor()->count() : 0;
  return elements > limits::quadratic_elements || node.op() == op::MaxRoiPool || node.op() == op::RoiAlign;
}

inline bool is_plain_computation(Node node) {
  const Values outputs = node.outputs();
  return node.op() != op::Other && !names_an_output(node) && node.subgraphs().empty() && is_deterministic(node) &&
         std::all_of(outputs.begin(), outputs.end(), [](Value output) { return !output || output.type().is_tensor(); });
}

inline bool is_left_to_the_runtime(Node node) {
  return is_empty_fill(node) || averages_nothing(node) || has_disputed_shape(node) || is_disputed_variant(node);
}

/// Whether the next fold sums the result up, as it does with the squares for the variance of a weight. Such a
/// result stays in memory, so it must be no larger than an input.
inline bool is_summed_next(Node node) {
  const bool is_alike = node.is(Trait::Elementwise) && identical(node.input(0).shape(), node.output().shape());
  const Node reader = is_alike ? only_reader(node.output()) : Node();
  if (reader.op() != op::ReduceMean && reader.op() != op::ReduceSum) return false;
  return reader.input(0) == node.output() && list_of(reader, "axes", 1) && !names_an_output(reader) &&
         node.output().element_type() == ElementType::Float;
}

inline Result folded(BasicRewriter& rw, Node node, GrowthLimit& growth) {
  constexpr const char* too_large = "the result would take too much room";
  for (const Value input : node.inputs()) {
    if (input && !may_copy(*input.tensor())) return decline("an input is too large to copy");
  }
  const std::size_t freed = freed_bytes(node);
  const std::size_t expected = expected_bytes(node);
  const auto has_room = [&](std::size_t bytes) {
    return growth.allows(is_summed_next(node) ? expected_bytes(only_reader(node.output())) : bytes, freed);
  };
  if (expected > limits::folded_bytes || !has_room(expected)) return decline(too_large);
  const std::vector<std::optional<Tensor>> tensors = evaluate_constants(node);
  if (tensors.empty()) return decline("there is no kernel for it, or that fails");
  if (has_disputed_values(node)) return decline("runtimes disagree on NaN, infinities and numbers out of range");
  Result result;
  std::size_t added = 0;
  for (std::size_t i = 0; i < std::min(tensors.size(), node.output_count()); ++i) {
    const std::optional<Tensor>& tensor = tensors[i];
    if (!node.output(i) || node.output(i).use_count() == 0) continue;
    if (!tensor) return {};
    added += stored_bytes(*tensor);
    result.old_values.push_back(node.output(i));
    result.new_values.push_back(rw.literal(*tensor));
  }
  if (!has_room(added)) return decline(too_large);
  growth.record(added, freed);
  return result;
}

/// Also a fill that is left to the runtime, which folds it.
inline bool is_empty_constant(Value value) {
  if (value.tensor() != nullptr) return value.tensor()->count() == 0;
  const Node fill = value.producer();
  return fill && is_empty_fill(fill) && fill.input(0).tensor() != nullptr &&
         (!fill.input(1) || fill.input(1).tensor() != nullptr);
}

/// ONNX Runtime's optimizer drops arithmetic with an empty constant, and with it the broadcast. The result has no
/// elements, so any operator that broadcasts gives it.
inline bool is_empty_for_max(Node node, Value operand) {
  const ElementType type = operand.element_type();
  return is_empty_constant(operand) &&
         (is_floating(type) ? node.opset() >= 8 : node.opset() >= 12 && bit_width(type) >= 32);
}

}  // namespace detail

DIMGUARD_INLINE void FoldConstants::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  GrowthLimit growth(rw);
  const auto arithmetic = one_of(Add, Sub, Mul, Div);
  rule_set(rule("constant-inputs", any_operator(c, etc))
               .when("all inputs are constants", reads_only_constants, matched)
               .unless("it unpacks a weight", undoes_compression, matched)
               .when("it is a deterministic function of tensors", is_plain_computation, matched)
               .unless("runtimes disagree on its result", is_left_to_the_runtime, matched)
               .unless("it may take long", may_take_long, matched)
               .to([&](BasicRewriter& rewriter, Node node) { return folded(rewriter, node, growth); }, matched),
           rule("empty-operand", arithmetic(before, either(c, one_of(ConstantOfShape, Expand)(c, etc)).as(x), after))
               .when("the constant is empty, and the opset has Max for its type", is_empty_for_max, matched, x)
               .to(Max(before, x, after)))(rw);
}

}  // namespace dimguard::passes
