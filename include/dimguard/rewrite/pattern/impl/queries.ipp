#pragma once

#include "dimguard/rewrite/pattern/impl/callbacks.hpp"
#include "dimguard/rewrite/pattern/impl/term.hpp"

namespace dimguard::detail::matching {

DIMGUARD_INLINE TermPtr query(Question question, std::string_view capture, std::optional<std::int64_t> integer,
                              std::string_view text) {
  return TermPtr(
      {.kind = Kind::Query, .name = capture, .text = std::string(text), .question = question, .integer = integer});
}

DIMGUARD_INLINE TermPtr query(Question question, const TermPtr& a, const TermPtr& b) {
  return TermPtr({.kind = Kind::Query, .parts = {a, b}, .question = question});
}

DIMGUARD_INLINE TermPtr negation(const TermPtr& test) {
  return TermPtr({.kind = Kind::Query, .parts = {test}, .question = Question::Not});
}

inline std::optional<Dim> item_at(std::span<const Dim> items, std::int64_t index) {
  const auto count = static_cast<std::int64_t>(items.size());
  if (index < -count || index >= count) return std::nullopt;
  return items[static_cast<std::size_t>(index < 0 ? index + count : index)];
}

inline Value value_asked(const Term& query, const Match& match) {
  const Binding* binding = match.find(query.name);
  return binding == nullptr ? Value() : binding->value;
}

DIMGUARD_INLINE const Shape* shape_answer(const Term& query, const Match& match) {
  const Value value = value_asked(query, match);
  return value ? &value.shape() : nullptr;
}

inline std::optional<Dim> size_of_value(const Term& query, Value value) {
  switch (query.question) {
    case Question::Rank:
      return value.shape().ranked() ? std::optional<Dim>(value.shape().rank()) : std::nullopt;
    case Question::Element:
      return value.elements() == nullptr ? std::nullopt : item_at(*value.elements(), *query.integer);
    case Question::Attribute: {
      const Node node = value.producer();
      if (!node || (!query.integer && node.attribute(query.text) == nullptr)) return std::nullopt;
      return node.int_attribute(query.text, query.integer);
    }
    case Question::Type:
      if (value.element_type() == ElementType::Undefined) return std::nullopt;
      return static_cast<std::int64_t>(value.element_type());
    default:
      return value.use_count();
  }
}

DIMGUARD_INLINE std::optional<Dim> size_answer(const Term& query, const Match& match) {
  if (query.question == Question::Integer) return *query.integer;
  if (query.parts.empty()) {
    const Value value = value_asked(query, match);
    return value ? size_of_value(query, value) : std::nullopt;
  }
  const std::optional<Dim> b = size_answer(*query.parts[1], match);
  if (query.question == Question::Axis) {
    const Shape* shape = shape_answer(*query.parts[0], match);
    if (shape == nullptr || !shape->ranked() || !b || !constant(*b)) return std::nullopt;
    return item_at(shape->dims(), constant(*b).value());
  }
  const std::optional<Dim> a = size_answer(*query.parts[0], match);
  if (!a || !b) return std::nullopt;
  if (query.question == Question::Add) return *a + *b;
  if (query.question == Question::Subtract) return *a - *b;
  return query.question == Question::Multiply ? *a * *b : *a % *b;
}

/// Most shapes that differ do so in a number, which shows without making a formula.
inline Cond equality_of(const Shape& a, const Shape& b) {
  const auto may_agree = [](Dim x, Dim y) { return identical(x, y) || !constant(x) || !constant(y); };
  const bool differ = a.ranked() && b.ranked() && !std::equal(a.begin(), a.end(), b.begin(), b.end(), may_agree);
  return differ ? Cond(false) : a == b;
}

inline std::optional<Cond> connect(bool both, const Term& query, const Match& match) {
  // One side can settle it: `rank(x) < 2 || dim(x, 1) == 1`.
  const std::optional<Cond> left = test_answer(*query.parts[0], match);
  if (left && identical(*left, Cond(!both))) return left;
  const std::optional<Cond> right = test_answer(*query.parts[1], match);
  if (left && right) return both ? *left && *right : *left || *right;
  return right && identical(*right, Cond(!both)) ? right : std::nullopt;
}

DIMGUARD_INLINE std::optional<Cond> test_answer(const Term& query, const Match& match) {
  if (query.kind == Kind::Computed) return query.run<Cond>(match);
  const Question question = query.question;
  if (question == Question::And || question == Question::Or) return connect(question == Question::And, query, match);
  if (question == Question::Not) {
    const std::optional<Cond> cond = test_answer(*query.parts[0], match);
    return cond ? std::optional<Cond>(!*cond) : std::nullopt;
  }
  if (query.parts[0]->question == Question::Shape) {
    const Shape* a = shape_answer(*query.parts[0], match);
    const Shape* b = shape_answer(*query.parts[1], match);
    return a != nullptr && b != nullptr ? std::optional<Cond>(equality_of(*a, *b)) : std::nullopt;
  }
  const std::optional<Dim> a = size_answer(*query.parts[0], match);
  const std::optional<Dim> b = size_answer(*query.parts[1], match);
  if (!a || !b) return std::nullopt;
  if (question == Question::Equal) return *a == *b;
  if (question == Question::NotEqual) return *a != *b;
  if (question == Question::Less) return *a < *b;
  if (question == Question::LessEqual) return *a <= *b;
  return question == Question::Greater ? *a > *b : *a >= *b;
}

DIMGUARD_INLINE std::optional<Attribute> attribute_answer(const Term::Setting& setting, const Match& match) {
  if (!setting.value) return setting.attribute;
  const Term& value = **setting.value;
  if (value.kind == Kind::Computed) {
    Attribute attribute = value.run<AttributeValue>(match).attribute;
    attribute.name = setting.attribute.name;
    return attribute;
  }
  const std::optional<Dim> size = size_answer(value, match);
  if (!size || !constant(*size)) return std::nullopt;
  return Attribute(setting.attribute.name, constant(*size).value());
}

DIMGUARD_INLINE std::string spelling(const Term& query) {
  // In the order of `Question`.
  // clang-format off
  constexpr const char* words[] = {"", "shape", "rank", "element", "attribute", "element_type", "use_count", "dim", "!",
                                   " + ", " - ", " * ", " % ", " && ", " || ", " == ", " != ", " < ", " <= ", " > ", " >= "};
  // clang-format on
  if (query.kind == Kind::Computed) return concat('"', query.text, '"');
  const Question question = query.question;
  const char* word = words[static_cast<std::size_t>(question)];
  if (question == Question::Integer) return concat(*query.integer);
  if (question == Question::Element) return concat(word, '(', query.name, ", ", *query.integer, ')');
  if (query.parts.empty()) return concat(word, '(', query.name, query.text.empty() ? "" : ", ", query.text, ')');
  if (question == Question::Not) return concat(word, '(', spelling(*query.parts[0]), ')');
  if (question == Question::Axis) return concat(word, '(', query.parts[0]->name, ", ", spelling(*query.parts[1]), ')');
  const std::string both = concat(spelling(*query.parts[0]), word, spelling(*query.parts[1]));
  return question < Question::Equal ? concat('(', both, ')') : both;
}

}  // namespace dimguard::detail::matching
