#pragma once

#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/invocation.hpp"
#include "dimguard/program/save.hpp"

namespace dimguard::detail::cli {

inline int run_infer_command(Invocation& invocation) {
  const AnyProgram& program = invocation.load(invocation.arguments.text("MODEL"));
  invocation.print(program.findings());
  const bool saves = invocation.arguments.has("--output");
  if (saves) save(program, invocation.arguments.text("--output"));
  std::vector<Row> rows{{"value", "from", "type"}};
  for (const Value input : program.graph().inputs()) rows.push_back({input.name(), "input", to_string(input.type())});
  if (!saves) {
    for_each_node(*state_of(program).model.main, [&](NodeData& node) {
      for (const ValueData* value : node.outputs) {
        if (value != nullptr && node.op != op::Constant)
          rows.push_back({value->name, node.op_type, to_string(value->type)});
      }
    });
  }
  for (const Value output : program.graph().outputs())
    rows.push_back({output.name(), "output", to_string(output.type())});
  print_table(invocation.out, rows, "lll");
  return exit_done;
}

DIMGUARD_INLINE Command infer_command() {
  return {.name = "infer",
          .summary = "Show every value's shape as a formula of the input sizes",
          .example = "dimguard infer model.onnx --dim batch=dynamic --dim seq=1..2048",
          .options = {{.names = "MODEL", .help = "An .onnx or .onnxtxt file", .required = true},
                      {"-o,--output", "OUT", "Write the model with its shapes as value_info"}},
          .run = run_infer_command};
}

}  // namespace dimguard::detail::cli
