// A run on which two models disagree, and how it is told.
#pragma once

#include "dimguard/verify/impl/first_difference.hpp"
#include "dimguard/verify/impl/interface_match.hpp"
#include "dimguard/verify/impl/made_data.hpp"

namespace dimguard::detail::checking {

struct Failure {
  Ints sizes;
  std::optional<Recipe> recipe;  ///< absent for the caller's inputs
  Data inputs;
  std::string refusal{};  ///< of the rewritten program, if it did not run
  Comparison comparison{};
  bool is_probe = false;
};

struct Explanation {
  Finding finding;
  std::shared_ptr<const Excerpt> excerpt{};  ///< of the two models, around the fault; it may be null
};

/// Names the first value that differs, and its node.
inline Explanation explain(const Failure& failure, const Model& original, const Model& rewritten,
                           const InterfaceMatch& match, const RunOptions& evaluation, const Tolerance& tolerance) {
  const Contents inputs = contents_of_inputs(*original.main, failure.inputs);
  DifferenceTracer tracer(original, rewritten, inputs,
                          contents_of_inputs(*rewritten.main, match.as_rewritten_inputs(failure.inputs)), evaluation);
  RoundingJudge judge(inputs, evaluation, tolerance);
  const ValueList outputs = results_of(*original.main);
  const ValueList results = match.as_original_outputs(results_of(*rewritten.main));
  const bool ran = failure.refusal.empty();
  std::size_t output = failure.comparison.where.result;
  DifferenceTracer::Origin origin;
  for (; output < outputs.size(); ++output) {
    origin = tracer.trace({results[output]}, judge);
    if (ran || origin.node != nullptr) break;
  }

  Finding finding{.level = Level::Error, .rule = ran ? "result-mismatch" : "rewritten-fails"};
  finding.message = ran ? concat("output ", quote(outputs[output]->name), ": ", failure.comparison)
                        : "the rewritten model fails where the original runs: " + failure.refusal;
  if (!origin.comparison.agrees() && origin.values.original != outputs[output]) {
    finding.message = concat(quote(origin.values.rewritten->name),
                             " is the first value that differs: ", origin.comparison, "; then ", finding.message);
  }
  if (failure.recipe) finding.message += concat(", on ", failure.recipe->flavor, " inputs");
  if (failure.recipe && failure.recipe->scale != 1) finding.message += concat(" times ", failure.recipe->scale);
  if (origin.node != nullptr) finding.node = label(*origin.node);
  if (origin.node != nullptr && origin.node->source) finding.source = *origin.node->source;

  if (outputs.empty()) return {std::move(finding)};
  output = std::min(output, outputs.size() - 1);
  if (origin.values.original == nullptr) origin.values = {outputs[output], results[output]};
  return {std::move(finding), tracer.excerpt(origin.values)};
}

}  // namespace dimguard::detail::checking
