// The operations on numbers, and the shortcuts that need no table. All else goes to the operands' table.
#pragma once

#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/dim.hpp"
#include "dimguard/symbolic/impl/expr.hpp"

namespace dimguard {
namespace detail::algebra {

inline Dim number(Wide value) { return fits(value) ? Dim(static_cast<std::int64_t>(value)) : OverflowTrap::spring(); }

inline Dim calculate(Operation operation, Dim a, Dim b = 0, Dim c = 0) {
  for (const Expr* expr : {expr_of(a), expr_of(b), expr_of(c)}) {
    if (expr != nullptr && expr->owner != nullptr) return expr->owner->apply(operation, a, b, c);
  }
  raise<UsageError>("a size can't be computed from a comparison of shapes whose ranks are unknown");
}

/// Whether `dim` can take a new offset with no change to its node.
inline bool can_move(Dim dim, Wide offset) {
  return fits(offset) && expr_of(dim)->kind != Kind::Shifted && !is_undecidable(dim);
}

inline Cond connect(Operation operation, Cond a, Cond b) {
  const bool neutral = operation == Operation::And;
  if (is_number(as_dim(a))) return is_true(a) == neutral ? b : a;
  if (is_number(as_dim(b))) return is_true(b) == neutral ? a : b;
  return identical(a, b) ? a : as_cond(calculate(operation, as_dim(a), as_dim(b)));
}

}  // namespace detail::algebra

DIMGUARD_INLINE void MaybeConstant::throw_not_constant() {
  detail::raise<UsageError>("the size is not a number; test constant(dim) before taking its value");
}

DIMGUARD_INLINE Dim detail::add(Dim a, Dim b) {
  using namespace algebra;
  if (is_number(a) && !is_number(b)) return add(b, a);
  const Wide offset = Wide{offset_of(a)} + offset_of(b);
  if (is_number(a)) return number(offset);
  if (is_number(b) && can_move(a, offset)) return DimAccess::make(expr_of(a), saturate(offset));
  return calculate(Operation::Add, a, b);
}

DIMGUARD_INLINE Dim detail::subtract(Dim a, Dim b) {
  using namespace algebra;
  const Wide offset = Wide{offset_of(a)} - offset_of(b);
  if (expr_of(a) == expr_of(b) && !is_undecidable(a)) return number(offset);
  if (is_number(b) && can_move(a, offset)) return DimAccess::make(expr_of(a), saturate(offset));
  return calculate(Operation::Subtract, a, b);
}

DIMGUARD_INLINE Dim detail::multiply(Dim a, Dim b) {
  using namespace algebra;
  if (a.is(1) || b.is(0)) return b;
  if (b.is(1) || a.is(0)) return a;
  return is_number(a) && is_number(b) ? number(Wide{offset_of(a)} * offset_of(b))
                                      : calculate(Operation::Multiply, a, b);
}

DIMGUARD_INLINE Dim floor_div(Dim a, Dim b) {
  using namespace detail::algebra;
  if (a.is(0) || b.is(1)) return a;
  if (b.is(0)) return 0;
  if (is_number(a) && is_number(b)) return number(floor_quotient(offset_of(a), offset_of(b)));
  return calculate(Operation::FloorDiv, a, b);
}

DIMGUARD_INLINE Dim detail::floor_remainder(Dim a, Dim b) {
  using namespace algebra;
  if (a.is(0) || b.is(1) || b.is(-1)) return 0;
  if (b.is(0)) return a;
  if (is_number(a) && is_number(b)) return number(floor_residue(offset_of(a), offset_of(b)));
  return calculate(Operation::Mod, a, b);
}

DIMGUARD_INLINE Dim ceil_div(Dim a, Dim b) {
  using namespace detail::algebra;
  if (b.is(1) || b.is(-1)) return a * b;
  if (is_number(a) && is_number(b)) return number(-floor_quotient(-Wide{offset_of(a)}, offset_of(b)));
  return !is_number(b) && is_true(b >= 1) ? floor_div(a + b - 1, b) : -floor_div(-a, b);
}

DIMGUARD_INLINE Dim trunc_div(Dim a, Dim b) {
  using detail::algebra::is_true;
  const Cond rounds_down = is_true(b >= 0)   ? a >= 0
                           : is_true(b <= 0) ? a <= 0
                                             : (a >= 0 && b >= 0) || (a <= 0 && b <= 0);
  return is_true(rounds_down) ? floor_div(a, b) : select(rounds_down, floor_div(a, b), ceil_div(a, b));
}

DIMGUARD_INLINE Dim min(Dim a, Dim b) {
  using namespace detail::algebra;
  if (expr_of(a) == expr_of(b)) return offset_of(a) < offset_of(b) ? a : b;
  return calculate(Operation::Min, a, b);
}

DIMGUARD_INLINE Dim max(Dim a, Dim b) {
  using namespace detail::algebra;
  if (expr_of(a) == expr_of(b)) return offset_of(a) < offset_of(b) ? b : a;
  return calculate(Operation::Max, a, b);
}

DIMGUARD_INLINE Dim broadcast(Dim a, Dim b) {
  using namespace detail::algebra;
  if (a.is(1)) return b;
  if (b.is(1) || is_number(a) || identical(a, b)) return a;
  return is_number(b) ? b : calculate(Operation::Broadcast, a, b);
}

DIMGUARD_INLINE Cond broadcastable(Dim a, Dim b) {
  using namespace detail::algebra;
  if (a.is(1) || b.is(1) || identical(a, b)) return Cond(true);
  return is_number(a) && is_number(b) ? Cond(false) : as_cond(calculate(Operation::Broadcastable, a, b));
}

DIMGUARD_INLINE Dim select(Cond cond, Dim yes, Dim no) {
  using namespace detail::algebra;
  if (is_true(cond) || identical(yes, no)) return yes;
  return is_false(cond) ? no : calculate(Operation::Select, as_dim(cond), yes, no);
}

DIMGUARD_INLINE Cond detail::equal(Dim a, Dim b) {
  using namespace algebra;
  if (is_undecidable(a) || is_undecidable(b)) return undecidable_cond();
  return expr_of(a) == expr_of(b) ? Cond(offset_of(a) == offset_of(b)) : as_cond(calculate(Operation::Equal, a, b));
}

DIMGUARD_INLINE Cond detail::less_equal(Dim a, Dim b) {
  using namespace algebra;
  if (is_undecidable(a) || is_undecidable(b)) return undecidable_cond();
  if (expr_of(a) == expr_of(b)) return Cond(offset_of(a) <= offset_of(b));
  // A symbol is a 64-bit number, whatever its bounds, unless it stands for an overflow.
  const Expr* lone = match(b.is(highest) ? a : a.is(lowest) ? b : Dim(), Kind::Symbol);
  if (lone != nullptr && !lone->given_up) return Cond(true);
  return as_cond(calculate(Operation::LessEqual, a, b));
}

DIMGUARD_INLINE Cond detail::less(Dim a, Dim b) { return !less_equal(b, a); }

DIMGUARD_INLINE Cond operator&&(Cond a, Cond b) { return connect(detail::algebra::Operation::And, a, b); }
DIMGUARD_INLINE Cond operator||(Cond a, Cond b) { return connect(detail::algebra::Operation::Or, a, b); }

DIMGUARD_INLINE Cond operator!(Cond cond) {
  using namespace detail::algebra;
  if (is_number(as_dim(cond))) return Cond(is_false(cond));
  return is_undecidable(as_dim(cond)) ? cond : as_cond(calculate(Operation::Not, as_dim(cond)));
}

DIMGUARD_INLINE std::size_t detail::spelling_hash(Dim dim) {
  using namespace algebra;
  return (is_number(dim) ? 0 : expr_of(dim)->hash) + static_cast<std::size_t>(offset_of(dim));
}

DIMGUARD_INLINE bool detail::is_spelled_before(Dim a, Dim b) {
  using namespace algebra;
  if (expr_of(a) == expr_of(b)) return offset_of(a) < offset_of(b);
  if (is_number(a) || is_number(b)) return is_number(a);
  if (is_undecidable(a) || is_undecidable(b)) return is_undecidable(b);
  return expr_of(a)->owner->is_before(a, b);
}

DIMGUARD_INLINE std::string to_string(Dim dim) {
  using namespace detail::algebra;
  if (is_number(dim)) return std::to_string(offset_of(dim));
  return is_undecidable(dim) ? to_string(undecidable_cond()) : expr_of(dim)->owner->print(dim);
}

DIMGUARD_INLINE std::string to_string(Cond cond) {
  using namespace detail::algebra;
  if (is_number(as_dim(cond))) return is_true(cond) ? "True" : "False";
  return is_undecidable(as_dim(cond)) ? "<a comparison of unknown ranks>" : expr_of(as_dim(cond))->owner->print(cond);
}

}  // namespace dimguard
