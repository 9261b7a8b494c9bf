// Traced sums of products in Einstein's notation.
#pragma once

#include "dimguard/trace/impl/einsum_labels.hpp"
#include "dimguard/trace/joining.hpp"

namespace dimguard {
namespace detail {

DIMGUARD_INLINE Handle contracted(const Here& here, Handles operands, const EinsumLabels& labels);

template <FixedString Equation, std::size_t... Ranks>
inline constexpr EinsumLabels einsum_labels{Equation.view(), std::array{Ranks...}};

template <class A, class B>
struct HiddenSize {
  using type = AxisAt<Broadcast<bool, Traced<bool, A>, Traced<bool, B>>, 0>;
};

/// The size of the label of axis `Index`, from the axes up to that one. `All` has the axes of all operands.
template <const EinsumLabels& Labels, class All, std::size_t Index,
          std::size_t Earlier = Labels.last_before(Index, Labels.operands[Index])>
struct LabelSize {
  using Before = typename LabelSize<Labels, All, Earlier>::Rule::type;
  using Rule = std::conditional_t<(Labels.operands[Index] > 0), SameSize<Before, AxisAt<All, Index>>,
                                  HiddenSize<Before, AxisAt<All, Index>>>;
};
template <const EinsumLabels& Labels, class All, std::size_t Index, std::size_t Earlier>
  requires(Earlier == Labels.count)
struct LabelSize<Labels, All, Index, Earlier> {
  using Rule = std::type_identity<AxisAt<All, Index>>;
};

template <class... Operands>
struct AllAxes;
template <class X>
struct AllAxes<X> {
  using type = X;
};
template <class T, class... A, class U, class... B, class... Others>
struct AllAxes<Traced<T, A...>, Traced<U, B...>, Others...>
    : AllAxes<Traced<typename SameElement<T, U>::type, A..., B...>, Others...> {};

template <const EinsumLabels& Labels, class All, class = std::make_index_sequence<Labels.count>,
          class = std::make_index_sequence<Labels.result_rank>>
struct Contraction;

template <const EinsumLabels& Labels, class All, std::size_t... Given, std::size_t... Kept>
struct Contraction<Labels, All, std::index_sequence<Given...>, std::index_sequence<Kept...>> {
  static constexpr EinsumLabels::Fault fault = Labels.fault;
  static_assert(fault != EinsumLabels::Syntax,
                "dimguard: this equation is malformed; write it with letters, commas, ... and ->");
  static_assert(fault != EinsumLabels::OperandCount,
                "dimguard: this equation is for another number of tensors; give each tensor one term");
  static_assert(fault != EinsumLabels::Rank,
                "dimguard: a term of this equation does not fit its tensor's rank; give each axis one letter");
  static_assert(fault != EinsumLabels::Result,
                "dimguard: the result of this equation repeats a letter, has a new one, or leaves out ...; correct it");
  static_assert((sizeof(NumericElement<typename All::element>) + ... +
                 sizeof(typename LabelSize<Labels, All, Given>::Rule)) > 0);
  using type =
      Traced<typename All::element,
             typename LabelSize<Labels, All, Labels.last_before(Labels.count, Labels.result[Kept])>::Rule::type...>;
  static constexpr const EinsumLabels& labels = Labels;
};

template <FixedString Equation, class... Operands>
using ContractionOf = Contraction<einsum_labels<Equation, Operands::rank...>, typename AllAxes<Operands...>::type>;

template <class Plan>
auto contract(const Here& here, Handles operands) {
  return make_traced<typename Plan::type>(contracted(here, std::move(operands), Plan::labels));
}

}  // namespace detail

/// NumPy's `einsum`, as in `einsum<"bij,bjk->bik">(a, b)`. Axes with the same letter must be equal; those under `...`
/// broadcast.
template <detail::FixedString Equation, detail::AnyTraced A, detail::AnyTraced B>
auto einsum(const A& a, const B& b, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(sizeof(ContractionOf<Equation, A, B>) > 0);
  return contract<ContractionOf<Equation, A, B>>(here, {handle_of(a), handle_of(b)});
}

/// Likewise for one tensor.
template <detail::FixedString Equation, detail::AnyTraced X>
auto einsum(const X& x, const detail::Here& here = detail::Here::current()) {
  return detail::contract<detail::ContractionOf<Equation, X>>(here, {detail::handle_of(x)});
}

/// Likewise for the tensors of a tuple.
template <detail::FixedString Equation, detail::AnyTraced X, detail::AnyTraced... Others>
auto einsum(const std::tuple<X, Others...>& operands, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  return contract<ContractionOf<Equation, X, Others...>>(here, handles_of(operands));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/einsum.ipp"
#endif
