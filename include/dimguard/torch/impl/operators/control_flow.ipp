// Operators that take graphs.
#pragma once

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

using TorchValues = std::vector<TorchValue>;

inline Values as_tensors(Call c, const TorchValues& results) {
  Values values;
  for (const TorchValue& result : results) values.push_back(result.to_tensor(c.builder()));
  return values;
}

/// Runs a graph on `first`, and then on the items of the argument `rest`.
inline Values run_on(Call c, int graph, const Values& first, int rest) {
  TorchValues inputs(first.begin(), first.end());
  inputs.insert(inputs.end(), c->argument(rest).items.begin(), c->argument(rest).items.end());
  return as_tensors(c, c->run(graph, inputs));
}

/// A graph that only sets a mode for its calls, whose recorded types already show it. Its inputs follow it.
inline TorchValue unwrapped(Call c, std::size_t graph) {
  TorchValues inputs;
  for (std::size_t i = graph + 1; i < c->argument_count(); ++i) inputs.push_back(c->argument(i));
  return c->run(graph, inputs);
}

DIMGUARD_INLINE void add_control_flow(const Table& aten) {
  const Table add = aten.under("higher_order.");
  add("cond", [](Call c) {
    const Dim flag = c->argument(0).tensor ? c.builder().item(c.as(0, ElementType::Bool)) : c->size(0);
    return TorchValue(
        c.builder().cond(flag != 0, [&] { return run_on(c, 1, {}, 3); }, [&] { return run_on(c, 2, {}, 3); }));
  });
  add("while_loop", [](Call c) {
    const auto goes_on = [&](const Values& state) -> Value {
      return c.term(run_on(c, 0, state, 3).at(0)).to(ElementType::Bool).reshape({});
    };
    const auto body = [&](const Values& state) { return run_on(c, 1, state, 3); };
    return TorchValue(c.builder().while_loop(as_tensors(c, c->argument(2).items), goes_on, body));
  });
  add("scan", [](Call c) {
    const Values initial = as_tensors(c, c->argument(1).items);
    return TorchValue(
        c.builder().scan(initial, as_tensors(c, c->argument(2).items), [&](Values state, const Values& items) {
          state.insert(state.end(), items.begin(), items.end());
          return run_on(c, 0, state, 3);
        }));
  });
  add("map_impl", [](Call c) {
    return TorchValue(c.builder().scan({}, as_tensors(c, c->argument(1).items),
                                       [&](const Values&, const Values& items) { return run_on(c, 0, items, 2); }));
  });
  add("wrap_with_set_grad_enabled", [](Call c) { return unwrapped(c, 1); });
  add("wrap_with_autocast", [](Call c) { return unwrapped(c, 4); });
}

}  // namespace dimguard::pt2::detail
