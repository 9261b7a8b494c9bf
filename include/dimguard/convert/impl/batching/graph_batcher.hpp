// Walks the graphs and makes the batched nodes beside the original's, then takes those away.
#pragma once

#include "dimguard/convert/impl/batching/control_flow.hpp"
#include "dimguard/convert/impl/batching/node_batcher.hpp"
#include "dimguard/convert/impl/batching/respelling.hpp"
#include "dimguard/convert/impl/batching/views.hpp"

namespace dimguard::detail::batching {

/// Puts the nodes in topological order, and otherwise keeps theirs.
inline void sort_nodes(GraphData& graph) {
  std::unordered_map<const NodeData*, bool> is_placed;
  const std::vector<Node> nodes = Graph(graph).nodes();
  std::vector<NodeData*> order;
  for (const Node start : nodes) {
    for (std::vector<NodeData*> pending{data_of(start)}; !pending.empty();) {
      NodeData* node = pending.back();
      const auto [entry, is_new] = is_placed.try_emplace(node, false);
      if (!is_new) {
        if (!std::exchange(entry->second, true)) order.push_back(node);
        pending.pop_back();
        continue;
      }
      std::vector<ValueData*> read;
      collect_dependencies(*node, read);
      for (const ValueData* value : read) {
        if (value->graph != &graph || value->producer == nullptr) continue;
        const auto seen = is_placed.find(value->producer);
        if (seen == is_placed.end()) pending.push_back(value->producer);
        if (seen != is_placed.end() && !seen->second)
          throw Obstacle(concat(label(*node), ": one of its sizes is known only from its own result"));
      }
    }
  }
  for (NodeData* node : order) {
    detach(*node);
    attach(graph, *node);
  }
}

class GraphBatcher {
 public:
  explicit GraphBatcher(BatchedValues& values) : values_(values) {}

  /// The nodes of the current graph.
  void walk() {
    for (const Node node : Graph(values_.graph()).nodes()) {
      if (!values_.dependence.involves(node)) continue;
      values_.out().source = data_of(node)->source;
      try {
        visit(node);
      } catch (const Error& error) {
        for (const Value input : node.inputs()) {
          if (input && input.type().is_tensor() && !input.shape().ranked())
            throw Obstacle(concat(node.label(), ": the rank of ", quote(input.name()), " is not known"));
        }
        throw Obstacle(concat(node.label(), ": ", error.what()));
      }
    }
  }

  /// Makes `result` the main graph's output at `index`, under the name of the one that is there.
  void set_output(std::size_t index, Value result) {
    NodeData& outputs = *values_.graph().result;
    const Value original(outputs.inputs[index].value);
    const auto [entry, is_new] = outputs_.try_emplace(original, result);
    if (is_new && !original.is_input()) {
      if (!result.producer() || result.is_output()) entry->second = values_.out().add(op::Identity, {result});
      BatchedValues::declare_open(*data_of(entry->second), *data_of(original));
      pass_name(original, entry->second);
    }
    set_input(outputs, index, data_of(entry->second));
  }

  void finish() {
    std::vector<NodeData*> readers;
    for_each_node(*values_.state.model.main, [&](NodeData& node) { readers.push_back(&node); });
    for (NodeData* node : readers) {
      if (!replaced_.contains(Node(node)) && is_in_kept_graph(*node)) redirect(Node(node));
    }
    for (const Value original : values_.originals()) pass_name(original, values_.of(original).value);
    for (NodeData* node : readers) {
      if (replaced_.contains(Node(node)) && node->graph != nullptr) erase(*node);
    }
    for_each_graph(*values_.state.model.main, sort_nodes);
  }

 private:
  bool is_in_kept_graph(const NodeData& node) const {
    const NodeData* owner = node.graph->owner;
    return owner == nullptr || (!replaced_.contains(Node(node.graph->owner)) && is_in_kept_graph(*owner));
  }

  /// Whether an input that differs between samples decides a size of the node's result.
  bool has_own_sizes(Node node) const {
    const auto is_own = [&](const Symbol* symbol) {
      if (symbol->kind != SymbolKind::DataDependent) return false;
      const SymbolOrigin origin = values_.state.inference.origin(*symbol);
      const bool may_read_data =
          node.op() == op::Other || values_.dependence.varies(node.input(node.input_count() - 1));
      return (origin.node == data_of(node) && may_read_data) ||
             (origin.is_element && values_.dependence.varies(Value(origin.value)));
    };
    return node.is(Trait::DataDependent) || std::ranges::any_of(node.outputs(), [&](Value output) {
             return output && output.shape().ranked() && std::ranges::any_of(output.shape(), [&](Dim size) {
                      return std::ranges::any_of(symbols_of(size), is_own);
                    });
           });
  }

  /// An operator that has one batch axis settles where the batch is.
  void pass_guess(Node node) {
    const Values inputs = node.inputs();
    const auto is_sure = [&](Value input) { return values_.dependence.varies(input) && !values_.is_guessed(input); };
    if (!batch_signature(node) && std::ranges::none_of(inputs, is_sure)) values_.mark_guessed(node);
  }

  void visit(Node node) {
    if (is_iteration(node) || (node.op() == op::If && !values_.dependence.varies(node.input(0))))
      return ControlFlowBatcher(values_, node, [this] { walk(); }).run();
    replaced_.insert(node);
    pass_guess(node);
    const bool has_shared_sizes = !values_.dependence.varies(node.input(1));
    if (node.is(Trait::View) && has_shared_sizes) {
      values_.sample_shape(node.output(), {});
      return ViewBatcher(values_, node).run();
    }
    NodeBatcher batcher(values_, node);
    if (batcher.run() || respell(node)) return;
    if (!has_own_sizes(node)) throw Obstacle(batcher.obstacle());
    throw Obstacle("the size of its result depends on each sample's data, so the results can't be joined");
  }

  bool respell(Node node) {
    const GraphData& graph = values_.graph();
    const NodeData* last = graph.last;
    const Values results = Respeller(values_.out(), values_.dependence, node).run();
    std::vector<Node> made;
    for (NodeData* each = last->next; each != nullptr; each = each->next) made.emplace_back(each);
    const auto is_same_again = [&](Node each) { return each.op() == node.op() && each.inputs() == node.inputs(); };
    if (results.empty() || ++depth_ > limits::nesting || std::ranges::any_of(made, is_same_again)) return false;
    for (const Node each : made) {
      values_.dependence.follow(each);
      if (values_.dependence.involves(each)) visit(each);
    }
    --depth_;
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (node.output(i)) values_.bind(node.output(i), values_.of(results[i]));
    }
    return true;
  }

  /// The shape that a value had in the original, computed from what it has become.
  Value original_shape(Value original) const {
    Emitter& out = values_.out();
    if (std::ranges::all_of(original.shape(), is_exact)) return out.shape_value(original.shape().dims());
    const Batched now = values_.of(original);
    const Value shape = out.add(op::Shape, {now.value});
    if (now.layout.kind == Layout::Stacked) return out.slice(shape, {1}, {INT64_MAX}, {0});
    if (now.is_shared()) return shape;
    Dims divisors(now.sample.size(), 1);
    Ints factors(now.sample.size(), 1);
    divisors[now.layout.axis] = values_.batch;
    factors[now.layout.axis] = values_.frozen;
    const Value sample = out.add(op::Div, {shape, out.shape_value(divisors)});
    return values_.frozen == 1 ? sample : out.add(op::Mul, {sample, out.integers(factors)});
  }

  /// What a Shape, Size or EyeLike gives for a value that is about to go.
  Value read_sizes(Node node) const {
    Emitter& out = values_.out();
    const Value original = node.input(0);
    const Dims* known = node.output().elements();
    if (known != nullptr && std::ranges::all_of(*known, is_exact) && node.op() != op::EyeLike)
      return node.op() == op::Size ? out.size_value(known->at(0)) : out.shape_value(*known);
    const Value shape = original_shape(original);
    if (node.op() == op::Size) return out.reduce(op::ReduceProd, shape, {}, false);
    if (node.op() == op::EyeLike)
      return out.add_like(node, {out.add(op::Expand, {out.scalar(original.element_type(), 0), shape})}).output();
    if (node.attributes().empty()) return shape;
    return out.slice(shape, {node.int_attribute("start", 0)}, {node.int_attribute("end", INT64_MAX)}, {0});
  }

  /// A node that stays reads a value that goes only for its type or sizes. It now passes on the answer.
  void redirect(Node node) {
    NodeData& data = *data_of(node);
    for (std::size_t i = 0; i < node.input_count(); ++i) {
      const Batched* now = values_.find(node.input(i));
      if (now == nullptr) continue;
      if (now->is_shared() || node.op() == op::CastLike || node.op() == op::SequenceLength) {
        set_input(data, i, data_of(now->value));
        continue;
      }
      if (!reads_only_type(node, i))
        throw Obstacle(concat(node.label(), ": a size is computed from ", quote(node.input(i).name()),
                              ", which differs between samples"));
      values_.enter(*data.graph);
      const Value answer = read_sizes(node);
      data.op = op::Identity;
      data.operator_name = nullptr;
      set_attributes(data, {});
      set_input(data, 0, data_of(answer));
    }
  }

  /// The first value of the original that became `result` names it, and its node.
  void pass_name(Value original, Value result) {
    if (named_.contains(original) || result.tensor() != nullptr || !named_.insert(result).second) return;
    named_.insert(original);
    ValueData& from = *data_of(original);
    ValueData& to = *data_of(result);
    if (to.is_input && !from.is_input) return;
    std::swap(from.name, to.name);
    std::swap(from.extra, to.extra);
    if (from.producer == nullptr || to.producer == nullptr || !to.producer->name.empty()) return;
    std::swap(from.producer->name, to.producer->name);
    if (from.producer->op == to.producer->op) std::swap(from.producer->extra, to.producer->extra);
  }

  BatchedValues& values_;
  std::unordered_set<Node> replaced_;
  std::unordered_set<Value> named_;
  std::map<Value, Value> outputs_;
  std::size_t depth_ = 0;  // of respellings
};

}  // namespace dimguard::detail::batching
