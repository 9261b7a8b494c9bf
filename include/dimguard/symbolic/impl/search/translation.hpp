// From conditions on formulas to a system of polynomial inequalities.
#pragma once

#include "dimguard/symbolic/impl/algebra.hpp"
#include "dimguard/symbolic/impl/search/system.hpp"

namespace dimguard::detail::search {

/// Each symbol, quotient, min, max, broadcast and select becomes a variable, and what defines it joins the system.
/// Wherever the required conditions hold, the values of those atoms solve the system.
class Translation {
 public:
  explicit Translation(algebra::RangeSource& ranges) : ranges_(ranges) {}

  /// Requires that a condition holds, or that it does not.
  void require(Dim cond, bool holds) { system.require(case_of(cond, holds)); }

  System system;

 private:
  using Kind = algebra::Kind;

  Case case_of(Dim cond, bool holds) {
    Case result;
    const Expr* expr = algebra::expr_of(cond);
    result.impossible = cond.is(holds ? 0 : 1);
    if (expr == nullptr || algebra::offset_of(cond) != 0) return result;
    if (expr->kind == Kind::And || expr->kind == Kind::Or) {
      Choice parts;
      for (const Dim operand : expr->operands) parts.push_back(case_of(operand, holds));
      if ((expr->kind == Kind::And) != holds) return one_of(std::move(parts));
      for (const Case& part : parts) result.require(part);
    } else if (algebra::is_comparison(expr->kind)) {
      const Polynomial value = value_of(expr->operands[0]);
      if (expr->kind == Kind::NonNegative) {
        result.require(holds ? value : -value - 1);
      } else if ((expr->kind == Kind::Equal) == holds) {
        result.require_zero(value);
      } else {
        return not_zero(value);
      }
    }
    return result;
  }

  static Case one_of(Choice choice) {
    if (choice.size() == 1) return std::move(choice[0]);
    Case result;
    result.choices.push_back(std::move(choice));
    return result;
  }

  static Case not_zero(const Polynomial& value) {
    Choice sides(2);
    sides[0].require(value - 1);
    sides[1].require(-value - 1);
    return one_of(std::move(sides));
  }

  Polynomial value_of(Dim dim) {
    Polynomial sum(algebra::offset_of(dim));
    if (algebra::is_number(dim)) return sum;
    sum.broken = sum.broken || algebra::is_undecidable(dim);
    for (const algebra::Term term : algebra::expr_of(dim)->terms) {
      Polynomial product(1);
      for (const Dim atom : term.monomial->factors()) product = product * value_of_atom(*algebra::expr_of(atom));
      sum.add(product, term.coefficient);
    }
    return sum;
  }

  Polynomial value_of_atom(const Expr& atom) {
    for (std::size_t i = 0; i < atoms_.size(); ++i) {
      if (identical(atoms_[i], atom.dim)) return values_[i];
    }
    Polynomial value = define(atom);
    // Huge bounds, such as those of an integer type, help no proof and make the numbers overflow.
    const algebra::Range range = algebra::range_of(atom.dim, &ranges_);
    if (algebra::is_small(range.min)) system.require(value - range.min);
    if (algebra::is_small(range.max)) system.require(-value + range.max);
    atoms_.push_back(atom.dim);
    values_.push_back(value);
    return value;
  }

  Polynomial new_variable() {
    Polynomial result;
    result.broken = variables_ == most_variables;
    if (!result.broken) result.add_term(variable(variables_++), 1);
    return result;
  }

  Polynomial define(const Expr& atom) {
    if (atom.kind == Kind::Symbol) return new_variable();
    if (atom.kind == Kind::Shifted) return value_of(atom.operands[0]);
    if (atom.kind == Kind::FloorDiv || atom.kind == Kind::Mod) return define_division(atom);
    Choice cases;
    Polynomials arms;
    if (atom.kind == Kind::Select || algebra::is_condition(atom.kind)) {
      const bool selects = atom.kind == Kind::Select;
      for (const bool holds : {true, false}) {
        cases.push_back(case_of(selects ? atom.operands[0] : atom.dim, holds));
        arms.push_back(value_of(selects ? atom.operands[holds ? 1 : 2] : Dim(holds ? 1 : 0)));
      }
    } else {
      for (const Dim operand : atom.operands) arms.push_back(value_of(operand));
      cases.resize(arms.size());
    }
    Polynomial value = new_variable();
    for (std::size_t i = 0; i < arms.size(); ++i) {
      cases[i].require_zero(value - arms[i]);
      if (atom.kind == Kind::Min) system.require(arms[i] - value);
      if (atom.kind == Kind::Max) system.require(value - arms[i]);
      if (atom.kind == Kind::Broadcast && i + 1 < arms.size()) cases[i].require(not_zero(arms[i] - 1));
      // Of the arms that could be the value, the first is.
      for (std::size_t j = 0; j < i; ++j) {
        if (atom.kind == Kind::Min) cases[i].require(arms[j] - arms[i] - 1);
        if (atom.kind == Kind::Max) cases[i].require(arms[i] - arms[j] - 1);
        if (atom.kind == Kind::Broadcast) cases[i].require_zero(arms[j] - 1);
      }
    }
    system.require(one_of(std::move(cases)));
    return value;
  }

  /// `a % b` is `a - b * (a // b)`, even where `b` is 0. So the two share a variable.
  Polynomial define_division(const Expr& atom) {
    const Polynomial a = value_of(atom.operands[0]);
    const Polynomial b = value_of(atom.operands[1]);
    std::size_t known = 0;
    while (known < quotients_.size() && !(identical(divided_[2 * known], atom.operands[0]) &&
                                          identical(divided_[2 * known + 1], atom.operands[1]))) {
      ++known;
    }
    const bool is_new = known == quotients_.size();
    if (is_new) quotients_.push_back(new_variable());
    const Polynomial& quotient = quotients_[known];
    const Polynomial remainder = a - b * quotient;
    if (is_new) {
      for (const Dim operand : atom.operands) divided_.push_back(operand);
      const algebra::Range divisor = algebra::range_of(atom.operands[1], &ranges_);
      if (divisor.min >= 0 && algebra::range_of(atom.operands[0], &ranges_).min >= 0) system.require(quotient);
      Choice signs;
      for (const int sign : {1, -1}) {
        if (sign > 0 ? divisor.max <= 0 : divisor.min >= 0) continue;
        Case& one = signs.emplace_back();
        one.require(Polynomial(-1).add(b, sign));
        one.require(Polynomial().add(remainder, sign));
        one.require(Polynomial(-1).add(b - remainder, sign));
      }
      if (divisor.min <= 0 && divisor.max >= 0) {
        signs.emplace_back().require_zero(b);
        signs.back().require_zero(quotient);
      }
      system.require(one_of(std::move(signs)));
      system.add_divisor(b);
    }
    return atom.kind == Kind::FloorDiv ? quotient : remainder;
  }

  algebra::RangeSource& ranges_;
  std::size_t variables_ = 0;
  Dims atoms_;
  Polynomials values_;  // of `atoms_`
  Dims divided_;        // a dividend and a divisor for each of `quotients_`
  Polynomials quotients_;
};

}  // namespace dimguard::detail::search
