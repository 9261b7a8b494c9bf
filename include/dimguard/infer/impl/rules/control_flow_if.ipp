#pragma once

#include "dimguard/infer/impl/rules/control_flow.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {
namespace if_rule {

/// Describes the value that comes from either branch, without the symbols that the branches made.
class BranchJoiner {
 public:
  BranchJoiner(ShapeContext& context, Cond cond, const Facts& then_facts, const Facts& else_facts,
               std::uint32_t first_local)
      : context_(context), cond_(cond), then_facts_(then_facts), else_facts_(else_facts), first_local_(first_local) {}

  Inferred join(const Inferred& yes, const Inferred& no) {
    const Type& a = yes.type;
    const Type& b = no.type;
    // Both branches have the same kind and element type, so one may tell for the other.
    Inferred joined{a.kind == Type::Kind::Unknown ? b : a};
    Type& type = joined.type;
    if (type.element == ElementType::Undefined) type.element = b.element;
    type.optional = a.optional || b.optional;
    type.shape = join_shapes(a.shape, b.shape);
    if (type.kind == Type::Kind::Sequence) {
      type.items = std::make_shared<SequenceItems>(join_items(items_of(a), items_of(b)));
    }
    if (yes.elements && no.elements && identical(a.shape, b.shape)) {
      joined.elements = join_elements(*yes.elements, *no.elements);
    }
    return joined;
  }

 private:
  bool is_local(Dim size) const { return has_symbol_since(size, first_local_); }

  std::optional<Dim> formula(Dim yes, Dim no) const {
    // Where `n == 1` is the condition, the 1 of one branch is the `n` of the other.
    if (!is_local(no) && (identical(yes, no) || then_facts_.proven(yes == no))) return no;
    if (!is_local(yes) && else_facts_.proven(yes == no)) return yes;
    if (is_local(yes) || is_local(no) || is_local(indicator(cond_))) return std::nullopt;
    return select(cond_, yes, no);
  }

  Dim join_sizes(Dim yes, Dim no) {
    if (const std::optional<Dim> size = formula(yes, no)) return *size;
    for (const Dim size : {yes, no}) {
      for (const Symbol* symbol : symbols_of(size)) {
        if (symbol->kind == SymbolKind::Unknown) return context_.unknown_size();
      }
    }
    return context_.data_dependent_size();
  }

  Shape join_shapes(const Shape& yes, const Shape& no) {
    if (!yes.ranked()) {
      // An identity that a branch made is in no other branch, but one branch may stand for both.
      return yes.identity() == no.identity() && &then_facts_ != &else_facts_ ? yes : Shape();
    }
    if (!no.has_rank(yes.rank())) return {};
    Dims dims;
    for (std::size_t axis = 0; axis < yes.rank(); ++axis) dims.push_back(join_sizes(yes[axis], no[axis]));
    return dims;
  }

  SequenceItems join_items(const SequenceItems& yes, const SequenceItems& no) {
    SequenceItems items;
    if (yes.length && no.length) items.length = join_sizes(*yes.length, *no.length);
    if (yes.each && no.each && yes.each->size() == no.each->size()) {
      std::vector<Shape>& each = items.each.emplace();
      for (std::size_t i = 0; i < yes.each->size(); ++i) each.push_back(join_shapes((*yes.each)[i], (*no.each)[i]));
    }
    // Whatever is said about all items is true of an empty sequence.
    const auto& a = yes.length && yes.length->is(0) ? no.common : yes.common;
    const auto& b = no.length && no.length->is(0) ? yes.common : no.common;
    if (!a || !b || a->size() != b->size()) return items;
    CommonSizes& common = items.common.emplace();
    for (std::size_t axis = 0; axis < a->size(); ++axis) {
      const std::optional<Dim>& first = (*a)[axis];
      const std::optional<Dim>& second = (*b)[axis];
      common.push_back(first && second ? formula(*first, *second) : std::nullopt);
    }
    return items;
  }

  std::shared_ptr<const Elements> join_elements(const Elements& yes, const Elements& no) const {
    if (yes.denominator != no.denominator || yes.values.size() != no.values.size()) return nullptr;
    auto joined = std::make_shared<Elements>(Elements{{}, yes.denominator});
    for (std::size_t i = 0; i < yes.values.size(); ++i) {
      const std::optional<Dim> element = formula(yes.values[i], no.values[i]);
      if (!element) return nullptr;
      joined->values.push_back(*element);
    }
    return joined;
  }

  ShapeContext& context_;
  Cond cond_;
  const Facts& then_facts_;
  const Facts& else_facts_;
  std::uint32_t first_local_;
};

/// Infers a branch that is never taken. Nothing in it can fail, or needs a proof.
inline void infer_dead_branch(RuleFrame& frame, GraphData& branch) {
  std::vector<Cond> ignored;
  std::vector<Cond>* const unproven = frame.scope.unproven;
  if (unproven != nullptr) frame.scope.unproven = &ignored;
  frame.engine.open_scope(frame, branch);
  frame.engine.infer_subgraph(frame, branch);
  frame.scope.unproven = unproven;
}

/// Returns why the branch can't run, or nothing.
inline std::optional<std::string> infer_branch(RuleFrame& frame, GraphData& branch, Cond taken) {
  if (frame.engine.open_scope(frame, branch).assume(taken)) return frame.engine.infer_subgraph(frame, branch);
  infer_dead_branch(frame, branch);
  return concat(taken, " can't hold");
}

}  // namespace if_rule

DIMGUARD_INLINE void infer_if(ShapeContext& context) {
  using namespace if_rule;
  RuleFrame& frame = frame_of(context);
  const std::size_t outputs = context.node().output_count();
  GraphData& then_branch = checked_subgraph(context, "then_branch", 0, outputs);
  GraphData& else_branch = checked_subgraph(context, "else_branch", 0, outputs);
  const Dims* flag = context.elements_or_symbols(0);
  if (flag != nullptr && flag->size() != 1) context.fail("the condition must have one element");

  if (const Truth truth = flag != nullptr ? context.decide(flag->front() != 0) : Truth::Unknown;
      truth != Truth::Unknown) {
    GraphData& taken = truth == Truth::True ? then_branch : else_branch;
    frame.engine.share_scope(frame, taken);
    const std::optional<std::string> failure = frame.engine.infer_subgraph(frame, taken);
    infer_dead_branch(frame, truth == Truth::True ? else_branch : then_branch);
    if (failure) context.fail("in the branch that is always taken, ", *failure);
    for (std::size_t i = 0; i < outputs; ++i) set_inferred(context, i, graph_output(taken, i));
    return;
  }

  // A condition that no value shows gets a symbol that counts as local, and so stays out of the results.
  const std::uint32_t first_local = frame.ledger.symbols.symbol_count();
  const Cond cond = (flag != nullptr ? flag->front() : context.data_dependent_size(0, 1)) != 0;
  const std::optional<std::string> then_failure = infer_branch(frame, then_branch, cond);
  const std::optional<std::string> else_failure = infer_branch(frame, else_branch, !cond);
  if (then_failure && else_failure) context.fail("neither branch can run: ", *then_failure, "; ", *else_failure);
  // The If runs only where it takes the branch that can. Runtimes refuse to load the other once its shapes are plain.
  if (flag != nullptr && (then_failure || else_failure)) context.require(then_failure ? !cond : cond);
  const GraphData& yes = then_failure ? else_branch : then_branch;
  const GraphData& no = else_failure ? then_branch : else_branch;
  BranchJoiner joiner(context, cond, *yes.facts, *no.facts, first_local);
  for (std::size_t i = 0; i < outputs; ++i) {
    set_inferred(context, i, joiner.join(graph_output(yes, i), graph_output(no, i)));
    // Before opset 11 the branches had to agree, so ONNX Runtime takes a number that it finds in one for both.
    if (context.node().opset() < 11 && !identical(graph_output(yes, i).type.shape, graph_output(no, i).type.shape)) {
      frame.ledger.with_dead_ends.push_back(frame.scope.outermost);
      frame.ledger.with_dead_bodies.push_back(frame.scope.outermost);
    }
  }
}

}  // namespace dimguard::detail
