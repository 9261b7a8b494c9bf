#pragma once

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "dimguard/program/open.hpp"
#include "dimguard/trace/builder.hpp"
#include "dimguard/trace/impl/narrowing.hpp"
#include "dimguard/trace/impl/unknowns.hpp"

namespace dimguard {
namespace detail {

inline Model model_with_inputs(const std::vector<InputDeclaration>& inputs, int opset) {
  if (opset < 14 || opset > newest_opset) {
    throw UsageError(concat("a program can be built at the opsets 14 to ", newest_opset, ", not at ", opset));
  }
  Model model;
  model.ir_version = opset < 23 ? 10 : opset - 12;
  model.opsets = {{"", opset}};
  model.main->name = "main";
  std::unordered_set<std::string_view> names;
  for (const InputDeclaration& input : inputs) {
    if (input.name.empty() || !names.insert(input.name).second) {
      throw UsageError(concat("each input needs a name of its own, which ", quote(input.name), " is not"));
    }
    DeclaredType type{DeclaredType::Kind::Tensor, input.type, std::vector<DeclaredDim>()};
    for (const InputAxis& axis : input.axes) type.shape->push_back({axis.size, axis.name});
    ValueData& value = model.new_value(input.name);
    value.declared = std::make_shared<DeclaredType>(std::move(type));
    add_graph_input(*model.main, value);
  }
  return model;
}

inline std::unique_ptr<ProgramState> open_for_building(PolicyValue policy, const std::vector<InputDeclaration>& inputs,
                                                       ProgramOptions options, int opset) {
  add_unknowns_rule(options.rules);
  return open_program(model_with_inputs(inputs, opset), policy, std::move(options));
}

/// Throws for the DYNAMIC dimensions that are narrowed, or warns of them if the program is lenient.
inline void report_narrowing(ProgramState& state, DeclarationStyle style) {
  std::vector<Finding> findings = NarrowingCheck(state, style).run();
  if (findings.empty()) return;
  if (!state.options.lenient) {
    for (Finding& finding : findings) finding.level = Level::Error;
    throw PolicyError(join(findings, "\n"));
  }
  state.findings.insert(state.findings.end(), findings.begin(), findings.end());
}

}  // namespace detail

DIMGUARD_INLINE BasicBuilder::BasicBuilder(detail::PolicyValue policy, const std::vector<InputDeclaration>& inputs,
                                           ProgramOptions options, detail::DeclarationStyle style, int opset)
    : OwnedProgram{detail::open_for_building(policy, inputs, std::move(options), opset)},
      Appender(*owned, *owned->model.main),
      style_(style) {}

DIMGUARD_INLINE detail::ProgramState& BasicBuilder::program() const {
  if (!owned) throw UsageError("the builder has handed over its program");
  return *owned;
}

DIMGUARD_INLINE detail::Facts& BasicBuilder::facts() const {
  program();
  return *scope().facts;
}

DIMGUARD_INLINE std::string BasicBuilder::where() const {
  return source ? detail::concat(detail::printable(source->file), ':', source->line, ": ") : "";
}

DIMGUARD_INLINE Guard BasicBuilder::asker() const {
  return {.pass = "trace", .source = source ? *source : SourceLocation{}};
}

DIMGUARD_INLINE void BasicBuilder::place(detail::NodeData& node) {
  detail::ProgramState& built = program();
  try {
    Appender::place(node);
  } catch (const ModelError& error) {
    throw ModelError(where() + error.what());
  }
  if (built.options.stop_if_static) detail::report_freezes(built);
}

DIMGUARD_INLINE void BasicBuilder::place(detail::ValueData& literal) {
  program();
  Appender::place(literal);
}

DIMGUARD_INLINE detail::ValueData* BasicBuilder::reachable(detail::ValueData& value) {
  program();
  return Appender::reachable(value);
}

DIMGUARD_INLINE Value BasicBuilder::input(std::string_view name) const {
  std::vector<std::string> names;
  for (detail::ValueData* candidate : program().model.main->inputs) {
    if (candidate->name == name) return Value(candidate);
    names.push_back(candidate->name);
  }
  throw UsageError("there is no input " + detail::quote(name) + detail::suggestion(name, names));
}

DIMGUARD_INLINE Dim BasicBuilder::dim(std::string_view name) const {
  detail::ProgramState& built = program();
  const detail::Symbol* named = built.symbols.find(name);
  const Dim formula = named != nullptr ? named->dim : detail::parse_dim(built.symbols, name);
  return simplify(built.resolved(formula));
}

DIMGUARD_INLINE std::string BasicBuilder::unused_name(std::string_view stem) {
  return *reserved_names_.insert(program().names.take(stem)).first;
}

DIMGUARD_INLINE bool BasicBuilder::claim(const std::string& name) {
  return !name.empty() && (reserved_names_.erase(name) > 0 || program().names.take(name) == name);
}

DIMGUARD_INLINE Value BasicBuilder::parameter(const std::string& name, Tensor data) {
  detail::ProgramState& built = program();
  if (const auto known = parameters_.find(name); known != parameters_.end()) {
    if (identical(*known->second.tensor(), data)) return known->second;
    refuse(detail::concat("two different parameters are called ", detail::quote(name)));
  }
  if (!claim(name)) {
    refuse(detail::concat("a parameter needs a name of its own, which ", detail::quote(name), " is not"));
  }
  detail::ValueData& value = built.model.new_value(name);
  value.initializer = std::make_shared<Tensor>(detail::TensorAccess::sealed(std::move(data)));
  built.inference.infer_initializer(value);
  detail::add_initializer(*built.model.main, value);
  return parameters_[name] = Value(&value);
}

DIMGUARD_INLINE void BasicBuilder::output(const std::string& name, Value value) {
  if (&scope() != program().model.main || !value || reachable(*detail::data_of(value)) == nullptr) {
    refuse(detail::concat("output ", detail::quote(name), " must be a value from outside any branch or loop"));
  }
  if (!claim(name)) {
    refuse(detail::concat("an output needs a name of its own, which ", detail::quote(name), " is not"));
  }
  outputs_.emplace_back(name, value);
}

DIMGUARD_INLINE BasicBuilder& BasicBuilder::at(SourceLocation place) {
  const bool same =
      source && source->line == place.line && source->column == place.column && source->file == place.file;
  if (!same) source = std::make_shared<SourceLocation>(std::move(place));
  return *this;
}

DIMGUARD_INLINE BasicBuilder& BasicBuilder::at(const std::source_location& place) {
  return at(SourceLocation{place.file_name(), place.line(), place.column()});
}

DIMGUARD_INLINE Dim BasicBuilder::item(Value value) {
  if (reachable(*detail::data_of(value)) == nullptr) refuse(detail::quote(value.name()) + " can't be read from here");
  // A formula with an unknown that no value shows could not be computed again.
  if (value.elements() != nullptr && !detail::can_be_read(program(), *value.elements())) {
    detail::data_of(value)->elements = nullptr;
  }
  if (value.elements() == nullptr) detail::name_elements(program(), *detail::data_of(value));
  if (value.elements() == nullptr || value.elements()->size() != 1) {
    refuse(detail::concat("only one integer or boolean can be a size, and this is ", value.type()));
  }
  return simplify(value.elements()->front());
}

DIMGUARD_INLINE void BasicBuilder::pin_nodes_after(const detail::NodeData* last) {
  for (detail::NodeData* node = scope().last; node != last; node = node->previous) {
    node->name = program().names.take("dimguard_check");
  }
}

DIMGUARD_INLINE void BasicBuilder::check(Cond holds) {
  detail::ProgramState& built = program();
  const Truth truth = decide(holds);
  if (truth == Truth::False) throw ModelError(detail::concat(where(), "the check ", holds, " fails at every size"));
  if (&scope() == built.model.main && detail::is_exact(detail::indicator(holds))) {
    // Even a proven one is kept: the node that taught it may be dropped.
    Guard stated = asker();
    stated.pass = "check";
    stated.cond = holds;
    if (!identical(holds, Cond(true))) built.record_check(std::move(stated));
    return;
  }
  if (truth == Truth::True) return;

  // Once `holds` is known, any pass would fold these nodes. So they are the check's own, and passes leave them alone.
  const detail::NodeData* last = scope().last;
  auto shared = std::exchange(built.shared_values, {});
  const Value fails = add(op::Cast, {cond_value(!holds)}, {{"to", ElementType::Float}});
  built.shared_values = std::move(shared);
  // Inference does not follow Tanh. Else the saved shapes would claim `holds`, and a runtime could fold it too.
  const Value index = add(op::Cast, {add(op::Ceil, {add(op::Tanh, {fails})})}, {{"to", ElementType::Int64}});
  const Value zero = add(op::Gather, {integers({0}), index});
  pin_nodes_after(last);
  detail::data_of(zero)->producer->name = built.names.take(detail::concat("dimguard_check: ", holds));
  checks_.push_back(zero);
  facts().assume(holds);
}

DIMGUARD_INLINE bool BasicBuilder::assume(Cond holds) {
  detail::ProgramState& built = program();
  if (&scope() != built.model.main || !is_exact(holds)) {
    check(holds);
    return false;
  }
  if (identical(holds, Cond(true))) return true;
  if (!facts().assume(holds)) throw ModelError(detail::concat(where(), "no size meets the condition ", holds));
  built.ranges.push_back(holds);
  detail::record_range(built, detail::spelled_by_inputs(built, holds));
  return true;
}

DIMGUARD_INLINE void BasicBuilder::set_results(const Values& results) {
  // A runtime may skip a node that no output needs, so each result is picked from a list of one by the checks' 0.
  Value zero;
  const detail::NodeData* last = scope().last;
  for (const Value each : std::exchange(checks_, {})) zero = zero ? add(op::Add, {zero, each}) : each;
  pin_nodes_after(last);
  for (Value result : results) {
    if (!result) refuse("a result is missing");
    if (zero && result.type().is_tensor()) {
      const Value list = unsqueeze(result, {0});
      result = add(op::Gather, {list, zero});
      pin_nodes_after(detail::data_of(list)->producer);
    } else if (!result.producer() || detail::data_of(result)->graph != &scope() || result.is_output()) {
      result = add(op::Identity, {result});
    }
    detail::add_input(*scope().result, detail::data_of(result));
  }
}

DIMGUARD_INLINE bool BasicBuilder::guard_here(Cond holds, detail::NeedsValue needs) {
  const Truth truth = decide(holds);
  const detail::RunningAs running(program(), "trace", needs);
  return truth == Truth::Unknown ? program().take_guard(holds, asker()) : truth == Truth::True;
}

DIMGUARD_INLINE std::int64_t BasicBuilder::specialize_here(Dim size, detail::NeedsValue needs) {
  const detail::RunningAs running(program(), "trace", needs);
  return program().take_specialization(simplify(size), asker());
}

DIMGUARD_INLINE Ints BasicBuilder::static_sizes(Value value) const {
  Ints sizes;
  for (const Dim size : value.shape()) {
    if (!constant(size)) {
      throw PolicyError(detail::concat(where(), "the shape ", value.shape(), " is decided at run time",
                                       value.producer() ? " by " + value.producer().label() : ""));
    }
    sizes.push_back(constant(size).value());
  }
  return sizes;
}

DIMGUARD_INLINE std::unique_ptr<detail::ProgramState> BasicBuilder::release() {
  detail::ProgramState& built = program();
  detail::GraphData& main = *built.model.main;
  if (&scope() != &main) refuse("a program can't be finished inside a branch or loop");
  if (outputs_.empty()) refuse("a program needs an output");
  detail::report_narrowing(built, style_);
  detail::report_freezes(built, Hint::Auto);

  Values results;
  for (const auto& entry : outputs_) results.push_back(entry.second);
  set_results(results);
  for (std::size_t i = 0; i < outputs_.size(); ++i) main.result->inputs[i].value->name = outputs_[i].first;
  // A pass may use a shared value anywhere.
  std::erase_if(built.shared_values, [&](const auto& entry) { return entry.second->graph != &main; });
  built.inference.simplify_all();
  return std::move(owned);
}

}  // namespace dimguard
