// What a pass or a traced function needs, and which policies grant it.
#pragma once

#include <boost/hana/contains.hpp>
#include <boost/hana/filter.hpp>
#include <boost/hana/tuple.hpp>
#include <boost/hana/type.hpp>
#include <boost/hana/unpack.hpp>

#include "dimguard/policy/hint.hpp"

// The compiler and the command line refuse with the same words, and a `static_assert` takes only a literal.
#define DIMGUARD_NO_EXAMPLES_WHEN_OBLIVIOUS                                                                       \
  "dimguard: this code needs Examples, but an Oblivious program has no example sizes; leave it out, decide with " \
  "proven(cond) instead, or use the Backed policy"
#define DIMGUARD_NO_EXAMPLES_WHEN_DYNAMIC                                                                        \
  "dimguard: this code needs Examples, but a guard could narrow a DYNAMIC dimension; leave it out, decide with " \
  "proven(cond) instead, or make the dimensions AUTO"
#define DIMGUARD_NO_STATIC_SHAPES                                                                                  \
  "dimguard: this code needs StaticShapes, but the program may have AUTO or DYNAMIC dimensions; leave it out, or " \
  "make every dimension STATIC"

namespace dimguard {

/// The need to read example sizes: it gives `guard(cond)` and `specialize(dim)`.
struct Examples {};
/// The need for every size to be a number: it gives `sizes(value)`.
struct StaticShapes {};

/// `Examples` or `StaticShapes`.
template <class T>
concept Need = std::is_same_v<T, Examples> || std::is_same_v<T, StaticShapes>;

/// A set of needs. A pass declares its own as `using needs = Needs<...>;`.
template <Need... Each>
struct Needs {
  /// Whether `N` is among them.
  template <Need N>
  static constexpr bool has =
      decltype(boost::hana::contains(boost::hana::tuple_t<Each...>, boost::hana::type_c<N>))::value;
};

namespace detail {

template <class... Sets>
struct IsInAny {
  template <class Type>
  constexpr auto operator()(Type) const {
    return boost::hana::bool_c<(Sets::template has<typename Type::type> || ...)>;
  }
};

struct MakeNeeds {
  template <class... Types>
  constexpr Needs<typename Types::type...> operator()(Types...) const {
    return {};
  }
};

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

}  // namespace detail

/// The union of sets of needs, in one fixed order.
template <class... Sets>
using NeedsUnion = decltype(boost::hana::unpack(
    boost::hana::filter(boost::hana::tuple_t<Examples, StaticShapes>, detail::IsInAny<Sets...>{}),
    detail::MakeNeeds{}));

/// The needs that `T` declares; none if it declares nothing.
template <class T>
using NeedsOf = typename detail::DeclaredNeeds<T>::type;

namespace detail {

/// A set of needs as data, for the non-template core.
struct NeedsValue {
  bool examples = false;
  bool static_shapes = false;
};

template <class N>
inline constexpr NeedsValue needs_value{N::template has<Examples>, N::template has<StaticShapes>};

/// Why the policy does not grant the needs; null if it does.
constexpr const char* refusal(PolicyValue policy, NeedsValue needs) {
  if (needs.examples && !policy.backed) return DIMGUARD_NO_EXAMPLES_WHEN_OBLIVIOUS;
  if (needs.examples && policy.hint == Hint::Dynamic) return DIMGUARD_NO_EXAMPLES_WHEN_DYNAMIC;
  if (needs.static_shapes && policy.hint != Hint::Static) return DIMGUARD_NO_STATIC_SHAPES;
  return nullptr;
}

}  // namespace detail

/// The policy `P` grants every need in the set `N`.
template <class P, class N>
concept Grants = detail::refusal(detail::policy_value<P>, detail::needs_value<N>) == nullptr;

/// The pass, pipeline or traced function `Code` may run under the policy `P`.
template <class P, class Code>
concept Admits = Grants<P, NeedsOf<Code>>;

namespace detail {

/// Stops the compiler with one sentence unless `Admits<P, Code>`. Test `value` with `if constexpr`, so that no other
/// error follows.
template <class P, class Code>
struct Admission {
  static constexpr bool needs_examples = NeedsOf<Code>::template has<Examples>;
  static constexpr bool policy_has_examples = !needs_examples || policy_value<P>.backed;
  static constexpr bool policy_may_narrow = !needs_examples || !policy_has_examples || P::hint != Hint::Dynamic;
  static constexpr bool policy_is_static = Admits<P, Code> || !policy_has_examples || !policy_may_narrow;
  static_assert(policy_has_examples, DIMGUARD_NO_EXAMPLES_WHEN_OBLIVIOUS);
  static_assert(policy_may_narrow, DIMGUARD_NO_EXAMPLES_WHEN_DYNAMIC);
  static_assert(policy_is_static, DIMGUARD_NO_STATIC_SHAPES);
  static constexpr bool value = Admits<P, Code>;
};

}  // namespace detail
}  // namespace dimguard
