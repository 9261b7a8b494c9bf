// Reading and writing single tensors: ONNX's TensorProto (.pb) and NumPy's .npy.
#pragma once

#include <string>
#include <string_view>

#include "dimguard/ir/tensor.hpp"

namespace dimguard {

/// A tensor and the name that its file gives it, which may be empty.
struct StoredTensor {
  std::string name;  ///< Empty if the file gives none.
  Tensor tensor;     ///< Its type, sizes and elements.
};

/// Reads a NumPy array if the file is one, and else a TensorProto. The tensor is aligned, and may map the file.
/// Throws `FileError`, `ModelError` or `LimitError`, naming the file.
DIMGUARD_INLINE StoredTensor read_tensor(const std::string& path);
/// Writes a NumPy array, which has no name, if `path` ends in ".npy", and else a TensorProto. The file is replaced
/// atomically. Throws `FileError` for an element type that NumPy lacks, such as bfloat16.
DIMGUARD_INLINE void write_tensor(const Tensor& tensor, const std::string& path, std::string_view name = {});

namespace detail {

/// From a TensorProto, which is copied: for the tensors inside a sequence's or an optional's file.
DIMGUARD_INLINE StoredTensor decode_tensor(std::string_view bytes);
DIMGUARD_INLINE std::string encode_tensor(const Tensor& tensor, std::string_view name = {});
/// From the contents of a .npy file, which are copied.
DIMGUARD_INLINE Tensor decode_npy(std::string_view bytes);
DIMGUARD_INLINE std::string encode_npy(const Tensor& tensor);

}  // namespace detail
}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/onnx/impl/tensor_file.ipp"
#endif
