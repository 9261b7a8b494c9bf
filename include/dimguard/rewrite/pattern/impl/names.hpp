// The capture names that an expression uses, as a type.
#pragma once

#include <type_traits>

#include "dimguard/support/impl/fixed_string.hpp"

namespace dimguard::detail::matching {

template <FixedString Text, bool IsList = false>
struct Name {
  static constexpr std::string_view text = Text.view();
  static constexpr bool is_list = IsList;
};

/// A set, without repeats.
template <class... Each>
struct Names {
  template <class Other>
  static constexpr bool has = (std::is_same_v<Other, Each> || ...);
};

template <class... Each, class Added>
auto operator+(Names<Each...>, std::type_identity<Added>)
    -> std::conditional_t<Names<Each...>::template has<Added>, Names<Each...>, Names<Each..., Added>>;
template <class... A, class... B>
auto operator|(Names<A...>, Names<B...>) -> decltype((Names<A...>{} + ... + std::type_identity<B>{}));
template <class... A, class... B>
auto operator&(Names<A...>, Names<B...>)
    -> decltype((Names<>{} | ... | std::conditional_t<Names<B...>::template has<A>, Names<A>, Names<>>{}));

// Not within the alias, where GCC 12 fails on a fold that is given a type and a pack.
template <class... Sets>
struct UnionOf {
  using type = decltype((Names<>{} | ... | Sets{}));
};
template <class... Sets>
using Union = typename UnionOf<Sets...>::type;
template <class... Sets>
using Intersection = std::remove_cvref_t<decltype((... & Sets{}))>;

template <class Capture, class Bound>
struct BindingCheck {
  static constexpr bool value = Bound::template has<Capture>;
  static_assert(value,
                "dimguard: this capture is not bound by the rule's pattern; use it in the pattern (in every arm of an "
                "either), or name an operator's result with .as(capture)");
};

/// Stops the compiler with one sentence unless every name in `Used` is in `Bound`.
template <class Used, class Bound>
inline constexpr bool all_bound = false;
template <class... Used, class Bound>
inline constexpr bool all_bound<Names<Used...>, Bound> = (BindingCheck<Used, Bound>::value && ...);

}  // namespace dimguard::detail::matching
