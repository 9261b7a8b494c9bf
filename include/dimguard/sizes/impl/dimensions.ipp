// The ledger's dimensions: declaring them, and checking their hints against the policy.
#pragma once

#include <algorithm>
#include <utility>

#include "dimguard/sizes/impl/ledger.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE SizeLedger::SizeLedger(PolicyInfo checked) : policy(checked) {
  // One formula that is given up often leads to hundreds, so each pass gets one note.
  symbols.on_give_up([this](const std::string& message) {
    const std::string pass(running == nullptr ? "" : running->holder);
    const auto repeats = [&](const Finding& said) { return said.rule == "formula-given-up" && said.pass == pass; };
    if (std::any_of(findings.rbegin(), findings.rend(), repeats)) return;
    findings.push_back({Level::Note, "formula-given-up", message, "", pass});
  });
}

DIMGUARD_INLINE const DimensionState* SizeLedger::dimension(const Symbol& symbol) const {
  const bool listed =
      symbol.index < dimension_of_symbol_.size() && dimension_of_symbol_[symbol.index] < dimensions.size();
  return listed ? &dimensions[dimension_of_symbol_[symbol.index]] : nullptr;
}

DIMGUARD_INLINE DimensionState* SizeLedger::dimension(const Symbol& symbol) {
  return const_cast<DimensionState*>(std::as_const(*this).dimension(symbol));
}

DIMGUARD_INLINE DimensionState& SizeLedger::declare(std::string_view name) {
  const Symbol& symbol = *as_symbol(symbols.input(name));
  if (DimensionState* known = dimension(symbol)) return *known;
  dimension_of_symbol_.resize(std::max<std::size_t>(dimension_of_symbol_.size(), symbol.index + 1U), SIZE_MAX);
  dimension_of_symbol_[symbol.index] = dimensions.size();
  dimensions.push_back({.stated = {std::string(name)}, .symbol = symbol.dim, .size = symbol.dim});
  return dimensions.back();
}

DIMGUARD_INLINE void SizeLedger::forget(const Symbol& symbol) {
  const std::size_t place = std::exchange(dimension_of_symbol_[symbol.index], SIZE_MAX);
  dimensions.erase(dimensions.begin() + static_cast<std::ptrdiff_t>(place));
  for (std::size_t& later : dimension_of_symbol_) later -= later > place && later != SIZE_MAX ? 1 : 0;
  std::erase_if(ranges, [&](Cond range) { return std::ranges::count(symbols_of(range), &symbol) > 0; });
}

DIMGUARD_INLINE void SizeLedger::settle_hint(DimensionState& dimension, Hint unstated) const {
  DimensionHint& stated = dimension.stated;
  const std::string name = quote(stated.name);
  stated.hint = stated.hint.value_or(stated.size ? Hint::Static : unstated);
  if (stated.size && *stated.hint != Hint::Static) {
    raise<UsageError>(concat("dimension ", name, " has a size, so it can't be ", *stated.hint));
  }
  if (*stated.hint == Hint::Static && stated.formula.empty() && !stated.size) {
    stated.size = stated.example;
    if (!stated.size && policy.per_dimension && policy.axes.empty()) {
      raise<PolicyError>(concat("the policy names no axis, so dimension ", name, " would be STATIC; add dg::Dynamic<\"",
                                printable(stated.name), "\"> to it"));
    }
    if (!stated.size) {
      raise<PolicyError>(concat("dimension ", name, " is STATIC but has no size; state it, as in --dim ",
                                printable(stated.name), "=1"));
    }
  }
  if (*stated.hint > policy.hint) {
    raise<PolicyError>(
        concat("dimension ", name, " is ", *stated.hint, ", but the policy allows at most ", policy.hint));
  }
  if (!keeps_example(*stated.hint)) stated.example.reset();
  const std::int64_t most = stated.max.value_or(Interval::unbounded_above);
  if (stated.min < 0 || most < stated.min)
    raise<UsageError>(concat("dimension ", name, " has an empty or negative range"));
  for (const std::optional<std::int64_t>& size : {stated.size, stated.example}) {
    if (!size || (stated.min <= *size && *size <= most)) continue;
    raise<UsageError>(concat("the size ", *size, " of dimension ", name, " is outside its range ", stated.min, "..",
                             stated.max ? concat(most) : ""));
  }
  if (stated.size) dimension.size = *stated.size;
}

DIMGUARD_INLINE void SizeLedger::assume_range(DimensionState& dimension) {
  const DimensionHint& stated = dimension.stated;
  const auto within = [&](Dim size) { return size >= stated.min && (stated.max ? size <= *stated.max : Cond(true)); };
  if (!facts().assume(within(dimension.size))) {
    raise<UsageError>(concat("the range of dimension ", quote(stated.name), " contradicts the other hints"));
  }
  dimension.reported_static = static_cast<bool>(constant(dimension.size));
  if (dimension.reported_static) return;
  if (stated.min > 0 || stated.max) ranges.push_back(within(dimension.symbol));
  if (!identical(dimension.size, dimension.symbol)) ranges.push_back(dimension.symbol == dimension.size);
}

DIMGUARD_INLINE std::vector<Dimension> SizeLedger::list_dimensions() const {
  std::vector<Dimension> list;
  list.reserve(dimensions.size());
  for (const DimensionState& each : dimensions) {
    const DimensionHint& stated = each.stated;
    list.push_back({stated.name, *stated.hint, stated.min, stated.max, facts().simplify(each.size)});
  }
  return list;
}

DIMGUARD_INLINE Dim SizeLedger::size_named(std::string_view name) const {
  const Symbol* symbol = symbols.find(name);
  if (const DimensionState* found = symbol == nullptr ? nullptr : dimension(*symbol)) {
    return facts().simplify(found->size);
  }
  std::vector<std::string> others;
  for (const DimensionState& each : dimensions) others.push_back(each.stated.name);
  raise<UsageError>("there is no dimension " + quote(name) + suggestion(name, others));
}

DIMGUARD_INLINE Dim SizeLedger::resolved(Dim dim) const {
  return substitute(dim, [&](const Symbol& symbol) {
    const DimensionState* found = dimension(symbol);
    return found == nullptr ? symbol.dim : found->size;
  });
}

DIMGUARD_INLINE const char* SizeLedger::refusal_by_dimension(NeedsValue needs) const {
  std::vector<AxisInfo> axes;
  for (const DimensionState& each : dimensions) {
    axes.push_back({each.stated.name, *each.stated.hint, each.stated.min, each.stated.max.value_or(INT64_MAX)});
  }
  return refusal({policy.backed, policy.hint, true, axes}, needs);
}

DIMGUARD_INLINE void add_policy_axes(const PolicyInfo& policy, std::vector<DimensionHint>& hints) {
  for (const AxisInfo& axis : policy.axes) {
    const auto given = std::find_if(hints.begin(), hints.end(), [&](const auto& h) { return h.name == axis.name; });
    DimensionHint& hint = given == hints.end() ? hints.emplace_back(DimensionHint{std::string(axis.name)}) : *given;
    const Hint stated = hint.hint.value_or(hint.size ? Hint::Static : axis.hint);
    // AUTO allows a pass to fix the size, so the owner may too.
    if (stated != axis.hint && (stated != Hint::Static || axis.hint != Hint::Auto)) {
      raise<PolicyError>(
          concat("dimension ", quote(axis.name), " is ", axis.hint, " in the policy, so it can't be ", stated));
    }
    hint.hint = stated;
    hint.min = std::max(hint.min, axis.min);
    if (axis.max < hint.max.value_or(INT64_MAX)) hint.max = axis.max;
  }
}

}  // namespace dimguard::detail
