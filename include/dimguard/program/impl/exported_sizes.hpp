// The numbers that a file declares hold at the sizes at which it was exported, and tell those sizes.
#pragma once

#include "dimguard/ir/impl/model.hpp"

namespace dimguard::detail {

/// What the inputs declared before any hint was applied.
class ExportedSizes {
 public:
  explicit ExportedSizes(const Model& model) {
    for (const ValueData* input : model.main->inputs) inputs_.push_back(input->declared);
  }

  /// If an axis that was a number is now something else, drops the numbers from all other declarations. Dropping only
  /// those that equal the old size would miss its multiples, and would itself tell what it was.
  void forget_if_changed(Model& model) const {
    bool changed = false;
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      changed |= has_changed(inputs_[i], model.main->inputs[i]->declared);
    if (!changed) return;
    forget_within(*model.main);
    for (const auto& function : model.functions) forget_within(*function->body);
  }

 private:
  static bool has_changed(const DeclaredTypePtr& before, const DeclaredTypePtr& after) {
    if (!before || !before->shape) return false;
    if (!after->shape || after->shape->size() != before->shape->size()) return true;
    for (std::size_t axis = 0; axis < before->shape->size(); ++axis) {
      const std::optional<std::int64_t> was = (*before->shape)[axis].value;
      if (was && *was >= 0 && was != (*after->shape)[axis].value) return true;
    }
    return false;
  }

  static DeclaredTypePtr without_numbers(const DeclaredTypePtr& declared) {
    if (!declared) return nullptr;
    auto type = std::make_shared<DeclaredType>(*declared);
    type->inner = without_numbers(type->inner);
    if (type->shape) {
      for (DeclaredDim& dim : *type->shape) dim.value.reset();
    }
    return type;
  }

  static void forget_within(const GraphData& graph) {
    for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
      for (ValueData* output : node->outputs) {
        if (output != nullptr) output->declared = without_numbers(output->declared);
      }
      if (node->op == op::Other) continue;  // its subgraphs are its own business
      for_each_subgraph(*node, [](const GraphData& inner) {
        for (ValueData* input : inner.inputs) input->declared = without_numbers(input->declared);
        forget_within(inner);
      });
    }
  }

  std::vector<DeclaredTypePtr> inputs_;
};

}  // namespace dimguard::detail
