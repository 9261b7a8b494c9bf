// What becomes of each dimension when a program is copied under another policy.
#pragma once

#include "dimguard/program/impl/state.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard::detail {

inline bool has_same_hints(const PolicyInfo& a, const PolicyInfo& b) {
  return a.hint == b.hint && a.axes.size() == b.axes.size() && (a.axes.empty() || a.axes.data() == b.axes.data());
}

/// Gives `hints`, those of the program's symbolic dimensions, what `policy` says. Returns a finding for each loss.
inline std::vector<Finding> change_policy(const ProgramState& state, const PolicyInfo& policy,
                                          std::vector<DimensionHint>& hints) {
  std::vector<Finding> findings;
  if (has_same_hints(policy, state.policy)) return findings;
  for (const AxisInfo& axis : policy.axes) state.size_named(axis.name);
  for (DimensionHint& hint : hints) {
    const DimensionHint before = hint;
    const auto report = [&](const char* rule, const auto&... what) {
      findings.push_back({Level::Warning, rule, concat("dimension ", quote(hint.name), what...), "", "with_policy"});
    };
    if (policy.hint != state.policy.hint) hint.hint = policy.hint;
    for (const AxisInfo& axis : policy.axes) {
      if (axis.name != hint.name) continue;
      hint.hint = axis.hint;
      hint.min = std::max(hint.min, axis.min);
      if (axis.max < hint.max.value_or(INT64_MAX)) hint.max = axis.max;
    }
    if (hint.hint == Hint::Static) {
      const MaybeConstant size = constant(state.size_named(hint.name));
      if (!hint.formula.empty()) continue;
      if (size) hint.size = size.value();
      if (!size && state.running != nullptr) {
        throw PolicyError(concat("pass ", state.running->holder, ": a STATIC copy would tell the example of dimension ",
                                 quote(hint.name), " without a guard; declare the need, and call specialize(dim)"));
      }
      if (!size && hint.example) report("specialization", " was ", *before.hint, ", and is fixed to ", *hint.example);
      continue;
    }
    if (*hint.hint < *before.hint) report("weakened-dimension", " was ", *before.hint, ", and is now ", *hint.hint);
    if (hint.min != before.min || hint.max != before.max) {
      report("narrowed-dimension", " is narrowed to ", hint.min, "..", hint.max ? concat(*hint.max) : "");
    }
  }
  return findings;
}

}  // namespace dimguard::detail
