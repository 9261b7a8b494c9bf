#pragma once

#include <algorithm>
#include <unordered_map>

#include "dimguard/program/inputs.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

inline bool may_be_left_out(const ValueData& input) {
  return input.initializer || (input.declared && input.declared->kind == DeclaredType::Kind::Optional);
}

DIMGUARD_INLINE Data arrange_inputs(const GraphData& graph, const Inputs& inputs) {
  std::unordered_map<std::string_view, std::size_t> by_name;
  std::vector<std::size_t> by_place;
  for (const bool with_default : {false, true}) {
    for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
      if (static_cast<bool>(graph.inputs[i]->initializer) != with_default) continue;
      by_place.push_back(i);
      by_name.emplace(graph.inputs[i]->name, i);
    }
  }
  Data arranged(graph.inputs.size());
  const std::vector<Inputs::Entry>& entries = inputs.entries();
  if (entries.size() > arranged.size()) {
    throw EvaluationError(concat("the model has ", arranged.size(), " inputs, but ", entries.size(), " are given"));
  }
  for (std::size_t n = 0; n < entries.size(); ++n) {
    const std::string& name = entries[n].name;
    if (!name.empty() && !by_name.contains(name)) {
      std::vector<std::string> names;
      for (const ValueData* input : graph.inputs) names.push_back(input->name);
      throw EvaluationError("the model has no input " + quote(name) + suggestion(name, names));
    }
    const std::size_t index = name.empty() ? by_place[n] : by_name[name];
    if (arranged[index]) throw EvaluationError("input " + quote(graph.inputs[index]->name) + " is given twice");
    arranged[index] = entries[n].datum;
  }
  for (std::size_t i = 0; i < arranged.size(); ++i) {
    if (arranged[i] || may_be_left_out(*graph.inputs[i])) continue;
    throw EvaluationError("input " + quote(graph.inputs[i]->name) + " is not given");
  }
  return arranged;
}

class InputChecker {
 public:
  explicit InputChecker(const ProgramState& state) : state_(state) {}

  void check(const ValueData& input, const Datum& given) {
    using Kind = DeclaredType::Kind;
    const Datum datum = !given && input.initializer ? Datum(*input.initializer) : given;
    const DeclaredType* type = input.declared.get();
    if (type != nullptr && type->kind == Kind::Optional) type = type->inner.get();
    if (type == nullptr || !datum || type->kind == Kind::Other) return;
    if ((type->kind == Kind::Sequence) != datum.is_sequence()) {
      refuse(input, datum.is_sequence() ? "a sequence" : "a tensor");
    }
    if (datum.is_tensor()) return check_tensor(input, *type, datum.tensor(), type == input.declared.get());
    if (!type->inner) return;
    check_element(input, *type->inner, datum.element_type());
    for (const Tensor& item : datum.items()) check_tensor(input, *type->inner, item, false);
  }

  void check_conditions() const {
    for (const Cond range : state_.ranges) expect(range, "the stated range ", "");
    for (const Guard& guard : state_.guards) {
      expect(guard.cond, "the guard ", guard.pass.empty() ? "" : ", taken by pass " + printable(guard.pass));
    }
  }

 private:
  struct Sighting {
    std::int64_t size;
    const ValueData* input;
  };

  [[noreturn]] static void refuse(const ValueData& input, const std::string& given) {
    throw EvaluationError(
        concat("input ", quote(input.name), " must be ", printable(to_string(input.type)), ", not ", given));
  }

  static void check_element(const ValueData& input, const DeclaredType& type, ElementType element) {
    if (type.element != ElementType::Undefined && type.element != element) refuse(input, "of " + to_string(element));
  }

  /// Inside a sequence or an optional, a name stands for any size.
  void check_tensor(const ValueData& input, const DeclaredType& type, const Tensor& tensor, bool binds_names) {
    check_element(input, type, tensor.type());
    if (!type.shape) return;
    const auto refuse_sizes = [&] { refuse(input, concat(tensor.type(), '[', join(tensor.sizes()), ']')); };
    if (type.shape->size() != tensor.rank()) refuse_sizes();
    for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
      const DeclaredDim& dim = (*type.shape)[axis];
      const std::int64_t size = tensor.sizes()[axis];
      if (dim.value && *dim.value >= 0) {
        if (*dim.value != size) refuse_sizes();
      } else if (binds_names && !dim.name.empty()) {
        const Sighting first = sizes_.try_emplace(dim.name, Sighting{size, &input}).first->second;
        if (first.size == size) continue;
        throw EvaluationError(concat("dimension ", quote(dim.name), " is ", first.size, " in input ",
                                     quote(first.input->name), " but ", size, " in input ", quote(input.name)));
      }
    }
  }

  std::optional<std::int64_t> size_of(const Symbol& symbol) const {
    const auto found = sizes_.find(symbol.name);
    if (found != sizes_.end()) return found->second.size;
    const DimensionState* dimension = state_.dimension(symbol);
    if (dimension == nullptr) return std::nullopt;
    if (const MaybeConstant size = constant(dimension->size)) return size.value();
    return dimension->derivation ? value_of(*dimension->derivation) : std::nullopt;
  }

  std::optional<std::int64_t> value_of(Dim dim) const {
    return evaluate(dim, [&](const Symbol& symbol) { return size_of(symbol); });
  }

  void expect(Cond cond, std::string_view what, const std::string& origin) const {
    if (value_of(indicator(cond)).value_or(0) != 0) return;
    std::vector<std::string> sizes;
    for (const Symbol* symbol : symbols_of(indicator(cond))) {
      const std::optional<std::int64_t> size = size_of(*symbol);
      sizes.push_back(concat(printable(symbol->name), " is ", size ? concat(*size) : "unknown"));
    }
    throw EvaluationError(concat("the inputs break ", what, printable(to_string(cond)), origin, ": ", join(sizes)));
  }

  const ProgramState& state_;
  std::unordered_map<std::string_view, Sighting> sizes_;
};

DIMGUARD_INLINE void check_inputs(const ProgramState& state, const Data& inputs) {
  const std::vector<ValueData*>& declared = state.model.main->inputs;
  if (inputs.size() != declared.size()) throw UsageError("the inputs are not arranged for this program");
  InputChecker checker(state);
  for (std::size_t i = 0; i < declared.size(); ++i) checker.check(*declared[i], inputs[i]);
  checker.check_conditions();
}

}  // namespace dimguard::detail
