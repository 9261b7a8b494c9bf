#pragma once

#include <algorithm>

#include "dimguard/rewrite/helpers/cost.hpp"
#include "dimguard/rewrite/helpers/structure.hpp"
#include "dimguard/rewrite/impl/proposals.hpp"
#include "dimguard/rewrite/pattern/impl/matcher.hpp"
#include "dimguard/rewrite/pattern/impl/result_maker.hpp"

namespace dimguard::detail::matching {

/// Whether the pattern gives this name to an operator's result.
inline bool names_a_result(const Term& term, std::string_view name) {
  if (term.kind == Kind::Named && term.name == name) return true;
  return std::any_of(term.parts.begin(), term.parts.end(), [&](auto& part) { return names_a_result(*part, name); });
}

/// A worklist. Each node is tried against the rules whose pattern can end in its operator; after a replacement, the
/// nodes near it are tried again.
class Driver final : private Matcher::Judge {
 public:
  Driver(BasicRewriter& rw, const RuleIndex& rules, bool conservative)
      : rw_(rw), rules_(rules), conservative_(conservative), match_{rw} {
    for (const RuleData& rule : rules.rules) explaining_some_ = explaining_some_ || rw.explains(rule.name);
  }

  void run() {
    ProgramState& state = state_of(rw_.program());
    const NodeIndex& index = node_index(state);
    const std::size_t nodes = index.nodes.size();
    const auto is_wanted = [&wanted = rules_.is_last](Op op) { return wanted[op]; };
    for (auto op = index.ops.begin(); (op = std::find_if(op, index.ops.end(), is_wanted)) != index.ops.end(); ++op)
      worklist_.push_back(index.nodes[static_cast<std::size_t>(op - index.ops.begin())]);
    first_sweep_ = worklist_.size();
    first_new_id_ = state.model.node_ids();
    // Rules that undo each other, or that match their own result, would never stop.
    std::size_t firings = 8 * nodes + 64;
    const bool outgrows_cache = first_new_id_ > 20'000;
    work_ = 10'000 * (nodes + 100);
    for (; next_ < worklist_.size() && firings > 0 && work_ > 0; ++next_) {
      if (outgrows_cache) prefetch_ahead(worklist_, next_);
      const Node node = worklist_[next_];
      progress_of(node) = Progress::Tried;
      if (!node.attached()) continue;
      const std::span<const Ending* const> endings = plausible_endings(node);
      if (endings.empty() || (conservative_ && !explaining_some_ && !rewriting::is_inferred(node))) continue;
      context_of(rw_).current = node;
      if (try_rules(node, endings)) --firings;
    }
    if (firings > 0 && work_ > 0) return;
    context_of(rw_).report.converged = false;
    rw_.report(Level::Warning, "not-converged",
               firings == 0 ? concat("stopped while rules still fired, the last being ", last_fired_)
                            : "stopped at the cap on matching steps");
  }

 private:
  enum class Progress : std::uint8_t { Untouched, Queued, Tried };

  Progress& progress_of(Node node) {
    if (node.id() >= progress_.size()) progress_.resize(std::max(2 * node.id(), first_new_id_) + 64);
    return progress_[node.id()];
  }

  void enqueue(Node node) {
    if (!node || !rules_.is_last[node.op()]) return;
    Progress& progress = progress_of(node);
    const bool awaits_first_sweep =
        progress == Progress::Untouched && node.id() < first_new_id_ && next_ < first_sweep_;
    if (progress == Progress::Queued || awaits_first_sweep) return;
    progress = Progress::Queued;
    worklist_.push_back(node);
  }

  /// The new nodes, and those downstream that a pattern could reach the change from. Past a wide fan-out, the rest is
  /// left to the next run.
  void enqueue_around(const Values& results, std::size_t first_new_id) {
    constexpr std::size_t most_visits = 256;
    near_ = results;
    for (std::size_t i = 0; i < near_.size() && i < most_visits; ++i) {
      const Node node = near_[i] ? near_[i].producer() : Node();
      if (!node || node.id() < first_new_id) continue;
      enqueue(node);
      for (std::size_t k = 0; k < node.input_count() && near_.size() < most_visits; ++k) near_.push_back(node.input(k));
    }
    near_ = results;
    std::size_t visits = 0;
    for (std::size_t depth = 0, i = 0; depth < rules_.reach; ++depth) {
      for (const std::size_t end = near_.size(); i < end; ++i) {
        const Value value = near_[i];
        visits += value ? value.use_count() : 0;
        if (!value || visits > most_visits) continue;
        for (const Use& use : data_of(value)->uses) {
          if (use.node == use.node->graph->result) continue;
          enqueue(Node(use.node));
          for (ValueData* output : use.node->outputs) near_.emplace_back(output);
        }
      }
    }
  }

  /// Those that may match, one for each rule. A rule that is to be explained is tried anyway.
  std::span<const Ending* const> plausible_endings(Node node) {
    const std::uint64_t inputs = origins_of_inputs(node);
    plausible_.clear();
    for (const Ending* ending : rules_.ending_in(node.op())) {
      const bool may_match = (ending->operand & inputs) != 0 && may_match_inputs(*ending->call, node);
      if (!may_match && !(explaining_some_ && rw_.explains(ending->rule->name))) continue;
      if (plausible_.empty() || plausible_.back()->rule != ending->rule) plausible_.push_back(ending);
    }
    return plausible_;
  }

  bool try_rules(Node node, std::span<const Ending* const> endings) {
    const RuleData* fired = nullptr;
    const RuleData* explained = nullptr;
    std::string near_miss;
    objection_.clear();
    for (const Ending* ending : endings) {
      const RuleData* rule = ending->rule;
      explaining_ = explaining_some_ && rw_.explains(rule->name);
      if (explaining_) explained = rule;
      if (!Matcher(*rule, match_, work_, explaining_ && near_miss.empty() ? &near_miss : nullptr, *this).run(node))
        continue;
      fired = rule;
      last_fired_ = rule->name;
      break;
    }
    // Several rules may share a name, one for each spelling; the one that came closest speaks for them.
    const std::string& reason = objection_.empty() ? near_miss : objection_;
    if (explained != nullptr && explained != fired && !reason.empty()) rw_.decline(explained->name, node, reason);
    return fired != nullptr;
  }

  bool accept(const RuleData& rule) override {
    if (!conservative_) return holds(rule) && replace(rule);
    try {
      return holds(rule) && replace(rule);
    } catch (const RewriteError& error) {
      return object(error.what());
    } catch (const LimitError& error) {
      return object(error.what());
    }
  }

  template <class... Words>
  bool object(const Words&... words) {
    if (explaining_ && objection_.empty()) objection_ = concat(words...);
    return false;
  }

  bool is_root(Value value) const {
    return std::find(match_.roots.begin(), match_.roots.end(), value) != match_.roots.end();
  }

  bool is_read_only_within(Value value) const {
    const auto is_matched = [&](const Use& use) {
      return std::any_of(match_.nodes.begin(), match_.nodes.end(),
                         [&](const auto& entry) { return data_of(entry.second) == use.node; });
    };
    return !value.is_pinned() && std::all_of(data_of(value)->uses.begin(), data_of(value)->uses.end(), is_matched);
  }

  /// Whether a plain capture holds the value too, as `x` may in `x + Neg(y)`. The replacement would keep it alive.
  bool is_also_an_operand(const RuleData& rule, Value value) const {
    return std::any_of(match_.bindings.begin(), match_.bindings.end(), [&](const Binding& binding) {
      const auto names_it = [&](const TermPtr& root) { return names_a_result(*root, binding.name); };
      return binding.value == value && std::none_of(rule.roots.begin(), rule.roots.end(), names_it);
    });
  }

  /// Whether the node goes when the match is replaced.
  bool goes(const RuleData& rule, Node node) {
    for (std::size_t i = 0; i < node.output_count(); ++i) {
      const Value output = node.output(i);
      if (!output || is_root(output)) continue;
      if (!is_read_only_within(output) || (conservative_ && is_also_an_operand(rule, output)))
        return explaining_ && object(quote(output.name()), " has other readers");
      // Merged into the root, it would run on every trip of a loop.
      if (conservative_ && node.graph() != match_.nodes[0].second.graph())
        return explaining_ && object(quote(output.name()), " is computed in an outer graph");
    }
    return true;
  }

  bool nodes_fit(const RuleData& rule) {
    for (const auto& [call, node] : match_.nodes) {
      if (conservative_ && !rewriting::is_inferred(node))
        return explaining_ && object("the type of ", node.label(), " is not known");
      for (const Term::Setting& setting : call->attributes) {
        const std::optional<Attribute> wanted = attribute_answer(setting, match_);
        const Attribute* found = wanted ? node.attribute(wanted->name) : nullptr;
        if (found == nullptr || !identical(*found, *wanted))
          return explaining_ && object(node.label(), " does not have the pattern's ", setting.attribute.name);
      }
      if (rule.exclusive && !goes(rule, node)) return false;
    }
    return true;
  }

  bool holds(const RuleData& rule) {
    if (!nodes_fit(rule)) return false;
    const Node node = match_.roots[0].producer();
    Cond to_guard(true);
    for (const auto& [test, demand] : rule.conditions) {
      const std::optional<Cond> answer = test_answer(*test, match_);
      if (!answer) return explaining_ && object("too little is known for ", spelling(*test));
      const bool wanted = demand != Demand::Refuted;
      if (identical(*answer, Cond(wanted))) continue;
      if (identical(*answer, Cond(!wanted)))
        return explaining_ && (wanted ? object(spelling(*test), " is false") : object(test->text));
      const Cond cond = wanted ? *answer : !*answer;
      if (rw_.proven(cond, node)) continue;
      if (demand != Demand::Guarded) return object("could not prove ", cond);
      to_guard = to_guard && cond;
    }
    if (identical(to_guard, Cond(true))) return true;
    // Last, so that a rule that would not fire anyway narrows nothing.
    const Guard asker{.pass = context_of(rw_).report.pass, .node = node.label(), .source = node.source()};
    return state_of(rw_.program()).take_guard(to_guard, asker) || object(to_guard, " is false for the example");
  }

  bool replace(const RuleData& rule) {
    const std::size_t first_new_id = state_of(rw_.program()).model.node_ids();
    pattern::Result result = rule.builder ? (*rule.builder)->run<pattern::Result>(match_) : pattern::Result();
    Values& values = result.new_values;
    ResultMaker maker(match_);
    for (std::size_t i = 0; i < rule.results.size(); ++i) {
      values.push_back(maker.make(*rule.results[i], match_.roots[i].element_type()));
    }
    if (!maker.obstacle.empty()) return object(maker.obstacle);
    if (values.empty() || (result.old_values.empty() && !values[0]))
      return object(result.reason != nullptr ? result.reason : "the replacement declined");
    if (conservative_ && !rewriting::has_kernels(values, match_.nodes[0].second))
      return object("runtimes have few kernels for this element type");
    if (!rw_.try_replace(result.old_values.empty() ? match_.roots : result.old_values, values, rule.name))
      return object(rw_.last_refusal());
    enqueue_around(values, first_new_id);
    return true;
  }

  BasicRewriter& rw_;
  const RuleIndex& rules_;
  bool conservative_;
  Match match_;
  std::vector<Node> worklist_;
  std::size_t next_ = 0;
  std::size_t first_sweep_ = 0;   // the length of the worklist at the start
  std::size_t first_new_id_ = 0;  // of the nodes made since
  std::vector<Progress> progress_;
  std::vector<const Ending*> plausible_;
  Values near_;
  std::size_t work_ = 0;
  std::string_view last_fired_;
  bool explaining_some_ = false;
  bool explaining_ = false;  // the rule being tried
  std::string objection_;    // to its first complete match at this node
};

DIMGUARD_INLINE void RuleSet::apply(BasicRewriter& rewriter, bool conservative) const {
  Driver(rewriter, *index_, conservative).run();
}

}  // namespace dimguard::detail::matching
