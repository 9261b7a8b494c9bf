#pragma once

#include "dimguard/onnx/impl/file_kinds.hpp"
#include "dimguard/onnx/impl/model_file.hpp"
#include "dimguard/program/impl/model_source.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/file.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE std::map<std::string, ModelReader>& model_readers() {
  static std::map<std::string, ModelReader> readers;
  return readers;
}

DIMGUARD_INLINE ModelSource read_source(const std::string& path, bool examples, const ShapeRules& rules) {
  for (const auto& [extension, reader] : model_readers()) {
    if (!proto::has_extension(path, extension)) continue;
    if (is_regular_file(path)) {
      const MappedFile file(path);
      if (proto::is_lfs_pointer(file.bytes()))
        throw FileError(concat(printable(path), ": the file ", proto::describe_foreign_file(file.bytes())));
    }
    return reader(path, examples, rules);
  }
  std::vector<Finding> findings;
  Model model = read_model(path, findings);
  return {std::move(model), std::move(findings)};
}

}  // namespace dimguard::detail
