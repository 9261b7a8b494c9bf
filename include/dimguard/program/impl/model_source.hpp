// Reading a file of any format that has a reader.
#pragma once

#include <functional>
#include <map>

#include "dimguard/program/open.hpp"

namespace dimguard::detail {

using ModelReader = std::function<ModelSource(const std::string& path, bool examples, const ShapeRules& rules)>;

/// By extension, for the formats besides ONNX's.
DIMGUARD_INLINE std::map<std::string, ModelReader>& model_readers();

DIMGUARD_INLINE ModelSource read_source(const std::string& path, bool examples, const ShapeRules& rules);

}  // namespace dimguard::detail
