#pragma once

#include "dimguard/rewrite/pattern/queries.hpp"

namespace dimguard::detail::matching {

/// A question about a capture, which has no answer if that is an omitted input.
template <class Answer, class Ask>
Query<Answer> query_on(std::string text, std::string_view capture, Ask ask) {
  return {std::move(text), [capture, ask = std::move(ask)](const Match& match) -> std::optional<Answer> {
            const Binding* binding = match.find(capture);
            if (binding == nullptr || !binding->value) return std::nullopt;
            return ask(binding->value, match);
          }};
}

/// A question about two others, which has no answer unless both have.
template <class Answer, class Operand, class Combine>
Query<Answer> query_on_both(std::string text, Query<Operand> a, Query<Operand> b, Combine combine) {
  return {std::move(text),
          [a = std::move(a.ask), b = std::move(b.ask), combine](const Match& match) -> std::optional<Answer> {
            const std::optional<Operand> left = a(match);
            const std::optional<Operand> right = b(match);
            if (!left || !right) return std::nullopt;
            return combine(*left, *right);
          }};
}

inline std::optional<Dim> item_at(std::span<const Dim> items, std::int64_t index) {
  const auto count = static_cast<std::int64_t>(items.size());
  if (index < -count || index >= count) return std::nullopt;
  return items[static_cast<std::size_t>(index < 0 ? index + count : index)];
}

inline std::string spell(Binary operation, const Query<Dim>& a, const Query<Dim>& b) {
  constexpr const char* symbols[] = {" + ", " - ", " * ", " % ", " == ", " != ", " < ", " <= ", " > ", " >= "};
  return concat(a.text, symbols[static_cast<std::size_t>(operation)], b.text);
}

DIMGUARD_INLINE Query<Dim> number_query(std::int64_t number) {
  return {concat(number), [number](const Match&) { return std::optional<Dim>(number); }};
}

DIMGUARD_INLINE Query<Shape> shape_query(std::string_view capture) {
  return query_on<Shape>(concat("shape(", capture, ')'), capture,
                         [](Value value, const Match&) { return value.shape(); });
}

DIMGUARD_INLINE Query<Dim> rank_query(std::string_view capture) {
  return query_on<Dim>(concat("rank(", capture, ')'), capture, [](Value value, const Match&) {
    return value.shape().ranked() ? std::optional<Dim>(value.shape().rank()) : std::nullopt;
  });
}

DIMGUARD_INLINE Query<Dim> dim_query(std::string_view capture, Query<Dim> axis) {
  std::string text = concat("dim(", capture, ", ", axis.text, ')');
  return query_on<Dim>(std::move(text), capture, [ask_axis = std::move(axis.ask)](Value value, const Match& match) {
    const std::optional<Dim> index = ask_axis(match);
    if (!index || !constant(*index) || !value.shape().ranked()) return std::optional<Dim>();
    return item_at(value.shape().dims(), constant(*index).value());
  });
}

DIMGUARD_INLINE Query<Dim> element_query(std::string_view capture, std::int64_t index) {
  return query_on<Dim>(concat("element(", capture, ", ", index, ')'), capture, [index](Value value, const Match&) {
    return value.elements() == nullptr ? std::nullopt : item_at(*value.elements(), index);
  });
}

DIMGUARD_INLINE Query<Dim> attribute_query(std::string_view capture, std::string name,
                                           std::optional<std::int64_t> fallback) {
  std::string text = concat("attribute(", capture, ", ", name, ')');
  return query_on<Dim>(std::move(text), capture, [name = std::move(name), fallback](Value value, const Match&) {
    const Node node = value.producer();
    if (!node || (!fallback && node.attribute(name) == nullptr)) return std::optional<Dim>();
    return std::optional<Dim>(node.int_attribute(name, fallback));
  });
}

DIMGUARD_INLINE Query<Dim> type_query(std::string_view capture) {
  return query_on<Dim>(concat("element_type(", capture, ')'), capture, [](Value value, const Match&) {
    const auto code = static_cast<std::int64_t>(value.element_type());
    return value.element_type() == ElementType::Undefined ? std::nullopt : std::optional<Dim>(code);
  });
}

DIMGUARD_INLINE Query<Dim> uses_query(std::string_view capture) {
  return query_on<Dim>(concat("use_count(", capture, ')'), capture,
                       [](Value value, const Match&) { return Dim(value.use_count()); });
}

DIMGUARD_INLINE Query<Dim> calculate(Binary operation, Query<Dim> a, Query<Dim> b) {
  std::string text = concat('(', spell(operation, a, b), ')');
  return query_on_both<Dim>(std::move(text), std::move(a), std::move(b), [operation](Dim x, Dim y) {
    if (operation == Binary::Add) return x + y;
    if (operation == Binary::Subtract) return x - y;
    return operation == Binary::Multiply ? x * y : x % y;
  });
}

DIMGUARD_INLINE Query<Cond> compare(Binary operation, Query<Dim> a, Query<Dim> b) {
  std::string text = spell(operation, a, b);
  return query_on_both<Cond>(std::move(text), std::move(a), std::move(b), [operation](Dim x, Dim y) {
    if (operation == Binary::Equal) return x == y;
    if (operation == Binary::NotEqual) return x != y;
    if (operation == Binary::Less) return x < y;
    if (operation == Binary::LessEqual) return x <= y;
    return operation == Binary::Greater ? x > y : x >= y;
  });
}

DIMGUARD_INLINE Query<Cond> compare_shapes(Query<Shape> a, Query<Shape> b) {
  std::string text = concat(a.text, " == ", b.text);
  return query_on_both<Cond>(std::move(text), std::move(a), std::move(b),
                             [](const Shape& x, const Shape& y) { return x == y; });
}

DIMGUARD_INLINE Query<Cond> connect(bool both, Query<Cond> a, Query<Cond> b) {
  return {concat('(', a.text, both ? " && " : " || ", b.text, ')'),
          [both, a = std::move(a.ask), b = std::move(b.ask)](const Match& match) -> std::optional<Cond> {
            const std::optional<Cond> left = a(match);
            const std::optional<Cond> right = b(match);
            if (left && right) return both ? *left && *right : *left || *right;
            // One side can settle it: `rank(x) < 2 || dim(x, 1) == 1`.
            const std::optional<Cond>& known = left ? left : right;
            return known && identical(*known, Cond(!both)) ? known : std::nullopt;
          }};
}

DIMGUARD_INLINE Query<Cond> negate(Query<Cond> test) {
  return {concat("!(", test.text, ')'), [ask = std::move(test.ask)](const Match& match) {
            const std::optional<Cond> cond = ask(match);
            return cond ? std::optional<Cond>(!*cond) : std::nullopt;
          }};
}

}  // namespace dimguard::detail::matching
