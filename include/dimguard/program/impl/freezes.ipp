#pragma once

#include "dimguard/program/impl/state.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE void report_freezes(ProgramState& state, Hint strongest) {
  const std::span<const Freeze> freezes = state.inference.freezes();
  while (state.reported_freezes < freezes.size()) {
    const Freeze& freeze = freezes[state.reported_freezes++];
    if (state.dimension(*freeze.symbol) == nullptr) continue;
    DimensionState& dimension = *state.dimension(*freeze.symbol);
    dimension.reported_static = true;
    const Hint hint = *dimension.stated.hint;
    if (hint > strongest) continue;
    const std::string name = printable(dimension.stated.name);
    std::string message = concat("forces the ", hint, " dimension '", name, "' to ", freeze.size);
    if (hint == Hint::Dynamic) {
      const bool is_traced = freeze.node->source && state.model.path.empty();
      message += is_traced ? concat("; declare it as dg::Static<", freeze.size, '>')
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
