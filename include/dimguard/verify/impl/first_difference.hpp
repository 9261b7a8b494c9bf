// Traces a difference between two programs' outputs back to where it starts.
#pragma once

#include "dimguard/verify/impl/excerpt.hpp"

namespace dimguard::detail::checking {

/// Two programs' values of one name.
struct Namesakes {
  ValueData* original = nullptr;
  ValueData* rewritten = nullptr;
};

/// Values are paired by name, which rewrites keep. Both programs run on the evaluator.
class DifferenceTracer {
 public:
  DifferenceTracer(const Model& original, const Model& rewritten, Contents original_inputs, Contents rewritten_inputs,
                   const RunOptions& options)
      : original_(original),
        rewritten_(rewritten),
        before_(std::move(original_inputs)),
        after_(std::move(rewritten_inputs)),
        options_(options) {
    for (ValueData* input : original.main->inputs) by_name_.emplace(input->name, input);
    for (const NodeData* node = original.main->first; node != nullptr; node = node->next) {
      for (ValueData* output : outputs_of(*node)) by_name_.emplace(output->name, output);
    }
    for (ValueData* input : rewritten.main->inputs) agreeing_.push_back({by_name_.at(input->name), input});
  }

  /// The first value behind `outputs` that differs, or that the rewritten program fails to compute.
  struct Origin {
    Namesakes values{};
    const NodeData* node = nullptr;  ///< of the rewritten program; null if nothing was found
    Comparison comparison{};
  };

  Origin trace(const ValueList& outputs, RoundingJudge& judge) {
    std::vector<NodeData*> nodes = nodes_behind(outputs, [](const ValueData&) { return false; });
    std::sort(nodes.begin(), nodes.end(), [](auto* a, auto* b) { return a->position < b->position; });
    for (NodeData* node : nodes) {
      if (draws_at_random(*node)) return {};
      for (ValueData* output : outputs_of(*node)) {
        const auto found = by_name_.find(output->name);
        const Namesakes pair{found == by_name_.end() ? nullptr : found->second, output};
        const std::optional<Data> actual = held(after_, output);
        if (!actual) return {pair, node};
        const std::optional<Data> expected = pair.original == nullptr ? std::nullopt : held(before_, pair.original);
        if (!expected) continue;
        const Comparison comparison = judge.compare({pair.original}, *expected, *actual);
        if (!comparison.agrees()) return {pair, node, comparison};
        agreeing_.push_back(pair);
      }
    }
    return {};
  }

  /// Both programs from the last values that agree up to `roots`. Null if the evaluator can't run the original.
  std::shared_ptr<const Excerpt> excerpt(const Namesakes& roots) {
    const std::optional<Data> expected = held(before_, roots.original);
    if (!expected) return nullptr;
    std::unordered_set<const ValueData*> agrees;
    for (const Namesakes& pair : agreeing_) agrees.insert({pair.original, pair.rewritten});
    std::unordered_set<const ValueData*> read{roots.original, roots.rewritten};
    const auto is_known = [&](const ValueData& value) { return agrees.contains(&value); };
    for (const NodeData* node : nodes_behind({roots.original, roots.rewritten}, is_known)) {
      for (const ValueData* operand : dependencies_of(*node)) read.insert(operand);
    }
    std::vector<ExcerptInput> inputs;
    for (const Namesakes& pair : agreeing_) {
      if (!read.contains(pair.original) && !read.contains(pair.rewritten)) continue;
      inputs.push_back({pair.original, content_of(before_, *pair.original), pair.rewritten});
    }
    const std::shared_ptr<Excerpt> made = make_excerpt(original_, inputs, {roots.original}, *expected);
    made->rewritten = cut_out(rewritten_, inputs, {roots.rewritten}, *expected);
    return made;
  }

 private:
  std::optional<Data> held(Contents& contents, ValueData* value) const {
    try {
      return compute(contents, {value}, options_);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  const Model& original_;
  const Model& rewritten_;
  Contents before_;
  Contents after_;
  const RunOptions& options_;
  std::unordered_map<std::string_view, ValueData*> by_name_;  // of the original
  std::vector<Namesakes> agreeing_;
};

}  // namespace dimguard::detail::checking
