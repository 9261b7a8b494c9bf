// Running the command line in this process, on files in a folder of its own.
#pragma once

#include <sstream>

#include <doctest/doctest.h>

#include "dimguard/cli/command_line.hpp"
#include "onnx/files.hpp"

namespace cli_test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

template <class... Passes>
Outcome run(const std::vector<std::string>& words, const Passes&... passes) {
  std::ostringstream out;
  std::ostringstream err;
  const int status = dimguard::run_command_line(words, out, err, passes...);
  return {status, out.str(), err.str()};
}

/// `text` with each run of spaces as one, so that a table's widths don't matter.
inline std::string squeezed(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c != ' ' || !out.ends_with(' ')) out += c;
  }
  return out;
}

inline bool has(std::string_view text, std::string_view part) { return squeezed(text).find(part) != std::string::npos; }

inline void check_has(std::string_view text, std::string_view part) { files::check_contains(squeezed(text), part); }

/// It must end with `status` and one line on standard error, which has `part` in it.
inline void check_failure(const Outcome& outcome, int status, std::string_view part) {
  INFO(outcome.err);
  CHECK(outcome.status == status);
  CHECK(outcome.out.empty());
  CHECK(outcome.err.starts_with("dimguard: "));
  CHECK(outcome.err.find('\n') + 1 == outcome.err.size());
  check_has(outcome.err, part);
}

inline constexpr const char* llama = "test/fixtures/llama.onnx";

}  // namespace cli_test
