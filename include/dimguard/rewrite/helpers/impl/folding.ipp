#pragma once

#include "dimguard/eval/impl/evaluator.hpp"
#include "dimguard/rewrite/helpers/folding.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard::rewriting {

DIMGUARD_INLINE std::vector<std::optional<Tensor>> evaluate_constants(Node node) {
  if (!detail::has_kernel(node)) return {};
  Data data;
  for (const Value input : node.inputs()) {
    if (input && input.tensor() == nullptr) return {};
    data.push_back(input ? Datum(*input.tensor()) : Datum());
  }
  try {
    data = detail::run_node(node, data, {.memory_cap = limits::folded_bytes});
  } catch (const detail::OutOfMemory&) {
    throw std::bad_alloc();  // not an `Error`, which callers take for a fold that does not apply
  } catch (const Error&) {
    return {};
  }
  std::vector<std::optional<Tensor>> results(data.size());
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (data[i].is_tensor()) results[i] = data[i].tensor();
  }
  return results;
}

}  // namespace dimguard::rewriting
