#pragma once

#include <algorithm>

#include "dimguard/infer/impl/declared_types.hpp"
#include "dimguard/program/hints.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard {
namespace detail {

template <class Named>
Named* find_named(std::vector<Named>& list, std::string_view name) {
  const auto found = std::find_if(list.begin(), list.end(), [&](const Named& each) { return each.name == name; });
  return found == list.end() ? nullptr : &*found;
}

class InputHintApplier {
 public:
  explicit InputHintApplier(Model& model) : main_(*model.main) {}

  std::vector<DimensionHint> run(const std::vector<InputHints>& inputs) {
    visit(inputs, "");
    if (!renamed_.empty()) rename_everywhere();
    for (const auto& [input, axis, name] : named_axes_) {
      DeclaredType type = *input->declared;
      (*type.shape)[axis].value.reset();
      (*type.shape)[axis].name = name;
      input->declared = std::make_shared<DeclaredType>(std::move(type));
    }
    std::vector<DimensionHint> combined;
    for (const DimensionHint& hint : hints_) add_combining(combined, hint);
    for (DimensionHint& hint : by_old_name_) {
      hint.name = new_name(hint.name);
      add_combining(combined, hint);
    }
    return combined;
  }

 private:
  struct NamedAxis {
    ValueData* input;
    std::size_t axis;
    std::string name;
  };

  void visit(const std::vector<InputHints>& group, const std::string& prefix) {
    for (std::size_t i = 0; i < group.size(); ++i) {
      const InputHints& entry = group[i];
      const std::string path = entry.name.empty() ? concat(prefix, i) : prefix + entry.name;
      if (ValueData* input = entry.axes.empty() ? nullptr : find_input(path)) {
        for (const AxisHint& axis : entry.axes) apply(*input, axis);
      }
      visit(entry.parts, path + '.');
    }
  }

  /// Null for an output. Exporters join the parts of a name by dots or by underscores.
  ValueData* find_input(const std::string& path) const {
    std::string flat = path;
    std::replace(flat.begin(), flat.end(), '.', '_');
    for (const std::string& name : {path, flat}) {
      for (ValueData* input : main_.inputs) {
        if (input->name == name) return input;
      }
      for (const Operand& output : main_.result->inputs) {
        if (output.value != nullptr && output.value->name == name) return nullptr;
      }
    }
    std::vector<std::string> names;
    names.reserve(main_.inputs.size());
    for (const ValueData* input : main_.inputs) names.push_back(input->name);
    throw UsageError(concat("there is no input ", quote(path), suggestion(path, names)));
  }

  void apply(ValueData& input, const AxisHint& given) {
    const bool ranked = input.declared && input.declared->kind == DeclaredType::Kind::Tensor && input.declared->shape;
    const auto rank = static_cast<std::int64_t>(ranked ? input.declared->shape->size() : 0);
    if (given.axis < -rank || given.axis >= rank) {
      throw UsageError(concat("input ", quote(input.name), " has no axis ", given.axis));
    }
    const auto axis = static_cast<std::size_t>(given.axis < 0 ? given.axis + rank : given.axis);
    const DeclaredDim& declared = (*input.declared->shape)[axis];
    const bool is_number = declared.value && *declared.value >= 0;
    const bool has_name = !is_number && !is_no_name(declared.name);

    DimensionHint hint = given.dimension;
    if (is_number && !hint.example && !hint.size) hint.example = declared.value;
    if (hint.name.empty()) hint.name = has_name ? declared.name : default_axis_name(input.name, axis);
    if (has_name && !given.dimension.name.empty()) {
      const std::string& chosen = renamed_.emplace(declared.name, hint.name).first->second;
      if (chosen != hint.name) {
        throw UsageError(concat("dimension ", quote(declared.name), " is one size, so it can't be both ", quote(chosen),
                                " and ", quote(hint.name)));
      }
    }
    if (!has_name) named_axes_.push_back({&input, axis, hint.name});
    (has_name && given.dimension.name.empty() ? by_old_name_ : hints_).push_back(std::move(hint));
  }

  void rename(ValueData* value) const {
    if (value == nullptr || !value->declared || !value->declared->shape) return;
    DeclaredType type = *value->declared;
    for (DeclaredDim& dim : *type.shape) dim.name = new_name(dim.name);
    value->declared = std::make_shared<DeclaredType>(std::move(type));
  }

  void rename_everywhere() const {
    for_each_graph(main_, [&](const GraphData& graph) {
      for (ValueData* input : graph.inputs) rename(input);
    });
    for_each_node(main_, [&](const NodeData& node) {
      for (ValueData* output : node.outputs) rename(output);
    });
  }

  std::string new_name(const std::string& name) const {
    const auto found = renamed_.find(name);
    return found == renamed_.end() ? name : found->second;
  }

  GraphData& main_;
  std::map<std::string, std::string> renamed_;
  std::vector<NamedAxis> named_axes_;
  std::vector<DimensionHint> hints_;
  std::vector<DimensionHint> by_old_name_;
};

DIMGUARD_INLINE std::vector<DimensionHint> apply_input_hints(Model& model, const std::vector<InputHints>& inputs) {
  return InputHintApplier(model).run(inputs);
}

DIMGUARD_INLINE void add_overriding(std::vector<DimensionHint>& hints, DimensionHint hint) {
  DimensionHint* old = find_named(hints, hint.name);
  if (old == nullptr) return hints.push_back(std::move(hint));
  if (!hint.example && !hint.size) hint.example = old->example;
  *old = std::move(hint);
}

DIMGUARD_INLINE void add_combining(std::vector<DimensionHint>& hints, const DimensionHint& hint) {
  DimensionHint* known = find_named(hints, hint.name);
  if (known == nullptr) return hints.push_back(hint);
  const auto agree = [&](auto& mine, const auto& theirs, const char* what) {
    if (mine && theirs && *mine != *theirs) {
      throw UsageError(concat("dimension ", quote(hint.name), " is one size, but has the ", what, ' ', *mine, " and ",
                              *theirs, "; make them agree, or use two names"));
    }
    if (!mine) mine = theirs;
  };
  agree(known->hint, hint.hint, "hints");
  agree(known->size, hint.size, "sizes");
  agree(known->example, hint.example, "examples");
  if (known->formula.empty()) known->formula = hint.formula;
  if (!hint.formula.empty() && hint.formula != known->formula) {
    throw UsageError(concat("dimension ", quote(hint.name), " has two formulas"));
  }
  known->min = std::max(known->min, hint.min);
  if (hint.max) known->max = std::min(known->max.value_or(*hint.max), *hint.max);
}

}  // namespace detail

DIMGUARD_INLINE std::vector<InputHints> from_dynamic_axes(const DynamicAxes& axes) {
  InputHints root;
  for (const auto& [path, names] : axes) {
    InputHints* entry = &root;
    // An empty part would stand for a position, so such a name stays whole.
    const bool nests = !path.starts_with('.') && !path.ends_with('.') && path.find("..") == std::string::npos;
    for (std::size_t start = 0; start < path.size();) {
      const std::size_t stop = nests ? std::min(path.find('.', start), path.size()) : path.size();
      const std::string part = path.substr(start, stop - start);
      InputHints* known = detail::find_named(entry->parts, part);
      entry = known != nullptr ? known : &entry->parts.emplace_back(InputHints{part});
      start = stop + 1;
    }
    if (entry == &root) throw UsageError("an entry of the dynamic axes has no input name");
    for (const auto& [axis, name] : names) entry->axes.push_back({axis, {name}});
  }
  return std::move(root.parts);
}

DIMGUARD_INLINE std::vector<InputHints> with_default_hint(std::vector<InputHints> inputs, Hint hint) {
  for (InputHints& entry : inputs) {
    for (AxisHint& axis : entry.axes) {
      if (!axis.dimension.hint && !axis.dimension.size) axis.dimension.hint = hint;
    }
    entry.parts = with_default_hint(std::move(entry.parts), hint);
  }
  return inputs;
}

}  // namespace dimguard
