// The conditions of rules: expressions over the sizes, types and attributes of what a pattern captured.
#pragma once

#include "dimguard/rewrite/pattern/impl/core.hpp"
#include "dimguard/rewrite/pattern/impl/names.hpp"

namespace dimguard::detail::matching {

/// What a query asks: first of one capture, and from `Axis` on of other queries.
// clang-format off
enum class Question : std::uint8_t {
  Integer, Shape, Rank, Element, Attribute, Type, Uses, Axis, Not,
  Add, Subtract, Multiply, Remainder, And, Or, Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
};
// clang-format on

DIMGUARD_INLINE TermPtr query(Question question, std::string_view capture, std::optional<std::int64_t> integer = {},
                              std::string_view text = {});
DIMGUARD_INLINE TermPtr query(Question question, const TermPtr& a, const TermPtr& b);
DIMGUARD_INLINE TermPtr negation(const TermPtr& test);

/// That of `pattern::matched`. The space keeps it apart from a user's capture.
using MatchedName = Name<"the match">;

template <class T>
concept AnyCapture = requires { T::name::is_list; };
/// A capture of one value.
template <class T>
concept ValueCapture = AnyCapture<T> && (!T::name::is_list);

}  // namespace dimguard::detail::matching

namespace dimguard::pattern {

/// An integer that a match gives. `Used` is the set of captures in it.
template <class Used>
struct SizeOf {
  detail::matching::TermPtr query;  ///< Its form at run time.
};

/// The shape of a capture.
template <class Used>
struct ShapeOf {
  detail::matching::TermPtr query;  ///< Its form at run time.
};

/// A condition on a match. A rule fires only where it is proven.
template <class Used>
struct Test {
  detail::matching::TermPtr query;  ///< Its form at run time.
};

/// A condition that is answered from the example where there is no proof.
template <class Used>
struct Guarded {
  detail::matching::TermPtr query;  ///< Its form at run time.
};

}  // namespace dimguard::pattern

namespace dimguard::detail::matching {

template <class Used>
const TermPtr& size_term(const pattern::SizeOf<Used>& size) {
  return size.query;
}
inline TermPtr size_term(std::int64_t number) { return query(Question::Integer, {}, number); }
inline TermPtr size_term(ElementType type) { return size_term(static_cast<std::int64_t>(type)); }

template <class T>
struct UsedInSize {
  using type = Names<>;
};
template <class Used>
struct UsedInSize<pattern::SizeOf<Used>> {
  using type = Used;
};

template <class T>
inline constexpr bool is_size = false;
template <class Used>
inline constexpr bool is_size<pattern::SizeOf<Used>> = true;

template <class T>
concept SizeOperand = is_size<T> || std::integral<T> || std::same_as<T, ElementType>;
template <class A, class B>
concept SizeOperands = SizeOperand<A> && SizeOperand<B> && (is_size<A> || is_size<B>);

template <class... Operands>
using UsedInSizes = Union<typename UsedInSize<Operands>::type...>;
template <class Capture>
using Just = Names<typename Capture::name>;

}  // namespace dimguard::detail::matching

namespace dimguard::pattern {

/// The shape of a capture. Shapes compare with `==`.
template <detail::matching::ValueCapture C>
ShapeOf<detail::matching::Just<C>> shape(C) {
  return {detail::matching::query(detail::matching::Question::Shape, C::name::text)};
}
/// Its rank.
template <detail::matching::ValueCapture C>
SizeOf<detail::matching::Just<C>> rank(C) {
  return {detail::matching::query(detail::matching::Question::Rank, C::name::text)};
}
/// The size of one axis; a negative one counts from the back.
template <detail::matching::ValueCapture C, detail::matching::SizeOperand Axis>
SizeOf<detail::matching::Union<detail::matching::Just<C>, detail::matching::UsedInSizes<Axis>>> dim(C,
                                                                                                    const Axis& axis) {
  using namespace detail::matching;
  return {query(Question::Axis, query(Question::Shape, C::name::text), size_term(axis))};
}
/// One element of a small integer tensor; a negative index counts from the back.
template <detail::matching::ValueCapture C>
SizeOf<detail::matching::Just<C>> element(C, std::int64_t index = 0) {
  return {detail::matching::query(detail::matching::Question::Element, C::name::text, index)};
}
/// An integer attribute of the node that computes the capture.
template <detail::matching::ValueCapture C>
SizeOf<detail::matching::Just<C>> attribute(C, std::string_view name, std::optional<std::int64_t> fallback = {}) {
  return {detail::matching::query(detail::matching::Question::Attribute, C::name::text, fallback, name)};
}
/// Its element type, to compare with another or with an `ElementType`.
template <detail::matching::ValueCapture C>
SizeOf<detail::matching::Just<C>> element_type(C) {
  return {detail::matching::query(detail::matching::Question::Type, C::name::text)};
}
/// How often it is read.
template <detail::matching::ValueCapture C>
SizeOf<detail::matching::Just<C>> use_count(C) {
  return {detail::matching::query(detail::matching::Question::Uses, C::name::text)};
}

#define DIMGUARD_SIZE_OPERATOR(symbol, Result, Operation)                                 \
  template <class A, class B>                                                             \
    requires detail::matching::SizeOperands<A, B>                                         \
  Result<detail::matching::UsedInSizes<A, B>> operator symbol(const A & a, const B & b) { \
    using namespace detail::matching;                                                     \
    return {query(Question::Operation, size_term(a), size_term(b))};                      \
  }
/// @{
/// Sizes calculate and compare as `Dim`s do.
DIMGUARD_SIZE_OPERATOR(+, SizeOf, Add)
DIMGUARD_SIZE_OPERATOR(-, SizeOf, Subtract)
DIMGUARD_SIZE_OPERATOR(*, SizeOf, Multiply)
DIMGUARD_SIZE_OPERATOR(%, SizeOf, Remainder)
DIMGUARD_SIZE_OPERATOR(==, Test, Equal)
DIMGUARD_SIZE_OPERATOR(!=, Test, NotEqual)
DIMGUARD_SIZE_OPERATOR(<, Test, Less)
DIMGUARD_SIZE_OPERATOR(<=, Test, LessEqual)
DIMGUARD_SIZE_OPERATOR(>, Test, Greater)
DIMGUARD_SIZE_OPERATOR(>=, Test, GreaterEqual)
/// @}
#undef DIMGUARD_SIZE_OPERATOR

/// The shapes are equal.
template <class A, class B>
Test<detail::matching::Union<A, B>> operator==(const ShapeOf<A>& a, const ShapeOf<B>& b) {
  return {detail::matching::query(detail::matching::Question::Equal, a.query, b.query)};
}
/// Both hold.
template <class A, class B>
Test<detail::matching::Union<A, B>> operator&&(const Test<A>& a, const Test<B>& b) {
  return {detail::matching::query(detail::matching::Question::And, a.query, b.query)};
}
/// At least one holds.
template <class A, class B>
Test<detail::matching::Union<A, B>> operator||(const Test<A>& a, const Test<B>& b) {
  return {detail::matching::query(detail::matching::Question::Or, a.query, b.query)};
}
/// The opposite is proven, which is more than that `test` is not.
template <class Used>
Test<Used> operator!(const Test<Used>& test) {
  return {detail::matching::negation(test.query)};
}
/// Needs `Examples`. Where `test` can't be proven it is answered from the example, and recorded as a guard.
template <class Used>
Guarded<Used> guard(const Test<Used>& test) {
  return {test.query};
}

}  // namespace dimguard::pattern
