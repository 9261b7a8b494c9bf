// From a storage in the archive to a dense tensor.
#pragma once

#include <algorithm>
#include <cstring>

#include "dimguard/support/error.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/torch/impl/exported_program.hpp"
#include "dimguard/torch/impl/plumbing.hpp"

namespace dimguard::pt2::detail {

/// A row-major weight uses the storage in place, and any other is copied. Throws `ModelError` if it does not fit.
inline Tensor tensor_in(const ZipArchive::Contents& storage, const TensorInfo& info) {
  if (info.type == ElementType::Undefined) throw ModelError("ONNX has no such element type");
  const std::size_t width = bit_width(info.type) / 8 * (info.is_complex ? 2 : 1);
  const auto plain = [](const Size& size) {
    if (!size.formula.empty() || size.number < 0) throw ModelError("its sizes or strides are not plain numbers");
    return size.number;
  };
  Ints sizes;
  for (const Size& size : info.sizes) sizes.push_back(plain(size));
  const std::size_t rank = sizes.size();
  if (info.is_complex) sizes.push_back(2);
  if (std::count(sizes.begin(), sizes.end(), 0) > 0) return {info.type, sizes};
  if (storage.bytes.empty())
    throw ModelError("it was saved without its data, as on the meta device; export it on the CPU");

  // Arithmetic on `Dim`s throws where it would overflow.
  Dim last = plain(info.offset);
  Dim count = 1;
  bool is_row_major = true;
  for (std::size_t axis = rank; axis-- > 0;) {
    is_row_major &= sizes[axis] == 1 || count.is(plain(info.strides[axis]));
    last += Dim(sizes[axis] - 1) * plain(info.strides[axis]);
    count *= sizes[axis];
  }
  if (static_cast<std::size_t>(constant(last).value()) >= storage.bytes.size() / width) {
    throw ModelError(concat("it reaches past the end of its ", storage.bytes.size(), " bytes"));
  }
  const auto bytes = static_cast<std::size_t>(constant(count * width).value());
  const auto* first =
      reinterpret_cast<const std::byte*>(storage.bytes.data()) + static_cast<std::size_t>(info.offset.number) * width;
  if (is_row_major) return Tensor::borrow(info.type, sizes, {first, bytes}, storage.owner);

  if (bytes > std::max(storage.bytes.size(), limits::folded_bytes)) throw ModelError("it expands to too many bytes");
  Tensor dense(info.type, sizes);
  std::byte* out = dense.mutable_bytes().data();
  Ints position(rank);
  std::int64_t source = 0;
  for (std::size_t done = 0; done < bytes; done += width) {
    std::memcpy(out + done, first + static_cast<std::size_t>(source) * width, width);
    for (std::size_t axis = rank; axis-- > 0;) {
      const bool wraps = ++position[axis] == sizes[axis];
      source += (wraps ? 1 - sizes[axis] : 1) * info.strides[axis].number;
      if (!wraps) break;
      position[axis] = 0;
    }
  }
  return dense;
}

}  // namespace dimguard::pt2::detail
