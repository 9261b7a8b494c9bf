// How exporters give zeros, rather than NaN, to a query that sees no key.
#pragma once

#include <cmath>

#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes::detail::attention {

/// A Where that reads the weights of a Softmax, and gives 0 for the rows whose scores are all -inf.
struct Clearing {
  Value output{};             ///< no value if there is none
  bool reads_scores = false;  ///< whether its test does, besides the Softmax
};

inline bool is_all(Value value, double number) {
  const std::optional<Tensor> fill = fill_of(value);
  return fill && fill->double_at(0) == number;
}

/// A truth value or a count, by what it says of scores that are -inf.
struct BlindnessTest {
  bool is_hidden;          ///< whether it is nonzero where they are, and not where they are not
  bool is_of_row = false;  ///< whether that goes for a whole row, and not for one score
};

/// Follows `any(not(scores == -inf))` and its like back from `test`. Each node must have no other reader.
inline std::optional<BlindnessTest> blindness_test(Value test, Node softmax, int steps_left = 8) {
  const Node node = steps_left > 0 ? private_producer(test, softmax) : Node();
  if (!node || !is_inferred(node)) return std::nullopt;
  const Value scores = softmax.input(0);
  if (node.op() == op::Equal) {
    const bool compares = node.input(0) == scores && is_single(node.input(1)) && is_all(node.input(1), -HUGE_VAL);
    return compares && identical(test.shape(), scores.shape()) ? std::optional(BlindnessTest{true}) : std::nullopt;
  }
  const std::optional<BlindnessTest> before =
      node.input(0) ? blindness_test(node.input(0), softmax, steps_left - 1) : std::nullopt;
  if (!before) return std::nullopt;
  if (node.op() == op::Not) return BlindnessTest{!before->is_hidden, before->is_of_row};
  if (node.op() == op::Cast) {
    const ElementType to = test.element_type();
    const bool keeps_truth =
        to == ElementType::Bool || (node.input(0).element_type() == ElementType::Bool && bit_width(to) >= 32);
    return keeps_truth ? before : std::nullopt;
  }
  const bool asks_for_any = node.op() == op::ReduceMax || node.op() == op::ReduceSum;
  if (before->is_of_row || !(before->is_hidden ? node.op() == op::ReduceMin : asks_for_any)) return std::nullopt;
  const MaybeIntegers axes = list_of(node, "axes", 1);
  const bool is_along_keys = axes && axes->size() == 1 && node.int_attribute("keepdims", 1) != 0 &&
                             axis_in(scores.shape(), axes->front()) == scores.shape().rank() - 1;
  return is_along_keys ? std::optional(BlindnessTest{before->is_hidden, true}) : std::nullopt;
}

/// `Where(IsNaN(weights), 0, weights)` or `Where(any(scores != -inf), weights, 0)`, if nothing else reads the weights.
inline Clearing clearing_of(Node softmax) {
  const Value weights = softmax.output();
  if (weights.use_count() > 2 || weights.is_output()) return {};
  for (const Node choice : weights.users()) {
    if (choice.op() != op::Where || !is_inferred(choice) || !identical(choice.output().shape(), weights.shape()))
      continue;
    const bool clears_if_true = choice.input(2) == weights;
    if (!is_all(choice.input(clears_if_true ? 1 : 2), 0)) continue;
    const Node nan_test = private_producer(choice.input(0), choice);
    if (clears_if_true && nan_test.op() == op::IsNaN && nan_test.input(0) == weights) return {choice.output()};
    const std::optional<BlindnessTest> test = blindness_test(choice.input(0), softmax);
    if (test && test->is_of_row && test->is_hidden == clears_if_true && weights.use_count() == 1)
      return {choice.output(), true};
  }
  return {};
}

}  // namespace dimguard::passes::detail::attention
