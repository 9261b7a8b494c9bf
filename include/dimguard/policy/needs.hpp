// What a pass or a traced function needs, and which policies grant it.
#pragma once

#include <array>
#include <concepts>

#include "dimguard/policy/impl/refusal.hpp"
#include "dimguard/policy/impl/type_set.hpp"
#include "dimguard/policy/per_dimension.hpp"
#include "dimguard/support/impl/type_name.hpp"

namespace dimguard {

/// A type that says which policies grant it, as `static constexpr bool granted_by(const PolicyInfo&)`.
template <class T>
concept Need = requires(const PolicyInfo& policy) {
  { T::granted_by(policy) } -> std::same_as<bool>;
};

/// The need to read the examples of all dimensions: it gives `guard(cond)` and `specialize(dim)`.
struct Examples {
  /// Under `Backed`, if no dimension is DYNAMIC.
  static constexpr bool granted_by(const PolicyInfo& policy) {
    return detail::refusal_of_examples(policy, detail::Reach::All) == detail::Refusal::None;
  }
};

namespace detail {
template <FixedString... Names>
inline constexpr std::array<std::string_view, sizeof...(Names)> name_views{Names.view()...};
}  // namespace detail

/// The need to read the examples of the named dimensions: it gives `guard` and `specialize` on those alone.
template <detail::FixedString Name, detail::FixedString... More>
struct ExamplesOf {
  /// Under `Backed`, if none of them is DYNAMIC.
  static constexpr bool granted_by(const PolicyInfo& policy) {
    return detail::refusal_of_examples(policy, detail::Reach::Named, detail::name_views<Name, More...>) ==
           detail::Refusal::None;
  }
};

/// The need to read the examples of whichever dimensions are AUTO, for code that learns their names at run time.
struct AutoExamples {
  /// Under `Backed`, if the policy tells AUTO dimensions from DYNAMIC ones, or has no DYNAMIC one.
  static constexpr bool granted_by(const PolicyInfo& policy) {
    return detail::refusal_of_examples(policy, detail::Reach::Auto) == detail::Refusal::None;
  }
};

/// The need for every size to be a number: it gives `sizes(value)`.
struct StaticShapes {
  /// If every dimension is STATIC.
  static constexpr bool granted_by(const PolicyInfo& policy) { return policy.hint == Hint::Static; }
};

namespace detail {

template <class N, Refusal Reason>
constexpr Refusal refusal_unless_granted(const PolicyInfo& policy) {
  return N::granted_by(policy) ? Refusal::None : Reason;
}
template <Reach To, FixedString... Names>
constexpr Refusal refusal_to_reach(const PolicyInfo& policy) {
  return refusal_of_examples(policy, To, name_views<Names...>);
}

template <class N>
inline constexpr NeedInfo need_info{type_name<N>(), refusal_unless_granted<N, Refusal::OwnNeed>};
template <>
inline constexpr NeedInfo need_info<StaticShapes>{"StaticShapes",
                                                  refusal_unless_granted<StaticShapes, Refusal::NotStatic>};
template <>
inline constexpr NeedInfo need_info<Examples>{"Examples", refusal_to_reach<Reach::All>, Reach::All};
template <>
inline constexpr NeedInfo need_info<AutoExamples>{"AutoExamples", refusal_to_reach<Reach::Auto>, Reach::Auto};
template <FixedString Name, FixedString... More>
inline constexpr NeedInfo need_info<ExamplesOf<Name, More...>>{
    "ExamplesOf", refusal_to_reach<Reach::Named, Name, More...>, Reach::Named, name_views<Name, More...>};

template <class... Each>
inline constexpr std::array<NeedInfo, sizeof...(Each)> need_infos{need_info<Each>...};

/// Whether needs for examples give all the examples that `wanted` does.
constexpr bool implies(NeedsValue held, const NeedInfo& wanted) {
  for (const std::string_view name : wanted.dimensions) {
    if (!reaches(held, name)) return false;
  }
  return wanted.reach == Reach::Named || (wanted.reach == Reach::Auto && reaches_past(held, Reach::Auto));
}

}  // namespace detail

/// A set of needs. A pass declares its own as `using needs = Needs<...>;`.
template <Need... Each>
struct Needs {
  /// Whether `N` is among them, or follows from them, as `ExamplesOf<"height">` does from `Examples`.
  template <Need N>
  static constexpr bool has =
      (std::is_same_v<N, Each> || ...) || detail::implies(detail::need_infos<Each...>, detail::need_info<N>);
};

namespace detail {

template <class T>
inline constexpr bool is_needs = false;
template <class... Each>
inline constexpr bool is_needs<Needs<Each...>> = true;

template <class T>
concept DeclaresNeeds = is_needs<typename T::needs>;

template <class T>
struct DeclaredNeeds {
  using type = Needs<>;
};
template <DeclaresNeeds T>
struct DeclaredNeeds<T> {
  using type = typename T::needs;
};

template <class N>
inline constexpr NeedsValue needs_value{};
template <class... Each>
inline constexpr NeedsValue needs_value<Needs<Each...>>{need_infos<Each...>};

template <class N>
inline constexpr bool reads_examples = reaches_past(needs_value<N>, Reach::Nothing);

// Not within the alias, where GCC 12 fails on a fold that is given a type and a pack.
template <class N, class... Sets>
inline constexpr bool is_in_any = (Sets::template has<N> || ...);

/// `Needs<N>` if one of the sets has `N`, else `Needs<>`.
template <class N, class... Sets>
using NeedIfInAny = std::conditional_t<is_in_any<N, Sets...>, Needs<N>, Needs<>>;

}  // namespace detail

/// The union of sets of needs: `Examples`, `StaticShapes`, then the others in the order in which they first appear.
template <class... Sets>
using NeedsUnion =
    detail::UnionOf<Needs, detail::NeedIfInAny<Examples, Sets...>, detail::NeedIfInAny<StaticShapes, Sets...>, Sets...>;

/// The needs that `T` declares; none if it declares nothing.
template <class T>
using NeedsOf = typename detail::DeclaredNeeds<T>::type;

/// The policy `P` grants every need in the set `N`.
template <class P, class N>
concept Grants = detail::first_refusal(detail::policy_value<P>, detail::needs_value<N>) == detail::Refusal::None;

/// The pass, pipeline or traced function `Code` may run under the policy `P`.
template <class P, class Code>
concept Admits = Grants<P, NeedsOf<Code>>;

/// A `SizeAccess`, `Rewriter`, `Builder` or `Tracer` has the need `N`, and so offers what that gives.
template <class Access, class N>
concept Offers = NeedsOf<std::remove_cvref_t<Access>>::template has<N>;

namespace detail {

/// Stops the compiler with one sentence unless `Admits<P, Code>`. Test `value` with `if constexpr`, so that no other
/// error follows.
template <class P, class Code>
struct Admission {
  static constexpr Refusal refused = first_refusal(policy_value<P>, needs_value<NeedsOf<Code>>);
  static constexpr bool policy_has_examples = refused != Refusal::Oblivious;
  static constexpr bool policy_may_narrow = refused != Refusal::SomeDynamic;
  static constexpr bool dimension_is_auto = refused != Refusal::NamedDynamic;
  static constexpr bool dimension_is_named = refused != Refusal::Unnamed;
  static constexpr bool policy_is_static = refused != Refusal::NotStatic;
  static constexpr bool need_is_granted = refused != Refusal::OwnNeed;
  static_assert(policy_has_examples, DIMGUARD_NO_EXAMPLES_WHEN_OBLIVIOUS);
  static_assert(policy_may_narrow, DIMGUARD_NO_EXAMPLES_WHEN_DYNAMIC);
  static_assert(dimension_is_auto, DIMGUARD_NO_EXAMPLE_OF_DYNAMIC);
  static_assert(dimension_is_named, DIMGUARD_NO_EXAMPLE_OF_UNNAMED);
  static_assert(policy_is_static, DIMGUARD_NO_STATIC_SHAPES);
  static_assert(need_is_granted, DIMGUARD_NO_OWN_NEED);
  static constexpr bool value = refused == Refusal::None;
};

}  // namespace detail
}  // namespace dimguard
