// ONNX Runtime as a back end. Its library is loaded when it is first needed.
#pragma once

#include "dimguard/backend/backend.hpp"

namespace dimguard {

/// ONNX Runtime on the CPU. Its errors become `EvaluationError`, or `UnsupportedError` where it can't load the model.
/// The library is the file that the environment's `DIMGUARD_ONNXRUNTIME` names; else the one that is linked under
/// `DIMGUARD_WITH_ONNXRUNTIME`; else the system's, or that of an installed Python package.
struct OnnxRuntime {
  /// Whether it may rewrite the graph. Without, each node runs as it stands.
  bool optimize = false;
  /// Threads for one operator; 0 leaves the choice to it.
  int threads = 1;
  /// Whether inputs that have no elements are first tried in a child process. Some of its kernels crash on them, and
  /// that then becomes an `EvaluationError`. It needs `threads` to be 1.
  bool rehearse_empty_inputs = false;

  /// Its name in reports.
  static std::string name() { return "onnxruntime"; }
  /// Whether its library can be loaded.
  static DIMGUARD_INLINE bool is_available();
  /// Throws `UsageError` if it is not available.
  DIMGUARD_INLINE std::function<Data(const Data&)> prepare(const ModelView& model) const;
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/backend/impl/onnxruntime.ipp"
#endif
