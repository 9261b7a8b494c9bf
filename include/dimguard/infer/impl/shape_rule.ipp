#pragma once

#include "dimguard/infer/impl/rule_frame.hpp"
#include "dimguard/infer/shape_rule.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard {
namespace detail {

/// Learns a requirement, or collects that of a proposed node. False if it can't hold.
inline bool state_requirement(RuleFrame& frame, Cond cond) {
  Facts& facts = *frame.scope.facts;
  const Truth truth = facts.decide(cond);
  if (truth != Truth::Unknown) return truth == Truth::True;
  const Cond plain = facts.simplify(cond);
  if (frame.scope.unproven != nullptr) {
    frame.scope.unproven->push_back(plain);
    return true;
  }
  if (!learn(frame.ledger, frame.scope, cond)) return false;
  if (&facts == frame.ledger.model.main->facts.get()) {
    frame.ledger.requirements.push_back({plain, frame.scope.outermost});
  }
  return true;
}

inline Interval element_bounds(ElementType type) {
  if (type == ElementType::Bool) return {0, 1};
  const std::size_t bits = bit_width(type) - (is_signed(type) ? 1 : 0);
  if (bits >= 63) return is_signed(type) ? Interval{} : any_size;
  const std::int64_t limit = std::int64_t{1} << bits;
  return {is_signed(type) ? -limit : 0, limit - 1};
}

}  // namespace detail

DIMGUARD_INLINE Value ShapeContext::input(std::size_t index) const {
  const Value value = node_.input(index);
  if (!value) fail("input ", index, " is missing");
  return value;
}

DIMGUARD_INLINE const Dims* ShapeContext::elements_or_symbols(std::size_t index) {
  const Value value = input(index);
  if (const Dims* known = value.elements()) return known;
  const ElementType type = value.element_type();
  if (!value.type().is_tensor() || !(is_integer(type) || type == ElementType::Bool)) return nullptr;
  const std::optional<std::size_t> count = detail::followed_element_count(value.shape());
  if (!count) return nullptr;

  detail::Ledger& ledger = frame_->ledger;
  auto elements = std::make_shared<detail::Elements>();
  for (std::size_t i = 0; i < *count; ++i) {
    elements->values.push_back(ledger.fresh(detail::SymbolKind::DataDependent, detail::element_bounds(type)));
    ledger.record(ledger.symbols.symbol_count() - 1).origin = {&frame_->node, detail::data_of(value), i, true};
  }
  detail::data_of(value)->elements = std::move(elements);
  return value.elements();
}

DIMGUARD_INLINE void ShapeContext::set_output(std::size_t index, Type type) {
  detail::ValueData* output = detail::data_of(node_.output(index));
  if (output == nullptr) return;
  if (type.shape.ranked()) {
    frame_->scope.facts->respell(type.shape);
    type.shape = frame_->ledger.shared(type.shape);
    for (const Dim size : type.shape) {
      if (constant(size) && constant(size).value() < 0) fail("output ", index, " would have the shape ", type.shape);
    }
    if (type.shape.rank() > limits::rank) type.shape = {};
  }
  output->type = std::move(type);
}

DIMGUARD_INLINE void ShapeContext::set_elements(std::size_t index, Dims elements) {
  detail::ValueData* output = detail::data_of(node_.output(index));
  if (output == nullptr || !output->type.is_tensor()) return;
  if (detail::followed_element_count(output->type.shape) != elements.size()) return;
  output->elements = std::make_shared<detail::Elements>(detail::Elements{std::move(elements)});
}

DIMGUARD_INLINE void ShapeContext::require(Cond cond) {
  if (identical(cond, Cond(true)) || detail::state_requirement(*frame_, cond)) return;
  if (identical(cond, Cond(false))) fail("the sizes do not fit");
  fail("it needs ", cond, ", which can't hold");
}

DIMGUARD_INLINE Dim ShapeContext::unify(Dim a, Dim b) {
  if (identical(a, b)) return a;
  if (!detail::state_requirement(*frame_, a == b)) fail("the sizes ", a, " and ", b, " must be equal, and can't be");
  return simplify(constant(b) || (detail::is_exact(b) && !detail::is_exact(a)) ? b : a);
}

DIMGUARD_INLINE Truth ShapeContext::decide(Cond cond) const { return frame_->scope.facts->decide(cond); }
DIMGUARD_INLINE Dim ShapeContext::simplify(Dim dim) const { return frame_->scope.facts->simplify(dim); }

DIMGUARD_INLINE Dim ShapeContext::data_dependent_size(Dim least, std::optional<Dim> most) {
  detail::Facts& facts = *frame_->scope.facts;
  if (most && proven(least == *most)) return simplify(least);
  // Some size lies between the bounds, so assuming both would teach a proposed node's `least <= most`.
  if (most && !proven(least <= *most) && (frame_->scope.unproven != nullptr || proven(least > *most))) most.reset();

  // A symbol's own bounds hold in every scope, so they must not rest on the facts of this one.
  detail::Interval bounds = detail::any_size;
  if (const std::int64_t floor = detail::bounds_of(least).min; floor > 0) bounds.min = floor;
  if (most && detail::bounds_of(*most).max >= bounds.min) bounds.max = detail::bounds_of(*most).max;
  const Dim size = frame_->ledger.fresh(detail::SymbolKind::DataDependent, bounds);
  if (!constant(least)) facts.assume(size >= least);
  if (most && !constant(*most)) facts.assume(size <= *most);
  return size;
}

DIMGUARD_INLINE Dim ShapeContext::unknown_size() { return frame_->ledger.fresh(detail::SymbolKind::Unknown); }

DIMGUARD_INLINE void ShapeContext::throw_invalid(const std::string& reason) const {
  constexpr std::size_t most_listed = 8;
  std::string message = detail::concat(node_.label(), ": ", reason);
  std::size_t listed = 0;
  for (const Value value : node_.inputs()) {
    if (!value) continue;
    if (++listed > most_listed) break;
    message += detail::concat(listed == 1 ? " (inputs: " : ", ", detail::quote(value.name()), ' ', value.type());
  }
  if (listed > 0) message += listed > most_listed ? ", ...)" : ")";
  throw ModelError(detail::printable(message));
}

DIMGUARD_INLINE ShapeRules& ShapeRules::add(Op op, ShapeRule rule) {
  table_.add(op, std::move(rule));
  return *this;
}

DIMGUARD_INLINE ShapeRules& ShapeRules::add(std::string domain, std::string op_type, ShapeRule rule, int newest) {
  table_.add(std::move(domain), std::move(op_type), std::move(rule), newest);
  return *this;
}

DIMGUARD_INLINE const ShapeRule* ShapeRules::find(Node node) const { return table_.find(node); }

}  // namespace dimguard
