#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/rewrite/pattern/core.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard::detail::matching {

DIMGUARD_INLINE const Binding* Match::find(std::string_view name) const {
  for (const Binding& binding : bindings) {
    if (binding.name == name) return &binding;
  }
  return nullptr;
}

DIMGUARD_INLINE TermPtr make_term(Term term) { return std::make_shared<Term>(std::move(term)); }

DIMGUARD_INLINE const Term* call_of(const Term& term) {
  if (term.kind == Term::Kind::Named || term.kind == Term::Kind::Output) return call_of(*term.parts[0]);
  return term.kind == Term::Kind::Call ? &term : nullptr;
}

DIMGUARD_INLINE TermPtr edit_call(const TermPtr& term, const std::function<void(Term&)>& edit) {
  if (call_of(*term) == nullptr) throw UsageError("only an operator in a pattern has attributes and outputs");
  Term copy = *term;
  if (copy.kind == Term::Kind::Call) {
    edit(copy);
  } else {
    copy.parts[0] = edit_call(copy.parts[0], edit);
  }
  return make_term(std::move(copy));
}

inline bool commutes(Op op) {
  constexpr Op commutative[] = {op::Add,  op::And, op::BitwiseAnd, op::BitwiseOr, op::BitwiseXor, op::Equal, op::Max,
                                op::Mean, op::Min, op::Mul,        op::Or,        op::Sum,        op::Xor};
  return std::find(std::begin(commutative), std::end(commutative), op) != std::end(commutative);
}

/// Whether a constant of one element is `number`, as nearly as its type can say. 0.99999994 is not 1.
inline bool is_number(Value value, double number) {
  const Tensor* tensor = value ? value.tensor() : nullptr;
  if (tensor == nullptr || tensor->count() != 1) return false;
  if (is_integer(tensor->type()) || tensor->type() == ElementType::Bool) return tensor->double_at(0) == number;
  if (!is_floating(tensor->type())) return false;
  const double rounded = Tensor::from_doubles(tensor->type(), {}, {&number, 1}).double_at(0);
  return tensor->double_at(0) == rounded && (rounded == 0) == (number == 0) &&
         std::isinf(rounded) == std::isinf(number);
}

DIMGUARD_INLINE std::size_t height_of(const Term& term) {
  std::size_t deepest = 0;
  for (const TermPtr& part : term.parts) deepest = std::max(deepest, height_of(*part));
  return deepest + (term.kind == Term::Kind::Call ? 1 : 0);
}

/// Backtracking search. What is left to match is a list of goals on the call stack, so a choice made early, such as
/// the order of an Add's operands, is undone when anything later fails, the rule's conditions included.
class Matcher {
 public:
  Matcher(const RuleCore& rule, Match& match, std::size_t& work, std::string* near_miss,
          const std::function<bool()>& accept)
      : rule_(rule), match_(match), work_(work), near_miss_(near_miss), accept_(accept) {}

  bool match_root(Node node) {
    const Term& root = *rule_.roots[match_.roots.size()];
    for (std::size_t i = 0; i < node.output_count(); ++i) {
      const Value value = node.output(i);
      if (!value || std::find(match_.roots.begin(), match_.roots.end(), value) != match_.roots.end()) continue;
      match_.roots.push_back(value);
      if (solve({&root, value, nullptr})) return true;
      match_.roots.pop_back();
    }
    return false;
  }

 private:
  struct Goal {
    const Term* term;
    Value value;
    const Goal* next;
  };

  bool proceed(const Goal* next) {
    if (next != nullptr) return solve(*next);
    return match_.roots.size() == rule_.roots.size() ? accept_() : match_further_root();
  }

  /// A further root is looked for among the readers of what is matched already.
  bool match_further_root() {
    Values frontier;
    for (const Binding& binding : match_.bindings) frontier.push_back(binding.value);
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

  template <class... Parts>
  bool miss(const Parts&... parts) {
    // A root alone, with the wrong operator behind it, is no near match.
    const bool is_near = match_.nodes.size() >= std::min<std::size_t>(2, height_of(*rule_.roots[0]) - 1);
    if (is_near && !match_.nodes.empty() && match_.nodes.size() > deepest_miss_) {
      deepest_miss_ = match_.nodes.size();
      *near_miss_ = concat(parts...);
    }
    return false;
  }
  static std::string describe(Value value) { return value ? quote(value.name()) : "an omitted input"; }

  bool bind(Binding binding, const Goal* next) {
    if (const Binding* earlier = match_.find(binding.name)) {
      if (earlier->value == binding.value && earlier->list == binding.list) return proceed(next);
      return near_miss_ != nullptr &&
             miss(binding.name, " is both ", describe(earlier->value), " and ", describe(binding.value));
    }
    match_.bindings.push_back(std::move(binding));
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
      case Term::Kind::Any:
        return value && bind({term.name, value, {}}, goal.next);
      case Term::Kind::Literal:
        if (value && value.tensor() != nullptr) return bind({term.name, value, {}}, goal.next);
        return near_miss_ != nullptr && miss(describe(value), " is not a constant");
      case Term::Kind::Maybe:
        return bind({term.name, value, {}}, goal.next);
      case Term::Kind::Absent:
        return !value && proceed(goal.next);
      case Term::Kind::Number:
        if (is_number(value, term.number)) return proceed(goal.next);
        return near_miss_ != nullptr && miss(describe(value), " is not the constant ", term.number);
      case Term::Kind::Named: {
        const Goal inner{term.parts[0].get(), value, goal.next};
        return bind({term.name, value, {}}, &inner);
      }
      case Term::Kind::Either:
        return std::any_of(term.parts.begin(), term.parts.end(),
                           [&](const TermPtr& part) { return solve({part.get(), value, goal.next}); });
      case Term::Kind::Call:
      case Term::Kind::Output:
        return value && value.output_index() == term.index && solve_call(*call_of(term), value, goal.next);
      default:
        throw UsageError(concat("rule ", rule_.name,
                                ": a computed value can't be matched, and a list only among an operator's inputs"));
    }
  }

  bool solve_call(const Term& call, Value value, const Goal* next) {
    const Node node = value.producer();
    const bool is_foreign = call.op == op::Other;
    if (!node || node.op() != call.op || data_of(node)->is_unknown_variant() ||
        (is_foreign && (node.op_type() != call.op_type || node.domain() != call.domain))) {
      return near_miss_ != nullptr && miss(describe(value), " does not come from ", call.op_type);
    }
    for (const auto& [earlier, earlier_node] : match_.nodes) {
      if (earlier == &call) return earlier_node == node && proceed(next);
    }
    if (call.outputs != 0 && call.outputs != node.output_count()) return false;
    match_.nodes.emplace_back(&call, node);
    const bool swaps = call.parts.size() == 2 && node.input_count() == 2 && commutes(call.op);
    if (solve_inputs(call, node, 0, 0, false, next) || (swaps && solve_inputs(call, node, 0, 0, true, next)))
      return true;
    match_.nodes.pop_back();
    return false;
  }

  /// Puts the goals for the parts from `part` on, which start at input `input`, before `next`.
  bool solve_inputs(const Term& call, Node node, std::size_t part, std::size_t input, bool swapped, const Goal* next) {
    if (part == call.parts.size()) {
      for (; input < node.input_count(); ++input) {
        if (node.input(input)) return near_miss_ != nullptr && miss(node.label(), " has more inputs than the pattern");
      }
      return proceed(next);
    }
    const Term& term = *call.parts[part];
    if (term.kind != Term::Kind::Rest) {
      const Goal goal{&term, node.input(swapped ? 1 - input : input), next};
      return solve_inputs(call, node, part + 1, input + 1, swapped, &goal);
    }
    if (swapped) return false;
    const Values inputs = node.inputs();
    const std::size_t first = std::min(input, inputs.size());
    for (std::size_t end = part + 1 == call.parts.size() ? inputs.size() : first; end <= inputs.size() && work_ > 0;
         ++end) {
      --work_;
      const auto taken = std::span(inputs).subspan(first, end - first);
      const Binding* earlier = match_.find(term.name);
      if (earlier != nullptr && !std::equal(taken.begin(), taken.end(), earlier->list.begin(), earlier->list.end()))
        continue;
      match_.bindings.push_back({term.name, {}, {taken.begin(), taken.end()}});
      if (solve_inputs(call, node, part + 1, end, false, next)) return true;
      match_.bindings.pop_back();
    }
    return false;
  }

  const RuleCore& rule_;
  Match& match_;
  std::size_t& work_;
  std::string* near_miss_;
  const std::function<bool()>& accept_;
  std::size_t deepest_miss_ = 0;
};

DIMGUARD_INLINE bool for_each_match(const RuleCore& rule, Node node, Match& match, std::size_t& work,
                                    std::string* near_miss, const std::function<bool()>& accept) {
  match.bindings.clear();
  match.nodes.clear();
  match.roots.clear();
  return Matcher(rule, match, work, near_miss, accept).match_root(node);
}

}  // namespace dimguard::detail::matching
