#pragma once

#include "dimguard/verify/debug.hpp"
#include "dimguard/verify/impl/cut.hpp"
#include "dimguard/verify/impl/excerpt.hpp"
#include "dimguard/verify/impl/recording.hpp"

namespace dimguard::detail::checking {

/// The check of one replacement.
class EditCheck {
 public:
  EditCheck(const Model& model, const Edit& edit, Recorder& recorder, const CheckOptions& options, CheckReport& report)
      : model_(model),
        edit_(edit),
        recorder_(recorder),
        options_(options),
        evaluation_(with_step_cap(options.run)),
        report_(report),
        obstacle_(recorder.obstacle()) {
    for (const Value value : edit.old_values) old_values_.push_back(data_of(value));
    for (const Value value : edit.new_values) new_values_.push_back(data_of(value));
  }

  /// By the time that an If gives way to its branch, the branch has moved out and the If can't run.
  static bool is_hollow(const Edit& edit) { return edit.rule == "inline-branch"; }

  void run() {
    if (!is_hollow(edit_)) {
      const Cutter cutter(old_values_, new_values_);
      if (const NodeData* random = cutter.random_node()) return give_up(concat(label(*random), " is random"));
      operands_ = cutter.operands();
      cover_new_formulas();
    }
    const std::vector<Scene> scenes = recorder_.scenes(*old_values_.front()->graph);
    for (const Scene& scene : scenes) {
      if (!is_wrong_) check_scene(scene);
      hand_over(scene);
    }
    if (is_compared_) {
      ++report_.compared;
    } else {
      give_up(scenes.empty() && !recorder_.recordings().empty() ? "no run reached its subgraph"
              : obstacle_.empty()                               ? "found no sizes at which the program runs"
                                                                : obstacle_);
    }
  }

 private:
  void add_finding(Level level, std::string rule, const std::string& message) {
    const ValueData& replaced = *old_values_.front();
    const NodeData* node = replaced.producer;
    report_.findings.push_back(
        {.level = level,
         .rule = std::move(rule),
         .message = edit_.rule.empty() ? message : concat("rule ", quote(edit_.rule), ": ", message),
         .node = node != nullptr ? label(*node) : "value " + quote(replaced.name),
         .pass = std::string(edit_.pass),
         .source = node != nullptr && node->source ? *node->source : SourceLocation{}});
  }

  void give_up(const std::string& reason) {
    ++report_.unchecked;
    add_finding(Level::Note, "not-checked", "the replacement was not checked: " + reason);
  }

  void cover_new_formulas() {
    const auto is_attached = [](const ValueData& value) { return value.graph != nullptr; };
    for (const NodeData* node : nodes_behind(new_values_, is_attached)) {
      for (const ValueData* output : outputs_of(*node)) recorder_.choice().cover(*output);
    }
    recorder_.record_new_sizes();
  }

  /// A value that is new inherits the old one's contents, so that one wrong edit does not spoil the checks of others.
  void hand_over(const Scene& scene) {
    Contents& contents = scene.local == nullptr ? scene.recording->main : *scene.local;
    try {
      // An inlined body's own subgraphs are recorded as it runs.
      if (edit_.rule == "inline-function") recorder_.held(scene, new_values_);
      const Data held = recorder_.held(scene, old_values_);
      for (std::size_t i = 0; i < held.size(); ++i) {
        if (new_values_[i]->graph == nullptr && new_values_[i]->producer != nullptr) contents[new_values_[i]] = held[i];
      }
    } catch (const Error& error) {
      obstacle_ = error.what();
    }
  }

  void check_scene(const Scene& scene) {
    if (is_hollow(edit_)) return check_against_recording(scene);
    ValueList values;
    for (const CutOperand& operand : operands_) values.push_back(operand.value);
    Data data;
    try {
      data = recorder_.held(scene, values);
    } catch (const Error& error) {
      obstacle_ = error.what();
      return;
    }
    if (!is_new_case(data)) return;
    check_on(scene, data, "its true operands");
    std::size_t free_elements = 0;
    for (std::size_t i = 0; i < data.size(); ++i) free_elements += operands_[i].is_free ? data[i].tensor().count() : 0;
    if (free_elements == 0) return;
    // Flavors do not depend on sizes, so among large cases one gets them all, and the others one each.
    const bool tries_all = free_elements <= 256 || !std::exchange(tried_all_, true);
    const Ints& sizes = scene.recording->sizes;
    for (const Flavor flavor : {Flavor::Ordinary, Flavor::Small, Flavor::Large, Flavor::Positive}) {
      if (is_wrong_ || (!tries_all && static_cast<std::size_t>(flavor) != cases_.size() % 4)) continue;
      DataMaker maker(recorder_.choice().search(), sizes,
                      seed_for(options_.seed, sizes, 16U + static_cast<unsigned>(flavor)), flavor);
      for (std::size_t i = 0; i < data.size(); ++i) {
        if (operands_[i].is_free) data[i] = maker.tensor(*values[i], data[i].element_type(), data[i].tensor().sizes());
      }
      check_on(scene, data, concat(flavor, " operands"));
    }
  }

  /// Most sizes make no difference to most replacements.
  bool is_new_case(const Data& data) {
    std::uint64_t key = 0;
    for (std::size_t i = 0; i < data.size(); ++i) {
      if (!data[i].is_tensor()) return true;
      const Tensor& tensor = data[i].tensor();
      const bool is_redrawn = operands_[i].is_free && tensor.count() > 16;
      key = seed_for(key, tensor.sizes(), is_redrawn ? 0 : detail::hash(tensor));
    }
    return cases_.insert(key).second;
  }

  void check_on(const Scene& scene, const Data& data, const std::string& description) {
    Contents leaves;
    for (std::size_t i = 0; i < data.size(); ++i) leaves.emplace(operands_[i].value, data[i]);
    Contents contents = leaves;
    std::optional<Data> expected;
    std::string fault;
    try {
      expected = compute(contents, old_values_, evaluation_);
      const Data actual = compute(contents, new_values_, evaluation_);
      fault = describe(RoundingJudge(leaves, evaluation_, options_.tolerance).compare(old_values_, *expected, actual));
    } catch (const UnsupportedError& error) {
      obstacle_ = error.what();
      return;
    } catch (const Error& error) {
      obstacle_ = error.what();
      if (!expected) return;
      fault = concat("the replacement fails where the original runs: ", error.what());
    }
    is_compared_ = true;
    if (fault.empty()) return;
    report_fault(scene, concat(fault, ", on ", description));
    std::vector<ExcerptInput> inputs;
    for (std::size_t i = 0; i < data.size(); ++i) inputs.push_back({operands_[i].value, data[i]});
    const std::shared_ptr<Excerpt> excerpt = make_excerpt(model_, inputs, old_values_, *expected);
    excerpt->rewritten = cut_out(model_, inputs, new_values_, *expected);
    report_.reproducers.push_back({report_.findings.size() - 1, excerpt});
  }

  void check_against_recording(const Scene& scene) {
    const Contents& recorded = scene.local == nullptr ? scene.recording->main : *scene.local;
    const auto is_recorded = [&](const ValueData& value) { return recorded.contains(&value); };
    try {
      Data expected;
      for (const ValueData* value : old_values_) expected.push_back(content_of(recorded, *value));
      Contents leaves;
      for (NodeData* node : nodes_behind(new_values_, is_recorded)) {
        if (draws_at_random(*node)) throw EvaluationError(concat(label(*node), " is random"));
        for (ValueData* operand : dependencies_of(*node)) {
          if (is_recorded(*operand) || operand->graph != node->graph) {
            leaves.emplace(operand, recorder_.held(scene, {operand}).front());
          }
        }
      }
      const Data actual = recorder_.held(scene, new_values_);
      const std::string fault =
          describe(RoundingJudge(leaves, evaluation_, options_.tolerance).compare(new_values_, expected, actual));
      is_compared_ = true;
      if (!fault.empty()) report_fault(scene, fault);
    } catch (const Error& error) {
      obstacle_ = error.what();
    }
  }

  std::string describe(const Comparison& comparison) const {
    if (comparison.agrees()) return {};
    return concat("the replacement of ", quote(old_values_[comparison.where.result]->name), " is wrong: ", comparison);
  }

  void report_fault(const Scene& scene, const std::string& message) {
    is_wrong_ = true;
    add_finding(Level::Error, "wrong-rewrite", message);
    report_.findings.back().sizes = recorder_.choice().named(scene.recording->sizes);
    report_.findings.back().seed = options_.seed;
  }

  const Model& model_;
  const Edit& edit_;
  Recorder& recorder_;
  const CheckOptions& options_;
  RunOptions evaluation_;
  CheckReport& report_;
  std::string obstacle_;
  ValueList old_values_;
  ValueList new_values_;
  std::vector<CutOperand> operands_;
  std::unordered_set<std::uint64_t> cases_;
  bool tried_all_ = false;
  bool is_compared_ = false;
  bool is_wrong_ = false;
};

/// Keeps the recordings of one program from edit to edit.
class EditChecker {
 public:
  EditChecker(const ProgramState& state, CheckOptions options) : state_(state), options_(std::move(options)) {
    recorder_.emplace(state_, options_);
  }

  bool serves(const ProgramState& state) const { return &state == &state_; }

  /// A new guard narrows the sizes for which edits must be right.
  void follow_guards() {
    if (std::exchange(guard_count_, state_.guards.size()) == state_.guards.size()) return;
    try {
      recorder_.emplace(state_, options_);
    } catch (const UsageError&) {
      options_.sizes.clear();  // the guard excludes the caller's sizes
      recorder_.emplace(state_, options_);
    }
  }

  void check(const Edit& edit, CheckReport& report) {
    if (options_.progress) options_.progress(report.compared + report.unchecked, 0, edit.pass);
    if (!EditCheck::is_hollow(edit)) follow_guards();
    if (!recorder_) return;
    if (guard_count_ != state_.guards.size()) {
      ++report.unchecked;
      report.findings.push_back({.level = Level::Note,
                                 .rule = "not-checked",
                                 .message = "the inlining of a branch under a new guard was not checked",
                                 .pass = std::string(edit.pass)});
      return;
    }
    EditCheck(state_.model, edit, *recorder_, options_, report).run();
    report.sizes = recorded_sizes(*recorder_);
  }

 private:
  const ProgramState& state_;
  CheckOptions options_;
  std::size_t guard_count_ = state_.guards.size();
  std::optional<Recorder> recorder_;
};

}  // namespace dimguard::detail::checking

namespace dimguard {

DIMGUARD_INLINE void DebugObserver::before_pass(std::string_view /*pass*/, const AnyProgram& program) {
  const detail::ProgramState& state = detail::state_of(program);
  if (!checker_) checker_ = std::make_shared<detail::checking::EditChecker>(state, options_);
  if (!checker_->serves(state)) throw UsageError("a DebugObserver serves one program; make another for this one");
  checker_->follow_guards();
}

DIMGUARD_INLINE void DebugObserver::before_edit(const Edit& edit, const AnyProgram& /*program*/) {
  if (checker_) checker_->check(edit, report_);
}

}  // namespace dimguard
