#pragma once

#include <algorithm>

#include "dimguard/infer/impl/rules/control_flow_iteration.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

inline Dim with_symbol_replaced(Dim formula, Dim symbol, Dim value) {
  return substitute(formula, [&](const Symbol& found) { return identical(found.dim, symbol) ? value : found.dim; });
}

/// All that is sure to last from one iteration to the next.
inline Inferred kind_and_element(const Type& type) {
  Inferred bare{type};
  bare.type.shape = {};
  if (bare.type.items) bare.type.items = std::make_shared<SequenceItems>();
  return bare;
}

DIMGUARD_INLINE Iteration::Iteration(ShapeContext& context, GraphData& body)
    : context_(context), body_(body), first_local_(frame_of(context).ledger.symbols.symbol_count()) {}

DIMGUARD_INLINE bool Iteration::is_local(Dim size) const { return has_symbol_since(size, first_local_); }

DIMGUARD_INLINE bool Iteration::run(std::vector<Inferred> inputs, std::span<const Carried> carried, Cond entered,
                                    Cond within) {
  // Each pass gives up something, but a shift register gives up only one value in each.
  constexpr int most_passes = 12;
  RuleFrame& frame = frame_of(context_);
  Engine& engine = frame.engine;
  std::vector<Cond>* const unproven = frame.scope.unproven;
  const std::size_t unproven_before = unproven != nullptr ? unproven->size() : 0;
  initial_ = inputs;
  supposed_ = std::move(inputs);

  std::optional<std::string> failure;
  for (int pass = 1;; ++pass) {
    const bool is_last = pass == most_passes || !engine.afford(body_);
    if (is_last) {
      for (const Carried value : carried) supposed_[value.input] = kind_and_element(supposed_[value.input].type);
    }
    if (unproven != nullptr) unproven->resize(unproven_before, Cond(true));
    const bool is_entered = engine.open_scope(frame, body_).assume(entered && within);
    failure = engine.infer_subgraph(frame, body_, supposed_);
    // What was supposed is true of the first iteration, so if that can't run, none does.
    runs_ = is_entered && !failure;
    if (pass == 1) {
      for (std::size_t i = 0; i < body_.result->inputs.size(); ++i) {
        first_outputs_.push_back(graph_output(body_, i).type.shape);
      }
    }
    if (!runs_ || is_last) break;
    bool has_widened = false;
    for (const Carried value : carried) has_widened |= widen(supposed_[value.input], graph_output(body_, value.output));
    if (!has_widened) break;
  }
  engine.mark_varying(body_, first_local_);
  if (failure && context_.proven(entered)) context_.fail("in its body, ", *failure);
  return runs_;
}

DIMGUARD_INLINE bool Iteration::widen(Inferred& supposed, const Inferred& next) {
  bool has_widened = false;
  if (supposed.elements) {
    const auto is_kept = [&](Dim a, Dim b) { return body_.facts->proven(a == b); };
    const Dims& values = supposed.elements->values;
    has_widened =
        !next.elements || next.elements->denominator != supposed.elements->denominator ||
        !std::equal(values.begin(), values.end(), next.elements->values.begin(), next.elements->values.end(), is_kept);
  }
  Type& type = supposed.type;
  if (next.type.optional && !type.optional) type.optional = has_widened = true;
  if (type.kind == Type::Kind::Sequence) {
    has_widened |= widen_items(type, items_of(next.type));
  } else if (type.shape.ranked() && next.type.shape.has_rank(type.shape.rank())) {
    Dims dims = type.shape.to_dims();
    for (std::size_t axis = 0; axis < dims.size(); ++axis) has_widened |= widen_size(dims[axis], next.type.shape[axis]);
    type.shape = dims;
  } else if (type.shape.ranked() ||
             (type.shape.identity() != 0 && type.shape.identity() != next.type.shape.identity())) {
    type.shape = {};
    has_widened = true;
  }
  if (has_widened) supposed.elements = nullptr;
  return has_widened;
}

DIMGUARD_INLINE bool Iteration::widen_size(Dim& supposed, Dim next) {
  if (is_local(supposed) || identical(supposed, next) || body_.facts->proven(supposed == next)) return false;
  supposed = context_.unknown_size();
  return true;
}

DIMGUARD_INLINE bool Iteration::widen_items(Type& supposed, const SequenceItems& next) {
  SequenceItems items = items_of(supposed);
  const bool was_empty = items.length && items.length->is(0);
  bool has_widened = items.each.has_value();
  items.each.reset();
  if (items.length) has_widened |= widen_size(*items.length, next.length ? *next.length : context_.unknown_size());

  if (next.length && next.length->is(0)) {
    // Whatever is said about all items is true of an empty sequence.
  } else if (was_empty) {
    items.common = next.common;
    if (items.common) {
      for (std::optional<Dim>& size : *items.common) {
        if (size && is_local(*size)) size.reset();
      }
    }
  } else if (items.common && next.common && next.common->size() == items.common->size()) {
    for (std::size_t axis = 0; axis < items.common->size(); ++axis) {
      std::optional<Dim>& size = (*items.common)[axis];
      const std::optional<Dim>& then = (*next.common)[axis];
      if (!size || (then && body_.facts->proven(*size == *then))) continue;
      size.reset();
      has_widened = true;
    }
  } else if (items.common) {
    items.common.reset();
    has_widened = true;
  }
  supposed.items = std::make_shared<SequenceItems>(std::move(items));
  return has_widened;
}

DIMGUARD_INLINE Dim Iteration::size_left_open(Dim formula) {
  for (const Symbol* symbol : symbols_of(formula)) {
    if (symbol->kind == SymbolKind::Unknown) return context_.unknown_size();
  }
  return context_.data_dependent_size();
}

DIMGUARD_INLINE Dim Iteration::final_size(Dim first, Dim current, std::optional<Dim> next, Dim trips) {
  if (!is_local(current)) return first;
  if (!next) return context_.unknown_size();
  // The body's facts may have respelled `current` within `next`; they hold whenever a step is made.
  const Dim step = body_.facts->simplify(*next - current);
  if (!is_local(step)) return first + trips * step;
  // A size that settles after one iteration, as a broadcast does.
  const Dim second = with_symbol_replaced(*next, current, first);
  if (!is_local(second)) {
    const Dim third = with_symbol_replaced(*next, current, second);
    if (!is_local(third) && (context_.proven(trips <= 1) || context_.proven(third == second))) {
      return select(trips >= 1, second, first);
    }
  }
  return size_left_open(*next);
}

DIMGUARD_INLINE Inferred Iteration::final_value(Carried carried, Dim trips) {
  const Inferred& first = initial_[carried.input];
  if (!runs_ || context_.proven(trips == 0)) return first;
  Inferred last = supposed_[carried.input];
  Type& type = last.type;
  const Type next = graph_output(body_, carried.output).type;
  if (type.kind == Type::Kind::Unknown && next.kind != Type::Kind::Unknown) return kind_and_element(next);
  if (type.element == ElementType::Undefined) type.element = next.element;
  if (next.kind != Type::Kind::Unknown) type.optional = next.optional;

  if (type.kind == Type::Kind::Sequence) {
    SequenceItems items = items_of(type);
    const std::optional<Dim>& first_length = items_of(first.type).length;
    if (items.length && first_length)
      items.length = final_size(*first_length, *items.length, items_of(next).length, trips);
    type.items = std::make_shared<SequenceItems>(std::move(items));
  } else if (type.shape.ranked()) {
    Dims dims = type.shape.to_dims();
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      dims[axis] = final_size(first.type.shape[axis], dims[axis], next.shape[axis], trips);
    }
    type.shape = dims;
  } else if (next.shape.ranked() && context_.proven(trips >= 1)) {
    Dims dims = next.shape.to_dims();
    for (Dim& size : dims) {
      if (is_local(size)) size = size_left_open(size);
    }
    type.shape = dims;
  }
  return last;
}

DIMGUARD_INLINE Shape Iteration::stacked_item(std::size_t output, std::optional<Dim> counter) {
  if (!runs_ || !first_outputs_[output].ranked()) return {};
  Dims dims = first_outputs_[output].to_dims();
  for (Dim& size : dims) {
    if (counter && is_local(size)) size = with_symbol_replaced(size, *counter, 0);
    if (is_local(size)) size = size_left_open(size);
  }
  return dims;
}

}  // namespace dimguard::detail
