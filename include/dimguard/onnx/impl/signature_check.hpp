// Checks a node's inputs, outputs and attributes against what its operator takes at its opset.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "dimguard/ir/impl/model.hpp"
#include "dimguard/ir/impl/other_schemas.hpp"
#include "dimguard/ir/impl/schema.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::proto {

/// Keeps all that is built in away from a node that the check did not know.
inline void make_opaque(NodeData& node) {
  node.operator_name = std::make_shared<const OperatorName>(
      OperatorName{std::string(node.domain()), std::string(node.op_type()), std::string(node.overload()), true});
  node.op = op::Other;
}

class SignatureCheck {
 public:
  explicit SignatureCheck(std::vector<Finding>& findings) : findings_(&findings) {}

  /// Throws `ModelError`. False, with a warning, if the node has more than the operator that we know by its name.
  bool operator()(const NodeData& node) {
    if (node.function != nullptr) {
      check_count(node, "input", node.inputs.size(), 0, static_cast<int>(node.function->body->inputs.size()));
      check_count(node, "output", node.outputs.size(), 0, static_cast<int>(node.function->body->result->inputs.size()));
      return true;
    }
    if (node.op == op::Other) return check_other(node);
    const Rules& rules = rules_of(node);
    const Signature& signature = *rules.signature;
    const std::string_view inputs = signature.inputs;
    check_count(node, "input", node.inputs.size(), signature.min_inputs, signature.max_inputs());
    check_count(node, "output", node.outputs.size(), signature.min_outputs, signature.max_outputs);
    for (std::size_t i = 0; i < std::min(inputs.size(), node.inputs.size()); ++i) {
      if (inputs[i] == 'r' && node.inputs[i].value == nullptr)
        throw ModelError(concat("input ", i, " is required, but omitted"));
    }
    return check_attributes(node, rules);
  }

 private:
  struct Rules {
    int opset = 0;
    const Signature* signature = nullptr;
    std::vector<AttributeRule> attributes;
  };

  const Rules& rules_of(const NodeData& node) {
    Rules& rules = rules_[node.op];
    if (rules.opset == node.opset) return rules;
    const Signature& signature = signature_of(node.op, node.opset);
    rules = {node.opset, &signature, attributes_of(signature)};
    return rules;
  }

  static void check_count(const NodeData& node, std::string_view what, std::size_t count, int least, int most) {
    const auto found = static_cast<std::int64_t>(count);
    if (found >= least && (most < 0 || found <= most)) return;
    const std::string allowed = least == most ? concat(least)
                                : most < 0    ? concat("at least ", least)
                                              : concat(least, " to ", most);
    const std::string subject =
        node.function != nullptr ? "the function" : concat("at opset ", node.opset, " the operator");
    throw ModelError(concat("it has ", count, ' ', what, count == 1 ? "" : "s", ", but ", subject, " has ", allowed));
  }

  bool check_attributes(const NodeData& node, const Rules& rules) {
    bool is_known = true;
    for (const Attribute& attribute : node.attributes) {
      const auto rule = std::find_if(rules.attributes.begin(), rules.attributes.end(),
                                     [&](const AttributeRule& known) { return known.name == attribute.name; });
      if (rule == rules.attributes.end()) {
        is_known = is_known && tolerate(node, attribute);
      } else if (attribute.kind != rule->kind && attribute.kind != Attribute::Kind::Undefined) {
        throw ModelError(
            concat("attribute ", quote(attribute.name), " must be of type ", rule->kind, ", not ", attribute.kind));
      }
    }
    for (const AttributeRule& rule : rules.attributes) {
      const auto is_it = [&](const Attribute& attribute) { return attribute.name == rule.name; };
      if (rule.is_required && std::none_of(node.attributes.begin(), node.attributes.end(), is_it)) {
        throw ModelError(concat("attribute ", quote(rule.name), " is required"));
      }
    }
    return is_known;
  }

  static bool lists(std::string_view names, std::string_view name) {
    while (!names.empty()) {
      const std::string_view first = names.substr(0, names.find(' '));
      if (first == name) return true;
      names.remove_prefix(std::min(first.size() + 1, names.size()));
    }
    return false;
  }

  bool check_other(const NodeData& node) {
    const OtherSchema* row = find_other_schema(node.domain(), node.op_type());
    if (row == nullptr) return true;
    for (const Attribute& attribute : node.attributes) {
      if (!lists(row->attributes, attribute.name) && !tolerate(node, attribute)) return false;
    }
    if (row->max_inputs < 0) return true;
    for (auto i = static_cast<std::size_t>(row->max_inputs); i < node.inputs.size(); ++i) {
      if (node.inputs[i].value == nullptr) continue;
      warn(node, concat("input ", i));
      return false;
    }
    return true;
  }

  /// ONNX leaves the names that start with two underscores to tools. Any other unknown attribute gets a warning.
  bool tolerate(const NodeData& node, const Attribute& unknown) {
    if (unknown.name.starts_with("__")) return true;
    warn(node, concat("attribute ", quote(unknown.name)));
    return false;
  }

  void warn(const NodeData& node, const std::string& unknown) {
    constexpr std::size_t most_reported = 10;
    if (++unknown_count_ > most_reported) return;
    findings_->push_back({.rule = "unknown-attribute",
                          .message = concat("at opset ", node.opset, " the operator has no ", unknown,
                                            ", so the node is kept as it is, and is neither inferred nor run"),
                          .node = label(node)});
  }

  std::vector<Finding>* findings_;
  std::vector<Rules> rules_ = std::vector<Rules>(op_count);  // by operator, for the opset last seen
  std::size_t unknown_count_ = 0;
};

}  // namespace dimguard::detail::proto
