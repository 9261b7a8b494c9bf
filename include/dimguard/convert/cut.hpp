// The part of a model between some of its values.
#pragma once

#include "dimguard/program/program.hpp"

namespace dimguard {

/// Where a program is cut. The names are those of values in its main graph.
struct CutOptions {
  /// The new inputs. The program's own inputs follow them, as far as the part still reads them.
  std::vector<std::string> from{};
  /// The new outputs. If empty, the program's outputs that are computed from `from`.
  std::vector<std::string> to{};
};

namespace detail {
/// `policy` is that of the result.
DIMGUARD_INLINE std::unique_ptr<ProgramState> cut_program(const ProgramState& state, const CutOptions& options,
                                                          PolicyValue policy);
}  // namespace detail

/// A new program that computes `options.to` from `options.from`, with the inferred types on both. A size of a new input
/// that is a formula becomes a dimension with that formula as its name. The result's findings say which old inputs it
/// still needs, and which ranges and guards it can no longer check. Throws `UsageError` for a name that can't be used.
template <class P>
Program<P> cut(const Program<P>& program, const CutOptions& options) {
  const detail::ProgramState& state = detail::state_of(program);
  return detail::ProgramAccess::make<P>(detail::cut_program(state, options, state.policy));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/convert/impl/cut.ipp"
#endif
