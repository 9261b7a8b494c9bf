// The algebra behind formulas in types: plain `constexpr` functions on polynomials, with no template.
//
// A polynomial's variables are *atoms*: dimensions, and quotients of a polynomial by a number. No atom is negative.
// What does not fit this form, or the capacities below, is *unknown*, and so is all that is computed from it.
#pragma once

#include <array>

#include "dimguard/policy/hint.hpp"
#include "dimguard/symbolic/dim_type.hpp"
#include "dimguard/symbolic/impl/integers.hpp"

namespace dimguard::detail::normal {

using Int = std::int64_t;

inline constexpr std::size_t max_atoms = 16;
inline constexpr std::size_t max_terms = 24;

/// A product of atoms, as four bits of exponent for each. So monomials multiply by adding.
using Monomial = std::uint64_t;
/// The top bit of each exponent. One that reaches it is given up, so none carries into its neighbour.
inline constexpr Monomial too_high = 0x8888'8888'8888'8888;

constexpr Monomial monomial_of(std::size_t atom) { return Monomial{1} << (4 * atom); }
constexpr unsigned exponent_in(Monomial monomial, std::size_t atom) { return (monomial >> (4 * atom)) & 15U; }

struct Term {
  Int factor;
  Monomial monomial;
};

/// A sum of terms in any order. No factor is 0, and no monomial is there twice.
struct Polynomial {
  constexpr Polynomial(Int factor = 0, Monomial monomial = 0) { add(factor, monomial); }

  constexpr void add(Int factor, Monomial monomial) {
    std::size_t i = 0;
    while (i < count && terms[i].monomial != monomial) ++i;
    const bool overflows = i < count && __builtin_add_overflow(factor, terms[i].factor, &factor);
    if (overflows || factor == INT64_MIN || (monomial & too_high) != 0 || i == max_terms) {
      known = false;
    } else if (factor != 0) {
      terms[i] = {factor, monomial};
      if (i == count) ++count;
    } else if (i < count) {
      terms[i] = terms[--count];
    }
  }

  /// Adds `other` times a term.
  constexpr Polynomial& add(const Polynomial& other, Term times) {
    known = known && other.known;
    for (const Term& term : other) {
      Int factor = 0;
      if (__builtin_mul_overflow(term.factor, times.factor, &factor)) known = false;
      add(factor, term.monomial + times.monomial);
    }
    return *this;
  }

  constexpr const Term* begin() const { return terms; }
  constexpr const Term* end() const { return terms + count; }
  constexpr bool is_number() const { return known && (count == 0 || (count == 1 && terms[0].monomial == 0)); }
  constexpr bool is(Int number) const { return is_number() && constant() == number; }
  constexpr Int constant() const {
    for (const Term& term : *this) {
      if (term.monomial == 0) return term.factor;
    }
    return 0;
  }
  /// Has an exponent other than 0 for each atom that occurs.
  constexpr Monomial atoms() const {
    Monomial all = 0;
    for (const Term& term : *this) all |= term.monomial;
    return all;
  }

  Term terms[max_terms]{};
  std::size_t count = 0;
  bool known = true;
};

constexpr Polynomial unknown() {
  Polynomial nothing;
  nothing.known = false;
  return nothing;
}

constexpr Polynomial operator+(Polynomial a, const Polynomial& b) { return a.add(b, {1, 0}); }
constexpr Polynomial operator-(Polynomial a, const Polynomial& b) { return a.add(b, {-1, 0}); }
constexpr Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  product.known = a.known && b.known;
  for (const Term& term : b) product.add(a, term);
  return product;
}

/// The greatest common divisor of `number` and the factors of all terms but the constant.
constexpr Int common_factor(const Polynomial& p, Int number = 0) {
  for (const Term& term : p) {
    for (Int other = term.monomial == 0 ? 0 : term.factor; other != 0;) {
      const Int left = number % other;
      number = other;
      other = left;
    }
  }
  return number < 0 ? -number : number;
}

/// `p` with `value / divisor` for `atom`, multiplied by `scale`, which grows by as many divisors as keep it whole.
constexpr Polynomial substituted(const Polynomial& p, std::size_t atom, const Polynomial& value, Int divisor,
                                 Int& scale) {
  unsigned degree = 0;
  for (const Term& term : p)
    degree = degree < exponent_in(term.monomial, atom) ? exponent_in(term.monomial, atom) : degree;
  Polynomial result;
  result.known = p.known;
  for (const Term& term : p) {
    const unsigned exponent = exponent_in(term.monomial, atom);
    Polynomial part(term.factor, term.monomial - (exponent * monomial_of(atom)));
    for (unsigned i = 0; i < degree; ++i) part = i < exponent ? part * value : part * divisor;
    result.add(part, {1, 0});
  }
  for (unsigned i = 0; i < degree; ++i) result.known = !__builtin_mul_overflow(scale, divisor, &scale) && result.known;
  return result;
}

/// Inclusive bounds. The ends of 64 bits stand for none.
struct Range {
  Int min;
  Int max;
};
using Ranges = std::array<Range, max_atoms>;

/// The bounds of `p`, taking each term by itself.
constexpr Range range_of(const Polynomial& p, const Ranges& atoms) {
  if (!p.known) return {INT64_MIN, INT64_MAX};
  Range sum{0, 0};
  for (const Term& term : p) {
    const bool rises = term.factor > 0;
    Int near = rises ? term.factor : -term.factor;
    Int far = near;
    for (std::size_t atom = 0; atom < max_atoms && term.monomial >= monomial_of(atom); ++atom) {
      for (unsigned i = exponent_in(term.monomial, atom); i > 0; --i) {
        if (__builtin_mul_overflow(near, atoms[atom].min, &near)) near = 0;
        if (__builtin_mul_overflow(far, atoms[atom].max, &far)) far = INT64_MAX;
      }
    }
    const bool endless = far == INT64_MAX && term.monomial != 0;
    if (sum.min == INT64_MIN || (endless && !rises) || __builtin_add_overflow(sum.min, rises ? near : -far, &sum.min)) {
      sum.min = INT64_MIN;
    }
    if (sum.max == INT64_MAX || (endless && rises) || __builtin_add_overflow(sum.max, rises ? far : -near, &sum.max)) {
      sum.max = INT64_MAX;
    }
  }
  return sum;
}

/// A dimension, or `dividend // divisor`. A dividend has only earlier atoms.
struct Atom {
  const AxisInfo* dimension;
  Polynomial dividend;
  Int divisor;

  /// Not by the pointer: under `-fsanitize=undefined`, GCC can't compare an address with null at compile time.
  constexpr bool is_quotient() const { return divisor != 0; }
};

/// The atoms of one computation, and what needs to know them.
class Algebra {
 public:
  /// The polynomial of one dimension, which must outlive the algebra.
  constexpr Polynomial dimension(const AxisInfo& axis) {
    for (std::size_t i = 0; i < count; ++i) {
      const AxisInfo* known = atoms[i].dimension;
      if (atoms[i].is_quotient() || known->name != axis.name) continue;
      if (known->hint != axis.hint || known->min != axis.min || known->max != axis.max) has_ambiguous_name = true;
      return {1, monomial_of(i)};
    }
    return 0 <= axis.min && axis.min <= axis.max ? new_atom({&axis, 0, 0}, {axis.min, axis.max}) : unknown();
  }

  /// `a // b`, for a number `b`, or for a positive product that each term of `a` contains.
  constexpr Polynomial quotient(const Polynomial& a, const Polynomial& b) {
    if (!a.known || !b.known || b.count != 1) return unknown();
    const Term divisor = b.terms[0];
    if (divisor.monomial != 0 && range_of(b, ranges).min < 1) return unknown();
    Polynomial reduced;
    for (const Term& term : a) {
      // An exponent that is too small borrows the top bit.
      if ((((term.monomial | too_high) - divisor.monomial) & too_high) != too_high) return unknown();
      reduced.add(divisor.factor < 0 ? -term.factor : term.factor, term.monomial - divisor.monomial);
    }
    const Int k = divisor.factor < 0 ? -divisor.factor : divisor.factor;
    reduced = shortest(reduced);
    bool falls = !reduced.is_number();
    for (const Term& term : reduced) falls = falls && (term.factor < 0 || term.monomial == 0);
    return falls ? mirrored(reduced, k) : divided(reduced, k);
  }

  /// Each quotient has two spellings: `n - n // 2` is `(n + 1) // 2`. This takes those that make `p` shorter.
  constexpr Polynomial shortest(Polynomial p) {
    for (std::size_t i = count; i-- > 0;) {
      if (!atoms[i].is_quotient() || exponent_in(p.atoms(), i) == 0) continue;
      const std::size_t before = count;
      Int scale = 1;
      const Polynomial other = substituted(p, i, mirrored(atoms[i].dividend, atoms[i].divisor), 1, scale);
      if (other.known && length_of(other) < length_of(p)) {
        p = other;
      } else {
        count = before;
      }
    }
    return p;
  }

  /// Whether `p >= 0` at all declared sizes, or at none.
  constexpr Truth is_natural(const Polynomial& p) const {
    Range range = range_of(p, ranges);
    if (range.min < 0 && range.max >= 0) range = bounds(p);
    return range.min >= 0 ? Truth::True : range.max < 0 ? Truth::False : Truth::Unknown;
  }

  /// Whether `p == 0` at all declared sizes, or at none.
  constexpr Truth is_zero(const Polynomial& p) const {
    if (!p.known) return Truth::Unknown;
    if (p.is_number()) return p.count == 0 ? Truth::True : Truth::False;
    if (p.constant() % common_factor(p) != 0) return Truth::False;
    const Range range = bounds(p);
    return range.min > 0 || range.max < 0 ? Truth::False : range.min == range.max ? Truth::True : Truth::Unknown;
  }

  /// `p` times `scale`, with `(u - r) / k` for each `u // k`. The atom then stands for the remainder `r`, and `within`
  /// gets its range. So what grows with `u` can cancel, as in `n - 4 * (n // 4)`.
  constexpr Polynomial in_remainders(Polynomial p, Ranges& within, Int& scale) const {
    for (std::size_t i = count; i-- > 0;) {
      if (!atoms[i].is_quotient() || exponent_in(p.atoms(), i) == 0) continue;
      p = substituted(p, i, atoms[i].dividend - Polynomial(1, monomial_of(i)), atoms[i].divisor, scale);
      within[i] = {0, atoms[i].divisor - 1};
    }
    return p;
  }

  /// The atoms of `p`, with those of its quotients.
  constexpr Monomial atoms_within(const Polynomial& p) const {
    Monomial all = p.atoms();
    for (std::size_t i = count; i-- > 0;) all |= exponent_in(all, i) == 0 ? 0 : atoms[i].dividend.atoms();
    return all;
  }

  Atom atoms[max_atoms]{};
  Ranges ranges{};
  std::size_t count = 0;
  bool has_ambiguous_name = false;

 private:
  constexpr Polynomial new_atom(const Atom& atom, Range range) {
    if (count == max_atoms) return unknown();
    atoms[count] = atom;
    ranges[count] = range;
    return {1, monomial_of(count++)};
  }

  /// `a // k`, as `-((k - 1 - a) // k)`.
  constexpr Polynomial mirrored(const Polynomial& a, Int k) { return 0 - divided(k - 1 - a, k); }

  /// Terms count most, then their factors, then the factors within quotients.
  constexpr Int length_of(const Polynomial& p) const {
    const auto factors = [](const Polynomial& each) {
      Int sum = 0;
      for (const Term& term : each) {
        const Int magnitude = term.factor < 0 ? -term.factor : term.factor;
        sum += magnitude < 4096 ? magnitude : 4096;
      }
      return sum;
    };
    Int length = (static_cast<Int>(p.count) << 48) + (factors(p) << 24);
    for (std::size_t i = 0; i < count; ++i) length += exponent_in(p.atoms(), i) == 0 ? 0 : factors(atoms[i].dividend);
    return length;
  }

  /// The normal form of `a // k`, for a positive `k`.
  constexpr Polynomial divided(const Polynomial& a, Int k) {
    // Multiples of k move out: (5n + 3) // 2 is 2n + 1 + (n + 1) // 2.
    Polynomial whole;
    Polynomial left;
    whole.known = a.known;
    for (const Term& term : a) {
      whole.add(floor_quotient(term.factor, k), term.monomial);
      left.add(term.factor % k < 0 ? (term.factor % k) + k : term.factor % k, term.monomial);
    }
    // A common factor cancels: (2n + 1) // 4 is n // 2.
    const Int common = common_factor(left, k);
    if (common > 1) {
      Polynomial smaller;
      for (const Term& term : left) smaller.add(term.factor / common, term.monomial);
      return whole + divided(smaller, k / common);
    }
    if (left.count == 0) return whole;
    // Quotients merge: (n // 2 + 1) // 3 is (n + 2) // 6. Of several, none is preferred, so none merges.
    const std::size_t inner = only_quotient_in(left);
    if (Int both = 0; inner < count && !__builtin_mul_overflow(atoms[inner].divisor, k, &both)) {
      left.add(-1, monomial_of(inner));
      return whole + divided(atoms[inner].dividend + (left * atoms[inner].divisor), both);
    }
    const Range dividend = range_of(left, ranges);
    const Range range{dividend.min < 0 ? 0 : dividend.min / k,
                      dividend.max == INT64_MAX ? INT64_MAX : dividend.max / k};
    if (range.min == range.max) return whole + range.min;
    for (std::size_t i = 0; i < count; ++i) {
      if (atoms[i].divisor == k && (atoms[i].dividend - left).is(0)) return whole + Polynomial(1, monomial_of(i));
    }
    return whole + new_atom({nullptr, left, k}, range);
  }

  /// The quotient that is a term of `p` by itself; `count` unless there is exactly one.
  constexpr std::size_t only_quotient_in(const Polynomial& p) const {
    std::size_t found = count;
    for (std::size_t i = 0; i < count; ++i) {
      if (!atoms[i].is_quotient()) continue;
      for (const Term& term : p) {
        if (term.factor != 1 || term.monomial != monomial_of(i)) continue;
        if (found != count) return count;
        found = i;
      }
    }
    return found;
  }

  /// Closer bounds than `range_of` gives.
  constexpr Range bounds(const Polynomial& p) const {
    Ranges within = ranges;
    Int scale = 1;
    Polynomial scaled = in_remainders(p, within, scale);
    // Counting each dimension from its least size lets terms cancel: for n >= 1, n * m - m is (n - 1) * m.
    for (std::size_t i = 0; i < count; ++i) {
      if (within[i].min == 0 || exponent_in(scaled.atoms(), i) == 0) continue;
      scaled = substituted(scaled, i, Polynomial(1, monomial_of(i)) + within[i].min, 1, scale);
      within[i] = {0, within[i].max == INT64_MAX ? INT64_MAX : within[i].max - within[i].min};
    }
    Range range = range_of(p, ranges);
    const Range close = range_of(scaled, within);
    if (close.min != INT64_MIN && -floor_quotient(-close.min, scale) > range.min) {
      range.min = -floor_quotient(-close.min, scale);
    }
    if (close.max != INT64_MAX && floor_quotient(close.max, scale) < range.max) {
      range.max = floor_quotient(close.max, scale);
    }
    return range;
  }
};

}  // namespace dimguard::detail::normal
