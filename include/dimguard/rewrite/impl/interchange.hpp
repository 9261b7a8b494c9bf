// Whether one value may stand in for another without changing any shape downstream. Later shapes depend on a value's
// type and, if it is small, on its contents: Reshape(x, [1, 32, 256]) freezes a batch through the contents alone.
#pragma once

#include <algorithm>

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/program/impl/state.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

inline bool provably_same_shape(const Facts& facts, const Shape& a, const Shape& b) {
  if (!a.ranked() || !b.ranked()) return a.identity() != 0 && a.identity() == b.identity();
  const auto equal = [&](Dim x, Dim y) { return identical(x, y) || facts.proven(x == y); };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), equal);
}

inline bool provably_same_type(const Facts& facts, const Type& a, const Type& b) {
  if (a.kind != b.kind || a.optional != b.optional || a.element != b.element || a.other != b.other) return false;
  if (a.kind != Type::Kind::Sequence) return provably_same_shape(facts, a.shape, b.shape);
  if (a.items == b.items) return true;
  if (!a.items || !b.items || !a.items->each || !b.items->each) return false;
  return std::equal(a.items->each->begin(), a.items->each->end(), b.items->each->begin(), b.items->each->end(),
                    [&](const Shape& x, const Shape& y) { return provably_same_shape(facts, x, y); });
}

/// Whether a constant replaces a deterministic result of constants. Its open sizes and contents are then fixed
/// numbers that we merely did not know, so learning them narrows no dimension.
inline bool is_evaluation(const Facts& facts, const ValueData& old_value, const ValueData& new_value) {
  if (!new_value.constant || old_value.constant || old_value.producer == nullptr) return false;
  std::vector<ValueData*> operands;
  collect_dependencies(*old_value.producer, operands);
  if (!std::all_of(operands.begin(), operands.end(), [](const ValueData* operand) { return operand->constant; }))
    return false;
  const Type& was = old_value.type;
  const Type& is = new_value.type;
  if (was.kind == Type::Kind::Sequence || was.kind == Type::Kind::Other || was.optional) return false;
  if (was.element != ElementType::Undefined && was.element != is.element) return false;
  if (was.shape.ranked() && facts.decide(was.shape == is.shape) == Truth::False) return false;
  if (old_value.elements && new_value.elements && !is_floating(is.element)) {
    const Dims& a = old_value.elements->values;
    const Dims& b = new_value.elements->values;
    const auto possible = [&](Dim x, Dim y) { return facts.decide(x == y) != Truth::False; };
    if (!std::equal(a.begin(), a.end(), b.begin(), b.end(), possible)) return false;
  }
  return is_deterministic(Node(old_value.producer));
}

/// Whether `element` is only a name for whatever some tensor holds at run time.
inline bool is_placeholder(const ProgramState& state, Dim element) {
  const Symbol* symbol = as_symbol(element);
  return symbol != nullptr && symbol->kind != SymbolKind::Input && state.inference.origin(*symbol).is_element;
}

inline bool provably_same_fraction(const Facts& facts, Dim a, std::int64_t a_over, Dim b, std::int64_t b_over) {
  if (a_over == b_over) return identical(a, b) || facts.proven(a == b);
  try {
    return facts.proven(a * b_over == b * a_over);
  } catch (const LimitError&) {
    return false;
  }
}

inline bool provably_same_contents(const ProgramState& state, const Facts& facts, const ValueData& old_value,
                                   const ValueData& new_value) {
  if (old_value.constant && new_value.constant) {
    return old_value.constant->count() > limits::symbolic_elements ||
           identical(*old_value.constant, *new_value.constant);
  }
  if (!old_value.elements) return !old_value.constant || old_value.constant->count() > limits::symbolic_elements;
  const Elements& was = *old_value.elements;
  const Elements* is = new_value.elements.get();
  if (is != nullptr && is->values.size() != was.values.size()) return false;
  for (std::size_t i = 0; i < was.values.size(); ++i) {
    const Dim element = facts.simplify(was.values[i]);
    if (is != nullptr && provably_same_fraction(facts, element, was.denominator, is->values[i], is->denominator))
      continue;
    if (new_value.constant && is == nullptr && constant(element) && new_value.constant->has_data()) {
      const double number = static_cast<double>(constant(element).value()) / static_cast<double>(was.denominator);
      if (new_value.constant->double_at(i) == number) continue;
    }
    const bool narrows = new_value.constant || (is != nullptr && is_exact(is->values[i]));
    if (narrows || !is_placeholder(state, element)) return false;
  }
  return true;
}

inline std::string describe_contents(const ValueData& value) {
  if (value.constant) return to_string(*value.constant);
  return value.elements ? concat('{', join(value.elements->values), '}') : "unknown contents";
}

/// Why `new_value` can't stand in for `old_value`; empty if it can.
inline std::string interchange_refusal(const ProgramState& state, const ValueData& old_value,
                                       const ValueData& new_value) {
  const Facts& facts = *old_value.graph->facts;
  const NodeData* producer = old_value.producer;
  if (producer != nullptr && producer->op == op::Identity && producer->inputs[0].value == &new_value) return {};
  const bool same_type = provably_same_type(facts, old_value.type, new_value.type);
  if (same_type && provably_same_contents(state, facts, old_value, new_value)) return {};
  if (is_evaluation(facts, old_value, new_value)) return {};
  if (same_type) {
    return concat(quote(old_value.name), " holds ", describe_contents(old_value), ", and the replacement's ",
                  describe_contents(new_value), " are not provably the same");
  }
  return concat(quote(old_value.name), " is ", old_value.type, ", and the replacement's ", new_value.type,
                " is not provably the same");
}

/// Once two values are known to be equal: learns that their sizes and contents are, so that the formulas downstream,
/// which speak of the old one's unknowns, stay true. Returns whether the new one tells its readers more.
inline bool learn_from_replacement(Facts& facts, const ValueData& old_value, ValueData& new_value) {
  bool tells_more = false;
  const auto unify = [&](std::span<const Dim> was, std::span<const Dim> is) {
    for (std::size_t i = 0; i < std::min(was.size(), is.size()); ++i) {
      if (identical(was[i], is[i]) || facts.proven(was[i] == is[i])) continue;
      facts.assume(was[i] == is[i]);
      tells_more = true;
    }
  };
  const Shape& was = old_value.type.shape;
  const Shape& is = new_value.type.shape;
  if (was.ranked() && is.ranked()) unify(was.dims(), is.dims());
  if (old_value.elements && new_value.elements && old_value.elements->denominator == new_value.elements->denominator) {
    unify(old_value.elements->values, new_value.elements->values);
  }
  const bool same_scope = old_value.graph == new_value.graph;
  if (old_value.elements && !new_value.elements && !new_value.constant && same_scope)
    new_value.elements = old_value.elements;
  const bool small_constant = new_value.constant && new_value.constant->count() <= limits::symbolic_elements;
  return tells_more || (is.ranked() && !was.ranked()) || old_value.type.element != new_value.type.element ||
         (!old_value.elements && (new_value.elements || (small_constant && !old_value.constant)));
}

}  // namespace dimguard::detail
