// Thousands of cells as two tables that a person can read.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "dimguard/matrix/matrix.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::matrix {

/// The first row is the head.
using Rows = std::vector<std::vector<std::string>>;
using CellGroup = std::vector<const MatrixCell*>;

/// The cells that have one key, in the order in which the keys first appear.
template <class KeyOf>
std::vector<CellGroup> grouped(const CellGroup& cells, const KeyOf& key_of) {
  std::map<std::string, std::size_t> places;
  std::vector<CellGroup> groups;
  for (const MatrixCell* cell : cells) {
    const std::size_t place = places.try_emplace(key_of(*cell), groups.size()).first->second;
    if (place == groups.size()) groups.emplace_back();
    groups[place].push_back(cell);
  }
  return groups;
}

inline const char* outcome_word(MatrixStep step) {
  constexpr std::array words{"ok", "rejected", "unchecked", "no export", "refuses", "fixed", "WRONG", "WRONG"};
  return words.at(static_cast<std::size_t>(step));
}

/// With the number of the run, as in "difference 3".
inline std::string step_text(const MatrixCell& cell) {
  return cell.run ? concat(cell.step, ' ', *cell.run) : to_string(cell.step);
}

/// The worst outcome, and how many exporters have it unless all do.
inline std::string worst_outcome(const CellGroup& cells) {
  MatrixStep worst = MatrixStep::None;
  for (const MatrixCell* cell : cells) worst = std::max(worst, cell->step);
  const std::string_view word = outcome_word(worst);
  const auto count = static_cast<std::size_t>(std::count_if(
      cells.begin(), cells.end(), [&](const MatrixCell* cell) { return outcome_word(cell->step) == word; }));
  return count == cells.size() ? std::string(word) : concat(word, " (", count, " of ", cells.size(), ')');
}

/// One outcome for each example, or one for all if they agree.
inline std::string outcomes_by_example(const CellGroup& cells) {
  std::vector<std::string> outcomes;
  for (const CellGroup& group : grouped(cells, [](const MatrixCell& cell) { return concat(cell.example); })) {
    outcomes.push_back(worst_outcome(group));
  }
  if (outcomes.empty()) return "";
  const bool agree = std::equal(outcomes.begin() + 1, outcomes.end(), outcomes.begin());
  return agree ? outcomes[0] : join(outcomes, " / ");
}

/// A row for each case and a column for each policy.
inline Rows outcome_rows(const CellGroup& cells) {
  std::set<std::pair<bool, Hint>> policies;
  for (const MatrixCell* cell : cells) policies.emplace(cell->exporter.backed, cell->hint);
  Rows rows{{"case"}};
  for (const auto& [backed, hint] : policies) rows[0].push_back(concat(backed ? "Backed " : "Oblivious ", hint));
  for (const CellGroup& group : grouped(cells, [](const MatrixCell& cell) { return cell.case_name; })) {
    std::vector<std::string> row{group[0]->case_name};
    for (const std::pair<bool, Hint>& policy : policies) {
      CellGroup under = group;
      std::erase_if(under,
                    [&](const MatrixCell* cell) { return std::pair(cell->exporter.backed, cell->hint) != policy; });
      row.push_back(outcomes_by_example(under));
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

/// The parts that their names share, with `*` for the others.
inline std::string exporter_pattern(const CellGroup& cells) {
  std::vector<std::string> parts;
  for (const MatrixCell* cell : cells) {
    const std::string name = to_string(cell->exporter) + '-';
    for (std::size_t start = 0, n = 0; start < name.size(); ++n) {
      const std::string part = name.substr(start, name.find('-', start) - start);
      start += part.size() + 1;
      if (n == parts.size()) parts.push_back(part);
      if (parts[n] != part) parts[n] = "*";
    }
  }
  return join(parts, "-");
}

/// A row for the cells of a case that end alike.
inline Rows failure_rows(CellGroup cells) {
  std::erase_if(cells, [](const MatrixCell* cell) { return cell->success(); });
  const auto ending = [](const MatrixCell& cell) {
    return concat(cell.case_name.size(), ' ', cell.case_name, step_text(cell), ' ', cell.error);
  };
  Rows rows{{"case", "exporters", "hints", "cells", "step", "error"}};
  for (const CellGroup& group : grouped(cells, ending)) {
    const MatrixCell& first = *group[0];
    std::set<Hint> hints;
    for (const MatrixCell* cell : group) hints.insert(cell->hint);
    const std::string inputs = first.run && *first.run < first.runs.size() ? first.runs[*first.run].inputs : "";
    std::string error = inputs.empty() ? first.error : concat("on ", inputs, ": ", first.error);
    std::replace(error.begin(), error.end(), '\n', ' ');  // a list of conflicts has a line for each
    rows.push_back(
        {first.case_name, exporter_pattern(group), join(hints), concat(group.size()), step_text(first), error});
  }
  return rows;
}

/// As in "12 cells: 10 ok, 2 rejected".
inline std::string tally(const CellGroup& cells) {
  std::map<MatrixStep, std::size_t> counts;
  for (const MatrixCell* cell : cells) ++counts[std::min(cell->step, MatrixStep::Comparison)];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [step, count] : counts) parts.push_back(concat(count, ' ', outcome_word(step)));
  return concat(cells.size(), cells.size() == 1 ? " cell" : " cells", parts.empty() ? "" : ": ", join(parts));
}

}  // namespace dimguard::detail::matrix
