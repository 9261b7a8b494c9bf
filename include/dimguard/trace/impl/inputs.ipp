// From the arguments of `trace` to a builder. This is the only code of the front end that sees an example.
#pragma once

#include <algorithm>
#include <utility>

#include "dimguard/program/hints.hpp"
#include "dimguard/trace/impl/handle.hpp"
#include "dimguard/trace/impl/narrowing.hpp"
#include "dimguard/trace/impl/term.hpp"

namespace dimguard::detail {

/// Checks the example against the static axes, and hands it to the named ones.
inline void add_hints_of(const Recipe& recipe, const InputTerm& input, std::vector<DimensionHint>& hints) {
  for (const DimensionHint& hint : input.hints) add_combining(hints, hint);
  if (!input.example) return;
  const Ints& example = *input.example;
  const std::vector<InputAxis>& axes = input.declaration.axes;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (example[axis] < 0 || example[axis] != axes[axis].size.value_or(example[axis])) {
      throw UsageError(concat(line_of(recipe.here), "axis ", axis, " of input ", quote(input.declaration.name),
                              " can't have the example ", example[axis],
                              axes[axis].size ? concat(": it is declared as dg::Static<", *axes[axis].size, '>') : ""));
    }
    if (!axes[axis].size) add_combining(hints, {.name = axes[axis].name, .example = example[axis]});
  }
}

/// Gives the roots that no axis shows their examples, and checks those of the derived axes.
inline void settle_derived_examples(const ProgramState& state, std::vector<DimensionHint>& hints) {
  const auto hint_of = [&](std::string_view name) -> DimensionHint& {
    return *std::find_if(hints.begin(), hints.end(), [&](const DimensionHint& hint) { return hint.name == name; });
  };
  const SymbolValues examples = [&](const Symbol& symbol) { return hint_of(symbol.name).example; };
  for (std::size_t round = 0; round < hints.size(); ++round) {
    for (const DimensionState& dimension : state.dimensions) {
      if (dimension.derivation) hint_of(dimension.stated.name).example = evaluate(*dimension.derivation, examples);
    }
  }
  for (const DimensionState& dimension : state.dimensions) {
    const std::optional<std::int64_t> given = hint_of(dimension.stated.name).example;
    const std::optional<std::int64_t> derived = evaluate(dimension.size, examples);
    if (!given || (*given >= 0 && derived.value_or(*given) == *given)) continue;
    throw UsageError(concat("the examples don't fit dimension ", quote(dimension.stated.name), ", which is ", *given));
  }
}

DIMGUARD_INLINE Handle input_of(const Here& here, InputTerm input) {
  const auto recipe = std::make_shared<Recipe>(Recipe{.here = here, .input = std::move(input)});
  return std::make_shared<TracedTerm>(TracedTerm{.recipe = recipe});
}

DIMGUARD_INLINE TracePtr Trace::open(PolicyValue policy, const std::vector<Handle*>& arguments,
                                     ProgramOptions options) {
  if (!options.dimensions.empty() || !options.inputs.empty()) {
    throw UsageError("a traced function's hints are in the types of its inputs, not in the options");
  }
  std::vector<InputDeclaration> inputs;
  std::vector<DimensionHint> hints;
  std::vector<std::shared_ptr<const Recipe>> recipes;
  for (const Handle* argument : arguments) {
    const std::shared_ptr<const Recipe>& recipe = term_of(*argument).recipe;
    if (!recipe || !recipe->input || std::find(recipes.begin(), recipes.end(), recipe) != recipes.end()) continue;
    recipes.push_back(recipe);
    inputs.push_back(recipe->input->declaration);
    add_hints_of(*recipe, *recipe->input, hints);
  }

  // The program is made without the examples, and only one that keeps them gets them afterwards.
  options.dimensions = hints;
  for (DimensionHint& hint : options.dimensions) hint.example.reset();
  auto trace = std::make_shared<Trace>();
  trace->builder_.reset(new BasicBuilder(policy, inputs, std::move(options), DeclarationStyle::Types));
  ProgramState& state = trace->builder_->program();
  settle_derived_examples(state, hints);
  for (const DimensionHint& hint : hints) {
    if (!hint.example) continue;
    const Interval range{hint.min, hint.max.value_or(Interval::unbounded_above)};
    const Interval wider{std::min(range.min, *hint.example), std::max(range.max, *hint.example)};
    if (wider.min == range.min && wider.max == range.max) {
      DimensionHint& stated = state.declare(hint.name).stated;
      if (state.keeps_example(*stated.hint)) stated.example = hint.example;
      continue;
    }
    const std::string message = concat("the example of dimension ", quote(hint.name), " is outside its range");
    if (!state.options.lenient) {
      throw PolicyError(concat(message, "; declare it as ", spell_range(DeclarationStyle::Types, hint, wider)));
    }
    state.findings.push_back({Level::Warning, "example-out-of-range", message + ", so it is ignored"});
  }

  if (!recipes.empty()) trace->builder_->at(recipes[0]->here);
  for (std::size_t i = 0; i < recipes.size(); ++i) {
    trace->made_[recipes[i].get()] = {recipes[i], {Value(state.model.main->inputs[i])}};
  }
  for (Handle* argument : arguments) *argument = trace->handle(trace->value(*argument));
  return trace;
}

}  // namespace dimguard::detail
