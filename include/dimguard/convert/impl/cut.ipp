// The dimensions of a cut's part, and what is still known about them.
#pragma once

#include <algorithm>
#include <set>

#include "dimguard/convert/cut.hpp"
#include "dimguard/convert/impl/cut_graph.hpp"
#include "dimguard/program/open.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

class CutDimensions {
 public:
  CutDimensions(const ProgramState& source, const GraphData& part) : source_(source) {
    for (const ValueData* input : part.inputs) {
      if (!has_axes(*input)) continue;
      for (const DeclaredDim& dim : *input->declared->shape) axes_.insert(dim.name);
    }
  }

  /// Keeps the hints of the dimensions that the part has.
  void filter(std::vector<DimensionHint>& hints) const {
    std::erase_if(hints, [&](const DimensionHint& hint) { return !axes_.contains(hint.name); });
    for (DimensionHint& hint : hints) {
      if (!is_readable(source_.dimension(*source_.symbols.find(hint.name))->size)) hint.formula.clear();
    }
  }

  /// Adds a hint for each new dimension of `input`, which was `value` in the source. `examples` are the source's.
  void add(std::vector<DimensionHint>& hints, const ValueData& input, const ValueData& value,
           const std::vector<NamedSize>& examples) const {
    if (!has_axes(input) || !value.type.shape.has_rank(input.declared->shape->size())) return;
    for (std::size_t axis = 0; axis < value.type.shape.rank(); ++axis) {
      const std::string& name = (*input.declared->shape)[axis].name;
      const auto has_name = [&](const DimensionHint& hint) { return hint.name == name; };
      if (name.empty() || std::any_of(hints.begin(), hints.end(), has_name)) continue;
      const Dim size = value.type.shape[axis];
      DimensionHint& hint = hints.emplace_back(DimensionHint{.name = name, .hint = Hint::Auto});
      for (const Symbol* symbol : symbols_of(size)) {
        if (const DimensionState* root = source_.dimension(*symbol)) hint.hint = std::max(hint.hint, root->stated.hint);
      }
      hint.example = evaluate(size, examples);
      // A lone name is printed bare, which need not parse.
      if (!constant(size) && is_readable(size)) hint.formula = concat('(', size + 1, ") - 1");
    }
  }

  /// The parts of `cond` that the part's inputs can tell. Each other part is reported.
  Cond readable_parts(Cond cond, std::vector<Finding>& findings) const {
    if (is_readable(indicator(cond))) return cond;
    if (const Syntax syntax = syntax_of(cond); syntax.kind == Syntax::And) {
      const Cond first = readable_parts(syntax.operands[0] != 0, findings);
      return first && readable_parts(syntax.operands[1] != 0, findings);
    }
    findings.push_back({Level::Warning, "cut-loses-condition",
                        concat("the model holds only where ", cond, ", which the part's inputs can't tell")});
    return Cond(true);
  }

 private:
  static bool has_axes(const ValueData& input) {
    return input.declared && input.declared->kind == DeclaredType::Kind::Tensor && input.declared->shape;
  }

  bool is_readable(Dim size) const {
    const std::vector<const Symbol*> symbols = symbols_of(size);
    return std::all_of(symbols.begin(), symbols.end(), [&](const Symbol* each) { return axes_.contains(each->name); });
  }

  const ProgramState& source_;
  std::set<std::string> axes_;  // the names on the part's inputs
};

DIMGUARD_INLINE std::unique_ptr<ProgramState> cut_program(const ProgramState& state, const CutOptions& options,
                                                          PolicyValue policy) {
  GraphCut cut(state, options);
  std::vector<Finding> findings;
  Model model = cut.copy(findings);
  const CutDimensions dimensions(state, *model.main);

  ProgramOptions part_options = options_of(state);
  std::vector<NamedSize> examples;
  for (const DimensionHint& hint : part_options.dimensions) {
    if (hint.example) examples.push_back({hint.name, *hint.example});
  }
  dimensions.filter(part_options.dimensions);
  for (std::size_t i = 0; i < cut.from().size(); ++i) {
    dimensions.add(part_options.dimensions, *model.main->inputs[i], *cut.from()[i], examples);
  }

  // The part is opened as if it had been saved with the conditions that it can tell.
  const auto record = [&](std::string_view key, const std::vector<Cond>& conditions) {
    Cond all(true);
    for (const Cond cond : conditions) all = all && dimensions.readable_parts(cond, findings);
    std::erase_if(model.metadata, [&](const auto& entry) { return entry.first == key; });
    if (!indicator(all).is(1)) model.metadata.emplace_back(key, to_string(all));
  };
  std::vector<Cond> guards;
  for (const Guard& guard : state.guards) guards.push_back(guard.cond);
  record(ranges_key, state.ranges);
  record(guards_key, guards);

  std::unique_ptr<ProgramState> part =
      open_quietly(std::move(model), policy, std::move(part_options), *state.inference.settings().builtin);
  part->findings.insert(part->findings.end(), findings.begin(), findings.end());
  part->edits = part->guards.size();  // the nodes that enforce a guard may have been cut off
  return part;
}

}  // namespace dimguard::detail
