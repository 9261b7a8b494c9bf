// Dividing inequalities by strides and divisors, which takes a flattened index apart one axis at a time.
#pragma once

#include "dimguard/symbolic/impl/search/relaxation.hpp"
#include "dimguard/symbolic/impl/search/system.hpp"

namespace dimguard::detail::search {

/// The one rule: from `d * a + b >= 0`, `d >= 0` and `b < c * d` follows `d * (a + c) > 0`, so both factors are at
/// least
/// 1. Thus `m * (i - q) + j >= 0` and `j < m` give `i >= q`.
class Cancellation {
 public:
  /// `relaxation` is that of `system`, and answers the side conditions.
  Cancellation(System& system, Relaxation& relaxation, Work& work)
      : system_(system), relaxation_(relaxation), work_(work) {}

  /// Says whether the system learned something.
  bool run() {
    Polynomials divisors = system_.divisors;
    for (Monomial rest = system_.nonlinear_variables(); rest != 0; rest -= first_variable(rest)) {
      divisors.push_back(Polynomial::of(first_variable(rest)));
    }
    for (const Polynomial& divisor : divisors) {
      if (is_negative(-divisor - 1)) {
        divide_all(divisor);
      } else if (is_negative(divisor - 1)) {
        divide_all(-divisor);
      }
    }
    for (std::size_t i = 0; i < system_.inequalities.size() && work_ > 0; ++i) divide_by_coefficients(i);
    return learned_;
  }

 private:
  bool is_negative(const Polynomial& value) {
    if (value.broken) return false;
    return value.terms.empty() ? value.constant < 0 : relaxation_.excludes({&value, 1});
  }

  void divide_all(const Polynomial& divisor) {
    Polynomials quotients;
    Polynomials rests;
    for (const Polynomial& inequality : system_.inequalities) {
      if (inequality.nonlinear_variables() == 0) continue;
      Polynomial rest = inequality;
      Polynomial quotient = rest.take_multiples(divisor);
      work_ -= 64;
      if (quotient.terms.empty()) continue;
      quotients.push_back(std::move(quotient));
      rests.push_back(std::move(rest));
    }
    for (std::size_t i = 0; i < rests.size() && work_ > 0; ++i) {
      conclude(divisor, quotients[i], rests[i]);
      // Two quotients are compared by adding their inequalities, where the dividends cancel or leave a difference.
      for (std::size_t j = 0; j < i; ++j) {
        const Polynomial rest = Polynomial(rests[i]).add(rests[j]);
        work_ -= 64;
        const std::size_t count = rest.terms.size();
        const bool is_difference = count == 2 && (rest.terms[0].coefficient > 0) != (rest.terms[1].coefficient > 0);
        if (!is_difference && count >= rests[i].terms.size() && count >= rests[j].terms.size()) continue;
        conclude(divisor, Polynomial(quotients[i]).add(quotients[j]), rest);
      }
    }
  }

  void divide_by_coefficients(std::size_t index) {
    if (system_.inequalities[index].terms.size() < 2) return;
    const Polynomial inequality = system_.inequalities[index];
    std::int64_t previous = 1;
    for (const auto& chosen : inequality.terms) {
      const std::int64_t divisor = absolute(chosen.coefficient);
      if (divisor == 1 || divisor == previous) continue;
      previous = divisor;
      Polynomial quotient(floor_quotient(inequality.constant, divisor));
      for (const auto& term : inequality.terms) {
        if (term.coefficient % divisor == 0) quotient.add_term(term.monomial, term.coefficient / divisor);
      }
      conclude(Polynomial(divisor), quotient, Polynomial(inequality).add(quotient, -divisor));
    }
  }

  bool is_known(const Polynomial& inequality) const {
    for (const Polynomial& other : system_.inequalities) {
      if (other.constant <= inequality.constant && other.has_terms_of(inequality, 1)) return true;
    }
    return false;
  }

  /// Applies the rule to `divisor * quotient + rest >= 0`, with the least `c` from 0 to 2 that it can.
  void conclude(Polynomial divisor, Polynomial quotient, Polynomial rest) {
    if (quotient.terms.empty() || quotient.broken) return;
    if (const std::int64_t content = quotient.content(); content > 1) {
      rest.add(divisor, static_cast<std::int64_t>(algebra::floor_residue(quotient.constant, content)));
      divisor = divisor * Polynomial(content);
      quotient.shrink(content);
    }
    work_ -= 256;
    for (int c = 2; c >= 0; --c) {
      Polynomial conclusion = quotient + (c - 1);
      if (is_known(conclusion)) continue;
      if (!is_negative(Polynomial(rest).add(divisor, -c))) return;
      learned_ = system_.require(std::move(conclusion)) || learned_;
      learned_ = system_.require(divisor - 1) || learned_;
    }
  }

  System& system_;
  Relaxation& relaxation_;
  Work& work_;
  bool learned_ = false;
};

}  // namespace dimguard::detail::search
