// Table-driven checks of shape rules. Formulas are compared by value on a grid of sizes, so their spelling is free.
#pragma once

#include <span>
#include <string>

#include "dimguard/ir/op.hpp"

namespace dimguard::test {

/// A small graph whose last node is under test. In `nodes`, `#3` is an int64 scalar, `#{1, 2}` an int64 list, and
/// `#f0.5` and `#f{1, 2}` are the same of floats.
struct RuleCase {
  const char* inputs;
  const char* nodes;
  /// The last node's outputs, separated by `;`, as in `float[N, ?]`, `int64[2] = {N, 3}` or `float[...]`. A `?` is a
  /// size that must stay open. Contents are checked where they are given; `= ?` says that they must be unknown.
  const char* outputs;
  /// All that the graph requires of the input sizes: no more, and no less.
  const char* requirement = "0 == 0";
  int opset = newest_opset;
};

void check_rule_cases(std::span<const RuleCase> cases);
/// Here `outputs` is a part of the message with which the graph must be refused.
void check_invalid_cases(std::span<const RuleCase> cases);
/// The operator of the last node.
Op operator_under_test(const RuleCase& rule_case);
/// The inferred type of the last node's first output, as it is printed.
std::string printed_type(const RuleCase& rule_case);

}  // namespace dimguard::test
