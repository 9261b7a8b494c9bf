// Whether a replacement bakes in a dimension. `1 / sqrt(n)` has no formula, so its contents can't be compared with a
// constant's; but they depend on `n`, and a constant's do not.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "dimguard/rewrite/impl/value_range.hpp"

namespace dimguard::detail {

class SizeDependence {
 public:
  SizeDependence(ProgramState& state, const GraphData& graph) : state_(state), facts_(*graph.facts) {}

  /// Why `new_value` can't stand in for `old_value`; empty if it can.
  std::string loss(ValueData& old_value, ValueData& new_value) {
    // Formulas have been compared already.
    if (old_value.constant || has_exact_elements(old_value) || old_value.producer == nullptr) return {};
    if (!is_of_sizes_alone(state_, old_value)) return loss_in_operand(old_value, new_value);

    // Most replacements read what the old value read, and then nothing further up needs a look.
    Walk near;
    walk(new_value, near, [](const ValueData& value) { return value.graph != nullptr; });
    Walk beyond;
    walk(old_value, beyond, [&](const ValueData& value) { return near.seen.contains(value.id); });
    if (beyond.symbols.empty()) return {};

    Walk kept;
    walk(new_value, kept, [](const ValueData&) { return false; });
    Walk had{.proofs = ValueRanges(facts_, {})};
    walk(old_value, had, [&](const ValueData& value) { return kept.seen.contains(value.id); });
    for (const Symbol* symbol : had.symbols) {
      if (std::find(kept.symbols.begin(), kept.symbols.end(), symbol) != kept.symbols.end()) continue;
      return concat(quote(old_value.name), " is computed from the size ", quote(symbol->name),
                    ", and the replacement is not; compute it at run time, with size_value(dim)");
    }
    return {};
  }

 private:
  struct Walk {
    std::optional<ValueRanges> proofs{};            ///< if given, what they show to be constant depends on nothing
    boost::unordered_flat_set<std::size_t> seen{};  ///< ids of values
    std::vector<const Symbol*> symbols{};
  };

  /// `x * f(n)` to `x * 0.125` replaces `f(n)`, for one of its readers.
  std::string loss_in_operand(const ValueData& old_value, const ValueData& new_value) {
    const NodeData& was = *old_value.producer;
    const NodeData* is = new_value.graph == nullptr ? new_value.producer : nullptr;
    if (is == nullptr || is->op != was.op || is->inputs.size() != 2 || was.inputs.size() != 2) return {};
    if (was.op != op::Add && was.op != op::Sub && was.op != op::Mul && was.op != op::Div && was.op != op::Pow)
      return {};
    for (const std::size_t old_side : {0U, 1U}) {
      for (const std::size_t new_side : {0U, 1U}) {
        if (was.inputs[old_side].value != is->inputs[new_side].value) continue;
        ValueData* before = was.inputs[1 - old_side].value;
        ValueData* after = is->inputs[1 - new_side].value;
        if (before == nullptr || after == nullptr || !is_of_sizes_alone(state_, *before)) return {};
        if (!has_exact_elements(*before)) return loss(*before, *after);
        Walk had;
        walk(*before, had, [](const ValueData&) { return false; });
        if (had.symbols.empty() || !after->constant) return {};
        return concat(quote(before->name), " is computed from the size ", quote(had.symbols[0]->name),
                      ", and the replacement has a constant in its place");
      }
    }
    return {};
  }

  void note(Dim dim, Walk& walk) const {
    for (const Symbol* symbol : symbols_of(facts_.simplify(dim))) {
      const bool is_new = std::find(walk.symbols.begin(), walk.symbols.end(), symbol) == walk.symbols.end();
      if (is_new && symbol->kind == SymbolKind::Input) walk.symbols.push_back(symbol);
    }
  }

  /// A sum over an axis, or its last element, depends on the size that it consumes.
  void note_consumed_sizes(const ValueData& input, const ValueData& output, Walk& walk) const {
    if (!input.type.shape.ranked()) return;
    const Op code = output.producer->op;
    const bool spreads = code == op::Softmax || code == op::LogSoftmax || code == op::LpNormalization;
    Walk kept;
    if (output.type.shape.ranked() && !spreads) {
      for (const Dim size : output.type.shape) note(size, kept);
    }
    Walk all;
    for (const Dim size : input.type.shape) note(size, all);
    for (const Symbol* symbol : all.symbols) {
      if (std::find(kept.symbols.begin(), kept.symbols.end(), symbol) == kept.symbols.end()) note(symbol->dim, walk);
    }
  }

  /// Whether input `index` only says how large the result is. Each element of `Range(0, n)` is the same at every `n`.
  static bool only_sets_size(Op code, std::size_t index) {
    if (has_trait(code, Trait::Rearrangement) || code == op::Split || code == op::CastLike) return index > 0;
    return code == op::ConstantOfShape || (code == op::Range && index == 1) || (code == op::Slice && index == 2);
  }

  /// Collects the input dimensions on which the contents of `root` depend, but for what is behind a `stop`.
  template <class Stop>
  void walk(ValueData& root, Walk& walk, const Stop& stop) const {
    std::vector<ValueData*> pending{&root};
    while (!pending.empty()) {
      ValueData& value = *pending.back();
      pending.pop_back();
      if (value.constant || !walk.seen.insert(value.id).second || stop(value)) continue;
      if (has_exact_elements(value)) {
        for (const Dim element : value.elements->values) note(element, walk);
      } else if (const MaybeRange range = walk.proofs ? walk.proofs->of(&value) : MaybeRange();
                 range && range->is_single()) {
        note(range->least, walk);
      } else if (value.producer != nullptr) {
        step_up(value, walk, pending);
      }
    }
  }

  void step_up(const ValueData& value, Walk& walk, std::vector<ValueData*>& pending) const {
    const NodeData& node = *value.producer;
    if (node.has_subgraphs) return collect_sources(value, pending);
    const MaybeRange choice =
        node.op == op::Where && walk.proofs ? walk.proofs->of(node.inputs[0].value) : MaybeRange();
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      ValueData* input = node.inputs[i].value;
      if (input == nullptr || only_sets_size(node.op, i)) continue;
      if (choice && ((i == 1 && choice->most.is(0)) || (i == 2 && choice->least.is(1)))) continue;
      if (!has_trait(node.op, Trait::Rearrangement)) note_consumed_sizes(*input, value, walk);
      if (node.op != op::Shape && node.op != op::Size && node.op != op::EyeLike) pending.push_back(input);
    }
  }

  ProgramState& state_;
  const Facts& facts_;
};

}  // namespace dimguard::detail
