// What a command is given: its arguments, the streams, the passes, and loading under the common flags.
#pragma once

#include <chrono>
#include <ostream>

#include "dimguard/cli/impl/command.hpp"
#include "dimguard/rewrite/impl/pass_runner.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard::detail::cli {

/// A program whose policy was chosen by flags. `state_of(program).policy` tells which.
class LoadedProgram : public AnyProgram {
 public:
  explicit LoadedProgram(std::unique_ptr<ProgramState> state) : AnyProgram(std::move(state)) {}
};

/// What the common flags say.
struct LoadFlags {
  bool backed = false;
  ProgramOptions options;
  Arguments changes{};  ///< has --shape, --set and the like, which can be read only with the model at hand
};

/// What loading throws under --strict. It keeps the conflicts apart, for a line or a JSON entry each.
struct ConflictError : ModelError {
  ConflictError(const std::string& message, std::vector<Finding> found)
      : ModelError(message), conflicts(std::move(found)) {}
  std::vector<Finding> conflicts;
};

DIMGUARD_INLINE LoadFlags load_flags(const Arguments& arguments);
/// What --example gives, whether or not the policy keeps it.
DIMGUARD_INLINE std::vector<NamedSize> example_sizes(const Arguments& arguments);
/// Opens the model under the policy whose hint is the strongest among its dimensions.
DIMGUARD_INLINE std::unique_ptr<LoadedProgram> load_under(const std::string& path, LoadFlags flags);
/// As in "Policy<Oblivious, AUTO>".
DIMGUARD_INLINE std::string policy_name(const AnyProgram& program);

/// For the commands that call `save_result`.
inline Option weights_option() {
  return {.names = "--weights",
          .value = "WHERE",
          .help = "keep them where they are (the default), inline, or external, in OUT.data",
          .choices = {"keep", "inline", "external"}};
}

class Invocation {
 public:
  Invocation(std::ostream& results, std::ostream& diagnostics, std::vector<AnyPass> passes)
      : out(results.rdbuf()), err(diagnostics), own_passes(std::move(passes)) {
    out.setstate(results.rdstate());
  }

  Arguments arguments;
  std::ostream out;  ///< for results; it leads to `err` if a file is written to standard output
  std::ostream& err;
  std::vector<AnyPass> own_passes;  ///< those of the user's `main`
  bool err_is_terminal = false;

  bool json() const { return arguments.has("--json"); }
  /// Loads under the common flags. The program lives as long as the invocation.
  DIMGUARD_INLINE const AnyProgram& load(const std::string& path);
  /// Saves to --output, the one file that may replace an input.
  DIMGUARD_INLINE void save_result(const AnyProgram& program) const;
  /// One line each on `err`. Past ten of one rule, warnings are only counted.
  DIMGUARD_INLINE void print(std::span<const Finding> findings);

 private:
  std::vector<std::unique_ptr<LoadedProgram>> programs_;
};

/// Before any work: throws `UsageError` if a side output names an input or another output, and keeps the summary out of
/// a file that goes to standard output.
DIMGUARD_INLINE void arrange_outputs(Invocation& invocation);

/// A line on a terminal that each `show` overwrites, and that is erased at the end. Elsewhere it prints nothing.
class ProgressLine {
 public:
  /// Work that is over within `delay` shows nothing.
  explicit ProgressLine(Invocation& invocation, std::chrono::milliseconds delay = std::chrono::milliseconds(100))
      : invocation_(invocation), next_draw_(std::chrono::steady_clock::now() + delay) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  /// `total` is 0 if it is not known.
  DIMGUARD_INLINE void show(std::size_t done, std::size_t total, std::string_view text);
  DIMGUARD_INLINE void erase();

 private:
  Invocation& invocation_;
  std::chrono::steady_clock::time_point next_draw_;
  bool drawn_ = false;
};

/// Cells are made printable, and aligned. `alignment` has an 'l' or an 'r' for each column.
using Row = std::vector<std::string>;
DIMGUARD_INLINE void print_table(std::ostream& out, const std::vector<Row>& rows, std::string_view alignment);

}  // namespace dimguard::detail::cli

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/cli/impl/loading.ipp"
#include "dimguard/cli/impl/outputs.ipp"
#include "dimguard/cli/impl/terminal.ipp"
#endif
