// The door: the one place where a model and its hints are checked against a policy and become a program.
#pragma once

#include "dimguard/program/impl/metadata_keys.hpp"
#include "dimguard/program/program.hpp"

namespace dimguard::detail {

/// Types the inputs from their declarations and the hints, assumes the ranges, and infers the model. `findings` are
/// those of reading it.
DIMGUARD_INLINE std::unique_ptr<ProgramState> open_program(Model model, PolicyValue policy, ProgramOptions options,
                                                           std::vector<Finding> findings = {});

/// The range and the example that a file gives an axis. They stay with it when the caller renames it.
struct StatedAxis {
  const ValueData* input = nullptr;
  std::size_t axis = 0;
  DimensionHint hint{};
};

struct ModelSource {
  Model model{};
  std::vector<Finding> findings{};
  std::vector<StatedAxis> axes{};
};

/// `open_program`, where the file's own hints fill in what the caller's leave open.
DIMGUARD_INLINE std::unique_ptr<ProgramState> open_source(ModelSource source, PolicyValue policy,
                                                          ProgramOptions options);

/// Like `open_program`, but compares no declarations and reports no frozen dimensions: for a model that we made.
DIMGUARD_INLINE std::unique_ptr<ProgramState> open_quietly(Model model, PolicyValue policy, ProgramOptions options,
                                                           const ShapeRules& builtin);

/// Spells a condition on the dimensions with the names that the file's inputs have.
DIMGUARD_INLINE Cond spelled_by_inputs(const ProgramState& state, Cond cond);

/// Adds a condition, so spelled, to the model's metadata under `ranges_key`.
DIMGUARD_INLINE void record_range(ProgramState& state, Cond cond);

/// The options that give a copy of the model the same dimensions.
DIMGUARD_INLINE ProgramOptions options_of(const ProgramState& state);

/// An independent program with the same graph, hints and guards, inferred anew. Hints that are stronger than `policy`
/// allows are weakened to it, and AUTO is raised to a DYNAMIC policy.
DIMGUARD_INLINE std::unique_ptr<ProgramState> copy_program(const ProgramState& state, PolicyValue policy);

}  // namespace dimguard::detail

namespace dimguard {

/// An independent copy. It shares only the weights, which are immutable.
template <class P>
Program<P> clone(const Program<P>& program) {
  return detail::ProgramAccess::make<P>(detail::copy_program(detail::state_of(program), detail::policy_value<P>));
}

/// A copy under the policy `P`: the only way from one policy to another. Symbolic dimensions take `P`'s hints, and each
/// that is weakened, narrowed or fixed gets a finding. Guards are kept. A STATIC policy needs an example or a guard for
/// every dimension; else this throws `PolicyError`. A copy that a pass makes has no examples.
template <class P>
Program<P> with_policy(const AnyProgram& program) {
  return detail::ProgramAccess::make<P>(detail::copy_program(detail::state_of(program), detail::policy_value<P>));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/open.ipp"
#endif
