// One layer of knowledge about sizes. Branches, transactions and the prover's suppositions are all such layers.
#pragma once

#include "dimguard/symbolic/impl/algebra.hpp"

namespace dimguard::detail::algebra {

/// A map from nodes, which allocates nothing while it is empty. Adding a key moves the values.
template <class Value>
class NodeMap {
 public:
  struct Slot {
    const Expr* key = nullptr;
    Value value{};
  };

  const Value* find(const Expr& key) const {
    if (count_ == 0) return nullptr;
    const Slot& slot = place(key);
    return slot.key == nullptr ? nullptr : &slot.value;
  }

  Value& operator[](const Expr& key) {
    if (4 * count_ >= 3 * capacity_) grow();
    Slot& slot = place(key);
    if (slot.key == nullptr) ++count_;
    slot.key = &key;
    return slot.value;
  }

  /// Unused slots have no key.
  std::span<const Slot> slots() const { return {slots_.get(), capacity_}; }

 private:
  Slot& place(const Expr& key) const {
    for (std::size_t i = key.hash;; ++i) {
      Slot& slot = slots_[i & (capacity_ - 1)];
      if (slot.key == nullptr || slot.key == &key) return slot;
    }
  }

  void grow() {
    const std::span<const Slot> old = slots();
    const std::unique_ptr<Slot[]> owner = std::move(slots_);
    capacity_ = old.empty() ? 16 : 2 * old.size();
    slots_.reset(new Slot[capacity_]);
    for (const Slot& slot : old) {
      if (slot.key != nullptr) place(*slot.key) = slot;
    }
  }

  std::unique_ptr<Slot[]> slots_;
  std::size_t capacity_ = 0;
  std::size_t count_ = 0;
};

/// An immutable list, newest first, so that an inner layer extends an outer one's without copying it.
struct Link {
  const Expr* node;
  const Link* next;
};

/// What was learned about one node. A fact is a condition, or the left side of a rule.
struct Knowledge {
  Range range;                ///< for a condition, 1 or 0
  std::int64_t multiple = 0;  ///< if not 0, the rule `multiple * node == replacement`
  Dim replacement;
  const Link* mentions = nullptr;  ///< for a symbol, the facts that it occurs in
  const Link* products = nullptr;  ///< for an atom, the products with a rule that start with it
  bool current = false;            ///< a fact that has not been replaced by a new spelling
};

/// Answers, each valid while its stamp is the layer's.
struct Memo {
  Dim simplified;
  Range range;
  std::uint32_t simplified_at = 0;
  std::uint32_t plainest_at = 0;
  std::uint32_t range_at = 0;
  std::uint32_t undecided_at = 0;
  std::uint32_t searched_at = 0;
  Truth verdict = Truth::Unknown;  ///< once found, it stands for good
};

/// The work left to one question. When it runs out, answers get weaker, never wrong.
struct Budget {
  int steps = 20'000;
  int suppositions = 96;
  int depth = 0;
};

class Scope final : public RangeSource {
 public:
  enum class Purpose : std::uint8_t { Lasting, Supposing };

  // learn.ipp

  DIMGUARD_INLINE Scope(Table& table, Budget& budget, const Scope* outer);
  /// A layer on top of `outer`, which must not change while this lives.
  DIMGUARD_INLINE Scope(const Scope& outer, Purpose purpose);
  /// False on a contradiction, after which the layer is only fit to be dropped.
  DIMGUARD_INLINE bool learn(Cond cond);
  /// Makes this very spelling true, and derives nothing from it.
  DIMGUARD_INLINE void mark_true(Cond cond);
  /// Takes over what a layer directly on top has learned.
  DIMGUARD_INLINE void commit(const Scope& inner);

  // simplify.ipp

  DIMGUARD_INLINE Dim simplify(Dim dim);
  DIMGUARD_INLINE Cond simplify(Cond cond);
  DIMGUARD_INLINE Range node_range(const Expr& expr) override;

  // prove.ipp

  /// Simplifies, and then tries to refute the condition and its opposite, case by case.
  DIMGUARD_INLINE Truth decide(Cond cond);
  /// Whether every case of what this layer has learned leads to a contradiction.
  DIMGUARD_INLINE bool is_impossible(int splits);
  DIMGUARD_INLINE Interval bounds(Dim dim);
  /// Simplifies, and then tries whether the spelling of one case fits the other as well.
  DIMGUARD_INLINE Dim plainest(Dim dim);

  /// Whether `plainest` has been seen to leave the node as it is, since the last fact.
  bool is_plainest(const Expr& expr) const {
    const Memo* memo = memo_.find(expr);
    return memo != nullptr && memo->simplified_at == stamp_ && identical(memo->simplified, expr.dim) &&
           (expr.choices == 0 || memo->plainest_at == stamp_);
  }

  // thorough.ipp

  /// Where `decide` has no answer, searches for a proof from the `assumptions` of all layers.
  DIMGUARD_INLINE Truth decide_thoroughly(Cond cond);
  DIMGUARD_INLINE Dim simplify_thoroughly(Dim dim);

  std::vector<const Symbol*> fixed_inputs;
  const Dims* assumptions = nullptr;  ///< what this layer has learned, as it was stated

 private:
  /// The innermost layer's record, or a blank one.
  const Knowledge& known(const Expr& expr) const {
    static constexpr Knowledge nothing{};
    for (const Scope* layer = this; layer != nullptr; layer = layer->outer_) {
      if (const Knowledge* found = layer->knowledge_.find(expr)) return *found;
    }
    return nothing;
  }

  // learn.ipp
  DIMGUARD_INLINE Knowledge& edit(const Expr& expr);
  DIMGUARD_INLINE bool learn_simplified(const Expr& cond);
  DIMGUARD_INLINE bool learn_range(Dim dim, Range range, const Expr* fact);
  DIMGUARD_INLINE bool learn_equality(const Expr& cond);
  DIMGUARD_INLINE void add_rule(const Expr& node, std::int64_t multiple, Dim replacement);
  DIMGUARD_INLINE void require_within(Dim dim, Range range);
  DIMGUARD_INLINE void record(const Expr& fact, Dim also = 0);
  DIMGUARD_INLINE void wake(const Expr& subject, bool eliminated);
  DIMGUARD_INLINE bool revisit(const Expr& fact);
  DIMGUARD_INLINE void revisit_rule(const Expr& node);
  DIMGUARD_INLINE void note_fixed_inputs(const Expr& symbol);

  // simplify.ipp
  DIMGUARD_INLINE Dim simplify_node(const Expr& expr);
  DIMGUARD_INLINE Dim follow_rules(const Expr& expr);
  /// One round of simplification that does not use the node's own rule or truth.
  DIMGUARD_INLINE Dim rebuild(const Expr& expr);
  DIMGUARD_INLINE Dim rebuild_sum(const Expr& expr);
  DIMGUARD_INLINE Dim rebuild_division(Kind kind, Dim a, Dim b);
  DIMGUARD_INLINE bool cancel(Dim& a, Dim& b);
  DIMGUARD_INLINE Dim rebuild_extremum(Kind kind, Dims& operands);
  DIMGUARD_INLINE Dim rebuild_broadcast(Dims& operands);
  DIMGUARD_INLINE Dim rebuild_select(const Expr& expr);
  DIMGUARD_INLINE Dim rebuild_comparison(const Expr& expr);
  /// A rule `multiple * part == replacement` for a part of a monomial.
  struct Rule {
    const Expr* part = nullptr;
    std::int64_t multiple = 0;
    Dim replacement;
  };
  DIMGUARD_INLINE Rule rule_for(const Expr& atom, const Expr& monomial);
  /// Applies the rules within the terms. If `may_scale`, multiplies `sum` so that they apply; returns the factor.
  DIMGUARD_INLINE std::int64_t apply_rules(Poly& sum, bool may_scale);
  DIMGUARD_INLINE bool holds(Cond cond);

  // prove.ipp
  class BoundSearch;
  DIMGUARD_INLINE Truth settle_comparison(Kind kind, Dim operand);
  DIMGUARD_INLINE bool may_suppose() const;
  DIMGUARD_INLINE bool refutes(Cond cond, int splits);
  DIMGUARD_INLINE Dims choose_cases();
  DIMGUARD_INLINE Dims cases_within(Dim dim);

  // empty_cases.ipp
  /// An equal formula that tests for empty sizes once, at its top; `dim` itself unless that is shorter.
  DIMGUARD_INLINE Dim lift_empty_cases(Dim dim);

  // witness.ipp
  class WitnessSearch;
  /// Whether sizes were found that fit the facts, and at which a condition holds, or fails.
  struct Witnesses {
    bool holds = false;
    bool fails = false;
    bool fit_all_facts = false;  ///< rather than those about the condition's own symbols
  };
  DIMGUARD_INLINE Witnesses find_witnesses(Cond cond) const;

  // thorough.ipp
  class Respelling;
  DIMGUARD_INLINE Dims assumptions_near(Cond cond) const;

  Table* table_;
  Budget* budget_;
  const Scope* outer_;
  int suppositions_ = 0;                // how many layers down to a lasting one
  std::uint64_t supposed_symbols_ = 0;  // the mask of all that those layers were told
  std::uint32_t stamp_ = 1;             // grows with each edit
  NodeMap<Knowledge> knowledge_;
  NodeMap<Memo> memo_;
  Dims recorded_;  // the facts of this layer
  Dims pending_;   // conditions that `learn` has yet to take in
  Dims woken_;     // facts that `learn` has yet to look at again
};

/// How many of a symbol's newest facts are searched. Older ones still apply through their other symbols.
inline constexpr int recent_facts = 48;

/// Of those, how many a supposition follows that bring in other symbols. Where each layer of a model ties a dimension
/// of its own to a shared one, a question about one layer would otherwise go through them all.
inline constexpr int side_facts = 4;

/// The size past which a formula is judged by the ranges of its parts alone, and a fact is respelled only when a part
/// of it is eliminated. Such formulas grow with each layer of a model, and each search would go through all of them.
inline constexpr std::uint32_t largest_searched = 128;

/// Whether a formula is small enough for a proof by cases to have a chance.
constexpr bool is_tractable(Dim dim) {
  return is_number(dim) || (expr_of(dim)->size <= 96 && __builtin_popcountll(expr_of(dim)->symbol_mask) <= 6);
}

}  // namespace dimguard::detail::algebra
