// A run's inputs and outputs as files, laid out as in ONNX's test data.
#pragma once

#include "dimguard/eval/datum.hpp"
#include "dimguard/ir/graph.hpp"

namespace dimguard::detail {

/// A datum and the name that its file gives it, which may be empty.
struct StoredDatum {
  std::string name;
  Datum datum;
};

/// Reads a SequenceProto, an OptionalProto or a tensor's file. Only the expected type tells which it is.
DIMGUARD_INLINE StoredDatum read_datum(const std::string& path, const Type& expected);
/// The inverse. Only a plain tensor can be written as .npy.
DIMGUARD_INLINE void write_datum(const Datum& datum, const Type& type, const std::string& path, std::string_view name);

/// The files `input_N.pb` or `input_N.npy` of a folder, from 0 up, for the inputs of `graph` that have no default and
/// then for the others. Throws `FileError` if there is no such folder.
DIMGUARD_INLINE std::vector<StoredDatum> read_inputs(const std::string& folder, Graph graph);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/eval/impl/datum_file.ipp"
#endif
