// In a folder of its own, so that it is precompiled alone, and only who reads an archive has to link libzip.
#pragma once

#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/support/impl/zip_archive.hpp"

#ifdef DIMGUARD_WITH_LIBZIP

#include <zip.h>

namespace dimguard::detail {

struct ZipArchive::Source {
  explicit Source(const std::string& path) : file(path) {}

  MappedFile file;
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive{nullptr, zip_discard};
  zip_source_t* buffer = nullptr;  // the archive's own
};

DIMGUARD_INLINE ZipArchive::ZipArchive(const std::string& path) : source_(std::make_shared<Source>(path)) {
  const std::string_view bytes = source_->file.bytes();
  zip_error_t error;
  zip_error_init(&error);
  const std::unique_ptr<zip_error_t, void (*)(zip_error_t*)> owned_error(&error, zip_error_fini);
  zip_source_t* buffer = source_->buffer = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
  if (buffer != nullptr && !bytes.empty()) source_->archive.reset(zip_open_from_source(buffer, ZIP_RDONLY, &error));
  if (!source_->archive) {
    zip_source_free(buffer);
    throw FileError(concat(printable(path), ": can't read the archive: ",
                           bytes.empty() ? "the file is empty" : zip_error_strerror(&error)));
  }
  for (zip_int64_t i = 0; i < zip_get_num_entries(source_->archive.get(), 0); ++i) {
    const char* name = zip_get_name(source_->archive.get(), static_cast<zip_uint64_t>(i), 0);
    names_.emplace_back(name != nullptr ? name : "");
  }
}

DIMGUARD_INLINE std::string ZipArchive::read(std::size_t entry, std::size_t most_bytes) const {
  const std::string place = concat(printable(source_->file.path()), ": ", quote(names_.at(entry)), ": ");
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(source_->archive.get(), entry, 0),
                                                               zip_fclose);
  if (!file) throw FileError(place + zip_strerror(source_->archive.get()));
  // The stated size is only a claim, and the checksum is tested at the end.
  std::string contents;
  std::string block(std::size_t{1} << 16U, '\0');
  while (const zip_int64_t count = zip_fread(file.get(), block.data(), block.size())) {
    if (count < 0) throw FileError(place + zip_file_strerror(file.get()));
    contents.append(block, 0, static_cast<std::size_t>(count));
    if (contents.size() > most_bytes) throw LimitError(concat(place, "it unpacks to more than ", most_bytes, " bytes"));
  }
  return contents;
}

DIMGUARD_INLINE ZipArchive::Contents ZipArchive::map(std::size_t entry, std::size_t most_checked) const {
  const std::string place = concat(printable(source_->file.path()), ": ", quote(names_.at(entry)), ": ");
  zip_t* archive = source_->archive.get();
  zip_stat_t stated;
  if (zip_stat_index(archive, entry, 0, &stated) != 0) throw FileError(place + zip_strerror(archive));
  if (stated.comp_method != ZIP_CM_STORE || stated.size <= most_checked) {
    // Deflate shrinks nothing by more than this.
    auto unpacked = std::make_shared<const std::string>(read(entry, source_->file.bytes().size() * 1032));
    return {*unpacked, unpacked};
  }
  // libzip does not tell where an entry starts, but it stands there after reading the first byte.
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive, entry, 0), zip_fclose);
  if (!file) throw FileError(place + zip_strerror(archive));
  char first = 0;
  const zip_int64_t after_first = zip_fread(file.get(), &first, 1) == 1 ? zip_source_tell(source_->buffer) : 0;
  const std::string_view rest =
      after_first > 0 ? source_->file.bytes().substr(static_cast<std::size_t>(after_first - 1)) : "";
  if (stated.size != stated.comp_size || stated.size > rest.size() || rest[0] != first) {
    throw FileError(place + "it does not lie within the archive");
  }
  return {rest.substr(0, stated.size), source_};
}

}  // namespace dimguard::detail

#else

namespace dimguard::detail {

DIMGUARD_INLINE ZipArchive::ZipArchive(const std::string& path) {
  throw FileError(printable(path) + ": this build can't read zip archives; install libzip, and build again");
}

DIMGUARD_INLINE std::string ZipArchive::read(std::size_t entry, std::size_t /*most_bytes*/) const {
  throw FileError(concat(quote(names_.at(entry)), ": this build can't read zip archives"));
}

DIMGUARD_INLINE ZipArchive::Contents ZipArchive::map(std::size_t entry, std::size_t most_checked) const {
  auto unpacked = std::make_shared<const std::string>(read(entry, most_checked));
  return {*unpacked, unpacked};
}

}  // namespace dimguard::detail

#endif
