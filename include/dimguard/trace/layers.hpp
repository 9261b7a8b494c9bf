// Traced matrix products, normalizations and attention.
#pragma once

#include "dimguard/trace/traced.hpp"

namespace dimguard {

/// The options of `attention`.
struct AttentionOptions {
  /// Each query sees the keys up to its own position. The queries are the last positions, so a cache may precede them.
  bool causal = false;
  /// What the scores are multiplied by. If absent, one over the root of the head size.
  std::optional<float> scale{};
};

namespace detail {

/// An empty handle stands for an operand that is left out.
DIMGUARD_INLINE Handle matrix_product(const Here& here, const Handle& a, const Handle& b);
DIMGUARD_INLINE Handle affine(const Here& here, const Handle& x, const Handle& weight, const Handle& bias);
/// Over as many trailing axes as the scale, which is the second operand, has.
DIMGUARD_INLINE Handle normalized(const Here& here, Op op, Handles operands, float epsilon);
DIMGUARD_INLINE Handle group_normalized(const Here& here, Handles operands, std::int64_t groups, float epsilon);
DIMGUARD_INLINE Handle attended(const Here& here, const Handle& query, const Handle& key, const Handle& value,
                                const Handle& mask, const AttentionOptions& options);

template <class X, class... Others>
using FloatingOperands = std::bool_constant<
    checked<FloatingElement<typename X::element>, SameElement<typename X::element, typename Others::element>...>>;

/// The leading axes of a matrix, or none of a vector.
template <class X>
using BatchOf = Spliced<X, (X::rank < 2 ? 0 : X::rank - 2), 2>;

template <bool Appends, class X, class Axis>
using AppendedIf = std::conditional_t<Appends, Spliced<X, AxesOf<X>::rank, 0, Axis>, X>;

template <class Batch, class A, class B>
using ProductOfMatrices =
    AppendedIf<(B::rank > 1), AppendedIf<(A::rank > 1), Batch, AxisFromBack<A, 2>>, AxisFromBack<B, 1>>;

template <class Weight, class Axis>
struct OnePerChannel {
  static_assert(checked<RankIs<Weight, 1>, SameSize<Axis, AxisAt<Weight, 0>>>);
};

template <class X, class Scale>
struct ScalesLastAxes {
  static_assert(
      checked<RankIs<Scale, 1, X::rank>,
              Aligned<SameSize, bool, Spliced<X, 0, (X::rank > Scale::rank ? X::rank - Scale::rank : 0)>, Scale>>);
};

template <class Q, class K, class V>
struct Attended {
  static_assert(checked<FloatingOperands<Q, K, V>, RankIs<Q, 4>, RankIs<K, 4>, RankIs<V, 4>>);
  static_assert(checked<SameSize<AxisAt<Q, 0>, AxisAt<K, 0>>, SameSize<AxisAt<Q, 3>, AxisAt<K, 3>>,
                        SameSize<AxisAt<K, 0>, AxisAt<V, 0>>, SameSize<AxisAt<K, 1>, AxisAt<V, 1>>,
                        SameSize<AxisAt<K, 2>, AxisAt<V, 2>>>);
  using type = WithAxis<Q, 3, AxisAt<V, 3>>;
};

}  // namespace detail

/// The matrix product, as NumPy's: leading axes broadcast, and a vector is a row on the left or a column on the right.
template <detail::AnyTraced A, detail::AnyTraced B>
auto matmul(const A& a, const B& b, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  using T = typename A::element;
  static_assert(
      checked<SameElement<T, typename B::element>, NumericElement<T>, RankIs<A, 1, any_rank>, RankIs<B, 1, any_rank>>);
  if constexpr (A::rank > 0 && B::rank > 0) {
    static_assert(sizeof(SameSize<AxisFromBack<A, 1>, AxisFromBack<B, (B::rank > 1 ? 2 : 1)>>) > 0);
  }
  return make_traced<ProductOfMatrices<Broadcast<T, BatchOf<A>, BatchOf<B>>, A, B>>(
      matrix_product(here, handle_of(a), handle_of(b)));
}

/// `x` times the transpose of `weight`, whose axes are outputs and inputs.
template <detail::AnyTraced X, detail::AnyTraced W>
auto linear(const X& x, const W& weight, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<FloatingOperands<X, W>, RankIs<X, 1, any_rank>, RankIs<W, 2>>);
  static_assert(sizeof(SameSize<AxisFromBack<X, 1>, AxisAt<W, 1>>) > 0);
  return make_traced<WithAxis<X, larger(X::rank, 1) - 1, AxisAt<W, 0>>>(
      affine(here, handle_of(x), handle_of(weight), {}));
}

/// Likewise, plus `bias`.
template <detail::AnyTraced X, detail::AnyTraced W, detail::AnyTraced B>
auto linear(const X& x, const W& weight, const B& bias, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(
      checked<FloatingOperands<X, W, B>, RankIs<X, 1, any_rank>, RankIs<W, 2>, OnePerChannel<B, AxisAt<W, 0>>>);
  static_assert(sizeof(SameSize<AxisFromBack<X, 1>, AxisAt<W, 1>>) > 0);
  return make_traced<WithAxis<X, larger(X::rank, 1) - 1, AxisAt<W, 0>>>(
      affine(here, handle_of(x), handle_of(weight), handle_of(bias)));
}

/// The rows of `table` at `indices`.
template <detail::AnyTraced Table, class I, class... Axes>
auto embedding(const Table& table, const Traced<I, Axes...>& indices,
               const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<RankIs<Table, 2>, IndexElement<I>>);
  return make_traced<Spliced<Table, 0, 1, Axes...>>(apply_op(here, op::Gather, {handle_of(table), handle_of(indices)}));
}

/// Gives the last axes, those that `scale` has, mean 0 and variance 1, then scales and shifts them.
template <detail::AnyTraced X, detail::AnyTraced Scale, detail::AnyTraced Bias>
auto layer_norm(const X& x, const Scale& scale, const Bias& bias, float epsilon = 1e-5F,
                const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<FloatingOperands<X, Scale, Bias>, ScalesLastAxes<X, Scale>, RankIs<Bias, Scale::rank>,
                        ScalesLastAxes<X, Bias>>);
  return make_traced<X>(
      normalized(here, op::LayerNormalization, {handle_of(x), handle_of(scale), handle_of(bias)}, epsilon));
}

/// Divides the last axes, those that `scale` has, by their root mean square, then scales them.
template <detail::AnyTraced X, detail::AnyTraced Scale>
auto rms_norm(const X& x, const Scale& scale, float epsilon = 1e-6F,
              const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<FloatingOperands<X, Scale>, ScalesLastAxes<X, Scale>>);
  return make_traced<X>(normalized(here, op::RMSNormalization, {handle_of(x), handle_of(scale)}, epsilon));
}

/// Normalizes the channels, which are axis 1, by stored statistics, then scales and shifts them.
template <detail::AnyTraced X, detail::AnyTraced W>
auto batch_norm(const X& x, const W& scale, const W& bias, const W& running_mean, const W& running_variance,
                float epsilon = 1e-5F, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<FloatingOperands<X, W>, RankIs<X, 2, any_rank>, OnePerChannel<W, AxisAt<X, 1>>>);
  return make_traced<X>(
      apply_op(here, op::BatchNormalization,
               {handle_of(x), handle_of(scale), handle_of(bias), handle_of(running_mean), handle_of(running_variance)},
               {{"epsilon", epsilon}}));
}

/// Normalizes each of `Groups` groups of channels within each sample, then scales and shifts each channel.
template <std::int64_t Groups, detail::AnyTraced X, detail::AnyTraced W>
auto group_norm(const X& x, const W& scale, const W& bias, float epsilon = 1e-5F,
                const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(checked<FloatingOperands<X, W>, RankIs<X, 2, any_rank>, OnePerChannel<W, AxisAt<X, 1>>>);
  static_assert(Groups > 0 && (!is_numeric_axis<AxisAt<X, 1>> || number_of<AxisAt<X, 1>> % Groups == 0),
                "dimguard: the channels do not make this many equal groups; choose a divisor of their number");
  return make_traced<X>(group_normalized(here, {handle_of(x), handle_of(scale), handle_of(bias)}, Groups, epsilon));
}

/// Scaled dot-product attention. The axes are batch, head, position and feature; keys and values may have fewer heads.
template <detail::AnyTraced Q, detail::AnyTraced K, detail::AnyTraced V>
auto attention(const Q& query, const K& key, const V& value, const AttentionOptions& options = {},
               const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  return make_traced<typename Attended<Q, K, V>::type>(
      attended(here, handle_of(query), handle_of(key), handle_of(value), {}, options));
}

/// Likewise, with a mask that broadcasts to the scores: true where a query sees a key, or a number to add.
template <detail::AnyTraced Q, detail::AnyTraced K, detail::AnyTraced V, class M, class... Axes>
auto attention(const Q& query, const K& key, const V& value, const Traced<M, Axes...>& mask,
               const AttentionOptions& options = {}, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  using Element = std::conditional_t<std::is_same_v<M, bool>, bool, typename Q::element>;
  const Update<Traced<Element, AxisAt<Q, 0>, AxisAt<Q, 1>, AxisAt<Q, 2>, AxisAt<K, 2>>> seen(mask, here);
  return make_traced<typename Attended<Q, K, V>::type>(
      attended(here, handle_of(query), handle_of(key), handle_of(value), seen.handle, options));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/layers.ipp"
#endif
