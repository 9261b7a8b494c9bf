// From a program to a file, or to text.
#pragma once

#include "dimguard/program/program.hpp"

namespace dimguard {

/// How a program is written.
struct SaveOptions {
  /// The version of the default domain, from 17 to 23. If absent, the program's own. Operators are respelled exactly or
  /// not at all: `ModelError` names one that the target lacks, for which `passes::Decompose` may have an entry.
  std::optional<int> opset{};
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
