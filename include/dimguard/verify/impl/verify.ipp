#pragma once

#include "dimguard/program/open.hpp"
#include "dimguard/verify/impl/coverage.hpp"
#include "dimguard/verify/impl/failure.hpp"
#include "dimguard/verify/impl/random_outputs.hpp"
#include "dimguard/verify/impl/size_choice.hpp"
#include "dimguard/verify/verify.hpp"

namespace dimguard::detail::checking {

/// Whether the graph may ask something of the sizes that inference does not report.
inline bool hides_conditions(const GraphData& graph) {
  for (NodeData* node = graph.first; node != nullptr; node = node->next) {
    if (node->has_subgraphs || node->op == op::Other) return true;
  }
  return false;
}

class Verifier {
 public:
  Verifier(const ProgramState& original, const ProgramState& rewritten, const CheckOptions& options)
      : original_(original),
        rewritten_(rewritten),
        options_(options),
        evaluation_(with_step_cap(options.run)),
        choice_(original, options, &rewritten),
        match_(*original.model.main, *rewritten.model.main),
        outputs_(results_of(*original.model.main)),
        random_(*original.model.main),
        seen_(outputs_.size()) {
    landmarks_.add(*original.model.main);
    landmarks_.add(*rewritten.model.main);
    for (const Span& span : landmarks_.spans()) choice_.cover_beyond(span.value, span.length);
  }

  /// For one program, which then also stands for the original in all but its results.
  CheckReport run_against(std::function<Data(const Data&)> reference) {
    run_original_ = std::move(reference);
    has_reference_ = true;
    return run();
  }

  CheckReport run() {
    report_.findings = match_.mismatches;
    if (!report_.findings.empty() || !prepare()) return std::move(report_);
    for (const Guard& guard : rewritten_.guards) {
      note("guard", concat("only sizes inside the rewritten model's guard are compared: ", guard.cond), Level::Warning);
    }
    if (options_.sizes.empty() && options_.inputs.empty())
      find_narrowed_ranges(original_, rewritten_, report_.findings);
    if (std::optional<Failure> failure = try_all()) {
      report(options_.sizes.empty() && failure->recipe ? shrink(std::move(*failure)) : *failure);
    } else {
      note_what_was_missed();
    }
    if (choice_.left_out() > 0) {
      note("not-checked", concat(choice_.left_out(), " cases of size formulas need too large or too many inputs"));
    }
    return std::move(report_);
  }

 private:
  /// The chosen sizes, mended where the original does not run. The ordinary ones stay first.
  std::vector<Ints> runnable_sizes() {
    std::vector<Ints> all = choice_.chosen();
    const auto runs = [&](const Ints& sizes) { return original_runs_at(sizes, Flavor::Ordinary); };
    for (Ints& sizes : all) {
      if (options_.progress) options_.progress(0, all.size(), "choosing sizes");
      if ((sizes.size() <= 1 && !may_grow()) || runs(sizes)) continue;
      std::optional<Ints> mended = choice_.grow(sizes, runs, false);
      if (!mended && sizes.size() > 1) mended = choice_.mend(sizes, runs);
      if (!mended && may_grow() && &sizes == &all.front()) mended = choice_.grow(sizes, runs, true);
      sizes = mended.value_or(sizes);
    }
    return all;
  }

  bool may_grow() const { return !lacks_kernel_ && hides_conditions(*original_.model.main); }

  std::optional<Failure> try_all() {
    std::vector<Ints> all = runnable_sizes();
    const std::vector<Ints> probed(all.begin(), options_.sizes.empty() && !all.empty() ? all.begin() + 1 : all.end());
    std::sort(all.begin(), all.end(), is_smaller);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    const std::size_t total = all.size() + options_.inputs.size();
    if (total == 0) first_obstacle_ = "found no sizes that satisfy the original's conditions";
    std::optional<Failure> failure;
    for (std::size_t n = 0; n < total && !failure; ++n) {
      if (options_.progress) options_.progress(n, total, n < all.size() ? join(choice_.named(all[n])) : "given inputs");
      failure = n < all.size() ? try_sizes(all[n]) : try_given(options_.inputs[n - all.size()]);
    }
    if (options_.progress && !failure) options_.progress(0, 0, "special values");
    for (std::size_t n = 0; n < probed.size() && !failure; ++n) failure = try_probes(probed[n]);
    // What only a probe has reached is owed the other sizes too.
    for (const Recipe& key : std::exchange(branch_keys_, {})) {
      for (std::size_t n = 0; n < all.size() && !failure; ++n) failure = probe(all[n], key, false);
    }
    return failure;
  }

  std::vector<Finding> missed_branches() const {
    std::vector<Finding> missed;
    if (!has_reference_) branches_.find_missed(*original_.model.main, "the original", missed);
    branches_.find_missed(*rewritten_.model.main, "the rewritten model", missed);
    return missed;
  }

  void note_what_was_missed() {
    const auto any = [&](bool SeenElements::* kind) {
      return std::any_of(seen_.begin(), seen_.end(), [&](const SeenElements& each) { return each.*kind; });
    };
    const bool saw_only_nan = any(&SeenElements::nan) && !any(&SeenElements::finite) && !any(&SeenElements::infinite);
    if (!saw_elements_ || saw_only_nan) {
      const std::string reason = saw_only_nan ? "the original gave only NaN; give inputs on which it gives numbers"
                                 : first_obstacle_.empty() ? "only empty inputs could be run"
                                                           : first_obstacle_;
      return note("nothing-compared", "nothing could be compared: " + reason, Level::Error);
    }
    if (report_.unchecked > 0)
      note("not-checked", concat(report_.unchecked, " runs could not be compared; the first: ", first_obstacle_));
    for (std::size_t n = 0; n < seen_.size(); ++n) {
      if (seen_[n].lacks_numbers())
        note("not-checked", concat("output ", quote(outputs_[n]->name), " was NaN or infinite in every run"),
             Level::Warning);
    }
    const std::vector<Finding> missed = missed_branches();
    if (!options_.backend) {
      report_.findings.insert(report_.findings.end(), missed.begin(), missed.end());
    } else if (!missed.empty()) {
      note("not-checked", concat("which branches and loop bodies ran is not known on ", options_.backend->name()));
    }
  }

  void note(std::string rule, std::string message, Level level = Level::Note) {
    report_.findings.push_back({level, std::move(rule), std::move(message)});
  }

  /// A runner that takes arranged inputs.
  std::function<Data(const Data&)> runner_of(const ProgramState& state) {
    RunOptions watched = evaluation_;
    watched.after_node = [this](Node node, const Data& inputs, const Data& outputs) {
      branches_.note(node, inputs);
      if (evaluation_.after_node) evaluation_.after_node(node, inputs, outputs);
    };
    const AnyBackend backend = options_.backend.value_or(Evaluator{std::move(watched)});
    return [&state, runner = backend.prepare(ModelView(state.model))](const Data& data) {
      check_inputs(state, data);
      Inputs inputs;
      for (std::size_t i = 0; i < data.size(); ++i) {
        if (data[i]) inputs.add(state.model.main->inputs[i]->name, data[i]);
      }
      return runner(inputs);
    };
  }

  bool prepare() {
    try {
      if (!has_reference_) run_original_ = runner_of(original_);
      run_rewritten_ = runner_of(rewritten_);
      return true;
    } catch (const EvaluationError& error) {
      note(run_original_ ? "rewritten-fails" : "nothing-compared",
           concat("the back end refuses the ", run_original_ ? "rewritten model: " : "original: ", error.what()),
           Level::Error);
      return false;
    }
  }

  void skip(const Ints& sizes, const std::string& reason) {
    ++report_.unchecked;
    if (first_obstacle_.empty())
      first_obstacle_ = concat(reason, sizes.empty() ? "" : " at ", join(choice_.named(sizes)));
  }

  std::optional<Failure> check(Failure run, const Data& expected) {
    Data actual;
    try {
      actual = match_.as_original_outputs(run_rewritten_(match_.as_rewritten_inputs(run.inputs)));
    } catch (const UnsupportedError& error) {
      skip(run.sizes, concat("the rewritten model can't be run: ", error.what()));
      return std::nullopt;
    } catch (const OutOfMemory&) {
      throw;
    } catch (const Error& error) {
      run.refusal = error.what();
      return run;
    }
    if (!random_.set_aside(expected, actual, options_.tolerance, report_.findings)) {
      skip(run.sizes, "all outputs are random");
      return std::nullopt;
    }
    RoundingJudge judge(contents_of_inputs(*original_.model.main, run.inputs), evaluation_, options_.tolerance);
    // The judge measures from the results of the graph that it shakes. Beside a reference, those are the actual ones.
    const bool is_excused = has_reference_ && judge.compare(outputs_, actual, expected).agrees();
    run.comparison = has_reference_ ? compare(is_excused ? actual : expected, actual, options_.tolerance)
                                    : judge.compare(outputs_, expected, actual, true);
    branches_.keep_run();
    for (std::size_t n = 0; n < seen_.size(); ++n) {
      if (!seen_[n].finite) seen_[n].note(expected[n]);
    }
    ++report_.compared;
    saw_elements_ |= run.comparison.elements > 0 || std::find(run.sizes.begin(), run.sizes.end(), 0) == run.sizes.end();
    if (noted_sizes_.insert(run.sizes).second) report_.sizes.push_back(choice_.named(run.sizes));
    if (run.comparison.agrees()) return std::nullopt;
    return run;
  }

  std::optional<Failure> try_given(const Inputs& given) {
    Failure run;
    Data expected;
    try {
      run.inputs = arrange_inputs(*original_.model.main, given);
      run.sizes = choice_.sizes_of(*original_.model.main, run.inputs);
      expected = original_results(run.inputs);
    } catch (const Error& error) {
      skip(run.sizes, concat("the original does not run: ", error.what()));
      return std::nullopt;
    }
    return check(std::move(run), expected);
  }

  Data original_results(const Data& inputs) {
    branches_.begin_run();
    try {
      return run_original_(inputs);
    } catch (const UnsupportedError&) {
      lacks_kernel_ = true;
      throw;
    }
  }

  /// Makes the run's inputs, and gives the original's results. Throws `EvaluationError`.
  Data run_made(Failure& run, const Recipe& recipe, std::uint64_t variant) {
    Data expected;
    run.recipe = recipe;
    with_made_inputs(*original_.model.main, choice_.search(), run.sizes, seed_for(options_.seed, run.sizes, variant),
                     recipe, [&](const Data& inputs) {
                       expected = original_results(inputs);
                       run.inputs = inputs;
                     });
    return expected;
  }

  bool original_runs_at(const Ints& sizes, const Recipe& recipe) {
    try {
      Failure run{sizes, {}, {}};
      run_made(run, recipe, 0);
      return true;
    } catch (const EvaluationError&) {
      return false;
    }
  }

  std::optional<Failure> try_sizes(const Ints& sizes) {
    // Without sizes to vary, more draws give the branches that depend on data their chance.
    const std::uint64_t variants = choice_.search().free().empty() ? 12 : 4;
    bool wants_positive = false;
    for (std::uint64_t variant = 0; variant < variants; ++variant) {
      const auto flavor = static_cast<Flavor>(variant % 4);
      if (flavor == Flavor::Positive && !wants_positive) continue;
      Failure run{sizes, {}, {}};
      Data expected;
      try {
        expected = run_made(run, flavor, variant);
      } catch (const EvaluationError& error) {
        skip(sizes, concat("the original does not run: ", error.what()));
        wants_positive = true;
        continue;
      }
      SeenElements seen;
      for (const Datum& output : expected) seen.note(output);
      wants_positive |= seen.nan;
      if (std::optional<Failure> failure = check(std::move(run), expected)) return failure;
    }
    return std::nullopt;
  }

  /// One run on unusual inputs. The original may well refuse them, so that is not counted as a skipped run.
  std::optional<Failure> probe(const Ints& sizes, const Recipe& recipe, bool may_search, std::uint64_t variant = 0) {
    Failure run{.sizes = sizes, .recipe = {}, .inputs = {}, .is_probe = true};
    Data expected;
    const auto runs = [&](const Ints& tried) {
      try {
        run.sizes = tried;
        expected = run_made(run, recipe, 100 + recipe.round.value_or(variant));
        return true;
      } catch (const EvaluationError&) {
        return false;
      }
    };
    if (!runs(sizes) && !(may_grow() && choice_.grow(sizes, runs, may_search && !missed_branches().empty())))
      return std::nullopt;
    const std::size_t known_branches = branches_.count();
    std::optional<Failure> failure = check(std::move(run), expected);
    if (branches_.count() > known_branches && recipe.round) branch_keys_.push_back(recipe);
    return failure;
  }

  std::size_t rounds_of_landmarks(const Ints& sizes) const {
    try {
      DataMaker maker(choice_.search(), sizes, 0, {landmarks_, 0});
      maker.inputs(*original_.model.main);
      return maker.rounds();
    } catch (const UnsupportedError&) {
      return 0;
    }
  }

  /// The graphs' own constants, magnitudes that reach their bounds, and whatever may give numbers where there were
  /// none.
  std::optional<Failure> try_probes(const Ints& sizes) {
    std::optional<Failure> failure;
    const std::size_t rounds = rounds_of_landmarks(sizes);
    for (std::size_t round = 0; round < rounds && !failure; ++round) failure = probe(sizes, {landmarks_, round}, true);
    // A branch may need several inputs to be just right at once.
    for (std::uint64_t n = 0; rounds > 1 && n < 24 && !failure && !missed_branches().empty(); ++n)
      failure = probe(sizes, {landmarks_, std::nullopt}, false, rounds + n);
    if (!failure && landmarks_.reach() > 10) failure = probe(sizes, {Flavor::Ordinary, landmarks_.reach()}, false);
    for (const double scale : {0.2, 1e2, 1e4, -1.0}) {
      if (failure || std::ranges::none_of(seen_, &SeenElements::lacks_numbers)) break;
      failure = probe(sizes, {Flavor::Positive, scale}, false);
    }
    if (failure || std::ranges::none_of(seen_, &SeenElements::lacks_numbers)) return failure;
    Recipe as_masks(Flavor::Ordinary);  // `(1 - mask) * lowest` overflows at 3, whatever the mask is called
    as_masks.least_caution = Caution::Binary;
    failure = probe(sizes, as_masks, false);
    return failure;
  }

  /// Lowers the dimensions that are equal together, then each alone.
  Failure shrink(Failure failure) {
    const std::vector<std::size_t>& free = choice_.search().free();
    for (const std::size_t dimension : free) {
      std::vector<std::size_t> equal = free;
      std::erase_if(equal, [&](std::size_t other) { return failure.sizes[other] != failure.sizes[dimension]; });
      if (equal.size() > 1 && equal.front() == dimension) lower(failure, equal);
    }
    for (const std::size_t dimension : free) lower(failure, {dimension});
    return failure;
  }

  /// Tries every small size for dimensions that are equal, then halves the distance to the size that is known to fail.
  void lower(Failure& failure, const std::vector<std::size_t>& dimensions) {
    const SizeSearch& search = choice_.search();
    std::int64_t passing = -1;
    for (std::int64_t failing = failure.sizes[dimensions.front()]; passing + 1 < failing;) {
      const std::int64_t size = passing < 8 ? passing + 1 : passing + (failing - passing) / 2;
      Ints smaller = failure.sizes;
      for (const std::size_t dimension : dimensions) smaller = search.with(smaller, dimension, size);
      std::optional<Failure> found;
      if (!noted_sizes_.contains(smaller) && search.admits(smaller)) {
        if (options_.progress) options_.progress(0, 0, "shrinking to " + join(choice_.named(smaller)));
        found = failure.is_probe && failure.recipe ? probe(smaller, *failure.recipe, false) : try_sizes(smaller);
      }
      (found ? failing : passing) = size;
      if (found) failure = std::move(*found);
    }
  }

  void report(const Failure& failure) {
    Explanation why = explain(failure, original_.model, rewritten_.model, match_, evaluation_, options_.tolerance);
    why.finding.sizes = choice_.named(failure.sizes);
    if (failure.recipe) why.finding.seed = options_.seed;
    if (why.excerpt && !has_reference_)
      report_.reproducers.push_back({report_.findings.size(), std::move(why.excerpt)});
    report_.findings.push_back(std::move(why.finding));
  }

  const ProgramState& original_;
  const ProgramState& rewritten_;
  const CheckOptions& options_;
  RunOptions evaluation_;
  SizeChoice choice_;
  InterfaceMatch match_;
  ValueList outputs_;  // of the original
  RandomOutputs random_;
  std::vector<SeenElements> seen_;  // by output
  Landmarks landmarks_;
  BranchLog branches_;
  std::vector<Recipe> branch_keys_;  // the probes that were the first to reach a branch
  std::function<Data(const Data&)> run_original_;
  std::function<Data(const Data&)> run_rewritten_;
  CheckReport report_;
  std::set<Ints> noted_sizes_;
  std::string first_obstacle_;
  bool saw_elements_ = false;
  bool lacks_kernel_ = false;
  bool has_reference_ = false;
};

}  // namespace dimguard::detail::checking

namespace dimguard {

DIMGUARD_INLINE CheckReport verify(const AnyProgram& original, const AnyProgram& rewritten,
                                   const CheckOptions& options) {
  return detail::checking::Verifier(detail::state_of(original), detail::state_of(rewritten), options).run();
}

DIMGUARD_INLINE CheckReport detail::verify_against(const std::function<Data(const Data&)>& reference,
                                                   const ProgramState& program, const CheckOptions& options) {
  return checking::Verifier(program, program, options).run_against(reference);
}

DIMGUARD_INLINE void VerifyObserver::before_pass(std::string_view /*pass*/, const AnyProgram& program) {
  const detail::ProgramState& state = detail::state_of(program);
  if (!original_) original_ = detail::copy_program(state, state.policy);
}

DIMGUARD_INLINE void VerifyObserver::after_pass(const PassReport& report, const AnyProgram& program) {
  if (!report.changed || !original_) return;
  CheckReport found = detail::checking::Verifier(*original_, detail::state_of(program), options_).run();
  std::string message;
  for (Finding& finding : found.findings) {
    if (finding.level != Level::Error) continue;
    finding.pass = report.pass;
    if (message.empty()) message = to_string(finding);
  }
  if (!message.empty()) throw VerificationError(message, std::move(found));
}

}  // namespace dimguard
