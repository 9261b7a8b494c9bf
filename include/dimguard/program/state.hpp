// The non-template core of a program.
#pragma once

#include <unordered_map>

#include "dimguard/infer/inference.hpp"
#include "dimguard/program/any_program.hpp"
#include "dimguard/program/names.hpp"
#include "dimguard/program/options.hpp"

namespace dimguard::detail {

struct Proposals;

struct DimensionState {
  DimensionHint stated;        ///< with `hint` filled in, and without the example unless the policy is Backed
  Dim symbol{};                ///< the symbol of its name
  Dim size{};                  ///< what the inputs' types use: the symbol, or the stated number or formula
  ValueData* input = nullptr;  ///< the first input that has it; null if only formulas name it
  std::size_t axis = 0;
  /// If no input has it: its value from the symbols of those that do, as `(dim("2*n + 1") - 1) // 2`.
  std::optional<Dim> derivation{};
  bool reported_static = false;
};

struct ProgramState {
  DIMGUARD_INLINE ProgramState(Model source, PolicyValue checked, ProgramOptions given, const ShapeRules& builtin);

  SymbolTable symbols;  // first, since all that follows points into it
  Model model;
  PolicyValue policy;
  ProgramOptions options;  ///< without `dimensions`, which are below
  Inference inference;

  std::vector<DimensionState> dimensions;
  std::vector<std::size_t> dimension_of_symbol;  ///< by symbol index, for the symbols of `dimensions`
  /// The stated ranges and formulas, over the dimensions' own symbols. Inputs that break one must not be run.
  std::vector<Cond> ranges;
  std::vector<Guard> guards;
  std::vector<Finding> findings;
  std::size_t reported_freezes = 0;

  /// Counts changes to the graph and its guards. While it is 0, the graph is the one in the file.
  std::size_t edits = 0;
  FreshNames names;
  /// Small constants and computed sizes that have been made, by a key that spells them, for sharing.
  std::unordered_map<std::string, ValueData*> shared_values;
  std::shared_ptr<Proposals> proposals;  ///< the rewriter's notes, made on first use

  Facts& facts() const { return *model.main->facts; }
  /// The dimension whose symbol this is, or null.
  DIMGUARD_INLINE const DimensionState* dimension(const Symbol& symbol) const;
};

struct ProgramAccess {
  template <class P>
  static Program<P> make(std::unique_ptr<ProgramState> state) {
    return Program<P>(std::move(state));
  }
  /// Throws `UsageError` if the program has been moved from.
  static DIMGUARD_INLINE ProgramState& state(const AnyProgram& program);
};

inline ProgramState& state_of(const AnyProgram& program) { return ProgramAccess::state(program); }

/// Answers `cond` from the example, unless it is decided already, and records the answer as a guard. `asker` names
/// the pass and node. Throws `PolicyError` if a size in it has no example.
DIMGUARD_INLINE bool take_guard(ProgramState& state, Cond cond, Guard asker);
/// The example's value of `dim`, recorded likewise.
DIMGUARD_INLINE std::int64_t take_specialization(ProgramState& state, Dim dim, Guard asker);

/// Keeps a condition on the input sizes that the program itself states, with the guards.
DIMGUARD_INLINE void record_check(ProgramState& state, Guard check);

/// Reports the dimensions that the program's own operators have forced to a number since the last call: a warning for
/// AUTO, and `PolicyError` for DYNAMIC. Those with a hint past `strongest` are left to the caller.
DIMGUARD_INLINE void report_freezes(ProgramState& state, Hint strongest = Hint::Dynamic);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/emitter.ipp"
#include "dimguard/program/impl/guards.ipp"
#include "dimguard/program/impl/program.ipp"
#include "dimguard/program/impl/size_values.ipp"
#endif
