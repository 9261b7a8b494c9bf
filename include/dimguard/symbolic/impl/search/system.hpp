// Polynomial inequalities over the integers, with choices between further ones.
#pragma once

#include "dimguard/symbolic/impl/search/polynomial.hpp"

namespace dimguard::detail::search {

struct Case;
/// Holds if one of its cases does.
using Choice = std::vector<Case>;

/// Holds if each inequality is at least 0 and each choice holds. Leaving a part out is always safe for a refutation,
/// and that is what happens to one that is too large.
struct Case {
  /// Says whether that is news.
  bool require(Polynomial inequality) {
    if (inequality.broken) return false;
    if (inequality.terms.empty()) {
      const bool is_news = inequality.constant < 0 && !impossible;
      impossible = impossible || is_news;
      return is_news;
    }
    inequality.shrink(inequality.content());
    if (absolute(inequality.constant) > std::int64_t{1} << 61U) return false;
    for (Polynomial& other : inequalities) {
      if (!other.has_terms_of(inequality, 1)) continue;
      if (other.constant <= inequality.constant) return false;
      other.constant = inequality.constant;
      return true;
    }
    if (inequalities.size() == 128) return false;
    inequalities.push_back(std::move(inequality));
    return true;
  }

  void require_zero(const Polynomial& value) {
    require(value);
    require(-value);
  }

  void require(const Case& other) {
    impossible = impossible || other.impossible;
    for (const Polynomial& inequality : other.inequalities) require(inequality);
    for (const Choice& choice : other.choices) choices.push_back(choice);
  }

  void substitute(Monomial x, const Polynomial& value) {
    Polynomials old;
    old.swap(inequalities);
    for (Polynomial& inequality : old) {
      inequality.substitute(x, value);
      require(std::move(inequality));
    }
    for (Choice& choice : choices) {
      for (Case& one : choice) one.substitute(x, value);
    }
  }

  bool is_certain() const { return !impossible && inequalities.empty() && choices.empty(); }

  Polynomials inequalities;  ///< no two have the same terms, and the coefficients of each have no common divisor
  std::vector<Choice> choices;
  bool impossible = false;
};

/// What is to be refuted.
struct System : Case {
  /// Notes a polynomial by which inequalities may be worth dividing. Lone variables are tried anyway.
  void add_divisor(const Polynomial& divisor) {
    if (divisor.broken || divisor.terms.empty() || (divisor.terms.size() == 1 && divisor.constant == 0)) return;
    for (const Polynomial& other : divisors) {
      if (other.has_terms_of(divisor, 1) && other.constant == divisor.constant) return;
    }
    divisors.push_back(divisor);
  }

  Monomial nonlinear_variables() const {
    Monomial found = 0;
    for (const Polynomial& inequality : inequalities) found |= inequality.nonlinear_variables();
    return found;
  }

  void change_variable(Monomial x, const Polynomial& value) {
    Polynomials old;
    old.swap(divisors);
    for (Polynomial& divisor : old) {
      divisor.substitute(x, value);
      add_divisor(divisor);
    }
    if (divides(x, nonlinear_variables())) add_divisor(value);
    substitute(x, value);
  }

  /// How many values beyond 0 the opposite inequality leaves to this one, if there is one; else `highest`.
  std::int64_t leeway(std::size_t index) const {
    for (std::size_t j = 0; j < index; ++j) {
      if (inequalities[j].has_terms_of(inequalities[index], -1))
        return inequalities[j].constant + inequalities[index].constant;
    }
    return algebra::highest;
  }

  /// Uses each pair of inequalities that is an equation to get rid of a variable.
  void solve_equations() {
    int steps = 64;
    for (std::size_t i = 0; i < inequalities.size() && !impossible && steps > 0;) {
      const std::int64_t room = leeway(i);
      impossible = room < 0;
      if (room == 0 && solve(Polynomial(inequalities[i]))) {
        --steps;
        i = 0;
      } else {
        ++i;
      }
    }
  }

  Polynomials divisors;

 private:
  /// Solves for a variable with the coefficient 1, or takes a step of Euclid's algorithm toward having one: in
  /// `2 * a == 3 * b`, writing `a + b` for `a` leaves `2 * a == b`. Either keeps the integer solutions.
  bool solve(const Polynomial& zero) {
    const Monomial unfit = zero.nonlinear_variables();
    const Monomial multiplied = nonlinear_variables();
    const auto is_fit = [&](Monomial x) { return is_variable(x) && !divides(x, unfit); };
    const Polynomial::Term* best = nullptr;
    for (const auto& term : zero.terms) {
      if (!is_fit(term.monomial)) continue;
      const std::int64_t gain = best == nullptr ? 1 : absolute(best->coefficient) - absolute(term.coefficient);
      if (gain > 0 || (gain == 0 && divides(best->monomial, multiplied))) best = &term;
    }
    if (best == nullptr) return false;
    const bool is_unit = absolute(best->coefficient) == 1;
    bool advances = is_unit;
    Polynomial value(-(zero.constant / best->coefficient));
    for (const auto& term : zero.terms) {
      if (&term != best) value.add_term(term.monomial, term.coefficient / best->coefficient, -1);
      advances = advances || (is_fit(term.monomial) && term.coefficient % best->coefficient != 0);
    }
    if (!is_unit) value.add_term(best->monomial, 1);
    if (advances) change_variable(best->monomial, value);
    return advances;
  }
};

}  // namespace dimguard::detail::search
