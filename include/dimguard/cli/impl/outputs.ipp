// Keeps a command's outputs from overwriting its inputs and each other.
#pragma once

#include <iostream>

#include "dimguard/cli/impl/invocation.hpp"
#include "dimguard/program/save.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::cli {

DIMGUARD_INLINE void Invocation::save_result(const AnyProgram& program) const {
  const InputProtection lifted;
  const std::string place = arguments.text("--weights", "keep");
  const WeightStorage storage = place == "keep"     ? WeightStorage::Keep
                                : place == "inline" ? WeightStorage::Inline
                                                    : WeightStorage::External;
  save(program, arguments.text("--output"), {.weights = storage});
}

DIMGUARD_INLINE void arrange_outputs(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const std::optional<FileIdentity> nowhere = file_identity("/dev/null");
  const std::optional<FileIdentity> standard_output =
      invocation.out.rdbuf() == std::cout.rdbuf() ? file_identity("/dev/stdout") : std::nullopt;
  std::vector<std::pair<std::string_view, std::string>> earlier;
  for (const std::string_view key : {"MODEL", "A", "B", "--output", "--sarif", "--report"}) {
    for (const std::string& path : arguments.all(key)) {
      const std::optional<FileIdentity> file = file_identity(path);
      if (file && file == nowhere) continue;
      for (const auto& [other, taken] : earlier) {
        const bool is_side_output = key == "--sarif" || key == "--report";
        const bool is_weights = other == "--output" && is_same_entry(path, taken + ".data");
        if (is_side_output && (is_weights || is_same_entry(path, taken) || (file && file == file_identity(taken))))
          throw UsageError(concat(key, ": ", quote(path), " would overwrite ",
                                  other.starts_with('-') ? concat("what ", other, " writes") : "the input"));
      }
      earlier.emplace_back(key, path);
      if (key.starts_with('-') && file && file == standard_output) invocation.out.rdbuf(invocation.err.rdbuf());
    }
  }
}

}  // namespace dimguard::detail::cli
