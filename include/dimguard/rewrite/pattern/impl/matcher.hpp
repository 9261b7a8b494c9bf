// Finding the ways in which a pattern matches at a node.
#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/rewrite/helpers/constants.hpp"
#include "dimguard/rewrite/pattern/impl/term.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard::detail::matching {

/// Whether a constant of one element is `number`, as nearly as its type can say. 0.99999994 is not 1.
inline bool is_number(Value value, double number) {
  const Tensor* tensor = value ? value.tensor() : nullptr;
  if (tensor == nullptr || tensor->count() != 1) return false;
  if (is_integer(tensor->type()) || tensor->type() == ElementType::Bool) return tensor->double_at(0) == number;
  if (!is_floating(tensor->type())) return false;
  if (tensor->double_at(0) == number) return true;
  const double rounded = Tensor::from_doubles(tensor->type(), {}, {&number, 1}).double_at(0);
  return tensor->double_at(0) == rounded && (rounded == 0) == (number == 0) &&
         std::isinf(rounded) == std::isinf(number);
}

inline bool has_operator(Node node, const Term& call) {
  if (!node || !call.ops[node.op()]) return false;
  if (call.traits != Trait{}) return node.is(call.traits);
  if (node.op() != op::Other) return true;
  if (data_of(node)->is_unknown_variant()) return false;
  return call.is_family || (node.op_type() == call.text && node.domain() == call.domain);
}

inline bool commutes(Node node) {
  return node.op() == op::Other ? node.is(Trait::Commutative) : has_trait(node.op(), Trait::Commutative);
}

inline bool may_match(const Term& term, Value value) {
  if (!value) return term.origins[no_origin];
  const Node producer = value.producer();
  return term.origins[producer ? std::size_t{producer.op()} : no_origin] ||
         (term.origins[constant_origin] && data_of(value)->constant);
}

/// Modulo 64.
inline std::uint64_t origins_of_inputs(Node node) {
  const auto bit = [](std::size_t origin) { return std::uint64_t{1} << (origin % 64); };
  std::uint64_t origins = bit(no_origin);
  for (const detail::Operand& input : data_of(node)->inputs) {
    if (input.value == nullptr) continue;
    if (input.value->producer != nullptr) origins |= bit(input.value->producer->op);
    if (input.value->constant) origins |= bit(constant_origin);
  }
  return origins;
}

/// A quick look at where the inputs come from, which binds nothing and rules out nearly all nodes.
inline bool may_match_inputs(const Term& call, Node node) {
  bool after_rest = false;
  for (std::size_t i = 0; i < call.parts.size(); ++i) {
    const Term& part = *call.parts[i];
    after_rest = after_rest || part.kind == Kind::Rest;
    if (part.kind == Kind::Rest || part.kind == Kind::Any) continue;
    bool found = !after_rest && may_match(part, node.input(i));
    if (after_rest) {
      for (std::size_t other = 0; !found && other <= node.input_count(); ++other)
        found = may_match(part, node.input(other));
    } else if (!found && call.parts.size() == 2 && commutes(node)) {
      found = may_match(part, node.input(1 - i));
    }
    if (!found) return false;
  }
  return true;
}

/// Backtracking search. What is left to match is a list of goals on the call stack, so a choice made early, such as
/// the order of an Add's operands, is undone when anything later fails, the rule's conditions included.
class Matcher {
 public:
  /// Is told of each complete match, until it returns true.
  struct Judge {
    virtual bool accept(const RuleData& rule) = 0;

   protected:
    ~Judge() = default;
  };

  /// If `near_miss` is given, it gets the reason why the closest failure failed. `work` counts down the steps that may
  /// be taken.
  Matcher(const RuleData& rule, Match& match, std::size_t& work, std::string* near_miss, Judge& judge)
      : rule_(rule), match_(match), work_(work), near_miss_(near_miss), judge_(judge) {}

  bool run(Node node) {
    if (match_.bindings.empty()) match_.bindings.push_back({MatchedName::text});
    match_.bindings.erase(match_.bindings.begin() + 1, match_.bindings.end());
    match_.nodes.clear();
    match_.roots.clear();
    return match_root(node);
  }

 private:
  struct Goal {
    const Term* term;
    Value value;
    const Goal* next;
  };

  bool match_root(Node node) {
    const Term& root = *rule_.roots[match_.roots.size()];
    const std::size_t outputs = root.kind == Kind::Call ? 1 : node.output_count();
    for (std::size_t i = 0; i < outputs; ++i) {
      const Value value = node.output(i);
      if (!value || std::find(match_.roots.begin(), match_.roots.end(), value) != match_.roots.end()) continue;
      if (match_.roots.empty()) match_.bindings[0].value = value;
      match_.roots.push_back(value);
      if (solve({&root, value, nullptr})) return true;
      match_.roots.pop_back();
    }
    return false;
  }

  bool proceed(const Goal* next) {
    if (next != nullptr) return solve(*next);
    return match_.roots.size() == rule_.roots.size() ? judge_.accept(rule_) : match_further_root();
  }

  /// A further root is looked for among the readers of what is matched already.
  bool match_further_root() {
    Values frontier;
    for (const Binding& binding : std::span(match_.bindings).subspan(1)) frontier.push_back(binding.value);
    for (const auto& [term, node] : match_.nodes) frontier.push_back(node.output());
    std::vector<Node> candidates;
    for (std::size_t depth = height_of(*rule_.roots[match_.roots.size()]); depth > 0; --depth) {
      for (const Value value : std::exchange(frontier, {})) {
        for (const Node reader : value ? value.users() : std::vector<Node>()) {
          if (work_ == 0) return false;
          --work_;
          candidates.push_back(reader);
          frontier.push_back(reader.output());
        }
      }
    }
    return std::any_of(candidates.begin(), candidates.end(), [&](Node node) { return match_root(node); });
  }

  /// Whether a failure here is the closest so far, and worth telling. A root alone, with the wrong operator behind it,
  /// is no near match of a tall pattern, nor of one that ends in whole classes of operators.
  bool is_closest_miss(bool is_wrong_operator = true) {
    const std::size_t found = match_.nodes.size();
    if (near_miss_ == nullptr || found <= deepest_miss_) return false;
    const Term& root = *match_.nodes[0].first;
    const bool is_wide = root.is_family && root.ops[op::Other];
    if (found == 1 && (height_of(*rule_.roots[0]) > 2 || (is_wide && is_wrong_operator))) return false;
    deepest_miss_ = found;
    return true;
  }
  template <class... Words>
  bool miss(Value value, const Words&... words) {
    if (is_closest_miss()) *near_miss_ = concat(describe(value), words...);
    return false;
  }
  static std::string describe(Value value) { return value ? quote(value.name()) : "an omitted input"; }

  bool bind(std::string_view name, Value value, const Goal* next) {
    if (name.empty()) return proceed(next);
    if (const Binding* earlier = match_.find(name)) {
      if (earlier->value == value) return proceed(next);
      if (is_closest_miss(/*is_wrong_operator=*/false))
        *near_miss_ = concat(name, " is both ", describe(earlier->value), " and ", describe(value));
      return false;
    }
    match_.bindings.push_back({name, value});
    if (proceed(next)) return true;
    match_.bindings.pop_back();
    return false;
  }

  bool solve(const Goal& goal) {
    if (work_ == 0) return false;
    --work_;
    const Term& term = *goal.term;
    const Value value = goal.value;
    switch (term.kind) {
      case Kind::Any:
        return value && bind(term.name, value, goal.next);
      case Kind::Literal:
        if (value && value.tensor() != nullptr) return bind(term.name, value, goal.next);
        return miss(value, " is not a constant");
      case Kind::Maybe:
        return bind(term.name, value, goal.next);
      case Kind::Absent:
        return !value && proceed(goal.next);
      case Kind::Number:
        return is_number(value, term.number) ? proceed(goal.next) : miss(value, " is not the constant ", term.number);
      case Kind::Filled:
        if (value && rewriting::is_filled_with(value, term.number)) return proceed(goal.next);
        return miss(value, " is not filled with ", term.number);
      case Kind::Named: {
        const Goal inner{&*term.parts[0], value, goal.next};
        return bind(term.name, value, &inner);
      }
      case Kind::Either:
        for (const TermPtr& arm : term.parts) {
          if (solve({&*arm, value, goal.next})) return true;
        }
        return false;
      case Kind::Call:
      case Kind::Output:
        return value && value.output_index() == term.index && solve_call(*call_of(term), value, goal.next);
      default:
        throw UsageError(concat("rule ", rule_.name,
                                ": a computed value can't be matched, and a list only among an operator's inputs"));
    }
  }

  bool solve_call(const Term& call, Value value, const Goal* next) {
    if (call.ops.none()) throw UsageError(concat("rule ", rule_.name, ": like() is for replacements"));
    const Node node = value.producer();
    if (!has_operator(node, call)) return miss(value, " does not come from ", call.text);
    for (const auto& [earlier, earlier_node] : match_.nodes) {
      if (earlier == &call) return earlier_node == node && proceed(next);
    }
    if (call.outputs != 0 && call.outputs != node.output_count()) return false;
    if (near_miss_ == nullptr && !match_.nodes.empty() && !may_match_inputs(call, node)) return false;
    match_.nodes.emplace_back(&call, node);
    const bool swaps = call.parts.size() == 2 && node.input_count() == 2 && commutes(node);
    if (call.has_one_reader && (value.use_count() != 1 || value.is_pinned())) {
      miss(value, " has other readers");
    } else if (call.has_one_reader && node.graph() != match_.nodes[0].second.graph()) {
      miss(value, " is computed in an outer graph");
    } else if (solve_inputs(call, node, 0, 0, false, next) || (swaps && solve_inputs(call, node, 0, 0, true, next))) {
      return true;
    }
    match_.nodes.pop_back();
    return false;
  }

  /// Puts the goals for the parts from `part` on, which start at input `input`, before `next`.
  bool solve_inputs(const Term& call, Node node, std::size_t part, std::size_t input, bool swapped, const Goal* next) {
    const std::size_t count = node.input_count();
    if (part == call.parts.size()) {
      for (; input < count; ++input) {
        if (node.input(input)) return miss(node.input(input), " is one input more than the pattern has");
      }
      return proceed(next);
    }
    const Term& term = *call.parts[part];
    if (term.kind == Kind::Rest && term.name.empty() && part + 1 == call.parts.size()) return !swapped && proceed(next);
    if (term.kind != Kind::Rest) {
      const Goal goal{&term, node.input(swapped ? 1 - input : input), next};
      return solve_inputs(call, node, part + 1, input + 1, swapped, &goal);
    }
    if (swapped) return false;
    const std::size_t first = std::min(input, count);
    for (std::size_t end = part + 1 == call.parts.size() ? count : first; end <= count && work_ > 0; ++end) {
      --work_;
      if (term.name.empty()) {
        if (solve_inputs(call, node, part + 1, end, false, next)) return true;
        continue;
      }
      const Binding taken{term.name, {}, node, first, end - first};
      const Binding* earlier = match_.find(term.name);
      if (earlier != nullptr && (earlier->count != taken.count || earlier->list() != taken.list())) continue;
      match_.bindings.push_back(taken);
      if (solve_inputs(call, node, part + 1, end, false, next)) return true;
      match_.bindings.pop_back();
    }
    return false;
  }

  const RuleData& rule_;
  Match& match_;
  std::size_t& work_;
  std::string* near_miss_;
  Judge& judge_;
  std::size_t deepest_miss_ = 0;
};

}  // namespace dimguard::detail::matching
