// A graph with its sizes, and the policy that protects them.
#pragma once

#include "dimguard/program/any_program.hpp"
#include "dimguard/program/impl/state.hpp"

namespace dimguard {

/// A program under the policy `P`. It comes from `load`, `trace` or a `Builder`, and changes only in a `Pipeline`.
/// Separate programs share no mutable state; one program is for one thread at a time.
template <class P>
class Program : public AnyProgram {
 public:
  using policy = P;  ///< Its policy.

 private:
  friend struct detail::ProgramAccess;
  explicit Program(std::unique_ptr<detail::ProgramState> state) : AnyProgram(std::move(state)) {}
};

}  // namespace dimguard
