// Other contents for a constant. Shapes may depend on them, so its readers are first inferred on copies.
#pragma once

#include <map>

#include "dimguard/ir/impl/copy.hpp"
#include "dimguard/rewrite/impl/index_check.hpp"
#include "dimguard/rewrite/impl/interchange.hpp"
#include "dimguard/rewrite/impl/removal.hpp"

namespace dimguard::detail {

class WeightChange {
 public:
  WeightChange(ProgramState& state, ValueData& old, Tensor contents)
      : state_(state), old_(old), new_(state.model.new_value(old.name)), copier_(state.model) {
    new_.initializer = std::make_shared<const Tensor>(TensorAccess::sealed(std::move(contents)));
    state.inference.infer_initializer(new_);
  }

  /// Returns why the change is refused, or nothing.
  std::string plan() {
    if (old_.output_uses > 0 && old_.graph != state_.model.main) return refusal("it is the result of a subgraph");
    stand_in(old_, new_);
    // A reader is inferred again whenever one of its inputs changes, so the order does not matter.
    while (!waiting_.empty()) {
      NodeData& reader = *waiting_.extract(waiting_.begin()).mapped();
      if (const std::string reason = rehearse(reader); !reason.empty()) return refusal(reason);
    }
    const Substitutes substitutes{{&old_, &new_}};
    return IndexCheck(state_, *old_.graph, substitutes).refusal({});
  }

  ValueData& carry_out() {
    add_initializer(*state_.model.main, new_);
    new_.declared = old_.declared;
    new_.extra = old_.extra;
    for (const Use& use : std::vector<Use>(old_.uses.begin(), old_.uses.end())) set_input(*use.node, use.input, &new_);
    for (const auto& [value, copy] : changed_) {
      if (value != &old_) value->elements = copy->elements;
    }
    // The old contents may be asked for as a literal again, and must not lead here: so there is no `replaced_by`.
    remove_unused(state_, {&old_});
    old_.name = state_.names.take(old_.name);
    return new_;
  }

 private:
  std::string refusal(const std::string& reason) const { return concat(quote(old_.name), " can't change: ", reason); }

  void stand_in(ValueData& original, ValueData& copy) {
    copier_.map(original, &copy);
    changed_[&original] = &copy;
    for (const Use& use : original.uses) {
      if (use.node != state_.model.main->result) waiting_.emplace(use.node->id, use.node);
    }
  }

  std::string rehearse(NodeData& reader) {
    if (reader.has_subgraphs || reader.graph->result == &reader) {
      const bool is_followed = old_.constant->count() <= limits::symbolic_elements;
      return is_followed ? "a branch or loop takes or gives what is computed from it" : "";
    }
    Facts& facts = *reader.graph->facts;
    NodeData& copy = copier_.copy_node(reader);
    try {
      for (const Cond required : state_.inference.infer_proposed(copy, facts)) {
        if (!facts.proven(required)) return concat(label(reader), " would need ", required, ", which is not proven");
      }
    } catch (const ModelError& error) {
      return error.what();
    }
    for (std::size_t i = 0; i < reader.outputs.size(); ++i) {
      ValueData* was = reader.outputs[i];
      if (was == nullptr) continue;
      ValueData& is = *copy.outputs[i];
      copier_.map(*was, was);
      const bool decides_nothing = is_floating(old_.type.element) && !has_exact_elements(old_) && !new_.elements &&
                                   old_.constant->count() > limits::symbolic_elements;
      if (!decides_nothing && !provably_same_type(facts, was->type, is.type))
        return concat("the result of ", label(reader), " would be ", is.type, " instead of ", was->type);
      if (was->elements || is.elements) stand_in(*was, is);
    }
    return {};
  }

  ProgramState& state_;
  ValueData& old_;
  ValueData& new_;
  Copier copier_;
  std::map<std::uint32_t, NodeData*> waiting_;  // by id
  std::map<ValueData*, ValueData*> changed_;
};

}  // namespace dimguard::detail
