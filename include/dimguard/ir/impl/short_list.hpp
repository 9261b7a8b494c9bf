// The lists of a node's inputs and outputs, and of a value's uses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>

namespace dimguard::detail {

/// A vector that holds its first `Inline` items within itself, so that a walk over a large graph reads one stream of
/// memory. Boost's `small_vector` has three times the header, and every file of passes would pay for its include.
template <class T, std::uint32_t Inline>
class ShortList {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  ShortList() : within_{} {}
  ShortList(const ShortList&) = delete;
  ShortList& operator=(const ShortList&) = delete;
  ~ShortList() { release(); }

  T* begin() { return capacity_ == Inline ? within_ : outside_; }
  const T* begin() const { return capacity_ == Inline ? within_ : outside_; }
  T* end() { return begin() + size_; }
  const T* end() const { return begin() + size_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](std::size_t index) { return begin()[checked(index)]; }
  const T& operator[](std::size_t index) const { return begin()[checked(index)]; }
  const T& front() const { return (*this)[0]; }
  const T& back() const { return (*this)[size() - 1]; }

  void push_back(T item) {
    if (size_ == capacity_) reserve(2 * size());
    begin()[size_++] = item;
  }
  void pop_back() { --size_; }
  void reserve(std::size_t count) {
    if (count <= capacity_) return;
    if (count > UINT32_MAX) throw std::bad_alloc();
    T* larger = new T[count];
    for (std::uint32_t i = 0; i < size_; ++i) larger[i] = begin()[i];
    release();
    outside_ = larger;
    capacity_ = static_cast<std::uint32_t>(count);
  }

 private:
  /// A sanitizer can't see an overrun within the object, so this follows the standard library's switch.
  std::size_t checked(std::size_t index) const {
#ifdef _GLIBCXX_ASSERTIONS
    if (index >= size_) __builtin_trap();
#endif
    return index;
  }
  void release() {
    if (capacity_ != Inline) delete[] outside_;
  }

  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = Inline;
  union {
    T within_[Inline];
    T* outside_;
  };
};

}  // namespace dimguard::detail
