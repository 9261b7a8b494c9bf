// What all kernels use: errors, checked sizes, typed access, and walks over strided tensors.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>

#include "dimguard/eval/kernel.hpp"
#include "dimguard/ir/impl/number_format.hpp"
#include "dimguard/symbolic/impl/integers.hpp"

namespace dimguard::detail::kernels {

/// A size, offset or stride. Any product of one tensor's sizes fits, with seven bits to spare.
using Index = std::int64_t;
using Context = KernelContext;

/// A piece of a message, spelled only if it is thrown. Unlike `concat`, it costs no instantiation per call.
class Part {
 public:
  Part(const char* text) : text_(text) {}
  Part(std::string_view name) : name_(name) {}
  Part(Index number) : number_(number) {}
  Part(std::size_t number) : number_(static_cast<Index>(number)) {}
  Part(ElementType type) : number_(static_cast<Index>(type)), is_type_(true) {}
  Part(const Ints& sizes) : sizes_(&sizes) {}
  DIMGUARD_INLINE std::string spelled() const;

 private:
  const char* text_ = nullptr;
  const Ints* sizes_ = nullptr;
  std::optional<std::string_view> name_;
  Index number_ = 0;
  bool is_type_ = false;
};
using Message = std::initializer_list<Part>;

[[noreturn]] DIMGUARD_INLINE void fail(Message message);
[[noreturn]] DIMGUARD_INLINE void unsupported(Message message);
inline void require(bool holds, const char* otherwise) {
  if (!holds) fail({otherwise});
}
DIMGUARD_INLINE void require_rank(const Tensor& tensor, std::size_t rank, const char* name);
DIMGUARD_INLINE void require_sizes(const Tensor& tensor, const Ints& sizes, const char* name);
DIMGUARD_INLINE void require_same_type(const Tensor& a, const Tensor& b);

struct Entry {
  Op op;
  void (*kernel)(Context&);
};
struct NamedEntry {
  const char* op_type;
  void (*kernel)(Context&);
};
DIMGUARD_INLINE void add_all(Kernels& table, std::initializer_list<Entry> entries);
DIMGUARD_INLINE void add_all(Kernels& table, const char* domain, int newest, std::initializer_list<NamedEntry> entries);

// Sizes.

/// These fail on overflow.
DIMGUARD_INLINE Index checked_add(Index a, Index b);
DIMGUARD_INLINE Index checked_multiply(Index a, Index b);
/// For a positive divisor.
inline Index floor_divide(Index a, Index b) { return floor_quotient(a, b); }
inline Index ceil_divide(Index a, Index b) { return a / b + (a % b > 0 ? 1 : 0); }
inline Index count(const Tensor& tensor) { return static_cast<Index>(tensor.count()); }
inline Index length_of(const Ints& list) { return static_cast<Index>(list.size()); }
/// Of the sizes from `first` up to `last`.
DIMGUARD_INLINE Index product(const Ints& sizes, std::size_t first = 0, std::size_t last = SIZE_MAX);
DIMGUARD_INLINE Ints sublist(const Ints& sizes, std::size_t first, std::size_t last = SIZE_MAX);
DIMGUARD_INLINE Ints joined(Ints front, const Ints& back);
/// 0, 1, 2 and so on.
DIMGUARD_INLINE Ints all_axes(std::size_t rank);
/// A negative axis or index counts from the back. These fail out of range.
DIMGUARD_INLINE std::size_t axis_of(Index axis, std::size_t rank);
DIMGUARD_INLINE Index index_in(Index index, Index size);
/// The size of an axis.
DIMGUARD_INLINE Index size_of(const Tensor& tensor, Index axis);
DIMGUARD_INLINE Ints strides_of(const Ints& sizes);
DIMGUARD_INLINE Ints broadcast_sizes(const Ints& a, const Ints& b);
/// The strides that read a tensor as if it had the sizes `target`. Fails unless it broadcasts to them.
DIMGUARD_INLINE Ints broadcast_strides(const Ints& sizes, const Ints& target);
/// Steps a position in row-major order; false after the last.
DIMGUARD_INLINE bool advance(Ints& position, const Ints& sizes);

/// A tensor as `outer` blocks of `length` rows of `inner` elements. If it is empty there are no blocks, so that no
/// loop spins over a huge size beside a 0.
struct Lanes {
  Index outer;
  Index length;
  Index inner;
};
DIMGUARD_INLINE Lanes lanes_of(const Ints& sizes, std::size_t axis);

/// Walks an index space in row-major order, a row at a time, through up to three strided operands. Neighbouring axes
/// that all operands step through evenly become one, so rows are as long as they can be.
class Rows {
 public:
  DIMGUARD_INLINE Rows(const Ints& sizes, std::initializer_list<Ints> strides);
  explicit operator bool() const { return !done_; }
  DIMGUARD_INLINE void next();

  Index length = 1;
  Index position = 0;             ///< of the row's start, in row-major order
  std::array<Index, 3> offset{};  ///< of the row's start, by operand
  std::array<Index, 3> step{};    ///< along the row, by operand

 private:
  struct Axis {
    Index size;
    Index at;
    std::array<Index, 3> stride;
  };
  std::vector<Axis> outer_;  // innermost first
  bool done_ = false;
};

// Inputs and attributes.

/// A list of sizes, axes or the like.
DIMGUARD_INLINE Ints integers(Context& c, std::size_t input);
/// An input of one element, of any rank.
DIMGUARD_INLINE Index scalar_integer(Context& c, std::size_t input, std::optional<Index> fallback = {});
DIMGUARD_INLINE double scalar_real(Context& c, std::size_t input, std::optional<double> fallback = {});
/// A list that is an attribute before opset `since`, and an input from then on.
DIMGUARD_INLINE std::optional<Ints> listed(Context& c, const char* attribute, int since, std::size_t input);
DIMGUARD_INLINE Index int_of(Context& c, const char* attribute, std::optional<Index> fallback = {});
DIMGUARD_INLINE double real_of(Context& c, const char* attribute, float fallback);
DIMGUARD_INLINE bool flag_of(Context& c, const char* attribute, bool fallback = false);
DIMGUARD_INLINE Ints ints_of(Context& c, const char* attribute, Ints fallback = {});
DIMGUARD_INLINE ElementType type_of(Context& c, const char* attribute, ElementType fallback);
/// The place of a string attribute among `choices`, of which the first is its default.
DIMGUARD_INLINE std::size_t choice_of(Context& c, const char* attribute, std::initializer_list<const char*> choices);
DIMGUARD_INLINE bool wants(Context& c, std::size_t output);

// Elements.

/// As Cast does between real types. The tensor itself if it has the type.
DIMGUARD_INLINE Tensor convert(Context& c, const Tensor& tensor, ElementType type, Narrowing narrowing = {});
/// The type that a floating type is computed in: Double or Float. Fails for all others.
DIMGUARD_INLINE ElementType working_type(ElementType type);
/// An input of a floating type, in its working type.
DIMGUARD_INLINE Tensor working_input(Context& c, std::size_t input);
/// A tensor of rank 0.
DIMGUARD_INLINE Tensor scalar_of(ElementType type, double number);
DIMGUARD_INLINE Tensor list_of(Context& c, const Ints& list);
/// Sets an output, converted to the type of the input `like`.
DIMGUARD_INLINE void finish(Context& c, std::size_t output, const Tensor& tensor, std::size_t like = 0);
/// Fails unless the tensor has data of this type.
DIMGUARD_INLINE void* storage_of(const Tensor& tensor, ElementType type);

/// Only for a tensor that the kernel has allocated may `T` lack `const`.
template <class T>
T* elements(const Tensor& tensor) {
  return static_cast<T*>(storage_of(tensor, element_type_of<std::remove_const_t<T>>));
}

/// A tensor and its elements. Rare operators compute in `Reals` alone.
template <class T>
class Array {
 public:
  /// Converts, and is only to be read.
  Array(Context& c, const Tensor& source) : tensor(convert(c, source, element_type_of<T>)), data(elements<T>(tensor)) {}
  static Array zeros(Context& c, const Ints& sizes) { return {c, c.allocate(element_type_of<T>, sizes)}; }
  T& operator[](Index index) const { return data[index]; }
  Index count() const { return kernels::count(tensor); }

  Tensor tensor;
  T* data;
};
using Reals = Array<double>;
using Indices = Array<Index>;

/// An input of an integer type.
DIMGUARD_INLINE Indices indices_of(Context& c, std::size_t input);

}  // namespace dimguard::detail::kernels

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/eval/impl/kernels/common.ipp"
#include "dimguard/eval/impl/kernels/conversion.ipp"
#endif
