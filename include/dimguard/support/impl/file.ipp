#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <utility>

#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail {
namespace posix {

inline constexpr std::size_t buffer_bytes = std::size_t{1} << 16U;

[[noreturn]] inline void fail(const std::string& path, std::string_view action, int code = errno) {
  throw FileError(concat(printable(path), ": can't ", action, ": ", std::generic_category().message(code)));
}

/// Closes a descriptor at the end of its scope.
struct Descriptor {
  int number;

  explicit Descriptor(int opened) : number(opened) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) ::close(number);
  }
};

inline FileIdentity identity_of(const struct stat& status) {
  return {static_cast<std::uint64_t>(status.st_dev), static_cast<std::uint64_t>(status.st_ino)};
}

inline std::string read_pipe(int descriptor, const std::string& path) {
  std::string bytes;
  std::string block(buffer_bytes, '\0');
  while (true) {
    const ssize_t count = ::read(descriptor, block.data(), block.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) fail(path, "read");
    if (count > 0) bytes.append(block, 0, static_cast<std::size_t>(count));
    if (bytes.size() > INT_MAX) fail(path, "read", EFBIG);
  }
}

inline void write_all(int descriptor, std::string_view bytes, const std::string& path) {
  constexpr std::size_t most_per_call = std::size_t{1} << 30U;
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.substr(0, most_per_call).size());
    if (count < 0 && errno != EINTR) fail(path, "write");
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

/// How the names of the temporary files for `path` start. The process's id and a number follow.
inline std::string temporary_stem(const std::string& path) {
  return concat("dimguard-", std::hash<std::string>()(file_name_of(path)), '-');
}

/// Calls `create` with names beside `path` until one is free. Returns that name, or nothing with `errno` set.
template <class Create>
std::string with_unused_name(const std::string& path, const Create& create) {
  const std::string stem = concat(folder_of(path), temporary_stem(path), ::getpid(), '-');
  for (unsigned attempt = 0;; ++attempt) {
    std::string name = concat(stem, attempt, ".tmp");
    if (create(name.c_str())) return name;
    if (errno != EEXIST) return {};
  }
}

/// A file without a name in the folder of `path`, or -1 where the system has none or could not name it later.
inline int open_nameless([[maybe_unused]] const std::string& path) {
#ifdef O_TMPFILE
  if (::access("/proc/self/fd", X_OK) == 0) {
    return ::open(concat(folder_of(path), '.').c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  }
#endif
  return -1;
}

/// /dev/stdout may lead to a regular file, but the link must not be replaced.
inline bool names_a_descriptor(std::string_view path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
}

}  // namespace posix

DIMGUARD_INLINE std::optional<FileIdentity> file_identity(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return posix::identity_of(status);
}

DIMGUARD_INLINE bool is_regular_file(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

DIMGUARD_INLINE std::optional<std::string> resolved_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  if (::realpath(path.c_str(), resolved.data()) == nullptr) return std::nullopt;
  return resolved.data();
}

DIMGUARD_INLINE std::string folder_of(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/') + 1));
}

DIMGUARD_INLINE std::string file_name_of(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

DIMGUARD_INLINE bool is_same_entry(const std::string& a, const std::string& b) {
  return file_name_of(a) == file_name_of(b) && file_identity(folder_of(a) + '.') == file_identity(folder_of(b) + '.');
}

DIMGUARD_INLINE InputProtection*& InputProtection::current() {
  thread_local InputProtection* innermost = nullptr;
  return innermost;
}

DIMGUARD_INLINE void InputProtection::note_read(FileIdentity file) {
  if (current() != nullptr) current()->read_.push_back(file);
}

DIMGUARD_INLINE void InputProtection::check_write(const std::string& path) {
  const std::optional<FileIdentity> file = current() == nullptr ? std::nullopt : file_identity(path);
  if (file && std::find(current()->read_.begin(), current()->read_.end(), *file) != current()->read_.end())
    throw FileError(concat(printable(path), ": not written: this command reads that file"));
}

DIMGUARD_INLINE MappedFile::MappedFile(std::string path) : path_(std::move(path)) {
  const posix::Descriptor file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.number < 0 || ::fstat(file.number, &status) != 0) posix::fail(path_, "read");
  identity_ = posix::identity_of(status);
  if (S_ISREG(status.st_mode)) InputProtection::note_read(identity_);
  if (S_ISDIR(status.st_mode)) throw FileError(concat(printable(path_), ": is a folder, not a file"));
  if (S_ISFIFO(status.st_mode)) {
    piped_ = posix::read_pipe(file.number, path_);
    bytes_ = piped_;
  } else if (!S_ISREG(status.st_mode)) {
    throw FileError(concat(printable(path_), ": is a device, not a file"));
  } else if (status.st_size > 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    mapping_ = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number, 0);
    if (mapping_ == MAP_FAILED) posix::fail(path_, "map");
    bytes_ = {static_cast<const char*>(mapping_), size};
  }
}

DIMGUARD_INLINE MappedFile::~MappedFile() {
  if (mapping_ != nullptr) ::munmap(mapping_, bytes_.size());
}

DIMGUARD_INLINE PendingFile::PendingFile(std::string path) : path_(std::move(path)) {
  struct stat earlier{};
  const bool replaces = ::stat(path_.c_str(), &earlier) == 0;
  if (path_.empty()) throw FileError("the name of the file to write is empty");
  InputProtection::check_write(path_);
  is_stream_ = replaces && (!S_ISREG(earlier.st_mode) || posix::names_a_descriptor(path_));
  descriptor_ = is_stream_ ? ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC) : posix::open_nameless(path_);
  if (descriptor_ < 0 && !is_stream_) {
    temporary_ = posix::with_unused_name(path_, [&](const char* name) {
      descriptor_ = ::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      return descriptor_ >= 0;
    });
  }
  if (descriptor_ < 0) posix::fail(path_, "write");
  // A private file stays private. File systems without permissions refuse, which does no harm.
  if (replaces && !is_stream_) ::fchmod(descriptor_, earlier.st_mode & 0777U);
}

DIMGUARD_INLINE PendingFile::~PendingFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

DIMGUARD_INLINE void PendingFile::flush() {
  posix::write_all(descriptor_, buffer_, path_);
  buffer_.clear();
}

DIMGUARD_INLINE void PendingFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > posix::buffer_bytes) flush();
  if (bytes.size() > posix::buffer_bytes) {
    posix::write_all(descriptor_, bytes, path_);
  } else {
    buffer_ += bytes;
  }
}

DIMGUARD_INLINE void PendingFile::copy([[maybe_unused]] const MappedFile& source, std::string_view bytes) {
#ifdef __linux__
  // The path may lead to another file by now. Then, or if the system declines, the mapping serves.
  if (bytes.size() > posix::buffer_bytes) {
    flush();
    const posix::Descriptor from(::open(source.path().c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct stat status{};
    if (from.number >= 0 && ::fstat(from.number, &status) == 0 && posix::identity_of(status) == source.identity()) {
      off64_t offset = bytes.data() - source.bytes().data();
      while (!bytes.empty()) {
        const ssize_t count = ::copy_file_range(from.number, &offset, descriptor_, nullptr, bytes.size(), 0);
        if (count <= 0) break;
        bytes.remove_prefix(static_cast<std::size_t>(count));
      }
    }
  }
#endif
  write(bytes);
}

DIMGUARD_INLINE void PendingFile::close() {
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) posix::fail(path_, "write");
}

DIMGUARD_INLINE void PendingFile::finish() {
  if (descriptor_ < 0) return;
  flush();
  if (is_stream_ || !temporary_.empty()) close();  // a file without a name lives only while it is open
}

DIMGUARD_INLINE void PendingFile::sync() {
  if (descriptor_ < 0) return;
  flush();
  if (!is_stream_ && ::fsync(descriptor_) != 0 && errno != EINVAL) posix::fail(path_, "write");
  finish();
}

DIMGUARD_INLINE void PendingFile::commit() {
  finish();
  if (is_stream_) return;
  InputProtection::check_write(path_);
  const SignalDelay delay;
  if (descriptor_ >= 0) {
    const std::string nameless = concat("/proc/self/fd/", descriptor_);
    const auto link_as = [&](const char* name) {
      return ::linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    if (link_as(path_.c_str())) return close();  // it replaces nothing
    temporary_ = posix::with_unused_name(path_, link_as);
    if (temporary_.empty()) posix::fail(path_, "write");
    close();
  }
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) posix::fail(path_, "write");
  temporary_.clear();
}

DIMGUARD_INLINE SignalDelay::SignalDelay() {
  sigset_t all{};
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &earlier_);
}

DIMGUARD_INLINE SignalDelay::~SignalDelay() { ::pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

DIMGUARD_INLINE std::string temporary_path_for(const std::string& path) {
  // Of another form than a `PendingFile`'s own, which takes its name only later.
  for (unsigned attempt = 0;; ++attempt) {
    std::string name = concat(folder_of(path), posix::temporary_stem(path), ::getpid(), '-', attempt, ".data.tmp");
    if (!file_identity(name)) return name;
  }
}

DIMGUARD_INLINE void remove_stale_temporaries(const std::string& path) {
  const std::string stem = posix::temporary_stem(path);
  const auto close = [](DIR* opened) { ::closedir(opened); };
  const std::unique_ptr<DIR, decltype(close)> folder(::opendir(concat(folder_of(path), '.').c_str()), close);
  while (const dirent* entry = folder ? ::readdir(folder.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (!name.starts_with(stem) || !name.ends_with(".tmp")) continue;
    pid_t owner = 0;
    std::from_chars(name.data() + stem.size(), name.data() + name.size(), owner);
    if (owner > 0 && ::kill(owner, 0) != 0 && errno == ESRCH) ::unlink(concat(folder_of(path), name).c_str());
  }
}

DIMGUARD_INLINE std::string read_file(const std::string& path) { return std::string(MappedFile(path).bytes()); }

DIMGUARD_INLINE void write_file(const std::string& path, std::string_view bytes) {
  PendingFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace dimguard::detail
