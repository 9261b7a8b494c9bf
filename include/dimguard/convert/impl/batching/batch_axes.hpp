// Which axis of each input is the batch, and at which size the model is frozen.
#pragma once

#include <set>

#include "dimguard/convert/impl/batching/operands.hpp"
#include "dimguard/convert/unfreeze.hpp"

namespace dimguard::detail::batching {

class BatchAxisFinder {
 public:
  BatchAxisFinder(const ProgramState& state, const UnfreezeOptions& options)
      : state_(state), options_(options), graph_(*state.model.main) {}

  /// All but the outputs.
  Batching run() {
    refuse_unknown_names();
    Batching batching;
    Value first;
    for (const Value input : graph_.inputs()) {
      const std::optional<std::size_t> axis = batching.inputs.emplace_back(input.name(), axis_of(input)).axis;
      if (!axis) continue;
      const DeclaredDim& declared = data_of(input)->declared->shape->at(*axis);
      if (!declared.value) labels.insert(declared.name);
      const bool has_own_name = !declared.value && declared.name != concat(input.name(), "_dim", *axis);
      if (has_own_name && batching.dimension.empty()) batching.dimension = declared.name;
      if (input.shape()[*axis].is(0)) throw UsageError(concat("the batch axis of ", quote(input.name()), " is empty"));
      const std::int64_t size = std::max<std::int64_t>(state_.facts().bounds(input.shape()[*axis]).min, 1);
      const bool is_fixed = static_cast<bool>(constant(state_.facts().simplify(input.shape()[*axis])));
      if (first && is_fixed && size != batching.frozen_at) {
        throw UsageError(concat("the batch axes of ", quote(first.name()), " and ", quote(input.name()),
                                " have the sizes ", batching.frozen_at, " and ", size,
                                "; name the right one, as in --batch-axis ", printable(input.name()),
                                "=1, or =none for an input that all samples share"));
      }
      if (!first) batching.frozen_at = is_fixed ? size : std::max(size, batching.frozen_at);
      if (!first && is_fixed) first = input;
      if (!is_fixed && *axis == 0 && !options_.axes.contains(input.name())) doubt(input);
    }
    if (std::ranges::none_of(batching.inputs, [](const BatchAxis& input) { return input.axis.has_value(); }))
      throw UsageError("no input has a batch axis");
    if (options_.name.find_first_of("0123456789") == 0)
      throw UsageError(concat("the batch's name ", quote(options_.name), " must not start with a digit"));
    if (!options_.name.empty()) batching.dimension = options_.name;
    if (batching.dimension.empty()) batching.dimension = "batch";
    refuse_other_uses(batching);
    note_if_lifted(state_.recorded_ranges);
    for (const Guard& guard : state_.guards) note_if_lifted(guard.cond);
    if (first && batching.frozen_at > 1 && !options_.axes.contains(first.name()))
      advice = concat("; if the batch is not the axis of size ", batching.frozen_at, " in ", quote(first.name()),
                      ", use --batch-axis");
    return batching;
  }

  std::set<std::string> labels;   ///< what the inputs call their batch axes
  std::vector<Finding> findings;  ///< about the choice
  std::string advice;             ///< for the end of a refusal

 private:
  /// Each group of samples meets the condition as the original's batch did, so the whole batch need not.
  void note_if_lifted(Cond cond) {
    const auto at = [&](std::int64_t size) {
      return substitute(indicator(cond),
                        [&](const Symbol& symbol) { return labels.contains(symbol.name) ? Dim(size) : symbol.dim; });
    };
    if (identical(at(1), at(2)) && identical(at(1), at(1 << 20))) return;
    findings.push_back(
        {Level::Note, "lifted-condition", concat("the batch is no longer held to ", printable(to_string(cond)))});
  }

  /// Recurrent layers take [time, batch, features], and time steps would silently become samples.
  void doubt(Value input) {
    if (!input.shape().has_rank(3) || !input.shape()[1].is(1)) return;
    findings.push_back(
        {Level::Warning, "batch-axis",
         concat("the first axis of ", quote(input.name()), ' ', input.type(), " is taken for the batch; if that is ",
                "the axis of size 1, use --batch-axis ", printable(input.name()), "=1")});
  }

  void refuse_unknown_names() const {
    std::vector<std::string> names;
    for (const Value input : graph_.inputs()) names.push_back(input.name());
    for (const Value output : graph_.outputs()) names.push_back(output.name());
    for (const auto& [name, axis] : options_.axes) {
      if (std::ranges::count(names, name) == 0)
        throw UsageError(concat("there is no input or output ", quote(name), suggestion(name, names)));
    }
  }

  std::optional<std::size_t> axis_of(Value input) const {
    const auto given = options_.axes.find(input.name());
    const bool is_given = given != options_.axes.end();
    if (is_given ? !given->second : data_of(input)->initializer || input.shape().has_rank(0)) return std::nullopt;
    if (data_of(input)->initializer)
      throw UsageError(concat("input ", quote(input.name()), " has a default, so all samples share it"));
    if (!input.type().is_tensor() || !input.shape().ranked()) {
      throw UsageError(concat("input ", quote(input.name()), " is no tensor of known rank; give it a --shape, or say ",
                              "with --batch-axis ", printable(input.name()), "=none that all samples share it"));
    }
    const std::vector<DeclaredDim>& dims = *data_of(input)->declared->shape;
    if (is_given && from_front(*given->second, dims.size()) >= dims.size())
      throw UsageError(concat("input ", quote(input.name()), " has no axis ", *given->second));
    if (is_given) return from_front(*given->second, dims.size());
    // A name is one size, so a state of the shape [2, batch, 64] has said where its batch is.
    const auto named = std::ranges::find_if(dims, [&](const DeclaredDim& dim) { return labels.contains(dim.name); });
    return named == dims.end() ? 0 : static_cast<std::size_t>(named - dims.begin());
  }

  void refuse_other_uses(const Batching& batching) const {
    const Values inputs = graph_.inputs();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const DeclaredTypePtr& declared = data_of(inputs[i])->declared;
      for (std::size_t axis = 0; declared && declared->shape && axis < declared->shape->size(); ++axis) {
        const std::string& name = (*declared->shape)[axis].name;
        if (batching.inputs[i].axis == axis || (name != batching.dimension && !labels.contains(name))) continue;
        throw UsageError(concat("axis ", axis, " of input ", quote(inputs[i].name()), " is called ", quote(name),
                                ", but is not its batch axis; choose that with --batch-axis, or another name with ",
                                labels.contains(name) ? "--shape" : "--batch-name"));
      }
    }
  }

  const ProgramState& state_;
  const UnfreezeOptions& options_;
  Graph graph_;
};

}  // namespace dimguard::detail::batching
