// A computed Reshape target means something else where an entry is 0, which leaves `select(n == 0, ...)` in a size.
// Left inside products and quotients, those choices would nest one level deeper with each Reshape.
#pragma once

#include "dimguard/symbolic/dim.hpp"
#include "dimguard/symbolic/impl/scope.hpp"

namespace dimguard::detail::algebra {

inline bool is_test_for_zero(Dim test) {
  const Expr* equality = match(test, Kind::Equal);
  return equality != nullptr && match(equality->operands[0], Kind::Symbol) != nullptr;
}

/// Appends the distinct tests `symbol == 0` on which the selects within `dim` depend.
inline void collect_tests_for_zero(Dim dim, Dims& tests, bool is_in_test = false) {
  const Expr* expr = expr_of(dim);
  if (expr == nullptr || (expr->choices == 0 && !is_in_test)) return;
  if (is_in_test && is_test_for_zero(dim)) {
    for (const Dim known : tests) {
      if (identical(known, dim)) return;
    }
    return tests.push_back(dim);
  }
  if (expr->kind == Kind::Sum) {
    for (const Term term : expr->terms) collect_tests_for_zero(term.monomial->dim, tests);
    return;
  }
  for (std::size_t i = 0; i < expr->operands.size(); ++i) {
    const bool is_test = expr->kind == Kind::Select ? i == 0 : is_in_test && expr->kind == Kind::Or;
    collect_tests_for_zero(expr->operands[i], tests, is_test);
  }
}

// Each arm is `dim` under one case, so the result is equal to it whatever the arms turn out to be.
DIMGUARD_INLINE Dim Scope::lift_empty_cases(Dim dim) {
  Dims tests;
  collect_tests_for_zero(dim, tests);
  if (tests.empty() || tests.size() > few_operands / 2 || !may_suppose()) return dim;
  sort_operands(tests);
  Scope filled(*this, Purpose::Supposing);
  for (const Dim test : tests) {
    if (!filled.learn(!as_cond(test))) return dim;
  }
  const Dim usual = filled.simplify(dim);
  if (size_of(usual) >= size_of(dim)) return dim;

  // From the last test back: `select(empty, arm, rest)`, where neighbours with one arm share a select.
  Dim rest = usual;
  Dim arm;
  Cond empty(false);
  for (std::size_t i = tests.size(); i-- > 0;) {
    Scope branch(*this, Purpose::Supposing);
    if (!branch.learn(as_cond(tests[i]))) continue;
    const Dim value = branch.simplify(dim);
    const Dim so_far = select(empty, arm, rest);
    if (is_true(branch.simplify(value == so_far))) continue;
    if (is_false(empty) || !identical(value, arm)) {
      rest = so_far;
      arm = value;
      empty = Cond(false);
    }
    empty = empty || as_cond(tests[i]);
  }
  const Dim lifted = select(empty, arm, rest);
  // A reader that computes both arms must not come to divide by zero.
  const bool is_safe = is_number(lifted) || !(expr_of(lifted)->divides || expr_of(lifted)->given_up);
  return is_safe && size_of(lifted) < size_of(dim) ? lifted : dim;
}

}  // namespace dimguard::detail::algebra
