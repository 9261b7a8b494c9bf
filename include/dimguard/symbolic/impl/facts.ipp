#pragma once

#include "dimguard/symbolic/impl/facts.hpp"
#include "dimguard/symbolic/impl/scope.hpp"

namespace dimguard::detail {

namespace algebra {

/// Lasts for one call of the prover. There an overflow of two numbers is no error but an unknown, like any other.
class Inquiry final : OverflowTrap {
 public:
  explicit Inquiry(Table& table) : table_(table), quiet_(table) {}

 private:
  Dim on_overflow() override { return table_.give_up({}); }

  Table& table_;
  Table::Quiet quiet_;
};

}  // namespace algebra

struct Facts::State {
  State(algebra::Table& owner, State* enclosing)
      : table(owner),
        outer(enclosing),
        budget(enclosing == nullptr ? own_budget : enclosing->budget),
        scope(table, budget, enclosing == nullptr ? nullptr : &enclosing->scope),
        outer_revision(enclosing == nullptr ? 0 : enclosing->revision()) {
    scope.assumptions = &assumptions;
  }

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
      scope.assumptions = &assumptions;
      outer_revision = outer->revision();
      for (const Dim cond : assumptions) {
        budget = {};
        if (!learn(algebra::as_cond(cond))) scope.mark_true(algebra::as_cond(cond));  // the branch is never taken
      }
    }
    budget = {};
    return scope;
  }

  /// The answer to most calls of `simplify`, without the cost of an `Inquiry`.
  bool is_known_plain(Dim dim) const {
    return algebra::is_number(dim) || (outer == nullptr && scope.is_plainest(*algebra::expr_of(dim)));
  }

  bool learn(Cond cond) {
    algebra::Scope trial(scope, algebra::Scope::Purpose::Lasting);
    if (!trial.learn(cond)) return false;
    trial.mark_true(cond);
    scope.commit(trial);
    return true;
  }

  algebra::Table& table;
  State* outer;
  algebra::Budget own_budget;
  algebra::Budget& budget;
  algebra::Scope scope;
  Dims assumptions;
  std::uint64_t own_revision = 0;
  std::uint64_t outer_revision;
};

DIMGUARD_INLINE Facts::Facts(SymbolTable& symbols) : state_(new State(symbols.table(), nullptr)) {}
DIMGUARD_INLINE Facts::Facts(SymbolTable& symbols, const Facts& outer)
    : state_(new State(symbols.table(), outer.state_.get())) {
  const algebra::Inquiry inquiry(state_->table);
  outer.state_->ready();
}
DIMGUARD_INLINE Facts::~Facts() = default;

DIMGUARD_INLINE bool Facts::assume(Cond cond) {
  using namespace algebra;
  if (is_number(as_dim(cond)) || expr_of(as_dim(cond)) == &undecidable) return !is_false(cond);
  const Inquiry inquiry(state_->table);
  const Truth truth = decide(cond);
  if (truth == Truth::False) return false;
  // What takes a proof by cases is still worth learning: it may eliminate something.
  if (truth == Truth::True && simplify(as_dim(cond)).is(1)) return true;
  state_->ready();
  if (!state_->learn(cond)) return false;
  state_->assumptions.push_back(as_dim(cond));
  ++state_->own_revision;
  return true;
}

DIMGUARD_INLINE Truth Facts::decide(Cond cond, Effort effort) const {
  if (algebra::is_number(algebra::as_dim(cond))) return algebra::is_true(cond) ? Truth::True : Truth::False;
  const algebra::Inquiry inquiry(state_->table);
  algebra::Scope& scope = state_->ready();
  return effort == Effort::Quick ? scope.decide(cond) : scope.decide_thoroughly(cond);
}

DIMGUARD_INLINE Dim Facts::simplify(Dim dim, Effort effort) const {
  using namespace algebra;
  if (is_number(dim) || is_undecidable(dim) || (effort == Effort::Quick && state_->is_known_plain(dim))) return dim;
  const Inquiry inquiry(state_->table);
  Scope& scope = state_->ready();
  const Dim plain = effort == Effort::Quick ? scope.plainest(dim) : scope.simplify_thoroughly(dim);
  return !is_number(plain) && expr_of(plain)->given_up && !expr_of(dim)->given_up ? dim : plain;
}

DIMGUARD_INLINE Cond Facts::simplify(Cond cond, Effort effort) const {
  const Truth truth = decide(cond, effort);
  if (truth != Truth::Unknown) return Cond(truth == Truth::True);
  return algebra::as_cond(simplify(algebra::as_dim(cond), effort));
}

DIMGUARD_INLINE bool Facts::respell(Shape& shape) const {
  if (!shape.ranked()) return false;
  const std::span<const Dim> dims = shape.dims();
  for (std::size_t i = 0; i < dims.size(); ++i) {
    if (state_->is_known_plain(dims[i]) || identical(simplify(dims[i]), dims[i])) continue;
    Dims plainer = shape.to_dims();
    for (; i < dims.size(); ++i) plainer[i] = simplify(dims[i]);
    shape = plainer;
    return true;
  }
  return false;
}

DIMGUARD_INLINE Interval Facts::bounds(Dim dim) const {
  const algebra::Range plain = algebra::range_of(dim);
  if (algebra::is_number(dim) || algebra::expr_of(dim) == &algebra::undecidable) return {plain.min, plain.max};
  const algebra::Inquiry inquiry(state_->table);
  const Interval found = state_->ready().bounds(dim);
  return {found.min > plain.min ? found.min : plain.min, found.max < plain.max ? found.max : plain.max};
}

DIMGUARD_INLINE std::uint64_t Facts::revision() const { return state_->revision(); }

DIMGUARD_INLINE std::span<const Symbol* const> Facts::fixed_inputs() const {
  const algebra::Inquiry inquiry(state_->table);
  return state_->ready().fixed_inputs;
}

}  // namespace dimguard::detail
