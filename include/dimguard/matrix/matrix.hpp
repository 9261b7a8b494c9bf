// The evaluation matrix: every case under every policy and pipeline, checked at other sizes than its example's.
#pragma once

#include "dimguard/eval/options.hpp"
#include "dimguard/matrix/case.hpp"
#include "dimguard/matrix/exporter.hpp"

namespace dimguard {

/// The step at which a cell failed, from least to most serious. The last two are silently wrong.
enum class MatrixStep : std::uint8_t {
  None,            ///< It did not fail.
  Rejected,        ///< The policy does not admit the function or a pass, so this would not compile.
  ExpectedValues,  ///< They can't be read or computed.
  Export,          ///< Tracing, loading, a pass or saving threw.
  Run,             ///< The program refused the inputs, or failed on them.
  LostDimension,   ///< An AUTO or DYNAMIC dimension became a number.
  Comparison,      ///< An output has another type or shape than expected, or is missing.
  Difference,      ///< Its numbers are outside the tolerance.
};

/// What came of one set of inputs.
struct MatrixRun {
  std::string inputs;                  ///< Their sizes, as in `[2, 4] [4]`.
  MatrixStep step = MatrixStep::None;  ///< Where it failed.
  std::string error{};                 ///< The message, if it failed.
  /// A STATIC program refused other sizes than its example's, as it should. `step` is `None`, and `error` says how.
  bool rightly_refused = false;
};

/// One case, from one of its examples, under one exporter and hint.
struct MatrixCell {
  std::string case_name;    ///< The name of its `MatrixCase`.
  std::size_t example = 0;  ///< The example's place among those of the case.
  Exporter exporter{};      ///< How it was exported.
  Hint hint = Hint::Auto;   ///< The hint of its dimensions.

  /// The most serious failure. A lost dimension stands for the refusals of other sizes, which it explains.
  MatrixStep step = MatrixStep::None;
  std::optional<std::size_t> run{};  ///< The first of `runs` that failed so.
  std::string error{};               ///< For a rejected cell, the compiler's sentence.
  /// The largest differences in all runs. Absent if nothing was compared; infinite if a shape or a NaN disagrees.
  std::optional<double> absolute{};
  std::optional<double> relative{};   ///< Like `absolute`, relative to the expected number.
  std::vector<std::string> guards{};  ///< The guards that the export took, as text.
  double seconds = 0;                 ///< For the export and all runs.
  /// The examples, then the validation inputs. One that fails does not keep the others from being compared.
  std::vector<MatrixRun> runs{};

  /// Whether no step failed.
  bool success() const { return step == MatrixStep::None; }
  /// Whether it is neither a success nor rejected at compile time.
  bool failed() const { return step > MatrixStep::Rejected; }
};

/// Which cells are run, and how.
struct MatrixOptions {
  /// @{
  /// Names, or shell patterns such as `oblivious-*-reloaded`. If empty, all.
  std::vector<std::string> cases{};
  std::vector<std::string> exporters{};
  /// @}
  /// The hints under which each case is exported.
  std::vector<Hint> hints{Hint::Static, Hint::Auto, Hint::Dynamic};
  /// End after the first cell that has `failed()`.
  bool stop_at_failure = false;
  /// For operators of the caller's own: their shape rules, or trust in their declared shapes, and their kernels.
  ShapeRules rules{};
  bool trust_declared = false;  ///< As in `ProgramOptions`.
  RunOptions evaluator{};       ///< For the exporters that run on the evaluator.
  /// Called before each cell, of which only the first four members are set by then.
  std::function<void(std::size_t done, std::size_t total, const MatrixCell& next)> progress{};
};

namespace detail::matrix {

DIMGUARD_INLINE std::vector<MatrixCell> run_cells(const std::vector<MatrixCase>& cases, const MatrixOptions& options,
                                                  const std::vector<AnyPass>& passes);

}  // namespace detail::matrix

/// Exports each case from each of its examples with each exporter and hint, and compares its outputs on all its inputs.
/// `passes` run in every exporter, after decomposition and before the default pipeline. Throws `UsageError` for a
/// pattern that matches nothing, or two cases of one name; what goes wrong in a cell stays there.
template <class... Passes>
std::vector<MatrixCell> run_matrix(const std::vector<MatrixCase>& cases, const MatrixOptions& options = {},
                                   const Passes&... passes) {
  return detail::matrix::run_cells(cases, options, {detail::make_any_pass(passes)...});
}

/// The forms in which cells are written.
enum class MatrixFormat : std::uint8_t {
  Table,     ///< For a terminal: each case's worst outcome by policy, then each distinct failure.
  Markdown,  ///< The same.
  Json,      ///< Every cell and every run, in ASCII.
  Csv,       ///< Every cell. Text that a spreadsheet could take for a formula or a number has a `'` before it.
};

/// Whatever names and errors hold, they stay text: they can't steer a terminal, or become markup or a formula.
DIMGUARD_INLINE std::string format_matrix(const std::vector<MatrixCell>& cells, MatrixFormat format);

/// As in "rejected at compile time" or "difference"; empty for `None`.
DIMGUARD_INLINE std::string to_string(MatrixStep step);

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/matrix/impl/cells.ipp"
#include "dimguard/matrix/impl/formats.ipp"
#endif
