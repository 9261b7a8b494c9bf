// Runs any few nodes of a program, attached or not, on given contents; and tells rounding errors from faults.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <unordered_map>
#include <unordered_set>

#include "dimguard/eval/impl/evaluator.hpp"
#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/verify/compare.hpp"
#include "dimguard/verify/impl/random.hpp"

namespace dimguard::detail::checking {

using ValueList = std::vector<ValueData*>;
/// What values hold. It is only looked up, never iterated for output.
using Contents = std::unordered_map<const ValueData*, Datum>;

inline RunOptions with_step_cap(RunOptions options) {
  if (options.step_cap == SIZE_MAX) options.step_cap = 1'000'000;
  return options;
}

inline bool draws_at_random(NodeData& node) { return !is_deterministic(Node(&node)) && is_removable(Node(&node)); }

inline const Tensor* stored_tensor(const ValueData& value) {
  return value.is_input ? nullptr : value.constant ? value.constant.get() : value.initializer.get();
}

/// Throws `EvaluationError` unless the value is among the contents or a constant.
inline Datum content_of(const Contents& contents, const ValueData& value) {
  if (const auto found = contents.find(&value); found != contents.end()) return found->second;
  if (const Tensor* stored = stored_tensor(value)) return *stored;
  throw EvaluationError(concat("the contents of ", quote(value.name), " are not known"));
}

inline Contents contents_of_inputs(const GraphData& graph, const Data& inputs) {
  Contents contents;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const ValueData* input = graph.inputs[i];
    contents[input] = !inputs[i] && input->initializer ? Datum(*input->initializer) : inputs[i];
  }
  return contents;
}

inline ValueList dependencies_of(const NodeData& node) {
  ValueList values;
  collect_dependencies(node, values);
  std::erase(values, nullptr);
  return values;
}

inline ValueList outputs_of(const NodeData& node) {
  ValueList values(node.outputs.begin(), node.outputs.end());
  std::erase(values, nullptr);
  return values;
}

/// The nodes that compute `roots` from constants and from the values that are `known`, in an order that can run.
inline std::vector<NodeData*> nodes_behind(const ValueList& roots, const std::function<bool(const ValueData&)>& known) {
  std::vector<NodeData*> order;
  std::unordered_set<const NodeData*> seen;
  std::vector<std::pair<NodeData*, ValueList>> stack{{nullptr, {roots.rbegin(), roots.rend()}}};
  while (!stack.empty()) {
    ValueList& waiting = stack.back().second;
    if (waiting.empty()) {
      if (stack.back().first != nullptr) order.push_back(stack.back().first);
      stack.pop_back();
      continue;
    }
    const ValueData& value = *waiting.back();
    waiting.pop_back();
    if (value.producer == nullptr || stored_tensor(value) != nullptr || known(value)) continue;
    if (seen.insert(value.producer).second) stack.emplace_back(value.producer, dependencies_of(*value.producer));
  }
  return order;
}

/// Redraws the last few bits of each number. They depend on the other bits alone, so equal numbers stay equal and a
/// second shake changes nothing. Round numbers stay: they come from sizes and masks, and are computed exactly.
template <class Bits>
void shake_bits(Tensor& tensor, const std::vector<double>& numbers, std::uint64_t cell, std::uint64_t seed) {
  std::byte* bytes = tensor.mutable_bytes().data();
  const std::uint64_t offset = seed % cell;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double scaled = numbers[i] * 16;
    if (!std::isfinite(scaled) || scaled == std::floor(scaled)) continue;
    Bits bits{};
    std::memcpy(&bits, bytes + i * sizeof(Bits), sizeof(Bits));
    if (static_cast<Bits>(bits << 1U) < 4 * cell) continue;  // next to zero, the bits would wrap
    const std::uint64_t start = (bits + offset) / cell * cell - offset;
    bits = static_cast<Bits>(start + mix(seed, start) % cell);
    std::memcpy(bytes + i * sizeof(Bits), &bits, sizeof(Bits));
  }
}

inline Datum shaken(const Datum& datum, std::uint64_t seed) {
  if (seed == 0 || !datum.is_tensor() || !is_floating(datum.element_type())) return datum;
  const std::size_t width = bit_width(datum.element_type());
  if (width < 16) return datum;
  const Tensor& tensor = datum.tensor();
  Tensor copy(tensor.type(), tensor.sizes());
  std::copy(tensor.bytes().begin(), tensor.bytes().end(), copy.mutable_bytes().begin());
  const std::vector<double> numbers = tensor.to_doubles();
  if (width == 16) shake_bits<std::uint16_t>(copy, numbers, 4, seed);
  if (width == 32) shake_bits<std::uint32_t>(copy, numbers, 32, seed);
  if (width == 64) shake_bits<std::uint64_t>(copy, numbers, 32, seed);
  return copy;
}

/// Runs one node and stores its outputs. A `noise` other than 0 shakes its operands, but for those that decide sizes.
inline void run_into(Contents& into, NodeData& node, const std::function<Datum(const ValueData&)>& read,
                     const RunOptions& options, std::uint64_t noise = 0) {
  if (node.op == op::Range) noise = 0;
  Data inputs;
  for (const Operand& operand : node.inputs) {
    const bool is_scale = !inputs.empty() && (node.op == op::Resize || node.op == op::Upsample);
    inputs.push_back(operand.value == nullptr ? Datum() : shaken(read(*operand.value), is_scale ? 0 : noise));
  }
  Data outputs =
      run_node(Node(&node), inputs, options, [&](Value outer) { return shaken(read(*data_of(outer)), noise); });
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (node.outputs[i] != nullptr) into.try_emplace(node.outputs[i], std::move(outputs[i]));
  }
}

/// What `roots` hold. Whatever has to be computed for that is added to `contents`.
inline Data compute(Contents& contents, const ValueList& roots, const RunOptions& options, std::uint64_t noise = 0) {
  const auto read = [&](const ValueData& value) { return content_of(contents, value); };
  for (NodeData* node : nodes_behind(roots, [&](const ValueData& value) { return contents.contains(&value); })) {
    run_into(contents, *node, read, options, noise);
  }
  Data results;
  for (const ValueData* root : roots) results.push_back(read(*root));
  return results;
}

/// Excuses the differences that rounding errors cause in the original itself: by cancellation, or by tipping a tie in
/// a rounding, a comparison or a quantization. It measures them by running the original again with shaken operands.
class RoundingJudge {
 public:
  RoundingJudge(Contents leaves, const RunOptions& options, const Tolerance& tolerance)
      : leaves_(std::move(leaves)), options_(options), tolerance_(tolerance) {}

  /// `expected` is what the original's `roots` hold. `scales` is as for `compare_allowing`.
  Comparison compare(const ValueList& roots, const Data& expected, const Data& actual, bool scales = false) {
    // Whoever states a tolerance means it.
    if (tolerance_.relative || tolerance_.absolute) return dimguard::compare(expected, actual, tolerance_);
    Comparison comparison = compare_allowing(expected, actual, tolerance_, {}, scales);
    std::vector<Data> variants;
    for (std::size_t n = 0; n < 12 && comparison.mismatch.empty() && !comparison.agrees(); ++n) {
      if (n == runs_.size()) runs_.push_back(leaves_);
      try {
        variants.push_back(compute(runs_[n], roots, options_, mix(n, 1) | (1ULL << 63U)));
      } catch (const Error&) {
        continue;
      }
      comparison = compare_allowing(expected, actual, tolerance_, variants, scales);
    }
    // A tiny tensor may be all rounding error, and without a variant nothing tells.
    return variants.empty() && !comparison.agrees() ? dimguard::compare(expected, actual, tolerance_) : comparison;
  }

 private:
  Contents leaves_;
  const RunOptions& options_;
  const Tolerance& tolerance_;
  std::vector<Contents> runs_;
};

}  // namespace dimguard::detail::checking
