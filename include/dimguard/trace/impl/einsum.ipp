#pragma once

#include <algorithm>
#include <map>

#include "dimguard/trace/einsum.hpp"
#include "dimguard/trace/impl/lowering.hpp"

namespace dimguard::detail {
namespace lowering {

/// The equation with a letter for each axis. ONNX wants `...` to stand for as many axes in every term.
inline std::string equation_in_letters(const EinsumLabels& labels, const Values& operands) {
  std::string spare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  std::erase_if(spare, [&](char letter) { return labels.last_before(labels.count, letter) < labels.count; });
  const auto letter_of = [&](int label) {
    if (label > 0) return static_cast<char>(label);
    if (std::cmp_greater(-label, spare.size())) throw LimitError("an equation has more axes than there are letters");
    return spare[spare.size() - static_cast<std::size_t>(-label)];
  };
  std::vector<std::string> terms;
  const int* next = labels.operands;
  for (const Value operand : operands) {
    terms.emplace_back();
    while (terms.back().size() < operand.shape().rank()) terms.back() += letter_of(*next++);
  }
  std::string equation = join(terms, ",") + "->";
  for (std::size_t i = 0; i < labels.result_rank; ++i) equation += letter_of(labels.result[i]);
  return equation;
}

/// Runtimes differ on axes of one label that are not equal. So those under `...` are stretched first, and those of a
/// letter are required to be equal.
inline Values with_equal_labels(BasicBuilder& out, const EinsumLabels& labels, Values operands) {
  std::map<int, Dim> sizes;
  const int* next = labels.operands;
  for (const Value operand : operands) {
    for (const Dim size : sizes_in(out, operand)) {
      Dim& joint = sizes.try_emplace(*next, size).first->second;
      if (*next++ < 0) joint = out.simplify(broadcast(joint, size));
    }
  }
  next = labels.operands;
  for (Value& operand : operands) {
    Dims target;
    for (std::size_t axis = 0; axis < operand.shape().rank(); ++axis) {
      target.push_back(out.simplify(sizes[*next]));
      if (*next++ > 0) operand = requiring_size(out, operand, axis, target.back());
    }
    operand = stretched(out, operand, target);
  }
  return operands;
}

}  // namespace lowering

DIMGUARD_INLINE Handle contracted(const Here& here, Handles operands, const EinsumLabels& labels) {
  return apply(here, std::move(operands), {}, [labels](const Operands& in) {
    const Values values = lowering::with_equal_labels(in.builder, labels, in.values);
    return in.builder.add(op::Einsum, values, {{"equation", lowering::equation_in_letters(labels, values)}});
  });
}

}  // namespace dimguard::detail
