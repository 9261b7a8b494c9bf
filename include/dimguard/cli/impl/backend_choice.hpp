// The options that choose a back end.
#pragma once

#include "dimguard/backend/onnxruntime.hpp"
#include "dimguard/cli/impl/command.hpp"

namespace dimguard::detail::cli {

inline Option backend_option() {
  return {.names = "--backend",
          .value = "NAME",
          .help = "What runs the model: evaluator (default) or onnxruntime",
          .choices = {Evaluator::name(), OnnxRuntime::name()}};
}

/// What `--backend` names. The evaluator runs under `options`.
inline AnyBackend chosen_backend(const Arguments& arguments, RunOptions options = {}) {
  if (arguments.text("--backend") == OnnxRuntime::name()) return OnnxRuntime{.rehearse_empty_inputs = true};
  return Evaluator{std::move(options)};
}

}  // namespace dimguard::detail::cli
