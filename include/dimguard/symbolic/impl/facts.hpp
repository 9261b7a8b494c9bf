// What is known about sizes in one scope, and the prover that uses it.
#pragma once

#include <memory>
#include <span>

#include "dimguard/symbolic/impl/symbol_table.hpp"
#include "dimguard/symbolic/shape.hpp"

namespace dimguard::detail {

/// How hard a question is tried.
enum class Effort : std::uint8_t {
  Quick,     ///< fit to be asked at every node of a graph
  Thorough,  ///< goes on to search for a proof in nonlinear arithmetic, which may take milliseconds
};

/// Every answer holds at all values of the symbols that satisfy the assumptions of this scope and of those around it.
class Facts {
 public:
  DIMGUARD_INLINE explicit Facts(SymbolTable& symbols);
  /// An inner scope, for a branch or a loop body. It sees what `outer` knows, then or later, and tells it nothing.
  DIMGUARD_INLINE Facts(SymbolTable& symbols, const Facts& outer);
  DIMGUARD_INLINE ~Facts();
  Facts(const Facts&) = delete;
  Facts& operator=(const Facts&) = delete;

  /// Learns `cond`, which is proven from then on. An equality eliminates the more complex side, but `total` from
  /// `total == past + seq`; between symbols, one that is no input before an input, and the younger before the older.
  /// Returns false, and learns nothing, if it is seen to contradict what is known.
  DIMGUARD_INLINE bool assume(Cond cond);

  DIMGUARD_INLINE Truth decide(Cond cond, Effort effort = Effort::Quick) const;
  bool proven(Cond cond, Effort effort = Effort::Quick) const { return decide(cond, effort) == Truth::True; }

  /// The plainest equal formula. Memoized until the next fact.
  DIMGUARD_INLINE Dim simplify(Dim dim, Effort effort = Effort::Quick) const;
  DIMGUARD_INLINE Cond simplify(Cond cond, Effort effort = Effort::Quick) const;
  /// Shares the storage of `shape` if nothing changes.
  Shape simplify(Shape shape) const {
    respell(shape);
    return shape;
  }
  /// Likewise, in place. Returns whether it changed.
  DIMGUARD_INLINE bool respell(Shape& shape) const;
  DIMGUARD_INLINE Interval bounds(Dim dim) const;

  /// Grows whenever this scope or one around it learns something.
  DIMGUARD_INLINE std::uint64_t revision() const;
  /// The input dimensions that this scope's assumptions have fixed to a number, in the order in which they were.
  DIMGUARD_INLINE std::span<const Symbol* const> fixed_inputs() const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/symbolic/impl/empty_cases.ipp"
#include "dimguard/symbolic/impl/facts.ipp"
#include "dimguard/symbolic/impl/learn.ipp"
#include "dimguard/symbolic/impl/prove.ipp"
#include "dimguard/symbolic/impl/simplify.ipp"
#include "dimguard/symbolic/impl/thorough.ipp"
#include "dimguard/symbolic/impl/witness.ipp"
#endif
