// Where traced tensors come from: inputs, parameters, constants and sizes. All but inputs may be made anywhere, and
// join a trace when it uses them.
#pragma once

#include "dimguard/trace/traced.hpp"

namespace dimguard {
namespace detail {

template <class Axis>
struct DeclaredAxis {
  static_assert(always_false<Axis>, "dimguard: an input's axis must be Static, Dynamic, Auto, Derived or Formula");
  static InputAxis declare(std::vector<DimensionHint>& /*hints*/) { return 0; }
};

template <std::int64_t Number>
struct DeclaredAxis<Static<Number>> {
  static_assert(Number >= 0, "dimguard: a static size can't be negative; use Dynamic or Auto for an open one");
  static InputAxis declare(std::vector<DimensionHint>& /*hints*/) { return Number; }
};

template <Hint Strength, FixedString Text, std::int64_t Min, std::int64_t Max>
struct DeclaredSymbol {
  static_assert(0 <= Min && Min <= Max,
                "dimguard: this dimension's range is empty or negative; give the least size first");
  static InputAxis declare(std::vector<DimensionHint>& hints) {
    hints.push_back({.name = Text.text, .hint = Strength, .min = Min});
    if (Max != no_bound) hints.back().max = Max;
    return Text.text;
  }
};

template <FixedString Text, std::int64_t Min, std::int64_t Max>
struct DeclaredAxis<Dynamic<Text, Min, Max>> : DeclaredSymbol<Hint::Dynamic, Text, Min, Max> {};
template <FixedString Text, std::int64_t Min, std::int64_t Max>
struct DeclaredAxis<Auto<Text, Min, Max>> : DeclaredSymbol<Hint::Auto, Text, Min, Max> {};

template <FixedString Text, class... Roots>
struct DeclaredAxis<Derived<Text, Roots...>> {
  static_assert(sizeof...(Roots) > 0 && (is_named<Roots> && ...),
                "dimguard: Derived needs the Dynamic or Auto dimensions that its formula names, after the formula");
  static InputAxis declare(std::vector<DimensionHint>& hints) {
    (DeclaredAxis<Roots>::declare(hints), ...);
    hints.push_back({.name = Text.text, .hint = strongest_hint<Roots...>(), .formula = Text.text});
    return Text.text;
  }
};

template <FixedString Text, class... Roots>
struct DeclaredAxis<NormalForm<Text, Roots...>>
    : DeclaredAxis<std::conditional_t<std::is_same_v<NormalForm<Text, Roots...>, Exact<Nth<0, Roots...>>>,
                                      Nth<0, Roots...>, Derived<Text, Roots...>>> {};

template <class T>
struct KnownElement {
  static_assert(element_type_of<T> != ElementType::Undefined,
                "dimguard: this is no element type; use bool, an integer, float, double, Float16 or BFloat16");
};

template <class T, class... Axes>
Traced<T, Axes...> declare_input(const Here& here, std::string name, std::optional<Ints> example) {
  static_assert(checked<KnownElement<T>>);
  InputTerm term{{std::move(name), element_type_of<T>}, {}, std::move(example)};
  term.declaration.axes = {DeclaredAxis<Axes>::declare(term.hints)...};
  return make_traced<Traced<T, Axes...>>(input_of(here, std::move(term)));
}

/// Throws `UsageError` unless `data`, which may come from `file`, is of that type and those sizes.
DIMGUARD_INLINE Handle stored(const Here& here, std::string name, Tensor data, ElementType type, const Ints& sizes,
                              std::string_view file = {});
DIMGUARD_INLINE Handle filled(const Here& here, const Handle& element, const AnySizes& sizes);
DIMGUARD_INLINE Handle counted_from(const Here& here, ElementType type, const AnySizes& start_stop_step);

}  // namespace detail

/// An input, to pass to `trace` alone or within a structure. It has no example, which only `Examples` would need.
template <class T, class... Axes>
Traced<T, Axes...> input(std::string name, const detail::Here& here = detail::Here::current()) {
  return detail::declare_input<T, Axes...>(here, std::move(name), std::nullopt);
}

/// An input, with the sizes of an example. The traced function can't see them, and `Oblivious` does not keep them.
template <class T, class... Axes, std::size_t Rank>
Traced<T, Axes...> input(std::string name, const std::int64_t (&example)[Rank],
                         const detail::Here& here = detail::Here::current()) {
  static_assert(Rank == sizeof...(Axes),
                "dimguard: the example's rank differs from the input's; give one size per axis");
  return detail::declare_input<T, Axes...>(here, std::move(name), Ints(example, example + Rank));
}

/// A weight that the model stores under `name`. Throws `UsageError` unless `data` has that type and those sizes.
template <class T, std::int64_t... Numbers>
auto parameter(std::string name, Tensor data, const detail::Here& here = detail::Here::current()) {
  return detail::make_traced<Traced<T, Static<Numbers>...>>(
      detail::stored(here, std::move(name), std::move(data), element_type_of<T>, {Numbers...}));
}

/// Likewise, from its elements in row-major order.
template <class T, std::int64_t... Numbers>
auto parameter(std::string name, const std::vector<std::type_identity_t<T>>& elements,
               const detail::Here& here = detail::Here::current()) {
  return parameter<T, Numbers...>(std::move(name), Tensor::of<T>({Numbers...}, elements), here);
}

/// A constant without a name, from its elements in row-major order: `literal<float, 3>({1, 2, 3})`.
template <class T, std::int64_t... Numbers>
auto literal(const std::vector<std::type_identity_t<T>>& elements, const detail::Here& here = detail::Here::current()) {
  return parameter<T, Numbers...>("", elements, here);
}

/// A number, a size or a condition as a tensor of rank 0.
template <class T, detail::ScalarLike S>
auto scalar(const S& value, const detail::Here& here = detail::Here::current()) {
  return detail::make_traced<Traced<T>>(detail::operand_of<T>(value, here));
}

/// The one element of an integer tensor, as a size that depends on data. It may be negative.
template <class T, class... Axes>
auto item(const Traced<T, Axes...>& x, const detail::Here& here = detail::Here::current()) {
  static_assert(detail::checked<detail::IndexElement<T>, detail::SameSize<Axes, Static<1>>...>);
  return detail::TraceAccess::make<Size<Computed<Hint::Dynamic>>>(detail::item_of(here, detail::handle_of(x)));
}

/// A tensor of these sizes that holds `value`: a number, a size or a tensor of rank 0.
template <class T = float, class... Axes, detail::TensorLike S>
auto full(const Sizes<Axes...>& sizes, const S& value, const detail::Here& here = detail::Here::current()) {
  static_assert(detail::checked<detail::RankIs<detail::AsTraced<T, S>, 0>, detail::NotNegative<Axes>...>);
  return detail::make_traced<Traced<T, Axes...>>(
      detail::filled(here, detail::operand_of<T>(value, here), detail::TraceAccess::sizes(sizes)));
}

/// Zeros, as in `zeros(x.shape())`.
template <class T = float, class... Axes>
auto zeros(const Sizes<Axes...>& sizes, const detail::Here& here = detail::Here::current()) {
  return full<T>(sizes, 0, here);
}

/// Ones.
template <class T = float, class... Axes>
auto ones(const Sizes<Axes...>& sizes, const detail::Here& here = detail::Here::current()) {
  return full<T>(sizes, 1, here);
}

/// 0, 1 and so on, up to but not including `stop`.
template <class T = std::int64_t, detail::SizeLike Stop>
auto arange(const Stop& stop, const detail::Here& here = detail::Here::current()) {
  return detail::make_traced<Traced<T, detail::CountUpTo<detail::AxisOf<Stop>>>>(
      detail::counted_from(here, element_type_of<T>, {{0}, detail::any_size_of(stop), {1}}));
}

/// `start`, `start + step` and so on, up to but not including `stop`.
template <class T = std::int64_t, detail::SizeLike Start, detail::SizeLike Stop, detail::SizeLike Step = Static<1>>
auto arange(const Start& start, const Stop& stop, const Step& step = {},
            const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::int64_t count =
      -floor_quotient(number_of<AxisOf<Start>> - number_of<AxisOf<Stop>>, number_of<AxisOf<Step>>);
  using Axis =
      SizeFrom<"max(-(({0} - {1}) // {2}), 0)", (count < 0 ? 0 : count), AxisOf<Start>, AxisOf<Stop>, AxisOf<Step>>;
  return make_traced<Traced<T, Axis>>(
      counted_from(here, element_type_of<T>, {any_size_of(start), any_size_of(stop), any_size_of(step)}));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/creation.ipp"
#endif
