#pragma once

#include <algorithm>
#include <new>
#include <optional>
#include <unordered_set>

#include "dimguard/eval/impl/evaluator.hpp"
#include "dimguard/eval/impl/kernel_frame.hpp"
#include "dimguard/eval/impl/kernels/families.hpp"
#include "dimguard/eval/impl/plan.hpp"
#include "dimguard/ir/impl/copy.hpp"

namespace dimguard::detail {

/// Null for a call of a local function that has no kernel of the caller's.
inline const Kernel* find_kernel(Node node, const Kernels& own) {
  const Kernel* kernel = own.find(node);
  if (kernel != nullptr || node.calls_function() || data_of(node)->is_unknown_variant()) return kernel;
  return kernels::builtin_kernels().find(node);
}

inline bool has_kernels_within(NodeData& node, const Kernels& own, std::unordered_set<const Function*>& seen) {
  bool found = true;
  const auto check_graph = [&](const GraphData& graph) {
    for (NodeData* inner = graph.first; found && inner != nullptr; inner = inner->next) {
      found = has_kernels_within(*inner, own, seen);
    }
  };
  if (find_kernel(Node(&node), own) == nullptr) {
    if (node.function == nullptr) return false;
    if (seen.insert(node.function).second) check_graph(*node.function->body);
  }
  for_each_subgraph(node, check_graph);
  return found;
}

/// Throws the error that is being handled again, with `place` before its message.
[[noreturn]] inline void rethrow_from(const std::string& place) {
  try {
    throw;
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(place + ": " + error.what());
  } catch (const UnsupportedError& error) {
    throw UnsupportedError(place + ": " + error.what());
  } catch (const LimitError& error) {
    throw LimitError(place + ": " + error.what());
  } catch (const FileError& error) {
    throw FileError(place + ": " + error.what());
  } catch (const Error& error) {
    throw EvaluationError(place + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(place + ": out of memory");
  }
}

inline Datum aligned_datum(const Datum& datum) {
  if (!datum.is_sequence()) return datum ? Datum(datum.tensor().aligned()) : datum;
  std::vector<Tensor> items;
  for (const Tensor& item : datum.items()) items.push_back(item.aligned());
  return Datum::sequence(datum.element_type(), std::move(items));
}

class Interpreter {
 public:
  /// An aligned copy of a mapped weight is as large as the weight, so a single run drops each after its use.
  Interpreter(std::unique_ptr<Plan> plan, const RunOptions& options, bool runs_again)
      : plan_(std::move(plan)), options_(options), runs_again_(runs_again) {}

  Data run(const Data& inputs, const OuterValues& outer) {
    memory_ = std::make_shared<MemoryLedger>();
    memory_->cap = options_.memory_cap;
    steps_ = 0;
    next_seed_ = options_.seed;
    Data arguments;
    for (const Datum& input : inputs) arguments.push_back(aligned_datum(input));
    for (std::size_t i = 0; i < std::min(arguments.size(), plan_->inputs.size()); ++i) {
      const ValueData* value = plan_->inputs[i].value;
      if (!arguments[i] && value != nullptr && value->initializer) arguments[i] = value->initializer->aligned();
    }
    Data captures;
    for (const Plan::Binding& capture : plan_->captures) {
      const Value value(capture.value);
      Datum given = outer ? outer(value) : Datum();
      if (!given && value.tensor() != nullptr) given = *value.tensor();
      if (!given) throw EvaluationError("the outer value " + quote(value.name()) + " is not given");
      captures.push_back(aligned_datum(given));
    }
    return run_plan(*plan_, std::move(arguments), std::move(captures), 0);
  }

 private:
  /// One run of one plan.
  struct Activation final : KernelFrame {
    Activation(Interpreter& owner, Plan& running, std::size_t nesting)
        : interpreter(owner), plan(running), slots(running.slot_count), depth(nesting) {
      memory = owner.memory_;
    }

    Data read(const std::vector<Place>& places) {
      Data data(places.size());
      for (std::size_t i = 0; i < places.size(); ++i) {
        if (places[i].kind == Place::Kind::Slot) data[i] = slots[places[i].index];
        if (places[i].kind != Place::Kind::Weight) continue;
        Tensor& weight = plan.weights[places[i].index];
        data[i] = weight.aligned();
        if (interpreter.runs_again_) weight = data[i].tensor();
      }
      return data;
    }

    Data run_subgraph(const GraphData& graph, Data arguments) override {
      for (PlannedSubgraph& inner : step->subgraphs) {
        if (inner.graph != &graph) continue;
        return interpreter.run_plan(*inner.plan, std::move(arguments), read(inner.captures), depth + 1);
      }
      throw UsageError("the graph is not one of the node's");
    }

    std::uint64_t draw_seed() override { return interpreter.next_seed_ += 0xD1B54A32D192ED03U; }

    Interpreter& interpreter;
    Plan& plan;
    Data slots;
    std::size_t depth;
    Step* step = nullptr;
  };

  void count_step() {
    if (steps_++ < options_.step_cap) return;
    throw LimitError(concat("the run takes more than its cap of ", options_.step_cap, " steps"));
  }

  Data run_plan(Plan& plan, Data arguments, Data captures, std::size_t depth) {
    if (depth > limits::nesting) throw LimitError(concat("subgraphs and calls nest deeper than ", limits::nesting));
    if (depth > 0) count_step();
    if (arguments.size() != plan.inputs.size()) {
      throw EvaluationError(concat("expected ", plan.inputs.size(), " inputs, not ", arguments.size()));
    }
    Activation frame(*this, plan, depth);
    for (std::size_t i = 0; i < arguments.size(); ++i) frame.slots[plan.inputs[i].slot] = std::move(arguments[i]);
    for (std::size_t i = 0; i < captures.size(); ++i) frame.slots[plan.captures[i].slot] = std::move(captures[i]);
    for (Step& step : plan.steps) {
      frame.step = &step;
      try {
        run_step(step, frame);
      } catch (...) {
        rethrow_from(label(*step.node));
      }
      if (options_.after_node) options_.after_node(Node(step.node), frame.inputs, frame.outputs);
      for (std::size_t i = 0; i < step.outputs.size(); ++i) {
        if (step.outputs[i].kind == Place::Kind::Slot) frame.slots[step.outputs[i].index] = std::move(frame.outputs[i]);
      }
      for (const std::size_t slot : step.last_uses) frame.slots[slot] = {};
    }
    return frame.read(plan.outputs);
  }

  void run_step(Step& step, Activation& frame) {
    count_step();
    const Node node(step.node);
    frame.inputs = frame.read(step.inputs);
    frame.outputs.assign(step.outputs.size(), {});
    frame.is_set.assign(step.outputs.size(), false);
    frame.string_bytes = 0;
    if (step.kernel == nullptr && !step.callee) step.kernel = find_kernel(node, options_.kernels);
    KernelContext context(frame, node);
    if (step.kernel != nullptr) {
      (*step.kernel)(context);
    } else if (node.calls_function()) {
      Data results = call(step, frame);
      for (std::size_t i = 0; i < results.size(); ++i) context.set_output(i, std::move(results[i]));
    } else {
      throw UnsupportedError(concat("there is no kernel for ", printable(qualified_op_type(*step.node)), " at opset ",
                                    node.opset(),
                                    step.node->is_unknown_variant() ? " with these attributes and inputs" : ""));
    }
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      if (node.output(i) && !frame.is_set[i]) throw EvaluationError(concat("the operator gives no output ", i));
    }
  }

  Data call(Step& step, const Activation& frame) {
    if (!step.callee) {
      if (!bodies_) bodies_.emplace();
      if (bodies_->node_ids() > limits::expanded_nodes) {
        throw LimitError(concat("function calls expand to more than ", limits::expanded_nodes, " nodes"));
      }
      step.callee = Planner::plan_graph(instantiate(*bodies_, *step.node));
    }
    Data arguments;
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      if (step.node->inputs[i].value != nullptr) arguments.push_back(frame.inputs[i]);
    }
    return run_plan(*step.callee, std::move(arguments), captures_of_call(step, frame), frame.depth + 1);
  }

  /// A graph that the call passes as an attribute may use values from around the call.
  static Data captures_of_call(const Step& step, const Activation& frame) {
    if (step.callee->captures.empty()) return {};
    std::unordered_map<const ValueData*, std::size_t> slots;
    for (const PlannedSubgraph& passed : step.subgraphs) {
      for (std::size_t i = 0; i < passed.captures.size(); ++i) {
        slots[passed.plan->captures[i].value] = passed.captures[i].index;
      }
    }
    Data captures;
    for (const Plan::Binding& capture : step.callee->captures) {
      const auto found = slots.find(capture.value);
      if (found == slots.end()) throw EvaluationError("the function uses the undefined " + quote(capture.value->name));
      captures.push_back(frame.slots[found->second]);
    }
    return captures;
  }

  std::unique_ptr<Plan> plan_;
  const RunOptions& options_;
  bool runs_again_;
  std::optional<Model> bodies_;  // of the functions that have been called
  std::shared_ptr<MemoryLedger> memory_;
  std::size_t steps_ = 0;
  std::uint64_t next_seed_ = 0;
};

DIMGUARD_INLINE bool has_kernel(Node node, const Kernels& own) {
  std::unordered_set<const Function*> seen;
  return node && has_kernels_within(*data_of(node), own, seen);
}

DIMGUARD_INLINE Data run_node(Node node, const Data& inputs, const RunOptions& options, const OuterValues& outer) {
  if (!node) throw UsageError("there is no node to run");
  return Interpreter(Planner::plan_node(*data_of(node)), options, false).run(inputs, outer);
}

DIMGUARD_INLINE Data run_graph(const GraphData& graph, const Data& inputs, const RunOptions& options,
                               const OuterValues& outer) {
  return Interpreter(Planner::plan_graph(graph), options, false).run(inputs, outer);
}

DIMGUARD_INLINE PreparedGraph::PreparedGraph(const GraphData& graph, RunOptions options)
    : options_(std::make_shared<const RunOptions>(std::move(options))),
      interpreter_(std::make_shared<Interpreter>(Planner::plan_graph(graph), *options_, true)) {}

DIMGUARD_INLINE Data PreparedGraph::run(const Data& inputs, const OuterValues& outer) const {
  return interpreter_->run(inputs, outer);
}

}  // namespace dimguard::detail
