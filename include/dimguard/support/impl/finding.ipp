#pragma once

#include "dimguard/support/finding.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard {

DIMGUARD_INLINE std::string to_string(Level level) {
  return level == Level::Note ? "note" : level == Level::Warning ? "warning" : "error";
}

DIMGUARD_INLINE std::string to_string(const NamedSize& size) {
  return detail::concat(detail::printable(size.name), '=', size.size);
}

DIMGUARD_INLINE std::string to_string(const Finding& finding) {
  using detail::concat;
  std::string line;
  if (!finding.source.file.empty()) line = concat(finding.source.file, ':', finding.source.line, ": ");
  line += concat(finding.level, ": ");
  if (!finding.pass.empty()) line += concat("pass ", finding.pass, ": ");
  if (!finding.node.empty()) line += concat(finding.node, ": ");
  line += finding.message;
  if (!finding.sizes.empty()) line += concat(" at ", detail::join(finding.sizes));
  if (finding.seed) line += concat(" (seed ", *finding.seed, ')');
  return detail::printable(concat(line, " [", finding.rule, ']'));
}

}  // namespace dimguard
