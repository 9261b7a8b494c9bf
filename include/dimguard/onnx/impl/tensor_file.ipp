#pragma once

#include "dimguard/onnx/impl/npy.hpp"
#include "dimguard/onnx/impl/tensor_reader.hpp"
#include "dimguard/onnx/impl/tensor_writer.hpp"
#include "dimguard/onnx/tensor_file.hpp"

namespace dimguard {
namespace detail {
namespace proto {

inline StoredTensor read_tensor_message(std::string_view bytes, std::shared_ptr<const void> owner,
                                        const std::string& path) {
  if (bytes.empty()) throw FileError("the file is empty");
  try {
    std::vector<Finding> ignored;  // a missing weights file is an error here
    std::string_view name;
    TensorReader reader(std::move(owner), WeightFiles(path, ignored));
    const Tensor tensor = reader.dense(bytes, &name);
    static_cast<void>(tensor.bytes());  // throws if there is no data
    return {std::string(name), tensor.aligned()};
  } catch (const protozero::exception&) {
    const std::string_view what = is_lfs_pointer(bytes) || bytes.starts_with("PK") ? describe_foreign_file(bytes) : "";
    throw FileError(concat("the file ", what.empty() ? "is truncated, or is no TensorProto" : what));
  }
}

inline Encoder tensor_message(const Tensor& tensor, std::string_view name) {
  Tensor plain = tensor;
  TensorAccess::set_origin(plain, nullptr);
  Encoder out;
  TensorWriter().dense(out, plain, name);
  if (out.size() > most_message_bytes)
    throw LimitError("the tensor is past protobuf's limit of 2 GB; write a .npy file");
  return out;
}

}  // namespace proto

DIMGUARD_INLINE StoredTensor decode_tensor(std::string_view bytes) {
  const auto copy = std::make_shared<const std::string>(bytes);
  return proto::read_tensor_message(*copy, copy, {});
}

DIMGUARD_INLINE std::string encode_tensor(const Tensor& tensor, std::string_view name) {
  return proto::tensor_message(tensor, name).joined();
}

DIMGUARD_INLINE Tensor decode_npy(std::string_view bytes) {
  const auto copy = std::make_shared<const std::string>(bytes);
  return npy::decode(*copy, copy);
}

DIMGUARD_INLINE std::string encode_npy(const Tensor& tensor) {
  std::string bytes;
  npy::encode(tensor, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

}  // namespace detail

DIMGUARD_INLINE StoredTensor read_tensor(const std::string& path) {
  const auto file = std::make_shared<const detail::MappedFile>(path);
  const std::string_view bytes = file->bytes();
  return detail::proto::at_place([&] { return detail::printable(path); },
                                 [&] {
                                   const bool is_npy = bytes.starts_with(detail::npy::magic) ||
                                                       (detail::proto::has_extension(path, ".npy") && !bytes.empty() &&
                                                        !detail::proto::is_lfs_pointer(bytes));
                                   return is_npy ? StoredTensor{{}, detail::npy::decode(bytes, file)}
                                                 : detail::proto::read_tensor_message(bytes, file, path);
                                 });
}

DIMGUARD_INLINE void write_tensor(const Tensor& tensor, const std::string& path, std::string_view name) {
  detail::PendingFile file(path);
  const auto sink = [&](std::string_view piece) { file.write(piece); };
  if (detail::proto::has_extension(path, ".npy")) {
    detail::npy::encode(tensor, sink);
  } else {
    detail::proto::tensor_message(tensor, name).emit(sink);
  }
  file.commit();
}

}  // namespace dimguard
