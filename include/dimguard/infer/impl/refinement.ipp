#pragma once

#include <map>

#include "dimguard/infer/impl/refinement.hpp"
#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

/// Combines two true descriptions of a value: the earlier one, and the one just inferred.
class Reconciler {
 public:
  Reconciler(Ledger& ledger, const InferenceScope& scope)
      : ledger_(ledger), scope_(scope), first_new_symbol_(ledger.symbols.symbol_count()) {}

  /// Whether the value is now known better, or spelled differently.
  bool merge(const Inferred& old, ValueData& value) {
    bool improved = merge_type(old.type, value.type);
    if (!old.elements) return improved || value.elements != nullptr;
    Elements merged = *old.elements;
    if (value.elements && value.elements->denominator == merged.denominator) {
      improved |= merge_sizes(merged.values, value.elements->values);
    }
    value.elements = std::make_shared<Elements>(std::move(merged));
    return improved;
  }

 private:
  bool merge_type(const Type& old, Type& now) {
    if (now.kind == Type::Kind::Unknown || (old.kind != Type::Kind::Unknown && old.kind != now.kind)) {
      now = old;
      return false;
    }
    if (now.element == ElementType::Undefined) now.element = old.element;
    bool improved = old.kind != now.kind || old.element != now.element;
    if (old.items && now.items) {
      improved |= merge_items(*old.items, now);
    } else if (now.kind == Type::Kind::Tensor && !old.shape.ranked()) {
      improved |= now.shape.ranked();
      if (!now.shape.ranked() && old.shape.identity() != 0) now.shape = old.shape;
    } else if (old.shape.ranked()) {
      Dims dims = old.shape.to_dims();
      const bool changed = now.shape.ranked() && merge_sizes(dims, now.shape.dims());
      now.shape = changed ? Shape(dims) : old.shape;
      improved |= changed;
    }
    return improved;
  }

  bool merge_items(const SequenceItems& old, Type& now) {
    SequenceItems items = *now.items;
    if (old.length && items.length) items.length = merge_size(*old.length, *items.length);
    if (!items.each) items.each = old.each;
    if (!items.common) items.common = old.common;
    now.items = std::make_shared<SequenceItems>(std::move(items));
    return true;  // sequences are few: their readers are simply inferred again
  }

  bool merge_sizes(Dims& sizes, std::span<const Dim> now) {
    if (sizes.size() != now.size()) return false;
    bool changed = false;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const Dim merged = merge_size(sizes[i], now[i]);
      changed |= !identical(merged, sizes[i]);
      sizes[i] = merged;
    }
    return changed;
  }

  Dim merge_size(Dim old, Dim now) {
    if (identical(old, now)) return old;
    const Facts& facts = *scope_.facts;
    // A symbol made just now is only another name for what was not known before either.
    if (has_symbol_since(now, first_new_symbol_)) return facts.simplify(old);
    if (!facts.proven(old == now) && !learn(ledger_, scope_, old == now)) return old;
    return facts.simplify(is_exact(old) && !constant(now) ? old : now);
  }

  Ledger& ledger_;
  InferenceScope scope_;
  std::uint32_t first_new_symbol_;
};

/// Nodes to infer again, earliest first, and those of a subgraph before its owner.
class RefinementQueue {
 public:
  void push(NodeData* node) {
    if (node->graph != nullptr && node == node->graph->result) node = node->graph->owner;
    if (node == nullptr || node->graph == nullptr || !node->graph->facts) return;
    std::vector<std::uint64_t> place{UINT64_MAX, node->id};
    for (const NodeData* at = node; at != nullptr && at->graph != nullptr; at = at->graph->owner) {
      place.insert(place.begin(), at->position);
    }
    waiting_.emplace(std::move(place), node);
  }
  NodeData* pop() { return waiting_.empty() ? nullptr : waiting_.extract(waiting_.begin()).mapped(); }

 private:
  std::map<std::vector<std::uint64_t>, NodeData*> waiting_;
};

DIMGUARD_INLINE void refine_nodes(Engine& engine, std::span<NodeData* const> nodes) {
  RefinementQueue queue;
  for (NodeData* node : nodes) queue.push(node);
  const GraphData& main = *engine.ledger.model.main;
  std::vector<Inferred> before;
  while (NodeData* node = queue.pop()) {
    before.clear();
    for (const ValueData* output : node->outputs) {
      before.push_back(output == nullptr ? Inferred{} : Inferred{output->type, output->elements});
    }
    const InferenceScope scope{.facts = node->graph->facts.get(), .outermost = ancestor_in(main, *node)};
    Reconciler reconciler(engine.ledger, scope);
    std::optional<std::string> failure;
    try {
      engine.infer_node(*node, scope);
    } catch (const ModelError& error) {
      failure = error.what();
    }
    for (std::size_t i = 0; i < before.size(); ++i) {
      ValueData* output = node->outputs[i];
      if (output == nullptr || !reconciler.merge(before[i], *output)) continue;
      for (const Use& use : output->uses) queue.push(use.node);
    }
    if (failure && node->graph == &main) throw ModelError(*failure);
  }
}

}  // namespace dimguard::detail
