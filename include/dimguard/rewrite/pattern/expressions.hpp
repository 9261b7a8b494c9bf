// Expressions over operators. The same ones describe what to find and what to put there. Their types carry the
// captures that they use, so that a rule is checked when it is compiled.
#pragma once

#include "dimguard/rewrite/pattern/impl/callbacks.hpp"
#include "dimguard/rewrite/pattern/queries.hpp"

namespace dimguard::pattern {

/// The result of operators on captures. `Used` is the set of captures in it, and `Bound` those that a match binds.
/// An expression that is kept in a variable and used twice stands for one node.
template <class Used, class Bound = Used>
struct Expression {
  using used = Used;               ///< The captures in it.
  using bound = Bound;             ///< Those that a match binds.
  detail::matching::TermPtr term;  ///< Its form at run time.

  /// Also binds this result to `capture`.
  template <detail::matching::ValueCapture C>
  auto as(C /*capture*/) const {
    using namespace detail::matching;
    return Expression<Union<Used, Just<C>>, Union<Bound, Just<C>>>{named_term(term, C::name::text)};
  }
  /// In a pattern, the node must state this attribute; attributes that are not mentioned may be anything. In a
  /// replacement, the node gets it.
  Expression with(const Attribute& attribute) const { return {detail::matching::with_attribute(term, attribute)}; }
  /// Likewise, for an integer attribute that the match gives.
  template <class In>
  Expression<detail::matching::Union<Used, In>, Bound> with(std::string_view name, const SizeOf<In>& size) const {
    return {detail::matching::with_attribute(term, name, size.query)};
  }
  /// Likewise, for an attribute whose value is `function(captures...)`. See `computed`.
  template <class Function, detail::matching::AnyCapture... C>
    requires(sizeof...(C) > 0)
  Expression<detail::matching::Union<Used, detail::matching::Just<C>...>, Bound> with(std::string_view name,
                                                                                      Function function,
                                                                                      C... /*captures*/) const {
    using namespace detail::matching;
    const Callback callback = callback_on_captures<AttributeValue, C::name::is_list...>(function);
    return {with_attribute(term, name, computed_term(callback, {C::name::text...}))};
  }
  /// In a replacement: the node starts from the attributes of the one that computes `capture`.
  template <detail::matching::ValueCapture C>
  Expression<detail::matching::Union<Used, detail::matching::Just<C>>, Bound> like(C /*capture*/) const {
    return {detail::matching::with_attributes_of(term, C::name::text)};
  }
  /// The node has exactly this many outputs.
  Expression outputs(std::size_t count) const { return {detail::matching::with_outputs(term, count)}; }
  /// In a pattern: this result is read once, and computed in the graph of the pattern's result, so its node goes.
  Expression exclusive() const { return {detail::matching::with_one_reader(term)}; }
  /// Another output of the node than the first.
  Expression operator[](std::size_t index) const { return {detail::matching::output_term(term, index)}; }
};

/// A name for what stands at one place of a pattern. Used twice, it matches the same thing twice.
template <detail::FixedString Text, detail::matching::Kind Kind>
struct Capture {
  /// The name, as a type.
  using name = detail::matching::Name<Text, Kind == detail::matching::Kind::Rest>;
};

/// Captures any value.
template <detail::FixedString Text>
inline constexpr Capture<Text, detail::matching::Kind::Any> any{};
/// Captures a constant.
template <detail::FixedString Text>
inline constexpr Capture<Text, detail::matching::Kind::Literal> literal{};
/// Captures an optional input, given or not.
template <detail::FixedString Text>
inline constexpr Capture<Text, detail::matching::Kind::Maybe> maybe{};
/// Captures any number of an operator's inputs.
template <detail::FixedString Text>
inline constexpr Capture<Text, detail::matching::Kind::Rest> rest{};

/// The result of the rule's first pattern. Every rule binds it.
inline constexpr Capture<"the match", detail::matching::Kind::Any> matched{};
/// In a pattern: any one value, without a name.
inline constexpr Capture<"", detail::matching::Kind::Any> anything{};
/// In a pattern: any number of an operator's inputs, without a name.
inline constexpr Capture<"", detail::matching::Kind::Rest> etc{};

/// The type of `absent`.
struct Absent {};
/// An omitted optional input.
inline constexpr Absent absent{};

}  // namespace dimguard::pattern

namespace dimguard::detail::matching {

template <class Used, class Bound>
Part part_of(const pattern::Expression<Used, Bound>& expression) {
  return {.term = &expression.term};
}
template <FixedString Text, Kind Of>
constexpr Part part_of(pattern::Capture<Text, Of> /*capture*/) {
  return {.kind = Of, .name = pattern::Capture<Text, Of>::name::text};
}
template <class Number>
  requires std::is_arithmetic_v<Number>
constexpr Part part_of(Number number) {
  return {.kind = Kind::Number, .number = static_cast<double>(number)};
}
constexpr Part part_of(pattern::Absent /*absent*/) { return {}; }

template <class T>
concept Operand = requires(const T& operand) { matching::part_of(operand); };
template <class A, class B>
concept Operands = Operand<A> && Operand<B> && (std::is_class_v<A> || std::is_class_v<B>);

/// The captures of an operand.
template <class T>
struct Sets {
  using used = Names<>;
  using bound = Names<>;
};
template <class Used, class Bound>
struct Sets<pattern::Expression<Used, Bound>> {
  using used = Used;
  using bound = Bound;
};
template <FixedString Text, Kind Of>
  requires(!Text.view().empty())
struct Sets<pattern::Capture<Text, Of>> {
  using used = Just<pattern::Capture<Text, Of>>;
  using bound = used;
};
template <class... Each>
using Combined = pattern::Expression<Union<typename Sets<Each>::used...>, Union<typename Sets<Each>::bound...>>;

template <class T>
inline constexpr bool is_rest = false;
template <FixedString Text>
inline constexpr bool is_rest<pattern::Capture<Text, Kind::Rest>> = true;

}  // namespace dimguard::detail::matching

namespace dimguard::pattern {

/// A standard operator, to call with captures, expressions and numbers. A number is a constant of one element.
/// Commutative operators of two inputs match in either order.
template <Op Code>
struct Operator {
  /// The operator on these inputs.
  template <detail::matching::Operand... Inputs>
  detail::matching::Combined<Inputs...> operator()(const Inputs&... inputs) const {
    using namespace detail::matching;
    constexpr int given = (0 + ... + (is_rest<Inputs> ? 0 : 1));
    constexpr int least = (is_rest<Inputs> || ...) ? 0 : detail::op_infos[Code].min_inputs;
    constexpr int most = detail::op_infos[Code].max_inputs < 0 ? given : detail::op_infos[Code].max_inputs;
    static_assert(least <= given && given <= most,
                  "dimguard: this operator does not take that many inputs; give it those of the ONNX specification, "
                  "or capture the others with rest<\"name\">");
    return {call_term(Code, {part_of(inputs)...})};
  }
};

#define DIMGUARD_OPERATOR(name, ...) inline constexpr Operator<op::name> name{};
/// @{
/// A standard operator, which is called with its inputs, as in `Add(x, y)`.
DIMGUARD_OPERATORS(DIMGUARD_OPERATOR)
/// @}
#undef DIMGUARD_OPERATOR

/// An operator of another domain, called like the standard ones.
struct Foreign {
  std::string domain;   ///< As in "com.microsoft".
  std::string op_type;  ///< The operator's name.

  /// The operator on these inputs.
  template <detail::matching::Operand... Inputs>
  detail::matching::Combined<Inputs...> operator()(const Inputs&... inputs) const {
    return {detail::matching::call_term(domain, op_type, {detail::matching::part_of(inputs)...})};
  }
};

/// An operator that the match decides, called like the standard ones.
template <class Used = detail::matching::Names<>>
struct OperatorChoice {
  detail::matching::TermPtr term;  ///< Its form at run time.

  /// The operator on these inputs.
  template <detail::matching::Operand... Inputs>
  detail::matching::Combined<Expression<Used, detail::matching::Names<>>, Inputs...> operator()(
      const Inputs&... inputs) const {
    return {detail::matching::call_term(term, {detail::matching::part_of(inputs)...})};
  }
};

/// In a pattern: any of these operators, as in `one_of(Add, Sub)(x, y)`.
template <Op... Codes>
OperatorChoice<> one_of(Operator<Codes>... /*operators*/) {
  return {detail::matching::family_of({Codes...})};
}
/// In a pattern: any operator that has one of these traits, those of users included.
inline OperatorChoice<> having(Trait traits) { return {detail::matching::family_having(traits)}; }
/// In a pattern: any operator on these inputs.
template <detail::matching::Operand... Inputs>
detail::matching::Combined<Inputs...> any_operator(const Inputs&... inputs) {
  using namespace detail::matching;
  return {call_term(family_of_all(), {part_of(inputs)...})};
}
/// In a replacement: the operator and attributes of the node that computes `capture`, as in `like(matched)(y, x)`.
template <detail::matching::ValueCapture C>
OperatorChoice<detail::matching::Just<C>> like(C /*capture*/) {
  return {detail::matching::family_like(C::name::text)};
}

// clang-format off
/// @{
/// Short for Add, Sub, Mul and Div.
template <class A, class B> requires detail::matching::Operands<A, B> auto operator+(const A& a, const B& b) { return Add(a, b); }
template <class A, class B> requires detail::matching::Operands<A, B> auto operator-(const A& a, const B& b) { return Sub(a, b); }
template <class A, class B> requires detail::matching::Operands<A, B> auto operator*(const A& a, const B& b) { return Mul(a, b); }
template <class A, class B> requires detail::matching::Operands<A, B> auto operator/(const A& a, const B& b) { return Div(a, b); }
/// @}
// clang-format on

/// In a pattern: the first of these that lets the rule fire. It binds the captures that all of them bind.
template <detail::matching::Operand... Arms>
auto either(const Arms&... arms) {
  using namespace detail::matching;
  return Expression<Intersection<typename Sets<Arms>::bound...>>{either_term({part_of(arms)...})};
}

/// In a pattern: a constant of any shape, all of whose elements are `number`.
inline Expression<detail::matching::Names<>> filled_with(double number) {
  return {detail::matching::term_of({.kind = detail::matching::Kind::Filled, .number = number})};
}

/// In a replacement: the `Value` or `Result` of `function(captures...)`. The function may take a `BasicRewriter&`
/// first. It takes each capture as a `Value` or as the `Node` that computes it, and a `rest` as `Values`.
template <class Function, detail::matching::AnyCapture... C>
Expression<detail::matching::Union<detail::matching::Just<C>...>, detail::matching::Names<>> computed(
    Function function, C... /*captures*/) {
  using namespace detail::matching;
  return {computed_term(callback_on_captures<Result, C::name::is_list...>(function), {C::name::text...})};
}

/// In a replacement: an int64 scalar that computes `size` at run time.
template <class Used>
Expression<Used, detail::matching::Names<>> size_value(const SizeOf<Used>& size) {
  return {detail::matching::sizes_term(size.query)};
}

/// In a replacement: an int64 vector that computes `shape` at run time.
template <class Used>
Expression<Used, detail::matching::Names<>> shape_value(const ShapeOf<Used>& shape) {
  return {detail::matching::sizes_term(shape.query)};
}

}  // namespace dimguard::pattern
