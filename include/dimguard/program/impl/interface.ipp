#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "dimguard/infer/impl/declared_types.hpp"
#include "dimguard/ir/impl/defined_values.hpp"
#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/program/impl/exported_sizes.hpp"
#include "dimguard/program/impl/interface.hpp"
#include "dimguard/program/impl/metadata_keys.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE ValueData& input_named(const Model& model, const std::string& name) {
  std::vector<std::string> names;
  for (ValueData* input : model.main->inputs) {
    if (input->name == name) return *input;
    names.push_back(input->name);
  }
  throw UsageError(concat("there is no input ", quote(name), suggestion(name, names)));
}

inline bool is_weight_input(const ValueData* input) { return input->initializer && !input->is_variable; }

DIMGUARD_INLINE void note_weight_inputs(const Model& model, std::vector<Finding>& findings) {
  const auto count = std::count_if(model.main->inputs.begin(), model.main->inputs.end(), is_weight_input);
  if (count == 0) return;
  findings.push_back({Level::Note, "weights-as-inputs",
                      concat(count, count == 1 ? " initializer is also an input" : " initializers are also inputs",
                             ", which a caller may override, so nothing is folded or inferred from ",
                             count == 1 ? "its" : "their", " contents; if no caller does, use --constant-weights")});
}

/// Gives inputs other shapes. A name is one size throughout a model, so what replaces it on one axis replaces it on
/// all, and in the recorded ranges and guards.
class InputResizer {
 public:
  explicit InputResizer(Model& model) : model_(model), exported_(model) {}

  void resize(ValueData& input, const std::vector<AxisSize>& sizes) {
    if (!input.declared || input.declared->kind != DeclaredType::Kind::Tensor) {
      throw UsageError(concat("input ", quote(input.name), " is no tensor"));
    }
    DeclaredType type = *input.declared;
    if (!type.shape) type.shape.emplace(sizes.size());
    if (type.shape->size() != sizes.size()) {
      throw UsageError(concat("input ", quote(input.name), " has ", type.shape->size(), " axes, not ", sizes.size()));
    }
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      DeclaredDim& dim = (*type.shape)[axis];
      const AxisSize& given = sizes[axis];
      if (given.size.value_or(0) < 0)
        throw UsageError(concat("input ", quote(input.name), " can't have a negative size"));
      const bool was_named = !dim.value && !is_no_name(dim.name);
      if (was_named && !given.size && given.name.empty()) continue;
      if (was_named) note_replacement(dim.name, given);
      dim.value = given.size;
      dim.name = given.name;
    }
    input.declared = std::make_shared<DeclaredType>(std::move(type));
    resized_.insert(&input);
  }

  void finish() {
    if (resized_.empty()) return;
    for (auto& [key, text] : model_.metadata) {
      if (key == ranges_key || key == guards_key) text = respelled(text);
    }
    std::erase_if(model_.metadata, [](const auto& entry) {
      return (entry.first == ranges_key || entry.first == guards_key) && entry.second.empty();
    });
    for_each_graph(*model_.main, [&](const GraphData& graph) {
      for_each_defined_value(graph, [&](ValueData& value) {
        if (!resized_.contains(&value)) relabel(value);
      });
    });
    exported_.forget_if_changed(model_);
    for (const ValueData* input : model_.main->inputs) check_default(*input);
  }

 private:
  void note_replacement(const std::string& name, const AxisSize& given) {
    std::optional<AxisSize>& known = replacements_.try_emplace(name, given).first->second;
    if (known && (known->size != given.size || known->name != given.name)) known.reset();
  }

  /// Empty if it always holds.
  std::string respelled(const std::string& text) const {
    SymbolTable symbols;
    Cond cond(true);
    try {
      cond = parse_cond(symbols, text, NewNames::Declare);
    } catch (const UsageError&) {
      return text;  // loading reports it
    }
    const auto refuse = [&] {
      return PolicyError(concat(printable(model_.path), ": the model holds only where ", printable(text),
                                ", which the given shapes contradict"));
    };
    cond = substitute(cond, [&](const Symbol& symbol) {
      const auto found = replacements_.find(symbol.name);
      if (found == replacements_.end()) return symbol.dim;
      if (!found->second) throw refuse();
      return found->second->size ? Dim(*found->second->size) : symbols.input(found->second->name);
    });
    if (indicator(cond).is(0)) throw refuse();
    return indicator(cond).is(1) ? "" : to_string(cond);
  }

  void relabel(ValueData& value) const {
    if (!value.declared || !value.declared->shape || replacements_.empty()) return;
    DeclaredType type = *value.declared;
    const bool is_given = value.is_input && value.graph == model_.main;
    for (DeclaredDim& dim : *type.shape) {
      if (dim.value) continue;
      const auto found = replacements_.find(dim.name);
      if (found != replacements_.end() && found->second) {
        dim.value = found->second->size;
        dim.name = found->second->name;
      } else if (!is_given && (found != replacements_.end() || dim.name.find_first_of("+*/%(") != std::string::npos)) {
        dim.name.clear();  // a formula may have an old name in it
      }
    }
    value.declared = std::make_shared<DeclaredType>(std::move(type));
  }

  void check_default(const ValueData& input) const {
    if (!input.initializer || !resized_.contains(&input)) return;
    const Ints& sizes = input.initializer->sizes();
    const std::vector<DeclaredDim>& dims = *input.declared->shape;
    const auto fits = [](const DeclaredDim& dim, std::int64_t size) { return dim.value.value_or(size) == size; };
    if (std::equal(dims.begin(), dims.end(), sizes.begin(), sizes.end(), fits)) return;
    throw UsageError(concat("input ", quote(input.name), " has a default of the sizes [", join(sizes), ']'));
  }

  Model& model_;
  ExportedSizes exported_;
  std::set<const ValueData*> resized_;
  std::map<std::string, std::optional<AxisSize>> replacements_;  // nothing for a name whose axes have parted
};

inline void drop_from_inputs(GraphData& graph, ValueData& input) {
  input.is_input = false;
  input.declared = nullptr;
  std::erase(graph.inputs, &input);
}

inline void set_constant_input(Model& model, const std::string& name, const Tensor& tensor) {
  ValueData& input = input_named(model, name);
  if (input.is_variable) throw UsageError(concat("input ", quote(name), " is trained, so it can't be a constant"));
  const DeclaredType declared = input.declared ? *input.declared : DeclaredType{};
  if (declared.element != ElementType::Undefined && declared.element != tensor.type()) {
    throw UsageError(concat("input ", quote(name), " is of ", declared.element, ", not of ", tensor.type()));
  }
  for (std::size_t axis = 0; declared.shape && axis < std::min(tensor.rank(), declared.shape->size()); ++axis) {
    const std::int64_t size = (*declared.shape)[axis].value.value_or(-1);
    if (size < 0 || size == tensor.sizes()[axis]) continue;
    throw UsageError(concat("input ", quote(name), " has ", size, " on axis ", axis, ", not ", tensor.sizes()[axis]));
  }
  if (!input.initializer) add_initializer(*model.main, input);
  input.initializer = std::make_shared<const Tensor>(tensor);
  InputResizer resizer(model);
  resizer.resize(input, {tensor.sizes().begin(), tensor.sizes().end()});
  resizer.finish();
  drop_from_inputs(*model.main, input);
}

/// All at once, so that two names can be swapped. An inner value that has a new name already makes way.
inline void rename_interface(Model& model, const std::map<std::string, std::string>& names) {
  std::map<std::string, ValueData*> ends;
  for (ValueData* input : model.main->inputs) ends[input->name] = input;
  for (const Operand& output : model.main->result->inputs) ends[output.value->name] = output.value;
  std::set<std::string> wanted;
  for (const auto& [from, to] : names) {
    if (!ends.contains(from)) {
      std::vector<std::string> known;
      for (const auto& end : ends) known.push_back(end.first);
      throw UsageError(concat("there is no input or output ", quote(from), suggestion(from, known)));
    }
    if (to.empty()) throw UsageError(concat("the new name of ", quote(from), " is empty"));
    if (!wanted.insert(to).second || (ends.contains(to) && !names.contains(to))) {
      throw UsageError(concat("two inputs or outputs would be called ", quote(to)));
    }
  }

  std::set<std::string> taken = wanted;
  std::vector<ValueData*> values;
  for_each_graph(*model.main, [&](GraphData& graph) {
    for_each_defined_value(graph, [&](ValueData& value) { values.push_back(&value); });
    std::erase_if(graph.outer_declarations,
                  [&](const ValueData* outer) { return names.contains(outer->name) || wanted.contains(outer->name); });
  });
  for (const ValueData* value : values) taken.insert(value->name);
  for (ValueData* value : values) {
    const bool is_asked = names.contains(value->name) && ends.at(value->name) == value;
    if (!is_asked && !wanted.contains(value->name)) continue;
    std::string name = is_asked ? names.at(value->name) : value->name;
    while (!is_asked && !taken.insert(name).second) name += '_';
    if (value->is_pinned && name != value->name) {
      throw UsageError(concat(quote(value->name),
                              " can't be renamed: an operator or a field that we don't interpret "
                              "may rely on its name"));
    }
    value->name = std::move(name);
  }
}

DIMGUARD_INLINE void change_interface(Model& model, const InterfaceChanges& changes) {
  if (!changes.shapes.empty()) {
    InputResizer resizer(model);
    for (const auto& [name, sizes] : changes.shapes) resizer.resize(input_named(model, name), sizes);
    resizer.finish();
  }
  for (const auto& [name, tensor] : changes.constants) set_constant_input(model, name, tensor);
  if (changes.constant_weights) {
    for (ValueData* input : std::vector(model.main->inputs)) {
      if (is_weight_input(input)) drop_from_inputs(*model.main, *input);
    }
  }
  if (!changes.names.empty()) rename_interface(model, changes.names);
}

DIMGUARD_INLINE void name_static_axes(Model& model, std::vector<DimensionHint>& hints) {
  if (hints.empty()) return;
  std::set<std::string> labels;
  for (const ValueData* input : model.main->inputs) {
    if (!input->declared || !input->declared->shape) continue;
    for (const DeclaredDim& dim : *input->declared->shape) labels.insert(dim.name);
  }
  for (ValueData* input : model.main->inputs) {
    if (!input->declared || input->declared->kind != DeclaredType::Kind::Tensor || !input->declared->shape) continue;
    DeclaredType type = *input->declared;
    for (std::size_t axis = 0; axis < type.shape->size(); ++axis) {
      DeclaredDim& dim = (*type.shape)[axis];
      const std::string name = default_axis_name(input->name, axis);
      const auto hint = std::find_if(hints.begin(), hints.end(), [&](const auto& each) { return each.name == name; });
      if (hint == hints.end() || dim.value.value_or(-1) < 0 || labels.contains(name)) continue;
      const bool is_in_range = hint->min <= *dim.value && *dim.value <= hint->max.value_or(*dim.value);
      if (!hint->example && !hint->size && hint->formula.empty() && is_in_range) hint->example = dim.value;
      dim.value.reset();
      dim.name = name;
    }
    input->declared = std::make_shared<DeclaredType>(std::move(type));
  }
}

}  // namespace dimguard::detail
