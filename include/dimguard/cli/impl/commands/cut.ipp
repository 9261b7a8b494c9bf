#pragma once

#include <algorithm>

#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/json.hpp"
#include "dimguard/convert/cut.hpp"
#include "dimguard/ir/impl/defined_values.hpp"

namespace dimguard::detail::cli {

/// The names that a flag lists. A comma separates them, unless it is part of a value's own name.
inline std::vector<std::string> names_of_values(const Arguments& arguments, std::string_view flag, Graph graph) {
  std::vector<std::string> names;
  for (const std::string& given : arguments.all(flag)) {
    bool is_name = false;
    for_each_defined_value(*data_of(graph), [&](const ValueData& value) { is_name |= value.name == given; });
    Arguments one;
    one.set("names", {given});
    for (const std::string& name : is_name ? one.all("names") : one.list("names")) names.push_back(name);
  }
  return names;
}

inline int run_cut_command(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  if (!arguments.has("--from") && !arguments.has("--to")) throw UsageError("cut: it needs --from, --to or both");
  const AnyProgram& whole = invocation.load(arguments.text("MODEL"));
  invocation.print(whole.findings());
  PolicyValue policy = state_of(whole).policy;
  policy.hint = std::max(policy.hint, Hint::Auto);  // a static model may have a size that data decides
  const LoadedProgram part(cut_program(
      state_of(whole),
      {names_of_values(arguments, "--from", whole.graph()), names_of_values(arguments, "--to", whole.graph())},
      policy));
  invocation.print(part.findings());
  invocation.save_result(part);

  std::vector<Row> rows{{"value", "role", "type"}};
  Json json{{"nodes_before", whole.node_count()}, {"nodes_after", part.node_count()}};
  const auto list = [&](const std::string& role, const Values& values) {
    Json& entries = json[role + 's'] = Json::array();
    for (const Value value : values) {
      if (value.is_input() && data_of(value)->initializer) continue;
      rows.push_back({value.name(), role, to_string(value.type())});
      entries.push_back({{"name", value.name()}, {"type", to_string(value.type())}});
    }
  };
  list("input", part.graph().inputs());
  list("output", part.graph().outputs());
  if (invocation.json()) {
    std::vector<Finding> findings(whole.findings().begin(), whole.findings().end());
    findings.insert(findings.end(), part.findings().begin(), part.findings().end());
    json["findings"] = findings_json(findings);
    print_json(invocation.out, json);
  } else {
    print_table(invocation.out, rows, "lll");
    invocation.out << "\nnodes: " << whole.node_count() << " -> " << part.node_count() << '\n';
  }
  return exit_done;
}

DIMGUARD_INLINE Command cut_command() {
  return {.name = "cut",
          .summary = "Write the part of a model between some of its values",
          .example = "dimguard cut detector.onnx -o backbone.onnx --to features",
          .options = {{.names = "MODEL", .help = "An .onnx, .onnxtxt or .pt2 file", .required = true},
                      {.names = "-o,--output", .value = "OUT", .help = "Where the part goes", .required = true},
                      weights_option(),
                      {.names = "--from",
                       .value = "A,B",
                       .help = "The new inputs; old ones stay while the part reads them",
                       .repeated = true},
                      {.names = "--to",
                       .value = "C,D",
                       .help = "The new outputs; by default, the old ones that follow --from",
                       .repeated = true}},
          .run = run_cut_command};
}

}  // namespace dimguard::detail::cli
