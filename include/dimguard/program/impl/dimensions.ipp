#pragma once

#include <algorithm>
#include <unordered_set>

#include "dimguard/infer/impl/declarations.hpp"
#include "dimguard/infer/impl/declared_types.hpp"
#include "dimguard/program/impl/dimensions.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

inline bool has_declared_axes(const ValueData& input) {
  return input.declared && input.declared->kind == DeclaredType::Kind::Tensor && input.declared->shape;
}

inline bool is_stated_number(const DeclaredDim& dim) { return dim.value && *dim.value >= 0; }

/// Gives each unnamed axis a name of its own, so that formulas can speak of it.
inline void name_input_axes(const GraphData& graph) {
  std::unordered_set<std::string> taken;
  for (const ValueData* input : graph.inputs) {
    if (!has_declared_axes(*input)) continue;
    for (const DeclaredDim& dim : *input->declared->shape) taken.insert(dim.name);
  }
  for (ValueData* input : graph.inputs) {
    if (!has_declared_axes(*input)) continue;
    DeclaredType type = *input->declared;
    for (std::size_t axis = 0; axis < type.shape->size(); ++axis) {
      DeclaredDim& dim = (*type.shape)[axis];
      if (is_stated_number(dim) || !is_no_name(dim.name)) continue;
      dim.value.reset();
      dim.placeholder = dim.name == "?" ? "" : dim.name;
      dim.name = default_axis_name(input->name, axis);
      while (!taken.insert(dim.name).second) dim.name += '_';
    }
    input->declared = std::make_shared<DeclaredType>(std::move(type));
  }
}

class DimensionDeclarer {
 public:
  explicit DimensionDeclarer(ProgramState& state) : state_(state) {}

  void run(const std::vector<DimensionHint>& hints) {
    name_input_axes(*state_.model.main);
    collect_input_axes();
    state_hints(hints);
    reserve_declared_names(state_.model, state_.symbols);
    std::vector<bool> in_formula(state_.symbols.symbol_count());
    for (DimensionState& dimension : state_.dimensions) parse_formula(dimension, in_formula);
    for (DimensionState& dimension : state_.dimensions) {
      if (dimension.input == nullptr && !in_formula[as_symbol(dimension.symbol)->index]) refuse_unknown(dimension);
    }
    derive_from_formulas();
    const Hint unstated = state_.options.default_hint.value_or(state_.policy.hint);
    for (DimensionState& dimension : state_.dimensions) state_.settle_hint(dimension, unstated);
    for (DimensionState& dimension : state_.dimensions) dimension.size = resolved(dimension, 0);
    for (DimensionState& dimension : state_.dimensions) state_.assume_range(dimension);
    for (ValueData* input : state_.model.main->inputs) type_input(*input);
  }

 private:
  void collect_input_axes() {
    for (ValueData* input : state_.model.main->inputs) {
      if (!has_declared_axes(*input)) continue;
      const std::vector<DeclaredDim>& axes = *input->declared->shape;
      for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        if (is_stated_number(axes[axis])) continue;
        DimensionState& dimension = state_.declare(axes[axis].name);
        if (dimension.input != nullptr) continue;
        dimension.input = input;
        dimension.axis = axis;
      }
    }
  }

  /// A hint for "*" or for a placeholder goes to each of those axes, and does not make them equal.
  void state_hints(const std::vector<DimensionHint>& hints) {
    std::unordered_set<std::string_view> groups{"*"};
    for (DimensionState& dimension : state_.dimensions) {
      const std::string_view placeholder = (*dimension.input->declared->shape)[dimension.axis].placeholder;
      for (const std::string_view group : {std::string_view("*"), placeholder}) {
        const auto hint = std::ranges::find(hints, group, &DimensionHint::name);
        if (group.empty() || hint == hints.end()) continue;
        groups.insert(group);
        std::string name = std::move(dimension.stated.name);
        dimension.stated = *hint;
        dimension.stated.name = std::move(name);
      }
    }
    for (const DimensionHint& hint : hints) {
      if (!groups.contains(hint.name)) state_.declare(hint.name).stated = hint;
    }
  }

  [[noreturn]] void refuse_unknown(const DimensionState& unknown) const {
    std::vector<std::string> names;
    for (const DimensionState& dimension : state_.dimensions) {
      if (dimension.input != nullptr) names.push_back(dimension.stated.name);
    }
    throw UsageError(
        concat("no input has a dimension ", quote(unknown.stated.name), suggestion(unknown.stated.name, names)));
  }

  void parse_formula(DimensionState& dimension, std::vector<bool>& in_formula) {
    if (dimension.stated.formula.empty()) return;
    // An axis may be called after its formula, which would then be read as that name.
    const std::string& formula = dimension.stated.formula;
    dimension.size = parse_dim(state_.symbols, formula == dimension.stated.name ? concat('(', formula, ')') : formula);
    if (identical(dimension.size, dimension.symbol)) return;
    for (const Symbol* symbol : symbols_of(dimension.size)) {
      if (symbol->index < in_formula.size()) in_formula[symbol->index] = true;
    }
  }

  bool is_readable(const Symbol& symbol) const {
    const DimensionState* dimension = state_.dimension(symbol);
    return dimension != nullptr && (dimension->input != nullptr || dimension->derivation || dimension->stated.size);
  }

  /// Solves `derived == slope * root + rest` for the one name in it that can't be read from an input yet.
  bool derive_root(const DimensionState& derived) {
    std::vector<const Symbol*> roots = symbols_of(derived.size);
    std::erase_if(roots, [&](const Symbol* symbol) { return is_readable(*symbol); });
    if (derived.input == nullptr || roots.size() != 1 || state_.dimension(*roots[0]) == nullptr) return false;
    const auto at = [&](Dim value) {
      return substitute(derived.size, [&](const Symbol& symbol) { return &symbol == roots[0] ? value : symbol.dim; });
    };
    const Dim rest = at(0);
    const Dim slope = at(1) - rest;
    if (!constant(slope) || slope.is(0) || !identical(derived.size, slope * roots[0]->dim + rest)) return false;
    state_.dimension(*roots[0])->derivation = floor_div(derived.symbol - rest, slope);
    return true;
  }

  void derive_from_formulas() {
    for (bool progress = true; progress;) {
      progress = false;
      for (const DimensionState& dimension : state_.dimensions) {
        if (!dimension.stated.formula.empty() && derive_root(dimension)) progress = true;
      }
    }
    for (const DimensionState& dimension : state_.dimensions) {
      if (is_readable(*as_symbol(dimension.symbol))) continue;
      throw UsageError(
          concat("dimension ", quote(dimension.stated.name),
                 " can't be told from the inputs' sizes; give it an axis of its own, or one such as 2*n + 1"));
    }
  }

  /// Its size in terms of the dimensions that are not derived themselves.
  Dim resolved(const DimensionState& dimension, std::size_t depth) const {
    if (identical(dimension.size, dimension.symbol)) return dimension.size;
    if (depth > limits::nesting) {
      throw UsageError(concat("dimension ", quote(dimension.stated.name), " is defined in terms of itself"));
    }
    return substitute(dimension.size, [&](const Symbol& symbol) {
      const DimensionState* other = state_.dimension(symbol);
      return other == nullptr ? symbol.dim : resolved(*other, depth + 1);
    });
  }

  void type_input(ValueData& input) {
    const bool plain = has_declared_axes(input);
    if (plain) {
      DeclaredType type = *input.declared;
      for (DeclaredDim& dim : *type.shape) {
        if (is_stated_number(dim)) continue;
        const MaybeConstant size = constant(state_.declare(dim.name).size);
        if (size) dim = {size.value(), "", dim.extra};
      }
      input.declared = std::make_shared<DeclaredType>(std::move(type));
    }
    input.type = type_from_declared(input.declared, [&](const DeclaredDim& dim, std::size_t) -> Dim {
      if (is_stated_number(dim)) return *dim.value;
      return plain ? state_.declare(dim.name).size : state_.symbols.fresh(SymbolKind::Unknown, "u");
    });
  }

  ProgramState& state_;
};

DIMGUARD_INLINE void declare_dimensions(ProgramState& state, const std::vector<DimensionHint>& hints) {
  DimensionDeclarer(state).run(hints);
}

}  // namespace dimguard::detail
