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

 private:
  struct Source;
  std::shared_ptr<Source> source_;
  std::vector<std::string> names_;
};

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/support/impl/zip/archive.ipp"
#endif
