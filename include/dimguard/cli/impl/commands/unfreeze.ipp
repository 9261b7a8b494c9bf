#pragma once

#include <algorithm>

#include "dimguard/cli/impl/backend_choice.hpp"
#include "dimguard/cli/impl/checking.hpp"
#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/interface_flags.hpp"
#include "dimguard/verify/unfrozen.hpp"

namespace dimguard::detail::cli {

inline UnfreezeOptions unfreeze_options(const Arguments& arguments) {
  UnfreezeOptions options{.name = arguments.text("--batch-name")};
  for (const auto& [name, text] : assignments(arguments, "--batch-axis", "state=1")) {
    std::optional<std::int64_t>& axis = options.axes[name];
    if (text == "none" || text == "None") continue;
    const bool from_back = text.starts_with('-');
    axis = (from_back ? -1 : 1) * parse_count(text.substr(from_back ? 1 : 0), "--batch-axis " + printable(name));
  }
  return options;
}

/// A frozen dimension is what the command is asked to repair, so it is no error under any hint.
inline std::unique_ptr<LoadedProgram> load_frozen(const Arguments& arguments) {
  LoadFlags flags = load_flags(arguments);
  flags.options.lenient = true;
  std::unique_ptr<LoadedProgram> program = load_under(arguments.text("MODEL"), std::move(flags));
  state_of(*program).options.lenient = false;
  return program;
}

inline CheckReport verify_by_samples(Invocation& invocation, const AnyProgram& original, const AnyProgram& result,
                                     const Batching& batching) {
  ProgressLine line(invocation);
  CheckOptions options = check_options(invocation, result, line);
  return verify_on_any_backend(
      invocation, [&] { return verify_unfrozen(original, result, batching, options); }, options);
}

inline std::string describe_place(const BatchAxis& value) {
  if (!value.axis) return "shared";
  if (value.is_new) return "new axis 0";
  return concat("axis ", *value.axis, value.groups > 1 ? concat(", in ", value.groups, " groups") : "");
}

inline void print_batching(std::ostream& out, Graph graph, const Batching& batching) {
  std::vector<Row> rows{{"value", "role", "type", "samples"}};
  const auto list = [&](const char* role, const Values& values, const std::vector<BatchAxis>& axes) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i].is_input() && data_of(values[i])->initializer) continue;
      rows.push_back({values[i].name(), role, to_string(values[i].type()), describe_place(axes[i])});
    }
  };
  list("input", graph.inputs(), batching.inputs);
  list("output", graph.outputs(), batching.outputs);
  print_table(out, rows, "llll");
  out << '\n' << printable(batching.dimension) << ": was " << batching.frozen_at << ", is dynamic\n";
}

inline Json batch_axes_json(const Values& values, const std::vector<BatchAxis>& axes) {
  Json list = Json::array();
  for (std::size_t i = 0; i < values.size(); ++i) {
    list.push_back({{"name", axes[i].name},
                    {"type", to_string(values[i].type())},
                    {"axis", axes[i].axis ? Json(axes[i].axis.value_or(0)) : Json()},
                    {"is_new", axes[i].is_new},
                    {"groups", axes[i].groups}});
  }
  return list;
}

inline int run_unfreeze_command(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  refuse_idle_check_flags(arguments);
  const UnfreezeOptions options = unfreeze_options(arguments);
  const std::unique_ptr<LoadedProgram> original = load_frozen(arguments);
  CheckReport all{.findings = {original->findings().begin(), original->findings().end()}};
  std::erase_if(all.findings, [](const Finding& finding) { return finding.rule == "frozen-dimension"; });
  invocation.print(all.findings);

  PolicyValue policy = state_of(*original).policy;
  policy.hint = std::max(policy.hint, Hint::Auto);
  Batching batching;
  const LoadedProgram result(unfreeze_program(state_of(*original), options, policy, batching));
  invocation.print(result.findings());
  all.findings.insert(all.findings.end(), result.findings().begin(), result.findings().end());

  const bool verifies = arguments.has("--verify");
  const CheckReport verified = verifies ? verify_by_samples(invocation, *original, result, batching) : CheckReport();
  invocation.print(verified.findings);
  merge_into(all, verified);
  write_check_files(invocation, all, arguments.text("MODEL"));
  if (!verified.passed()) return fail_verification(invocation, all.findings);

  invocation.save_result(result);
  if (invocation.json()) {
    Json json{{"dimension", batching.dimension},
              {"frozen_at", batching.frozen_at},
              {"inputs", batch_axes_json(result.graph().inputs(), batching.inputs)},
              {"outputs", batch_axes_json(result.graph().outputs(), batching.outputs)},
              {"nodes_before", original->node_count()},
              {"nodes_after", result.node_count()},
              {"findings", findings_json(all.findings)}};
    if (verifies) json["verified"] = sizes_json(verified.sizes);
    print_json(invocation.out, json);
  } else {
    print_batching(invocation.out, result.graph(), batching);
    invocation.out << "nodes: " << original->node_count() << " -> " << result.node_count() << '\n';
    if (verifies)
      invocation.out << "verified: " << verified.compared << " runs at " << verified.sizes.size() << " sizes\n";
  }
  return exit_done;
}

DIMGUARD_INLINE Command unfreeze_command() {
  std::vector<Option> options{
      {.names = "MODEL", .help = "An .onnx or .onnxtxt file", .required = true},
      {.names = "-o,--output", .value = "OUT", .help = "Where the result goes; it may be MODEL", .required = true},
      weights_option(),
      {.names = "--batch-axis",
       .value = "NAME=AXIS",
       .help = "The batch axis of an input or output (default 0), or none if all samples share it",
       .repeated = true},
      {"--batch-name", "NAME", "What the batch dimension is called (default: as in MODEL, or batch)"},
      {"--verify", "", "Compare the result with MODEL, sample by sample; if they differ, write nothing"},
      backend_option()};
  for (const Option& option : check_flags()) {
    if (option.names != "--save") options.push_back(option);
  }
  return {.name = "unfreeze",
          .summary = "Give a model back the batch dimension that its exporter fixed",
          .example = "dimguard unfreeze frozen.onnx -o batched.onnx --verify",
          .options = std::move(options),
          .run = run_unfreeze_command};
}

}  // namespace dimguard::detail::cli
