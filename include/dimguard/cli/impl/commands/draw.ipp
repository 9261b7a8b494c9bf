#pragma once

#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/json.hpp"
#include "dimguard/report/draw.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::cli {

inline int run_draw_command(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const std::string path = arguments.text("--output");
  const bool svg = path.ends_with(".svg");
  if (!svg && !path.ends_with(".dot") && !path.ends_with(".gv")) {
    throw UsageError(concat("draw: ", quote(path), " must end in .svg, .dot or .gv"));
  }
  if (arguments.has("--depth") && !arguments.has("--around")) throw UsageError("draw: --depth needs --around");
  DrawOptions options{.around = arguments.text("--around")};
  options.depth = static_cast<std::size_t>(arguments.integer("--depth", static_cast<std::int64_t>(options.depth)));

  // The node that breaks a DYNAMIC hint is just what a user wants to see.
  LoadFlags flags = load_flags(arguments);
  flags.options.lenient = true;
  const std::unique_ptr<LoadedProgram> program = load_under(arguments.text("MODEL"), std::move(flags));
  invocation.print(program->findings());
  write_file(path, svg ? to_svg(*program, options) : to_dot(*program, options));
  if (invocation.json()) {
    print_json(invocation.out,
               {{"output", path}, {"format", svg ? "svg" : "dot"}, {"findings", findings_json(program->findings())}});
  }
  return exit_done;
}

DIMGUARD_INLINE Command draw_command() {
  return {.name = "draw",
          .summary = "Draw the graph, with formulas on its edges",
          .example = "dimguard draw model.onnx -o part.svg --around node_MatMul_12 --depth 2",
          .options = {{.names = "MODEL", .help = "An .onnx, .onnxtxt or .pt2 file", .required = true},
                      {.names = "-o,--output",
                       .value = "FILE",
                       .help = "A .dot file, or with Graphviz an .svg",
                       .required = true},
                      {"--around", "NODE", "Only the neighbours of the node or value of this name"},
                      {"--depth", "N", "How many steps from that node (default 3)"}},
          .run = run_draw_command};
}

}  // namespace dimguard::detail::cli
