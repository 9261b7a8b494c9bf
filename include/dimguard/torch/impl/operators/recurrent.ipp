// Recurrent layers and their cells.
#pragma once

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

/// One direction of one layer. The biases and the projection may be no terms.
struct CellWeights {
  Term input;
  Term hidden;
  Term input_bias{};
  Term hidden_bias{};
  Term projection{};
};

/// The next state: the hidden one, and an LSTM's cell.
inline Terms cell_step(Call c, const Term& x, const Terms& state, const CellWeights& weights) {
  const Term from_input = linear(x, weights.input, weights.input_bias);
  const Term from_state = linear(state.at(0), weights.hidden, weights.hidden_bias);
  if (c.is("rnn")) return {(from_input + from_state).apply(c.is("relu") ? op::Relu : op::Tanh)};
  if (c.is("gru")) {
    const Terms a = from_input.split_evenly(-1, 3);
    const Terms b = from_state.split_evenly(-1, 3);
    const Term fresh = (a[2] + (a[0] + b[0]).apply(op::Sigmoid) * b[2]).apply(op::Tanh);
    return {fresh + (a[1] + b[1]).apply(op::Sigmoid) * (state[0] - fresh)};
  }
  const Terms gates = (from_input + from_state).split_evenly(-1, 4);
  const Term kept = gates[1].apply(op::Sigmoid) * state.at(1);
  const Term cell = kept + gates[0].apply(op::Sigmoid) * gates[2].apply(op::Tanh);
  const Term hidden = gates[3].apply(op::Sigmoid) * cell.apply(op::Tanh);
  return {weights.projection ? linear(hidden, weights.projection, {}) : hidden, cell};
}

inline Terms initial_states(Call c) { return c.is("lstm") ? c.list("hx") : Terms{c["hx"]}; }

/// One layer as an ONNX operator. It gives the outputs [steps, batch, features], and then the last states.
inline Terms fused_layer(Call c, const Term& x, const Terms& states, const std::vector<CellWeights>& directions) {
  const Op op = c.is("lstm") ? op::LSTM : c.is("gru") ? op::GRU : op::RNN;
  const Ints onnx_order = op == op::LSTM ? Ints{0, 3, 1, 2} : op == op::GRU ? Ints{1, 0, 2} : Ints{0};
  const Dim width = states[0].size(2);
  const auto reordered = [&](const Term& gates) {
    Terms parts;
    for (const std::int64_t gate : onnx_order) parts.push_back(gates.slice(0, width * gate, width * (gate + 1)));
    return cat(parts, 0);
  };
  Terms inputs;
  Terms hiddens;
  Terms biases;
  for (const CellWeights& weights : directions) {
    inputs.push_back(reordered(weights.input));
    hiddens.push_back(reordered(weights.hidden));
    if (weights.input_bias) biases.push_back(cat({reordered(weights.input_bias), reordered(weights.hidden_bias)}, 0));
  }
  Values others{stack(inputs, 0), stack(hiddens, 0), biases.empty() ? Term() : stack(biases, 0), Value()};
  others.insert(others.end(), states.begin(), states.end());
  Attributes attributes{{"hidden_size", constant(width).value()},
                        {"direction", directions.size() == 2 ? "bidirectional" : "forward"}};
  if (op == op::GRU) attributes.emplace_back("linear_before_reset", 1);
  if (c.is("relu")) attributes.emplace_back("activations", std::vector<std::string>(directions.size(), "Relu"));
  Terms results = x.apply(op, others, attributes, states.size() + 1);
  results[0] = directions.size() == 1 ? results[0].squeeze({1})
                                      : results[0].swap_axes(1, 2).reshape({x.size(0), x.size(1), width * 2});
  return results;
}

/// Likewise as a loop, for an LSTM with a projection, which ONNX's lacks.
inline Terms looped_layer(Call c, const Term& x, const Terms& states, const std::vector<CellWeights>& directions) {
  std::vector<Terms> parts(3);
  for (std::size_t i = 0; i < directions.size(); ++i) {
    const Ints flipped(i, 0);
    const auto body = [&](const Values& before, const Values& now) {
      const Terms after = cell_step(c, c.term(now[0]), {c.term(before[0]), c.term(before[1])}, directions[i]);
      return Values{after.at(0), after.at(1), after[0]};
    };
    const Values results = c.builder().scan({states.at(0).at(0, i), states.at(1).at(0, i)}, {x.flip(flipped)}, body);
    parts[0].push_back(c.term(results[2]).flip(flipped));
    parts[1].push_back(c.term(results[0]));
    parts[2].push_back(c.term(results[1]));
  }
  return {cat(parts[0], 2), stack(parts[1], 0), stack(parts[2], 0)};
}

inline Terms recurrent_layers(Call c) {
  const Terms initial = initial_states(c);
  const Terms parameters = c.list("params");
  const std::int64_t count = c->flag("bidirectional") ? 2 : 1;
  const bool projects = initial.size() == 2 && !c.builder().proven(initial[0].size(2) == initial[1].size(2));
  Term x = c->flag("batch_first") ? c[0].swap_axes(0, 1) : c[0];
  std::vector<Terms> last(initial.size());
  std::size_t used = 0;
  const auto next = [&](bool is_there) { return is_there ? parameters.at(used++) : Term(); };
  for (std::int64_t layer = 0; layer < c->integer("num_layers"); ++layer) {
    std::vector<CellWeights> directions;
    while (std::ssize(directions) < count) {
      directions.push_back(
          {next(true), next(true), next(c->flag("has_biases")), next(c->flag("has_biases")), next(projects)});
    }
    Terms states;
    for (const Term& all : initial) states.push_back(all.slice(0, layer * count, (layer + 1) * count));
    expect(!states.empty(), "the initial state is missing");
    if (layer > 0 && c->flag("train")) x = dropout(c, x, c->real("dropout"), x.sizes());
    const Terms results = (projects ? looped_layer : fused_layer)(c, x, states, directions);
    x = results[0];
    for (std::size_t i = 0; i < last.size(); ++i) last[i].push_back(results[i + 1]);
  }
  Terms results{c->flag("batch_first") ? x.swap_axes(0, 1) : x};
  for (const Terms& layers : last) results.push_back(cat(layers, 0));
  return results;
}

DIMGUARD_INLINE void add_recurrent(const Table& add) {
  add("lstm.input gru.input rnn_tanh.input rnn_relu.input", recurrent_layers);
  add("lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell", [](Call c) {
    return cell_step(c, c[0], initial_states(c), {c["w_ih"], c["w_hh"], c.optional("b_ih"), c.optional("b_hh")});
  });
}

}  // namespace dimguard::pt2::detail
