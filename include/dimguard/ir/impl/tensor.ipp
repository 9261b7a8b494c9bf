#pragma once

#include <algorithm>
#include <array>
#include <boost/container_hash/hash.hpp>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "dimguard/ir/impl/number_format.hpp"
#include "dimguard/ir/impl/tensor_origin.hpp"
#include "dimguard/ir/tensor.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard {
namespace detail {
namespace tensors {

/// The storage of every empty tensor, since a null one means that there is no data.
alignas(std::max_align_t) inline constexpr std::byte nothing{};

inline std::string type_text(ElementType type, const Ints& sizes) { return concat(type, '[', join(sizes), ']'); }

/// The sizes other than 0 must have a product too, and one that can be counted in bits: strides are made of them.
inline std::size_t count_of(ElementType type, const Ints& sizes) {
  if (sizes.size() > limits::rank) {
    throw LimitError(concat("a tensor has ", sizes.size(), " axes; the limit is ", limits::rank));
  }
  std::int64_t product = 1;
  bool empty = false;
  for (const std::int64_t size : sizes) {
    if (size < 0) throw ModelError(concat("the tensor ", type_text(type, sizes), " has a negative size"));
    if (size == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(product, size, &product) || product > INT64_MAX / 128) {
      throw LimitError(concat("the sizes of the tensor ", type_text(type, sizes), " overflow"));
    }
  }
  return empty ? 0 : static_cast<std::size_t>(product);
}

inline void expect_data(const Tensor& tensor) {
  if (tensor.has_data()) return;
  const TensorOrigin* origin = TensorAccess::origin(tensor);
  const std::string what = type_text(tensor.type(), tensor.sizes());
  if (origin != nullptr && !origin->missing_file.empty()) {
    throw FileError(concat("the weights file ", quote(origin->missing_file), " is missing, and holds a ", what));
  }
  throw ModelError(concat("the elements of this ", what, " can't be read"));
}

inline void expect_real(ElementType type) {
  if (!is_real(type)) throw ModelError(concat("expected a tensor of real numbers, not of ", type));
}

inline std::uint64_t bits_at(const Tensor& tensor, std::size_t index) {
  expect_real(tensor.type());
  if (index >= tensor.count()) {
    throw ModelError(concat("a ", type_text(tensor.type(), tensor.sizes()), " has no element ", index));
  }
  return load_bits(tensor.bytes().data(), bit_width(tensor.type()), index);
}

inline bool is_aligned(ElementType type, const void* storage) {
  const std::size_t alignment = std::clamp<std::size_t>(bit_width(type) / 8, 1, 8);
  return reinterpret_cast<std::uintptr_t>(storage) % alignment == 0;
}

/// The bytes that elements fill completely. The rest of a last byte is padding.
inline std::string_view whole_bytes(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.bytes().data()), tensor.count() * bit_width(tensor.type()) / 8};
}

inline std::string element_text(const Tensor& tensor, std::size_t index) {
  if (tensor.type() == ElementType::String) return concat('"', printable(tensor.data<std::string>()[index]), '"');
  if (tensor.type() == ElementType::UInt64) return concat(bits_at(tensor, index));
  if (!is_floating(tensor.type())) return concat(tensor.integer_at(index));
  std::array<char, 32> text{};
  char* const end = text.data() + text.size();
  const double number = tensor.double_at(index);
  return {text.data(), tensor.type() == ElementType::Double
                           ? std::to_chars(text.data(), end, number).ptr
                           : std::to_chars(text.data(), end, static_cast<float>(number)).ptr};
}

}  // namespace tensors

DIMGUARD_INLINE Tensor TensorAccess::without_data(ElementType type, Ints sizes) {
  Tensor tensor;
  tensor.type_ = type;
  tensor.count_ = tensors::count_of(type, sizes);
  tensor.byte_size_ = (tensor.count_ * bit_width(type) + 7) / 8;
  tensor.sizes_ = std::move(sizes);
  return tensor;
}

DIMGUARD_INLINE std::size_t hash(const Tensor& tensor) {
  constexpr std::size_t sample = 128;
  auto result = static_cast<std::size_t>(tensor.type());
  const auto mix_ends = [&](std::string_view bytes) {
    boost::hash_combine(result, std::hash<std::string_view>{}(bytes.substr(0, sample)));
    if (bytes.size() > sample)
      boost::hash_combine(result, std::hash<std::string_view>{}(bytes.substr(bytes.size() - sample)));
  };
  for (const std::int64_t size : tensor.sizes()) boost::hash_combine(result, size);
  if (!tensor.has_data() || tensor.count() == 0) return result;
  mix_ends(tensor.type() == ElementType::String ? tensor.data<std::string>()[0] : tensors::whole_bytes(tensor));
  return result;
}

}  // namespace detail

DIMGUARD_INLINE Tensor::Tensor(ElementType type, Ints sizes)
    : Tensor(detail::TensorAccess::without_data(type, std::move(sizes))) {
  if (type != ElementType::String && bit_width(type) == 0) {
    throw ModelError(detail::concat("can't make a tensor whose element type is ", type));
  }
  writable_ = true;
  if (count_ == 0) {
    storage_ = &detail::tensors::nothing;
  } else if (type == ElementType::String) {
    auto strings = std::make_shared<std::vector<std::string>>(count_);
    storage_ = strings->data();
    owner_ = std::move(strings);
  } else if (byte_size_ <= 64 && byte_size_ % 8 == 0) {
    // Lists of sizes are most of a graph's tensors, and this takes one allocation rather than two.
    auto words = std::make_shared<std::uint64_t[]>(byte_size_ / 8);
    storage_ = words.get();
    owner_ = std::move(words);
  } else {
    // Fresh pages from calloc are zero without being touched.
    void* zeros = std::calloc(byte_size_, 1);
    if (zeros == nullptr) throw LimitError("there is no memory for a " + detail::tensors::type_text(type, sizes_));
    owner_ = std::shared_ptr<void>(zeros, [](void* memory) { std::free(memory); });
    storage_ = zeros;
  }
}

DIMGUARD_INLINE Tensor Tensor::from_doubles(ElementType type, Ints sizes, std::span<const double> elements) {
  detail::tensors::expect_real(type);
  Tensor tensor(type, std::move(sizes));
  tensor.expect_count(elements.size());
  std::byte* out = tensor.mutable_bytes().data();
  const std::size_t width = bit_width(type);
  for (std::size_t i = 0; i < elements.size(); ++i)
    detail::store_bits(out, width, i, detail::encode_double(type, elements[i]));
  return tensor;
}

DIMGUARD_INLINE Tensor Tensor::from_integers(ElementType type, Ints sizes, std::span<const std::int64_t> elements) {
  detail::tensors::expect_real(type);
  Tensor tensor(type, std::move(sizes));
  tensor.expect_count(elements.size());
  std::byte* out = tensor.mutable_bytes().data();
  const std::size_t width = bit_width(type);
  for (std::size_t i = 0; i < elements.size(); ++i)
    detail::store_bits(out, width, i, detail::encode_integer(type, elements[i]));
  return tensor;
}

DIMGUARD_INLINE Tensor Tensor::borrow(ElementType type, Ints sizes, std::span<const std::byte> bytes,
                                      std::shared_ptr<const void> owner) {
  if (bit_width(type) == 0)
    throw ModelError(detail::concat("elements of type ", type, " can't be stored as raw bytes"));
  Tensor tensor = detail::TensorAccess::without_data(type, std::move(sizes));
  if (bytes.size() != tensor.byte_size_) {
    throw ModelError(detail::concat("a ", detail::tensors::type_text(type, tensor.sizes_), " takes ", tensor.byte_size_,
                                    " bytes, but there are ", bytes.size()));
  }
  tensor.storage_ = bytes.empty() ? &detail::tensors::nothing : bytes.data();
  tensor.owner_ = std::move(owner);
  return tensor;
}

DIMGUARD_INLINE bool Tensor::has_data() const { return storage_ != nullptr; }
DIMGUARD_INLINE bool Tensor::is_external() const { return origin_ && origin_->file; }

DIMGUARD_INLINE std::span<const std::byte> Tensor::bytes() const {
  detail::tensors::expect_data(*this);
  return {static_cast<const std::byte*>(storage_), byte_size_};
}

DIMGUARD_INLINE std::span<std::byte> Tensor::mutable_bytes() {
  return {static_cast<std::byte*>(mutable_typed_storage(type_)), byte_size_};
}

DIMGUARD_INLINE Tensor Tensor::aligned() const {
  if (!has_data()) return *this;
  const std::span<const std::byte> stored = bytes();
  const auto past_one = [](std::byte byte) { return byte > std::byte{1}; };
  const bool odd_truths =
      type_ == ElementType::Bool && !writable_ && std::any_of(stored.begin(), stored.end(), past_one);
  if (!odd_truths && detail::tensors::is_aligned(type_, storage_)) return *this;
  Tensor copy(type_, sizes_);
  const std::span<std::byte> out = copy.mutable_bytes();
  std::memcpy(out.data(), stored.data(), stored.size());
  if (odd_truths) std::replace_if(out.begin(), out.end(), past_one, std::byte{1});
  return copy;
}

DIMGUARD_INLINE double Tensor::double_at(std::size_t index) const {
  return detail::decode_double(type_, detail::tensors::bits_at(*this, index));
}

DIMGUARD_INLINE std::int64_t Tensor::integer_at(std::size_t index) const {
  return detail::decode_integer(type_, detail::tensors::bits_at(*this, index));
}

DIMGUARD_INLINE std::vector<double> Tensor::to_doubles() const {
  detail::tensors::expect_real(type_);
  const std::byte* stored = bytes().data();
  const std::size_t width = bit_width(type_);
  std::vector<double> all(count_);
  for (std::size_t i = 0; i < count_; ++i) all[i] = detail::decode_double(type_, detail::load_bits(stored, width, i));
  return all;
}

DIMGUARD_INLINE Ints Tensor::to_integers() const {
  detail::tensors::expect_real(type_);
  const std::byte* stored = bytes().data();
  const std::size_t width = bit_width(type_);
  Ints all(count_);
  for (std::size_t i = 0; i < count_; ++i) all[i] = detail::decode_integer(type_, detail::load_bits(stored, width, i));
  return all;
}

DIMGUARD_INLINE Tensor Tensor::reshaped(Ints sizes) const {
  if (detail::tensors::count_of(type_, sizes) != count_) {
    throw UsageError(detail::concat("a ", detail::tensors::type_text(type_, sizes_), " can't be reshaped to [",
                                    detail::join(sizes), ']'));
  }
  Tensor other = *this;
  other.sizes_ = std::move(sizes);
  return other;
}

DIMGUARD_INLINE Tensor detail::TensorAccess::sealed(Tensor tensor) {
  const bool could_give_sizes = tensor.count_ <= limits::symbolic_elements || tensor.type_ == ElementType::Int64;
  if (tensor.writable_ && could_give_sizes && tensor.byte_size_ > 0 && tensor.type_ != ElementType::String) {
    Tensor copy(tensor.type_, tensor.sizes_);
    std::memcpy(copy.mutable_bytes().data(), tensor.storage_, tensor.byte_size_);
    tensor.storage_ = copy.storage_;
    tensor.owner_ = std::move(copy.owner_);
  }
  seal(tensor);
  return tensor;
}

DIMGUARD_INLINE void Tensor::expect_count(std::size_t count) const {
  if (count == count_) return;
  throw UsageError(
      detail::concat("a ", detail::tensors::type_text(type_, sizes_), " has ", count_, " elements, not ", count));
}

DIMGUARD_INLINE const void* Tensor::typed_storage(ElementType type) const {
  if (type != type_) throw UsageError(detail::concat("the tensor's elements are ", type_, ", not ", type));
  detail::tensors::expect_data(*this);
  if (!detail::tensors::is_aligned(type_, storage_)) throw UsageError("the tensor is not aligned: read from aligned()");
  return storage_;
}

DIMGUARD_INLINE void* Tensor::mutable_typed_storage(ElementType type) {
  if (!writable_) throw UsageError("this tensor's storage is not its own, and can't be written");
  return const_cast<void*>(typed_storage(type));
}

DIMGUARD_INLINE bool identical(const Tensor& a, const Tensor& b) {
  using detail::TensorAccess;
  if (a.type() != b.type() || a.sizes() != b.sizes() || a.has_data() != b.has_data()) return false;
  if (!a.has_data()) return TensorAccess::origin(a) == TensorAccess::origin(b);
  if (TensorAccess::storage(a) == TensorAccess::storage(b)) return true;
  if (a.type() == ElementType::String) {
    const std::span<const std::string> strings = a.data<std::string>();
    return std::equal(strings.begin(), strings.end(), b.data<std::string>().begin());
  }
  const std::string_view whole = detail::tensors::whole_bytes(a);
  if (whole != detail::tensors::whole_bytes(b)) return false;
  for (std::size_t i = whole.size() * 8 / bit_width(a.type()); i < a.count(); ++i) {
    if (detail::tensors::bits_at(a, i) != detail::tensors::bits_at(b, i)) return false;
  }
  return true;
}

DIMGUARD_INLINE std::string to_string(const Tensor& tensor) {
  constexpr std::size_t most_shown = 8;
  const bool readable = tensor.has_data() && (detail::is_real(tensor.type()) || tensor.type() == ElementType::String);
  std::vector<std::string> parts;
  for (std::size_t i = 0; readable && i < std::min(tensor.count(), most_shown); ++i) {
    parts.push_back(detail::tensors::element_text(tensor, i));
  }
  if (parts.size() < tensor.count()) parts.emplace_back("...");
  const std::string type =
      tensor.rank() == 0 ? to_string(tensor.type()) : detail::tensors::type_text(tensor.type(), tensor.sizes());
  return detail::concat(type, " {", detail::join(parts), '}');
}

}  // namespace dimguard
