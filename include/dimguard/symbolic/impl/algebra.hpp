// What the bodies of the algebra share: ranges, interning, polynomials, and constructors by kind.
#pragma once

#include "dimguard/symbolic/impl/table.hpp"
#include "dimguard/symbolic/syntax.hpp"

namespace dimguard::detail::algebra {

// Ranges

DIMGUARD_INLINE Range range_sum(Range a, Range b);
DIMGUARD_INLINE Range range_product(Range a, Range b);
DIMGUARD_INLINE Range intersection(Range a, Range b);

/// Knows narrower ranges than the nodes do themselves.
class RangeSource {
 public:
  virtual Range node_range(const Expr& expr) = 0;

 protected:
  ~RangeSource() = default;
};

DIMGUARD_INLINE Range range_of(Dim dim, RangeSource* source = nullptr);
/// The range of a node, from those of its parts.
DIMGUARD_INLINE Range derive_range(const Expr& expr, RangeSource* source);
/// The answer of a comparison whose operand lies in `range`.
DIMGUARD_INLINE Truth settle(Kind comparison, Range range);

// Nodes

/// The node as given, with no simplification; but a number if its range is one, and an unknown if it is too large.
DIMGUARD_INLINE Dim intern(Kind kind, std::span<const Dim> operands, std::span<const Term> terms = {});
/// The order of terms and operands. It depends on spelling alone, and on monomials it is graded lexicographic.
DIMGUARD_INLINE int order(const Expr* a, const Expr* b);
DIMGUARD_INLINE bool precedes(Dim a, Dim b);
DIMGUARD_INLINE void sort_operands(Dims& operands);
DIMGUARD_INLINE bool contains(const Expr& whole, const Expr& part);
/// Appends the symbols that `found` lacks, as nodes, until it has `limit`.
DIMGUARD_INLINE void collect_symbols(Dim dim, Dims& found, std::size_t limit = SIZE_MAX);

DIMGUARD_INLINE std::size_t result_slot(Operation operation, Dim a, Dim b, Dim c);

// Polynomials

/// A polynomial under construction, which costs the table nothing but its products.
struct Poly {
  Poly() = default;
  DIMGUARD_INLINE explicit Poly(Dim dim);

  DIMGUARD_INLINE Poly& add(Dim dim, Wide scale = 1);
  DIMGUARD_INLINE Poly& add_term(const Expr* monomial, Wide coefficient);  ///< no monomial stands for 1
  /// Adds `other * monomial * coefficient`.
  DIMGUARD_INLINE Poly& add_product(const Poly& other, const Expr* monomial, Wide coefficient);
  DIMGUARD_INLINE Poly& scale(Wide factor);
  /// Divides the terms exactly, and the constant rounding down.
  DIMGUARD_INLINE Poly& shrink(std::int64_t divisor);

  /// The greatest common divisor of the coefficients, the constant left out.
  DIMGUARD_INLINE std::int64_t content() const;
  DIMGUARD_INLINE std::uint32_t size() const;
  DIMGUARD_INLINE Range range(RangeSource* source = nullptr) const;
  DIMGUARD_INLINE Dim finish() const;

  std::vector<Term> terms;
  Wide constant = 0;
  Table* table = nullptr;
  bool overflowed = false;  ///< if so, terms and constant mean nothing
};

/// Sets `quotient` to `whole / part` if that is a monomial; none stands for 1.
DIMGUARD_INLINE bool divide_monomial(const Expr* whole, const Expr* part, const Expr*& quotient);
/// Sets `quotient` if `a` is `b` times a polynomial.
DIMGUARD_INLINE bool divide_exactly(const Poly& a, Dim b, Poly& quotient);

struct Factors {
  std::int64_t content = 1;
  Dims parts;  ///< none is a number
};
/// Finds the common atoms, and the factors that lack an atom in which the whole is linear: enough to take apart a
/// product of sizes along different axes.
DIMGUARD_INLINE Factors factorize(Dim dim);

// Constructors

// These take what the shortcuts in dim.ipp leave: some operand is no number.
DIMGUARD_INLINE Dim make_product(Dim a, Dim b);
DIMGUARD_INLINE Dim make_quotient(Dim a, Dim b);
DIMGUARD_INLINE Dim make_remainder(Dim a, Dim b);
DIMGUARD_INLINE Dim make_broadcast(Dim a, Dim b);
DIMGUARD_INLINE Dim make_select(Dim test, Dim yes, Dim no);
DIMGUARD_INLINE Dim make_opposite(Dim indicator);

/// Finishes a sum, in which `n - n % k` becomes `k * (n // k)`.
DIMGUARD_INLINE Dim make_sum(const Poly& sum);
/// `operand == 0`, `operand != 0` or `operand >= 0`.
DIMGUARD_INLINE Cond compare(Kind kind, Poly operand);
DIMGUARD_INLINE Cond junction(Kind kind, std::span<const Dim> operands);
DIMGUARD_INLINE Dim extremum(Kind kind, std::span<const Dim> operands);
/// The first operand that is not 1. Unlike `broadcast`, it does not take the operands to be compatible.
DIMGUARD_INLINE Dim first_not_one(std::span<const Dim> operands);
/// A node of any kind but `Symbol` and `Sum`, in normal form.
DIMGUARD_INLINE Dim construct(Kind kind, std::span<const Dim> operands);

DIMGUARD_INLINE Syntax top_of(Dim dim);

/// Lists of operands are compared pair by pair up to this length, and flattened up to twice this length.
inline constexpr std::size_t few_operands = 8;

}  // namespace dimguard::detail::algebra
