// Choosing the cells, and running them.
#pragma once

#include <fnmatch.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <set>

#include "dimguard/backend/impl/onnxruntime_library.hpp"
#include "dimguard/backend/onnxruntime.hpp"
#include "dimguard/matrix/matrix.hpp"
#include "dimguard/passes/all.hpp"
#include "dimguard/program/load.hpp"
#include "dimguard/program/save.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail::matrix {

/// Runs `work`, which may be the user's code. Gives the message of whatever it throws.
template <class Work>
std::optional<std::string> failure_of(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is no std::exception";
  }
}

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The places of the names that any pattern matches; all if there is no pattern.
inline std::vector<std::size_t> matching(const std::vector<std::string>& names,
                                         const std::vector<std::string>& patterns, std::string_view kind) {
  std::vector<bool> chosen(names.size(), patterns.empty());
  for (const std::string& pattern : patterns) {
    bool found = false;
    for (std::size_t n = 0; n < names.size(); ++n) {
      if (names[n] == pattern || ::fnmatch(pattern.c_str(), names[n].c_str(), 0) == 0) chosen[n] = found = true;
    }
    if (!found) throw UsageError(concat("no ", kind, " matches ", quote(pattern), suggestion(pattern, names)));
  }
  std::vector<std::size_t> places;
  for (std::size_t n = 0; n < names.size(); ++n) {
    if (chosen[n]) places.push_back(n);
  }
  return places;
}

inline std::vector<Exporter> chosen_exporters(const std::vector<std::string>& patterns) {
  std::vector<Exporter> all = all_exporters();
  // A library that is only loaded takes part on request, so that the matrix does not depend on what is installed.
  const auto names_it = [](const std::string& pattern) { return pattern.ends_with(OnnxRuntime::name()); };
  if (all.back().runtime != Exporter::Runtime::OnnxRuntime && std::any_of(patterns.begin(), patterns.end(), names_it)) {
    ort::load_api();
    for (Exporter exporter : all_exporters()) {
      if (std::exchange(exporter.runtime, Exporter::Runtime::OnnxRuntime) == Exporter::Runtime::Evaluator)
        all.push_back(exporter);
    }
  }
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Exporter& exporter : all) names.push_back(to_string(exporter));
  std::vector<Exporter> chosen;
  for (const std::size_t place : matching(names, patterns, "exporter")) chosen.push_back(all[place]);
  return chosen;
}

inline std::vector<const MatrixCase*> chosen_cases(const std::vector<MatrixCase>& cases,
                                                   const std::vector<std::string>& patterns) {
  std::vector<std::string> names;
  std::set<std::string_view> taken;
  for (const MatrixCase& each : cases) {
    if (!each.source) throw UsageError(concat("case ", quote(each.name), " has no program"));
    if (!taken.insert(each.name).second) throw UsageError("two cases are called " + quote(each.name));
    names.push_back(each.name);
  }
  std::vector<const MatrixCase*> chosen;
  for (const std::size_t place : matching(names, patterns, "case")) chosen.push_back(&cases[place]);
  return chosen;
}

inline std::string sizes_text(const Inputs& inputs) {
  std::vector<std::string> parts;
  for (const Inputs::Entry& entry : inputs.entries()) {
    const Datum& datum = entry.datum;
    parts.push_back(datum.is_tensor() ? concat('[', join(datum.tensor().sizes()), ']')
                    : datum           ? "sequence"
                                      : "nothing");
  }
  return join(parts, " ");
}

/// What the exporters that differ only in their runtime share.
struct Export {
  Exporter exporter;
  std::shared_ptr<const AnyProgram> program{};
  MatrixStep step = MatrixStep::None;
  std::string error{};
  double seconds = 0;
};

/// Runs the cells of one case.
class CaseRunner {
 public:
  CaseRunner(const MatrixCase& subject, const MatrixOptions& options, const std::vector<AnyPass>& passes)
      : case_(subject), options_(options), passes_(passes) {
    unreadable_ = failure_of([&] { samples_ = subject.source->samples(); });
    for (const Sample& sample : samples_) sizes_.push_back(sizes_text(sample.inputs));
  }

  Export make_export(const MatrixCell& cell) const {
    Export made{cell.exporter};
    const PolicyValue policy{cell.exporter.backed, cell.hint};
    const auto start = std::chrono::steady_clock::now();
    std::optional<std::string> error = rejection(policy);
    MatrixStep step = MatrixStep::Rejected;
    if (!error && unreadable_) {
      error = unreadable_;
      step = MatrixStep::Export;
    } else if (!error) {
      const Sample& example = samples_[cell.example];
      error = failure_of([&] { made.program = exported(policy, cell.exporter, example.inputs); });
      step = MatrixStep::Export;
      if (error && !example.failure.empty()) {  // its inputs may be what is missing
        error = example.failure;
        step = MatrixStep::ExpectedValues;
      }
    }
    if (error) {
      made.step = step;
      made.error = *error;
    }
    made.seconds = seconds_since(start);
    return made;
  }

  void fill(MatrixCell& cell, const Export& made) const {
    const auto start = std::chrono::steady_clock::now();
    cell.step = made.step;
    cell.error = made.error;
    if (made.program) {
      for (const Guard& guard : made.program->guards()) cell.guards.push_back(to_string(guard.cond));
      if (const auto error = failure_of([&] { save_and_run(cell, *made.program); })) {
        cell.step = MatrixStep::Export;
        cell.error = *error;
      } else {
        judge(cell, *made.program);
      }
    }
    cell.seconds = made.seconds + seconds_since(start);
  }

 private:
  std::optional<std::string> rejection(PolicyValue policy) const {
    if (const char* sentence = case_.source->rejection(policy)) return sentence;
    for (const AnyPass& pass : passes_) {
      if (const char* sentence = refusal(policy, pass.needs)) return concat(sentence, " (pass ", quote(pass.name), ')');
    }
    return std::nullopt;
  }

  ProgramOptions program_options(const Exporter& exporter) const {
    return {.strict = exporter.strict,
            .trust_declared = options_.trust_declared,
            .lenient = !exporter.strict,
            .rules = options_.rules};
  }

  std::shared_ptr<const AnyProgram> exported(PolicyValue policy, const Exporter& exporter,
                                             const Inputs& example) const {
    std::shared_ptr<const AnyProgram> program = case_.source->open(policy, program_options(exporter), example);
    const PipelineOptions defaults;
    PassRunner runner(*program, defaults);
    runner.run(passes::Decompose{exporter.decomposition});
    for (const AnyPass& pass : passes_) pass.run(runner);
    if (exporter.optimized) runner.run(passes::Optimize{});
    return program;
  }

  /// Throws only if the program can't be saved, or loaded again.
  void save_and_run(MatrixCell& cell, const AnyProgram& program) const {
    const Evaluator evaluator{options_.evaluator};
    if (cell.exporter.runtime == Exporter::Runtime::Evaluator) return run_all(cell, evaluator, program);
    const std::string bytes = to_bytes(program);
    if (cell.exporter.runtime == Exporter::Runtime::Reloaded) {
      return run_all(cell, evaluator, from_bytes<Policy<Oblivious, Hint::Auto>>(bytes, program_options(cell.exporter)));
    }
    // As a bare model, so that it is the file that refuses inputs and not our own check of them.
    std::vector<Finding> findings;
    const Model model = decode_model(bytes, findings);
    run_all(cell, OnnxRuntime{}, ModelView(model));
  }

  void run_all(MatrixCell& cell, const AnyBackend& backend, const ModelView& model) const {
    Runner runner;
    const std::optional<std::string> unloadable = failure_of([&] { runner = backend.prepare(model); });
    for (std::size_t n = 0; n < samples_.size(); ++n) {
      const Sample& sample = samples_[n];
      MatrixRun& run = cell.runs.emplace_back(MatrixRun{sizes_[n]});
      Data outputs;
      if (!sample.failure.empty()) {
        run = {sizes_[n], MatrixStep::ExpectedValues, sample.failure};
      } else if (unloadable) {
        run = {sizes_[n], MatrixStep::Run, *unloadable};
      } else if (const auto error = failure_of([&] { outputs = runner(sample.inputs); })) {
        run.rightly_refused = cell.hint == Hint::Static && sizes_[n] != sizes_[cell.example];
        run.step = run.rightly_refused ? MatrixStep::None : MatrixStep::Run;
        run.error = *error;
      } else if (const auto thrown = failure_of([&] { compare_outputs(cell, run, sample.expected, outputs); })) {
        run = {sizes_[n], MatrixStep::Comparison, *thrown};
      }
    }
  }

  void compare_outputs(MatrixCell& cell, MatrixRun& run, const Data& expected, const Data& outputs) const {
    const Comparison comparison = compare(expected, outputs, case_.tolerance);
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const bool measurable = comparison.mismatch.empty() && comparison.nan_disagreements == 0;
    cell.absolute = std::max(cell.absolute.value_or(0), measurable ? comparison.max_absolute : infinity);
    cell.relative = std::max(cell.relative.value_or(0), measurable ? comparison.max_relative : infinity);
    if (comparison.agrees()) return;
    run.step = comparison.mismatch.empty() ? MatrixStep::Difference : MatrixStep::Comparison;
    run.error = concat("output ", comparison.where.result, ": ", comparison);
  }

  void judge(MatrixCell& cell, const AnyProgram& program) const {
    for (std::size_t n = 0; n < cell.runs.size(); ++n) {
      if (cell.runs[n].step <= cell.step) continue;
      cell.step = cell.runs[n].step;
      cell.run = n;
    }
    if (cell.step <= MatrixStep::Run && cell.runs[cell.example].step == MatrixStep::Run) {
      cell.run = cell.example;  // no lost dimension explains that
    } else if (cell.step <= MatrixStep::Run) {
      for (const Dimension& dimension : program.dimensions()) {
        if (dimension.hint == Hint::Static || !constant(dimension.size)) continue;
        cell.step = MatrixStep::LostDimension;
        cell.run.reset();
        cell.error = concat("dimension ", quote(dimension.name), " is fixed to ", dimension.size);
        break;
      }
    }
    if (cell.run) cell.error = cell.runs[*cell.run].error;
  }

  const MatrixCase& case_;
  const MatrixOptions& options_;
  const std::vector<AnyPass>& passes_;
  std::optional<std::string> unreadable_;
  std::vector<Sample> samples_;
  std::vector<std::string> sizes_;
};

inline bool shares_export(Exporter a, const Exporter& b) {
  a.runtime = b.runtime;
  return a == b;
}

inline std::vector<Hint> hints_of(const MatrixCase& subject, const MatrixOptions& options) {
  std::vector<Hint> hints;
  for (const Hint hint : {Hint::Static, Hint::Auto, Hint::Dynamic}) {
    const bool chosen = std::find(options.hints.begin(), options.hints.end(), hint) != options.hints.end();
    if (chosen && hint <= subject.source->strongest) hints.push_back(hint);
  }
  return hints;
}

DIMGUARD_INLINE std::vector<MatrixCell> run_cells(const std::vector<MatrixCase>& cases, const MatrixOptions& options,
                                                  const std::vector<AnyPass>& passes) {
  const std::vector<Exporter> exporters = chosen_exporters(options.exporters);
  const std::vector<const MatrixCase*> chosen = chosen_cases(cases, options.cases);
  std::size_t total = 0;
  for (const MatrixCase* each : chosen) {
    total += each->source->example_count * hints_of(*each, options).size() * exporters.size();
  }
  std::vector<MatrixCell> cells;
  cells.reserve(total);
  for (const MatrixCase* each : chosen) {
    const CaseRunner runner(*each, options, passes);
    for (std::size_t example = 0; example < each->source->example_count; ++example) {
      for (const Hint hint : hints_of(*each, options)) {
        std::optional<Export> made;
        for (const Exporter& exporter : exporters) {
          MatrixCell& cell = cells.emplace_back(MatrixCell{each->name, example, exporter, hint});
          if (options.progress) options.progress(cells.size() - 1, total, cell);
          if (!made || !shares_export(made->exporter, exporter)) made = runner.make_export(cell);
          runner.fill(cell, *made);
          if (options.stop_at_failure && cell.failed()) return cells;
        }
      }
    }
  }
  return cells;
}

}  // namespace dimguard::detail::matrix
