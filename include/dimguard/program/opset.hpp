// Respelling a model for another version of the default domain. `convert/opset.hpp` also replaces operators.
#pragma once

#include "dimguard/program/impl/state.hpp"
#include "dimguard/program/program.hpp"

namespace dimguard::detail {

class Respelling;
/// Replaces a node that the target can't spell, or leaves it alone.
using Expander = void (*)(Respelling&);

/// Throws `UsageError` unless a model at `from` can be asked for at `to`.
DIMGUARD_INLINE void expect_reachable_opset(int from, int to);
/// Gives the function another version of the default domain, if no operator in its own body differs there. Element
/// types are not looked at. Returns whether it is at that version now.
DIMGUARD_INLINE bool retarget(Function& function, int opset);
/// Uses up `state` to make a program at that opset, under the same policy.
DIMGUARD_INLINE std::unique_ptr<ProgramState> move_to_opset(ProgramState& state, int opset, Expander expand);
/// An independent program at that opset, under the same policy.
DIMGUARD_INLINE std::unique_ptr<ProgramState> copy_at_opset(const ProgramState& state, int opset);

}  // namespace dimguard::detail

namespace dimguard {

/// A copy at another opset, which passes then keep to. It is `convert_opset` for a model whose operators the target
/// has: `ModelError` names one that it lacks.
template <class P>
Program<P> with_opset(const Program<P>& program, int opset) {
  return detail::ProgramAccess::make<P>(detail::copy_at_opset(detail::state_of(program), opset));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/opset/conversion.ipp"
#endif
