#pragma once

#include <algorithm>

#include "dimguard/cli/impl/invocation.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::cli {

inline bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

inline std::size_t character_count(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

DIMGUARD_INLINE void Invocation::print(std::span<const Finding> findings) {
  constexpr std::size_t most_warnings = 10;
  std::map<std::string_view, std::size_t> warnings;
  std::string text;
  for (const Finding& finding : findings) {
    if (finding.level == Level::Warning && ++warnings[finding.rule] > most_warnings) continue;
    text += to_string(finding) + '\n';
  }
  for (const auto& [rule, count] : warnings) {
    if (count <= most_warnings) continue;
    text += concat("warning: and ", count - most_warnings, " more; --json lists all [", printable(rule), "]\n");
  }
  err << text;
}

DIMGUARD_INLINE void ProgressLine::show(std::size_t done, std::size_t total, std::string_view text) {
  const auto now = std::chrono::steady_clock::now();
  if (!invocation_.err_is_terminal || now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(50);
  std::string line = concat('[', done, total == 0 ? "" : concat('/', total), "] ", printable(text));
  // A line that wraps can't be overwritten.
  std::size_t end = std::min<std::size_t>(line.size(), 78);
  while (end < line.size() && !starts_character(line[end])) --end;
  line.resize(end);
  invocation_.err << "\r\x1b[K" + line << std::flush;
  drawn_ = true;
}

DIMGUARD_INLINE void ProgressLine::erase() {
  if (drawn_) invocation_.err << "\r\x1b[K" << std::flush;
  drawn_ = false;
}

DIMGUARD_INLINE void print_table(std::ostream& out, const std::vector<Row>& rows, std::string_view alignment) {
  constexpr std::size_t widest = 64;  // one long name must not push all other rows aside
  std::vector<Row> cells = rows;
  std::vector<std::size_t> widths(alignment.size());
  for (Row& row : cells) {
    row.resize(alignment.size());
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] = printable(row[column]);
      widths[column] = std::max(widths[column], std::min(character_count(row[column]), widest));
    }
  }
  for (const Row& row : cells) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - std::min(character_count(row[column]), widths[column]), ' ');
      line += alignment[column] == 'r' ? concat(padding, row[column], "  ") : concat(row[column], padding, "  ");
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out << line << '\n';
  }
}

}  // namespace dimguard::detail::cli
