// ONNX Runtime as a back end. Needs its headers and library: the Meson feature `onnxruntime`.
#pragma once

#include "dimguard/check/backend.hpp"

namespace dimguard {

/// ONNX Runtime on the CPU. Its errors become `EvaluationError`, or `UnsupportedError` where it can't load the model.
struct OnnxRuntime {
  /// Whether it may rewrite the graph. Without, each node runs as it stands.
  bool optimize = false;
  /// Threads for one operator; 0 leaves the choice to it.
  int threads = 1;

  static std::string name() { return "onnxruntime"; }
  /// Throws `UsageError` in a build without `DIMGUARD_WITH_ONNXRUNTIME`.
  DIMGUARD_INLINE std::function<Data(const Data&)> prepare(const ModelView& model) const;
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/check/impl/onnxruntime.ipp"
#endif
