// What each value of a program really holds at the chosen sizes. This is where op-level checks get true sizes, true
// size values and indices that are in range.
#pragma once

#include <deque>

#include "dimguard/verify/impl/contents.hpp"
#include "dimguard/verify/impl/made_data.hpp"
#include "dimguard/verify/impl/size_choice.hpp"

namespace dimguard::detail::checking {

/// One run of the program.
struct Recording {
  Ints sizes;
  Data inputs;
  std::optional<std::uint64_t> seed;  ///< absent for the caller's inputs
  Contents main{};
  /// A few runs of each subgraph, each with the values of the subgraphs around it at that moment.
  std::unordered_map<const GraphData*, std::deque<Contents>> visits{};
};

/// One run of one graph.
struct Scene {
  Recording* recording;
  Contents* local;  ///< null for the main graph
};

class Recorder {
 public:
  using Hook = std::function<void(Node, const Data&, const Data&)>;

  Recorder(const ProgramState& state, const CheckOptions& options)
      : state_(state), graph_(*state.model.main), options_(options), choice_(state, options) {
    for (const Inputs& given : options.inputs) {
      try {
        const Data inputs = arrange_inputs(graph_, given);
        keep({choice_.sizes_of(graph_, inputs), inputs, std::nullopt});
      } catch (const Error& error) {
        note_obstacle(error);
      }
    }
    record_new_sizes();
    if (!recordings_.empty() || !options.inputs.empty()) return;
    // No made input gets through the whole program, so each node that fails is bridged like one without a kernel.
    bridges_failures_ = true;
    recorded_sizes_ = 0;
    record_new_sizes();
  }

  SizeChoice& choice() { return choice_; }
  std::deque<Recording>& recordings() { return recordings_; }
  /// Why the first run that failed did.
  const std::string& obstacle() const { return obstacle_; }
  /// Why a node of the main graph did not run; null if it always did.
  const std::string* bridged(const NodeData& node) const {
    const auto found = bridged_.find(&node);
    return found == bridged_.end() ? nullptr : &found->second;
  }
  /// How many sizes were left out for want of memory, or because their tensors would be very large.
  std::size_t left_out() const { return choice_.chosen().size() - recorded_sizes_ + choice_.left_out(); }

  /// Whether the node is the program's own, and no copy from a function's body.
  bool owns(const NodeData& node) const {
    const GraphData* graph = node.graph;
    while (graph != nullptr && graph != &graph_) graph = parent_of(*graph);
    return graph != nullptr;
  }

  /// Runs the program at the sizes that have been chosen since the last call.
  void record_new_sizes() {
    for (; recorded_sizes_ < choice_.chosen().size() && bytes_ < most_bytes; ++recorded_sizes_) {
      std::optional<Ints> sizes = choice_.chosen()[recorded_sizes_];
      if (options_.progress) options_.progress(recorded_sizes_, choice_.chosen().size(), join(choice_.named(*sizes)));
      const auto runs = [&](const Ints& each) { return record(each, Flavor::Ordinary); };
      if (!runs(*sizes)) sizes = choice_.mend(*sizes, runs);
      // More draws at the ordinary sizes give the branches that depend on data their chance.
      if (recorded_sizes_ > 0 && options_.sizes.empty()) continue;
      for (const Flavor flavor : {Flavor::Small, Flavor::Large, Flavor::Positive}) {
        if (bytes_ < most_bytes) record(sizes.value_or(choice_.chosen()[recorded_sizes_]), flavor);
      }
    }
  }

  /// Runs a recording again, and shows each node to `hook`.
  void replay(const Recording& recording, const Hook& hook) {
    Recording again{recording.sizes, recording.inputs, recording.seed};
    play(again, hook);
  }

  /// What values hold in a scene. Those that edits have made since the recording are computed now. Throws `Error`.
  Data held(const Scene& scene, const ValueList& values, const Hook& hook = {}) {
    const auto is_local = [&](const ValueData& value) {
      return scene.local != nullptr && scene.local->contains(&value);
    };
    const auto read = [&](const ValueData& value) {
      return content_of(is_local(value) ? *scene.local : scene.recording->main, value);
    };
    const auto is_known = [&](const ValueData& value) {
      return is_local(value) || scene.recording->main.contains(&value);
    };
    for (NodeData* node : nodes_behind(values, is_known)) {
      const bool is_outermost = scene.local == nullptr || node->graph == &graph_;
      run(*node, is_outermost ? Scene{scene.recording, nullptr} : scene, read, hook);
    }
    Data data;
    for (const ValueData* value : values) data.push_back(read(*value));
    return data;
  }

  /// The runs of a graph, smallest sizes first. A branch that data never chose is run all the same.
  std::vector<Scene> scenes(const GraphData& graph) {
    std::vector<Scene> found;
    for (Recording& recording : recordings_) {
      if (&graph == &graph_) found.push_back({&recording, nullptr});
      for (Contents& visit : recording.visits[&graph]) found.push_back({&recording, &visit});
    }
    if (found.empty() && parent_of(graph) != nullptr) {
      for (const Scene& outer : scenes(*parent_of(graph))) {
        if (const std::optional<Scene> forced = force(graph, outer)) found.push_back(*forced);
      }
    }
    std::vector<std::size_t> order(found.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      const Ints& first = found[a].recording->sizes;
      return first == found[b].recording->sizes ? a < b : is_smaller(first, found[b].recording->sizes);
    });
    std::vector<Scene> sorted;
    sorted.reserve(found.size());
    for (const std::size_t index : order) sorted.push_back(found[index]);
    return sorted;
  }

  /// Runs a branch although its condition is false, if that is sound.
  std::optional<Scene> force(const GraphData& graph, const Scene& outer, const Hook& hook = {}) {
    const Node owner(graph.owner);
    if (owner.op() != op::If || !owner.input(0)) return std::nullopt;
    ValueData* condition = data_of(owner.input(0));
    if (relies_on_condition(*graph.owner, *condition)) return std::nullopt;
    Contents local = outer.local == nullptr ? Contents() : *outer.local;
    try {
      const Ints sizes = held(outer, {condition}).front().tensor().sizes();
      const bool is_then = data_of(owner.graph_attribute("then_branch")) == &graph;
      local[condition] = Tensor::from_integers(ElementType::Bool, sizes, Ints{is_then ? 1 : 0});
      for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
        held({outer.recording, &local}, outputs_of(*node), hook);
      }
    } catch (const Error&) {
      return std::nullopt;
    }
    return Scene{outer.recording, &outer.recording->visits[&graph].emplace_back(std::move(local))};
  }

 private:
  static constexpr std::size_t most_bytes = std::size_t{1} << 30U;

  void note_obstacle(const Error& error) {
    if (obstacle_.empty()) obstacle_ = error.what();
  }

  /// Whether there is now a recording of these sizes and this flavor.
  bool record(const Ints& sizes, Flavor flavor) {
    const std::uint64_t seed = seed_for(options_.seed, sizes, static_cast<std::uint64_t>(flavor));
    if (recorded_seeds_.contains(seed)) return true;
    try {
      with_made_inputs(graph_, choice_.search(), sizes, seed, flavor,
                       [&](const Data& inputs) { keep({sizes, inputs, options_.seed}); });
    } catch (const EvaluationError& error) {
      note_obstacle(error);
      return false;
    }
    recorded_seeds_.insert(seed);
    return true;
  }

  /// Whether a branch may rely on its condition for more than the condition's own value: the condition speaks of input
  /// sizes, or of a size that another captured value shows.
  static bool relies_on_condition(const NodeData& choice, const ValueData& condition) {
    if (!condition.elements || condition.elements->values.empty()) return false;
    const std::vector<const Symbol*> symbols = symbols_of(condition.elements->values.front());
    const auto is_input = [](const Symbol* symbol) { return symbol->kind == SymbolKind::Input; };
    if (symbols.empty() || std::any_of(symbols.begin(), symbols.end(), is_input)) return true;
    for (const ValueData* captured : dependencies_of(choice)) {
      if (captured == &condition) continue;
      Dims dims = captured->elements ? captured->elements->values : Dims();
      if (captured->type.shape.ranked())
        dims.insert(dims.end(), captured->type.shape.begin(), captured->type.shape.end());
      if (captured->type.items && captured->type.items->length) dims.push_back(*captured->type.items->length);
      for (const Dim dim : dims) {
        const std::vector<const Symbol*> shown = symbols_of(dim);
        if (std::find_first_of(shown.begin(), shown.end(), symbols.begin(), symbols.end()) != shown.end()) return true;
      }
    }
    return false;
  }

  void keep(Recording recording) {
    check_inputs(state_, recording.inputs);
    play(recording, {});
    for (const auto& [value, datum] : recording.main) bytes_ += datum.is_tensor() ? datum.tensor().byte_size() : 0;
    recordings_.push_back(std::move(recording));
  }

  void play(Recording& recording, const Hook& hook) {
    recording.main = contents_of_inputs(graph_, recording.inputs);
    const auto read = [&](const ValueData& value) { return content_of(recording.main, value); };
    DataMaker maker(choice_.search(), recording.sizes, options_.seed, Flavor::Ordinary);
    bool has_gap = bridges_failures_;
    const auto bridge = [&](const NodeData& node, const Error& error) {
      has_gap = true;
      bridged_.try_emplace(&node, error.what());
      for (const ValueData* output : outputs_of(node)) {
        if (Datum invented = maker.invent(*output)) recording.main.emplace(output, std::move(invented));
      }
    };
    for (NodeData* node = graph_.first; node != nullptr; node = node->next) {
      if (node->op == op::Constant && node->outputs.front() != nullptr && node->outputs.front()->constant) continue;
      try {
        run(*node, {&recording, nullptr}, read, hook);
      } catch (const UnsupportedError& error) {
        bridge(*node, error);
      } catch (const FileError& error) {
        bridge(*node, error);
      } catch (const EvaluationError& error) {
        if (!has_gap) throw;
        bridge(*node, error);
      }
    }
  }

  /// Runs a node of a scene, and keeps the first runs and the last run of each subgraph within it.
  void run(NodeData& node, const Scene& scene, const std::function<Datum(const ValueData&)>& read, const Hook& hook) {
    RunOptions options = with_step_cap(options_.run);
    options.seed = mix(options.seed, node.id);
    std::unordered_map<const GraphData*, Contents> running;
    options.after_node = [&](Node done, const Data& inputs, const Data& outputs) {
      if (hook) hook(done, inputs, outputs);
      const NodeData& inner = *data_of(done);
      if (&inner == &node || !owns(inner)) return;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const ValueData* operand = inner.inputs[i].value;
        if (operand != nullptr && operand->is_input && operand->graph != &graph_) {
          running[operand->graph][operand] = inputs[i];
        }
      }
      for (std::size_t i = 0; i < outputs.size(); ++i) running[inner.graph][inner.outputs[i]] = outputs[i];
      if (&inner != inner.graph->last) return;
      std::deque<Contents>& visits = scene.recording->visits[inner.graph];
      if (visits.size() < 3) visits.emplace_back();
      visits.back() = scene.local == nullptr ? Contents() : *scene.local;
      for (const GraphData* around = inner.graph; around != node.graph; around = parent_of(*around)) {
        visits.back().insert(running[around].begin(), running[around].end());
      }
      running.erase(inner.graph);
    };
    run_into(scene.local == nullptr ? scene.recording->main : *scene.local, node, read, options);
  }

  const ProgramState& state_;
  const GraphData& graph_;
  const CheckOptions& options_;
  SizeChoice choice_;
  std::deque<Recording> recordings_;
  std::size_t recorded_sizes_ = 0;
  std::unordered_set<std::uint64_t> recorded_seeds_;
  std::size_t bytes_ = 0;
  bool bridges_failures_ = false;
  std::string obstacle_;
  std::unordered_map<const NodeData*, std::string> bridged_;
};

/// The distinct sizes of the recordings, smallest first.
inline std::vector<NamedSizes> recorded_sizes(Recorder& recorder) {
  std::set<Ints, decltype(&is_smaller)> distinct(is_smaller);
  for (const Recording& recording : recorder.recordings()) distinct.insert(recording.sizes);
  std::vector<NamedSizes> all;
  all.reserve(distinct.size());
  for (const Ints& sizes : distinct) all.push_back(recorder.choice().named(sizes));
  return all;
}

}  // namespace dimguard::detail::checking
