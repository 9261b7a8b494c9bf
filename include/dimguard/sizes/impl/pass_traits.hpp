// What can be told from the type of a pass, on any IR.
#pragma once

#include "dimguard/policy/needs.hpp"

namespace dimguard::detail {

/// Whether `T` is made of other passes, which it runs in a private `run_parts(runner)`.
template <class T>
inline constexpr bool is_composite = false;

struct PartsAccess {
  template <class Composite, class Runner>
  static void run(const Composite& composite, Runner& runner) {
    composite.run_parts(runner);
  }
};

/// The pass's own `name`, or else that of its type.
template <class Pass>
std::string_view pass_name(const Pass& pass) {
  if constexpr (requires { std::string_view(pass.name); }) {
    return pass.name;
  } else {
    return type_name<Pass>();
  }
}

/// Stops the compiler with one sentence unless a pass with the needs `Outer` may run one with the needs `Inner`.
template <class Outer, class Inner>
struct NestingCheck;
template <class Outer, class... Inner>
struct NestingCheck<Outer, Needs<Inner...>> {
  static constexpr bool value = (Outer::template has<Inner> && ...);
  static_assert(value,
                "dimguard: a pass may run only passes whose needs are among its own; declare 'using needs = "
                "NeedsUnion<Needs<...>, NeedsOf<Inner>>'");
};

}  // namespace dimguard::detail
