// What `verify` and `debug` are told, and what they tell.
#pragma once

#include "dimguard/backend/backend.hpp"
#include "dimguard/verify/compare.hpp"

namespace dimguard {

/// A number for each of some input dimensions.
using NamedSizes = std::vector<NamedSize>;

/// How a program is checked.
struct CheckOptions {
  /// All made inputs follow from this and their sizes.
  std::uint64_t seed = 0;
  /// Sizes to try in place of chosen ones. Dimensions that an entry leaves out are chosen to fit it.
  std::vector<NamedSizes> sizes{};
  /// Inputs to use in place of made ones.
  std::vector<Inputs> inputs{};
  Tolerance tolerance{};  ///< How far results may be apart.
  /// For the evaluator. Without a step cap, a run may take a million steps: random inputs can make a loop endless.
  RunOptions run{};
  /// `verify` runs both programs on it, in place of the evaluator. `debug` compares each node on it with the evaluator.
  std::optional<AnyBackend> backend{};
  /// Called before each piece of work. `total` is 0 if it is not known.
  std::function<void(std::size_t done, std::size_t total, std::string_view what)> progress{};
};

namespace detail {
struct Excerpt;
}  // namespace detail

/// The few nodes and the inputs that show one finding. It shares the program's weights, and may outlive the program.
struct Reproducer {
  std::size_t finding = 0;                           ///< Its place among the report's findings.
  std::shared_ptr<const detail::Excerpt> excerpt{};  ///< The nodes and their inputs.
};

/// Makes `folder` a test case: `model.onnx`, `rewritten.onnx` if the finding is about a rewrite, and
/// `test_data_set_0/` with the inputs and the outputs of `model.onnx`. Throws `FileError`.
DIMGUARD_INLINE void save(const Reproducer& reproducer, const std::string& folder);

/// What a check found.
struct CheckReport {
  /// An error for each fault, and a "not-checked" note for what could not be checked.
  std::vector<Finding> findings{};
  std::vector<Reproducer> reproducers{};  ///< A small model for each finding that has one.
  std::vector<NamedSizes> sizes{};        ///< Those at which the original ran.
  std::size_t compared = 0;               ///< Runs for `verify`, nodes for `debug`, edits for a `DebugObserver`.
  std::size_t unchecked = 0;              ///< Likewise, those that could not be compared.

  /// Whether there is no error. A check that had work to do and could compare nothing has not passed.
  DIMGUARD_INLINE bool passed() const;
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/verify/impl/report.ipp"
#endif
