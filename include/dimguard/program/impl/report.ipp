#pragma once

#include "dimguard/program/impl/state.hpp"
#include "dimguard/program/report.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard {
namespace detail {

inline std::string describe_cause(const std::string& pass, const std::string& node, const SourceLocation& source) {
  return concat(pass.empty() ? "" : concat(", by ", printable(pass)), node.empty() ? "" : concat(", at ", node),
                source.file.empty() ? "" : concat(" (", printable(source.file), ':', source.line, ')'), '\n');
}

}  // namespace detail

DIMGUARD_INLINE std::string size_report(const AnyProgram& program) {
  using detail::concat;
  using detail::printable;
  std::string text;
  for (const Dimension& dimension : program.dimensions()) {
    const detail::Symbol* symbol = detail::as_symbol(dimension.size);
    const bool is_free = symbol != nullptr && symbol->name == dimension.name;
    text += concat("dimension ", printable(dimension.name), ": ", dimension.hint, ' ', dimension.min, "..",
                   dimension.max ? concat(*dimension.max) : "",
                   is_free ? "" : concat(", now ", printable(to_string(dimension.size))), '\n');
  }
  for (const Guard& guard : program.guards()) {
    const bool is_check = guard.pass == "check";
    text += concat(is_check ? "check: " : "guard: ", printable(to_string(guard.cond)),
                   detail::describe_cause(is_check ? "" : guard.pass, guard.node, guard.source));
  }
  for (const auto& [required, maker] : detail::state_of(program).inference.requirements()) {
    if (!detail::is_exact(detail::indicator(required))) continue;
    text +=
        concat("requirement: ", printable(to_string(required)),
               detail::describe_cause("", detail::label(*maker), maker->source ? *maker->source : SourceLocation{}));
  }
  for (const Finding& finding : program.findings()) {
    if (finding.rule != "specialization" && !finding.rule.ends_with("-dimension")) continue;
    text +=
        concat(finding.rule, ": ", finding.message, detail::describe_cause(finding.pass, finding.node, finding.source));
  }
  return text;
}

}  // namespace dimguard
