#pragma once

#include <cstdint>

namespace dimguard::passes {

/// Which operators a pass may bring into a model.
enum class Target : std::uint8_t {
  Standard,     ///< Those of the model's opset.
  OnnxRuntime,  ///< Also ONNX Runtime's, of the domain `com.microsoft`.
};

}  // namespace dimguard::passes
