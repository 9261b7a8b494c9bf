#pragma once

#include <algorithm>

#include "dimguard/program/state.hpp"
#include "dimguard/rewrite/pattern/core.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard::detail::matching {

/// Makes the nodes of a replacement. A term that occurs twice is made once.
class ResultMaker {
 public:
  explicit ResultMaker(const Match& match) : match_(match), rw_(match.rewriter) {}

  /// `type` is that of a bare number.
  Value make(const Term& term, ElementType type) {
    switch (term.kind) {
      case Term::Kind::Any:
      case Term::Kind::Literal:
      case Term::Kind::Maybe:
        return match_.find(term.name)->value;
      case Term::Kind::Absent:
        return {};
      case Term::Kind::Number:
        return rw_.scalar(type, term.number);
      case Term::Kind::Named:
        return make(*term.parts[0], type);
      case Term::Kind::Call:
      case Term::Kind::Output: {
        const Node node = make_call(*call_of(term), type);
        return node ? node.output(term.index) : Value();
      }
      case Term::Kind::Computed: {
        const Value value = term.compute(match_);
        if (!value) obstacle = "a size in the replacement is not known";
        return value;
      }
      default:
        throw UsageError("a replacement can't hold a choice, or a list outside an operator's inputs");
    }
  }

  std::string obstacle;  ///< why there is no replacement

 private:
  Values make_inputs(const Term& call, ElementType type) {
    Values inputs;
    std::vector<std::pair<std::size_t, const Term*>> numbers;
    for (const TermPtr& part : call.parts) {
      if (part->kind == Term::Kind::Rest) {
        const Values& list = match_.find(part->name)->list;
        inputs.insert(inputs.end(), list.begin(), list.end());
        continue;
      }
      if (part->kind == Term::Kind::Number) numbers.emplace_back(inputs.size(), part.get());
      inputs.push_back(part->kind == Term::Kind::Number ? Value() : make(*part, type));
    }
    // A number takes the type of the operand beside it; Where's first input is only the condition.
    const auto first = inputs.begin() + (call.op == op::Where && !inputs.empty() ? 1 : 0);
    const auto typed = std::find_if(first, inputs.end(), [](Value input) { return static_cast<bool>(input); });
    const ElementType beside = typed == inputs.end() ? type : typed->element_type();
    if (!numbers.empty() && beside == ElementType::Undefined) obstacle = "the type of a number is not known";
    for (const auto& [index, number] : numbers) inputs[index] = obstacle.empty() ? make(*number, beside) : Value();
    return inputs;
  }

  Node make_call(const Term& call, ElementType type) {
    for (const auto& [earlier, node] : made_) {
      if (earlier == &call) return node;
    }
    if (call.op == op::Other ? state_of(rw_.program()).model.opset(call.domain) == 0 : !rw_.has(call.op)) {
      obstacle = concat("the model's opsets have no ", call.op_type);
      return {};
    }
    const Values inputs = make_inputs(call, type);
    const Node model = call.attributes_of.empty() ? Node() : match_.find(call.attributes_of)->value.producer();
    Attributes attributes = model ? model.attributes() : Attributes();
    for (const Query<Attribute>& query : call.attributes) {
      const std::optional<Attribute> attribute = query.ask(match_);
      if (!attribute) obstacle = concat(query.text, " is not a known number");
      if (!attribute) break;
      std::erase_if(attributes, [&](const Attribute& old) { return old.name == attribute->name; });
      attributes.push_back(*attribute);
    }
    if (!obstacle.empty()) return {};
    const Node node =
        rw_.add_node(call.domain, call.op_type, inputs, std::move(attributes), std::max<std::size_t>(call.outputs, 1));
    return made_.emplace_back(&call, node).second;
  }

  const Match& match_;
  BasicRewriter& rw_;
  std::vector<std::pair<const Term*, Node>> made_;
};

/// A worklist. Each node is tried against the rules whose pattern can end in its operator; after a replacement, the
/// nodes near it are tried again.
class Driver {
 public:
  Driver(BasicRewriter& rw, const std::vector<RuleCore>& rules) : rw_(rw), match_{rw}, by_operator_(op_count) {
    for (const RuleCore& rule : rules) {
      index(rule, *rule.roots[0]);
      for (const TermPtr& root : rule.roots) reach_ = std::max(reach_, height_of(*root));
    }
  }

  void run() {
    std::size_t nodes = 0;
    for (const Node node : rw_.nodes()) {
      ++nodes;
      enqueue(node);
    }
    // Rules that undo each other, or that match their own result, would never stop.
    std::size_t firings = 8 * nodes + 64;
    work_ = 10'000 * (nodes + 100);
    for (std::size_t next = 0; next < worklist_.size() && firings > 0 && work_ > 0; ++next) {
      const Node node = worklist_[next];
      queued_[node.id()] = false;
      if (!node.attached()) continue;
      context_of(rw_).current = node;
      const std::vector<const RuleCore*>& rules = by_operator_[node.op()];
      if (std::any_of(rules.begin(), rules.end(), [&](const RuleCore* rule) { return apply(*rule, node); })) --firings;
    }
    if (firings > 0 && work_ > 0) return;
    context_of(rw_).report.converged = false;
    rw_.report(Level::Warning, "not-converged",
               firings == 0 ? concat("stopped while rules still fired, the last being ", last_fired_)
                            : "stopped at the cap on matching steps");
  }

 private:
  void index(const RuleCore& rule, const Term& root) {
    if (const Term* call = call_of(root)) {
      std::vector<const RuleCore*>& rules = by_operator_[call->op];
      if (rules.empty() || rules.back() != &rule) rules.push_back(&rule);
      return;
    }
    if (root.parts.empty()) throw UsageError(concat("rule ", rule.name, ": a pattern must end in an operator"));
    for (const TermPtr& part : root.parts) index(rule, *part);
  }

  void enqueue(Node node) {
    if (!node || by_operator_[node.op()].empty()) return;
    if (node.id() >= queued_.size()) queued_.resize(2 * node.id() + 64);
    if (!queued_[node.id()]) worklist_.push_back(node);
    queued_[node.id()] = true;
  }

  /// The new nodes, and those downstream that a pattern could reach the change from. Past a wide fan-out, the rest is
  /// left to the next run.
  void enqueue_around(const Values& results, std::size_t first_new_id) {
    constexpr std::size_t most_visits = 256;
    std::vector<Node> near;
    for (const Value result : results) near.push_back(result.producer());
    for (std::size_t i = 0; i < near.size() && i < most_visits; ++i) {
      if (!near[i] || near[i].id() < first_new_id) continue;
      enqueue(near[i]);
      for (const Value input : near[i].inputs()) near.push_back(input ? input.producer() : Node());
    }
    Values frontier = results;
    std::size_t visits = 0;
    for (std::size_t depth = 0; depth < reach_; ++depth) {
      for (const Value value : std::exchange(frontier, {})) {
        visits += value ? value.use_count() : 0;
        if (!value || visits > most_visits) continue;
        for (const Node reader : value.users()) {
          enqueue(reader);
          for (const Value output : reader.outputs()) frontier.push_back(output);
        }
      }
    }
  }

  bool apply(const RuleCore& rule, Node node) {
    explaining_ = rw_.explains(rule.name);
    objection_.clear();
    std::string near_miss;
    const bool fired = for_each_match(rule, node, match_, work_, explaining_ ? &near_miss : nullptr,
                                      [this, &rule] { return holds(rule) && replace(rule); });
    if (fired) last_fired_ = rule.name;
    if (!fired && explaining_ && !(objection_.empty() && near_miss.empty())) {
      rw_.decline(rule.name, node, objection_.empty() ? near_miss : objection_);
    }
    return fired;
  }

  template <class... Parts>
  bool object(const Parts&... parts) {
    if (explaining_ && objection_.empty()) objection_ = concat(parts...);
    return false;
  }

  bool is_read_only_within(Value value) const {
    const auto is_matched = [&](Node reader) {
      return std::any_of(match_.nodes.begin(), match_.nodes.end(),
                         [&](const auto& entry) { return entry.second == reader; });
    };
    if (std::find(match_.roots.begin(), match_.roots.end(), value) != match_.roots.end()) return true;
    const std::vector<Node> readers = value.users();
    return !value.is_output() && std::all_of(readers.begin(), readers.end(), is_matched);
  }

  bool nodes_fit(const RuleCore& rule) {
    for (const auto& [call, node] : match_.nodes) {
      for (const Query<Attribute>& query : call->attributes) {
        const std::optional<Attribute> wanted = query.ask(match_);
        const Attribute* found = wanted ? node.attribute(wanted->name) : nullptr;
        if (found == nullptr || !identical(*found, *wanted))
          return object(node.label(), " does not have the pattern's ", query.text);
      }
      for (const Value output : rule.exclusive ? node.outputs() : Values()) {
        if (output && !is_read_only_within(output)) return object(quote(output.name()), " has other readers");
      }
    }
    return true;
  }

  bool holds(const RuleCore& rule) {
    if (!nodes_fit(rule)) return false;
    const Node node = match_.roots[0].producer();
    Cond to_guard(true);
    for (const Condition& condition : rule.conditions) {
      const std::optional<Cond> cond = condition.test.ask(match_);
      if (!cond) return object("too little is known for ", condition.test.text);
      if (identical(*cond, Cond(false))) return object(condition.test.text, " is false");
      if (rw_.proven(*cond, node)) continue;
      if (!condition.guards) return object("could not prove ", *cond);
      to_guard = to_guard && *cond;
    }
    // Last, so that a rule that would not fire anyway narrows nothing.
    const Guard asker{.pass = context_of(rw_).report.pass, .node = node.label(), .source = node.source()};
    return state_of(rw_.program()).take_guard(to_guard, asker) || object(to_guard, " is false for the example");
  }

  bool replace(const RuleCore& rule) {
    const std::size_t first_new_id = state_of(rw_.program()).model.node_ids();
    Values results = rule.build ? rule.build(match_) : Values();
    ResultMaker maker(match_);
    for (std::size_t i = 0; i < rule.results.size(); ++i) {
      results.push_back(maker.make(*rule.results[i], match_.roots[i].element_type()));
    }
    if (!maker.obstacle.empty()) return object(maker.obstacle);
    if (results.empty() || !results[0]) return object("the replacement declined");
    if (!rw_.try_replace(match_.roots, results, rule.name)) return object(rw_.last_refusal());
    enqueue_around(results, first_new_id);
    return true;
  }

  BasicRewriter& rw_;
  Match match_;
  std::vector<std::vector<const RuleCore*>> by_operator_;
  std::size_t reach_ = 0;  // the height of the tallest pattern
  std::vector<Node> worklist_;
  std::vector<bool> queued_;
  std::size_t work_ = 0;
  std::string_view last_fired_;
  bool explaining_ = false;
  std::string objection_;  // to the first complete match of the rule being tried
};

DIMGUARD_INLINE void apply_rules(BasicRewriter& rewriter, const std::vector<RuleCore>& rules) {
  Driver(rewriter, rules).run();
}

}  // namespace dimguard::detail::matching
