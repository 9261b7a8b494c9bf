#pragma once

#include <algorithm>

#include "dimguard/infer/impl/explain.hpp"
#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

/// Appends the parts of a conjunction that speak of input dimensions only.
inline void split_conditions(Dim holds, const NodeData* node, std::vector<Requirement>& out) {
  const Syntax syntax = syntax_of(holds);
  if (syntax.kind == Syntax::And) {
    for (const Dim part : syntax.operands) split_conditions(part, node, out);
  } else if (is_exact(holds) && !constant(holds)) {
    out.push_back({holds != 0, node});
  }
}

/// Drops what the later conditions imply, in linear time. Each was recorded because the earlier ones did not imply it.
inline void drop_implied_by_later(std::vector<Requirement>& conditions, SymbolTable& symbols) {
  Facts later(symbols);
  std::vector<Requirement> kept;
  for (std::size_t i = conditions.size(); i-- > 0;) {
    if (later.proven(conditions[i].cond)) continue;
    later.assume(conditions[i].cond);
    kept.push_back(conditions[i]);
  }
  conditions.assign(kept.rbegin(), kept.rend());
}

inline bool has_all_symbols_of(Cond whole, Cond part) {
  const std::vector<const Symbol*> all = symbols_of(whole);
  const std::vector<const Symbol*> some = symbols_of(part);
  return std::all_of(some.begin(), some.end(),
                     [&](const Symbol* each) { return std::count(all.begin(), all.end(), each); });
}

/// Respells each condition given the others, or drops it. Either keeps their conjunction the same. Among many, only
/// those about its own symbols are used.
inline void simplify_among_others(std::vector<Requirement>& conditions, SymbolTable& symbols) {
  const bool are_few = conditions.size() <= 12;
  for (std::size_t i = conditions.size(); i-- > 0;) {
    Facts others(symbols);
    for (std::size_t k = 0; k < conditions.size(); ++k) {
      const Cond other = conditions[k].cond;
      if (k != i && (are_few || has_all_symbols_of(conditions[i].cond, other))) others.assume(other);
    }
    if (others.proven(conditions[i].cond)) {
      conditions.erase(conditions.begin() + static_cast<std::ptrdiff_t>(i));
    } else if (const Cond plain = others.simplify(conditions[i].cond); is_exact(indicator(plain))) {
      conditions[i].cond = plain;
    }
  }
}

DIMGUARD_INLINE std::vector<Requirement> input_conditions(const Inference& inference) {
  constexpr std::size_t most_compared_in_pairs = 48;
  std::vector<Requirement> conditions;
  for (const Requirement& requirement : inference.requirements()) {
    split_conditions(indicator(requirement.cond), requirement.node, conditions);
  }
  drop_implied_by_later(conditions, inference.symbols());
  if (conditions.size() <= most_compared_in_pairs) simplify_among_others(conditions, inference.symbols());
  return conditions;
}

DIMGUARD_INLINE std::string to_string(Loss loss) {
  constexpr const char* names[] = {"undeclared-input", "no-rule", "data-dependent", "gap"};
  return names[static_cast<std::size_t>(loss)];
}

/// Follows open shapes down the main graph, remembering for each who lost it.
class LossTracer {
 public:
  LossTracer(const Model& model, const Inference& inference) : inference_(inference), place_(model.value_ids(), none) {}

  void visit_input(const ValueData& input) {
    if (is_open(input.type)) add({&input, nullptr, Loss::UndeclaredInput});
  }

  void visit_output(const ValueData& value) {
    if (!is_open(value.type)) return;
    const NodeData& node = *value.producer;
    const Symbol* symbol = oldest_open_symbol(value.type);
    const NodeData* maker = symbol != nullptr ? inference_.origin(*symbol).node : nullptr;
    if (maker == nullptr) maker = &node;

    if (!inference_.has_rule(*maker)) return add({&value, maker, Loss::NoRule});
    if (symbol != nullptr && symbol->kind == SymbolKind::DataDependent) {
      return add({&value, maker, Loss::DataDependent});
    }
    // A rule that is given an open shape has not lost it, even if it makes a new symbol for it.
    const OpenValue* cause = first_open_dependency(*maker);
    add(cause != nullptr ? OpenValue{&value, cause->node, cause->loss} : OpenValue{&value, maker, Loss::Gap});
  }

  std::vector<OpenValue> found;

 private:
  static constexpr std::size_t none = SIZE_MAX;

  static bool lacks_rank(const Type& type) {
    if (type.kind == Type::Kind::Other) return false;
    if (type.kind != Type::Kind::Sequence) return !type.shape.ranked();
    return !type.items || !(type.items->each || type.items->common);
  }

  static const Symbol* oldest_open_symbol(const Type& type) {
    const Symbol* oldest = nullptr;
    const auto search = [&](const Shape& shape) {
      if (!shape.ranked()) return;
      for (const Dim size : shape) {
        if (is_exact(size)) continue;
        for (const Symbol* symbol : symbols_of(size)) {
          if (symbol->kind != SymbolKind::Input && (oldest == nullptr || symbol->index < oldest->index))
            oldest = symbol;
        }
      }
    };
    search(type.shape);
    if (type.items && type.items->each) std::for_each(type.items->each->begin(), type.items->each->end(), search);
    return oldest;
  }

  static bool is_open(const Type& type) {
    if (type.kind == Type::Kind::Other) return false;
    if (type.element == ElementType::Undefined || lacks_rank(type) || oldest_open_symbol(type) != nullptr) return true;
    if (!type.items || type.items->each || !type.items->common) return false;
    const auto& common = *type.items->common;
    return std::any_of(common.begin(), common.end(), [](const auto& size) { return !size || !is_exact(*size); });
  }

  /// Prefers an input without a rank, which is the likelier cause.
  const OpenValue* first_open_dependency(const NodeData& node) {
    if (&node != searched_) {
      searched_ = &node;
      cause_ = none;
      std::vector<ValueData*> dependencies;
      collect_dependencies(node, dependencies);
      for (const ValueData* dependency : dependencies) {
        const std::size_t place = place_[dependency->id];
        if (place == none) continue;
        if (cause_ == none || (lacks_rank(dependency->type) && !lacks_rank(found[cause_].value->type))) cause_ = place;
      }
    }
    return cause_ == none ? nullptr : &found[cause_];
  }

  void add(OpenValue open) {
    place_[open.value->id] = found.size();
    found.push_back(open);
  }

  const Inference& inference_;
  std::vector<std::size_t> place_;      // in `found`, by value
  const NodeData* searched_ = nullptr;  // the outputs of one node share a search
  std::size_t cause_ = none;
};

DIMGUARD_INLINE std::vector<OpenValue> open_values(const Model& model, const Inference& inference) {
  LossTracer tracer(model, inference);
  for (const ValueData* input : model.main->inputs) tracer.visit_input(*input);
  for (const NodeData* node = model.main->first; node != nullptr; node = node->next) {
    for (const ValueData* output : node->outputs) {
      if (output != nullptr) tracer.visit_output(*output);
    }
  }
  return std::move(tracer.found);
}

}  // namespace dimguard::detail
