#pragma once

#include "dimguard/passes/all.hpp"

namespace dimguard::passes {

DIMGUARD_INLINE PassList Optimize::parts() const {
  PassList round;
  const auto add_step = [&](const auto& pass, auto use) {
    if constexpr (use() != Use::OnRequest) round.add(pass);
  };
  for_each_builtin(add_step, target);
  return PassList().add(Repeat{std::move(round)});
}

}  // namespace dimguard::passes
