// The arena of a model's nodes, values and graphs.
#pragma once

#include <algorithm>
#include <new>
#include <utility>

#include "dimguard/support/impl/huge_pages.hpp"

namespace dimguard::detail {

/// Objects at stable addresses. Blocks grow with the pool, so a small model stays small and little of one lies unused.
template <class T>
class BlockPool {
 public:
  BlockPool() = default;
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool() {
    while (last_ != nullptr) {
      for (T* item = items_of(last_); item != last_->end; ++item) item->~T();
      ::operator delete(std::exchange(last_, last_->previous));
    }
  }

  T& add() {
    reserve(1);
    T* item = new (last_->end) T();
    ++last_->end;
    ++size_;
    return *item;
  }

  void reserve(std::size_t more) {
    if (room() >= more) return;
    const std::size_t count = std::max({more, size_ / 16, std::size_t{8}});
    const std::size_t bytes = sizeof(Block) + count * sizeof(T);
    void* memory = ::operator new(bytes);
    advise_huge_pages(memory, bytes);
    last_ = new (memory) Block{last_};
    last_->end = items_of(last_);
    last_->limit = last_->end + count;
  }

  std::size_t size() const { return size_; }
  std::size_t room() const { return last_ == nullptr ? 0 : static_cast<std::size_t>(last_->limit - last_->end); }

 private:
  /// Its items follow it.
  struct alignas(T) Block {
    Block* previous;
    T* end = nullptr;
    T* limit = nullptr;
  };
  static T* items_of(Block* block) { return reinterpret_cast<T*>(block + 1); }

  Block* last_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace dimguard::detail
