// The conditions of rules: expressions over the sizes, types and attributes of what a pattern captured.
#pragma once

#include "dimguard/rewrite/pattern/core.hpp"
#include "dimguard/rewrite/pattern/names.hpp"

namespace dimguard::detail::matching {

enum class Binary : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  Remainder,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual
};

DIMGUARD_INLINE Query<Dim> number_query(std::int64_t number);
DIMGUARD_INLINE Query<Shape> shape_query(std::string_view capture);
DIMGUARD_INLINE Query<Dim> rank_query(std::string_view capture);
DIMGUARD_INLINE Query<Dim> dim_query(std::string_view capture, Query<Dim> axis);
DIMGUARD_INLINE Query<Dim> element_query(std::string_view capture, std::int64_t index);
DIMGUARD_INLINE Query<Dim> attribute_query(std::string_view capture, std::string name,
                                           std::optional<std::int64_t> fallback);
DIMGUARD_INLINE Query<Dim> type_query(std::string_view capture);
DIMGUARD_INLINE Query<Dim> uses_query(std::string_view capture);
DIMGUARD_INLINE Query<Dim> calculate(Binary operation, Query<Dim> a, Query<Dim> b);
DIMGUARD_INLINE Query<Cond> compare(Binary operation, Query<Dim> a, Query<Dim> b);
DIMGUARD_INLINE Query<Cond> compare_shapes(Query<Shape> a, Query<Shape> b);
DIMGUARD_INLINE Query<Cond> connect(bool both, Query<Cond> a, Query<Cond> b);
DIMGUARD_INLINE Query<Cond> negate(Query<Cond> test);

/// A capture of one value.
template <class T>
concept ValueCapture = requires { typename T::name; } && (!T::name::is_list);

}  // namespace dimguard::detail::matching

namespace dimguard::pattern {

/// An integer that a match gives. `Used` is the set of captures in it.
template <class Used>
struct SizeOf {
  using used = Used;
  detail::matching::Query<Dim> query;
};

/// The shape of a capture.
template <class Used>
struct ShapeOf {
  detail::matching::Query<Shape> query;
};

/// A condition on a match. A rule fires only where it is proven.
template <class Used>
struct Test {
  detail::matching::Query<Cond> query;
};

/// A condition that is answered from the example where there is no proof.
template <class Used>
struct Guarded {
  detail::matching::Query<Cond> query;
};

}  // namespace dimguard::pattern

namespace dimguard::detail::matching {

template <class Used>
pattern::SizeOf<Used> as_size(pattern::SizeOf<Used> size) {
  return size;
}
inline pattern::SizeOf<Names<>> as_size(std::int64_t number) { return {number_query(number)}; }
inline pattern::SizeOf<Names<>> as_size(ElementType type) { return {number_query(static_cast<std::int64_t>(type))}; }

template <class T>
inline constexpr bool is_size = false;
template <class Used>
inline constexpr bool is_size<pattern::SizeOf<Used>> = true;

template <class T>
concept SizeOperand = is_size<T> || std::integral<T> || std::same_as<T, ElementType>;
template <class A, class B>
concept SizeOperands = SizeOperand<A> && SizeOperand<B> && (is_size<A> || is_size<B>);

template <class... Operands>
using UsedInSizes = Union<typename decltype(as_size(std::declval<Operands>()))::used...>;
template <class Capture>
using Just = Names<typename Capture::name>;

}  // namespace dimguard::detail::matching

namespace dimguard::pattern {

/// The shape of a capture. Shapes compare with `==`.
template <detail::matching::ValueCapture C>
ShapeOf<detail::matching::Just<C>> shape(C) {
  return {detail::matching::shape_query(C::name::text)};
}
/// Its rank.
template <detail::matching::ValueCapture C>
SizeOf<detail::matching::Just<C>> rank(C) {
  return {detail::matching::rank_query(C::name::text)};
}
/// The size of one axis; a negative one counts from the back.
template <detail::matching::ValueCapture C, detail::matching::SizeOperand Axis>
SizeOf<detail::matching::Union<detail::matching::Just<C>, detail::matching::UsedInSizes<Axis>>> dim(C, Axis axis) {
  return {detail::matching::dim_query(C::name::text, detail::matching::as_size(std::move(axis)).query)};
}
/// One element of a small integer tensor; a negative index counts from the back.
template <detail::matching::ValueCapture C>
SizeOf<detail::matching::Just<C>> element(C, std::int64_t index = 0) {
  return {detail::matching::element_query(C::name::text, index)};
}
/// An integer attribute of the node that computes the capture.
template <detail::matching::ValueCapture C>
SizeOf<detail::matching::Just<C>> attribute(C, std::string name, std::optional<std::int64_t> fallback = {}) {
  return {detail::matching::attribute_query(C::name::text, std::move(name), fallback)};
}
/// Its element type, to compare with another or with an `ElementType`.
template <detail::matching::ValueCapture C>
SizeOf<detail::matching::Just<C>> element_type(C) {
  return {detail::matching::type_query(C::name::text)};
}
/// How often it is read.
template <detail::matching::ValueCapture C>
SizeOf<detail::matching::Just<C>> use_count(C) {
  return {detail::matching::uses_query(C::name::text)};
}

#define DIMGUARD_SIZE_OPERATOR(symbol, Result, function, Operation)                                 \
  template <class A, class B>                                                                       \
    requires detail::matching::SizeOperands<A, B>                                                   \
  Result<detail::matching::UsedInSizes<A, B>> operator symbol(A a, B b) {                           \
    using namespace detail::matching;                                                               \
    return {function(Binary::Operation, as_size(std::move(a)).query, as_size(std::move(b)).query)}; \
  }
/// Sizes calculate and compare as `Dim`s do.
DIMGUARD_SIZE_OPERATOR(+, SizeOf, calculate, Add)
DIMGUARD_SIZE_OPERATOR(-, SizeOf, calculate, Subtract)
DIMGUARD_SIZE_OPERATOR(*, SizeOf, calculate, Multiply)
DIMGUARD_SIZE_OPERATOR(%, SizeOf, calculate, Remainder)
DIMGUARD_SIZE_OPERATOR(==, Test, compare, Equal)
DIMGUARD_SIZE_OPERATOR(!=, Test, compare, NotEqual)
DIMGUARD_SIZE_OPERATOR(<, Test, compare, Less)
DIMGUARD_SIZE_OPERATOR(<=, Test, compare, LessEqual)
DIMGUARD_SIZE_OPERATOR(>, Test, compare, Greater)
DIMGUARD_SIZE_OPERATOR(>=, Test, compare, GreaterEqual)
#undef DIMGUARD_SIZE_OPERATOR

/// The shapes are equal.
template <class A, class B>
Test<detail::matching::Union<A, B>> operator==(ShapeOf<A> a, ShapeOf<B> b) {
  return {detail::matching::compare_shapes(std::move(a.query), std::move(b.query))};
}
/// Both hold.
template <class A, class B>
Test<detail::matching::Union<A, B>> operator&&(Test<A> a, Test<B> b) {
  return {detail::matching::connect(true, std::move(a.query), std::move(b.query))};
}
/// At least one holds.
template <class A, class B>
Test<detail::matching::Union<A, B>> operator||(Test<A> a, Test<B> b) {
  return {detail::matching::connect(false, std::move(a.query), std::move(b.query))};
}
/// The opposite is proven, which is more than that `test` is not.
template <class Used>
Test<Used> operator!(Test<Used> test) {
  return {detail::matching::negate(std::move(test.query))};
}
/// Needs `Examples`. Where `test` can't be proven it is answered from the example, and recorded as a guard.
template <class Used>
Guarded<Used> guard(Test<Used> test) {
  return {std::move(test.query)};
}

}  // namespace dimguard::pattern

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/rewrite/pattern/impl/queries.ipp"
#endif
