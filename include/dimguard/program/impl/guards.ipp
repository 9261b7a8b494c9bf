#pragma once

#include "dimguard/program/state.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

inline std::string describe_asker(const Guard& asker) {
  return concat(asker.source.file.empty() ? "" : concat(asker.source.file, ':', asker.source.line, ": "),
                asker.pass.empty() ? "" : concat("pass ", asker.pass, ": "), asker.node,
                asker.node.empty() ? "" : ": ");
}

inline std::int64_t example_of(const ProgramState& state, Dim dim, const Guard& asker) {
  const std::optional<std::int64_t> value = evaluate(dim, [&](const Symbol& symbol) {
    const DimensionState* dimension = state.dimension(symbol);
    if (dimension == nullptr) {
      const SymbolOrigin origin = state.inference.origin(symbol);
      const NodeData* maker = origin.is_element ? origin.value->producer : origin.node;
      throw PolicyError(concat(describe_asker(asker), "the size ", quote(symbol.name),
                               " has no example: it is decided at run time by ",
                               maker == nullptr ? "an input" : label(*maker)));
    }
    if (!dimension->stated.example) {
      throw PolicyError(concat(describe_asker(asker), "dimension ", quote(symbol.name),
                               " has no example; give one, as in --example ", printable(symbol.name), "=2"));
    }
    return dimension->stated.example;
  });
  if (!value) throw PolicyError(concat(describe_asker(asker), printable(to_string(dim)), " overflows at the example"));
  return *value;
}

/// Unless the program states `guard.cond` itself, the caller has made sure that it holds at the example.
inline void record_guard(ProgramState& state, Guard guard, bool is_stated = false) {
  const std::string spelled = printable(to_string(guard.cond));
  if (state.options.stop_if_static) {
    Facts trial(state.symbols, state.facts());
    trial.assume(guard.cond);
    for (const DimensionState& dimension : state.dimensions) {
      if (constant(state.facts().simplify(dimension.size)) || !constant(trial.simplify(dimension.size))) continue;
      throw PolicyError(concat(describe_asker(guard), "the guard ", spelled, " makes dimension ",
                               quote(dimension.stated.name), " static"));
    }
  }
  if (!state.facts().assume(guard.cond)) {
    if (is_stated) throw ModelError(concat(describe_asker(guard), spelled, " fails at every size"));
    throw PolicyError(concat(describe_asker(guard), "the model can't run at the example sizes, where ", spelled));
  }
  const auto report = [&](const char* rule, std::string message) {
    state.findings.push_back({Level::Warning, rule, std::move(message), guard.node, guard.pass, guard.source});
  };
  if (!is_stated) report("guard", concat("the program now holds only where ", spelled));
  for (DimensionState& dimension : state.dimensions) {
    const Dim size = state.facts().simplify(dimension.size);
    if (dimension.reported_static || !constant(size)) continue;
    dimension.reported_static = true;
    report("specialization", concat("dimension ", quote(dimension.stated.name), " is fixed to ", size));
  }
  state.guards.push_back(std::move(guard));
  ++state.edits;
  state.inference.simplify_all();
}

DIMGUARD_INLINE void record_check(ProgramState& state, Guard check) { record_guard(state, std::move(check), true); }

DIMGUARD_INLINE bool take_guard(ProgramState& state, Cond cond, Guard asker) {
  const Truth truth = state.facts().decide(cond);
  if (truth != Truth::Unknown) return truth == Truth::True;
  const Cond plain = state.facts().simplify(cond);
  const bool holds = example_of(state, indicator(plain), asker) != 0;
  asker.cond = holds ? plain : !plain;
  record_guard(state, std::move(asker));
  return holds;
}

DIMGUARD_INLINE std::int64_t take_specialization(ProgramState& state, Dim dim, Guard asker) {
  const Dim plain = state.facts().simplify(dim);
  const std::int64_t size = example_of(state, plain, asker);
  take_guard(state, plain == size, std::move(asker));
  return size;
}

DIMGUARD_INLINE void report_freezes(ProgramState& state, Hint strongest) {
  const std::span<const Freeze> freezes = state.inference.freezes();
  while (state.reported_freezes < freezes.size()) {
    const Freeze& freeze = freezes[state.reported_freezes++];
    if (state.dimension(*freeze.symbol) == nullptr) continue;
    DimensionState& dimension = state.dimensions[state.dimension_of_symbol[freeze.symbol->index]];
    dimension.reported_static = true;
    const Hint hint = *dimension.stated.hint;
    if (hint > strongest) continue;
    const std::string name = printable(dimension.stated.name);
    std::string message = concat("forces the ", hint, " dimension '", name, "' to ", freeze.size);
    if (hint == Hint::Dynamic) {
      // A traced node has a source line, and its dimension is declared in C++.
      message += freeze.node->source ? concat("; declare it as dg::Static<", freeze.size, '>')
                                     : concat("; state it with --dim ", name, '=', freeze.size);
    }
    const Guard place{.node = label(*freeze.node),
                      .source = freeze.node->source ? *freeze.node->source : SourceLocation{}};
    if (state.options.stop_if_static || (hint == Hint::Dynamic && !state.options.lenient)) {
      const std::string& path = state.model.path;
      throw PolicyError(concat(printable(path), path.empty() ? "" : ": ", describe_asker(place), message));
    }
    state.findings.push_back({Level::Warning, "frozen-dimension", message, place.node, "", place.source});
  }
}

}  // namespace dimguard::detail
