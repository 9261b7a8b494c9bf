#pragma once

#include "dimguard/ir/operator_traits.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard {

DIMGUARD_INLINE OperatorTraits& OperatorTraits::add(std::string domain, std::string op_type, Trait traits, int newest) {
  if (domain == "ai.onnx") domain.clear();
  const auto expect = [&](bool holds, std::string_view otherwise) {
    if (!holds) throw UsageError(detail::concat("the traits of ", detail::quote(op_type), ": ", otherwise));
  };
  expect(!domain.empty() || detail::find_op(op_type, std::min(newest, newest_opset)) == op::Other,
         "it is one of ONNX's operators, whose traits are fixed");
  expect(!has_trait(traits, Trait::Unary) || !has_trait(traits, Trait::Broadcasting),
         "say which kind of elementwise operator it is, Trait::Unary or Trait::Broadcasting");
  expect(
      !has_trait(traits, Trait::Random) || detail::without(traits, Trait::Random | Trait::SideOutputs) == Trait::None,
      "a random operator is no function of its inputs, so it can have no trait of one");
  entries_.push_back({std::move(domain), std::move(op_type), detail::with_implied(traits), newest});
  return *this;
}

DIMGUARD_INLINE void detail::give_traits(const OperatorTraits& given, NodeData& node) {
  if (node.op != op::Other || !node.operator_name) return;
  for (auto entry = given.entries_.rbegin(); entry != given.entries_.rend(); ++entry) {
    if (entry->op_type != node.op_type() || entry->domain != node.domain() || node.opset > entry->newest) continue;
    OperatorName named = *node.operator_name;
    named.traits = entry->traits;
    node.operator_name = std::make_shared<const OperatorName>(std::move(named));
    return;
  }
}

DIMGUARD_INLINE void detail::give_traits(const OperatorTraits& given, Model& model) {
  if (given.entries_.empty()) return;
  const auto give = [&](NodeData& node) { give_traits(given, node); };
  for_each_node(*model.main, give);
  for (const auto& function : model.functions) for_each_node(*function->body, give);
}

}  // namespace dimguard
