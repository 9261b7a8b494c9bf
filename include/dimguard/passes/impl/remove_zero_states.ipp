#pragma once

#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/passes/remove_zero_states.hpp"

namespace dimguard::passes::detail::zero_states {

inline bool is_zeros(Value state) {
  const std::optional<Tensor> fill = state ? fill_of(state) : std::nullopt;
  return fill && fill->double_at(0) == 0;
}

inline Result without_zero_states(BasicRewriter& rw, Node layer) {
  constexpr std::size_t hidden_state = 5;
  constexpr std::size_t cell_state = 6;
  Values inputs = layer.inputs();
  for (const std::size_t state : {hidden_state, cell_state}) {
    if (is_zeros(layer.input(state))) inputs[state] = Value();
  }
  if (inputs == layer.inputs()) return decline("no initial state is known to be 0");
  while (!inputs.back()) inputs.pop_back();
  return replacing(layer.outputs(), rw.add_like(layer, inputs).outputs());
}

inline void remove(Rewriter<Needs<>>& rw) {
  static const auto rules = rule_set(
      rule("zero-state", either(having(Trait::Recurrent)(etc), Foreign{"com.microsoft", "DynamicQuantizeLSTM"}(etc)))
          .when("the old layer can go", is_removable, matched)
          .to(without_zero_states, matched));
  rules(rw);
}

}  // namespace dimguard::passes::detail::zero_states

namespace dimguard::passes {

DIMGUARD_INLINE void RemoveZeroStates::operator()(Rewriter<needs>& rw) const { detail::zero_states::remove(rw); }

}  // namespace dimguard::passes
