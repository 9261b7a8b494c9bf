// What the formulas in two types say about a relation that an operation needs between them.
#pragma once

#include "dimguard/sizes/impl/polynomial_text.hpp"

namespace dimguard::detail {

enum class Relation : std::uint8_t {
  Equal,
  SameCount,  ///< equal, said of numbers of elements
  AtMost,
  Stretches,   ///< equal, or the first is 1
  Broadcasts,  ///< equal, or either is 1
};

enum class Verdict : std::uint8_t {
  Holds,      ///< at all declared sizes
  Open,       ///< for the tracer to decide
  Narrows,    ///< it would fix, tie or bound DYNAMIC dimensions: a declared size is known at which it fails
  Fails,      ///< at all declared sizes
  Ambiguous,  ///< one name has two declarations
};

namespace normal {

/// `p` without the atoms that all its terms have. `batch * height == height` is about `batch`, whatever `height` is.
constexpr Polynomial without_common_atoms(Polynomial p) {
  for (std::size_t atom = 0; atom < max_atoms; ++atom) {
    unsigned least = 15;
    for (const Term& term : p)
      least = exponent_in(term.monomial, atom) < least ? exponent_in(term.monomial, atom) : least;
    for (std::size_t i = 0; i < p.count; ++i) p.terms[i].monomial -= least * monomial_of(atom);
  }
  return p;
}

/// The relation holds where one of `gaps` is 0, or for an inequality, where its one gap is not negative.
struct Alternatives {
  Polynomial gaps[3]{};
  std::size_t count = 0;
  bool is_inequality = false;
};

/// Whether all alternatives fail at these sizes, whatever the remainders of the divisions are. So a relation that only
/// asks for a multiple, as `2 * (n // 2) == n` does, never fails here. That is a requirement, and narrows no range.
constexpr bool fail_at(const Algebra& algebra, const Alternatives& all, const Ranges& sizes) {
  for (std::size_t i = 0; i < all.count; ++i) {
    Ranges within = sizes;
    Int scale = 1;
    const Polynomial gap = algebra.in_remainders(all.gaps[i], within, scale);
    const Range range = range_of(gap, within);
    if (range.max >= 0 && (all.is_inequality || range.min <= 0)) return false;
  }
  return true;
}

/// Tries each dimension from its least size to its greatest, with the others just above their least.
constexpr bool fail_somewhere(const Algebra& algebra, const Alternatives& all) {
  const auto above_least = [&](std::size_t atom, Int distance) {
    const Range range = algebra.ranges[atom];
    const Int size = range.max - range.min < distance ? range.max : range.min + distance;
    return Range{size, size};
  };
  for (const Int distance : {Int{0}, Int{2}, Int{1009}, Int{1} << 40}) {
    for (std::size_t varied = 0; varied < algebra.count; ++varied) {
      Ranges sizes{};
      for (std::size_t i = 0; i < algebra.count; ++i) sizes[i] = above_least(i, i == varied ? distance : 1);
      if (fail_at(algebra, all, sizes)) return true;
    }
  }
  return false;
}

constexpr Verdict judge(Relation relation, const Operand& first, const Operand& second) {
  Algebra algebra;
  Fault fault = Fault::None;
  const Polynomial a = Reader::read(algebra, first, fault);
  const Polynomial b = Reader::read(algebra, second, fault);
  if (algebra.has_ambiguous_name) return Verdict::Ambiguous;

  Alternatives open{.is_inequality = relation == Relation::AtMost};
  const Polynomial gaps[]{b - a, a - 1, b - 1};
  Monomial involved = 0;
  for (int i = 0; i < (relation == Relation::Broadcasts ? 3 : relation == Relation::Stretches ? 2 : 1); ++i) {
    const Truth truth = open.is_inequality ? algebra.is_natural(gaps[i]) : algebra.is_zero(gaps[i]);
    if (truth == Truth::True) return Verdict::Holds;
    if (truth == Truth::False) continue;
    open.gaps[open.count++] = gaps[i];
    const Polynomial core = without_common_atoms(gaps[i]);
    // What is left may never be 0, as in `7 * n == 8 * n`. Then it is the common atoms that must be.
    involved |= algebra.atoms_within(open.is_inequality || algebra.is_zero(core) == Truth::False ? gaps[i] : core);
  }
  if (open.count == 0) return Verdict::Fails;

  int dimensions = 0;
  for (std::size_t i = 0; i < algebra.count; ++i) {
    if (algebra.atoms[i].is_quotient() || exponent_in(involved, i) == 0) continue;
    if (algebra.atoms[i].dimension->hint != Hint::Dynamic) return Verdict::Open;
    ++dimensions;
  }
  // Between several dimensions only an equation ties them. `m < n`, or that they broadcast, is a requirement.
  if (dimensions > 1 && (open.is_inequality || open.count > 1)) return Verdict::Open;
  return fail_somewhere(algebra, open) ? Verdict::Narrows : Verdict::Open;
}

}  // namespace normal
}  // namespace dimguard::detail
