#pragma once

#include "dimguard/passes/all.hpp"

namespace dimguard::passes {

DIMGUARD_INLINE PassList Optimize::parts() const {
  PassList round;
  for_each_builtin([&](const auto& pass, auto use) {
    if constexpr (use() != Use::OnRequest) round.add(pass);
  });
  return PassList().add(Repeat{std::move(round)});
}

}  // namespace dimguard::passes
