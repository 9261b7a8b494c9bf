// Traced functions of each element. The operators are in `traced.hpp`.
#pragma once

#include "dimguard/trace/traced.hpp"

namespace dimguard {
namespace detail {

DIMGUARD_INLINE Handle cast_to(const Here& here, const Handle& x, ElementType type);
DIMGUARD_INLINE Handle choose_elements(const Here& here, const Handle& mask, const Handle& yes, const Handle& no);

/// The element type of the first tensor among two operands. Between two scalars it is float or int64.
template <class A, class B>
struct CommonElement {
  using type = std::conditional_t<std::is_floating_point_v<A> || std::is_floating_point_v<B>, float, std::int64_t>;
};
template <class A, class B>
  requires(is_traced<A> || is_traced<B>)
struct CommonElement<A, B> {
  using type = typename std::conditional_t<is_traced<A>, A, B>::element;
};

template <template <class> class Elements, class A, class B>
auto combine_elements(const Here& here, Op op, const A& a, const B& b) {
  using T = typename CommonElement<A, B>::type;
  static_assert(checked<Elements<T>>);
  return make_traced<Broadcast<T, AsTraced<T, A>, AsTraced<T, B>>>(
      binary(here, op, operand_of<T>(a, here), operand_of<T>(b, here)));
}

}  // namespace detail

#define DIMGUARD_ELEMENTWISE(name, Elements, ...)                             \
  template <detail::AnyTraced X>                                              \
  auto name(const X& x, const detail::Here& here = detail::Here::current()) { \
    static_assert(detail::checked<detail::Elements<typename X::element>>);    \
    const detail::Handle& in = detail::handle_of(x);                          \
    return detail::make_traced<X>(detail::apply_op(here, __VA_ARGS__));       \
  }

/// @{
/// The functions of `<cmath>`. `round` takes a tie to the even neighbour.
DIMGUARD_ELEMENTWISE(abs, NumericElement, op::Abs, {in})
DIMGUARD_ELEMENTWISE(sign, NumericElement, op::Sign, {in})
DIMGUARD_ELEMENTWISE(floor, FloatingElement, op::Floor, {in})
DIMGUARD_ELEMENTWISE(ceil, FloatingElement, op::Ceil, {in})
DIMGUARD_ELEMENTWISE(round, FloatingElement, op::Round, {in})
DIMGUARD_ELEMENTWISE(exp, FloatingElement, op::Exp, {in})
DIMGUARD_ELEMENTWISE(log, FloatingElement, op::Log, {in})
DIMGUARD_ELEMENTWISE(sqrt, FloatingElement, op::Sqrt, {in})
DIMGUARD_ELEMENTWISE(rsqrt, FloatingElement, op::Reciprocal, {detail::apply_op(here, op::Sqrt, {in})})
DIMGUARD_ELEMENTWISE(reciprocal, FloatingElement, op::Reciprocal, {in})
DIMGUARD_ELEMENTWISE(sin, FloatingElement, op::Sin, {in})
DIMGUARD_ELEMENTWISE(cos, FloatingElement, op::Cos, {in})
DIMGUARD_ELEMENTWISE(tan, FloatingElement, op::Tan, {in})
DIMGUARD_ELEMENTWISE(atan, FloatingElement, op::Atan, {in})
DIMGUARD_ELEMENTWISE(tanh, FloatingElement, op::Tanh, {in})
DIMGUARD_ELEMENTWISE(erf, FloatingElement, op::Erf, {in})
/// @}

/// @{
/// Activations, with PyTorch's definitions. `gelu_tanh` is its approximation of `gelu`.
DIMGUARD_ELEMENTWISE(relu, FloatingElement, op::Relu, {in})
DIMGUARD_ELEMENTWISE(sigmoid, FloatingElement, op::Sigmoid, {in})
DIMGUARD_ELEMENTWISE(silu, FloatingElement, op::Mul, {in, detail::apply_op(here, op::Sigmoid, {in})})
DIMGUARD_ELEMENTWISE(gelu, FloatingElement, op::Gelu, {in})
DIMGUARD_ELEMENTWISE(gelu_tanh, FloatingElement, op::Gelu, {in}, {{"approximate", "tanh"}})
DIMGUARD_ELEMENTWISE(mish, FloatingElement, op::Mish, {in})
DIMGUARD_ELEMENTWISE(softplus, FloatingElement, op::Softplus, {in})
DIMGUARD_ELEMENTWISE(hard_sigmoid, FloatingElement, op::HardSigmoid, {in}, {{"alpha", 1.0 / 6}})
DIMGUARD_ELEMENTWISE(hard_swish, FloatingElement, op::HardSwish, {in})
/// @}

#undef DIMGUARD_ELEMENTWISE

/// `x` where it is positive, else `slope * x`.
template <detail::AnyTraced X>
auto leaky_relu(const X& x, float slope = 0.01F, const detail::Here& here = detail::Here::current()) {
  static_assert(detail::checked<detail::FloatingElement<typename X::element>>);
  return detail::make_traced<X>(detail::apply_op(here, op::LeakyRelu, {detail::handle_of(x)}, {{"alpha", slope}}));
}

/// `x` where it is positive, else `alpha * (exp(x) - 1)`.
template <detail::AnyTraced X>
auto elu(const X& x, float alpha = 1, const detail::Here& here = detail::Here::current()) {
  static_assert(detail::checked<detail::FloatingElement<typename X::element>>);
  return detail::make_traced<X>(detail::apply_op(here, op::Elu, {detail::handle_of(x)}, {{"alpha", alpha}}));
}

/// Whether each element is not a number.
template <class T, class... Axes>
auto is_nan(const Traced<T, Axes...>& x, const detail::Here& here = detail::Here::current()) {
  static_assert(detail::checked<detail::FloatingElement<T>>);
  return detail::make_traced<Traced<bool, Axes...>>(detail::apply_op(here, op::IsNaN, {detail::handle_of(x)}));
}

/// The elements converted to `To`.
template <class To, class T, class... Axes>
auto cast(const Traced<T, Axes...>& x, const detail::Here& here = detail::Here::current()) {
  return detail::make_traced<Traced<To, Axes...>>(detail::cast_to(here, detail::handle_of(x), element_type_of<To>));
}

/// `a` to the power of `b`. Here and below, an operand may be a number or a size.
template <detail::TensorLike A, detail::TensorLike B>
  requires(detail::is_traced<A> || detail::is_traced<B>)
auto pow(const A& a, const B& b, const detail::Here& here = detail::Here::current()) {
  return detail::combine_elements<detail::NumericElement>(here, op::Pow, a, b);
}

/// The smaller of each pair of elements.
template <detail::TensorLike A, detail::TensorLike B>
auto minimum(const A& a, const B& b, const detail::Here& here = detail::Here::current()) {
  return detail::combine_elements<detail::NumericElement>(here, op::Min, a, b);
}

/// The larger of each pair of elements.
template <detail::TensorLike A, detail::TensorLike B>
auto maximum(const A& a, const B& b, const detail::Here& here = detail::Here::current()) {
  return detail::combine_elements<detail::NumericElement>(here, op::Max, a, b);
}

/// Each element brought within inclusive bounds.
template <detail::AnyTraced X, detail::ScalarLike Low, detail::ScalarLike High>
auto clamp(const X& x, const Low& low, const High& high, const detail::Here& here = detail::Here::current()) {
  using T = typename X::element;
  static_assert(detail::checked<detail::NumericElement<T>>);
  return detail::make_traced<X>(detail::apply_op(
      here, op::Clip, {detail::handle_of(x), detail::operand_of<T>(low, here), detail::operand_of<T>(high, here)}));
}

/// `yes` where `mask` is true, else `no`. The mask is a boolean tensor or a `Condition`.
template <detail::TensorLike Mask, detail::TensorLike Yes, detail::TensorLike No>
auto where(const Mask& mask, const Yes& yes, const No& no, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  using T = typename CommonElement<Yes, No>::type;
  static_assert(checked<BooleanElement<typename AsTraced<bool, Mask>::element>>);
  // In a list, so that the nodes come in one order with every compiler.
  const Handles in{operand_of<typename AsTraced<bool, Mask>::element>(mask, here), operand_of<T>(yes, here),
                   operand_of<T>(no, here)};
  return make_traced<Broadcast<T, AsTraced<bool, Mask>, Broadcast<T, AsTraced<T, Yes>, AsTraced<T, No>>>>(
      choose_elements(here, in[0], in[1], in[2]));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/elementwise.ipp"
#endif
