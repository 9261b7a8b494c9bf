// The ledger's guards.
#pragma once

#include "dimguard/sizes/impl/protection.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE std::string describe_asker(const Guard& asker) {
  return concat(asker.source.file.empty() ? "" : concat(asker.source.file, ':', asker.source.line, ": "),
                asker.pass.empty() ? "" : concat("pass ", asker.pass, ": "), asker.node,
                asker.node.empty() ? "" : ": ");
}

DIMGUARD_INLINE std::int64_t SizeLedger::example_of(Dim dim, const Guard& asker) const {
  Protection(*this, asker).check_symbols(dim);
  const std::optional<std::int64_t> value = evaluate(dim, [&](const Symbol& symbol) {
    const DimensionState* found = dimension(symbol);
    if (found == nullptr) {
      raise<PolicyError>(
          concat(describe_asker(asker), "the size ", quote(symbol.name), " has no example: ", why_no_example(symbol)));
    }
    if (!found->stated.example) {
      raise<PolicyError>(concat(describe_asker(asker), "dimension ", quote(symbol.name),
                                " has no example; give one, as in --example ", printable(symbol.name), "=2"));
    }
    return found->stated.example;
  });
  if (!value) raise<PolicyError>(concat(describe_asker(asker), printable(to_string(dim)), " overflows at the example"));
  return *value;
}

DIMGUARD_INLINE void SizeLedger::report_fixed(const Guard& cause) {
  for (DimensionState& each : dimensions) {
    const Dim size = facts().simplify(each.size);
    if (each.reported_static || !constant(size)) continue;
    each.reported_static = true;
    findings.push_back({Level::Warning, "specialization",
                        concat("dimension ", quote(each.stated.name), " is fixed to ", size), cause.node, cause.pass,
                        cause.source});
  }
}

/// Unless the owner states `guard.cond`, the caller has made sure that it holds at the example.
DIMGUARD_INLINE void SizeLedger::record(Guard guard, bool is_stated) {
  const std::string spelled = printable(to_string(guard.cond));
  if (stop_if_static) {
    Facts trial(symbols, facts());
    trial.assume(guard.cond);
    for (const DimensionState& each : dimensions) {
      if (constant(facts().simplify(each.size)) || !constant(trial.simplify(each.size))) continue;
      raise<PolicyError>(concat(describe_asker(guard), "the guard ", spelled, " makes dimension ",
                                quote(each.stated.name), " static"));
    }
  }
  if (!facts().assume(guard.cond)) {
    if (is_stated) raise<ModelError>(concat(describe_asker(guard), spelled, " fails at every size"));
    raise<PolicyError>(concat(describe_asker(guard), "the model can't run at the example sizes, where ", spelled));
  }
  if (!is_stated) {
    findings.push_back({Level::Warning, "guard", concat("the program now holds only where ", spelled), guard.node,
                        guard.pass, guard.source});
  }
  report_fixed(guard);
  guards.push_back(std::move(guard));
  ++edits;
  after_guard();
}

DIMGUARD_INLINE void SizeLedger::record_check(Guard check) { record(std::move(check), true); }

DIMGUARD_INLINE bool SizeLedger::take_guard(Cond cond, Guard asker) {
  const Truth truth = facts().decide(cond, Effort::Thorough);
  if (truth != Truth::Unknown) return truth == Truth::True;
  const Cond plain = facts().simplify(cond);
  const bool holds = example_of(indicator(plain), asker) != 0;
  asker.cond = holds ? plain : !plain;
  Protection(*this, asker).check_ties(asker.cond);
  record(std::move(asker), false);
  return holds;
}

DIMGUARD_INLINE std::int64_t SizeLedger::take_specialization(Dim dim, Guard asker) {
  const Dim plain = facts().simplify(dim);
  const std::int64_t size = example_of(plain, asker);
  take_guard(plain == size, std::move(asker));
  return size;
}

}  // namespace dimguard::detail
