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
      : state_(state), style_(style), known_(state.symbols), narrowed_(state.dimensions.size()) {}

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
    for (const Guard& guard : state_.guards) learn(guard.cond, {{.node = "check", .source = guard.source}, nullptr});
    for (const auto& [required, node] : state_.inference.requirements()) {
      if (!is_exact(indicator(required))) continue;
      learn(required, {{.node = label(*node), .source = node->source ? *node->source : SourceLocation{}}, node});
    }
    std::vector<Finding> findings;
    for (std::size_t i = 0; i < narrowed_.size(); ++i) narrowed_[i].is_fixed = is_fixed(state_.dimensions[i]);
    for (std::size_t i = 0; i < narrowed_.size(); ++i) skip_gaps(i);
    for (std::size_t i = 0; i < narrowed_.size(); ++i) {
      // A root without an axis goes away when the derived ones are declared as numbers.
      const bool goes_away =
          narrowed_[i].gap && state_.dimensions[i].input == nullptr && is_fixed(state_.dimensions[i]);
      if (!narrowed_[i].cause || goes_away) continue;
      findings.push_back(narrowed_[i].cause->place);
      findings.back().rule = narrowed_[i].is_fixed ? "frozen-dimension" : "narrowed-dimension";
      findings.back().message = describe(state_.dimensions[i], narrowed_[i]);
    }
    return findings;
  }

 private:
  struct Extent {
    Dim size;
    Interval range;
  };

  struct Cause {
    Finding place;
    const NodeData* node;  ///< null for a check
  };

  struct Narrowed {
    std::optional<Cause> cause{};
    bool is_fixed = false;
    std::optional<Dim> tie{};
    std::optional<Cond> gap{};  ///< a requirement that fails between sizes at which it holds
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

  void learn(Cond cond, const Cause& cause) {
    const bool is_stated = cause.node == nullptr;
    const Syntax stating = syntax_of(indicator(known_.simplify(cond)));
    known_.assume(cond);
    for (std::size_t i = 0; i < narrowed_.size(); ++i) {
      const DimensionState& dimension = state_.dimensions[i];
      if (dimension.stated.hint != Hint::Dynamic || narrowed_[i].cause) continue;
      const Extent now{known_.simplify(dimension.size), known_.bounds(dimension.size)};
      const bool respelled = !identical(now.size, stated_[i].size);
      // A derived axis follows its roots' ranges; a root without an axis is fixed by declaring the derived ones anew.
      const bool bounded = identical(now.size, dimension.symbol) &&
                           (now.range.min > stated_[i].range.min || now.range.max < stated_[i].range.max);
      const bool fixed = respelled && constant(now.size) && dimension.input != nullptr;
      const bool tied = respelled && has_dynamic_symbol(now.size) && dimension.input != nullptr;
      if (fixed || (!is_stated && (bounded || tied))) narrowed_[i].cause = cause;
      stated_[i] = now;
    }
    if (!is_stated && stating.kind == Syntax::Equal) note_tie(stating.operands[0] - stating.operands[1], cause);
  }

  /// The facts learn `m == 2*n` by eliminating the product, which respells no dimension.
  void note_tie(Dim zero, const Cause& cause) {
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
        if (!narrowed_[index].cause) narrowed_[index].cause = cause;
        narrowed_[index].tie = formula;
        return;
      }
    }
  }

  bool holds_within(Cond cond, Dim symbol, Interval range) const {
    Facts ranged(state_.symbols);
    ranged.assume(symbol >= range.min);
    if (range.max != Interval::unbounded_above) ranged.assume(symbol <= range.max);
    return ranged.proven(cond);
  }

  /// The requirements on this dimension alone that some size within its bounds may fail.
  std::vector<Cond> unmet_within_bounds(const DimensionState& dimension) const {
    const Interval range = known_.bounds(dimension.symbol);
    std::vector<Cond> unmet;
    for (const Requirement& requirement : state_.inference.requirements()) {
      const Cond cond = requirement.cond;
      if (symbols_of(cond) != std::vector{as_symbol(dimension.symbol)}) continue;
      const auto is_same = [&](Cond other) { return identical(other, cond); };
      if (std::none_of(unmet.begin(), unmet.end(), is_same) && !holds_within(cond, dimension.symbol, range)) {
        unmet.push_back(cond);
      }
    }
    return unmet;
  }

  /// Broadcasting with 4 leaves the sizes 1 and 4, which no range says. So only those after the last gap are kept.
  void skip_gaps(std::size_t index) {
    const Dim symbol = state_.dimensions[index].symbol;
    const std::optional<Cause> cause = narrowed_[index].cause;
    if (!cause || !identical(known_.simplify(symbol), symbol)) return;
    for (const Cond cond : unmet_within_bounds(state_.dimensions[index])) {
      const Interval range = known_.bounds(symbol);
      std::int64_t high = std::min(range.max, std::int64_t{1} << 40);
      const auto holds_from = [&](std::int64_t least) { return holds_within(cond, symbol, {least, range.max}); };
      if (syntax_of(cond).kind != Syntax::Or || !holds_from(high)) continue;
      for (std::int64_t low = range.min; low < high;) {
        const std::int64_t middle = low + ((high - low) / 2);
        if (holds_from(middle)) {
          high = middle;
        } else {
          low = middle + 1;
        }
      }
      if (high == range.min) continue;
      narrowed_[index].gap = cond;
      learn(high == range.max ? symbol == high : symbol >= high, *cause);
    }
  }

  /// Why a node runs only on empty tensors.
  static std::string mismatch_at(const NodeData& node) {
    std::vector<Type> types;
    for (const Operand& operand : node.inputs) {
      if (operand.value != nullptr) types.push_back(Value(operand.value).type());
    }
    const Dims* target = node.op == op::Reshape ? Value(node.inputs[1].value).elements() : nullptr;
    if (target == nullptr) return concat("its operands are ", join(types));
    const Shape& from = Value(node.inputs[0].value).shape();
    return concat(from, " has ", from.element_count(), " elements, and ", Shape(*target), " has ", product(*target));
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

  std::string describe(const DimensionState& dimension, const Narrowed& how) const {
    const Dim plain = known_.simplify(dimension.size);
    const Dim size = identical(plain, dimension.symbol) ? how.tie.value_or(plain) : plain;
    const std::string subject = concat(" the DYNAMIC dimension ", quote(dimension.stated.name), " to ");
    if (const NodeData* node = how.cause.value().node; size.is(0) && node != nullptr) {
      return concat("forces", subject, "0: ", mismatch_at(*node), "; correct the sizes");
    }
    const std::string advice = concat("; declare it as ", declaration_of(dimension, size));
    if (how.gap) return concat("narrows", subject, "the sizes where ", *how.gap, advice);
    if (!identical(size, dimension.symbol)) return concat("forces", subject, size, advice);
    const Interval range = known_.bounds(size);
    const std::vector<Cond> unmet = unmet_within_bounds(dimension);
    return concat("narrows", subject, range.min, "..", range.max == Interval::unbounded_above ? "" : concat(range.max),
                  unmet.empty() ? "" : ", where it also requires ", join(unmet, " and "), advice);
  }

  ProgramState& state_;
  DeclarationStyle style_;
  Facts known_;
  std::vector<Extent> stated_;
  std::vector<Narrowed> narrowed_;
};

}  // namespace dimguard::detail
