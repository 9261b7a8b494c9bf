#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "dimguard/report/impl/graphviz.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail {

/// A child's stream. Unlike a pipe, it can't fill up while we wait.
class NamelessFile {
 public:
  explicit NamelessFile(std::string_view contents = "") : file_(std::tmpfile()) {
    const bool written = file_ && std::fwrite(contents.data(), 1, contents.size(), file_.get()) == contents.size();
    if (!written || std::fflush(file_.get()) != 0 || ::lseek(descriptor(), 0, SEEK_SET) != 0) {
      throw FileError("can't write a temporary file: " + std::generic_category().message(errno));
    }
  }

  int descriptor() const { return ::fileno(file_.get()); }

  std::string contents() const {
    std::string text;
    std::array<char, 16384> block{};
    for (;;) {
      const ssize_t count = ::pread(descriptor(), block.data(), block.size(), static_cast<off_t>(text.size()));
      if (count < 0) throw FileError("can't read a temporary file: " + std::generic_category().message(errno));
      if (count == 0) return text;
      text.append(block.data(), static_cast<std::size_t>(count));
    }
  }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  std::unique_ptr<std::FILE, Closer> file_;
};

DIMGUARD_INLINE std::string run_graphviz(std::string_view dot) {
  const NamelessFile input(dot);
  const NamelessFile output;
  const NamelessFile complaints;
  std::string program = "dot";
  std::string format = "-Tsvg";
  const std::array<char*, 3> words{program.data(), format.data(), nullptr};

  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  ::posix_spawn_file_actions_adddup2(&streams, input.descriptor(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&streams, output.descriptor(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&streams, complaints.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, program.c_str(), &streams, nullptr, words.data(), environ);
  ::posix_spawn_file_actions_destroy(&streams);
  if (error != 0) {
    throw FileError(concat("can't run 'dot' (", std::generic_category().message(error),
                           "); install Graphviz, or write a .dot file"));
  }

  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw FileError("lost track of 'dot': " + std::generic_category().message(errno));
  }
  if (status == 0) return output.contents();
  const std::string complaint = complaints.contents();
  throw FileError(
      concat("Graphviz failed", complaint.empty() ? "" : ": ", printable(complaint.substr(0, complaint.find('\n')))));
}

}  // namespace dimguard::detail
