#pragma once

#include <algorithm>
#include <set>

#include "dimguard/cli/impl/backend_choice.hpp"
#include "dimguard/cli/impl/checking.hpp"
#include "dimguard/cli/impl/input_files.hpp"
#include "dimguard/report/sarif.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/verify/verify.hpp"

namespace dimguard::detail::cli {

DIMGUARD_INLINE std::vector<Option> check_flags() {
  return {{"--seed", "N", "For the made inputs (default 0)"},
          {.names = "--sizes", .value = "A=2,B=3", .help = "Try these sizes, not chosen ones", .repeated = true},
          {.names = "--inputs",
           .value = "PATH",
           .help = "Use this folder's input_N.pb or .npy, or this .npz, not made inputs",
           .repeated = true},
          {"--rtol", "X", "The relative tolerance (default: by type, and what rounding errors explain)"},
          {"--atol", "X", "The absolute tolerance (likewise)"},
          {"--sarif", "FILE", "Write the findings as SARIF 2.1.0"},
          {"--save", "DIR", "Write each fault as a small model with its inputs, in a folder of its own"}};
}

inline NamedSizes parse_named_sizes(std::string_view text) {
  NamedSizes sizes;
  while (!text.empty()) {
    // A name may have commas in it, and a number has none.
    const std::size_t sign = text.find('=');
    if (sign == std::string_view::npos) throw UsageError(concat("--sizes: ", quote(text), " is not NAME=SIZE"));
    const std::size_t end = std::min(text.find(',', sign), text.size());
    sizes.push_back({std::string(text.substr(0, sign)), parse_count(text.substr(sign + 1, end - sign - 1), "--sizes")});
    text.remove_prefix(std::min(text.find_first_not_of(", ", end), text.size()));
  }
  return sizes;
}

DIMGUARD_INLINE CheckOptions check_options(const Invocation& invocation, const AnyProgram& program,
                                           ProgressLine& line) {
  const Arguments& arguments = invocation.arguments;
  CheckOptions options{.seed = static_cast<std::uint64_t>(arguments.integer("--seed", 0))};
  for (const std::string& text : arguments.all("--sizes")) options.sizes.push_back(parse_named_sizes(text));
  for (const std::string& path : arguments.all("--inputs")) options.inputs.push_back(inputs_at(path, program.graph()));
  if (arguments.has("--rtol")) options.tolerance.relative = arguments.real("--rtol", 0);
  if (arguments.has("--atol")) options.tolerance.absolute = arguments.real("--atol", 0);
  if (AnyBackend backend = chosen_backend(arguments); backend.name() != Evaluator::name()) {
    options.backend = std::move(backend);
  }
  options.progress = [&line](std::size_t done, std::size_t total, std::string_view what) {
    line.show(done, total, what);
  };
  return options;
}

DIMGUARD_INLINE bool compared_nothing(const CheckReport& report) {
  const auto says_so = [](const Finding& finding) { return finding.rule == "nothing-compared"; };
  return std::any_of(report.findings.begin(), report.findings.end(), says_so);
}

DIMGUARD_INLINE CheckReport verify_on_any_backend(const Invocation& invocation, const AnyProgram& original,
                                                  const AnyProgram& rewritten, CheckOptions& options) {
  return verify_on_any_backend(invocation, [&] { return verify(original, rewritten, options); }, options);
}

DIMGUARD_INLINE CheckReport verify_on_any_backend(const Invocation& invocation,
                                                  const std::function<CheckReport()>& check, CheckOptions& options) {
  CheckReport report = check();
  if (report.compared > 0 || !compared_nothing(report) || invocation.arguments.has("--backend")) return report;
  options.backend = OnnxRuntime{.rehearse_empty_inputs = true};
  std::string outcome;
  try {
    CheckReport second = check();
    if (!compared_nothing(second)) {
      second.findings.push_back(
          {Level::Note, "fallback-backend", "the evaluator could compare nothing, so both models ran on ONNX Runtime"});
      return second;
    }
    for (const Finding& finding : second.findings) outcome = finding.level == Level::Error ? finding.message : outcome;
  } catch (const UsageError& error) {
    outcome = error.what();
  }
  report.findings.push_back({Level::Note, "fallback-backend", "ONNX Runtime could not stand in: " + outcome});
  return report;
}

DIMGUARD_INLINE void refuse_idle_check_flags(const Arguments& arguments) {
  if (arguments.has("--verify")) return;
  for (const Option& flag : check_flags()) {
    if (flag.names != "--sarif" && arguments.has(flag.names)) throw UsageError(flag.names + " needs --verify");
  }
  if (arguments.has("--backend")) throw UsageError("--backend needs --verify");
}

DIMGUARD_INLINE int fail_verification(Invocation& invocation, std::span<const Finding> findings) {
  const std::string message = "verification failed, so nothing was written";
  invocation.err << "dimguard: " << message << '\n';
  if (invocation.json())
    print_json(invocation.out, {{"error", message}, {"status", exit_failed}, {"findings", findings_json(findings)}});
  return exit_failed;
}

DIMGUARD_INLINE void merge_into(CheckReport& all, const CheckReport& part) {
  const auto key = [](const Finding& finding) {
    return concat(finding.rule, '\n', finding.pass, '\n', finding.node.empty() ? finding.message : finding.node);
  };
  std::set<std::string> known;
  for (const Finding& finding : all.findings) known.insert(key(finding));
  auto reproducer = part.reproducers.begin();
  for (std::size_t n = 0; n < part.findings.size(); ++n) {
    const bool is_new = !known.contains(key(part.findings[n]));
    for (; reproducer != part.reproducers.end() && reproducer->finding == n; ++reproducer) {
      if (is_new) all.reproducers.push_back({all.findings.size(), reproducer->excerpt});
    }
    if (is_new) all.findings.push_back(part.findings[n]);
  }
  all.compared += part.compared;
  all.unchecked += part.unchecked;
}

DIMGUARD_INLINE std::vector<std::string> write_check_files(const Invocation& invocation, const CheckReport& report,
                                                           const std::string& model) {
  const Arguments& arguments = invocation.arguments;
  if (arguments.has("--sarif")) write_file(arguments.text("--sarif"), to_sarif(report.findings, model));
  std::vector<std::string> folders;
  if (!arguments.has("--save")) return folders;
  for (const Reproducer& reproducer : report.reproducers) {
    const Finding& finding = report.findings[reproducer.finding];
    folders.push_back(concat(arguments.text("--save"), '/', folders.size() + 1, '-', finding.rule));
    save(reproducer, folders.back());
    write_file(folders.back() + "/finding.txt", to_string(finding) + '\n');
  }
  return folders;
}

DIMGUARD_INLINE Json sizes_json(const std::vector<NamedSizes>& all) {
  Json list = Json::array();
  for (const NamedSizes& sizes : all) {
    Json entry = Json::object();
    for (const NamedSize& size : sizes) entry[size.name] = size.size;
    list.push_back(std::move(entry));
  }
  return list;
}

}  // namespace dimguard::detail::cli
