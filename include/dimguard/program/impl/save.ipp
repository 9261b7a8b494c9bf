#pragma once

#include "dimguard/infer/impl/declarations.hpp"
#include "dimguard/ir/impl/copy.hpp"
#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/onnx/impl/model_file.hpp"
#include "dimguard/program/impl/appender.hpp"
#include "dimguard/program/open.hpp"
#include "dimguard/program/opset.hpp"
#include "dimguard/program/save.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard {
namespace detail {

/// Makes every output wait for a node that fails unless `guard` holds. A node that nothing reads could be dropped by
/// a runtime, so the check's result, 0, is added to each output's shape and the output is reshaped to that.
inline void enforce_guard(ProgramState& state, Cond guard) {
  NodeData& result = *state.model.main->result;
  Appender graph(state, *state.model.main);
  const Value zero = graph.add_check(guard, "dimguard_guard");
  for (std::size_t i = 0; i < result.inputs.size(); ++i) {
    ValueData& output = *result.inputs[i].value;
    if (!output.type.is_tensor() || output.is_input) continue;
    const Value shape = graph.add(op::Add, {graph.add(op::Shape, {Value(&output)}), zero});
    ValueData& checked = *data_of(graph.add(op::Reshape, {Value(&output), shape}));
    std::swap(checked.name, output.name);
    std::swap(checked.declared, output.declared);
    std::swap(checked.extra, output.extra);
    set_input(result, i, &checked);
  }
  state.inference.simplify_all();
}

/// The program as a file must hold it. Facts that only removed nodes taught do not hold there, so it is inferred anew.
inline std::unique_ptr<ProgramState> prepare_for_file(ProgramState& state) {
  Facts guarded(state.symbols);
  for (const Guard& guard : state.guards) guarded.assume(guard.cond);
  ProgramOptions options = options_of(state);
  for (DimensionHint& hint : options.dimensions) {
    const MaybeConstant size = constant(guarded.simplify(state.symbols.find(hint.name)->dim));
    if (size && hint.formula.empty()) hint = {.name = hint.name, .size = size.value()};
  }

  // What an earlier save recorded is among `ranges` and `guards`, and is written again below.
  Model model = copy_model(state.model);
  std::erase_if(model.metadata,
                [](const auto& entry) { return entry.first == ranges_key || entry.first == guards_key; });
  std::unique_ptr<ProgramState> file =
      open_quietly(std::move(model), state.policy, std::move(options), *state.inference.settings().builtin);
  const auto carried_over = [&](Cond cond, bool resolve) {
    return substitute(indicator(cond), [&](const Symbol& symbol) {
             const Dim own = file->symbols.input(symbol.name);
             const DimensionState* dimension = file->dimension(*as_symbol(own));
             return dimension != nullptr && (resolve || constant(dimension->size)) ? dimension->size : own;
           }) != 0;
  };

  Cond guards(true);
  for (const Guard& guard : state.guards) guards = guards && carried_over(guard.cond, true);
  if (!file->facts().proven(guards)) enforce_guard(*file, guards);
  Cond ranges(true);
  for (const Cond range : state.ranges) ranges = ranges && spelled_by_inputs(state, range);
  record_range(*file, carried_over(ranges, false));
  const Cond recorded = spelled_by_inputs(*file, guards);
  if (!indicator(recorded).is(1)) file->model.metadata.emplace_back(guards_key, to_string(recorded));
  return file;
}

template <class Write>
auto write_program(const AnyProgram& program, const SaveOptions& options, const Write& write) {
  ProgramState& given = state_of(program);
  const bool converts = options.opset && *options.opset != given.model.opset();
  const std::unique_ptr<ProgramState> converted = converts ? copy_at_opset(given, *options.opset) : nullptr;
  ProgramState& state = converted ? *converted : given;
  const std::unique_ptr<ProgramState> prepared = state.edits == 0 ? nullptr : prepare_for_file(state);
  const ProgramState& file = prepared ? *prepared : state;
  return write(file.model, make_annotator(file.model, file.inference));
}

}  // namespace detail

DIMGUARD_INLINE void save(const AnyProgram& program, const std::string& path, const SaveOptions& options) {
  detail::write_program(program, options, [&](const auto& model, const auto& types) {
    detail::write_model(model, path, types, options.weights);
  });
}

DIMGUARD_INLINE std::string to_bytes(const AnyProgram& program, const SaveOptions& options) {
  return detail::write_program(program, options, detail::encode_model);
}

DIMGUARD_INLINE std::string to_text(const AnyProgram& program, std::size_t most_elements) {
  return detail::write_program(program, {}, [&](const auto& model, const auto& types) {
    return detail::print_model(model, types, most_elements);
  });
}

}  // namespace dimguard
