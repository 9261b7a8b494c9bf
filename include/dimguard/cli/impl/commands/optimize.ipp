#pragma once

#include <algorithm>
#include <optional>

#include "dimguard/cli/impl/backend_choice.hpp"
#include "dimguard/cli/impl/checking.hpp"
#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/html_report.hpp"
#include "dimguard/cli/impl/json.hpp"
#include "dimguard/cli/impl/pass_choice.hpp"
#include "dimguard/convert/opset.hpp"
#include "dimguard/program/open.hpp"
#include "dimguard/report/dump.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/verify/verify.hpp"

namespace dimguard::detail::cli {

class PassProgress : public Observer {
 public:
  explicit PassProgress(Invocation& invocation) : line_(invocation) {}
  void before_pass(std::string_view pass, const AnyProgram& /*program*/) override { line_.show(++started_, 0, pass); }

 private:
  ProgressLine line_;
  std::size_t started_ = 0;
};

inline PipelineReport run_chosen_passes(Invocation& invocation, const PassChoice& passes, const AnyProgram& program) {
  PassProgress progress(invocation);
  PipelineOptions options{.explain = invocation.arguments.text("--explain")};
  if (invocation.err_is_terminal) options.observers.push_back(&progress);
  std::optional<DumpObserver> dump;
  if (invocation.arguments.has("--dump"))
    options.observers.push_back(&dump.emplace(invocation.arguments.text("--dump")));
  return passes.run(program, std::move(options));
}

/// Silence after --explain would leave the user guessing.
inline void note_unexplained(const AnyProgram& program, const PipelineReport& report, const std::string& rule,
                             std::size_t earlier_findings) {
  std::vector<Finding>& findings = state_of(program).findings;
  const auto is_note = [](const Finding& finding) { return finding.level == Level::Note; };
  if (std::any_of(findings.begin() + static_cast<std::ptrdiff_t>(earlier_findings), findings.end(), is_note)) return;
  std::size_t count = 0;
  for (const PassReport& pass : report.passes) {
    for (const RuleCount& fired : pass.rules) count += fired.rule == rule ? fired.count : 0;
  }
  findings.push_back({Level::Note, "explain",
                      count > 0 ? concat("rule ", quote(rule), " fired at every near match, ", count, " in all")
                                : concat("nothing came near to matching a rule called ", quote(rule))});
}

inline void print_pass_totals(std::ostream& out, const PipelineReport& report) {
  std::vector<Row> rows{{"pass", "runs", "nodes", "ms", "rules fired"}};
  for (const PassTotal& total : total_by_pass(report)) {
    if (total.changes == 0) continue;
    rows.push_back({total.pass, concat(total.runs), with_sign(total.node_change), milliseconds(total.seconds),
                    describe(total.rules)});
  }
  if (rows.size() == 1) return;
  print_table(out, rows, "lrrrl");
  out << '\n';
}

inline void print_pass_runs(std::ostream& out, const PipelineReport& report) {
  std::vector<Row> rows{{"pass", "changed", "before", "after", "ms", "rules fired"}};
  for (const PassReport& run : report.passes) {
    rows.push_back({run.pass, run.changed ? "yes" : "no", concat(run.nodes_before), concat(run.nodes_after),
                    milliseconds(run.seconds), describe(run.rules)});
  }
  print_table(out, rows, "llrrrl");
  out << '\n';
}

inline void print_outcome(std::ostream& out, const AnyProgram& program, std::size_t nodes_before) {
  std::vector<std::string> dynamic;
  std::vector<std::string> fixed;
  for (const Dimension& each : program.dimensions()) {
    const std::string size = to_string(each.size);
    (constant(each.size) ? fixed : dynamic).push_back(size == each.name ? size : concat(each.name, " = ", size));
  }
  out << "nodes: " << nodes_before << " -> " << program.node_count() << '\n';
  out << "dynamic: " << (dynamic.empty() ? "none" : printable(join(dynamic))) << '\n';
  if (!fixed.empty()) out << "static: " << printable(join(fixed)) << '\n';
}

inline Json optimization_json(const AnyProgram& program, const PipelineReport& report, std::size_t nodes_before) {
  Json runs = Json::array();
  for (const PassReport& run : report.passes) {
    Json rules = Json::object();
    for (const RuleCount& fired : run.rules) rules[fired.rule] = fired.count;
    runs.push_back({{"pass", run.pass},
                    {"changed", run.changed},
                    {"converged", run.converged},
                    {"nodes_before", run.nodes_before},
                    {"nodes_after", run.nodes_after},
                    {"seconds", run.seconds},
                    {"rules", std::move(rules)}});
  }
  Json guards = Json::array();
  for (const Guard& guard : program.guards()) {
    guards.push_back({{"condition", to_string(guard.cond)}, {"pass", guard.pass}, {"node", guard.node}});
  }
  return {{"policy", policy_name(program)},
          {"opset", program.opset()},
          {"nodes_before", nodes_before},
          {"nodes_after", program.node_count()},
          {"converged", report.converged},
          {"dimensions", dimensions_json(program)},
          {"guards", std::move(guards)},
          {"passes", std::move(runs)},
          {"findings", findings_json(program.findings())}};
}

/// Null if the program stays at its opset.
inline std::unique_ptr<LoadedProgram> at_asked_opset(const Arguments& arguments, const AnyProgram& program) {
  const std::int64_t opset = std::min<std::int64_t>(arguments.integer("--opset", program.opset()), INT32_MAX);
  if (opset == program.opset()) return nullptr;
  return std::make_unique<LoadedProgram>(convert_to_opset(state_of(program), static_cast<int>(opset)));
}

/// Only if the result is wrong do the passes run again, verified one by one, to find the first that broke it.
inline CheckReport verify_optimization(Invocation& invocation, const PassChoice& passes, const AnyProgram& original,
                                       const AnyProgram& result) {
  ProgressLine line(invocation);
  CheckOptions options = check_options(invocation, original, line);
  CheckReport report = verify_on_any_backend(invocation, original, result, options);
  if (report.passed() || compared_nothing(report)) return report;
  VerifyObserver observer(options);
  try {
    passes.run(LoadedProgram(convert_to_opset(state_of(original), result.opset())), {.observers = {&observer}});
  } catch (const VerificationError& error) {
    return *error.report;
  }
  return report;
}

inline int run_optimize_command(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const PassChoice passes(invocation);
  refuse_idle_check_flags(arguments);
  if (arguments.has("--plot") && !arguments.has("--report")) throw UsageError("--plot needs --report");
  std::optional<PendingFile> page;  // opened first, so that a bad path costs no work
  if (arguments.has("--report")) {
    const std::string path = arguments.text("--report");
    if (!path.ends_with(".html")) throw UsageError(concat("--report: ", quote(path), " must end in .html"));
    page.emplace(path);
  }

  const AnyProgram& loaded = invocation.load(arguments.text("MODEL"));
  invocation.print(loaded.findings());
  const std::size_t earlier_findings = loaded.findings().size();
  const std::size_t nodes_before = loaded.node_count();
  const ReportBaseline baseline =
      page ? report_baseline(loaded, example_sizes(arguments), arguments.text("--plot")) : ReportBaseline();
  std::optional<LoadedProgram> original;
  if (arguments.has("--verify")) original.emplace(copy_program(state_of(loaded), state_of(loaded).policy));
  const std::unique_ptr<LoadedProgram> converted = at_asked_opset(arguments, loaded);
  const AnyProgram& program = converted ? *converted : loaded;

  const PipelineReport report = run_chosen_passes(invocation, passes, program);
  if (arguments.has("--explain")) note_unexplained(program, report, arguments.text("--explain"), earlier_findings);
  invocation.print(program.findings().subspan(earlier_findings));

  const CheckReport verified = original ? verify_optimization(invocation, passes, *original, program) : CheckReport();
  invocation.print(verified.findings);
  CheckReport all{.findings = {program.findings().begin(), program.findings().end()}};
  merge_into(all, verified);
  write_check_files(invocation, all, arguments.text("MODEL"));
  if (!verified.passed()) return fail_verification(invocation, all.findings);

  invocation.save_result(program);
  if (page) {
    page->write(html_report(program, baseline, report));
    page->commit();
  }
  if (invocation.json()) {
    Json json = optimization_json(program, report, nodes_before);
    json["findings"] = findings_json(all.findings);
    if (original) json["verified"] = sizes_json(verified.sizes);
    print_json(invocation.out, json);
  } else {
    (arguments.has("--stats") ? print_pass_runs : print_pass_totals)(invocation.out, report);
    if (converted) invocation.out << "opset: " << loaded.opset() << " -> " << program.opset() << '\n';
    print_outcome(invocation.out, program, nodes_before);
    if (original)
      invocation.out << "verified: " << verified.compared << " runs at " << verified.sizes.size() << " sizes\n";
  }
  return exit_done;
}

DIMGUARD_INLINE Command optimize_command() {
  std::vector<Option> options{
      {.names = "MODEL", .help = "An .onnx, .onnxtxt or .pt2 file", .required = true},
      {.names = "-o,--output", .value = "OUT", .help = "Where the result goes; it may be MODEL", .required = true}};
  options.push_back({"--opset", "N", "First convert to this opset: a later one, or an earlier one down to 11"});
  options.push_back(weights_option());
  for (const Option& option : pass_options()) options.push_back(option);
  options.push_back(
      {"--stats", "", "List every run of every pass, not only the totals of those that changed the graph"});
  options.push_back({"--dump", "DIR", "Write the graph as text before and after each pass"});
  options.push_back({"--explain", "RULE", "Say why each near match of this rule did not fire"});
  options.push_back(
      {"--report", "FILE.html", "Write a page with the costs, operators, passes, dimensions and findings"});
  options.push_back({"--plot", "NAME", "The dimension against which that page plots the costs"});
  options.push_back({"--verify", "", "Compare the result with MODEL; if they differ, name the pass and write nothing"});
  options.push_back(backend_option());
  for (const Option& option : check_flags()) options.push_back(option);
  return {.name = "optimize",
          .summary = "Rewrite a model into a smaller one that gives the same results at every size",
          .example = "dimguard optimize model.onnx -o small.onnx --default-hint dynamic --report report.html",
          .options = std::move(options),
          .run = run_optimize_command};
}

}  // namespace dimguard::detail::cli
