// Choosing passes by name, and running them.
#pragma once

#include "dimguard/cli/impl/invocation.hpp"

namespace dimguard::detail::cli {

/// The built-in passes, then the user's. Throws `UsageError` if two share a name.
DIMGUARD_INLINE std::vector<AnyPass> known_passes(const Invocation& invocation);

/// --passes, --skip and --target, for the commands that rewrite.
DIMGUARD_INLINE std::vector<Option> pass_options();

/// What --passes and --skip select. By default that is the built-in pipeline, the user's passes, and the pipeline again
/// if they changed anything.
class PassChoice {
 public:
  /// Throws `UsageError` for a name that no pass has.
  DIMGUARD_INLINE explicit PassChoice(const Invocation& invocation);
  /// Throws `UsageError` with the compiler's sentence, before any edit, if the policy does not admit a pass.
  DIMGUARD_INLINE PipelineReport run(const AnyProgram& program, PipelineOptions options = {}) const;

 private:
  std::vector<AnyPass> passes_;
  std::vector<std::string> skipped_;
  bool is_default_;
};

}  // namespace dimguard::detail::cli

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/cli/impl/pass_choice.ipp"
#endif
