// The interned nodes of formulas.
#pragma once

#include <span>

#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/impl/integers.hpp"
#include "dimguard/symbolic/symbol.hpp"

namespace dimguard::detail {
namespace algebra {

/// Holds any product of two 64-bit numbers.
__extension__ using Wide = __int128;

inline constexpr std::int64_t lowest = Interval::unbounded_below;
inline constexpr std::int64_t highest = Interval::unbounded_above;

constexpr bool fits(Wide number) { return number >= lowest && number <= highest; }
constexpr std::int64_t saturate(Wide number) {
  return number < lowest ? lowest : number > highest ? highest : static_cast<std::int64_t>(number);
}
constexpr Wide magnitude(Wide number) { return number < 0 ? -number : number; }
/// Whether sums and products of a few such numbers are far from overflow.
constexpr bool is_small(Wide number) { return magnitude(number) <= (Wide{1} << 32U); }
constexpr Wide floor_quotient(Wide a, Wide b) {
  // Dividing in 128 bits is a call of the compiler's library, and several times slower.
  if (b > 0 && b <= highest && fits(a))
    return detail::floor_quotient(static_cast<std::int64_t>(a), static_cast<std::int64_t>(b));
  return detail::floor_quotient(a, b);
}
constexpr Wide floor_residue(Wide a, Wide b) { return a - b * floor_quotient(a, b); }
constexpr Wide common_divisor(Wide a, Wide b) {
  if (a == 1 || b == 1) return 1;
  while (b != 0) {
    const Wide rest = floor_residue(a, b);
    a = b;
    b = rest;
  }
  return magnitude(a);
}

/// The integers in an interval that leave `residue` when divided by `modulus`. A modulus of 0 means `residue` alone.
struct Range {
  std::int64_t min = lowest;
  std::int64_t max = highest;
  std::int64_t modulus = 1;
  std::int64_t residue = 0;

  static constexpr Range point(std::int64_t number) { return {number, number, 0, number}; }
  constexpr bool is_point() const { return modulus == 0; }
  constexpr bool is_empty() const { return min > max; }
  constexpr bool operator==(const Range&) const = default;
};

/// All kinds but `Sum` are monomials, and all monomials but `Product` are atoms. Atoms sort in this order.
enum class Kind : std::uint8_t {
  Symbol,
  FloorDiv,
  Mod,
  Min,
  Max,
  Broadcast,    ///< the first operand that is not 1, else 1: it has a value even where the operands do not broadcast
  Select,       ///< condition, yes, no
  Shifted,      ///< its operand; holds the part of a constant term for which the offset of a `Dim` has no room
  Equal,        ///< operand == 0
  NotEqual,     ///< operand != 0
  NonNegative,  ///< operand >= 0
  And,
  Or,
  Undecidable,  ///< see `undecidable`
  Product,      ///< two or more atoms, sorted, with repeats
  Sum,          ///< terms, sorted; never a lone term with the coefficient 1
};

constexpr bool is_comparison(Kind kind) { return kind >= Kind::Equal && kind <= Kind::NonNegative; }
constexpr bool is_condition(Kind kind) { return kind >= Kind::Equal && kind <= Kind::Undecidable; }

struct Term {
  const Expr* monomial = nullptr;
  std::int64_t coefficient = 0;  ///< neither 0 nor `lowest`, so it can be negated
};

// clang-format off
enum class Operation : std::uint8_t {
  None, Add, Subtract, Multiply, FloorDiv, Mod, Min, Max, Broadcast, Broadcastable, Select,
  Equal, LessEqual, And, Or, Not, Print,
};
// clang-format on

/// A table as its nodes see it. The calls are virtual so that only a file that makes a table compiles the algebra.
class Calculator {
 public:
  /// Conditions are passed as their indicators. Some operand belongs to this table.
  virtual Dim apply(Operation operation, Dim a, Dim b, Dim c) = 0;
  virtual std::string print(Dim dim) = 0;
  virtual std::string print(Cond cond) = 0;
  virtual bool is_before(Dim a, Dim b) = 0;

 protected:
  ~Calculator() = default;
};

/// While it lives, says what becomes of a result of plain numbers that overflows. Numbers have no table to ask.
class OverflowTrap {
 public:
  OverflowTrap(const OverflowTrap&) = delete;
  OverflowTrap& operator=(const OverflowTrap&) = delete;

  static constexpr const char* message = "a size does not fit in 64 bits";

  /// What stands for the result. With no trap, it is a `LimitError`.
  static Dim spring() {
    if (innermost_ == nullptr) raise<LimitError>(message);
    return innermost_->on_overflow();
  }

 protected:
  OverflowTrap() : outer_(innermost_) { innermost_ = this; }
  ~OverflowTrap() { innermost_ = outer_; }

 private:
  virtual Dim on_overflow() = 0;

  static inline thread_local OverflowTrap* innermost_ = nullptr;
  OverflowTrap* outer_;
};

}  // namespace algebra

/// A polynomial with no constant term. Within a table, equal spellings have equal addresses.
struct Expr {
  algebra::Kind kind = algebra::Kind::Undecidable;
  bool exact = false;        ///< all its symbols are inputs
  bool modest = false;       ///< made of sizes and small numbers; see `modest_limit`
  bool divides = false;      ///< has a divisor that is no number, so Python may refuse to evaluate it
  bool given_up = false;     ///< has a symbol from `Table::give_up`
  std::uint8_t choices = 0;  ///< occurrences of min, max, broadcast and select, counted up to 2
  std::uint16_t depth = 0;
  std::uint32_t size = 1;         ///< operators and operands when written out
  std::uint32_t symbol_end = 0;   ///< one past the index of its youngest symbol
  std::uint32_t hash = 0;         ///< of the spelling, not of addresses
  std::uint64_t symbol_mask = 0;  ///< bit `index % 64` for each symbol
  algebra::Range range{0, 1};
  algebra::Calculator* owner = nullptr;
  const Symbol* symbol = nullptr;
  std::span<const Dim> operands{};         ///< empty for a symbol and a sum
  std::span<const algebra::Term> terms{};  ///< for a monomial, `as_term`
  algebra::Term as_term{};
  Dim dim{};  ///< itself

  /// The atoms of a monomial.
  std::span<const Dim> factors() const { return kind == algebra::Kind::Product ? operands : std::span(&dim, 1); }
};

namespace algebra {

/// The one thing taken on trust: a formula of sizes and 32-bit numbers stays below this in magnitude, as it does in any
/// model whose own 64-bit shape arithmetic is safe. It lets `INT64_MAX` and `-INT64_MAX` act as "no end" in a Slice.
inline constexpr std::int64_t modest_limit = highest - (std::int64_t{1} << 40U);

/// A condition of no table, about which nothing is ever learned. Two uses of it are unrelated, so it is its own
/// opposite, and it becomes a fresh symbol before it enters a formula.
inline constexpr Expr undecidable{};

constexpr const Expr* expr_of(Dim dim) { return DimAccess::expr(dim); }
constexpr std::int64_t offset_of(Dim dim) { return DimAccess::offset(dim); }
constexpr bool is_number(Dim dim) { return expr_of(dim) == nullptr; }
constexpr Dim as_dim(Cond cond) { return DimAccess::indicator(cond); }
constexpr Cond as_cond(Dim indicator) { return DimAccess::make_cond(indicator); }
constexpr bool is_undecidable(Dim dim) { return expr_of(dim) == &undecidable; }
constexpr Cond undecidable_cond() { return as_cond(DimAccess::make(&undecidable, 0)); }
constexpr bool is_true(Cond cond) { return as_dim(cond).is(1); }
constexpr bool is_false(Cond cond) { return as_dim(cond).is(0); }
/// The node of `dim`, if it is of this kind and nothing is added to it.
constexpr const Expr* match(Dim dim, Kind kind) {
  const Expr* expr = expr_of(dim);
  return expr != nullptr && expr->kind == kind && offset_of(dim) == 0 ? expr : nullptr;
}
constexpr std::uint32_t size_of(Dim dim) {
  return is_number(dim) ? 1 : expr_of(dim)->size + (offset_of(dim) == 0 ? 0 : 2);
}
/// The divisor of a quotient or remainder if it is a positive number, else 0.
constexpr std::int64_t plain_divisor(const Expr& expr) {
  const bool division = expr.kind == Kind::FloorDiv || expr.kind == Kind::Mod;
  return division && is_number(expr.operands[1]) && offset_of(expr.operands[1]) > 0 ? offset_of(expr.operands[1]) : 0;
}

}  // namespace algebra
}  // namespace dimguard::detail
