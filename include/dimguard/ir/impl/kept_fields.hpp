// The protobuf fields of a node or a value that we do not interpret, kept to be written back.
#pragma once

#include <cstring>
#include <string_view>
#include <utility>

namespace dimguard::detail {

/// A string in the space of one pointer: most nodes and values have none.
class KeptFields {
 public:
  KeptFields() = default;
  explicit KeptFields(std::string_view encoded) {
    const std::size_t size = encoded.size();
    if (size == 0) return;
    block_ = new char[sizeof size + size];
    std::memcpy(block_, &size, sizeof size);
    std::memcpy(block_ + sizeof size, encoded.data(), size);
  }
  KeptFields(const KeptFields& other) : KeptFields(other.encoded()) {}
  KeptFields(KeptFields&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  KeptFields& operator=(KeptFields other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~KeptFields() { delete[] block_; }

  bool empty() const { return block_ == nullptr; }
  std::string_view encoded() const {
    if (empty()) return {};
    std::size_t size = 0;
    std::memcpy(&size, block_, sizeof size);
    return {block_ + sizeof size, size};
  }

 private:
  char* block_ = nullptr;  // the size, then the bytes
};

}  // namespace dimguard::detail
