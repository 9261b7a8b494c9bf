// Expressions over operators. The same ones describe what to find and what to put there. Their types carry the
// captures that they use, so that a rule is checked when it is compiled.
#pragma once

#include "dimguard/rewrite/pattern/queries.hpp"

namespace dimguard::pattern {

/// The result of operators on captures. `Used` is the set of captures in it, and `Bound` those that a match binds.
/// An expression that is kept in a variable and used twice stands for one node.
template <class Used, class Bound = Used>
struct Expression {
  using used = Used;
  using bound = Bound;
  detail::matching::TermPtr term;

  /// Also binds this result to `capture`.
  template <detail::matching::ValueCapture C>
  auto as(C /*capture*/) const {
    using namespace detail::matching;
    return Expression<Union<Used, Just<C>>, Union<Bound, Just<C>>>{
        make_term({.kind = Term::Kind::Named, .name = C::name::text, .parts = {term}})};
  }
  /// In a pattern, the node must state this attribute; attributes that are not mentioned may be anything. In a
  /// replacement, the node gets it.
  Expression with(Attribute attribute) const {
    return {detail::matching::edit_call(term, [&](detail::matching::Term& call) {
      call.attributes.push_back({attribute.name, [attribute](const auto&) { return attribute; }});
    })};
  }
  /// Likewise, for an integer attribute that the match gives.
  template <class In>
  Expression<detail::matching::Union<Used, In>, Bound> with(std::string name, const SizeOf<In>& size) const {
    return {detail::matching::edit_call(term, [&](detail::matching::Term& call) {
      call.attributes.push_back({name, [name, ask = size.query.ask](const auto& match) -> std::optional<Attribute> {
                                   const std::optional<Dim> value = ask(match);
                                   if (!value || !constant(*value)) return std::nullopt;
                                   return Attribute(name, constant(*value).value());
                                 }});
    })};
  }
  /// In a replacement: the node starts from the attributes of the one that computes `capture`.
  template <detail::matching::ValueCapture C>
  Expression<detail::matching::Union<Used, detail::matching::Just<C>>, Bound> like(C /*capture*/) const {
    return {
        detail::matching::edit_call(term, [](detail::matching::Term& call) { call.attributes_of = C::name::text; })};
  }
  /// The node has exactly this many outputs.
  Expression outputs(std::size_t count) const {
    return {detail::matching::edit_call(term, [count](detail::matching::Term& call) { call.outputs = count; })};
  }
  /// Another output of the node than the first.
  Expression operator[](std::size_t index) const {
    return {
        detail::matching::make_term({.kind = detail::matching::Term::Kind::Output, .parts = {term}, .index = index})};
  }
};

/// A name for what stands at one place of a pattern. Used twice, it matches the same thing twice.
template <detail::FixedString Text, detail::matching::Term::Kind Kind>
struct Capture {
  using name = detail::matching::Name<Text, Kind == detail::matching::Term::Kind::Rest>;
};

/// Captures any value.
template <detail::FixedString Text>
inline constexpr Capture<Text, detail::matching::Term::Kind::Any> any{};
/// Captures a constant.
template <detail::FixedString Text>
inline constexpr Capture<Text, detail::matching::Term::Kind::Literal> literal{};
/// Captures an optional input, given or not.
template <detail::FixedString Text>
inline constexpr Capture<Text, detail::matching::Term::Kind::Maybe> maybe{};
/// Captures any number of an operator's inputs.
template <detail::FixedString Text>
inline constexpr Capture<Text, detail::matching::Term::Kind::Rest> rest{};

/// The type of `absent`.
struct Absent {};
/// An omitted optional input.
inline constexpr Absent absent{};

}  // namespace dimguard::pattern

namespace dimguard::detail::matching {

template <class Used, class Bound>
pattern::Expression<Used, Bound> lower(const pattern::Expression<Used, Bound>& expression) {
  return expression;
}
template <FixedString Text, Term::Kind Kind>
auto lower(pattern::Capture<Text, Kind>) {
  using Own = typename pattern::Capture<Text, Kind>::name;
  return pattern::Expression<Names<Own>>{make_term({.kind = Kind, .name = Own::text})};
}
template <class Number>
  requires std::is_arithmetic_v<Number>
pattern::Expression<Names<>> lower(Number number) {
  return {make_term({.kind = Term::Kind::Number, .number = static_cast<double>(number)})};
}
inline pattern::Expression<Names<>> lower(pattern::Absent) { return {make_term({.kind = Term::Kind::Absent})}; }

template <class T>
concept Operand = requires(const T& operand) { lower(operand); };
template <class A, class B>
concept Operands = Operand<A> && Operand<B> && (std::is_class_v<A> || std::is_class_v<B>);

template <class T>
using Lowered = std::remove_cvref_t<decltype(lower(std::declval<const T&>()))>;
template <class... Parts>
using Combined = pattern::Expression<Union<typename Lowered<Parts>::used...>, Union<typename Lowered<Parts>::bound...>>;

template <class T>
inline constexpr bool is_rest = false;
template <FixedString Text>
inline constexpr bool is_rest<pattern::Capture<Text, Term::Kind::Rest>> = true;

}  // namespace dimguard::detail::matching

namespace dimguard::pattern {

/// A standard operator, to call with captures, expressions and numbers. A number is a constant of one element.
/// Commutative operators of two inputs match in either order.
template <Op Code>
struct Operator {
  template <detail::matching::Operand... Inputs>
  detail::matching::Combined<Inputs...> operator()(const Inputs&... inputs) const {
    using namespace detail::matching;
    constexpr int given = (0 + ... + (is_rest<Inputs> ? 0 : 1));
    constexpr int least = (is_rest<Inputs> || ...) ? 0 : detail::op_infos[Code].min_inputs;
    constexpr int most = detail::op_infos[Code].max_inputs < 0 ? given : detail::op_infos[Code].max_inputs;
    static_assert(least <= given && given <= most,
                  "dimguard: this operator does not take that many inputs; give it those of the ONNX specification, "
                  "or capture the others with rest<\"name\">");
    return {make_term({.kind = Term::Kind::Call,
                       .parts = {lower(inputs).term...},
                       .op = Code,
                       .op_type = std::string(detail::op_infos[Code].name)})};
  }
};

/// `Add`, `Reshape` and so on: every standard operator.
#define DIMGUARD_OPERATOR(name, ...) inline constexpr Operator<op::name> name{};
DIMGUARD_OPERATORS(DIMGUARD_OPERATOR)
#undef DIMGUARD_OPERATOR

/// An operator of another domain, called like the standard ones.
struct Foreign {
  std::string domain;
  std::string op_type;

  template <detail::matching::Operand... Inputs>
  detail::matching::Combined<Inputs...> operator()(const Inputs&... inputs) const {
    using namespace detail::matching;
    return {
        make_term({.kind = Term::Kind::Call, .parts = {lower(inputs).term...}, .domain = domain, .op_type = op_type})};
  }
};

// clang-format off
/// Short for Add, Sub, Mul and Div.
template <class A, class B> requires detail::matching::Operands<A, B> auto operator+(const A& a, const B& b) { return Add(a, b); }
template <class A, class B> requires detail::matching::Operands<A, B> auto operator-(const A& a, const B& b) { return Sub(a, b); }
template <class A, class B> requires detail::matching::Operands<A, B> auto operator*(const A& a, const B& b) { return Mul(a, b); }
template <class A, class B> requires detail::matching::Operands<A, B> auto operator/(const A& a, const B& b) { return Div(a, b); }
// clang-format on

/// In a pattern: the first of these that lets the rule fire. It binds the captures that all of them bind.
template <detail::matching::Operand... Arms>
auto either(const Arms&... arms) {
  using namespace detail::matching;
  using Common = Intersection<typename Lowered<Arms>::bound...>;
  return Expression<Common>{make_term({.kind = Term::Kind::Either, .parts = {lower(arms).term...}})};
}

/// In a replacement: an int64 scalar that computes `size` at run time.
template <class Used>
Expression<Used, detail::matching::Names<>> size_value(SizeOf<Used> size) {
  using namespace detail::matching;
  return {make_term({.kind = Term::Kind::Computed, .compute = [ask = std::move(size.query.ask)](const Match& match) {
                       const std::optional<Dim> answer = ask(match);
                       return answer ? match.rewriter.size_value(*answer) : Value();
                     }})};
}

/// In a replacement: an int64 vector that computes `shape` at run time.
template <class Used>
Expression<Used, detail::matching::Names<>> shape_value(ShapeOf<Used> shape) {
  using namespace detail::matching;
  return {make_term({.kind = Term::Kind::Computed, .compute = [ask = std::move(shape.query.ask)](const Match& match) {
                       const auto answer = ask(match);
                       return answer && answer->ranked() ? match.rewriter.shape_value(answer->dims()) : Value();
                     }})};
}

}  // namespace dimguard::pattern
