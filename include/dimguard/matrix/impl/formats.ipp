// The four forms of a matrix. Each has its own way of keeping text from being taken for anything else.
#pragma once

#include <cmath>

#include <nlohmann/json.hpp>

#include "dimguard/matrix/impl/summary.hpp"
#include "dimguard/matrix/matrix.hpp"

namespace dimguard {
namespace detail::matrix {

inline std::size_t width_of(std::string_view text) {
  const auto starts_character = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; };
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

inline std::string terminal_table(const Rows& rows) {
  constexpr std::size_t widest = 64;  // one long name must not push all other rows aside
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t n = 0; n < row.size(); ++n) widths[n] = std::clamp(width_of(printable(row[n])), widths[n], widest);
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t n = 0; n < row.size(); ++n) {
      const std::string entry = printable(row[n]);
      line += entry + std::string(widths[n] - std::min(width_of(entry), widths[n]) + 2, ' ');
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

inline std::string markdown_text(std::string_view text) {
  constexpr std::string_view markup = "\\`*_[]<>|&~$@#";
  std::string out;
  for (const char c : printable(text)) {
    const bool starts_link = (c == '/' && out.ends_with(':')) || (c == '.' && out.ends_with("www"));
    if (starts_link || markup.find(c) != std::string_view::npos) out += '\\';
    out += c;
  }
  return out;
}

inline std::string markdown_table(const Rows& rows) {
  std::string text;
  for (const auto& row : rows) {
    for (const std::string& entry : row) text += concat("| ", markdown_text(entry), ' ');
    text += "|\n";
    if (&row != &rows.front()) continue;
    for (std::size_t n = 0; n < row.size(); ++n) text += "|---";
    text += "|\n";
  }
  return text;
}

inline std::string summary_text(const std::vector<MatrixCell>& cells, std::string (*table)(const Rows&)) {
  CellGroup all;
  for (const MatrixCell& cell : cells) all.push_back(&cell);
  const Rows failures = failure_rows(all);
  return concat(table(outcome_rows(all)), '\n', failures.size() > 1 ? table(failures) + '\n' : "", tally(all), '\n');
}

/// A spreadsheet reads what starts with a letter as text. Else it may be a formula, a number or a date.
inline std::string csv_text(std::string_view text) {
  const std::string plain = printable(text);
  const bool is_safe = plain.empty() || (plain[0] >= 'a' && plain[0] <= 'z') || (plain[0] >= 'A' && plain[0] <= 'Z');
  std::string out = is_safe ? "\"" : "\"'";
  for (const char c : plain) out.append(c == '"' ? 2 : 1, c);
  return out + '"';
}

/// Whatever the locale.
inline std::string csv_number(std::optional<double> number) {
  if (!number) return "";
  return std::isfinite(*number) ? nlohmann::ordered_json(*number).dump() : "inf";
}

inline std::string csv_of(const std::vector<MatrixCell>& cells) {
  std::string text = "case,example,exporter,hint,success,step,run,error,absolute,relative,guards,seconds\r\n";
  for (const MatrixCell& cell : cells) {
    const std::vector<std::string> fields{csv_text(cell.case_name),          concat(cell.example),
                                          to_string(cell.exporter),          to_string(cell.hint),
                                          cell.success() ? "true" : "false", to_string(cell.step),
                                          cell.run ? concat(*cell.run) : "", csv_text(cell.error),
                                          csv_number(cell.absolute),         csv_number(cell.relative),
                                          csv_text(join(cell.guards, "; ")), csv_number(cell.seconds)};
    text += join(fields, ",") + "\r\n";
  }
  return text;
}

inline nlohmann::ordered_json cell_json(const MatrixCell& cell) {
  using Json = nlohmann::ordered_json;
  const auto difference = [](std::optional<double> number) {
    return !number ? Json() : std::isfinite(*number) ? Json(*number) : Json("inf");
  };
  Json json;
  json["case"] = cell.case_name;
  json["example"] = cell.example;
  json["exporter"] = to_string(cell.exporter);
  json["hint"] = to_string(cell.hint);
  json["success"] = cell.success();
  json["step"] = to_string(cell.step);
  json["run"] = cell.run ? Json(*cell.run) : Json();
  json["error"] = cell.error;
  json["absolute"] = difference(cell.absolute);
  json["relative"] = difference(cell.relative);
  json["guards"] = cell.guards;
  json["seconds"] = cell.seconds;
  Json& runs = json["runs"] = Json::array();
  for (const MatrixRun& run : cell.runs) {
    Json& entry = runs.emplace_back();
    entry["inputs"] = run.inputs;
    entry["outcome"] = run.rightly_refused            ? "rightly refused"
                       : run.step == MatrixStep::None ? "ok"
                                                      : to_string(run.step);
    if (!run.error.empty()) entry["error"] = run.error;
  }
  return json;
}

/// A line for each cell.
inline std::string json_of(const std::vector<MatrixCell>& cells) {
  std::string text = "{\"cells\": [";
  for (const MatrixCell& cell : cells) {
    text += &cell == &cells.front() ? "\n" : ",\n";
    text += cell_json(cell).dump(-1, ' ', true, nlohmann::ordered_json::error_handler_t::replace);
  }
  return text + "\n]}\n";
}

}  // namespace detail::matrix

DIMGUARD_INLINE std::string to_string(MatrixStep step) {
  constexpr std::array names{"",    "rejected at compile time", "expected values", "export",
                             "run", "lost a dynamic dimension", "comparison",      "difference"};
  return names.at(static_cast<std::size_t>(step));
}

DIMGUARD_INLINE std::string format_matrix(const std::vector<MatrixCell>& cells, MatrixFormat format) {
  using namespace detail::matrix;
  if (format == MatrixFormat::Json) return json_of(cells);
  if (format == MatrixFormat::Csv) return csv_of(cells);
  return summary_text(cells, format == MatrixFormat::Markdown ? markdown_table : terminal_table);
}

}  // namespace dimguard
