#pragma once

#include "dimguard/convert/impl/batching/batch_axes.hpp"
#include "dimguard/convert/impl/batching/graph_batcher.hpp"
#include "dimguard/convert/unfreeze.hpp"
#include "dimguard/ir/impl/copy.hpp"
#include "dimguard/passes/inline_branches.hpp"
#include "dimguard/passes/inline_functions.hpp"
#include "dimguard/passes/remove_dead_code.hpp"
#include "dimguard/passes/remove_sequences.hpp"
#include "dimguard/passes/unroll_loops.hpp"
#include "dimguard/rewrite/impl/pass_runner.hpp"

namespace dimguard::detail::batching {

using Workpiece = Program<Policy<Oblivious, Hint::Auto>>;

template <class... Passes>
Workpiece after_passes(std::unique_ptr<ProgramState> state, const Passes&... passes) {
  Workpiece program = ProgramAccess::make<Policy<Oblivious, Hint::Auto>>(std::move(state));
  const PipelineOptions options;
  PassRunner runner(program, options);
  (runner.run(passes), ...);
  return program;
}

class Unfreezer {
 public:
  Unfreezer(const ProgramState& original, const UnfreezeOptions& options, Batching& batching)
      : original_(original),
        options_(options),
        batching_(batching),
        policy_{original.policy.backed, std::max(original.policy.hint, Hint::Auto)},
        others_(options_of(original)),
        finder_(original, options) {}

  Workpiece run() {
    try {
      return unfrozen();
    } catch (const Obstacle& obstacle) {
      const std::string& path = original_.model.path;
      throw ModelError(
          concat(printable(path), path.empty() ? "" : ": ", "can't be unfrozen: ", obstacle.what(), finder_.advice));
    }
  }

 private:
  Workpiece unfrozen() {
    const int opset = original_.model.opset();
    if (opset > 0 && opset < 7)
      throw Obstacle(concat("its opset is ", opset, ", and those before 7 broadcast otherwise"));
    batching_ = finder_.run();
    const DimensionHint hint = take_batch_hint(finder_.labels);

    const Workpiece frozen = at_frozen_size();
    ProgramState& state = state_of(frozen);
    BatchedValues values(state, state.declare(batching_.dimension).symbol, batching_.frozen_at);
    GraphBatcher batcher(values);
    batch_inputs(values);
    values.dependence.follow(frozen.graph());
    batcher.walk();
    batch_outputs(values, batcher);
    batcher.finish();

    others_.dimensions.push_back(hint);
    Workpiece result = after_passes(open(copy_model(state.model), others_), passes::RemoveDeadCode{});
    ++state_of(result).edits;
    state_of(result).findings = finder_.findings;
    if (hint.min != hint.max && constant(state_of(result).facts().simplify(result.dim(hint.name))))
      throw Obstacle(concat("its operators or recorded conditions still fix ", quote(hint.name)));
    return result;
  }

  std::unique_ptr<ProgramState> open(Model model, ProgramOptions options) const {
    return open_quietly(std::move(model), policy_, std::move(options), *original_.inference.settings().builtin);
  }

  /// The batch keeps what was stated about it, and has at least one sample.
  DimensionHint take_batch_hint(const std::set<std::string>& labels) {
    const auto is_batch = [&](const DimensionHint& each) { return labels.contains(each.name); };
    const auto stated = std::ranges::find_if(others_.dimensions, is_batch);
    DimensionHint hint = stated == others_.dimensions.end() ? DimensionHint{.hint = policy_.hint} : *stated;
    std::erase_if(others_.dimensions, is_batch);
    hint.name = batching_.dimension;
    hint.formula.clear();
    hint.min = std::max<std::int64_t>(hint.min, 1);
    return hint;
  }

  /// The original with a number for its batch, and without what would only be in the way.
  Workpiece at_frozen_size() const {
    Model model = copy_model(original_.model);
    std::erase_if(model.metadata, [](const auto& entry) { return entry.first == guards_key; });
    for (const Guard& guard : original_.guards) model.metadata.emplace_back(guards_key, to_string(guard.cond));
    ProgramOptions options = others_;
    for (std::size_t i = 0; i < batching_.inputs.size(); ++i) {
      const BatchAxis& input = batching_.inputs[i];
      if (!input.axis) continue;
      std::vector<AxisSize>& sizes = options.changes.shapes[input.name];
      for (const DeclaredDim& dim : *model.main->inputs[i]->declared->shape)
        sizes.push_back(dim.value ? AxisSize(*dim.value) : AxisSize());
      sizes[*input.axis] = batching_.frozen_at;
    }
    return after_passes(open(std::move(model), std::move(options)), passes::InlineFunctions{},
                        passes::UnrollLoops{.most_trips = 8, .only_constant_indices = true}, passes::InlineBranches{},
                        passes::RemoveSequences{}, passes::RemoveDeadCode{});
  }

  void batch_inputs(BatchedValues& values) const {
    ProgramState& state = values.state;
    for (std::size_t i = 0; i < batching_.inputs.size(); ++i) {
      const std::optional<std::size_t> axis = batching_.inputs[i].axis;
      if (!axis) continue;
      ValueData& original = *state.model.main->inputs[i];
      ValueData& input = values.stand_in(Value(&original), Layout::joined(*axis));
      DeclaredType type = *original.declared;
      (*type.shape)[*axis].value.reset();
      (*type.shape)[*axis].name = batching_.dimension;
      input.declared = std::make_shared<DeclaredType>(std::move(type));
      state.model.main->inputs[i] = &input;
      values.dependence.mark(Value(&original));
      for (DimensionState& dimension : state.dimensions) {
        if (dimension.input == &original) dimension.input = &input;
      }
      if (DimensionState& batch = state.declare(batching_.dimension); batch.input == nullptr) {
        batch.input = &input;
        batch.axis = *axis;
      }
    }
  }

  /// The axis on which the original declares the batch's name, if it has one sample there.
  std::optional<std::size_t> declared_axis(Value output) const {
    for (const Value namesake : Graph(*original_.model.main).outputs()) {
      const DeclaredTypePtr& declared = data_of(namesake)->declared;
      if (namesake.name() != output.name() || !declared || !declared->shape ||
          !output.shape().has_rank(declared->shape->size()))
        continue;
      for (std::size_t axis = 0; axis < declared->shape->size(); ++axis) {
        if (finder_.labels.contains((*declared->shape)[axis].name) && output.shape()[axis].is(1)) return axis;
      }
    }
    return std::nullopt;
  }

  /// Where the nodes don't tell: as in an input of the same shape, which a state has; else on an axis of size 1.
  std::size_t likeliest_axis(const BatchedValues& values, Value output, std::size_t own) const {
    const Shape& shape = output.shape();
    const Values inputs = Graph(values.graph()).inputs();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::optional<std::size_t> axis = batching_.inputs[i].axis;
      if (!axis || *axis >= shape.rank()) continue;
      if (identical(inputs[i].shape(), values.full_shape(shape.to_dims(), Layout::joined(*axis)))) return *axis;
    }
    if (shape[own].is(1) && !shape[0].is(1)) return own;
    const auto one = std::ranges::find_if(shape, [](Dim size) { return size.is(1); });
    return one == shape.end() ? own : static_cast<std::size_t>(one - shape.begin());
  }

  /// Above a frozen size of 1, an output stays as the original has it.
  Layout layout_of_output(BatchedValues& values, Value output) const {
    const Layout own = values.of(output).layout;
    const auto given = options_.axes.find(output.name());
    if (own.kind != Layout::Shared && !output.type().is_tensor())
      throw Obstacle(
          concat("output ", quote(output.name()), " is no tensor, so it has no axis to join the samples along"));
    if (given != options_.axes.end() && !output.is_input()) {
      if (!given->second)
        return own.kind == Layout::Shared
                   ? own
                   : throw UsageError(concat("output ", quote(output.name()), " differs between samples"));
      const std::size_t axis = from_front(*given->second, rank_of(output));
      if (axis >= rank_of(output))
        throw UsageError(concat("output ", quote(output.name()), " has no axis ", *given->second));
      if (values.frozen == 1 || own.kind == Layout::Shared) return Layout::joined(axis);
      if (own.axis != axis)
        throw UsageError(concat("output ", quote(output.name()), " holds the samples on axis ", own.axis));
    }
    if (values.frozen == 1 && !output.is_input()) {
      if (const std::optional<std::size_t> axis = declared_axis(output)) return Layout::joined(*axis);
    }
    if (own.kind == Layout::Joined && values.frozen > 1) return own;
    if (own.kind == Layout::Joined)
      return Layout::joined(values.is_guessed(output) ? likeliest_axis(values, output, own.axis) : own.axis);
    const bool leads =
        output.shape().ranked() && rank_of(output) > 0 && output.shape()[0].is(values.frozen) && !output.is_input();
    const bool is_alike = leads && (values.frozen == 1 || values.one_sample.part_of(output, Layout::joined(0)));
    return is_alike ? Layout::joined(0) : own;
  }

  void batch_outputs(BatchedValues& values, GraphBatcher& batcher) const {
    const Values outputs = Graph(*values.state.model.main).outputs();
    std::vector<Layout> layouts;
    for (const Value output : outputs) {
      const Layout& layout = layouts.emplace_back(layout_of_output(values, output));
      if (!constant(layout.outer))
        throw Obstacle(concat("output ", quote(output.name()), " interleaves the samples ", layout.outer, " times"));
      batching_.outputs.push_back(
          {output.name(), layout.kind == Layout::Shared ? std::nullopt : std::optional(layout.axis),
           layout.kind == Layout::Stacked, std::max<std::int64_t>(constant(layout.outer).value(), 1)});
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (layouts[i].kind != Layout::Shared) batcher.set_output(i, values.conformed(outputs[i], layouts[i]));
    }
  }

  const ProgramState& original_;
  const UnfreezeOptions& options_;
  Batching& batching_;
  PolicyValue policy_;
  ProgramOptions others_;  // with the hints of all dimensions but the batch
  BatchAxisFinder finder_;
};

}  // namespace dimguard::detail::batching

namespace dimguard::detail {

DIMGUARD_INLINE std::unique_ptr<ProgramState> unfreeze_program(const ProgramState& state,
                                                               const UnfreezeOptions& options, PolicyValue policy,
                                                               Batching& batching) {
  return copy_program(state_of(batching::Unfreezer(state, options, batching).run()), policy);
}

}  // namespace dimguard::detail
