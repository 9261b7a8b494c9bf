#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>

#include "dimguard/check/sarif.hpp"
#include "dimguard/support/text.hpp"

namespace dimguard::detail::sarif {

using Json = nlohmann::ordered_json;

/// Empty for a rule of the user's own.
inline std::string_view describe_rule(std::string_view rule) {
  constexpr std::pair<std::string_view, std::string_view> descriptions[] = {
      {"backend-fails", "A back end fails on a node that the evaluator runs."},
      {"backend-mismatch", "Two back ends give different results for one node."},
      {"frozen-dimension", "An operator forces a symbolic dimension to a number."},
      {"guard", "The program holds only where a condition taken from the example does."},
      {"interface-mismatch", "Two models have different inputs or outputs."},
      {"missing-weights", "A file of external weights is missing."},
      {"near-match", "A rule nearly matched, and did not fire."},
      {"newer-opset", "The model imports an opset that is newer than any known."},
      {"not-checked", "Something could not be checked."},
      {"not-converged", "Passes still changed the graph when they reached their cap."},
      {"nothing-compared", "A check could compare nothing."},
      {"result-mismatch", "Two models give different results for the same inputs."},
      {"rewritten-fails", "The rewritten model fails on inputs that the original runs."},
      {"shape-conflict", "A declared type conflicts with the inferred one."},
      {"specialization", "A dimension has been fixed to its example's size."},
      {"wrong-rewrite", "A replacement does not compute what it replaces."},
      {"wrong-shape", "A value's real type, sizes or size values are not the inferred ones."}};
  for (const auto& [id, text] : descriptions) {
    if (id == rule) return text;
  }
  return {};
}

inline std::string uri_of(std::string_view path) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    const bool is_plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                          std::string_view("/-._~").find(c) != std::string_view::npos;
    const unsigned byte = static_cast<unsigned char>(c);
    uri += is_plain ? std::string(1, c) : std::string{'%', digits[byte / 16], digits[byte % 16]};
  }
  return uri;
}

/// In a SARIF message, braces stand for arguments and brackets for links.
inline std::string message_text(const Finding& finding) {
  std::string plain = concat(finding.pass.empty() ? "" : concat("pass ", finding.pass, ": "), finding.node,
                             finding.node.empty() ? "" : ": ", finding.message);
  if (!finding.sizes.empty()) plain += " at " + join(finding.sizes);
  std::string text;
  for (const char c : printable(plain)) {
    if (c == '(' && text.ends_with(']')) text += ' ';
    text.append(c == '{' || c == '}' ? 2 : 1, c);
  }
  return text;
}

inline Json location_of(const Finding& finding, std::string_view model) {
  Json location = Json::object();
  const SourceLocation& source = finding.source;
  const std::string_view file = source.file.empty() ? model : source.file;
  if (!file.empty()) location["physicalLocation"]["artifactLocation"]["uri"] = uri_of(file);
  if (!source.file.empty() && source.line > 0) {
    location["physicalLocation"]["region"]["startLine"] = source.line;
    if (source.column > 0) location["physicalLocation"]["region"]["startColumn"] = source.column;
  }
  if (!finding.node.empty()) location["logicalLocations"].push_back({{"name", finding.node}, {"kind", "node"}});
  return location;
}

inline Json result_of(const Finding& finding, std::size_t rule_index, std::string_view model) {
  Json result{{"ruleId", finding.rule}, {"ruleIndex", rule_index}, {"level", to_string(finding.level)}};
  result["message"]["text"] = message_text(finding);
  if (Json location = location_of(finding, model); !location.empty())
    result["locations"].push_back(std::move(location));
  if (!finding.pass.empty()) result["properties"]["pass"] = finding.pass;
  for (const NamedSize& size : finding.sizes) result["properties"]["sizes"][size.name] = size.size;
  if (finding.seed) result["properties"]["seed"] = *finding.seed;
  return result;
}

}  // namespace dimguard::detail::sarif

namespace dimguard {

DIMGUARD_INLINE std::string to_sarif(std::span<const Finding> findings, std::string_view model) {
  using namespace detail::sarif;
  std::vector<std::string_view> ids;
  Json run;
  run["tool"]["driver"] = {{"name", "dimguard"}, {"version", DIMGUARD_VERSION}, {"rules", Json::array()}};
  run["results"] = Json::array();
  for (const Finding& finding : findings) {
    const auto index = static_cast<std::size_t>(std::find(ids.begin(), ids.end(), finding.rule) - ids.begin());
    if (index == ids.size()) {
      ids.emplace_back(finding.rule);
      Json rule{{"id", finding.rule}};
      if (const std::string_view text = describe_rule(finding.rule); !text.empty())
        rule["shortDescription"]["text"] = text;
      run["tool"]["driver"]["rules"].push_back(std::move(rule));
    }
    run["results"].push_back(result_of(finding, index, model));
  }
  Json log{{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
           {"version", "2.1.0"}};
  log["runs"].push_back(std::move(run));
  return log.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace dimguard
