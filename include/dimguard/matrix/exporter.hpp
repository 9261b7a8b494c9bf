// The columns of the evaluation matrix.
#pragma once

#include "dimguard/passes/decompose.hpp"

namespace dimguard {

/// One way from a case to its outputs.
struct Exporter {
  /// What runs the program.
  enum class Runtime : std::uint8_t {
    Evaluator,    ///< The evaluator, on the program as it is.
    Reloaded,     ///< The evaluator, after saving the program and loading it again.
    OnnxRuntime,  ///< ONNX Runtime, on the saved file alone: we check no input for it.
  };

  bool backed = false;  ///< Whether the policy is `Backed`; else it is `Oblivious`.
  /// Whether a violated DYNAMIC hint, and a declared shape that conflicts, are errors. Else they are warnings.
  bool strict = true;
  passes::Decomposition decomposition = passes::Decomposition::None;  ///< How far operators are decomposed.
  /// Whether the default pipeline runs last.
  bool optimized = false;
  Runtime runtime = Runtime::Evaluator;  ///< What runs the result.

  /// Whether all their choices are the same.
  bool operator==(const Exporter&) const = default;
};

/// Its name: `oblivious` or `backed`; `strict` or `lenient`; `intact`, `decomposed` or `primitive`; `plain` or
/// `optimized`; `evaluator`, `reloaded` or `onnxruntime`; joined by hyphens.
DIMGUARD_INLINE std::string to_string(const Exporter& exporter);

/// Every combination; those with ONNX Runtime only in a build that has it.
DIMGUARD_INLINE std::vector<Exporter> all_exporters();

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/matrix/impl/exporters.ipp"
#endif
