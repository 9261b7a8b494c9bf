#pragma once

#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/pass_choice.hpp"
#include "dimguard/program/save.hpp"

namespace dimguard::detail::cli {

inline int run_optimize_command(Invocation& invocation) {
  const PassChoice passes(invocation);
  const AnyProgram& program = invocation.load(invocation.arguments.text("MODEL"));
  const std::size_t before = program.node_count();
  passes.run(program, {.explain = invocation.arguments.text("--explain")});
  invocation.print(program.findings());
  save(program, invocation.arguments.text("--output"));
  invocation.out << "nodes: " << before << " -> " << program.node_count() << '\n';
  return exit_done;
}

DIMGUARD_INLINE Command optimize_command() {
  std::vector<Option> options{
      {.names = "MODEL", .help = "An .onnx or .onnxtxt file", .required = true},
      {.names = "-o,--output", .value = "OUT", .help = "Where the result goes; it may be MODEL", .required = true}};
  for (const Option& option : pass_options()) options.push_back(option);
  options.push_back({"--explain", "RULE", "Say why each near match of this rule did not fire"});
  return {.name = "optimize",
          .summary = "Rewrite a model into a smaller one that gives the same results at every size",
          .example = "dimguard optimize model.onnx -o small.onnx --default-hint dynamic",
          .options = std::move(options),
          .run = run_optimize_command};
}

}  // namespace dimguard::detail::cli
