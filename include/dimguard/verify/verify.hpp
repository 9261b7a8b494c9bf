// Whether two programs give the same results at many sizes.
#pragma once

#include "dimguard/rewrite/observer.hpp"
#include "dimguard/verify/report.hpp"

namespace dimguard {

/// Runs both programs on the same inputs, at sizes that the original's conditions and both programs' guards admit: 0,
/// 1, equal and unequal ones, and both sides of every `min`, `max` and `select`. The inputs include the constants that
/// either graph compares them with. Reports the smallest sizes at which they differ, and the first value that does; or
/// else the ranges, branches and outputs that no run reached. Inputs that the original can't run are skipped, and it is
/// an error if that leaves none, or only NaN. Throws `UsageError` for sizes in `options` that the original does not
/// have or admit.
DIMGUARD_INLINE CheckReport verify(const AnyProgram& original, const AnyProgram& rewritten,
                                   const CheckOptions& options = {});

namespace detail {
/// As `verify`, with the results of `reference` in place of an original's. It is given the program's arranged inputs,
/// and throws `EvaluationError` for those that it can't run.
DIMGUARD_INLINE CheckReport verify_against(const std::function<Data(const Data&)>& reference,
                                           const ProgramState& program, const CheckOptions& options);
}  // namespace detail

/// A pass has changed the program's results, or they could not be compared.
struct VerificationError : Error {
  /// Carries the report of the check that failed.
  VerificationError(const std::string& message, CheckReport found)
      : Error(message), report(std::make_shared<const CheckReport>(std::move(found))) {}
  std::shared_ptr<const CheckReport> report;  ///< Its errors name the pass.
};

/// After each pass that changes the program, verifies it against what it was before the first pass. Stops the pipeline
/// with a `VerificationError`. One observer serves one program.
class VerifyObserver : public Observer {
 public:
  /// Checks on inputs that are chosen by these options.
  explicit VerifyObserver(CheckOptions options = {}) : options_(std::move(options)) {}

  /// Keeps a copy to compare with.
  DIMGUARD_INLINE void before_pass(std::string_view pass, const AnyProgram& program) override;
  /// Compares, and throws `VerificationError` on a difference.
  DIMGUARD_INLINE void after_pass(const PassReport& report, const AnyProgram& program) override;

 private:
  CheckOptions options_;
  std::shared_ptr<const detail::ProgramState> original_;
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/verify/impl/verify.ipp"
#endif
