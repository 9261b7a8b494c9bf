// The one place where dimensions are recorded and guards are taken, for a `SizeContext` and a program alike.
#pragma once

#include <memory>
#include <span>

#include "dimguard/policy/needs.hpp"
#include "dimguard/sizes/dimension.hpp"
#include "dimguard/symbolic/impl/facts.hpp"

namespace dimguard::detail {

struct ValueData;

struct DimensionState {
  DimensionHint stated;        ///< with `hint` filled in, and without the example unless the policy keeps it
  Dim symbol{};                ///< the symbol of its name
  Dim size{};                  ///< what formulas use: the symbol, or the stated number or formula
  ValueData* input = nullptr;  ///< in a graph: the first input that has it; null if only formulas name it
  std::size_t axis = 0;
  /// If no input has it: its value from the symbols of those that do, as `(dim("2*n + 1") - 1) // 2`.
  std::optional<Dim> derivation{};
  bool reported_static = false;
};

/// Code that is running with declared needs. Where such code runs more, a guard takes the rights of both.
struct Rights {
  std::string_view holder;
  NeedsValue needs;
  const Rights* outer;
};

class SizeLedger {
 public:
  DIMGUARD_INLINE explicit SizeLedger(PolicyInfo checked);
  virtual ~SizeLedger() = default;
  SizeLedger(const SizeLedger&) = delete;
  SizeLedger& operator=(const SizeLedger&) = delete;

  SymbolTable symbols;  // first, since all that follows points into it
  PolicyInfo policy;
  std::vector<DimensionState> dimensions;
  /// The stated ranges and formulas, over the dimensions' own symbols. Inputs that break one must not be run.
  std::vector<Cond> ranges;
  std::vector<Guard> guards;
  std::vector<Finding> findings;
  std::size_t edits = 0;            ///< counts the guards, and the changes to what they are about
  const Rights* running = nullptr;  ///< null while only the owner acts
  bool stop_if_static = false;      ///< refuse a guard that makes a dimension a number

  Facts& facts() const { return *facts_; }

  /// The dimension whose symbol this is, or null.
  DIMGUARD_INLINE const DimensionState* dimension(const Symbol& symbol) const;
  DIMGUARD_INLINE DimensionState* dimension(const Symbol& symbol);
  /// The dimension of this name, made on first use.
  DIMGUARD_INLINE DimensionState& declare(std::string_view name);
  /// Drops a dimension, with its range.
  DIMGUARD_INLINE void forget(const Symbol& symbol);
  /// Completes `dimension.stated` and checks it against the policy. `unstated` is the hint of a symbol that has none.
  DIMGUARD_INLINE void settle_hint(DimensionState& dimension, Hint unstated) const;
  DIMGUARD_INLINE void assume_range(DimensionState& dimension);
  /// Whether the policy keeps the example of a dimension with this hint.
  bool keeps_example(Hint hint) const { return policy.backed && !(policy.per_dimension && hint == Hint::Dynamic); }

  DIMGUARD_INLINE std::vector<Dimension> list_dimensions() const;
  /// What the dimension of this name is now. Raises `UsageError` if there is none.
  DIMGUARD_INLINE Dim size_named(std::string_view name) const;
  /// `dim` with each dimension's stated number or formula in the place of its symbol.
  DIMGUARD_INLINE Dim resolved(Dim dim) const;
  /// Like `refusal(policy, needs)`, by the hint that each dimension has: for passes that are chosen at run time.
  DIMGUARD_INLINE const char* refusal_by_dimension(NeedsValue needs) const;

  /// Answers `cond` from the example, unless it is decided already, and records the answer as a guard. `asker` names
  /// the pass and node. Raises `PolicyError`, and changes nothing, if a size in it has no example, or if it could
  /// narrow a dimension to which the running code has no right.
  DIMGUARD_INLINE bool take_guard(Cond cond, Guard asker);
  /// The example's value of `dim`, recorded likewise.
  DIMGUARD_INLINE std::int64_t take_specialization(Dim dim, Guard asker);
  /// Keeps a condition on the dimensions that the owner states, with the guards.
  DIMGUARD_INLINE void record_check(Guard check);
  /// Reports, in the name of `cause`, each dimension that has become a number since the last call.
  DIMGUARD_INLINE void report_fixed(const Guard& cause);

  /// What has been assumed besides `ranges` and `guards`.
  virtual std::vector<Cond> assumptions() const = 0;

 protected:
  std::shared_ptr<Facts> facts_;  ///< set by the derived class

 private:
  /// Why a symbol that is no dimension has no example.
  virtual std::string why_no_example(const Symbol& symbol) const = 0;
  virtual void after_guard() {}

  DIMGUARD_INLINE std::int64_t example_of(Dim dim, const Guard& asker) const;
  DIMGUARD_INLINE void record(Guard guard, bool is_stated);

  std::vector<std::size_t> dimension_of_symbol_;  // by symbol index
};

/// While it lives, `ledger.running` is as given.
class RunningAs {
 public:
  /// Code with these needs runs, within whatever runs already.
  RunningAs(SizeLedger& ledger, std::string_view holder, NeedsValue needs)
      : ledger_(ledger), rights_{holder, needs, ledger.running} {
    ledger.running = &rights_;
  }
  /// The owner's code runs, as an observer's hook does in the middle of a pass.
  explicit RunningAs(SizeLedger& ledger) : ledger_(ledger), rights_{{}, {}, ledger.running} {
    ledger.running = nullptr;
  }
  ~RunningAs() { ledger_.running = rights_.outer; }
  RunningAs(const RunningAs&) = delete;
  RunningAs& operator=(const RunningAs&) = delete;

 private:
  SizeLedger& ledger_;
  Rights rights_;
};

/// As in `file.cpp:3: pass name: node: `, without the parts that are empty.
DIMGUARD_INLINE std::string describe_asker(const Guard& asker);

/// Gives each named axis of the policy its hint and range among `hints`. Raises `PolicyError` where they disagree.
DIMGUARD_INLINE void add_policy_axes(const PolicyInfo& policy, std::vector<DimensionHint>& hints);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/sizes/impl/dimensions.ipp"
#include "dimguard/sizes/impl/guards.ipp"
#endif
