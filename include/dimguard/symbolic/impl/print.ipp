// From the normal form to the tree that a person would write, and from that to text.
#pragma once

#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/dim.hpp"
#include "dimguard/symbolic/impl/algebra.hpp"

namespace dimguard::detail::algebra {

/// `a + b`, or `a - (-b)` if the number `b` is negative.
inline Syntax plus_number(Dim a, std::int64_t b) {
  return b < 0 && b != lowest ? Syntax{Syntax::Subtract, {a, -b}} : Syntax{Syntax::Add, {a, b}};
}

inline Syntax product_syntax(Factors factors) {
  for (Dim& part : factors.parts) {
    if (factors.content > 0 || (offset_of(part) >= 0 && expr_of(part)->terms.back().coefficient > 0)) continue;
    part = -part;  // m * (5 - n) rather than -(m * (n - 5))
    factors.content = -factors.content;
  }
  const bool scaled = factors.content != 1;
  Dim rest = 1;
  for (std::size_t i = 0; i + (scaled ? 0 : 1) < factors.parts.size(); ++i) rest *= factors.parts[i];
  return scaled ? Syntax{Syntax::Multiply, {factors.content, rest}}
                : Syntax{Syntax::Multiply, {rest, factors.parts.back()}};
}

/// Added terms come first, then the subtracted ones, then the constant; but `5 - n`.
inline Syntax sum_syntax(Dim dim) {
  const Expr& expr = *expr_of(dim);
  const std::int64_t offset = offset_of(dim);
  if (expr.kind == Kind::Shifted) return plus_number(expr.operands[0], offset);
  if (expr.kind == Kind::FloorDiv && offset < 0 && plain_divisor(expr) != 0 && offset_of(expr.operands[0]) != 0) {
    // (n - 1) // 2 rather than (n + 1) // 2 - 1.
    const Wide inner = offset_of(expr.operands[0]) + Wide{offset} * plain_divisor(expr);
    if (fits(inner)) return {Syntax::FloorDivide, {expr_of(expr.operands[0])->dim + saturate(inner), expr.operands[1]}};
  }
  if ((expr.kind == Kind::Min || expr.kind == Kind::Max) && expr.modest && is_small(offset)) {
    // max(n - 1, 0) rather than max(n, 1) - 1.
    Dims arms;
    std::uint32_t size = 0;
    for (const Dim operand : expr.operands) size += size_of(arms.emplace_back(operand + offset)) + 1;
    if (size <= size_of(dim) + 1) {
      const Dim head = extremum(expr.kind, std::span(arms).first(arms.size() - 1));
      return {expr.kind == Kind::Min ? Syntax::Min : Syntax::Max, {head, arms.back()}};
    }
  }
  const Factors factors = factorize(dim);
  if (factors.parts.size() > 1 || (factors.content > 1 && expr.terms.size() > 1)) return product_syntax(factors);

  Term last = expr.terms.back();
  bool any_added = false;
  for (const Term term : expr.terms) {
    any_added = any_added || term.coefficient > 0;
    if (term.coefficient < 0) last = term;
  }
  if (offset < 0 || (offset > 0 && any_added)) return plus_number(expr.dim, offset);
  if (offset == 0 && expr.terms.size() == 1) return {Syntax::Multiply, {last.coefficient, last.monomial->dim}};
  const Dim head = Poly(dim).add_term(last.monomial, -last.coefficient).finish();
  return {last.coefficient < 0 ? Syntax::Subtract : Syntax::Add,
          {head, last.monomial->dim * saturate(magnitude(last.coefficient))}};
}

/// Moves the subtracted terms to the other side.
inline Syntax comparison_syntax(const Expr& expr) {
  Poly left;
  Poly right;
  for (const Term term : expr_of(expr.operands[0])->terms) {
    (term.coefficient > 0 ? left : right).add_term(term.monomial, magnitude(term.coefficient));
  }
  const std::int64_t offset = offset_of(expr.operands[0]);
  const bool both_sides = !left.terms.empty() && !right.terms.empty();
  if (expr.kind == Kind::NonNegative && both_sides && offset == -1)
    return {Syntax::Less, {right.finish(), left.finish()}};
  if (left.terms.empty() || (both_sides && offset > 0)) {
    left.add(offset);
  } else {
    right.add(offset, -1);
  }
  if (expr.kind == Kind::NonNegative) return {Syntax::LessEqual, {right.finish(), left.finish()}};
  const bool plainer_right =
      both_sides && right.size() + (right.constant == 0 ? 0 : 1) < left.size() + (left.constant == 0 ? 0 : 1);
  if (plainer_right) std::swap(left, right);
  return {expr.kind == Kind::Equal ? Syntax::Equal : Syntax::NotEqual, {left.finish(), right.finish()}};
}

inline Syntax list_syntax(Syntax::Kind kind, const Expr& expr) {
  const std::span<const Dim> head = expr.operands.first(expr.operands.size() - 1);
  return {kind, {head.size() == 1 ? head[0] : intern(expr.kind, head), expr.operands.back()}};
}

DIMGUARD_INLINE Syntax top_of(Dim dim) {
  if (is_number(dim)) return {Syntax::Number, {}, offset_of(dim)};
  const Expr& expr = *expr_of(dim);
  if (expr.kind == Kind::Undecidable)
    raise<UsageError>("a comparison of shapes whose ranks are unknown has no formula");
  if (offset_of(dim) != 0) return sum_syntax(dim);
  switch (expr.kind) {
    case Kind::Symbol:
      return {Syntax::Name, {}, 0, expr.symbol};
    case Kind::FloorDiv:
      return {Syntax::FloorDivide, {expr.operands[0], expr.operands[1]}};
    case Kind::Mod:
      return {Syntax::Remainder, {expr.operands[0], expr.operands[1]}};
    case Kind::Min:
      return list_syntax(Syntax::Min, expr);
    case Kind::Max:
      return list_syntax(Syntax::Max, expr);
    case Kind::Broadcast:
      return list_syntax(Syntax::Broadcast, expr);
    case Kind::And:
      return list_syntax(Syntax::And, expr);
    case Kind::Or:
      return list_syntax(Syntax::Or, expr);
    case Kind::Product:
      return list_syntax(Syntax::Multiply, expr);
    case Kind::Select:
      return {Syntax::Select, {expr.operands[0], expr.operands[1], expr.operands[2]}};
    default:
      return is_comparison(expr.kind) ? comparison_syntax(expr) : sum_syntax(dim);
  }
}

/// Whether Python and `parse_dim` both read `name` as a variable.
inline bool is_identifier(std::string_view name) {
  constexpr std::string_view keywords =
      " False None True and as assert async await break class continue def del elif else except finally for from "
      "global if import in is lambda nonlocal not or pass raise return try while with yield ";
  for (const char c : name) {
    if (c != '_' && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9')) return false;
  }
  if (name.empty() || name[0] <= '9') return false;
  return name.back() <= '9' || keywords.find(' ' + std::string(name) + ' ') == std::string_view::npos;
}

class Printer {
 public:
  /// How tightly an operator binds; an operand that binds less tightly than its place needs is put in parentheses.
  enum Level : std::uint8_t { Disjunction, Conjunction, Comparison, Addition, Division, Multiplication, Primary };

  void number(Dim dim, Level place) {
    const Syntax syntax = top_of(dim);
    if (syntax.kind < Syntax::Equal) return write(dim, syntax, place);
    text += "select(";
    write(dim, syntax, Disjunction);
    text += ", 1, 0)";
  }

  void condition(Dim dim, Level place) {
    if (!is_number(dim)) return write(dim, top_of(dim), place);
    text += dim.is(0) ? "False" : "True";
  }

  std::string text;

 private:
  static Level level_of(Syntax::Kind kind) {
    switch (kind) {
      case Syntax::Or:
        return Disjunction;
      case Syntax::And:
        return Conjunction;
      case Syntax::Add:
      case Syntax::Subtract:
        return Addition;
      case Syntax::FloorDivide:
      case Syntax::Remainder:
        return Division;
      case Syntax::Multiply:
        return Multiplication;
      default:
        return kind >= Syntax::Equal ? Comparison : Primary;
    }
  }

  void write(Dim dim, const Syntax& syntax, Level place) {
    const bool negation = syntax.kind == Syntax::Multiply && syntax.operands[0].is(-1);
    const bool enclosed = (negation ? Addition : level_of(syntax.kind)) < place;
    if (enclosed) text += '(';
    write_bare(dim, syntax);
    if (enclosed) text += ')';
  }

  void write_bare(Dim dim, const Syntax& syntax) {
    const Dims& x = syntax.operands;
    switch (syntax.kind) {
      case Syntax::Number:
        text += std::to_string(offset_of(dim));
        return;
      case Syntax::Name:
        return name(expr_of(dim)->symbol);
      case Syntax::Add:
        return infix(x[0], Addition, " + ", x[1], Division);
      case Syntax::Subtract:
        return infix(x[0], Addition, " - ", x[1], Division);
      case Syntax::Multiply:
        if (!x[0].is(-1)) return infix(x[0], Multiplication, " * ", x[1], Multiplication);
        text += '-';
        return number(x[1], Primary);
      case Syntax::FloorDivide:
        return infix(x[0], Multiplication, " // ", x[1], Primary);
      case Syntax::Remainder:
        return infix(x[0], Multiplication, " % ", x[1], Primary);
      case Syntax::Min:
        return call("min(", expr_of(dim)->operands, offset_of(dim));
      case Syntax::Max:
        return call("max(", expr_of(dim)->operands, offset_of(dim));
      case Syntax::Broadcast:
        return call("broadcast(", expr_of(dim)->operands);
      case Syntax::Select:
        text += "select(";
        condition(x[0], Disjunction);
        return call(", ", std::span(x).subspan(1));
      case Syntax::Equal:
        return infix(x[0], Addition, " == ", x[1], Addition);
      case Syntax::NotEqual:
        return infix(x[0], Addition, " != ", x[1], Addition);
      case Syntax::Less:
        return infix(x[0], Addition, " < ", x[1], Addition);
      case Syntax::LessEqual:
        if (is_number(x[0])) return infix(x[1], Addition, " >= ", x[0], Addition);
        return infix(x[0], Addition, " <= ", x[1], Addition);
      default:
        return connective(syntax.kind == Syntax::And ? " and " : " or ", expr_of(dim)->operands);
    }
  }

  void infix(Dim a, Level left, const char* symbol, Dim b, Level right) {
    number(a, left);
    text += symbol;
    number(b, right);
  }

  void call(const char* opening, std::span<const Dim> operands, std::int64_t offset = 0) {
    for (const Dim operand : operands) {
      text += opening;
      number(operand + offset, Addition);
      opening = ", ";
    }
    text += ')';
  }

  void connective(const char* word, std::span<const Dim> operands) {
    const char* gap = "";
    for (const Dim operand : operands) {
      text += gap;
      condition(operand, Comparison);
      gap = word;
    }
  }

  void name(const Symbol* symbol) {
    if (is_identifier(symbol->name)) {
      text += symbol->name;
      return;
    }
    constexpr std::string_view digits = "0123456789abcdef";
    text += "dim(\"";
    for (const char letter : symbol->name) {
      const auto byte = static_cast<unsigned char>(letter);
      if (byte < 0x20 || byte == 0x7F) {
        text += {'\\', 'x', digits[byte / 16U], digits[byte % 16U]};
        continue;
      }
      if (letter == '"' || letter == '\\') text += '\\';
      text += letter;
    }
    text += "\")";
  }
};

DIMGUARD_INLINE std::string Table::print(Dim dim) {
  if (const Expr* lone = match(dim, Kind::Symbol)) return lone->symbol->name;
  const std::size_t slot = result_slot(Operation::Print, dim, 0, 0);
  if (results[slot].operation == Operation::Print && identical(results[slot].a, dim)) return texts[slot];
  Printer printer;
  printer.number(dim, Printer::Addition);
  // An input may be named "n + 1". Equal strings must be equal sizes, so the formula gives way.
  while (name_slot(printer.text).symbol != nullptr) printer.text = '(' + printer.text + ')';
  texts.resize(result_count);
  results[slot] = {Operation::Print, dim, 0, 0, 0};
  return texts[slot] = printer.text;
}

DIMGUARD_INLINE std::string Table::print(Cond cond) {
  Printer printer;
  printer.condition(as_dim(cond), Printer::Disjunction);
  return printer.text;
}

}  // namespace dimguard::detail::algebra
