#pragma once

#include "dimguard/sizes/context.hpp"
#include "dimguard/sizes/impl/ledger.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard {
namespace detail {

class OwnLedger final : public SizeLedger {
 public:
  explicit OwnLedger(PolicyInfo checked) : SizeLedger(checked) { facts_ = std::make_shared<Facts>(symbols); }
  std::vector<Cond> assumptions() const override { return assumed; }

  /// A pass could have captured a reference to the context.
  void expect_owner(const char* what) const {
    if (running == nullptr) return;
    raise<PolicyError>(concat("pass ", running->holder, ": only the owner of the sizes may ", what,
                              "; a pass does so within a scope()"));
  }

  std::vector<Cond> assumed;

 private:
  std::string why_no_example(const Symbol& symbol) const override {
    return is_given_up(symbol.dim) ? "its formula was given up" : "it belongs to a scope";
  }
};

}  // namespace detail

DIMGUARD_INLINE BasicSizeContext::BasicSizeContext(PolicyInfo policy, std::vector<DimensionHint> examples)
    : SizeQueries(nullptr, nullptr), owned_(std::make_unique<detail::OwnLedger>(policy)) {
  ledger_ = owned_.get();
  facts_ = &owned_->facts();
  detail::add_policy_axes(policy, examples);
  for (const AxisInfo& axis : policy.axes) {
    for (const DimensionHint& stated : examples) {
      if (stated.name == axis.name && ledger_->symbols.find(axis.name) == nullptr) declare(stated);
    }
  }
  for (const DimensionHint& stated : examples) {
    if (!policy.names(stated.name)) declare(stated);
  }
}

DIMGUARD_INLINE BasicSizeContext::BasicSizeContext(BasicSizeContext&&) noexcept = default;
DIMGUARD_INLINE BasicSizeContext& BasicSizeContext::operator=(BasicSizeContext&&) noexcept = default;
DIMGUARD_INLINE BasicSizeContext::~BasicSizeContext() = default;

DIMGUARD_INLINE Dim BasicSizeContext::declare(std::string_view name) {
  const Symbol* symbol = ledger_->symbols.find(name);
  const detail::DimensionState* known = symbol == nullptr ? nullptr : ledger_->dimension(*symbol);
  return known == nullptr ? declare({.name = std::string(name)}) : known->size;
}

DIMGUARD_INLINE Dim BasicSizeContext::declare(const DimensionHint& stated) {
  owned_->expect_owner("declare a dimension");
  const Symbol* symbol = ledger_->symbols.find(stated.name);
  if (stated.name.empty() || (symbol != nullptr && ledger_->dimension(*symbol) != nullptr)) {
    detail::raise<UsageError>(
        detail::concat("a new dimension needs a name of its own, which ", detail::quote(stated.name), " is not"));
  }
  // It is listed only once nothing can go wrong.
  detail::DimensionState made{.stated = stated};
  if (!stated.formula.empty()) made.size = parse_dim(stated.formula);
  const bool is_free = stated.formula.empty();
  Hint unstated = is_free ? ledger_->policy.hint : Hint::Static;
  for (const Symbol* root : symbols_of(made.size)) {
    if (const detail::DimensionState* known = ledger_->dimension(*root))
      unstated = std::max(unstated, *known->stated.hint);
  }
  ledger_->settle_hint(made, unstated);
  made.symbol = ledger_->symbols.input(stated.name);
  if (is_free && !made.stated.size) made.size = made.symbol;
  ledger_->assume_range(made);
  return (ledger_->declare(stated.name) = made).size;
}

DIMGUARD_INLINE void BasicSizeContext::assume(Cond cond) {
  owned_->expect_owner("assume a fact");
  if (!facts_->assume(cond))
    detail::raise<UsageError>(detail::printable(detail::concat(cond, " contradicts what is known of the sizes")));
  owned_->assumed.push_back(cond);
  ledger_->report_fixed({});
}

DIMGUARD_INLINE BasicSizeAccess::BasicSizeAccess(detail::SizeLedger& ledger)
    : SizeQueries(&ledger, &ledger.facts()), place_{.pass = std::string(ledger.running->holder)} {}

DIMGUARD_INLINE void BasicSizeAccess::report(Level level, std::string rule, std::string message) {
  ledger_->findings.push_back({level, std::move(rule), std::move(message), place_.node, place_.pass, place_.source});
}

DIMGUARD_INLINE bool BasicSizeAccess::take_guard(Cond cond) { return ledger_->take_guard(cond, place_); }

DIMGUARD_INLINE std::int64_t BasicSizeAccess::take_specialization(Dim dim) {
  return ledger_->take_specialization(dim, place_);
}

DIMGUARD_INLINE std::int64_t BasicSizeAccess::static_size(Dim dim) const {
  const MaybeConstant number = constant(dim);
  if (number) return number.value();
  detail::raise<PolicyError>(detail::describe_asker(place_) + detail::printable(to_string(dim)) + " is not a number");
}

}  // namespace dimguard
