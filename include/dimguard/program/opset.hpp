// Respelling a model for another version of the default domain.
#pragma once

#include "dimguard/program/program.hpp"
#include "dimguard/program/state.hpp"

namespace dimguard::detail {

/// An independent program at that opset, under the same policy.
DIMGUARD_INLINE std::unique_ptr<ProgramState> copy_at_opset(const ProgramState& state, int opset);

}  // namespace dimguard::detail

namespace dimguard {

/// A copy at another opset, from 17 to 23, which passes then keep to. Operators are respelled exactly or not at all:
/// `ModelError` names one that the target lacks, for which `passes::Decompose` may have an entry.
template <class P>
Program<P> with_opset(const Program<P>& program, int opset) {
  return detail::ProgramAccess::make<P>(detail::copy_at_opset(detail::state_of(program), opset));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/opset.ipp"
#endif
