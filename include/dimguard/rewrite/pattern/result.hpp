// What a function that builds a replacement gives.
#pragma once

#include "dimguard/ir/graph.hpp"

namespace dimguard::pattern {

/// The new values of a rule, or why there are none.
struct Result {
  /// Declines without a reason.
  Result() = default;
  /// The replacement of the pattern's result. No value declines.
  Result(Value value) : new_values{value} {}
  /// One for each of the pattern's results.
  Result(Values values) : new_values(std::move(values)) {}

  Values new_values{};           ///< The replacements.
  Values old_values{};           ///< What they replace; if empty, the pattern's results.
  const char* reason = nullptr;  ///< For `--explain`.
};

/// No replacement. `--explain` shows `reason`, which must outlive the call, as a string literal does.
inline Result decline(const char* reason) {
  Result result;
  result.reason = reason;
  return result;
}

/// Replaces other values than the pattern's results, such as all outputs of a Split.
inline Result replacing(Values old_values, Values new_values) {
  Result result(std::move(new_values));
  result.old_values = std::move(old_values);
  return result;
}

}  // namespace dimguard::pattern
