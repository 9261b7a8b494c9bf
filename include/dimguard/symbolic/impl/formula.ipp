#pragma once

#include <algorithm>

#include "dimguard/symbolic/formula.hpp"
#include "dimguard/symbolic/impl/algebra.hpp"

namespace dimguard {
namespace detail::algebra {

/// Computes in 128 bits, so that only a result, not a constant term on the way to it, has to fit in 64.
class Evaluator {
 public:
  explicit Evaluator(const SymbolValues& values) : values_(values) {}

  /// False if there is no value.
  bool run(Dim dim, Wide& value) const {
    value = 0;
    if (!is_number(dim) && !run_node(*expr_of(dim), value)) return false;
    value += offset_of(dim);
    return magnitude(value) < limit;
  }

 private:
  static constexpr Wide limit = Wide{1} << 120U;

  static bool multiply_into(Wide& a, Wide b) {
    if (b != 0 && magnitude(a) > limit / magnitude(b)) return false;
    a *= b;
    return true;
  }

  bool run_sum(const Expr& expr, Wide& value) const {
    for (const Term term : expr.terms) {
      Wide part = 0;
      if (!run(term.monomial->dim, part) || !multiply_into(part, term.coefficient)) return false;
      value += part;
      if (magnitude(value) >= limit) return false;
    }
    return true;
  }

  /// One deciding operand is enough, even if another has no value.
  bool run_junction(const Expr& expr, Wide& value) const {
    const Wide deciding = expr.kind == Kind::Or ? 1 : 0;
    bool complete = true;
    for (const Dim operand : expr.operands) {
      if (!run(operand, value)) {
        complete = false;
      } else if (value == deciding) {
        return true;
      }
    }
    return complete;
  }

  bool run_node(const Expr& expr, Wide& value) const {
    if (expr.kind == Kind::Undecidable) return false;
    if (expr.kind == Kind::Sum) return run_sum(expr, value);
    if (expr.kind == Kind::And || expr.kind == Kind::Or) return run_junction(expr, value);
    if (expr.kind == Kind::Symbol) {
      const std::optional<std::int64_t> given = values_(*expr.symbol);
      value = given.value_or(0);
      return given.has_value();
    }
    if (!run(expr.operands[0], value)) return false;
    if (expr.kind == Kind::Select) return run(expr.operands[value != 0 ? 1 : 2], value);
    if (is_comparison(expr.kind)) value = settle(expr.kind, Range::point(saturate(value))) == Truth::True ? 1 : 0;
    for (const Dim operand : expr.operands.subspan(1)) {
      if (expr.kind == Kind::Broadcast && value != 1) break;
      Wide next = 0;
      if (!run(operand, next)) return false;
      switch (expr.kind) {
        case Kind::FloorDiv:
          value = floor_quotient(value, next);
          break;
        case Kind::Mod:
          value = floor_residue(value, next);
          break;
        case Kind::Min:
          value = next < value ? next : value;
          break;
        case Kind::Max:
          value = next > value ? next : value;
          break;
        case Kind::Broadcast:
          value = next;
          break;
        default:
          if (!multiply_into(value, next)) return false;
      }
    }
    return true;
  }

  const SymbolValues& values_;
};

inline SymbolValues values_by_name(const std::vector<NamedSize>& sizes) {
  return [&sizes](const Symbol& symbol) -> std::optional<std::int64_t> {
    for (const NamedSize& given : sizes) {
      if (given.name == symbol.name) return given.size;
    }
    return std::nullopt;
  };
}

inline Dim replace_symbols(Dim dim, const SymbolReplacements& replacement) {
  const Expr* expr = expr_of(dim);
  if (expr == nullptr || expr == &undecidable) return dim;
  if (expr->kind == Kind::Symbol) return replacement(*expr->symbol) + offset_of(dim);
  if (expr->kind == Kind::Sum) {
    Poly sum{Dim(offset_of(dim))};
    for (const Term term : expr->terms) sum.add(replace_symbols(term.monomial->dim, replacement), term.coefficient);
    return sum.finish();
  }
  Dims operands;
  for (const Dim operand : expr->operands) operands.push_back(replace_symbols(operand, replacement));
  return construct(expr->kind, operands) + offset_of(dim);
}

}  // namespace detail::algebra

DIMGUARD_INLINE bool detail::has_symbol_since(Dim dim, std::uint32_t first) {
  return !algebra::is_number(dim) && algebra::expr_of(dim)->symbol_end > first;
}

DIMGUARD_INLINE bool is_exact(Dim dim) {
  const detail::Expr* expr = detail::algebra::expr_of(dim);
  return expr == nullptr || expr->exact;
}

DIMGUARD_INLINE bool is_given_up(Dim dim) {
  const detail::Expr* expr = detail::algebra::expr_of(dim);
  return expr != nullptr && expr->given_up;
}

DIMGUARD_INLINE const Symbol* as_symbol(Dim dim) {
  const detail::Expr* lone = detail::algebra::match(dim, detail::algebra::Kind::Symbol);
  return lone == nullptr ? nullptr : lone->symbol;
}

DIMGUARD_INLINE std::vector<const Symbol*> symbols_of(Dim dim) {
  Dims found;
  detail::algebra::collect_symbols(dim, found);
  std::vector<const Symbol*> symbols(found.size());
  for (std::size_t i = 0; i < found.size(); ++i) symbols[i] = as_symbol(found[i]);
  std::sort(symbols.begin(), symbols.end(), [](const Symbol* a, const Symbol* b) { return a->index < b->index; });
  return symbols;
}

DIMGUARD_INLINE Interval bounds_of(Dim dim) {
  const detail::algebra::Range range = detail::algebra::range_of(dim);
  return {range.min, range.max};
}

DIMGUARD_INLINE Syntax syntax_of(Dim dim) { return detail::algebra::top_of(dim); }

DIMGUARD_INLINE void visit(Dim dim, const SyntaxVisitor& visitor) {
  const Syntax syntax = syntax_of(dim);
  for (const Dim operand : syntax.operands) dimguard::visit(operand, visitor);
  visitor(dim, syntax);
}

DIMGUARD_INLINE std::optional<std::int64_t> evaluate(Dim dim, const SymbolValues& values) {
  using namespace detail::algebra;
  Wide value = 0;
  if (!detail::algebra::Evaluator(values).run(dim, value) || !fits(value)) return std::nullopt;
  return saturate(value);
}

DIMGUARD_INLINE std::optional<std::int64_t> evaluate(Dim dim, const std::vector<NamedSize>& sizes) {
  return evaluate(dim, detail::algebra::values_by_name(sizes));
}

DIMGUARD_INLINE Dim substitute(Dim dim, const SymbolReplacements& replacement) {
  using namespace detail::algebra;
  const Dim result = replace_symbols(dim, replacement);
  return is_given_up(result) ? table_of(*expr_of(result)).announce(result) : result;
}

DIMGUARD_INLINE Dim substitute(Dim dim, Dim symbol, Dim value) {
  const Symbol* replaced = as_symbol(symbol);
  if (replaced == nullptr) detail::raise<UsageError>("only a symbol can be substituted, not " + to_string(symbol));
  return substitute(dim, [&](const Symbol& found) { return &found == replaced ? value : found.dim; });
}

DIMGUARD_INLINE bool is_exact(Cond cond) { return is_exact(detail::indicator(cond)); }
DIMGUARD_INLINE bool is_given_up(Cond cond) { return is_given_up(detail::indicator(cond)); }
DIMGUARD_INLINE std::vector<const Symbol*> symbols_of(Cond cond) { return symbols_of(detail::indicator(cond)); }
DIMGUARD_INLINE Interval bounds_of(Cond cond) { return bounds_of(detail::indicator(cond)); }
DIMGUARD_INLINE Syntax syntax_of(Cond cond) { return syntax_of(detail::indicator(cond)); }
DIMGUARD_INLINE void visit(Cond cond, const SyntaxVisitor& visitor) {
  dimguard::visit(detail::indicator(cond), visitor);
}

DIMGUARD_INLINE std::optional<bool> evaluate(Cond cond, const SymbolValues& values) {
  const std::optional<std::int64_t> value = evaluate(detail::indicator(cond), values);
  if (!value) return std::nullopt;
  return *value != 0;
}

DIMGUARD_INLINE std::optional<bool> evaluate(Cond cond, const std::vector<NamedSize>& sizes) {
  return evaluate(cond, detail::algebra::values_by_name(sizes));
}

DIMGUARD_INLINE Cond substitute(Cond cond, const SymbolReplacements& replacement) {
  return substitute(detail::indicator(cond), replacement) != 0;
}

DIMGUARD_INLINE Cond substitute(Cond cond, Dim symbol, Dim value) {
  return substitute(detail::indicator(cond), symbol, value) != 0;
}

}  // namespace dimguard
