#pragma once

#include <algorithm>
#include <utility>

#include "dimguard/infer/impl/builtin_rules.hpp"
#include "dimguard/infer/impl/declarations.hpp"
#include "dimguard/ir/impl/copy.hpp"
#include "dimguard/program/hints.hpp"
#include "dimguard/program/impl/dimensions.hpp"
#include "dimguard/program/impl/exported_sizes.hpp"
#include "dimguard/program/impl/interface.hpp"
#include "dimguard/program/impl/policy_change.hpp"
#include "dimguard/program/open.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

/// Assumes a condition on the dimensions' own symbols. Gives it in terms of their sizes.
inline Cond assume_of_dimensions(ProgramState& state, Cond cond) {
  const Cond resolved = state.resolved(indicator(cond)) != 0;
  if (!state.facts().assume(resolved)) {
    throw PolicyError(concat(printable(state.model.path), ": the model holds only where ", printable(to_string(cond)),
                             ", which the given sizes contradict"));
  }
  return resolved;
}

DIMGUARD_INLINE Cond spelled_by_inputs(const ProgramState& state, Cond cond) {
  const auto on_inputs = [&](const auto& self, Dim dim) -> Dim {
    return substitute(dim, [&](const Symbol& symbol) {
      const DimensionState* dimension = state.dimension(symbol);
      if (dimension != nullptr && constant(dimension->size)) return dimension->size;
      return dimension != nullptr && dimension->derivation ? self(self, *dimension->derivation) : symbol.dim;
    });
  };
  return on_inputs(on_inputs, indicator(cond)) != 0;
}

DIMGUARD_INLINE void record_range(ProgramState& state, Cond cond) {
  if (indicator(cond).is(1)) return;
  state.recorded_ranges = state.recorded_ranges && cond;
  std::erase_if(state.model.metadata, [](const auto& entry) { return entry.first == ranges_key; });
  state.model.metadata.emplace_back(ranges_key, to_string(state.recorded_ranges));
}

/// What inference assumes goes into the metadata, so that copies and files keep it when its node is gone.
inline void infer_and_record(ProgramState& state) {
  const Cond assumed = state.inference.infer_model();
  if (indicator(assumed).is(1)) return;
  state.ranges.push_back(assumed);
  record_range(state, spelled_by_inputs(state, assumed));
}

inline void restore_assumptions(ProgramState& state) {
  for (const auto& [key, text] : state.model.metadata) {
    if (key != ranges_key && key != guards_key) continue;
    try {
      const Cond cond = parse_cond(state.symbols, text);
      const Cond resolved = assume_of_dimensions(state, cond);
      if (key == ranges_key) state.ranges.push_back(cond);
      if (key == ranges_key) state.recorded_ranges = state.recorded_ranges && cond;
      if (key == guards_key) state.guards.push_back({.cond = resolved});
    } catch (const UsageError& error) {
      state.findings.push_back({Level::Warning, "stale-metadata", concat("ignored ", key, ": ", error.what())});
    }
  }
}

/// A size or a formula of the caller's replaces the file's hint, and is checked against the recorded ranges later.
inline void add_stated_axis(const StatedAxis& stated, std::vector<DimensionHint>& hints) {
  if (!stated.input->is_input) return;
  const DeclaredDim& dim = stated.input->declared->shape->at(stated.axis);
  if (dim.value || dim.name.empty()) return;
  auto hint = std::ranges::find(hints, dim.name, &DimensionHint::name);
  if (hint == hints.end()) {
    const auto all = std::ranges::find(hints, "*", &DimensionHint::name);
    hint = hints.insert(hints.end(), all == hints.end() ? DimensionHint{} : DimensionHint(*all));
    hint->name = dim.name;
  }
  if (hint->size || !hint->formula.empty()) return;
  hint->min = std::max(hint->min, stated.hint.min);
  if (const std::optional<std::int64_t> most = stated.hint.max) hint->max = std::min(hint->max.value_or(*most), *most);
  const std::int64_t example = stated.hint.example.value_or(-1);
  if (!hint->example && hint->min <= example && example <= hint->max.value_or(example)) hint->example = example;
}

/// `policy_axes`: the hints do not have those of the policy yet, as they do for a copy.
inline std::unique_ptr<ProgramState> enter(Model model, PolicyValue policy, ProgramOptions options,
                                           const ShapeRules& builtin, bool policy_axes = false,
                                           const std::vector<StatedAxis>& stated = {}) {
  change_interface(model, std::exchange(options.changes, {}));
  const ExportedSizes exported(model);
  std::vector<DimensionHint> hints = apply_input_hints(model, std::exchange(options.inputs, {}));
  for (DimensionHint& hint : std::exchange(options.dimensions, {})) add_overriding(hints, std::move(hint));
  if (policy_axes) add_policy_axes(policy, hints);
  name_static_axes(model, hints);
  for (const StatedAxis& axis : stated) add_stated_axis(axis, hints);
  auto state = std::make_unique<ProgramState>(std::move(model), policy, std::move(options), builtin);
  declare_dimensions(*state, hints);
  exported.forget_if_changed(state->model);
  restore_assumptions(*state);
  return state;
}

DIMGUARD_INLINE std::unique_ptr<ProgramState> open_quietly(Model model, PolicyValue policy, ProgramOptions options,
                                                           const ShapeRules& builtin) {
  std::unique_ptr<ProgramState> state = enter(std::move(model), policy, std::move(options), builtin);
  infer_and_record(*state);
  state->reported_freezes = state->inference.freezes().size();
  return state;
}

DIMGUARD_INLINE std::unique_ptr<ProgramState> open_program(Model model, PolicyValue policy, ProgramOptions options,
                                                           std::vector<Finding> findings) {
  return open_source({std::move(model), std::move(findings)}, policy, std::move(options));
}

DIMGUARD_INLINE std::unique_ptr<ProgramState> open_source(ModelSource source, PolicyValue policy,
                                                          ProgramOptions options) {
  std::unique_ptr<ProgramState> state =
      enter(std::move(source.model), policy, std::move(options), builtin_rules(), true, source.axes);
  state->findings.insert(state->findings.begin(), source.findings.begin(), source.findings.end());
  note_weight_inputs(state->model, state->findings);
  infer_and_record(*state);
  report_freezes(*state);
  std::vector<Finding> conflicts = find_conflicts(state->model, state->symbols, [&](const Symbol& symbol) {
    const DimensionState* dimension = state->dimension(symbol);
    return dimension == nullptr ? symbol.dim : dimension->size;
  });
  if (state->options.strict && !conflicts.empty()) {
    for (Finding& conflict : conflicts) conflict.level = Level::Error;
    throw ModelError(
        concat(printable(state->model.path), ": declared types conflict with inferred ones:\n", join(conflicts, "\n")));
  }
  state->findings.insert(state->findings.end(), conflicts.begin(), conflicts.end());
  return state;
}

DIMGUARD_INLINE ProgramOptions options_of(const ProgramState& state) {
  ProgramOptions options = state.options;
  for (const DimensionState& dimension : state.dimensions) {
    if (constant(dimension.size)) continue;  // the inputs declare the number by now
    DimensionHint& hint = options.dimensions.emplace_back(dimension.stated);
    if (state.running != nullptr) hint.example.reset();  // a pass could read it from the copy, with no guard
    if (identical(dimension.size, dimension.symbol)) continue;
    // A lone name is printed bare, which need not parse.
    const Symbol* alias = as_symbol(dimension.size);
    hint.formula = alias == nullptr ? to_string(dimension.size) : concat('(', alias->dim + 1, ") - 1");
  }
  return options;
}

DIMGUARD_INLINE std::unique_ptr<ProgramState> copy_program(const ProgramState& state, PolicyValue policy) {
  ProgramOptions options = options_of(state);
  const std::vector<Finding> changes = change_policy(state, policy, options.dimensions);
  Model model = copy_model(state.model);
  std::erase_if(model.metadata, [](const auto& entry) { return entry.first == guards_key; });
  std::unique_ptr<ProgramState> copy =
      enter(std::move(model), policy, std::move(options), *state.inference.settings().builtin);
  for (Guard guard : state.guards) {
    const Dim moved =
        substitute(indicator(guard.cond), [&](const Symbol& symbol) { return copy->symbols.input(symbol.name); });
    guard.cond = assume_of_dimensions(*copy, moved != 0);
    copy->guards.push_back(std::move(guard));
  }
  for (DimensionState& dimension : copy->dimensions) {
    dimension.reported_static = static_cast<bool>(constant(copy->facts().simplify(dimension.size)));
  }
  infer_and_record(*copy);
  copy->findings = state.findings;
  copy->findings.insert(copy->findings.end(), changes.begin(), changes.end());
  copy->edits = state.edits + (state.guards.empty() ? 0 : 1);
  if (has_same_hints(policy, state.policy)) copy->reported_freezes = copy->inference.freezes().size();
  report_freezes(*copy);
  return copy;
}

}  // namespace dimguard::detail
