// A model at another version of ONNX's default domain.
#pragma once

#include "dimguard/program/program.hpp"

namespace dimguard {

namespace detail {
DIMGUARD_INLINE std::unique_ptr<ProgramState> convert_to_opset(const ProgramState& state, int opset);
}  // namespace detail

/// A copy that computes the same at `opset`: any later one up to `newest_opset`, or an earlier one down to 11.
/// Operators that the target lacks are decomposed, local functions whose operators differ there are inlined, and the
/// IR version follows. Throws `ModelError`, naming the node, where the meaning can't be kept.
template <class P>
Program<P> convert_opset(const Program<P>& program, int opset) {
  return detail::ProgramAccess::make<P>(detail::convert_to_opset(detail::state_of(program), opset));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/convert/impl/opset.ipp"
#endif
