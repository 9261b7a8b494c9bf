#pragma once

#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/facts.hpp"
#include "dimguard/symbolic/impl/scope.hpp"

namespace dimguard::detail {

// Two numbers that overflow are a `LimitError`. Inside the prover that only means that the question stays open.
struct Facts::State {
  State(algebra::Table& owner, State* enclosing)
      : table(owner),
        outer(enclosing),
        budget(enclosing == nullptr ? own_budget : enclosing->budget),
        scope(table, budget, enclosing == nullptr ? nullptr : &enclosing->scope),
        outer_revision(enclosing == nullptr ? 0 : enclosing->revision()) {}

  std::uint64_t revision() const {
    std::uint64_t sum = 0;
    for (const State* layer = this; layer != nullptr; layer = layer->outer) sum += layer->own_revision;
    return sum;
  }

  /// The scope, ready for one question. Its rules were chosen to fit the outer ones, so when those change it starts
  /// over.
  algebra::Scope& ready() {
    if (outer != nullptr && outer->revision() != outer_revision) {
      scope = algebra::Scope(table, budget, &outer->ready());
      outer_revision = outer->revision();
      for (const Dim cond : assumptions) {
        budget = {};
        if (!learn(algebra::as_cond(cond))) scope.mark_true(algebra::as_cond(cond));  // the branch is never taken
      }
    }
    budget = {};
    return scope;
  }

  bool learn(Cond cond) {
    algebra::Scope trial(scope, algebra::Scope::Purpose::Lasting);
    try {
      if (!trial.learn(cond)) return false;
    } catch (const LimitError&) {
      scope.mark_true(cond);
      return true;
    }
    trial.mark_true(cond);
    scope.commit(trial);
    return true;
  }

  algebra::Table& table;
  State* outer;
  algebra::Budget own_budget;
  algebra::Budget& budget;
  algebra::Scope scope;
  Dims assumptions;  // kept by inner scopes only
  std::uint64_t own_revision = 0;
  std::uint64_t outer_revision;
};

DIMGUARD_INLINE Facts::Facts(SymbolTable& symbols) : state_(new State(symbols.table(), nullptr)) {}
DIMGUARD_INLINE Facts::Facts(SymbolTable& symbols, const Facts& outer)
    : state_(new State(symbols.table(), outer.state_.get())) {
  outer.state_->ready();
}
DIMGUARD_INLINE Facts::~Facts() = default;

DIMGUARD_INLINE bool Facts::assume(Cond cond) {
  using namespace algebra;
  if (is_number(as_dim(cond)) || expr_of(as_dim(cond)) == &undecidable) return !is_false(cond);
  const Truth truth = decide(cond);
  if (truth == Truth::False) return false;
  // What takes a proof by cases is still worth learning: it may eliminate something.
  if (truth == Truth::True && simplify(as_dim(cond)).is(1)) return true;
  state_->ready();
  if (!state_->learn(cond)) return false;
  if (state_->outer != nullptr) state_->assumptions.push_back(as_dim(cond));
  ++state_->own_revision;
  return true;
}

DIMGUARD_INLINE Truth Facts::decide(Cond cond) const {
  if (algebra::is_number(algebra::as_dim(cond))) return algebra::is_true(cond) ? Truth::True : Truth::False;
  try {
    return state_->ready().decide(cond);
  } catch (const LimitError&) {
    return Truth::Unknown;
  }
}

DIMGUARD_INLINE Dim Facts::simplify(Dim dim) const {
  if (algebra::is_number(dim) || algebra::expr_of(dim) == &algebra::undecidable) return dim;
  try {
    return state_->ready().plainest(dim);
  } catch (const LimitError&) {
    return dim;
  }
}

DIMGUARD_INLINE Cond Facts::simplify(Cond cond) const {
  const Truth truth = decide(cond);
  return truth == Truth::Unknown ? algebra::as_cond(simplify(algebra::as_dim(cond))) : Cond(truth == Truth::True);
}

DIMGUARD_INLINE Shape Facts::simplify(const Shape& shape) const {
  if (!shape.ranked()) return shape;
  const std::span<const Dim> dims = shape.dims();
  for (std::size_t i = 0; i < dims.size(); ++i) {
    if (identical(simplify(dims[i]), dims[i])) continue;
    Dims plainer = shape.to_dims();
    for (; i < dims.size(); ++i) plainer[i] = simplify(dims[i]);
    return plainer;
  }
  return shape;
}

DIMGUARD_INLINE Interval Facts::bounds(Dim dim) const {
  const algebra::Range plain = algebra::range_of(dim);
  if (algebra::is_number(dim) || algebra::expr_of(dim) == &algebra::undecidable) return {plain.min, plain.max};
  try {
    const Interval found = state_->ready().bounds(dim);
    return {found.min > plain.min ? found.min : plain.min, found.max < plain.max ? found.max : plain.max};
  } catch (const LimitError&) {
    return {plain.min, plain.max};
  }
}

DIMGUARD_INLINE std::uint64_t Facts::revision() const { return state_->revision(); }

DIMGUARD_INLINE std::span<const Symbol* const> Facts::fixed_inputs() const { return state_->ready().fixed_inputs; }

}  // namespace dimguard::detail
