#pragma once

#include "dimguard/cli/impl/json.hpp"

namespace dimguard::detail::cli {

DIMGUARD_INLINE void print_json(std::ostream& out, const Json& json) {
  out << json.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
}

DIMGUARD_INLINE void print_text(Invocation& invocation, const std::string& text) {
  if (invocation.json()) return print_json(invocation.out, {{"text", text}});
  invocation.out << text;
}

DIMGUARD_INLINE Json size_json(Dim size) {
  const MaybeConstant number = constant(size);
  return number ? Json(number.value()) : Json(to_string(size));
}

DIMGUARD_INLINE Json findings_json(std::span<const Finding> findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json entry{{"level", to_string(finding.level)}, {"rule", finding.rule}, {"message", finding.message}};
    if (!finding.node.empty()) entry["node"] = finding.node;
    if (!finding.pass.empty()) entry["pass"] = finding.pass;
    if (!finding.source.file.empty()) entry["source"] = {{"file", finding.source.file}, {"line", finding.source.line}};
    for (const NamedSize& size : finding.sizes) entry["sizes"][size.name] = size.size;
    if (finding.seed) entry["seed"] = *finding.seed;
    list.push_back(std::move(entry));
  }
  return list;
}

DIMGUARD_INLINE Json dimensions_json(const AnyProgram& program) {
  Json list = Json::array();
  for (const Dimension& dimension : program.dimensions()) {
    list.push_back({{"name", dimension.name},
                    {"hint", to_string(dimension.hint)},
                    {"min", dimension.min},
                    {"max", dimension.max ? Json(*dimension.max) : Json()},
                    {"size", size_json(dimension.size)},
                    {"dynamic", !constant(dimension.size)}});
  }
  return list;
}

}  // namespace dimguard::detail::cli
