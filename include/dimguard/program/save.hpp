// From a program to a file, or to text.
#pragma once

#include "dimguard/onnx/weight_storage.hpp"
#include "dimguard/program/program.hpp"

namespace dimguard {

/// How a program is written.
struct SaveOptions {
  /// Writes what `with_opset` gives. If absent, the program keeps its own opset.
  std::optional<int> opset{};
  /// Only `save` reads it.
  WeightStorage weights = WeightStorage::Keep;
};

/// Writes the model (as text if the name ends in ".onnxtxt") with the shapes that hold for the graph as it is now.
/// Guards become fixed input sizes, or nodes that fail. If this throws, earlier files are whole.
DIMGUARD_INLINE void save(const AnyProgram& program, const std::string& path, const SaveOptions& options = {});

/// The bytes that `save` would write, with all weights inside.
DIMGUARD_INLINE std::string to_bytes(const AnyProgram& program, const SaveOptions& options = {});

/// The model in ONNX's text syntax. Tensors of more than `most_elements` are abbreviated, and then it can't be parsed.
DIMGUARD_INLINE std::string to_text(const AnyProgram& program, std::size_t most_elements = SIZE_MAX);

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/save.ipp"
#endif
