// What the tests of the inference engine share.
#pragma once

#include <span>

#include "dimguard/symbolic/formula.hpp"
#include "programs.hpp"

namespace engine_cases {

using programs::contains;
using programs::make;
using programs::message_of;

inline dg::Program<programs::Oblivious> with_domains(std::string_view graph, int opset = 18) {
  return dg::parse<programs::Oblivious>(dg::detail::concat(
      "<ir_version: 10, opset_import: [\"\": ", opset,
      R"(, "local": 1, "com.microsoft": 1, "ai.onnx.ml": 3, "ai.onnx.preview.training": 1]>)", graph));
}

/// The type of a value, with `?` for each size that is no formula of the input dimensions.
inline std::string exact_type(const dg::AnyProgram& program, std::string_view name) {
  const dg::Type& type = program.value(name).type();
  if (!type.is_tensor() || !type.shape.ranked()) return to_string(type);
  std::vector<std::string> sizes;
  for (const dg::Dim size : type.shape) sizes.push_back(dg::detail::is_exact(size) ? to_string(size) : "?");
  return dg::detail::concat(type.element, '[', dg::detail::join(sizes), ']');
}

/// A graph, and the `exact_type` of its value `y`.
struct TypeCase {
  const char* about;
  const char* graph;
  const char* y;
  int opset = 18;
};

inline void check_types(std::span<const TypeCase> cases) {
  for (const TypeCase& each : cases) {
    INFO(std::string(each.about));
    std::string found;
    CHECK_NOTHROW(found = exact_type(with_domains(each.graph, each.opset), "y"));
    CHECK(found == std::string(each.y));
  }
}

}  // namespace engine_cases
