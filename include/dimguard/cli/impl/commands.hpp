// The list of commands. Each has a file in `commands/`.
#pragma once

#include "dimguard/cli/impl/command.hpp"

namespace dimguard::detail::cli {

DIMGUARD_INLINE Command infer_command();
DIMGUARD_INLINE Command optimize_command();
DIMGUARD_INLINE Command run_command();
DIMGUARD_INLINE Command verify_command();
DIMGUARD_INLINE Command debug_command();
DIMGUARD_INLINE Command matrix_command();
DIMGUARD_INLINE Command draw_command();
DIMGUARD_INLINE Command passes_command();
DIMGUARD_INLINE Command unfreeze_command();
DIMGUARD_INLINE Command cut_command();
DIMGUARD_INLINE Command cost_command();
DIMGUARD_INLINE Command completion_command();
DIMGUARD_INLINE Command man_page_command();

/// In the order of the help.
inline std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(infer_command());
  commands.push_back(optimize_command());
  commands.push_back(unfreeze_command());
  commands.push_back(cut_command());
  commands.push_back(cost_command());
  commands.push_back(run_command());
  commands.push_back(verify_command());
  commands.push_back(debug_command());
  commands.push_back(matrix_command());
  commands.push_back(draw_command());
  commands.push_back(passes_command());
  commands.push_back(completion_command());
  commands.push_back(man_page_command());
  return commands;
}

}  // namespace dimguard::detail::cli

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/cli/impl/commands/completion.ipp"
#include "dimguard/cli/impl/commands/cost.ipp"
#include "dimguard/cli/impl/commands/cut.ipp"
#include "dimguard/cli/impl/commands/debug.ipp"
#include "dimguard/cli/impl/commands/draw.ipp"
#include "dimguard/cli/impl/commands/infer.ipp"
#include "dimguard/cli/impl/commands/man_page.ipp"
#include "dimguard/cli/impl/commands/matrix.ipp"
#include "dimguard/cli/impl/commands/optimize.ipp"
#include "dimguard/cli/impl/commands/passes.ipp"
#include "dimguard/cli/impl/commands/run.ipp"
#include "dimguard/cli/impl/commands/unfreeze.ipp"
#include "dimguard/cli/impl/commands/verify.ipp"
#endif
