#pragma once

#include <algorithm>

#include "dimguard/cli/impl/matrix_options.hpp"
#include "dimguard/cli/impl/pass_choice.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::cli {

DIMGUARD_INLINE std::vector<Option> matrix_options() {
  return {{.names = "--case", .value = "PATTERN", .help = "Only the cases whose names match", .repeated = true},
          {.names = "--exporter",
           .value = "PATTERN",
           .help = "Only these exporters, as in 'oblivious-*-optimized-*'",
           .repeated = true},
          {.names = "--hint", .value = "A,B", .help = "Only these of static, auto and dynamic", .repeated = true},
          {.names = "--passes",
           .value = "A,B",
           .help = "Run these in every exporter, after decomposition",
           .repeated = true},
          {"--rtol", "X", "The relative tolerance for floats; by default it follows their type"},
          {"--atol", "X", "The absolute tolerance for floats"},
          {"--fail-fast", "", "Stop at the first cell that fails"},
          {"--list", "", "Name the cases and exporters, and run nothing"},
          {.names = "--format",
           .value = "FORMAT",
           .help = "Of standard output: table (default), markdown, json or csv",
           .choices = {"table", "markdown", "json", "csv"}},
          {.names = "-o,--output", .value = "FILE", .help = "Also write a .md, .json, .csv or .txt", .repeated = true},
          {"--step-cap", "N", "The most nodes and loop iterations in one run of the evaluator"}};
}

inline MatrixFormat matrix_format_of(const Arguments& arguments) {
  const std::string name = arguments.text("--format", "table");
  if (arguments.has("--json") && arguments.has("--format") && name != "json") {
    throw UsageError("--json contradicts --format " + name);
  }
  if (arguments.has("--json") || name == "json") return MatrixFormat::Json;
  return name == "csv" ? MatrixFormat::Csv : name == "markdown" ? MatrixFormat::Markdown : MatrixFormat::Table;
}

inline MatrixFormat matrix_format_of(const std::string& path) {
  if (path.ends_with(".md")) return MatrixFormat::Markdown;
  if (path.ends_with(".json")) return MatrixFormat::Json;
  if (path.ends_with(".csv")) return MatrixFormat::Csv;
  if (path.ends_with(".txt")) return MatrixFormat::Table;
  throw UsageError(concat("--output ", printable(path), ": the name must end in .md, .json, .csv or .txt"));
}

inline std::vector<Hint> matrix_hints(const Arguments& arguments) {
  const std::vector<std::string> names{"static", "auto", "dynamic"};
  std::vector<Hint> hints;
  for (const std::string& name : arguments.has("--hint") ? arguments.list("--hint") : names) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end())
      throw UsageError(concat("--hint: there is no hint ", quote(name), suggestion(name, names)));
    hints.push_back(static_cast<Hint>(found - names.begin()));
  }
  if (hints.empty()) throw UsageError("--hint names no hint");
  return hints;
}

/// Those that --passes names, or else those of the user's `main`.
inline std::vector<AnyPass> matrix_passes(const Invocation& invocation) {
  if (!invocation.arguments.has("--passes")) return invocation.own_passes;
  const std::vector<AnyPass> known = known_passes(invocation);
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const AnyPass& pass : known) names.push_back(pass.name);
  std::vector<AnyPass> chosen;
  for (const std::string& name : invocation.arguments.list("--passes")) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) throw UsageError(concat("there is no pass ", quote(name), suggestion(name, names)));
    chosen.push_back(known[static_cast<std::size_t>(found - names.begin())]);
  }
  return chosen;
}

inline std::vector<MatrixCase> with_stated_tolerance(std::vector<MatrixCase> cases, const Arguments& arguments) {
  for (MatrixCase& each : cases) {
    if (arguments.has("--rtol")) each.tolerance.relative = arguments.real("--rtol", 0);
    if (arguments.has("--atol")) each.tolerance.absolute = arguments.real("--atol", 0);
  }
  return cases;
}

DIMGUARD_INLINE int report_matrix(Invocation& invocation, const std::vector<MatrixCase>& cases) {
  const Arguments& arguments = invocation.arguments;
  const MatrixFormat format = matrix_format_of(arguments);
  if (arguments.has("--list")) {
    if (format != MatrixFormat::Table) throw UsageError("--list prints plain lines; leave out --format and --json");
    for (const MatrixCase& each : cases) invocation.out << "case " << printable(each.name) << '\n';
    for (const Exporter& exporter : all_exporters()) invocation.out << "exporter " << to_string(exporter) << '\n';
    return exit_done;
  }
  // Opened first, so that a wrong path does not cost the whole run.
  std::vector<std::pair<MatrixFormat, std::unique_ptr<PendingFile>>> files;
  for (const std::string& path : arguments.all("--output")) {
    const MatrixFormat form = matrix_format_of(path);
    files.emplace_back(form, std::make_unique<PendingFile>(path));
  }

  ProgressLine line(invocation);
  const MatrixOptions options{
      .cases = arguments.all("--case"),
      .exporters = arguments.list("--exporter"),
      .hints = matrix_hints(arguments),
      .stop_at_failure = arguments.has("--fail-fast"),
      .trust_declared = arguments.has("--trust-declared"),
      .evaluator = {.step_cap = static_cast<std::size_t>(arguments.integer("--step-cap", INT64_MAX))},
      .progress = [&](std::size_t done, std::size_t total, const MatrixCell& next) {
        line.show(done, total, concat(next.case_name, ' ', next.hint, ' ', next.exporter));
      }};
  const std::vector<MatrixCell> cells =
      matrix::run_cells(with_stated_tolerance(cases, arguments), options, matrix_passes(invocation));
  line.erase();

  for (const auto& [form, file] : files) {
    file->write(format_matrix(cells, form));
    file->commit();
  }
  invocation.out << format_matrix(cells, format);
  const bool failed = std::any_of(cells.begin(), cells.end(), [](const MatrixCell& cell) { return cell.failed(); });
  return failed ? exit_failed : exit_done;
}

}  // namespace dimguard::detail::cli
