// Giving a model back the batch dimension that its exporter fixed.
#pragma once

#include <map>

#include "dimguard/program/open.hpp"

namespace dimguard {

/// How a model is unfrozen.
struct UnfreezeOptions {
  /// Of the batch dimension. If empty, the one that the model has for it, or else "batch".
  std::string name{};
  /// The batch axis of inputs whose first axis it is not; nothing for an input that all samples share. For an output,
  /// the axis along which the samples' results are joined.
  std::map<std::string, std::optional<std::int64_t>> axes{};
};

/// Where an input or output of an unfrozen model holds the samples.
struct BatchAxis {
  std::string name;                   ///< Of the input or output.
  std::optional<std::size_t> axis{};  ///< Nothing if all samples share it.
  bool is_new = false;                ///< The original has dropped its batch axis here, so there is a new first one.
  std::int64_t groups = 1;            ///< The axis runs through the samples so many times, as the original's does.
};

/// How an unfrozen model takes and gives a batch.
struct Batching {
  std::string dimension;             ///< The name of the batch dimension.
  std::int64_t frozen_at = 1;        ///< The original's batch size.
  std::vector<BatchAxis> inputs{};   ///< In the order of the graph's inputs.
  std::vector<BatchAxis> outputs{};  ///< Likewise.
};

/// What `unfreeze` gives.
template <class P>
struct Unfrozen {
  Program<P> program;  ///< It takes any batch of at least 1.
  Batching batching;   ///< Where it holds the samples.
};

namespace detail {
/// Fills `batching`.
DIMGUARD_INLINE std::unique_ptr<ProgramState> unfreeze_program(const ProgramState& state,
                                                               const UnfreezeOptions& options, PolicyValue policy,
                                                               Batching& batching);
}  // namespace detail

/// A program under the policy `P` whose result on a batch is the result of `program` on each sample, joined along the
/// batch axis. Throws `ModelError`, which names the node and the reason, if there is none without a loop over the
/// samples, or if the samples of a model that is frozen above 1 may mix. Throws `UsageError` for axes that don't fit.
template <class P>
Unfrozen<P> unfreeze(const AnyProgram& program, const UnfreezeOptions& options = {}) {
  static_assert(P::hint != Hint::Static,
                "dimguard: an unfrozen program has a dimension, so its policy can't be STATIC");
  Batching batching;
  auto state = detail::unfreeze_program(detail::state_of(program), options, detail::policy_value<P>, batching);
  return {detail::ProgramAccess::make<P>(std::move(state)), std::move(batching)};
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/convert/impl/unfreeze.ipp"
#endif
