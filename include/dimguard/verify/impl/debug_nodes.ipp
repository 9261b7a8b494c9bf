#pragma once

#include <map>

#include "dimguard/verify/debug.hpp"
#include "dimguard/verify/impl/excerpt.hpp"
#include "dimguard/verify/impl/recording.hpp"

namespace dimguard::detail::checking {

/// Compares what values hold in one run with what was inferred for them.
class TypeAuditor {
 public:
  TypeAuditor(const SizeSearch& search, const Ints& sizes) : search_(search), sizes_(sizes) {}

  /// What is wrong with the value's inferred type or contents; empty if nothing is.
  std::string fault(const ValueData& value, const Datum& datum) {
    const Type& type = value.type;
    if (!datum || type.kind == Type::Kind::Unknown || type.kind == Type::Kind::Other) return {};
    binds_ = value.graph->owner == nullptr;
    const bool fits_kind = datum.is_sequence() == (type.kind == Type::Kind::Sequence) &&
                           (type.element == ElementType::Undefined || type.element == datum.element_type());
    if (!fits_kind || !(datum.is_tensor() ? fits(type.shape, datum.tensor()) : fits(type.items.get(), datum.items()))) {
      const std::string real = datum.is_tensor()
                                   ? concat(datum.element_type(), '[', join(datum.tensor().sizes()), ']')
                                   : concat("a sequence of ", datum.items().size(), " of ", datum.element_type());
      return concat(quote(value.name), " is ", real, ", but was inferred as ", type);
    }
    if (!value.elements || !datum.is_tensor() || is_floating(datum.element_type())) return {};
    const Dims& elements = value.elements->values;
    for (std::size_t i = 0; i < std::min(elements.size(), datum.tensor().count()); ++i) {
      const std::int64_t real = datum.tensor().integer_at(i);
      if (!fits(elements[i], real)) {
        return concat("element ", i, " of ", quote(value.name), " is ", real, ", but was inferred as ", elements[i]);
      }
    }
    return {};
  }

 private:
  /// A symbol of the main graph that depends on data takes its size from the first value that shows it alone.
  bool fits(Dim dim, std::int64_t real) {
    const std::optional<std::int64_t> inferred =
        evaluate(dim, [&](const Symbol& symbol) -> std::optional<std::int64_t> {
          if (const auto found = bound_.find(&symbol); found != bound_.end()) return found->second;
          return search_.value(symbol.dim, sizes_);
        });
    if (inferred) return *inferred == real;
    if (const Symbol* symbol = as_symbol(dim); symbol != nullptr && binds_) bound_.emplace(symbol, real);
    return bounds_of(dim).min <= real && real <= bounds_of(dim).max;
  }

  bool fits(const Shape& shape, const Tensor& tensor) {
    if (!shape.ranked()) return true;
    return std::equal(shape.begin(), shape.end(), tensor.sizes().begin(), tensor.sizes().end(),
                      [&](Dim dim, std::int64_t size) { return fits(dim, size); });
  }

  bool fits(const SequenceItems* items, std::span<const Tensor> tensors) {
    if (items == nullptr) return true;
    if (items->length && !fits(*items->length, static_cast<std::int64_t>(tensors.size()))) return false;
    const auto shape_fits = [&](const Shape& shape, const Tensor& tensor) { return fits(shape, tensor); };
    if (items->each &&
        !std::equal(items->each->begin(), items->each->end(), tensors.begin(), tensors.end(), shape_fits)) {
      return false;
    }
    if (!items->common) return true;
    const std::vector<std::optional<Dim>>& common = *items->common;
    const auto size_fits = [&](const std::optional<Dim>& dim, std::int64_t size) { return !dim || fits(*dim, size); };
    return std::all_of(tensors.begin(), tensors.end(), [&](const Tensor& tensor) {
      return std::equal(common.begin(), common.end(), tensor.sizes().begin(), tensor.sizes().end(), size_fits);
    });
  }

  const SizeSearch& search_;
  const Ints& sizes_;
  std::unordered_map<const Symbol*, std::int64_t> bound_;
  bool binds_ = false;
};

class NodeChecker {
 public:
  NodeChecker(const ProgramState& state, const CheckOptions& options)
      : state_(state), options_(options), evaluation_(with_step_cap(options.run)), recorder_(state, options) {}

  CheckReport run() {
    GraphData& main = *state_.model.main;
    const std::vector<Scene> scenes = recorder_.scenes(main);
    for (std::size_t n = 0; n < scenes.size(); ++n) {
      if (options_.progress) options_.progress(n, scenes.size(), "checking nodes");
      watch(scenes[n], [&](const Recorder::Hook& hook) { recorder_.replay(*scenes[n].recording, hook); });
    }
    for_each_graph(main, [&](GraphData& graph) {
      if (graph.first == nullptr || parent_of(graph) == nullptr || ran_.contains(graph.first)) return;
      for (const Scene& outer : recorder_.scenes(*parent_of(graph))) {
        watch(outer, [&](const Recorder::Hook& hook) { recorder_.force(graph, outer, hook); });
      }
    });
    report_.sizes = recorded_sizes(recorder_);
    if (!scenes.empty()) list_unchecked();
    if (scenes.empty() || (report_.compared == 0 && report_.unchecked > 0)) {
      const std::string reason = !recorder_.obstacle().empty() ? recorder_.obstacle()
                                 : scenes.empty()              ? "found no sizes that satisfy the conditions"
                                                               : "no node could be run";
      report_.findings.push_back({Level::Error, "nothing-compared", "nothing could be checked: " + reason});
    }
    return std::move(report_);
  }

 private:
  /// What has become of the comparison of one node on the two back ends.
  struct Standing {
    std::unordered_set<std::uint64_t> cases;
    bool is_closed = false;
  };

  template <class Run>
  void watch(const Scene& scene, const Run& run) {
    recording_ = scene.recording;
    latest_ = scene.recording->main;
    if (scene.local != nullptr) latest_.insert(scene.local->begin(), scene.local->end());
    TypeAuditor auditor(recorder_.choice().search(), scene.recording->sizes);
    run([&](Node node, const Data& inputs, const Data& outputs) {
      NodeData& data = *data_of(node);
      for (std::size_t i = 0; i < inputs.size(); ++i) latest_[data.inputs[i].value] = inputs[i];
      for (std::size_t i = 0; i < outputs.size(); ++i) latest_[data.outputs[i]] = outputs[i];
      if (data.op == op::Constant && data.graph == state_.model.main) return;
      if (recorder_.owns(data)) {
        if (ran_.insert(&data).second && data.op != op::Constant) ++report_.compared;
        audit(data, outputs, auditor);
      }
      if (options_.backend && data.op != op::Constant) compare_backends(data, *options_.backend);
    });
  }

  /// The function whose body holds the node; null for one of the program's own.
  const GraphData* body_around(const NodeData& node) const {
    const GraphData* graph = node.graph;
    while (parent_of(*graph) != nullptr) graph = parent_of(*graph);
    return graph == state_.model.main ? nullptr : graph;
  }

  std::string full_label(const NodeData& node) const {
    const GraphData* body = body_around(node);
    return body == nullptr ? label(node) : concat(label(node), " in function ", quote(body->name));
  }

  void add_finding(Level level, std::string rule, std::string message, const NodeData& node) {
    Finding& finding =
        report_.findings.emplace_back(Finding{level, std::move(rule), std::move(message), full_label(node)});
    if (node.source) finding.source = *node.source;
    if (level == Level::Note) return;
    finding.sizes = recorder_.choice().named(recording_->sizes);
    finding.seed = recording_->seed;
  }

  /// The node alone, on what it has just read. Null if it captures a value that no node has read.
  std::shared_ptr<Excerpt> excerpt_of(const NodeData& node, std::vector<ExcerptInput>& inputs) const {
    std::unordered_set<const ValueData*> seen;
    for (const ValueData* operand : dependencies_of(node)) {
      if (stored_tensor(*operand) != nullptr || !seen.insert(operand).second) continue;
      if (!latest_.contains(operand)) return nullptr;
      inputs.push_back({operand, latest_.at(operand)});
    }
    Data outputs;
    for (const ValueData* output : outputs_of(node)) outputs.push_back(latest_.at(output));
    return make_excerpt(state_.model, inputs, outputs_of(node), outputs);
  }

  void add_reproducer(std::shared_ptr<const Excerpt> excerpt) {
    if (excerpt) report_.reproducers.push_back({report_.findings.size() - 1, std::move(excerpt)});
  }

  /// Only the first of a chain of wrong shapes is reported: the others follow from it.
  void audit(const NodeData& node, const Data& outputs, TypeAuditor& auditor) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (node.outputs[i] == nullptr) continue;
      std::string fault = auditor.fault(*node.outputs[i], outputs[i]);
      if (fault.empty() || !misinferred_.insert(node.outputs[i]).second) continue;
      const ValueList operands = dependencies_of(node);
      if (std::any_of(operands.begin(), operands.end(), [&](auto* value) { return misinferred_.contains(value); }))
        continue;
      add_finding(Level::Error, "wrong-shape", std::move(fault), node);
      std::vector<ExcerptInput> inputs;
      add_reproducer(excerpt_of(node, inputs));
    }
  }

  bool holds_fault(const NodeData& node) const {
    return faulty_owners_.contains(&node) ||
           (node.function != nullptr && faulty_functions_.contains(node.function->name));
  }

  /// So that the nodes around a faulty one are not blamed too.
  void mark_faulty(const NodeData& node) {
    if (const GraphData* body = body_around(node)) {
      faulty_functions_.insert(body->name);
      return;
    }
    for (const NodeData* owner = node.graph->owner; owner != nullptr; owner = owner->graph->owner)
      faulty_owners_.insert(owner);
  }

  void compare_backends(NodeData& node, const AnyBackend& backend) {
    const ValueList roots = outputs_of(node);
    if (holds_fault(node)) return mark_faulty(node);
    if (roots.empty()) return;
    Standing& standing = standings_[concat(full_label(node), '/', node.graph->name, '/', roots.front()->name)];
    std::uint64_t key = 0;
    for (const ValueData* operand : dependencies_of(node)) {
      const auto found = latest_.find(operand);
      if (found == latest_.end() || !found->second.is_tensor()) continue;
      const Tensor& tensor = found->second.tensor();
      key = seed_for(key, tensor.sizes(), is_floating(tensor.type()) || tensor.count() > 16 ? 0 : detail::hash(tensor));
    }
    if (standing.is_closed || standing.cases.size() >= 32 || !standing.cases.insert(key).second) return;
    const auto close = [&](Level level, std::string rule, std::string message) {
      standing.is_closed = true;
      add_finding(level, std::move(rule), std::move(message), node);
      if (level != Level::Note) mark_faulty(node);
    };
    if (draws_at_random(node)) return close(Level::Note, "not-checked", "it is random, so back ends draw differently");

    std::vector<ExcerptInput> inputs;
    const std::shared_ptr<Excerpt> excerpt = excerpt_of(node, inputs);
    if (!excerpt) return;
    try {
      const Comparison comparison = run_both(*excerpt, inputs, roots, backend);
      if (comparison.agrees()) return;
      close(Level::Error, "backend-mismatch",
            concat(quote(roots[std::min(comparison.where.result, roots.size() - 1)]->name), " on ", backend.name(),
                   " differs from the evaluator's: ", comparison));
    } catch (const UnsupportedError& error) {
      return close(Level::Note, "not-checked", concat(backend.name(), " can't run it: ", error.what()));
    } catch (const EvaluationError& error) {
      close(Level::Warning, "backend-fails", concat(backend.name(), " fails where the evaluator runs: ", error.what()));
    }
    add_reproducer(excerpt);
  }

  /// On the true operands, then with a tiny first one. The excerpt is left with those on which the two differ.
  Comparison run_both(Excerpt& excerpt, const std::vector<ExcerptInput>& inputs, const ValueList& roots,
                      const AnyBackend& backend) {
    const Runner runner = backend.prepare(ModelView(excerpt.original));
    Contents leaves;
    for (const ExcerptInput& input : inputs) leaves.emplace(input.value, input.datum);
    const auto compare_now = [&] {
      return RoundingJudge(leaves, evaluation_, options_.tolerance)
          .compare(roots, excerpt.outputs, runner(excerpt.inputs));
    };
    Comparison comparison = compare_now();
    const NodeData& node = *roots.front()->producer;
    if (!comparison.agrees() || inputs.empty() || !inputs.front().datum.is_tensor() || node.has_subgraphs ||
        node.op == op::Range || inputs.front().value != node.inputs.front().value ||
        !is_floating(inputs.front().datum.element_type())) {
      return comparison;
    }
    const Tensor& first = inputs.front().datum.tensor();
    DataMaker maker(recorder_.choice().search(), recording_->sizes, options_.seed, Flavor::Small);
    leaves[inputs.front().value] = excerpt.inputs.front() =
        maker.tensor(*inputs.front().value, first.type(), first.sizes());
    try {
      Contents contents = leaves;
      excerpt.outputs = compute(contents, roots, evaluation_);
    } catch (const Error&) {
      return comparison;
    }
    return compare_now();
  }

  void list_unchecked() {
    for_each_graph(*state_.model.main, [&](const GraphData& graph) {
      std::size_t unreached = 0;
      for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
        if (node->op == op::Constant || ran_.contains(node)) continue;
        ++report_.unchecked;
        const std::string* reason = recorder_.bridged(*node);
        if (reason == nullptr) ++unreached;
        if (reason != nullptr) add_finding(Level::Note, "not-checked", "it could not be run: " + *reason, *node);
      }
      if (unreached == 0 || graph.owner == nullptr) return;
      add_finding(Level::Note, "not-checked",
                  concat("no run reached ", unreached, " nodes of its subgraph ", quote(graph.name)), *graph.owner);
    });
    if (const std::size_t count = recorder_.left_out(); count > 0) {
      report_.findings.push_back({Level::Note, "not-checked", concat(count, " sizes would need too much memory")});
    }
  }

  const ProgramState& state_;
  const CheckOptions& options_;
  RunOptions evaluation_;
  Recorder recorder_;
  CheckReport report_;
  const Recording* recording_ = nullptr;
  Contents latest_;
  std::unordered_set<const NodeData*> ran_;
  std::unordered_set<const ValueData*> misinferred_;
  std::unordered_set<const NodeData*> faulty_owners_;
  std::unordered_set<std::string> faulty_functions_;
  std::map<std::string, Standing> standings_;  // by name, since a function's nodes are copied for each run
};

}  // namespace dimguard::detail::checking

namespace dimguard {

DIMGUARD_INLINE CheckReport debug(const AnyProgram& program, const CheckOptions& options) {
  return detail::checking::NodeChecker(detail::state_of(program), options).run();
}

}  // namespace dimguard
