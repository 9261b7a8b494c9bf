// The interned nodes of formulas, and the table that owns them.
#pragma once

#include <memory>
#include <span>
#include <string_view>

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
  return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}
constexpr Wide floor_residue(Wide a, Wide b) { return a - b * floor_quotient(a, b); }
constexpr Wide common_divisor(Wide a, Wide b) {
  while (b != 0) {
    const Wide rest = a % b;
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

struct Table;

}  // namespace algebra

/// A polynomial with no constant term. Within a table, equal spellings have equal addresses.
struct Expr {
  algebra::Kind kind = algebra::Kind::Undecidable;
  bool exact = false;    ///< all its symbols are inputs
  bool modest = false;   ///< made of sizes and small numbers; see `modest_limit`
  bool divides = false;  ///< has a divisor that is no number, so Python may refuse to evaluate it
  std::uint16_t depth = 0;
  std::uint32_t size = 1;         ///< operators and operands when written out
  std::uint32_t symbol_end = 0;   ///< one past the index of its youngest symbol
  std::uint32_t hash = 0;         ///< of the spelling, not of addresses
  std::uint64_t symbol_mask = 0;  ///< bit `index % 64` for each symbol
  algebra::Range range{0, 1};
  algebra::Table* table = nullptr;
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

constexpr std::uint32_t mix(std::uint32_t hash, std::int64_t number) {
  const std::uint64_t bits = (static_cast<std::uint64_t>(number) + hash * 0x100000001B3ULL) * 0x9E3779B97F4A7C15ULL;
  return static_cast<std::uint32_t>(bits >> 32U);
}
constexpr std::uint32_t mix(std::uint32_t hash, const Expr* expr, std::int64_t number) {
  return mix(mix(hash, expr == nullptr ? 0 : expr->hash), number);
}

/// The operations whose latest results a table remembers.
enum class Operation : std::uint8_t {
  None,
  Add,
  Subtract,
  Multiply,
  FloorDiv,
  Mod,
  Min,
  Max,
  Broadcast,
  Broadcastable,
  Select,
  Equal,
  LessEqual,
  And,
  Or,
  Not,
  Print,
};

struct Table {
  DIMGUARD_INLINE Table();
  DIMGUARD_INLINE ~Table();
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  /// Storage that lives as long as the table, for objects that need no destructor.
  DIMGUARD_INLINE void* allocate(std::size_t bytes);
  DIMGUARD_INLINE Dim add_symbol(std::string_view name, SymbolKind kind, Interval bounds);
  DIMGUARD_INLINE Dim add_fresh_symbol(std::string_view stem, SymbolKind kind, Interval bounds);
  /// Stands for a result that is too large to keep.
  DIMGUARD_INLINE Dim give_up(Range range);

  struct Name {
    std::string_view text;
    const Symbol* symbol = nullptr;  ///< none for a name that is only reserved
    std::uint32_t next_number = 0;   ///< for fresh names with this stem
  };
  /// The slot that has, or would have, this name.
  DIMGUARD_INLINE Name& name_slot(std::string_view text);
  DIMGUARD_INLINE Name& add_name(std::string_view text);

  struct Result {
    Operation operation = Operation::None;
    Dim a, b, c, value;
  };
  static constexpr std::size_t result_count = 512;

  std::vector<Symbol*> symbols;       ///< owned
  std::vector<const Expr*> nodes;     ///< open addressing
  std::vector<Name> names;            ///< open addressing
  std::vector<std::string> texts;     ///< results of `Operation::Print`, by slot
  std::unique_ptr<Result[]> results;  ///< direct mapped
  std::size_t node_count = 0;
  std::size_t name_count = 0;
  std::uint64_t given_up = 0;  ///< calls of `give_up`
  std::uint32_t shape_identities = 0;

 private:
  struct Block {
    Block* previous;
  };
  Block* block_ = nullptr;
  char* free_ = nullptr;
  std::size_t room_ = 0;
};

}  // namespace algebra
}  // namespace dimguard::detail
