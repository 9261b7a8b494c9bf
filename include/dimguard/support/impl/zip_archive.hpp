// Reading zip archives. It takes libzip, and `DIMGUARD_WITH_LIBZIP` to say that it is linked.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "dimguard/support/config.hpp"

namespace dimguard::detail {

/// Failures throw a `FileError` that names the file.
class ZipArchive {
 public:
  DIMGUARD_INLINE explicit ZipArchive(const std::string& path);

  /// Of the entries, in order.
  const std::vector<std::string>& names() const { return names_; }
  /// An entry's contents, unpacked and checked. Throws `LimitError` if they are longer than `most_bytes`.
  DIMGUARD_INLINE std::string read(std::size_t entry, std::size_t most_bytes) const;

  /// Bytes, and what keeps them alive.
  struct Contents {
    std::string_view bytes;
    std::shared_ptr<const void> owner;
  };
  /// An entry's contents in place, unless they are compressed. A checksum takes reading them all, so it is tested only
  /// if they are at most `most_checked` bytes.
  DIMGUARD_INLINE Contents map(std::size_t entry, std::size_t most_checked) const;

 private:
  struct Source;
  std::shared_ptr<Source> source_;
  std::vector<std::string> names_;
};

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/support/impl/zip/archive.ipp"
#endif
