#pragma once

#include <algorithm>

#include "dimguard/ir/impl/defined_values.hpp"
#include "dimguard/rewrite/impl/replacement.hpp"
#include "dimguard/rewrite/impl/weight_change.hpp"
#include "dimguard/rewrite/rewriter.hpp"

namespace dimguard {

/// The steps that the edits share.
class ModelEditor::Edit {
 public:
  using ValueData = detail::ValueData;
  using DimensionState = detail::DimensionState;

  explicit Edit(BasicRewriter& rewriter)
      : rw(rewriter), state(detail::state_of(rewriter.program())), main(*state.model.main) {
    rw.expect_no_open_branch();
    state.names.prepare(state.model);
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    rw.refuse(detail::concat(parts...));
  }

  template <class... Parts>
  void finish(const Parts&... parts) const {
    ++state.edits;
    rw.report(Level::Note, "meaning-changed", detail::printable(detail::concat(parts...)));
  }

  bool is_output(const ValueData& value) const {
    return std::ranges::any_of(value.uses, [&](const detail::Use& use) { return use.node == main.result; });
  }

  void expect_unpinned(const ValueData& value) const {
    if (value.is_pinned) refuse("a part of the model that is kept as it is relies on ", detail::quote(value.name));
  }

  ValueData& input(Value value) const {
    if (!value || !value.is_input() || detail::data_of(value)->graph != &main) refuse("that is no input of the model");
    expect_unpinned(*detail::data_of(value));
    return *detail::data_of(value);
  }

  std::size_t output_place(std::string_view name) const {
    std::vector<std::string> names;
    for (const detail::Operand& output : main.result->inputs) names.push_back(output.value->name);
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) refuse("there is no output ", detail::quote(name), detail::suggestion(name, names));
    return static_cast<std::size_t>(found - names.begin());
  }

  /// The inner value that has this name and must give it up; null if it is free.
  ValueData* holder_of(const std::string& name) const {
    if (name.empty()) refuse("an input or output needs a name");
    ValueData* holder = nullptr;
    detail::for_each_graph(main, [&](const detail::GraphData& graph) {
      detail::for_each_defined_value(graph, [&](ValueData& value) { holder = value.name == name ? &value : holder; });
    });
    if (holder == nullptr) return nullptr;
    if (holder->is_pinned || is_output(*holder) || (holder->is_input && holder->graph == &main))
      refuse("the name ", detail::quote(name), " is taken");
    return holder;
  }

  void give_name(ValueData& value, const std::string& name) const {
    if (ValueData* holder = holder_of(name)) holder->name = state.names.take(name);
    static_cast<void>(state.names.take(name));
    value.name = name;
  }

  /// The name under which `size` is declared. Of dimensions that are equal, those of `like` come first, each once.
  std::string axis_name(Dim size, std::vector<detail::DeclaredDim>& like) const {
    const auto is_it = [&](const DimensionState& each) { return rw.proven(each.size == size); };
    const auto known = std::ranges::find_if(like, [&](const detail::DeclaredDim& axis) {
      const auto same = [&](const DimensionState& each) { return each.stated.name == axis.name && is_it(each); };
      return std::ranges::any_of(state.dimensions, same);
    });
    if (known != like.end()) return std::exchange(known->name, {});
    if (constant(size)) return {};
    if (const auto any = std::ranges::find_if(state.dimensions, is_it); any != state.dimensions.end())
      return any->stated.name;
    const Symbol* symbol = detail::as_symbol(size);
    if (symbol != nullptr && is_new(*symbol)) return symbol->name;
    refuse("an input's size must be a number or a dimension, which ", size, " is not");
  }

  bool is_new(const Symbol& symbol) const {
    return std::ranges::count(detail::proposals_of(state).new_dimensions, &symbol) > 0 && !state.dimension(symbol);
  }

  /// An input that the graph does not list yet.
  ValueData& new_input(const Type& type, const ValueData* like) const {
    if (!type.is_tensor() || !type.shape.ranked() || type.element == ElementType::Undefined)
      refuse("a new input must be a tensor of known element type and rank, which ", type, " is not");
    std::vector<detail::DeclaredDim> old_axes;
    if (like != nullptr && like->declared && like->declared->shape) old_axes = *like->declared->shape;
    std::vector<detail::DeclaredDim> axes;
    for (const Dim size : type.shape) {
      if (constant(size) && constant(size).value() < 0) refuse("an input's size can't be ", size);
      axes.push_back({.name = axis_name(size, old_axes)});
      if (axes.back().name.empty()) axes.back().value = constant(size).value();
    }
    ValueData& made = state.model.new_value();
    made.type = type;
    made.declared = std::make_shared<const detail::DeclaredType>(
        detail::DeclaredType{.kind = detail::DeclaredType::Kind::Tensor, .element = type.element, .shape = axes});
    made.graph = &main;
    made.is_input = true;
    return made;
  }

  /// Points each dimension of `gone` to another input that has it. Returns those that none has.
  std::vector<const Symbol*> move_dimensions_from(const ValueData& gone) const {
    std::vector<const Symbol*> lost;
    for (DimensionState& dimension : state.dimensions) {
      if (dimension.input != &gone) continue;
      for (ValueData* other : main.inputs) {
        if (dimension.input != &gone || other == &gone || !other->declared || !other->declared->shape) continue;
        const auto& axes = *other->declared->shape;
        const auto axis = std::ranges::find(axes, dimension.stated.name, &detail::DeclaredDim::name);
        if (axis == axes.end()) continue;
        dimension.input = other;
        dimension.axis = static_cast<std::size_t>(axis - axes.begin());
      }
      if (dimension.input == &gone) lost.push_back(detail::as_symbol(dimension.symbol));
    }
    return lost;
  }

  /// Whether the policy, a guard or another dimension speaks of it.
  bool is_relied_on(const Symbol& symbol) const {
    const auto has_it = [&](auto formula) { return std::ranges::count(symbols_of(formula), &symbol) > 0; };
    const auto is_tied = [&](const DimensionState& other) {
      return detail::as_symbol(other.symbol) != &symbol &&
             (has_it(other.size) || has_it(rw.simplify(other.size)) || has_it(other.derivation.value_or(0)));
    };
    return state.policy.names(symbol.name) || std::ranges::any_of(state.dimensions, is_tied) ||
           std::ranges::any_of(state.guards, [&](const Guard& guard) { return has_it(guard.cond); });
  }

  /// Puts `value`, with its new nodes, at this place among the outputs, or else returns why not. A stand-in of the same
  /// type holds the place, so that this is a replacement like any other.
  std::string place_output(std::size_t place, Value value, const std::string& name) const {
    ValueData& made = detail::current_value(*detail::data_of(value));
    ValueData& stand_in = state.model.new_value(name);
    stand_in.type = made.type;
    stand_in.graph = &main;
    detail::set_input(*main.result, place, &stand_in);
    if (made.type.kind != Type::Kind::Tensor && state.model.opset() < 16 && made.graph != nullptr)
      return "only a tensor can become an output before opset 16";
    detail::Replacement replacement(state);
    const std::string refusal = replacement.plan({Value(&stand_in)}, {Value(&made)}, false);
    if (refusal.empty()) replacement.carry_out();
    return refusal;
  }

  BasicRewriter& rw;
  detail::ProgramState& state;
  detail::GraphData& main;
};

DIMGUARD_EMITTED Dim ModelEditor::new_dimension(std::string_view name) const {
  const Edit edit(rewriter_);
  const Dim size = edit.state.symbols.input(name);
  if (name.empty() || edit.state.dimension(*detail::as_symbol(size)) != nullptr)
    edit.refuse("a new dimension needs a name of its own, which ", detail::quote(name), " is not");
  if (edit.state.policy.hint == Hint::Static) edit.refuse("the policy allows only STATIC dimensions");
  detail::proposals_of(edit.state).new_dimensions.push_back(detail::as_symbol(size));
  return size;
}

DIMGUARD_EMITTED Value ModelEditor::add_input(const std::string& name, const Type& type) const {
  const Edit edit(rewriter_);
  detail::ValueData& input = edit.new_input(type, nullptr);
  edit.give_name(input, name);
  edit.main.inputs.push_back(&input);
  for (std::size_t axis = 0; axis < type.shape.rank(); ++axis) {
    const Symbol* symbol = detail::as_symbol(type.shape[axis]);
    if (symbol == nullptr || !edit.is_new(*symbol)) continue;
    detail::DimensionState& dimension = edit.state.declare(symbol->name);
    dimension.input = &input;
    dimension.axis = axis;
    edit.state.settle_hint(dimension, edit.state.policy.hint);
    edit.state.assume_range(dimension);
  }
  edit.finish("added the input ", detail::quote(name), ", ", type);
  return Value(&input);
}

DIMGUARD_EMITTED void ModelEditor::remove_input(Value input) const {
  const Edit edit(rewriter_);
  detail::ValueData& gone = edit.input(input);
  if (!gone.uses.empty()) edit.refuse("the input ", detail::quote(gone.name), " is still read; replace it first");
  const std::vector<const Symbol*> lost = edit.move_dimensions_from(gone);
  for (const Symbol* symbol : lost) {
    if (!edit.is_relied_on(*symbol)) continue;
    edit.refuse("only the input ", detail::quote(gone.name), " has the dimension ", detail::quote(symbol->name),
                ", on which the policy, a guard or another dimension relies");
  }
  for (const Symbol* symbol : lost) edit.state.forget(*symbol);
  std::erase(edit.main.inputs, &gone);
  gone.graph = nullptr;
  gone.is_input = false;
  edit.finish("removed the input ", detail::quote(gone.name));
}

DIMGUARD_EMITTED Value ModelEditor::retype_input(Value input, const Type& type,
                                                 const std::function<Value(Value)>& restore) const {
  const Edit edit(rewriter_);
  detail::ValueData& old = edit.input(input);
  const std::string name = old.name;
  if (old.initializer || edit.is_output(old))
    edit.refuse("the input ", detail::quote(name), old.initializer ? " has a default" : " is an output too");
  detail::ValueData& made = edit.new_input(type, &old);
  made.name = name;
  made.extra = old.extra;
  // The sizes that `restore` computes must be read from the new input, so it is listed first.
  const std::vector<detail::DimensionState> dimensions = edit.state.dimensions;
  std::ranges::replace(edit.main.inputs, &old, &made);
  detail::Replacement replacement(edit.state);
  try {
    const auto is_new = [&](Dim size) { return detail::as_symbol(size) && edit.is_new(*detail::as_symbol(size)); };
    if (!edit.move_dimensions_from(old).empty() || std::ranges::any_of(type.shape, is_new))
      edit.refuse("the new type of ", detail::quote(name), " must have the dimensions of ", old.type);
    const Value restored = restore(Value(&made));
    const std::string refusal = replacement.plan({input}, {restored}, false);
    if (!refusal.empty()) edit.refuse(refusal);
    if (!old.uses.empty() && !replacement.frees(old))
      edit.refuse("the old ", detail::quote(name), " would still be read");
  } catch (...) {
    std::ranges::replace(edit.main.inputs, &made, &old);
    edit.state.dimensions = dimensions;
    made.graph = nullptr;
    throw;
  }
  if (!replacement.changes_nothing()) replacement.carry_out();
  old.graph = nullptr;
  old.is_input = false;
  edit.finish("the input ", detail::quote(name), " is now ", type, ", and was ", old.type);
  return Value(&made);
}

DIMGUARD_EMITTED void ModelEditor::add_output(const std::string& name, Value value) const {
  const Edit edit(rewriter_);
  if (!value) edit.refuse("there is no value for the output ", detail::quote(name));
  static_cast<void>(edit.holder_of(name));
  const std::size_t place = edit.main.result->inputs.size();
  detail::add_input(*edit.main.result, nullptr);
  if (const std::string refusal = edit.place_output(place, value, edit.state.names.take(name)); !refusal.empty()) {
    detail::remove_input(*edit.main.result, place);
    edit.refuse(refusal);
  }
  detail::ValueData& output = *edit.main.result->inputs[place].value;
  if (output.name != name) edit.give_name(output, name);
  edit.finish("added the output ", detail::quote(name), ", ", output.type);
}

DIMGUARD_EMITTED void ModelEditor::remove_output(std::string_view name) const {
  const Edit edit(rewriter_);
  const std::size_t place = edit.output_place(name);
  detail::ValueData* gone = edit.main.result->inputs[place].value;
  if (edit.main.result->inputs.size() == 1) edit.refuse("a model needs an output; add another first");
  edit.expect_unpinned(*gone);
  edit.finish("removed the output ", detail::quote(name));
  detail::remove_input(*edit.main.result, place);
  detail::remove_unused(edit.state, {gone});
}

DIMGUARD_EMITTED void ModelEditor::set_output(std::string_view name, Value value) const {
  const Edit edit(rewriter_);
  const std::size_t place = edit.output_place(name);
  detail::ValueData& old = *edit.main.result->inputs[place].value;
  if (!value) edit.refuse("there is no value for the output ", detail::quote(name));
  if (value == Value(&old)) return;
  edit.expect_unpinned(old);
  if (old.is_input || old.output_uses > 1) edit.refuse(detail::quote(name), " is also an input or another output");
  const std::string kept = std::exchange(old.name, edit.state.names.take(name));
  if (const std::string refusal = edit.place_output(place, value, kept); !refusal.empty()) {
    detail::set_input(*edit.main.result, place, &old);
    old.name = kept;
    edit.refuse(refusal);
  }
  detail::remove_unused(edit.state, {&old});
  edit.finish("the output ", detail::quote(kept), " is now another value, ", value.type());
}

DIMGUARD_EMITTED void ModelEditor::rename(Value value, const std::string& name) const {
  const Edit edit(rewriter_);
  detail::ValueData* data = detail::data_of(value);
  if (data == nullptr || data->graph != &edit.main || !(data->is_input || edit.is_output(*data)))
    edit.refuse("only an input or output of the model can be renamed");
  if (data->name == name) return;
  edit.expect_unpinned(*data);
  const std::string before = data->name;
  edit.give_name(*data, name);
  edit.finish("renamed ", detail::quote(before), " to ", detail::quote(name));
}

DIMGUARD_EMITTED Value ModelEditor::set_weight(Value weight, Tensor contents) const {
  const Edit edit(rewriter_);
  detail::ValueData* old = weight ? &detail::current_value(*detail::data_of(weight)) : nullptr;
  if (old == nullptr || old->graph == nullptr || !old->constant)
    edit.refuse("only a constant of the model is a weight");
  edit.expect_unpinned(*old);
  if (contents.type() != old->constant->type() || contents.sizes() != old->constant->sizes()) {
    edit.refuse(detail::quote(old->name), " is ", old->type, ", and its new contents are ",
                Type::tensor(contents.type(), Shape::of(contents.sizes())),
                "; to change its type, replace its readers");
  }
  detail::WeightChange change(edit.state, *old, std::move(contents));
  if (const std::string refusal = change.plan(); !refusal.empty()) edit.refuse(refusal);
  const Value changed(&change.carry_out());
  edit.finish("changed the weight ", detail::quote(changed.name()));
  return changed;
}

}  // namespace dimguard
