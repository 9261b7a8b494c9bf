#pragma once

#include "dimguard/program/impl/state.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard {
namespace detail {

DIMGUARD_INLINE ProgramState::ProgramState(Model source, PolicyValue checked, ProgramOptions given,
                                           const ShapeRules& builtin)
    : SizeLedger(checked),
      model(std::move(source)),
      options(std::move(given)),
      inference(model, symbols, {&builtin, options.rules, options.trust_declared}) {
  facts_ = model.main->facts;
  stop_if_static = options.stop_if_static;
  give_traits(options.traits, model);
}

DIMGUARD_INLINE std::vector<Cond> ProgramState::assumptions() const {
  std::vector<Cond> required;
  for (const Requirement& each : inference.requirements()) required.push_back(each.cond);
  return required;
}

DIMGUARD_INLINE std::string ProgramState::why_no_example(const Symbol& symbol) const {
  const SymbolOrigin origin = inference.origin(symbol);
  const NodeData* maker = origin.is_element ? origin.value->producer : origin.node;
  return "it is decided at run time by " + (maker == nullptr ? "an input" : label(*maker));
}

DIMGUARD_INLINE ProgramState& ProgramAccess::state(const AnyProgram& program) {
  if (!program.state_) throw UsageError("the program has been moved from");
  return *program.state_;
}

}  // namespace detail

DIMGUARD_EMITTED AnyProgram::AnyProgram(std::unique_ptr<detail::ProgramState> state) : state_(std::move(state)) {}
DIMGUARD_EMITTED AnyProgram::AnyProgram(AnyProgram&&) noexcept = default;
DIMGUARD_EMITTED AnyProgram& AnyProgram::operator=(AnyProgram&&) noexcept = default;
DIMGUARD_EMITTED AnyProgram::~AnyProgram() = default;

DIMGUARD_EMITTED Graph AnyProgram::graph() const { return Graph(*detail::state_of(*this).model.main); }
DIMGUARD_EMITTED int AnyProgram::opset() const { return detail::state_of(*this).model.opset(); }
DIMGUARD_EMITTED bool AnyProgram::proven(Cond cond) const {
  return detail::state_of(*this).facts().proven(cond, detail::Effort::Thorough);
}
DIMGUARD_EMITTED std::span<const Guard> AnyProgram::guards() const { return detail::state_of(*this).guards; }
DIMGUARD_EMITTED std::span<const Finding> AnyProgram::findings() const { return detail::state_of(*this).findings; }

DIMGUARD_EMITTED Value AnyProgram::value(std::string_view name) const {
  std::vector<std::string> others;
  Value found;
  detail::for_each_graph(*detail::state_of(*this).model.main, [&](detail::GraphData& data) {
    const Graph inner(data);
    Values values = inner.inputs();
    for (const Value stored : inner.initializers()) values.push_back(stored);
    for (const Node node : inner.nodes()) {
      for (const Value output : node.outputs()) values.push_back(output);
    }
    for (const Value candidate : values) {
      if (!candidate || found) continue;
      if (candidate.name() == name) found = candidate;
      others.push_back(candidate.name());
    }
  });
  if (!found) throw UsageError("there is no value " + detail::quote(name) + detail::suggestion(name, others));
  return found;
}

DIMGUARD_EMITTED std::size_t AnyProgram::node_count() const {
  const detail::Model& model = detail::state_of(*this).model;
  std::size_t count = detail::counted_nodes(*model.main);
  for (const auto& function : model.functions) count += detail::counted_nodes(*function->body);
  return count;
}

DIMGUARD_EMITTED std::vector<Dimension> AnyProgram::dimensions() const {
  return detail::state_of(*this).list_dimensions();
}

DIMGUARD_EMITTED Dim AnyProgram::dim(std::string_view name) const { return detail::state_of(*this).size_named(name); }

DIMGUARD_EMITTED Interval AnyProgram::bounds(Dim dim) const { return detail::state_of(*this).facts().bounds(dim); }

}  // namespace dimguard
