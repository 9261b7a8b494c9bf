// Tensors with numbers in them: weights, constants, and the evaluator's inputs and outputs.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "dimguard/ir/element_type.hpp"

namespace dimguard {

/// Plain integers: concrete sizes, axes, and list attributes.
using Ints = std::vector<std::int64_t>;

namespace detail {
struct TensorOrigin;  // what a file said about a tensor beside its contents
struct TensorAccess;
}  // namespace detail

/// A dense row-major array in ONNX's raw layout (little-endian, 4-bit and 2-bit elements packed). Copies share their
/// storage, which may be a mapped file, so only the maker of a new tensor may write to it.
class Tensor {
 public:
  /// No tensor: its type is `Undefined`.
  Tensor() = default;
  /// Zeros, or empty strings. Throws `ModelError` for a negative size and `LimitError` if the sizes overflow.
  DIMGUARD_INLINE Tensor(ElementType type, Ints sizes);

  /// A tensor of the given elements. Throws `UsageError` if their count does not fit the sizes.
  template <class T>
  static Tensor of(Ints sizes, const std::vector<T>& elements) {
    Tensor tensor(element_type_of<T>, std::move(sizes));
    tensor.expect_count(elements.size());
    T* out = tensor.mutable_data<T>().data();
    for (const auto& element : elements) *out++ = element;
    return tensor;
  }
  /// A tensor of rank 0.
  template <class T>
  static Tensor scalar(const T& element) {
    Tensor tensor(element_type_of<T>, {});
    tensor.mutable_data<T>()[0] = element;
    return tensor;
  }
  /// Numbers converted to `type` as ONNX's Cast does by default.
  static DIMGUARD_INLINE Tensor from_doubles(ElementType type, Ints sizes, std::span<const double> elements);
  /// Integers converted to `type` as ONNX's Cast does by default.
  static DIMGUARD_INLINE Tensor from_integers(ElementType type, Ints sizes, std::span<const std::int64_t> elements);
  /// Uses `bytes` in place, at any alignment; `owner` keeps them alive. Throws `ModelError` if the length is wrong.
  static DIMGUARD_INLINE Tensor borrow(ElementType type, Ints sizes, std::span<const std::byte> bytes,
                                       std::shared_ptr<const void> owner);

  /// The type of its elements.
  ElementType type() const { return type_; }
  /// Its size along each axis.
  const Ints& sizes() const { return sizes_; }
  /// The number of its axes.
  std::size_t rank() const { return sizes_.size(); }
  /// The number of elements.
  std::size_t count() const { return count_; }
  /// The length of `bytes()`, known without reading them.
  std::size_t byte_size() const { return byte_size_; }
  /// False for a weight whose external file is missing, or of a type that we don't know. Reading it then throws.
  DIMGUARD_INLINE bool has_data() const;
  /// Whether it is mapped from a model's external data file.
  DIMGUARD_INLINE bool is_external() const;

  /// The raw storage, at any alignment. Empty for strings.
  DIMGUARD_INLINE std::span<const std::byte> bytes() const;
  /// The storage of a tensor that the caller has just made.
  DIMGUARD_INLINE std::span<std::byte> mutable_bytes();
  /// This tensor, or a copy if it is mapped at an address that does not suit its elements, or has Bool bytes past 1.
  DIMGUARD_INLINE Tensor aligned() const;
  /// The elements in place. Throws `UsageError` unless `T` is their type and the tensor is aligned.
  template <class T>
  std::span<const T> data() const {
    return {static_cast<const T*>(typed_storage(element_type_of<T>)), count_};
  }
  /// The elements of a tensor that the caller has just made.
  template <class T>
  std::span<T> mutable_data() {
    return {static_cast<T*>(mutable_typed_storage(element_type_of<T>)), count_};
  }

  /// One element of any real type, converted.
  DIMGUARD_INLINE double double_at(std::size_t index) const;
  /// One element of any real type, converted; UInt64 wraps.
  DIMGUARD_INLINE std::int64_t integer_at(std::size_t index) const;
  /// All elements, as `double_at` gives them.
  DIMGUARD_INLINE std::vector<double> to_doubles() const;
  /// All elements, as `integer_at` gives them.
  DIMGUARD_INLINE Ints to_integers() const;

  /// The same storage under other sizes of the same product.
  DIMGUARD_INLINE Tensor reshaped(Ints sizes) const;

 private:
  friend struct detail::TensorAccess;
  DIMGUARD_INLINE void expect_count(std::size_t count) const;
  DIMGUARD_INLINE const void* typed_storage(ElementType type) const;
  DIMGUARD_INLINE void* mutable_typed_storage(ElementType type);

  ElementType type_ = ElementType::Undefined;
  bool writable_ = false;
  Ints sizes_;
  std::size_t count_ = 0;
  std::size_t byte_size_ = 0;
  const void* storage_ = nullptr;  // bytes, or std::strings
  std::shared_ptr<const void> owner_;
  std::shared_ptr<const detail::TensorOrigin> origin_;
};

/// Whether type, sizes and every bit agree. A tensor without data is identical only to its own copies.
DIMGUARD_INLINE bool identical(const Tensor& a, const Tensor& b);
/// As in `float[2, 3] {1, 2, 3, ...}`.
DIMGUARD_INLINE std::string to_string(const Tensor& tensor);
template <>
inline constexpr bool detail::is_printable<Tensor> = true;

namespace detail {

/// For the readers and writers of files.
struct TensorAccess {
  /// A tensor for which `has_data` is false. Throws as the constructor does.
  static DIMGUARD_INLINE Tensor without_data(ElementType type, Ints sizes);
  /// For a graph: nothing can write to it. One that sizes could depend on is copied, since its maker still can.
  static DIMGUARD_INLINE Tensor sealed(Tensor tensor);
  /// Likewise for a tensor that no other refers to.
  static void seal(Tensor& tensor) { tensor.writable_ = false; }
  static const void* storage(const Tensor& tensor) { return tensor.storage_; }
  static const TensorOrigin* origin(const Tensor& tensor) { return tensor.origin_.get(); }
  static void set_origin(Tensor& tensor, std::shared_ptr<const TensorOrigin> origin) {
    tensor.origin_ = std::move(origin);
  }
};

/// Equal for identical tensors. Reads only a bounded sample of the data.
DIMGUARD_INLINE std::size_t hash(const Tensor& tensor);

}  // namespace detail
}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/ir/impl/tensor.ipp"
#endif
