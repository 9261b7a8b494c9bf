// Mapping files, and replacing them atomically. POSIX only. Failures throw a `FileError` that names the file.
#pragma once

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dimguard/support/config.hpp"

namespace dimguard::detail {

/// Tells whether two paths lead to one file.
struct FileIdentity {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  bool operator==(const FileIdentity&) const = default;
};

/// Follows links. Nothing if there is no such file.
DIMGUARD_INLINE std::optional<FileIdentity> file_identity(const std::string& path);
/// Follows links.
DIMGUARD_INLINE bool is_regular_file(const std::string& path);
/// The absolute path without links. Nothing if there is no such file.
DIMGUARD_INLINE std::optional<std::string> resolved_path(const std::string& path);
/// Up to and including the last slash; empty for a bare name.
DIMGUARD_INLINE std::string folder_of(std::string_view path);
/// What follows the last slash.
DIMGUARD_INLINE std::string file_name_of(std::string_view path);

/// Whether writing to one path replaces the other. Two links to one file are different entries.
DIMGUARD_INLINE bool is_same_entry(const std::string& a, const std::string& b);

/// While one lives, its thread can't write over a file that it has read since. The innermost one counts, so a new one
/// lifts the ban.
class InputProtection {
 public:
  InputProtection() : outer_(std::exchange(current(), this)) {}
  InputProtection(const InputProtection&) = delete;
  InputProtection& operator=(const InputProtection&) = delete;
  ~InputProtection() { current() = outer_; }

  static DIMGUARD_INLINE void note_read(FileIdentity file);
  /// Throws if the path leads to a protected file.
  static DIMGUARD_INLINE void check_write(const std::string& path);

 private:
  static DIMGUARD_INLINE InputProtection*& current();

  InputProtection* outer_;
  std::vector<FileIdentity> read_;
};

/// The bytes of a file, which the system reads only when they are touched. A pipe is read at once.
/// It holds no descriptor, since a model may have more weight files than a process may have open.
class MappedFile {
 public:
  DIMGUARD_INLINE explicit MappedFile(std::string path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  DIMGUARD_INLINE ~MappedFile();

  std::string_view bytes() const { return bytes_; }
  const std::string& path() const { return path_; }
  FileIdentity identity() const { return identity_; }

 private:
  std::string path_;
  FileIdentity identity_;
  void* mapping_ = nullptr;
  std::string piped_;
  std::string_view bytes_;
};

/// A file that appears under its name, whole, at `commit`, or not at all. A device or pipe is written directly.
class PendingFile {
 public:
  DIMGUARD_INLINE explicit PendingFile(std::string path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  DIMGUARD_INLINE ~PendingFile();

  DIMGUARD_INLINE void write(std::string_view bytes);
  /// `bytes` lies in `source`. The system copies it, so it never enters this process.
  DIMGUARD_INLINE void copy(const MappedFile& source, std::string_view bytes);
  /// Ends the writing. A full disk shows here at the latest.
  DIMGUARD_INLINE void finish();
  /// Ends the writing, and waits until the disk has it all. A file system may otherwise do so during `commit`.
  DIMGUARD_INLINE void sync();
  DIMGUARD_INLINE void commit();

  /// Whether the target is a device or pipe.
  bool is_stream() const { return is_stream_; }

 private:
  DIMGUARD_INLINE void flush();
  DIMGUARD_INLINE void close();

  std::string path_;
  std::string temporary_;  // Empty while the file has no name, so that a killed process leaves nothing behind.
  std::string buffer_;
  int descriptor_ = -1;
  bool is_stream_ = false;
};

/// Makes this thread's signals wait while it lives, so that an interrupt does not fall between a few quick steps.
class SignalDelay {
 public:
  DIMGUARD_INLINE SignalDelay();
  SignalDelay(const SignalDelay&) = delete;
  SignalDelay& operator=(const SignalDelay&) = delete;
  DIMGUARD_INLINE ~SignalDelay();

 private:
  sigset_t earlier_{};
};

/// A path beside `path` that leads nowhere, for a file that is needed only while `path` is replaced.
DIMGUARD_INLINE std::string temporary_path_for(const std::string& path);
/// Removes the temporary files that killed processes left while they replaced `path`.
DIMGUARD_INLINE void remove_stale_temporaries(const std::string& path);

DIMGUARD_INLINE std::string read_file(const std::string& path);
/// Atomically.
DIMGUARD_INLINE void write_file(const std::string& path, std::string_view bytes);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/support/impl/file.ipp"
#endif
