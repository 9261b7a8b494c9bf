#pragma once

#include "dimguard/check/impl/first_difference.hpp"
#include "dimguard/check/impl/made_data.hpp"
#include "dimguard/check/impl/size_choice.hpp"
#include "dimguard/check/verify.hpp"
#include "dimguard/program/open.hpp"

namespace dimguard::detail::checking {

inline ValueList results_of(const GraphData& graph) {
  ValueList values;
  for (const Operand& output : graph.result->inputs) values.push_back(output.value);
  return values;
}

/// The values whose contents depend on a random draw.
inline std::unordered_set<const ValueData*> random_values(const GraphData& graph) {
  std::unordered_set<const ValueData*> random;
  for (NodeData* node = graph.first; node != nullptr; node = node->next) {
    const ValueList operands = dependencies_of(*node);
    const auto is_random = [&](const ValueData* value) { return random.contains(value); };
    if (!draws_at_random(*node) && std::none_of(operands.begin(), operands.end(), is_random)) continue;
    for (const ValueData* output : outputs_of(*node)) {
      const Elements* known = output->elements.get();
      if (known == nullptr || !std::all_of(known->values.begin(), known->values.end(), is_exact)) random.insert(output);
    }
  }
  return random;
}

inline bool has_nan(const Datum& datum) {
  if (!datum.is_tensor() || !is_floating(datum.element_type())) return false;
  const std::vector<double> numbers = datum.tensor().to_doubles();
  return std::any_of(numbers.begin(), numbers.end(), [](double number) { return std::isnan(number); });
}

class Verifier {
 public:
  Verifier(const ProgramState& original, const ProgramState& rewritten, const CheckOptions& options)
      : original_(original),
        rewritten_(rewritten),
        options_(options),
        evaluation_(with_step_cap(options.run)),
        choice_(original, options, &rewritten),
        outputs_(results_of(*original.model.main)),
        random_(random_values(*original.model.main)) {}

  CheckReport run() {
    if (!match_interfaces() || !prepare()) return std::move(report_);
    for (const Guard& guard : rewritten_.guards) {
      note("guard", concat("only sizes inside the rewritten model's guard are compared: ", guard.cond), Level::Warning);
    }
    std::vector<Ints> all = choice_.chosen();
    const auto runs = [&](const Ints& sizes) { return original_runs_at(sizes); };
    for (Ints& sizes : all) {
      if (options_.progress) options_.progress(0, all.size(), "choosing sizes");
      if (sizes.size() > 1 && !runs(sizes)) sizes = choice_.mend(sizes, runs).value_or(sizes);
    }
    std::sort(all.begin(), all.end(), is_smaller);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    const std::size_t total = all.size() + options_.inputs.size();
    std::optional<Failure> failure;
    for (std::size_t n = 0; n < total && !failure; ++n) {
      if (options_.progress) options_.progress(n, total, n < all.size() ? join(choice_.named(all[n])) : "given inputs");
      failure = n < all.size() ? try_sizes(all[n]) : try_given(options_.inputs[n - all.size()]);
    }
    if (failure) {
      explain(options_.sizes.empty() && failure->flavor ? shrink(std::move(*failure)) : *failure);
    } else if (!saw_elements_) {
      const std::string reason = !first_obstacle_.empty() ? first_obstacle_
                                 : total == 0             ? "found no sizes that satisfy the original's conditions"
                                                          : "only empty inputs could be run";
      note("nothing-compared", "nothing could be compared: " + reason, Level::Error);
    } else if (report_.unchecked > 0) {
      note("not-checked", concat(report_.unchecked, " runs could not be compared; the first: ", first_obstacle_));
    }
    if (choice_.left_out() > 0) {
      note("not-checked", concat(choice_.left_out(), " cases of size formulas need too large or too many inputs"));
    }
    return std::move(report_);
  }

 private:
  struct Failure {
    Ints sizes;
    std::optional<Flavor> flavor;  // absent for the caller's inputs
    Data inputs;
    std::string refusal{};  // of the rewritten program, if it did not run
    Comparison comparison{};
  };

  void note(std::string rule, std::string message, Level level = Level::Note) {
    report_.findings.push_back({level, std::move(rule), std::move(message)});
  }

  /// For each of `wanted`, the place of its namesake among `values`.
  std::vector<std::size_t> match(const ValueList& wanted, const ValueList& values, std::string_view what) {
    std::unordered_map<std::string_view, std::size_t> by_name;
    for (std::size_t i = 0; i < values.size(); ++i) by_name.emplace(values[i]->name, i);
    std::vector<std::size_t> places;
    for (const ValueData* value : wanted) {
      const auto found = by_name.find(value->name);
      if (found == by_name.end()) note("interface-mismatch", concat(what, ' ', quote(value->name)), Level::Error);
      places.push_back(found == by_name.end() ? 0 : found->second);
    }
    return places;
  }

  bool match_interfaces() {
    const GraphData& before = *original_.model.main;
    const GraphData& after = *rewritten_.model.main;
    match(before.inputs, after.inputs, "the rewritten model has no input");
    input_places_ = match(after.inputs, before.inputs, "the original has no input");
    output_places_ = match(outputs_, results_of(after), "the rewritten model has no output");
    match(results_of(after), outputs_, "the original has no output");
    return report_.findings.empty();
  }

  /// A runner that takes arranged inputs.
  std::function<Data(const Data&)> runner_of(const ProgramState& state) const {
    const AnyBackend backend = options_.backend.value_or(Evaluator{evaluation_});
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
      run_original_ = runner_of(original_);
      run_rewritten_ = runner_of(rewritten_);
      return true;
    } catch (const EvaluationError& error) {
      note(run_original_ ? "rewritten-fails" : "nothing-compared",
           concat("the back end refuses the ", run_original_ ? "rewritten model: " : "original: ", error.what()),
           Level::Error);
      return false;
    }
  }

  Data reordered(const Data& inputs) const {
    Data data;
    for (const std::size_t place : input_places_) data.push_back(inputs[place]);
    return data;
  }

  void skip(const Ints& sizes, const std::string& reason) {
    ++report_.unchecked;
    if (first_obstacle_.empty())
      first_obstacle_ = concat(reason, sizes.empty() ? "" : " at ", join(choice_.named(sizes)));
  }

  /// Other draws are no fault. Sets such outputs aside, and returns whether anything is left.
  bool set_random_aside(const Data& expected, Data& actual) {
    std::size_t count = 0;
    for (std::size_t n = 0; n < outputs_.size(); ++n) {
      if (!random_.contains(outputs_[n])) continue;
      const Comparison comparison = compare({expected[n]}, {actual[n]}, options_.tolerance);
      const Shape& shape = outputs_[n]->type.shape;
      const bool has_fixed_shape = shape.ranked() && std::all_of(shape.begin(), shape.end(), is_exact);
      if (comparison.agrees() || (has_fixed_shape && !comparison.mismatch.empty())) continue;
      actual[n] = expected[n];
      ++count;
      if (!noted_random_.insert(outputs_[n]).second) continue;
      note("not-checked",
           concat("output ", quote(outputs_[n]->name), " is random, and the two models draw differently"));
    }
    return count == 0 || count < outputs_.size();
  }

  std::optional<Failure> check(Failure run, const Data& expected) {
    Data actual;
    try {
      const Data results = run_rewritten_(reordered(run.inputs));
      for (const std::size_t place : output_places_) actual.push_back(results.at(place));
    } catch (const UnsupportedError& error) {
      skip(run.sizes, concat("the rewritten model can't be run: ", error.what()));
      return std::nullopt;
    } catch (const Error& error) {
      run.refusal = error.what();
      return run;
    }
    if (!set_random_aside(expected, actual)) {
      skip(run.sizes, "all outputs are random");
      return std::nullopt;
    }
    RoundingJudge judge(contents_of_inputs(*original_.model.main, run.inputs), evaluation_, options_.tolerance);
    run.comparison = judge.compare(outputs_, expected, actual);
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
      expected = run_original_(run.inputs);
    } catch (const Error& error) {
      skip(run.sizes, concat("the original does not run: ", error.what()));
      return std::nullopt;
    }
    return check(std::move(run), expected);
  }

  bool original_runs_at(const Ints& sizes) const {
    try {
      with_made_inputs(*original_.model.main, choice_.search(), sizes, seed_for(options_.seed, sizes, 0),
                       Flavor::Ordinary, run_original_);
      return true;
    } catch (const EvaluationError&) {
      return false;
    }
  }

  std::optional<Failure> try_sizes(const Ints& sizes) {
    // Without sizes to vary, more draws give the branches that depend on data their chance.
    const std::uint64_t variants = choice_.search().free().empty() ? 12 : 4;
    bool saw_nan = false;
    for (std::uint64_t variant = 0; variant < variants; ++variant) {
      const auto flavor = static_cast<Flavor>(variant % 4);
      if (flavor == Flavor::Positive && !saw_nan) continue;
      Failure run{sizes, flavor, {}};
      Data expected;
      try {
        with_made_inputs(*original_.model.main, choice_.search(), sizes, seed_for(options_.seed, sizes, variant),
                         flavor, [&](const Data& inputs) {
                           expected = run_original_(inputs);
                           run.inputs = inputs;
                         });
      } catch (const EvaluationError& error) {
        skip(sizes, concat("the original does not run: ", error.what()));
        continue;
      }
      saw_nan |= std::any_of(expected.begin(), expected.end(), has_nan);
      if (std::optional<Failure> failure = check(std::move(run), expected)) return failure;
    }
    return std::nullopt;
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
        found = try_sizes(smaller);
      }
      (found ? failing : passing) = size;
      if (found) failure = std::move(*found);
    }
  }

  void explain(const Failure& failure) {
    const Contents inputs = contents_of_inputs(*original_.model.main, failure.inputs);
    DifferenceTracer tracer(original_.model, rewritten_.model, inputs,
                            contents_of_inputs(*rewritten_.model.main, reordered(failure.inputs)), evaluation_);
    RoundingJudge judge(inputs, evaluation_, options_.tolerance);
    const ValueList results = results_of(*rewritten_.model.main);
    const bool ran = failure.refusal.empty();
    std::size_t output = failure.comparison.where.result;
    DifferenceTracer::Origin origin;
    for (; output < outputs_.size(); ++output) {
      origin = tracer.trace({results[output_places_[output]]}, judge);
      if (ran || origin.node != nullptr) break;
    }

    Finding finding{.level = Level::Error, .rule = ran ? "result-mismatch" : "rewritten-fails"};
    finding.message = ran ? concat("output ", quote(outputs_[output]->name), ": ", failure.comparison)
                          : "the rewritten model fails where the original runs: " + failure.refusal;
    if (!origin.comparison.agrees() && origin.values.original != outputs_[output]) {
      finding.message = concat(quote(origin.values.rewritten->name),
                               " is the first value that differs: ", origin.comparison, "; then ", finding.message);
    }
    if (failure.flavor) finding.message += concat(", on ", *failure.flavor, " inputs");
    if (origin.node != nullptr) finding.node = label(*origin.node);
    if (origin.node != nullptr && origin.node->source) finding.source = *origin.node->source;
    finding.sizes = choice_.named(failure.sizes);
    if (failure.flavor) finding.seed = options_.seed;
    report_.findings.push_back(std::move(finding));

    if (outputs_.empty()) return;
    output = std::min(output, outputs_.size() - 1);
    if (origin.values.original == nullptr) origin.values = {outputs_[output], results[output_places_[output]]};
    if (auto excerpt = tracer.excerpt(origin.values)) {
      report_.reproducers.push_back({report_.findings.size() - 1, std::move(excerpt)});
    }
  }

  const ProgramState& original_;
  const ProgramState& rewritten_;
  const CheckOptions& options_;
  RunOptions evaluation_;
  SizeChoice choice_;
  ValueList outputs_;  // of the original
  std::unordered_set<const ValueData*> random_;
  std::vector<std::size_t> input_places_;   // by the rewritten program's inputs, among the original's
  std::vector<std::size_t> output_places_;  // by the original's outputs, among the rewritten program's
  std::function<Data(const Data&)> run_original_;
  std::function<Data(const Data&)> run_rewritten_;
  CheckReport report_;
  std::set<Ints> noted_sizes_;
  std::unordered_set<const ValueData*> noted_random_;
  std::string first_obstacle_;
  bool saw_elements_ = false;
};

}  // namespace dimguard::detail::checking

namespace dimguard {

DIMGUARD_INLINE CheckReport verify(const AnyProgram& original, const AnyProgram& rewritten,
                                   const CheckOptions& options) {
  return detail::checking::Verifier(detail::state_of(original), detail::state_of(rewritten), options).run();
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
