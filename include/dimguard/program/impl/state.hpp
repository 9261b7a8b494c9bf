// The non-template core of a program.
#pragma once

#include <unordered_map>

#include "dimguard/infer/impl/inference.hpp"
#include "dimguard/program/any_program.hpp"
#include "dimguard/program/impl/names.hpp"
#include "dimguard/program/options.hpp"
#include "dimguard/sizes/impl/ledger.hpp"

namespace dimguard::detail {

struct Proposals;

/// While `edits` is 0, the graph is the one in the file.
struct ProgramState final : SizeLedger {
  DIMGUARD_INLINE ProgramState(Model source, PolicyValue checked, ProgramOptions given, const ShapeRules& builtin);

  Model model;
  ProgramOptions options;  ///< without `dimensions`, which the ledger has
  Inference inference;
  std::size_t reported_freezes = 0;
  Cond recorded_ranges{true};  ///< what the model's metadata says

  FreshNames names;
  /// Small constants and computed sizes that have been made, by a key that spells them, for sharing.
  std::unordered_map<std::string, ValueData*> shared_values;
  std::vector<OpsetImport> offered_domains;  ///< to be imported with their first node
  std::shared_ptr<Proposals> proposals;      ///< the rewriter's notes, made on first use

  DIMGUARD_INLINE std::vector<Cond> assumptions() const override;

 private:
  DIMGUARD_INLINE std::string why_no_example(const Symbol& symbol) const override;
  void after_guard() override { inference.simplify_all(); }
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

/// Reports the dimensions that the program's own operators have forced to a number since the last call: a warning for
/// AUTO, and `PolicyError` for DYNAMIC. Those with a hint past `strongest` are left to the caller.
DIMGUARD_INLINE void report_freezes(ProgramState& state, Hint strongest = Hint::Dynamic);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/emitter.ipp"
#include "dimguard/program/impl/freezes.ipp"
#include "dimguard/program/impl/program.ipp"
#include "dimguard/program/impl/size_values.ipp"
#endif
