#pragma once

#include "dimguard/cli/impl/checking.hpp"
#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/pass_choice.hpp"
#include "dimguard/verify/debug.hpp"

namespace dimguard::detail::cli {

inline int run_debug_command(Invocation& invocation) {
  const PassChoice passes(invocation);
  const std::string path = invocation.arguments.text("MODEL");
  const AnyProgram& program = invocation.load(path);
  ProgressLine line(invocation);
  CheckOptions options = check_options(invocation, program, line);

  std::vector<std::pair<std::string, CheckReport>> parts;
  parts.emplace_back("nodes", debug(program, options));
  DebugObserver observer(options);
  const std::size_t guards_before = program.guards().size();
  const bool changed = passes.run(program, {.observers = {&observer}}).changed;
  parts.emplace_back("rewrites", observer.report());
  if (program.guards().size() != guards_before) {  // they may exclude what the user chose
    options.sizes.clear();
    options.inputs.clear();
  }
  if (changed) parts.emplace_back("rewritten nodes", debug(program, options));
  line.erase();

  CheckReport all{.findings = {program.findings().begin(), program.findings().end()}};
  std::vector<Row> rows{{"checked", "compared", "not checked", "faults", "sizes"}};
  Json checks = Json::array();
  for (const auto& [name, part] : parts) {
    merge_into(all, part);
    const auto faults = std::count_if(part.findings.begin(), part.findings.end(),
                                      [](const Finding& finding) { return finding.level == Level::Error; });
    rows.push_back({name, concat(part.compared), concat(part.unchecked), concat(faults), concat(part.sizes.size())});
    checks.push_back({{"of", name},
                      {"compared", part.compared},
                      {"unchecked", part.unchecked},
                      {"faults", faults},
                      {"sizes", sizes_json(part.sizes)}});
  }
  invocation.print(all.findings);
  const std::vector<std::string> saved = write_check_files(invocation, all, path);
  if (invocation.json()) {
    print_json(
        invocation.out,
        {{"passed", all.passed()}, {"checks", checks}, {"saved", saved}, {"findings", findings_json(all.findings)}});
  } else {
    print_table(invocation.out, rows, "lrrrr");
    for (const std::string& folder : saved) invocation.out << "saved " << printable(folder) << '\n';
    invocation.out << (all.passed() ? "passed" : "failed") << '\n';
  }
  return all.passed() ? exit_done : exit_failed;
}

DIMGUARD_INLINE Command debug_command() {
  std::vector<Option> options{{.names = "MODEL", .help = "An .onnx, .onnxtxt or .pt2 file", .required = true},
                              {.names = "--backend",
                               .value = "NAME",
                               .help = "Also compare each node on this back end: onnxruntime",
                               .choices = {"evaluator", "onnxruntime"}}};
  for (const Option& option : pass_options()) options.push_back(option);
  for (const Option& option : check_flags()) options.push_back(option);
  return {.name = "debug",
          .summary = "Find the operator, shape rule or rewrite that is at fault",
          .example = "dimguard debug model.onnx --sarif findings.sarif --save faults",
          .options = std::move(options),
          .run = run_debug_command};
}

}  // namespace dimguard::detail::cli
