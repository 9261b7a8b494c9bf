#pragma once

#include "dimguard/cli/impl/backend_choice.hpp"
#include "dimguard/cli/impl/checking.hpp"
#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/verify/verify.hpp"

namespace dimguard::detail::cli {

inline int run_verify_command(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const AnyProgram& original = invocation.load(arguments.text("A"));
  // The flags about sizes speak of A. B gets A's inputs, whatever it calls their axes.
  const std::unique_ptr<LoadedProgram> rewritten = load_under(arguments.text("B"), {});
  ProgressLine line(invocation);
  CheckOptions options = check_options(invocation, original, line);
  const CheckReport report = verify_on_any_backend(invocation, original, *rewritten, options);
  line.erase();

  CheckReport all{.findings = {original.findings().begin(), original.findings().end()}};
  merge_into(all, report);
  invocation.print(all.findings);
  const std::vector<std::string> saved = write_check_files(invocation, all, arguments.text("B"));
  if (invocation.json()) {
    print_json(invocation.out, {{"passed", report.passed()},
                                {"compared", report.compared},
                                {"unchecked", report.unchecked},
                                {"sizes", sizes_json(report.sizes)},
                                {"saved", saved},
                                {"findings", findings_json(all.findings)}});
  } else {
    for (const std::string& folder : saved) invocation.out << "saved " << printable(folder) << '\n';
    invocation.out << (report.passed() ? "passed" : "failed") << ": " << report.compared << " runs compared at "
                   << report.sizes.size() << " sizes, " << report.unchecked << " skipped\n";
  }
  return report.passed() ? exit_done : exit_failed;
}

DIMGUARD_INLINE Command verify_command() {
  std::vector<Option> options{{.names = "A", .help = "The original model", .required = true},
                              {.names = "B", .help = "The model that should give the same results", .required = true},
                              backend_option()};
  for (const Option& option : check_flags()) options.push_back(option);
  return {.name = "verify",
          .summary = "Check that two models give the same results at many sizes",
          .example = "dimguard verify model.onnx small.onnx --dim seq=1..512",
          .options = std::move(options),
          .run = run_verify_command};
}

}  // namespace dimguard::detail::cli
