// The builder's branches and loops.
#pragma once

#include <algorithm>
#include <utility>

#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "dimguard/trace/builder.hpp"
#include "dimguard/trace/impl/unknowns.hpp"

namespace dimguard {

/// A node whose subgraphs are being made. It is in its graph from the start, so that they can read outer values, and
/// is taken out again unless it is completed.
class BasicBuilder::Subgraphs {
 public:
  Subgraphs(BasicBuilder& builder, Op op, std::initializer_list<const char*> names)
      : builder_(builder),
        state_(builder.program()),
        outer_(builder.scope()),
        node_(state_.model.new_node(op)),
        source_(builder.source),
        outer_checks_(std::exchange(builder.checks_, {})) {
    Attributes attributes;
    for (const char* name : names) {
      graphs_.push_back(&state_.model.new_graph());
      graphs_.back()->name = state_.names.take(name);
      attributes.emplace_back(name, *graphs_.back());
    }
    detail::set_attributes(node_, std::move(attributes));
    detail::attach(outer_, node_);
  }

  ~Subgraphs() {
    builder_.set_scope(outer_);
    builder_.checks_ = std::move(outer_checks_);
    builder_.source = source_;
    if (!complete_ && node_.graph != nullptr) detail::erase(node_);
  }

  Subgraphs(const Subgraphs&) = delete;
  Subgraphs& operator=(const Subgraphs&) = delete;

  /// The nodes that follow go to a subgraph, which runs only where `holds`.
  void enter(std::size_t index, Cond holds) {
    graphs_[index]->facts = std::make_shared<detail::Facts>(state_.symbols, *outer_.facts);
    graphs_[index]->facts->assume(holds);
    builder_.set_scope(*graphs_[index]);
  }

  detail::ValueData& add_input(std::string_view stem, Type type = {}) {
    detail::ValueData& input = state_.model.new_value(state_.names.take(stem));
    input.type = std::move(type);
    detail::add_graph_input(builder_.scope(), input);
    return input;
  }

  void leave(const Values& results) {
    builder_.source = source_;
    builder_.set_results(results);
    builder_.set_scope(outer_);
  }

  Values complete(const Values& inputs, std::size_t outputs) {
    if (outputs == 0) builder_.refuse("a branch or loop needs a result");
    detail::detach(node_);
    for (const Value input : inputs) detail::add_input(node_, detail::data_of(input));
    while (node_.outputs.size() < outputs) detail::add_output(node_, &state_.model.new_value());
    builder_.place(node_);
    complete_ = true;
    return Node(&node_).outputs();
  }

 private:
  BasicBuilder& builder_;
  detail::ProgramState& state_;
  detail::GraphData& outer_;
  detail::NodeData& node_;
  std::shared_ptr<const SourceLocation> source_;
  Values outer_checks_;
  std::vector<detail::GraphData*> graphs_;
  bool complete_ = false;
};

DIMGUARD_INLINE Values BasicBuilder::cond(Cond holds, const Branch& then, const Branch& otherwise) {
  if (const Truth truth = decide(holds); truth != Truth::Unknown) return truth == Truth::True ? then() : otherwise();
  Value flag = detail::flag_behind(program(), holds);
  if (!flag || reachable(*detail::data_of(flag)) == nullptr) flag = cond_value(holds);
  Subgraphs node(*this, op::If, {"then_branch", "else_branch"});
  node.enter(0, holds);
  const Values yes = then();
  node.leave(yes);
  node.enter(1, !holds);
  const Values no = otherwise();
  node.leave(no);
  const auto same_type = [](Value a, Value b) { return a.element_type() == b.element_type(); };
  if (!std::equal(yes.begin(), yes.end(), no.begin(), no.end(), same_type)) {
    refuse("the branches must give as many results as each other, of the same element types");
  }
  return node.complete({flag}, yes.size());
}

DIMGUARD_INLINE Values BasicBuilder::loop(std::optional<Dim> trips, Value enters, const Values& initial,
                                          const LoopBody& body) {
  Values inputs{trips ? size_value(*trips) : Value(), enters};
  for (const Value value : initial) {
    if (!value || reachable(*detail::data_of(value)) == nullptr)
      refuse("the loop's first state can't be read from here");
    inputs.push_back(value);
  }
  // The body is made on the assumption that the state keeps its sizes, and made again without it for those that don't.
  std::vector<Ints> changing(initial.size());
  const auto changes = [&](std::size_t index, std::size_t axis) {
    return std::find(changing[index].begin(), changing[index].end(), axis) != changing[index].end();
  };
  while (true) {
    const std::uint32_t first_local = program().symbols.symbol_count();
    Subgraphs node(*this, op::Loop, {"body"});
    node.enter(0, trips ? *trips >= 1 : Cond(true));
    const Value counter(&node.add_input("trip", Type::tensor(ElementType::Int64, Shape::scalar())));
    node.add_input("entered", Type::tensor(ElementType::Bool, Shape::scalar()));
    Values before;
    for (std::size_t i = 0; i < initial.size(); ++i) {
      before.emplace_back(&node.add_input("state"));
      detail::type_with_unknowns(program(), *detail::data_of(before[i]), *detail::data_of(initial[i]), changing[i]);
    }
    const Values results = body(counter, before);
    if (results.size() <= initial.size()) refuse("the loop's body must return its whole state");

    bool settled = true;
    for (std::size_t i = 0; i < initial.size(); ++i) {
      const Value after = results[i + 1];
      const std::size_t rank = initial[i].shape().rank();
      if (after.element_type() != initial[i].element_type() || !after.shape().has_rank(rank)) {
        refuse(detail::concat("the loop's state starts as ", initial[i].type(), " and becomes ", after.type()));
      }
      for (std::size_t axis = 0; axis < rank; ++axis) {
        if (changes(i, axis) || proven(after.shape()[axis] == initial[i].shape()[axis])) continue;
        changing[i].push_back(static_cast<std::int64_t>(axis));
        settled = false;
      }
    }
    if (!settled) continue;

    std::vector<Dims> stacked;
    for (std::size_t i = initial.size() + 1; i < results.size(); ++i) {
      Dims& sizes = stacked.emplace_back(1, trips.value_or(0));
      for (const Dim size : results[i].shape()) {
        sizes.push_back(simplify(size));
        if (!detail::has_symbol_since(sizes.back(), first_local)) continue;
        refuse(detail::concat("items of the shape ", results[i].shape(), " can't be stacked: it may change"));
      }
    }
    node.leave(results);
    Values outputs = node.complete(inputs, results.size() - 1);
    for (std::size_t i = 0; i < initial.size(); ++i) {
      const Shape last = outputs[i].shape();
      for (std::size_t axis = 0; last.ranked() && axis < last.rank(); ++axis) {
        if (!changes(i, axis)) facts().assume(last[axis] == initial[i].shape()[axis]);
      }
    }
    // Runtimes don't know the sizes of the items of an empty stack.
    for (std::size_t i = 0; i < stacked.size(); ++i) {
      Value& stack = outputs[initial.size() + i];
      if (proven(stacked[i][0] >= 1) && proven(stack.shape() == Shape(stacked[i]))) continue;
      stack = add(op::Reshape, {stack, shape_value(stacked[i])}, {{"allowzero", 1}});
    }
    return outputs;
  }
}

DIMGUARD_INLINE Values BasicBuilder::scan(const Values& initial, const Values& sequences, const ScanBody& body) {
  if (sequences.empty()) refuse("scan needs a sequence");
  for (const Value sequence : sequences) {
    if (sequence.shape().has_rank(0)) refuse("a sequence needs an axis to scan along");
    if (proven(sequence.shape()[0] == sequences[0].shape()[0])) continue;
    refuse(detail::concat("the sequences have the lengths ", sequences[0].shape()[0], " and ", sequence.shape()[0],
                          "; give them one name, or check that they are equal"));
  }
  // A Loop rather than a Scan, which ONNX Runtime can't run on an empty sequence.
  const Value always = literal(Tensor::scalar(true));
  const Dim length = simplify(sequences[0].shape()[0]);
  return loop(length, always, initial, [&](Value counter, const Values& before) {
    Values items;
    for (const Value sequence : sequences) {
      // No index is valid for an empty sequence, but the body that never runs needs an item's type.
      const Value item_shape = length.is(0) ? shape_value(sequence.shape().dims().subspan(1)) : Value();
      items.push_back(item_shape ? add(op::Expand, {scalar(sequence.element_type(), 0), item_shape})
                                 : add(op::Gather, {sequence, counter}));
    }
    Values results = body(before, items);
    results.insert(results.begin(), always);
    return results;
  });
}

DIMGUARD_INLINE Values BasicBuilder::while_loop(const Values& initial,
                                                const std::function<Value(const Values&)>& goes_on,
                                                const std::function<Values(const Values&)>& body) {
  const std::shared_ptr<const SourceLocation> here = source;
  const auto flag = [&](const Values& values) {
    const Value answer = goes_on(values);
    source = here;
    if (answer.element_type() != ElementType::Bool || !answer.shape().has_rank(0)) {
      refuse(detail::concat("the loop's condition must be a boolean scalar, and is ", answer.type()));
    }
    return answer;
  };
  return loop(std::nullopt, flag(initial), initial, [&](Value, const Values& before) {
    Values results = body(before);
    if (results.size() != before.size()) refuse("the loop's body must return its state, and nothing else");
    const Value again = flag(results);
    results.insert(results.begin(), again);
    return results;
  });
}

}  // namespace dimguard
