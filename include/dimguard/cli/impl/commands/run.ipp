#pragma once

#include <filesystem>

#include "dimguard/cli/impl/backend_choice.hpp"
#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/input_files.hpp"
#include "dimguard/cli/impl/json.hpp"
#include "dimguard/eval/impl/datum_file.hpp"
#include "dimguard/program/run.hpp"

namespace dimguard::detail::cli {

inline Data run_on_chosen_backend(const Arguments& arguments, const AnyProgram& program, const Inputs& inputs) {
  const RunOptions options{
      .seed = static_cast<std::uint64_t>(arguments.integer("--seed", 0)),
      .memory_cap = static_cast<std::size_t>(arguments.integer("--memory-cap", limits::evaluator_bytes)),
      .step_cap = static_cast<std::size_t>(arguments.integer("--step-cap", INT64_MAX))};
  const AnyBackend backend = chosen_backend(arguments);
  // A single run holds no second copy of the weights, as a prepared one may.
  return backend.name() == Evaluator::name() ? run(program, inputs, options) : backend.prepare(program)(inputs);
}

inline int run_run_command(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const std::string format = arguments.text("--format", "pb");
  const AnyProgram& program = invocation.load(arguments.text("MODEL"));
  invocation.print(program.findings());
  const Inputs inputs = arguments.has("--inputs") ? inputs_at(arguments.text("--inputs"), program.graph()) : Inputs();
  const Data results = run_on_chosen_backend(arguments, program, inputs);

  const std::string folder = arguments.text("--output");
  std::error_code error;
  if (!folder.empty()) std::filesystem::create_directories(folder, error);
  if (error) throw FileError(concat(printable(folder), ": ", error.message()));
  const Values outputs = program.graph().outputs();
  std::vector<Row> rows{{"output", "value"}};
  Json listed = Json::array();
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    const std::string path = folder.empty() ? "" : concat(folder, "/output_", n, '.', format);
    if (!path.empty()) write_datum(results[n], outputs[n].type(), path, outputs[n].name());
    rows.push_back({outputs[n].name(), to_string(results[n])});
    Json entry{{"name", outputs[n].name()}, {"element_type", to_string(results[n].element_type())}};
    if (results[n].is_tensor()) entry["sizes"] = results[n].tensor().sizes();
    if (results[n].is_sequence()) entry["length"] = results[n].items().size();
    if (!path.empty()) entry["file"] = path;
    listed.push_back(std::move(entry));
  }
  if (invocation.json()) {
    print_json(invocation.out, {{"outputs", listed}, {"findings", findings_json(program.findings())}});
  } else {
    print_table(invocation.out, rows, "ll");
  }
  return exit_done;
}

DIMGUARD_INLINE Command run_command() {
  return {.name = "run",
          .summary = "Run a model on inputs from files",
          .example = "dimguard run model.onnx --inputs test_data_set_0 -o results",
          .options = {{.names = "MODEL", .help = "An .onnx, .onnxtxt or .pt2 file", .required = true},
                      {"--inputs", "PATH", "A folder of input_N.pb or input_N.npy, or an .npz file"},
                      {"-o,--output", "DIR", "Where to write output_N.pb"},
                      {.names = "--format",
                       .value = "FORMAT",
                       .help = "Of the outputs: pb (default) or npy",
                       .choices = {"pb", "npy"}},
                      backend_option(),
                      {"--seed", "N", "For the evaluator's random operators (default 0)"},
                      {"--memory-cap", "BYTES", "The most that the evaluator's tensors may hold (default 8 GiB)"},
                      {"--step-cap", "N", "The most nodes and loop iterations that the evaluator may run"}},
          .run = run_run_command};
}

}  // namespace dimguard::detail::cli
