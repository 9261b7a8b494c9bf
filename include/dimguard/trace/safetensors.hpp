// Parameters from safetensors files. It needs nlohmann's JSON, so `dimguard.hpp` leaves it out.
#pragma once

#include <map>

#include "dimguard/trace/creation.hpp"

namespace dimguard {

/// The tensors of a safetensors file, by name. They are mapped, not read, and stay valid when this object is gone.
class Safetensors {
 public:
  /// Opens a `.safetensors` file, or the `.safetensors.index.json` of several. Throws `FileError`, which names the
  /// file.
  DIMGUARD_INLINE explicit Safetensors(std::string path);

  /// The names of its tensors, sorted.
  DIMGUARD_INLINE std::vector<std::string> names() const;
  /// Whether it has a tensor of this name.
  bool contains(const std::string& name) const { return tensors_.contains(name); }
  /// The tensor of this name. Throws `UsageError` if there is none, and `FileError` if ONNX lacks its element type.
  DIMGUARD_INLINE Tensor tensor(const std::string& name) const;

  /// That tensor as a weight of the same name: `file.parameter<float, 4, 8>("fc.weight")`. Throws `UsageError` unless
  /// it has that type and those sizes.
  template <class T, std::int64_t... Numbers>
  auto parameter(const std::string& name, const detail::Here& here = detail::Here::current()) const {
    return detail::make_traced<Traced<T, Static<Numbers>...>>(
        detail::stored(here, name, tensor(name), element_type_of<T>, {Numbers...}, path_));
  }

 private:
  class Reader;
  struct Entry {
    std::string dtype;
    Tensor tensor;  ///< none, if ONNX lacks the type
  };

  std::string path_;
  std::map<std::string, Entry> tensors_;
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/safetensors.ipp"
#endif
