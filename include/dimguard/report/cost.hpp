// What a program costs, as formulas of its input sizes: parameters, multiply-adds and memory.
#pragma once

#include <map>

#include "dimguard/program/program.hpp"

namespace dimguard {

/// A count over a whole program: the largest of some sums. It is kept in pieces, since as one `Dim` it could pass
/// `limits::formula_size` and be given up. It is valid while its program lives.
struct Amount {
  /// One of the sums.
  struct Sum {
    Dims parts{};        ///< To be added up. There is just one, unless the formula is very long.
    std::string node{};  ///< For memory, the label of a node at which so much is in use.
  };
  std::vector<Sum> sums{};  ///< There is at least one, and only for memory more.
  bool complete = true;     ///< If not, `Cost::uncounted` says what is missing, and the true count is at least this.
};

/// The sum as a Python expression.
DIMGUARD_INLINE std::string to_string(const Amount::Sum& sum);
/// The amount as a Python expression: a sum, or the `max` of several.
DIMGUARD_INLINE std::string to_string(const Amount& amount);
/// The number at these sizes; nothing if one that matters is missing, or on overflow.
DIMGUARD_INLINE std::optional<std::int64_t> evaluate(const Amount::Sum& sum, const std::vector<NamedSize>& sizes);
/// The largest of the sums at these sizes; nothing if one of them has no value.
DIMGUARD_INLINE std::optional<std::int64_t> evaluate(const Amount& amount, const std::vector<NamedSize>& sizes);

/// The result of `cost`.
struct Cost {
  /// The multiply-adds of one node, over all the times that it runs.
  struct OfNode {
    std::string node;   ///< Its label.
    Dim multiply_adds;  ///< A formula of the input sizes.
  };
  /// Something that an amount lacks.
  struct Gap {
    std::string node;    ///< The label of the node, or the name of the input.
    std::string amount;  ///< "parameters", "multiply-adds" or "memory".
    std::string reason;  ///< Why it could not be counted.
  };

  std::map<std::string, std::size_t> nodes;  ///< By operator, with functions expanded. Constant is no node.
  Amount parameters;                         ///< The elements of all initializers and constants.
  std::int64_t parameter_bytes = 0;          ///< What those take.
  /// Those of matrix products, convolutions, recurrent layers and attention. Other operators have none.
  Amount multiply_adds;
  /// The most bytes that inputs and computed tensors take at once, if the nodes run in their order, nothing is computed
  /// in place, and each tensor is freed after its last reader.
  Amount peak_memory;
  std::vector<OfNode> costliest;  ///< The nodes that have multiply-adds, those with the most at `sizes` first.
  std::vector<NamedSize> sizes;   ///< A size for each dimension that is still free.
  std::vector<Gap> uncounted;     ///< What is missing from the amounts.
};

/// Counts what the program costs. `sizes` only decide the order of `costliest`. A dimension that they leave out is 1 if
/// it is an input's first of several axes, else a size near 128 that the model accepts. Throws `UsageError` for a name
/// that is no dimension.
DIMGUARD_INLINE Cost cost(const AnyProgram& program, const std::vector<NamedSize>& sizes = {});

namespace detail {
/// The nodes that `node_count` counts, by operator.
using OperatorCounts = std::map<std::string, std::size_t>;
DIMGUARD_INLINE OperatorCounts count_operators(const AnyProgram& program);
/// The ranges, the guards, and what the operators require.
DIMGUARD_INLINE std::vector<Cond> conditions_on_inputs(const ProgramState& state);
/// Whether no condition is seen to fail at these sizes.
DIMGUARD_INLINE bool may_hold(const std::vector<Cond>& conditions, const std::vector<NamedSize>& sizes);
}  // namespace detail
}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/report/impl/cost.ipp"
#endif
