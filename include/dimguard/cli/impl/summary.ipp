#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/cli/impl/summary.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail::cli {

/// The entry whose first member is `name`, which is added if there is none.
template <class Entry>
Entry& entry_named(std::vector<Entry>& entries, std::string Entry::* key, const std::string& name) {
  const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& each) { return each.*key == name; });
  return found == entries.end() ? entries.emplace_back(Entry{name}) : *found;
}

DIMGUARD_INLINE std::vector<PassTotal> total_by_pass(const PipelineReport& report) {
  std::vector<PassTotal> totals;
  for (const PassReport& run : report.passes) {
    PassTotal& total = entry_named(totals, &PassTotal::pass, run.pass);
    ++total.runs;
    total.changes += run.changed ? 1 : 0;
    total.seconds += run.seconds;
    total.node_change += static_cast<std::int64_t>(run.nodes_after) - static_cast<std::int64_t>(run.nodes_before);
    for (const RuleCount& fired : run.rules)
      entry_named(total.rules, &RuleCount::rule, fired.rule).count += fired.count;
  }
  return totals;
}

DIMGUARD_INLINE std::string describe(const std::vector<RuleCount>& rules) {
  std::string text;
  for (const RuleCount& fired : rules) text += concat(text.empty() ? "" : ", ", fired.rule, ' ', fired.count);
  return text;
}

DIMGUARD_INLINE std::string with_sign(std::int64_t number) { return concat(number > 0 ? "+" : "", number); }

DIMGUARD_INLINE std::string with_commas(std::optional<std::int64_t> count) {
  if (!count) return "?";
  std::string text = concat(*count);
  for (std::size_t end = text.size(); end > (*count < 0 ? 4U : 3U); end -= 3) text.insert(end - 3, ",");
  return text;
}

DIMGUARD_INLINE std::string milliseconds(double seconds) {
  const long long tenths = std::llround(seconds * 1e4);
  return concat(tenths / 10, '.', tenths % 10);
}

DIMGUARD_INLINE std::string describe(const AnyProgram& program, const Dimension& dimension) {
  if (constant(dimension.size)) {
    for (const Freeze& freeze : state_of(program).inference.freezes()) {
      if (freeze.symbol->name == dimension.name) return concat(dimension.size, ", frozen by ", label(*freeze.node));
    }
    const bool guarded = dimension.hint != Hint::Static && !program.guards().empty();
    return concat(dimension.size, guarded ? ", fixed by a guard" : "");
  }
  const Symbol* own = as_symbol(dimension.size);
  std::string text = own != nullptr && own->name == dimension.name ? "dynamic" : to_string(dimension.size);
  if (dimension.min > 0 || dimension.max) text += concat(", ", dimension.min, "..");
  if (dimension.max) text += concat(*dimension.max);
  return text;
}

}  // namespace dimguard::detail::cli
