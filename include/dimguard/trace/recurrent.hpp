// Traced recurrent layers. Each is one layer in one direction; its input's axes are step, batch and feature.
#pragma once

#include <tuple>

#include "dimguard/trace/layers.hpp"

namespace dimguard {

/// The weights of `lstm` or `gru`, as PyTorch stores them. Their rows are the gates, one after another: input, forget,
/// cell and output for `lstm`; reset, update and new for `gru`.
template <class Input, class Hidden, class Bias>
struct RecurrentWeights {
  Input input;       ///< `weight_ih`, with a column for each feature.
  Hidden hidden;     ///< `weight_hh`, with a column for each element of the state.
  Bias input_bias;   ///< `bias_ih`.
  Bias hidden_bias;  ///< `bias_hh`.
};

/// Takes the types from the four tensors.
template <class Input, class Hidden, class Bias>
RecurrentWeights(Input, Hidden, Bias, Bias) -> RecurrentWeights<Input, Hidden, Bias>;

namespace detail {

/// `operands` are the input, the four weights, and any initial states. Gives all hidden states, then the last states.
DIMGUARD_INLINE Handles recurred(const Here& here, Op op, Handles operands);

template <std::int64_t Gates, class X, class I, class H, class B, class... Initial>
struct Recurrence {
  using Batch = AxisAt<X, 1>;
  using Width = AxisAt<H, 1>;
  using Rows = AxisAt<H, 0>;
  static_assert(checked<FloatingOperands<X, I, H, B, Initial...>, RankIs<X, 3>, RankIs<I, 2>, RankIs<H, 2>,
                        RankIs<Initial, 2>...>);
  static_assert(is_static<Width>, "dimguard: a recurrent layer's state must have a static size; declare it Static");
  static_assert(checked<SameSize<Rows, Times<Width, Static<Gates>>>, SameSize<Rows, AxisAt<I, 0>>,
                        SameSize<AxisAt<X, 2>, AxisAt<I, 1>>, OnePerChannel<B, Rows>,
                        SameSize<Batch, AxisAt<Initial, 0>>..., SameSize<Width, AxisAt<Initial, 1>>...>);
  using Steps = Traced<typename X::element, AxisAt<X, 0>, Batch, Width>;
  using State = Traced<typename X::element, Batch, Width>;
};

template <std::int64_t Gates, class X, class I, class H, class B, class... Initial>
auto recur(const Here& here, const X& x, const RecurrentWeights<I, H, B>& weights, const Initial&... initial) {
  using Steps = typename Recurrence<Gates, X, I, H, B, Initial...>::Steps;
  using State = typename Recurrence<Gates, X, I, H, B, Initial...>::State;
  const Handles results =
      recurred(here, Gates == 4 ? op::LSTM : op::GRU,
               {handle_of(x), handle_of(weights.input), handle_of(weights.hidden), handle_of(weights.input_bias),
                handle_of(weights.hidden_bias), handle_of(initial)...});
  if constexpr (Gates == 4) {
    return std::tuple(make_traced<Steps>(results[0]), make_traced<State>(results[1]), make_traced<State>(results[2]));
  } else {
    return std::pair(make_traced<Steps>(results[0]), make_traced<State>(results[1]));
  }
}

}  // namespace detail

/// A long short-term memory. The states' axes are batch and feature. Gives a tuple of the hidden state after each
/// step, the last hidden state and the last cell state.
template <detail::AnyTraced X, class I, class H, class B, detail::AnyTraced Hidden, detail::AnyTraced Cell>
auto lstm(const X& x, const RecurrentWeights<I, H, B>& weights, const Hidden& hidden, const Cell& cell,
          const detail::Here& here = detail::Here::current()) {
  return detail::recur<4>(here, x, weights, hidden, cell);
}

/// Likewise, from states of zeros.
template <detail::AnyTraced X, class I, class H, class B>
auto lstm(const X& x, const RecurrentWeights<I, H, B>& weights, const detail::Here& here = detail::Here::current()) {
  return detail::recur<4>(here, x, weights);
}

/// A gated recurrent unit, by PyTorch's formula. Gives a pair of the state after each step and the last state.
template <detail::AnyTraced X, class I, class H, class B, detail::AnyTraced Hidden>
auto gru(const X& x, const RecurrentWeights<I, H, B>& weights, const Hidden& hidden,
         const detail::Here& here = detail::Here::current()) {
  return detail::recur<3>(here, x, weights, hidden);
}

/// Likewise, from a state of zeros.
template <detail::AnyTraced X, class I, class H, class B>
auto gru(const X& x, const RecurrentWeights<I, H, B>& weights, const detail::Here& here = detail::Here::current()) {
  return detail::recur<3>(here, x, weights);
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/recurrent.ipp"
#endif
