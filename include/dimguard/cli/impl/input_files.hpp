// What `--inputs` names: a folder of files, or an archive of NumPy's.
#pragma once

#include <algorithm>

#include "dimguard/eval/impl/datum_file.hpp"
#include "dimguard/onnx/tensor_file.hpp"
#include "dimguard/program/inputs.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/zip_archive.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard::detail::cli {

/// `numpy.savez` names each array after its keyword, and the others `arr_0`, `arr_1` and so on.
inline Inputs inputs_in_archive(const std::string& path, Graph graph) {
  const ZipArchive archive(path);
  const Values known = graph.inputs();
  Inputs by_place;
  Inputs by_name;
  for (std::size_t entry = 0; entry < archive.names().size(); ++entry) {
    std::string name = archive.names()[entry];
    if (!name.ends_with(".npy")) throw FileError(concat(printable(path), ": ", quote(name), " is no NumPy array"));
    name.resize(name.size() - 4);
    const bool is_known = std::any_of(known.begin(), known.end(), [&](Value input) { return input.name() == name; });
    const bool is_next = !is_known && name == concat("arr_", by_place.entries().size());
    const std::string bytes = archive.read(entry, limits::evaluator_bytes);
    try {
      (is_next ? by_place : by_name).add(is_next ? "" : name, decode_npy(bytes).aligned());
    } catch (const Error& error) {
      throw FileError(concat(printable(path), ": ", quote(name), ": ", error.what()));
    }
  }
  for (const Inputs::Entry& entry : by_name.entries()) by_place.add(entry.name, entry.datum);
  return by_place;
}

inline Inputs inputs_at(const std::string& path, Graph graph) {
  if (path.ends_with(".npz") && !file_identity(path + "/.")) return inputs_in_archive(path, graph);
  if (is_regular_file(path)) throw FileError(printable(path) + ": --inputs takes a folder or an .npz file");
  Inputs inputs;
  for (StoredDatum& stored : read_inputs(path, graph)) inputs.add(std::move(stored.name), std::move(stored.datum));
  return inputs;
}

}  // namespace dimguard::detail::cli
