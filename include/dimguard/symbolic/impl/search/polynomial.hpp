// Polynomials over a few numbered integer variables. Unlike formulas they are in no table, so a search leaves no trace.
#pragma once

#include <vector>

#include "dimguard/symbolic/impl/expr.hpp"

namespace dimguard::detail::search {

/// Four bits of exponent for each variable, the top one clear. A product is a sum, and `<` is a monomial order.
__extension__ using Monomial = unsigned __int128;

inline constexpr std::size_t most_variables = 32;
inline constexpr Monomial low_bits = ~Monomial{0} / 15;
inline constexpr Monomial top_bits = low_bits * 8;

constexpr Monomial variable(std::size_t index) { return Monomial{1} << (4 * index); }
constexpr bool is_variable(Monomial monomial) { return (monomial & (monomial - 1)) == 0 && (monomial & low_bits) != 0; }
constexpr bool divides(Monomial part, Monomial whole) { return (((whole | top_bits) - part) & top_bits) == top_bits; }
/// The product of its distinct variables.
constexpr Monomial support(Monomial monomial) { return (monomial | monomial >> 1U | monomial >> 2U) & low_bits; }
constexpr Monomial first_variable(Monomial monomial) { return support(monomial) & -support(monomial); }

/// `sum += a * b`. False on overflow, of which the one number without a negative is a case.
inline bool add_product_to(std::int64_t& sum, std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return !__builtin_mul_overflow(a, b, &product) && !__builtin_add_overflow(sum, product, &sum) &&
         sum != algebra::lowest;
}

constexpr std::int64_t absolute(std::int64_t number) { return number < 0 ? -number : number; }
constexpr std::int64_t gcd(std::int64_t a, std::int64_t b) { return b == 0 ? absolute(a) : gcd(b, a % b); }

struct Polynomial {
  struct Term {
    Monomial monomial;
    std::int64_t coefficient;
  };

  Polynomial() = default;
  explicit Polynomial(std::int64_t number) { add_term(0, number); }
  static Polynomial of(Monomial monomial) {
    Polynomial result;
    result.add_term(monomial, 1);
    return result;
  }

  /// Adds `a * b * monomial`.
  void add_term(Monomial monomial, std::int64_t a, std::int64_t b = 1) {
    if (monomial == 0) {
      broken = broken || !add_product_to(constant, a, b);
      return;
    }
    std::size_t at = terms.size();
    while (at > 0 && terms[at - 1].monomial <= monomial) --at;
    const auto place = [&] { return terms.begin() + static_cast<std::ptrdiff_t>(at); };
    if (at == terms.size() || terms[at].monomial != monomial) terms.insert(place(), Term{monomial, 0});
    broken = broken || (monomial & top_bits) != 0 || terms.size() > 64 || !add_product_to(terms[at].coefficient, a, b);
    if (broken || terms[at].coefficient == 0) terms.erase(place());
  }

  /// Adds `other * scale * monomial`.
  Polynomial& add(const Polynomial& other, std::int64_t scale = 1, Monomial monomial = 0) {
    broken = broken || other.broken;
    terms.reserve(terms.size() + other.terms.size());
    for (const Term& term : other.terms) add_term(term.monomial + monomial, term.coefficient, scale);
    if (other.constant != 0) add_term(monomial, other.constant, scale);
    return *this;
  }

  friend Polynomial operator+(Polynomial a, std::int64_t b) {
    a.add_term(0, b);
    return a;
  }
  friend Polynomial operator-(Polynomial a, std::int64_t b) {
    a.add_term(0, b, -1);
    return a;
  }
  friend Polynomial operator-(Polynomial a, const Polynomial& b) {
    a.add(b, -1);
    return a;
  }
  friend Polynomial operator-(const Polynomial& a) { return Polynomial() - a; }
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b) {
    Polynomial result;
    result.broken = b.broken;
    for (const Term& term : b.terms) result.add(a, term.coefficient, term.monomial);
    if (b.constant != 0 || a.broken) result.add(a, b.constant);
    return result;
  }

  /// The greatest common divisor of the coefficients, the constant left out.
  std::int64_t content() const {
    std::int64_t divisor = 0;
    for (const Term& term : terms) divisor = divisor == 1 ? 1 : gcd(term.coefficient, divisor);
    return divisor;
  }

  /// Divides the terms exactly, and the constant rounding down.
  void shrink(std::int64_t divisor) {
    for (Term& term : terms) term.coefficient /= divisor;
    constant = floor_quotient(constant, divisor);
  }

  /// Whether its terms are those of `other` times `sign`.
  bool has_terms_of(const Polynomial& other, int sign) const {
    if (terms.size() != other.terms.size()) return false;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (terms[i].monomial != other.terms[i].monomial) return false;
      if (terms[i].coefficient != sign * other.terms[i].coefficient) return false;
    }
    return true;
  }

  /// The product of the variables that it multiplies by some variable.
  Monomial nonlinear_variables() const {
    Monomial found = 0;
    for (const Term& term : terms) found |= is_variable(term.monomial) ? 0 : support(term.monomial);
    return found;
  }

  /// Puts `value`, which may itself have the variable `x`, in the place of `x`.
  void substitute(Monomial x, const Polynomial& value) {
    bool present = false;
    for (const Term& term : terms) present = present || divides(x, term.monomial);
    if (!present || broken) return;
    Polynomial result(constant);
    for (const Term& term : terms) {
      Monomial rest = term.monomial;
      Polynomial power(1);
      for (; divides(x, rest); rest -= x) power = power * value;
      result.add(power, term.coefficient, rest);
    }
    *this = std::move(result);
  }

  /// Takes out the multiples of `divisor`, which is no number, and returns them divided.
  Polynomial take_multiples(const Polynomial& divisor) {
    const Term lead = divisor.terms[0];
    Polynomial quotient;
    for (std::size_t i = 0; i < terms.size() && !broken && !quotient.broken;) {
      const Term term = terms[i];
      if (!divides(lead.monomial, term.monomial) || term.coefficient % lead.coefficient != 0) {
        ++i;
        continue;
      }
      quotient.add_term(term.monomial - lead.monomial, term.coefficient / lead.coefficient);
      add(divisor, -(term.coefficient / lead.coefficient), term.monomial - lead.monomial);  // changes no earlier term
    }
    return quotient;
  }

  std::vector<Term> terms;  ///< in descending order
  std::int64_t constant = 0;
  bool broken = false;  ///< it overflowed or grew too large, and means nothing
};

using Polynomials = std::vector<Polynomial>;

}  // namespace dimguard::detail::search
