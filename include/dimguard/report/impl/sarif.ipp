#pragma once

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "dimguard/report/sarif.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::sarif {

using Json = nlohmann::ordered_json;

struct RuleText {
  std::string_view id;
  std::string_view meaning;
  std::string_view remedy;
};

/// GitHub's code scanning wants all three texts, also of a rule of the user's own.
inline Json rule_of(std::string_view id) {
  // clang-format off
  constexpr RuleText known[] = {
      {"backend-fails", "A back end fails on a node that the evaluator runs.",
       "Run `dimguard debug --save DIR` for the node alone."},
      {"backend-mismatch", "Two back ends give different results for one node.",
       "Hold both results against the operator's specification."},
      {"example-out-of-range", "An example size is outside its dimension's range.",
       "Give another example, or widen the range."},
      {"explain", "No near match of a rule was left.",
       "Check the rule's name with `dimguard optimize --stats`."},
      {"fallback-backend", "The evaluator could compare nothing, so ONNX Runtime was tried.",
       "Choose the back end with `--backend`."},
      {"frozen-dimension", "An operator forces a symbolic dimension to a number.",
       "Export the model with that size dynamic, or state the number with `--dim`."},
      {"guard", "The program holds only where a condition taken from the example does.",
       "Mark the dimension as dynamic if it must not be narrowed."},
      {"interface-mismatch", "Two models have different inputs or outputs.",
       "Give the inputs and outputs of both models the same names."},
      {"masked-queries", "A decomposed Attention treats a query without keys as ONNX Runtime does.",
       "Ignore the results at such positions, or stay at opset 23."},
      {"runtime-differs", "A decomposition follows the specification where ONNX Runtime does not.",
       "To keep ONNX Runtime's results, convert with `--opset` instead."},
      {"may-be-empty", "A fused operator is not used, because its kernel refuses empty tensors.",
       "State that the sizes are at least 1, with the `--dim` that the note names."},
      {"missing-weights", "A file of external weights is missing.",
       "Put the file into the model's folder."},
      {"narrowed-range", "A model holds for fewer sizes than were to be compared.",
       "Optimize the original again under the wider range."},
      {"near-match", "A rule nearly matched, and did not fire.",
       "State what the rule could not prove, as with a range in `--dim`."},
      {"newer-opset", "The model imports an opset that is newer than any known.",
       "Export the model at an older opset, or update dimguard."},
      {"no-kernel", "ONNX Runtime lacks an operator at the opset that was asked for.",
       "Convert to the opset that the warning names."},
      {"not-checked", "Something could not be checked.",
       "Reach it with `--inputs` or `--sizes`."},
      {"not-converged", "Passes still changed the graph when they reached their cap.",
       "Look for two rules that undo each other with `dimguard optimize --stats`."},
      {"not-decomposed", "An operator could not be replaced by simpler ones.",
       "Keep the operator, or add a decomposition of your own."},
      {"nothing-compared", "A check could compare nothing.",
       "Give inputs with `--inputs`, or use `--backend onnxruntime`."},
      {"result-mismatch", "Two models give different results for the same inputs.",
       "Run `dimguard debug` to find the edit at fault."},
      {"rewritten-fails", "The rewritten model fails on inputs that the original runs.",
       "Run `dimguard debug` to find the edit at fault."},
      {"shape-conflict", "A declared type conflicts with the inferred one.",
       "Correct the declaration, as `dimguard infer -o` does."},
      {"specialization", "A dimension has been fixed to its example's size.",
       "Mark the dimension as dynamic if it must not be fixed."},
      {"stale-metadata", "The ranges or guards that a file records no longer fit its inputs.",
       "Optimize the original model again."},
      {"unknown-attribute", "A node has an attribute or input that its operator is not known to have.",
       "Correct the node or the model's opset, or update dimguard."},
      {"unsorted-nodes", "The nodes were not in topological order.",
       "Save the model with `dimguard infer -o`, which sorts them."},
      {"wrong-rewrite", "A replacement does not compute what it replaces.",
       "Correct the pass, or leave it out with `--skip`."},
      {"wrong-shape", "A value's real type, sizes or size values are not the inferred ones.",
       "Correct the operator's shape rule."}};
  // clang-format on
  const auto* found =
      std::find_if(std::begin(known), std::end(known), [&](const RuleText& rule) { return rule.id == id; });
  const RuleText text =
      found != std::end(known) ? *found : RuleText{id, "A finding of a pass or check.", "Its message gives the cause."};
  Json rule{{"id", id}};
  rule["shortDescription"]["text"] = text.meaning;
  rule["fullDescription"]["text"] = concat(text.meaning, ' ', text.remedy);
  rule["help"]["text"] = text.remedy;
  return rule;
}

/// What stays the same from one run to the next: not the line, nor the numbers in a message about a node. (FNV-1a.)
inline std::uint64_t identity_of(const Finding& finding) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const char c :
       concat(finding.rule, '\n', finding.pass, '\n', finding.node.empty() ? finding.message : finding.node))
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3U;
  return hash;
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
  if (!file.empty()) {
    // GitHub wants a region, so what has no line lies at the file's start.
    const bool has_line = !source.file.empty() && source.line > 0;
    const std::int64_t line = has_line ? std::int64_t{source.line} : 1;
    const std::int64_t column = has_line && source.column > 0 ? std::int64_t{source.column} : 1;
    location["physicalLocation"]["artifactLocation"]["uri"] = uri_of(file);
    location["physicalLocation"]["region"] = {
        {"startLine", line}, {"startColumn", column}, {"endLine", line}, {"endColumn", column + 1}};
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
  std::map<std::uint64_t, std::size_t> occurrences;
  Json run;
  run["tool"]["driver"] = {{"name", "dimguard"}, {"version", DIMGUARD_VERSION}, {"rules", Json::array()}};
  run["results"] = Json::array();
  for (const Finding& finding : findings) {
    const auto index = static_cast<std::size_t>(std::find(ids.begin(), ids.end(), finding.rule) - ids.begin());
    if (index == ids.size()) {
      ids.emplace_back(finding.rule);
      run["tool"]["driver"]["rules"].push_back(rule_of(finding.rule));
    }
    Json result = result_of(finding, index, model);
    const std::uint64_t identity = identity_of(finding);
    result["partialFingerprints"]["primaryLocationLineHash"] = detail::concat(identity, ':', ++occurrences[identity]);
    run["results"].push_back(std::move(result));
  }
  Json log{{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
           {"version", "2.1.0"}};
  log["runs"].push_back(std::move(run));
  return log.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace dimguard
