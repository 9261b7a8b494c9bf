// Finds what a built program's own operators have done to its DYNAMIC dimensions, and spells the declarations that
// state it. It looks at the whole program, so that one round of pasting is enough.
#pragma once

#include <algorithm>

#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "dimguard/trace/builder.hpp"

namespace dimguard::detail {

/// `dg::Dynamic<"n", 1, 512>`, or `{.name = "n", .min = 1, .max = 512}`.
inline std::string spell_range(DeclarationStyle style, const DimensionHint& stated, Interval range) {
  const bool has_max = range.max != Interval::unbounded_above;
  const std::string name = concat('"', printable(stated.name), '"');
  if (style == DeclarationStyle::Data) {
    return concat("{.name = ", name, range.min > 0 ? concat(", .min = ", range.min) : "",
                  has_max ? concat(", .max = ", range.max) : "", '}');
  }
  return concat(stated.hint == Hint::Dynamic ? "dg::Dynamic<" : "dg::Auto<", name,
                range.min > 0 || has_max ? concat(", ", range.min) : "", has_max ? concat(", ", range.max) : "", '>');
}

class NarrowingCheck {
 public:
  NarrowingCheck(ProgramState& state, DeclarationStyle style)
      : state_(state), style_(style), known_(state.symbols), causes_(state.dimensions.size()), ties_(causes_.size()) {}

  /// One finding for each dimension that is fixed, bounded or tied to others beyond its declaration. What `check`
  /// states may bound or tie a dimension, but not fix it.
  std::vector<Finding> run() {
    for (const DimensionState& dimension : state_.dimensions) {
      known_.assume(dimension.size >= dimension.stated.min);
      if (dimension.stated.max) known_.assume(dimension.size <= *dimension.stated.max);
    }
    for (const DimensionState& dimension : state_.dimensions) {
      stated_.push_back({known_.simplify(dimension.size), known_.bounds(dimension.size)});
    }
    for (const Guard& guard : state_.guards) learn(guard.cond, {.node = "check", .source = guard.source}, true);
    for (const auto& [required, node] : state_.inference.requirements()) {
      if (!is_exact(indicator(required))) continue;
      learn(required, {.node = label(*node), .source = node->source ? *node->source : SourceLocation{}}, false);
    }
    std::vector<Finding> findings;
    for (std::size_t i = 0; i < causes_.size(); ++i) {
      if (!causes_[i]) continue;
      findings.push_back(*causes_[i]);
      findings.back().rule = is_fixed(state_.dimensions[i]) ? "frozen-dimension" : "narrowed-dimension";
      findings.back().message = describe(state_.dimensions[i], ties_[i]);
    }
    return findings;
  }

 private:
  struct Extent {
    Dim size;
    Interval range;
  };

  bool is_fixed(const DimensionState& dimension) const {
    return static_cast<bool>(constant(known_.simplify(dimension.size)));
  }

  bool has_dynamic_symbol(Dim size) const {
    for (const Symbol* symbol : symbols_of(size)) {
      if (state_.dimension(*symbol)->stated.hint == Hint::Dynamic) return true;
    }
    return false;
  }

  void learn(Cond cond, const Finding& cause, bool is_stated) {
    const Syntax stating = syntax_of(indicator(known_.simplify(cond)));
    known_.assume(cond);
    for (std::size_t i = 0; i < causes_.size(); ++i) {
      const DimensionState& dimension = state_.dimensions[i];
      if (dimension.stated.hint != Hint::Dynamic || causes_[i]) continue;
      const Extent now{known_.simplify(dimension.size), known_.bounds(dimension.size)};
      const bool respelled = !identical(now.size, stated_[i].size);
      // A derived axis follows its roots' ranges; a root without an axis is fixed by declaring the derived ones anew.
      const bool bounded = identical(now.size, dimension.symbol) &&
                           (now.range.min > stated_[i].range.min || now.range.max < stated_[i].range.max);
      const bool fixed = respelled && constant(now.size) && dimension.input != nullptr;
      const bool tied = respelled && has_dynamic_symbol(now.size) && dimension.input != nullptr;
      if (fixed || (!is_stated && (bounded || tied))) causes_[i] = cause;
      stated_[i] = now;
    }
    if (!is_stated && stating.kind == Syntax::Equal) note_tie(stating.operands[0] - stating.operands[1], cause);
  }

  /// The facts learn `m == 2*n` by eliminating the product, which respells no dimension.
  void note_tie(Dim zero, const Finding& cause) {
    const std::vector<const Symbol*> symbols = symbols_of(zero);
    for (const Symbol* symbol : symbols) {
      if (!identical(known_.simplify(symbol->dim), symbol->dim)) return;
    }
    for (auto symbol = symbols.rbegin(); symbol != symbols.rend(); ++symbol) {
      const DimensionState& dimension = *state_.dimension(**symbol);
      const auto index = static_cast<std::size_t>(&dimension - state_.dimensions.data());
      for (const Dim formula : {dimension.symbol - zero, dimension.symbol + zero}) {
        const std::vector<const Symbol*> roots = symbols_of(formula);
        if (std::find(roots.begin(), roots.end(), *symbol) != roots.end() || bounds_of(formula).min < 0) continue;
        if (dimension.stated.hint != Hint::Dynamic || dimension.input == nullptr || !has_dynamic_symbol(formula))
          return;
        if (!causes_[index]) causes_[index] = cause;
        ties_[index] = formula;
        return;
      }
    }
  }

  std::string declaration_of(const Symbol& symbol) const {
    return spell_range(style_, state_.dimension(symbol)->stated, known_.bounds(symbol.dim));
  }

  std::string declaration_of(const DimensionState& dimension, Dim size) const {
    if (identical(size, dimension.symbol)) return declaration_of(*as_symbol(size));
    if (style_ == DeclarationStyle::Data) {
      return concat("{.name = \"", printable(dimension.stated.name), "\", ",
                    constant(size) ? concat(".size = ", size) : concat(".formula = \"", size, '"'), '}');
    }
    if (constant(size)) return concat("dg::Static<", size, '>');
    if (const Symbol* other = as_symbol(size)) return declaration_of(*other);
    std::string text = concat("dg::Derived<\"", size, '"');
    for (const Symbol* root : symbols_of(size)) text += ", " + declaration_of(*root);
    return text + '>';
  }

  std::string describe(const DimensionState& dimension, std::optional<Dim> tie) const {
    const Dim plain = known_.simplify(dimension.size);
    const Dim size = identical(plain, dimension.symbol) ? tie.value_or(plain) : plain;
    const Interval range = known_.bounds(size);
    const std::string subject = concat(" the DYNAMIC dimension ", quote(dimension.stated.name), " to ");
    const std::string effect = identical(size, dimension.symbol)
                                   ? concat("narrows", subject, range.min, "..",
                                            range.max == Interval::unbounded_above ? "" : concat(range.max))
                                   : concat("forces", subject, size);
    return concat(effect, "; declare it as ", declaration_of(dimension, size));
  }

  ProgramState& state_;
  DeclarationStyle style_;
  Facts known_;
  std::vector<Extent> stated_;
  std::vector<std::optional<Finding>> causes_;
  std::vector<std::optional<Dim>> ties_;
};

}  // namespace dimguard::detail
