// Taking archives apart, and packing changed ones.
#pragma once

#include <zip.h>

#include <map>
#include <stdexcept>
#include <string>

#include "dimguard/support/impl/zip_archive.hpp"

namespace archives {

/// By name, without the archive's top folder.
using Parts = std::map<std::string, std::string>;

inline std::string fixture(const std::string& name) { return "test/fixtures/" + name + ".pt2"; }

inline Parts parts_of(const std::string& path) {
  const dimguard::detail::ZipArchive archive(path);
  Parts parts;
  for (std::size_t i = 0; i < archive.names().size(); ++i) {
    parts[archive.names()[i].substr(archive.names()[i].find('/') + 1)] = archive.read(i, SIZE_MAX);
  }
  return parts;
}

inline std::string pack(const std::string& path, const Parts& parts, zip_int32_t method = ZIP_CM_STORE) {
  zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, bytes] : parts) {
    zip_source_t* source = zip_source_buffer(archive, bytes.data(), bytes.size(), 0);
    const zip_int64_t index = zip_file_add(archive, ("model/" + name).c_str(), source, 0);
    zip_set_file_compression(archive, static_cast<zip_uint64_t>(index), method, 0);
  }
  if (zip_close(archive) != 0) throw std::runtime_error("can't write " + path);
  return path;
}

}  // namespace archives
