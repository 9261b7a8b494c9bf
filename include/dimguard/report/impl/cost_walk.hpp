// Goes through a program in the order in which it runs, and adds up what each node computes and holds.
#pragma once

#include <unordered_set>

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/report/impl/multiply_adds.hpp"
#include "dimguard/report/impl/tally.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail::costs {

/// How often a graph runs; nothing if data decides.
using Times = std::optional<Dim>;

/// The one element of an input, if the input sizes tell it.
inline std::optional<Dim> exact_element(Value value) {
  const Dims* elements = value ? value.elements() : nullptr;
  return elements != nullptr && elements->size() == 1 && is_exact(elements->front()) ? Times(elements->front())
                                                                                     : Times();
}

inline Times loop_trips(Node loop, Graph body) {
  const Times limit = exact_element(loop.input(0));
  const Times entered = loop.input(1) ? exact_element(loop.input(1)) : Times(1);
  const Dims* goes_on = body.outputs().empty() ? nullptr : body.outputs().front().elements();
  if (!limit || !entered || goes_on == nullptr || goes_on->size() != 1) return {};
  if (!data_of(body)->facts->proven(goes_on->front() != 0)) return {};
  return select(*entered != 0, max(*limit, 0), 0);
}

inline Times scan_trips(Node scan) {
  const std::int64_t scanned = scan.int_attribute("num_scan_inputs", 0);
  const Value first = scan.input(scan.input_count() - static_cast<std::size_t>(scanned));
  if (!first || !first.shape().ranked() || first.shape().rank() < (scan.opset() < 9 ? 2U : 1U)) return {};
  if (scan.opset() < 9) return scan.input(0) ? Times() : first.shape()[0] * first.shape()[1];
  const Ints* axes = scan.ints_attribute("scan_input_axes");
  return first.shape()[axes == nullptr || axes->empty() ? 0 : axes->front()];
}

/// How often one run of a node runs one of its subgraphs.
inline Times runs_of(Node node, Graph graph) {
  Times times;
  if (const Times test = node.op() == op::If ? exact_element(node.input(0)) : Times()) {
    times = indicator(graph == node.graph_attribute("then_branch") ? *test != 0 : *test == 0);
  }
  if (node.op() == op::Loop) times = loop_trips(node, graph);
  if (node.op() == op::Scan) times = scan_trips(node);
  if (node.op() == op::SequenceMap && node.input(0).type().items) times = node.input(0).type().items->length;
  return times && is_exact(*times) ? times : Times();
}

inline Dim bytes_of(const ValueData& value) {
  const Type& type = value.type;
  const auto bits = static_cast<std::int64_t>(bit_width(type.element));
  if (type.element == ElementType::String) throw Uncountable(concat(quote(value.name), " holds strings"));
  if (bits == 0 || type.optional) throw Uncountable(concat("the type of ", quote(value.name), " gives no size"));
  const auto bytes = [&](const Shape& shape) {
    if (!shape.ranked()) throw Uncountable(concat("the shape of ", quote(value.name), " is not known"));
    return bits % 8 == 0 ? shape.element_count() * (bits / 8) : ceil_div(shape.element_count() * bits, 8);
  };
  if (!type.items) return bytes(type.shape);
  Dim total = 0;
  if (type.items->each) {
    for (const Shape& shape : *type.items->each) total += bytes(shape);
    return total;
  }
  if (!type.items->common || !type.items->length) return bytes({});
  Dims item;
  for (const std::optional<Dim>& size : *type.items->common) item.push_back(size ? *size : bytes({}));
  return *type.items->length * bytes(item);
}

class CostWalk {
 public:
  /// The formulas are `owner`'s. `walked` is that program, or a copy of it.
  CostWalk(ProgramState& owner, const ProgramState& walked, Cost& cost)
      : owner_(owner), walked_(walked), cost_(cost), work_(owner.facts()), memory_(owner.facts()) {}

  void run() {
    walk(*walked_.model.main, 1, 1);
    work_.mark(nullptr);
    cost_.multiply_adds.sums = work_.largest().sums;
    cost_.peak_memory.sums = memory_.largest().sums;
  }

 private:
  using Held = std::unordered_map<const ValueData*, Dim>;

  /// `runs` is 0 where the graph is known not to run, else 1.
  void walk(const GraphData& graph, Times times, Dim runs) {
    std::unordered_map<const ValueData*, const NodeData*> last_reader;
    std::vector<ValueData*> read;
    const auto reads_of = [&](const NodeData& node) -> const std::vector<ValueData*>& {
      read.clear();
      collect_dependencies(node, read);
      return read;
    };
    for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
      for (const ValueData* value : reads_of(*node)) last_reader[value] = node;
    }
    for (const ValueData* value : reads_of(*graph.result)) last_reader[value] = graph.result;

    Held held;
    const auto free_if_done = [&](const ValueData* value, const NodeData* node) {
      const auto entry = held.find(value);
      const auto last = last_reader.find(value);
      if (entry == held.end() || (last != last_reader.end() && last->second != node)) return;
      memory_.add(entry->second, -1);
      held.erase(entry);
    };
    for (const ValueData* input : graph.inputs) {
      if (!input->initializer) hold(*input, runs, held);
    }
    memory_.mark(graph.owner);
    for (const ValueData* input : graph.inputs) free_if_done(input, nullptr);

    for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
      if (node->op == op::Constant) continue;
      count_work(*node, times);
      for_each_subgraph(*node, [&](GraphData& inner) { walk_subgraph(*node, inner, times, runs); });
      for (const ValueData* output : node->outputs) {
        if (output != nullptr) hold(*output, runs, held);
      }
      memory_.mark(node);
      for (const ValueData* value : reads_of(*node)) free_if_done(value, node);
      for (const ValueData* output : node->outputs) free_if_done(output, node);
    }
    for (const auto& [value, bytes] : held) memory_.add(bytes, -1);
  }

  void walk_subgraph(const NodeData& node, GraphData& graph, Times times, Dim runs) {
    const Times each = runs_of(Node(const_cast<NodeData*>(&node)), Graph(graph));  // handles only read
    if (!each) return walk(graph, {}, runs);
    const Dim inner_runs = walked_.facts().simplify(runs * indicator(*each >= 1));
    if (!inner_runs.is(0)) walk(graph, times ? Times(*times * *each) : Times(), inner_runs);
  }

  void count_work(const NodeData& node, Times times) {
    const Node handle(const_cast<NodeData*>(&node));
    const bool is_known = node.function == nullptr && !node.is_unknown_variant() &&
                          walked_.inference.settings().builtin->find(handle) != nullptr;
    attempt(cost_.multiply_adds, "multiply-adds", node, [&] {
      const Dim once = multiply_adds_of(handle, is_known);
      if (once.is(0)) return;
      if (!times) throw Uncountable(concat("data decides how often it runs; each time is ", once));
      const Dim count = exact(once * *times);
      work_.add(count);
      cost_.costliest.push_back({label(node), count});
    });
  }

  void hold(const ValueData& value, Dim runs, Held& held) {
    attempt(cost_.peak_memory, "memory", value, [&] {
      const Dim bytes = exact(bytes_of(value) * runs);
      memory_.add(held[&value] = bytes);
    });
  }

  /// The owner's plainest formula. Throws `Uncountable` if it is not one of the input sizes.
  Dim exact(Dim count) const {
    count = walked_.facts().simplify(count);
    if (is_given_up(count)) throw Uncountable("its formula is too large");
    if (!is_exact(count)) throw Uncountable(concat("it is ", count, ", which the input sizes do not decide"));
    if (&owner_ == &walked_) return count;
    return substitute(count, [&](const Symbol& symbol) { return owner_.symbols.input(symbol.name); });
  }

  static std::string place_of(const NodeData& node) { return label(node); }
  static std::string place_of(const ValueData& value) {
    return value.producer == nullptr ? concat("input ", quote(value.name)) : label(*value.producer);
  }

  template <class Place, class Count>
  void attempt(Amount& amount, const char* name, const Place& place, const Count& count) {
    try {
      count();
    } catch (const Error& error) {  // also an overflow, or an axis that an operand lacks
      amount.complete = false;
      cost_.uncounted.push_back({place_of(place), name, error.what()});
    }
  }

  ProgramState& owner_;
  const ProgramState& walked_;
  Cost& cost_;
  Tally work_;
  Tally memory_;
};

}  // namespace dimguard::detail::costs
